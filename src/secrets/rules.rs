//! What secrets look like. One scan finds trigger words; each rule then reads on from its trigger.

use super::cursor::Cursor;
use super::name::Name;
use super::secret::{Proof, Secret};
use super::token::{LongRuns, Shape};
use super::{argument, assignment, command, key_block, url};

enum Rule {
    Token(Shape),
    /// A value given to a name that holds the trigger.
    Assignment,
    /// A program, and what stands before the password on its command line.
    Command(&'static [&'static str]),
    Piped,
    /// A string that a call is given.
    Argument,
    Url,
    GoAddress,
    KeyBlock,
}

const fn vendor(kind: &'static str, least: usize, also: &'static str) -> Rule {
    Rule::Token(Shape {
        kind,
        least,
        also,
        proof: Proof::Certain,
    })
}

const fn likely(kind: &'static str, least: usize, also: &'static str) -> Rule {
    Rule::Token(Shape {
        kind,
        least,
        also,
        proof: Proof::Likely,
    })
}

/// At most 64 rows. The scan mixes up the triggers of one row, so unlike ones get a row each.
const RULES: &[(&[&str], Rule)] = &[
    (&["AKIA", "ASIA"], vendor("AWS access key", 16, "")),
    (
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"],
        vendor("GitHub token", 30, ""),
    ),
    (&["github_pat_"], vendor("GitHub token", 40, "_")),
    (
        &["glpat-", "glrt-", "gldt-"],
        vendor("GitLab token", 20, "_-."),
    ),
    (
        &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"],
        vendor("Slack token", 20, "-"),
    ),
    (
        &["hooks.slack.com/services/"],
        vendor("Slack webhook", 40, "/"),
    ),
    (&["sk_live_", "rk_live_"], vendor("Stripe key", 20, "")),
    (&["sk-ant-"], vendor("Anthropic key", 24, "_-")),
    (
        &["sk-proj-", "sk-svcacct-", "sk-admin-"],
        vendor("OpenAI key", 24, "_-"),
    ),
    (&["sk-or-v1-"], vendor("OpenRouter key", 32, "")),
    (&["sk-"], vendor("API key", 32, "")),
    (&["AIza"], vendor("Google API key", 35, "_-")),
    (&["GOCSPX-"], vendor("Google OAuth secret", 24, "_-")),
    (&["npm_"], vendor("npm token", 36, "")),
    (&["pypi-AgE"], vendor("PyPI token", 50, "_-")),
    (&["hf_"], vendor("Hugging Face token", 34, "")),
    (&["SG."], vendor("SendGrid key", 64, "_-.")),
    (&["dop_v1_"], vendor("DigitalOcean token", 64, "")),
    (&["shpat_", "shpss_"], vendor("Shopify token", 32, "")),
    (&["sk_test_", "whsec_"], likely("Stripe key", 20, "")),
    (&["gsk_", "xai-"], likely("API key", 48, "")),
    (&["dckr_pat_"], likely("Docker token", 24, "_-")),
    (&["hvs."], likely("Vault token", 24, "_-")),
    (&["AGE-SECRET-KEY-1"], likely("age key", 58, "")),
    (
        &["discord.com/api/webhooks/"],
        likely("Discord webhook", 80, "/_-"),
    ),
    (
        &["api.telegram.org/bot"],
        likely("Telegram token", 44, ":_-"),
    ),
    (&["eyJ"], likely("JWT", 40, "_-.")),
    (&["Bearer ", "Basic "], likely("credentials", 20, "_-.~+/=")),
    (&["pass"], Rule::Assignment),
    (&["pwd", "psk"], Rule::Assignment),
    (&["_pw", ".pw", "-pw"], Rule::Assignment),
    (&["bindpw", "rootpw"], Rule::Assignment),
    (&["secret", "salt", "sig="], Rule::Assignment),
    (&["key"], Rule::Assignment),
    (&["token", "credential", "auth"], Rule::Assignment),
    (&["creds", "appid"], Rule::Assignment),
    (&["mnemonic"], Rule::Assignment),
    (&["login("], Rule::Assignment),
    (&["getconnection("], Rule::Assignment),
    (&["identified "], Rule::Assignment),
    (&["mysql", "mariadb"], Rule::Command(&["-p"])),
    (&["sshpass "], Rule::Command(&["-p "])),
    (&["login ", "mongo", "twine "], Rule::Command(&["-p "])),
    (&["redis-cli "], Rule::Command(&["-a "])),
    (&["curl "], Rule::Command(&["-u ", "--user "])),
    (&["echo "], Rule::Piped),
    (&["(\"", "('", ",\"", ",'"], Rule::Argument),
    (&[", \"", ", '", "(b\"", "(b'"], Rule::Argument),
    (&[", b\"", ", b'"], Rule::Argument),
    (&[" \"", " '"], Rule::Argument),
    (&["://"], Rule::Url),
    (&["@tcp("], Rule::GoAddress),
    (&[key_block::MARKER], Rule::KeyBlock),
];

/// How many of a trigger's first bytes the scan looks for.
const START_BYTES: usize = 4;

/// For each byte, in either case, and each place in a trigger's start: the rows that allow it, as bits.
///
/// The compiler builds it. A matcher built at every start costs more than scanning a small diff.
static ROWS_ALLOWING: [[u64; START_BYTES]; 256] = {
    let mut table = [[0; START_BYTES]; 256];
    let mut row = 0;
    while row < RULES.len() {
        let mut triggers = RULES[row].0;
        while let [trigger, others @ ..] = triggers {
            allow(&mut table, trigger.as_bytes(), 1 << row);
            triggers = others;
        }
        row += 1;
    }
    table
};

const fn allow(table: &mut [[u64; START_BYTES]; 256], trigger: &[u8], row_bit: u64) {
    let mut byte = 0;
    while byte < table.len() {
        let mut place = 0;
        while place < START_BYTES {
            if place >= trigger.len() || trigger[place].eq_ignore_ascii_case(&(byte as u8)) {
                table[byte][place] |= row_bit;
            }
            place += 1;
        }
        byte += 1;
    }
}

/// In no order, and they may overlap.
pub fn find(text: &str) -> Vec<Secret> {
    let mut scan = Scan {
        text,
        secrets: Vec::new(),
        key_ends: 0,
        name_ends: 0,
        long_runs: LongRuns::default(),
    };
    // The rows whose first one, two and three bytes have just been passed.
    let (mut one, mut two, mut three) = (0, 0, 0);
    for (at, byte) in text.bytes().enumerate() {
        let [first, second, third, fourth] = ROWS_ALLOWING[usize::from(byte)];
        let rows = three & fourth;
        three = two & third;
        two = one & second;
        one = first;
        if rows != 0 {
            scan.try_rows(rows, at + 1 - START_BYTES);
        }
    }
    scan.secrets
}

struct Scan<'t> {
    text: &'t str,
    secrets: Vec<Secret>,
    /// A trigger before these is inside a private key or a name that has been read.
    key_ends: usize,
    name_ends: usize,
    long_runs: LongRuns,
}

impl Scan<'_> {
    #[cold]
    fn try_rows(&mut self, mut rows: u64, at: usize) {
        while rows != 0 {
            let (triggers, rule) = &RULES[rows.trailing_zeros() as usize];
            for trigger in *triggers {
                self.try_rule(rule, trigger, at);
            }
            rows &= rows - 1;
        }
    }

    fn try_rule(&mut self, rule: &Rule, trigger: &str, at: usize) {
        let Self { text, secrets, .. } = self;
        let span = at..at + trigger.len();
        let Some(written) = text
            .get(span.clone())
            .filter(|it| it.eq_ignore_ascii_case(trigger))
        else {
            return;
        };
        let after = Cursor::new(text, span.end);
        match rule {
            Rule::Assignment if at >= self.name_ends => {
                let name = Name::around(text, at);
                self.name_ends = name.span.end;
                secrets.extend(assignment::secret_of(&name));
            }
            _ if written != trigger => {}
            Rule::Token(shape) => secrets.extend(shape.read(text, span, &mut self.long_runs)),
            Rule::Command(options) => secrets.extend(command::password(after, options)),
            Rule::Piped => secrets.extend(command::piped_password(after)),
            Rule::Argument => secrets.extend(argument::secret_after(Cursor::new(text, at))),
            Rule::Url => secrets.extend(url::credentials(after)),
            Rule::GoAddress => secrets.extend(url::password_before(Cursor::new(text, at))),
            Rule::KeyBlock if at >= self.key_ends && key_block::is_header(text, at) => {
                let body = key_block::body_after(text, at);
                self.key_ends = match body.last() {
                    Some(line) => line.span.end,
                    None => key_block::end_of_empty_header(text, at),
                };
                secrets.extend(body);
            }
            Rule::Assignment | Rule::KeyBlock => {}
        }
    }
}
