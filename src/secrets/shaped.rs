//! Secrets that their shape gives away: vendor tokens, passwords in URLs, and private keys.

use std::ops::Range;
use std::sync::LazyLock;

use super::reader::{Cursor, Finder, REACH};
use super::secret::Proof::{self, Certain, Likely};
use super::secret::Secret;
use super::value::{self, Expected, is_word_byte, looks_random, reads_as_words};

pub const PRIVATE_KEY: &str = "private key";
pub const SHORTEST_KEY_LINE: usize = 24;
const KEY_MARKER: &str = "PRIVATE KEY";
/// Header fields and a blank line may come before a key's body.
const MOST_LINES_BEFORE_BODY: usize = 5;
const LONGEST_TOKEN: usize = 4096;

/// A token's prefixes, its kind, its proof, the least length of its body, and the symbols that the
/// body may hold beside letters and digits.
type Token = (&'static str, &'static str, Proof, usize, &'static str);

const TOKENS: &[Token] = &[
    ("AKIA|ASIA", "AWS access key", Certain, 16, ""),
    ("ghp_|gho_|ghu_|ghs_|ghr_", "GitHub token", Certain, 30, ""),
    ("github_pat_", "GitHub token", Certain, 40, "_"),
    ("glpat-|glrt-|gldt-", "GitLab token", Certain, 20, "_-."),
    ("xoxb-|xoxp-|xoxa-", "Slack token", Certain, 20, "-"),
    ("xoxs-|xapp-", "Slack token", Certain, 20, "-"),
    (
        "hooks.slack.com/services/",
        "Slack webhook",
        Certain,
        40,
        "/",
    ),
    ("sk_live_|rk_live_", "Stripe key", Certain, 20, ""),
    ("sk-ant-", "Anthropic key", Certain, 24, "_-"),
    (
        "sk-proj-|sk-svcacct-|sk-admin-",
        "OpenAI key",
        Certain,
        24,
        "_-",
    ),
    ("sk-or-v1-", "OpenRouter key", Certain, 32, ""),
    ("sk-", "API key", Certain, 32, ""),
    ("AIza", "Google API key", Certain, 35, "_-"),
    ("GOCSPX-", "Google OAuth secret", Certain, 24, "_-"),
    ("npm_", "npm token", Certain, 36, ""),
    ("pypi-AgE", "PyPI token", Certain, 50, "_-"),
    ("hf_", "Hugging Face token", Certain, 34, ""),
    ("SG.", "SendGrid key", Certain, 64, "_-."),
    ("dop_v1_", "DigitalOcean token", Certain, 64, ""),
    ("shpat_|shpss_", "Shopify token", Certain, 32, ""),
    ("sk_test_|whsec_", "Stripe key", Likely, 20, ""),
    ("gsk_|xai-", "API key", Likely, 48, ""),
    ("dckr_pat_", "Docker token", Likely, 24, "_-"),
    ("hvs.", "Vault token", Likely, 24, "_-"),
    ("AGE-SECRET-KEY-1", "age key", Likely, 58, ""),
    (
        "discord.com/api/webhooks/",
        "Discord webhook",
        Likely,
        80,
        "/_-",
    ),
    ("api.telegram.org/bot", "Telegram token", Likely, 44, ":_-"),
    ("eyJ", "JWT", Likely, 40, "_-."),
    ("Bearer |Basic ", "credentials", Likely, 20, "_-.~+/="),
];

static MARKERS: LazyLock<Finder> = LazyLock::new(|| {
    let prefixes = TOKENS.iter().flat_map(|token| token.0.split('|'));
    Finder::new(prefixes.chain(["://", "@tcp(", KEY_MARKER]).collect())
});

pub fn kinds() -> impl Iterator<Item = &'static str> {
    TOKENS.iter().map(|token| token.1)
}

/// In no order, and they may overlap.
pub fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    // A marker inside a key or a long token is not read again, which keeps the scan linear.
    let mut key_end = 0;
    let mut token_ends = [0; TOKENS.len()];

    for marker in MARKERS.find(text) {
        match &text[marker.clone()] {
            "://" => secrets.extend(url_credentials(Cursor::new(text, marker.end))),
            "@tcp(" => secrets.extend(go_mysql_password(Cursor::new(text, marker.start))),
            KEY_MARKER if marker.start < key_end => {}
            KEY_MARKER => secrets.extend(private_key(text, marker.start, &mut key_end)),
            _ => secrets.extend(token(text, marker, &mut token_ends)),
        }
    }
    secrets
}

/// `ends` holds, for each row of [`TOKENS`], where the last body that was read ends.
fn token(text: &str, prefix: Range<usize>, ends: &mut [usize]) -> Option<Secret> {
    let starts_word = match text.as_bytes()[..prefix.start] {
        [.., b'\\', b'n' | b't'] | [.., b'%', _, _] | [] => true,
        [.., before] => !before.is_ascii_alphanumeric() && before != b'+',
    };
    let written = &text[prefix.clone()];
    let has_prefix = |token: &Token| token.0.split('|').any(|it| it == written);
    let row = TOKENS.iter().position(has_prefix)?;
    if !starts_word || prefix.end + REACH < ends[row] {
        return None;
    }

    let (_, kind, proof, least, symbols) = TOKENS[row];
    let belongs = |byte: u8| byte.is_ascii_alphanumeric() || symbols.as_bytes().contains(&byte);
    let body = Cursor::new(text, prefix.end).take_up_to(LONGEST_TOKEN, belongs);
    let body = body.trim_end_matches('.');
    ends[row] = prefix.end + body.len();

    let is_header = written.ends_with(' ');
    let fits = match written {
        _ if body.len() < least => false,
        _ if is_header => looks_random(body),
        "AKIA" | "ASIA" => body.len() == least && !body.contains(char::is_lowercase),
        "AIza" => body.len() <= least + 4,
        "eyJ" => body.matches('.').count() >= 2,
        "SG." => body.matches('.').count() == 1,
        _ => !is_name(body),
    };
    let span = if is_header { prefix.end } else { prefix.start }..ends[row];
    fits.then_some(Secret { span, kind, proof })
}

/// One random token in a hundred reads as words, but it has more capitals than a name.
fn is_name(body: &str) -> bool {
    let capitals = body.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_case = capitals * 4 > body.len() && body.contains(char::is_lowercase);
    reads_as_words(body) && !mixes_case
}

/// `cursor` is past the `://`.
fn url_credentials(mut cursor: Cursor) -> Option<Secret> {
    let start = cursor.at;
    let address =
        cursor.take(|it| it.is_ascii_graphic() && !matches!(it, b'"' | b'\'' | b'`' | b'<' | b'>'));
    let (user, _) = address.split_once('@')?;
    // A token in place of the user, as in `https://TOKEN@host`.
    if user.bytes().all(is_word_byte) && value::is_secret(user, Expected::LongKey) {
        return Some(Secret::named(start..start + user.len()));
    }
    url_password(address, start)
}

fn url_password(address: &str, offset: usize) -> Option<Secret> {
    let (user, rest) = address
        .split_once(':')
        .filter(|(user, _)| !user.contains(['/', '[']))?;
    let first_at = rest.find('@')?;
    let value = &rest[..first_at + rest[first_at..].split(['/', ',']).next()?.rfind('@')?];
    let is_port = value
        .split_once(['/', ','])
        .is_some_and(|(port, _)| port.bytes().all(|byte| byte.is_ascii_digit()));
    // `image:tag@sha256:…` and `git@host:team/repo@v1`.
    let is_pinned =
        rest[value.len()..].starts_with("@sha256:") || user.contains('@') && value.contains('/');
    if value.is_empty() || is_port || is_pinned || is_reference(value) {
        return None;
    }
    let start = offset + user.len() + 1;
    Some(Secret {
        span: start..start + value.len(),
        kind: "password",
        proof: Likely,
    })
}

/// Go's MySQL addresses have no scheme: `user:password@tcp(host)`. `cursor` is at the `@`.
fn go_mysql_password(cursor: Cursor) -> Option<Secret> {
    let account = cursor
        .line_before()
        .rsplit([' ', '"', '\'', '`', '/'])
        .next()?;
    let (_, value) = account.split_once(':')?;
    let is_password = !value.is_empty() && !is_reference(value);
    is_password.then(|| Secret::named(cursor.at - value.len()..cursor.at))
}

/// A variable or a template. A real password in a URL would have these characters encoded.
fn is_reference(value: &str) -> bool {
    match value.as_bytes() {
        [b'%', one, two, ..] if one.is_ascii_hexdigit() && two.is_ascii_hexdigit() => false,
        _ => value.starts_with(['$', '%', '[', '*']) || value.contains('{'),
    }
}

/// Whether any line here may be part of a private key, which no line tells by itself.
pub fn needs_whole_file(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), KEY_MARKER.as_bytes()).is_some()
}

/// The body of the PEM or PGP key whose header holds `marker`. Sets `end` to how far it has read.
fn private_key(text: &str, marker: usize, end: &mut usize) -> Vec<Secret> {
    let before = &text.as_bytes()[marker.saturating_sub(24)..marker];
    if !before.windows(6).any(|word| word == b"BEGIN ") {
        return Vec::new();
    }

    let body = key_body(text, marker + KEY_MARKER.len());
    *end = match body.last() {
        Some(line) => line.end,
        None => marker + before_end_marker(line_at(text, marker).0).len(),
    };
    let as_secret = |span| Secret {
        span,
        kind: PRIVATE_KEY,
        proof: Certain,
    };
    body.into_iter().map(as_secret).collect()
}

/// Empty for code that only names the header.
fn key_body(text: &str, mut start: usize) -> Vec<Range<usize>> {
    let mut body = Vec::new();
    for index in 0.. {
        let (line, next) = line_at(text, start);
        let content = before_end_marker(line);
        let runs = base64_runs(content, start);
        match runs.iter().position(|run| is_key_line(&text[run.clone()])) {
            Some(first) => body.extend_from_slice(&runs[first..]),
            None if body.is_empty() || runs.is_empty() => {}
            None => {
                // The last line is short. Anything of several words is code again.
                if runs.len() == 1 {
                    body.extend(runs);
                }
                break;
            }
        }

        let has_no_body = body.is_empty() && index >= MOST_LINES_BEFORE_BODY;
        match next {
            Some(next) if content.len() == line.len() && !has_no_body => start = next,
            _ => break,
        }
    }
    body
}

fn before_end_marker(line: &str) -> &str {
    let marker = line.find("--END").or_else(|| line.find("-- END"));
    &line[..marker.unwrap_or(line.len())]
}

/// The line from `start`, and where the next one starts. A `\n` escape ends a line too.
fn line_at(text: &str, start: usize) -> (&str, Option<usize>) {
    let rest = &text[start..];
    for at in memchr::memchr2_iter(b'\n', b'\\', rest.as_bytes()) {
        match rest.as_bytes()[at..] {
            [b'\n', ..] => return (&rest[..at], Some(start + at + 1)),
            [b'\\', b'n' | b'r', ..] => return (&rest[..at], Some(start + at + 2)),
            _ => {}
        }
    }
    (rest, None)
}

fn base64_runs(line: &str, offset: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = offset;
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+/=".contains(byte);
    for piece in line.as_bytes().split(is_separator) {
        let end = start + piece.len();
        if piece.len() >= 4 {
            runs.push(start..end);
        }
        start = end + 1;
    }
    runs
}

/// Long and unlike an identifier: it has a digit or a symbol, or as many capitals as chance gives.
fn is_key_line(run: &str) -> bool {
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    let has_lower = run.bytes().any(|byte| byte.is_ascii_lowercase());
    let has_other = run.bytes().any(|byte| !byte.is_ascii_alphabetic());
    // A hash may follow code that only names the header.
    let is_hash = capitals == 0 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    run.len() >= SHORTEST_KEY_LINE
        && !is_hash
        && (run.len() >= 60 || has_lower && (has_other || capitals * 3 > run.len()))
}
