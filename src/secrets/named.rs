//! Secrets that a name announces: `DB_PASSWORD = "…"`, `mysql -p…` or `login("user", "…")`.

use std::ops::Range;
use std::sync::LazyLock;

use super::reader::{Cursor, Finder, Literal};
use super::secret::Secret;
use super::value::{
    Expected, SHORTEST, is_jumble, is_secret, is_weak_password, is_word_byte, words,
};
use crate::text::{has_any, is_among};

/// How far above a value its name may be.
pub const LINES_TO_NAME: usize = 5;
const LONGEST_NAME: usize = 64;

/// Only a name that holds one of these is looked at.
const TRIGGERS: &str = "pass pw psk secret salt sig= key token cred auth appid mnemonic identified \
    login getconn hmac jwt. mysql mariadb mongo twine redis-cli curl echo connect \
    contrase senha kennwort";
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode requirepass storepass keypass \
    masterauth bindpw rootpw dbpass passwort kennwort contrasena senha";
const PASSWORD_WORDS: &str = "pass pwd pw psk identified mnemonic";
const KEY_PARTS: &str = "secret token credential passw _pass _pwd _keys apikey \
    accesskey accountkey privatekey authkey appkey";
/// These name a secret only with another word, or with a long value.
const VAGUE_WORDS: &str = "key keys auth salt sig";
/// After the word that matters, these change nothing.
const NEUTRAL_WORDS: &str = "prod production staging dev test live value text plain confirm \
    confirmation again old new";
/// As the last word, these make it a fact about a secret.
const FACTS: &str = "id ids name names url uri path file dir regex regexp re pattern chars \
    alphabet format type header prefix label message address arn ref fingerprint thumbprint \
    digest checksum sha version algorithm alg at time date class selector endpoint manager instance";
/// Before `key`, these make it one that is meant to be seen.
const OPEN_KEYS: &str = "public pub publishable site cache idempotency foreign sort partition \
    row object gpg topology";
/// Before `password`, these tend to make it a message or a switch.
const ABOUT_PASSWORDS: &str = "forgot reset change invalid wrong incorrect error show hide enter \
    get has is use";
/// Before `pass`, these give the word another sense.
const OTHER_PASSES: &str = "fastcgi uwsgi grpc render first second last";

/// Signs that give a value to a name. Longest first, where one starts another.
const ASSIGNMENTS: &[&str] = &[
    "===", "==", "=>", "=", ":=", ":-", ":", "?=", "||=", "!==", "!=", "<-",
];
/// What else may stand between a name and its value: brackets, a fallback, or a `value` field.
const LINKS: &str = r#"</name> </key> serializeAs="String"> "value" 'value' "Value" value Value
    "ParameterValue" android:value default .unwrap_or .orElse ConvertTo-SecureString BY by or
    || ?? ?: ( ) ] { } ,"#;
/// With one of these earlier on the line, a blank is enough between a name and its value.
const DIRECTIVES: &[&str] = &[
    "ENV ",
    "setenv ",
    "set ",
    "_header ",
    "login ",
    "uthorization",
];
/// Fields of a Terraform variable that may come before its default.
const OTHER_FIELDS: &[&str] = &[
    "type ",
    "description ",
    "sensitive ",
    "nullable ",
    "ephemeral ",
    "# ",
];
/// Calls that take a password or a key after their first argument.
const SIGN_INS: &str = "auth login credential credentials getconnection hmac jwt.sign \
    jwt.verify jwt.encode jwt.decode";

static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(TRIGGERS.split(' ').collect()));

/// In no order, and they may overlap.
pub fn find(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut name_end = 0;
    for trigger in FINDER.find(text) {
        if trigger.start < name_end {
            continue;
        }
        let span = name_around(text, trigger.start);
        name_end = span.end;

        let name = Name {
            written: &text[span.clone()],
            start: Cursor::new(text, span.start),
            end: Cursor::new(text, span.end),
        };
        secrets.extend(name.assigned_secret());
        secrets.extend(name.piped_password());
        let argument = name.command_argument().or_else(|| name.sign_in_argument());
        secrets.extend(argument.and_then(|it| password(&it)));
    }
    secrets
}

fn name_around(text: &str, at: usize) -> Range<usize> {
    let belongs = |byte: u8| is_word_byte(byte) || matches!(byte, b'-' | b'.');
    let before = text.as_bytes()[..at].iter().rev().take(LONGEST_NAME);
    let start = at - before.take_while(|byte| belongs(**byte)).count();
    start
        ..at + Cursor::new(text, at)
            .take_up_to(LONGEST_NAME, belongs)
            .len()
}

struct Name<'t> {
    written: &'t str,
    start: Cursor<'t>,
    end: Cursor<'t>,
}

/// What came last between a name and the value after it.
#[derive(Clone, Copy, PartialEq)]
enum Link {
    Blank,
    Assignment,
    /// After it, a bare word is code or the next setting.
    Other,
}

impl<'t> Name<'t> {
    fn assigned_secret(&self) -> Option<Secret> {
        let literal = self.value().filter(|it| it.span.len() >= SHORTEST)?;
        // As in `arn:aws:secretsmanager:…:secret:…` or Helm's `checksum/secret`.
        let prefix = self
            .start
            .line_before()
            .rsplit([' ', '"', '\'', '='])
            .next()?;
        if prefix.starts_with("arn:") || prefix == "checksum/" {
            return None;
        }

        let expected = expected_of(self.written);
        if expected.is_some_and(|it| literal.is_secret(it)) {
            return Some(Secret::named(literal.span));
        }
        self.suggests(&literal, expected)
            .then(|| Secret::guessed(literal.span))
    }

    /// Weaker signs, which are reason to mask a value but never to stop a push.
    fn suggests(&self, literal: &Literal, expected: Option<Expected>) -> bool {
        let value = literal.value();
        let name = words(self.written).concat();
        let ends_in = |endings: &str| endings.split(' ').any(|it| name.ends_with(it));
        let is_key = ends_in("salt appid auth creds") && literal.is_secret(Expected::Key)
            || expected == Some(Expected::Key) && literal.is_quoted && is_jumble(value);

        // `tls_secret: web` and `get("db-secret", "web")` name a secret that is kept elsewhere.
        let is_reference = match literal.is_quoted {
            true => self.written.contains('-') && self.is_first_argument(),
            false => {
                self.written.starts_with('-')
                    || self.written.contains(char::is_lowercase) && self.end.peek() != Some(b'=')
            }
        };
        let takes_password = expected == Some(Expected::Password)
            || ends_in("secretkey")
            || ends_in("secret") && !is_reference;
        let is_phrase = ends_in("mnemonic passphrase psk") && is_word_list(value);
        let is_account = ends_in("auth creds credentials") && is_user_and_password(value);
        is_phrase
            || is_account
            || is_key && value.len() >= 12
            || takes_password && is_weak_password(value) && !literal.could_be_variable()
    }

    /// The first value after the name, past whatever signs and links the syntax puts between them.
    fn value(&self) -> Option<Literal<'t>> {
        let mut cursor = self.end;

        cursor.eat_any(&["\"", "'", "\\\""]);
        skip_type(&mut cursor);
        if let Some(text) = self.element_text(cursor) {
            return Some(text);
        }

        let mut link = Link::Blank;
        // Whether what comes next is another item of a list, or a line that no sign leads to.
        let mut is_unrelated = false;
        let mut lines = 0;
        for _ in 0..12 {
            cursor.skip_blanks();
            let mut opened = cursor;
            let is_yaml_block = opened.eat_any(&[">-", "|-", ">", "|"]);
            opened.eat_any(&["{", "\\"]);
            if opened.ends_line() || lines > 0 && opened.eat_any(OTHER_FIELDS) {
                is_unrelated |= link == Link::Blank;
                link = if is_yaml_block { link } else { Link::Other };
                lines += 1;
                cursor = cursor.next_line().filter(|_| lines <= LINES_TO_NAME)?;
            } else if cursor.eat_any(&["<value>", "<string>"]) {
                return Literal::element_text(cursor);
            } else if cursor.rest().starts_with(b"::") {
                return None;
            } else if link != Link::Assignment && cursor.eat_any(ASSIGNMENTS) {
                (link, is_unrelated) = (Link::Assignment, false);
            } else if let Some(word) = eat_link(&mut cursor) {
                is_unrelated |= word == "," && !self.is_first_argument();
                link = Link::Other;
            } else {
                break;
            }
        }

        // Without a gap, `key/key/…` would be read to its end from each name.
        let has_gap = cursor.text[..cursor.at].ends_with([' ', '\t']);
        if is_unrelated || link == Link::Blank && !has_gap {
            return None;
        }
        let literal = Literal::read(cursor)?;
        let is_value = match link {
            // A setter has one argument.
            _ if self.end.peek() == Some(b'(') && literal.after.peek() != Some(b')') => false,
            // Before a colon it is the next field, and in backticks a word of a sentence.
            _ if literal.is_quoted => {
                let is_markup = link == Link::Blank && cursor.peek() == Some(b'`');
                (link == Link::Assignment || literal.after.peek() != Some(b':')) && !is_markup
            }
            Link::Assignment => true,
            Link::Blank => self.takes_bare_word(&literal),
            Link::Other => false,
        };
        is_value.then_some(literal)
    }

    /// `--password …`, `ENV API_KEY …` or `requirepass …`, but not the next word of a sentence.
    fn takes_bare_word(&self, word: &Literal) -> bool {
        if self.written.starts_with('-') {
            return !word.value().starts_with("--") && !word.value().contains('=');
        }
        let before = self.start.line_before();
        let is_setting = before.trim().is_empty() && word.after.ends_line();
        let is_prose = self.written.contains(char::is_lowercase)
            && word.value().chars().all(char::is_alphabetic);
        is_setting || before.starts_with("machine ") || has_any(before, DIRECTIVES) && !is_prose
    }

    /// As in `define('NAME', …)`. In a list, the next string may be just another name.
    fn is_first_argument(&self) -> bool {
        let opening = self
            .start
            .line_before()
            .trim_end_matches(['"', '\'', ' ', '@', '#']);
        let callee = opening.strip_suffix('(').unwrap_or_default();
        let is_quoted = matches!(self.end.peek(), Some(b'"' | b'\''));
        is_quoted && callee.bytes().last().is_some_and(is_word_byte)
    }

    /// `<password>…</password>` or `<entry name="password">…</entry>`.
    fn element_text(&self, mut cursor: Cursor<'t>) -> Option<Literal<'t>> {
        cursor.peek().filter(|byte| matches!(byte, b' ' | b'>'))?;
        cursor.take_up_to(64, |byte| !matches!(byte, b'>' | b'<' | b'\n'));
        if !cursor.eat(">") {
            return None;
        }
        let text = Literal::element_text(cursor)?;
        let (_, tag) = self.start.line_before().rsplit_once('<')?;
        let is_tag = tag.bytes().all(|byte| is_word_byte(byte) || byte == b':');
        (is_tag || tag.ends_with("name=\"") || tag.ends_with("key=\"")).then_some(text)
    }

    /// The value of the option that gives this program a password.
    fn command_argument(&self) -> Option<Literal<'t>> {
        let options: &[&str] = match self.written {
            name if has_any(name, &["mysql", "mariadb"]) => &[" -p"],
            name if name.starts_with("mongo") => &[" -p "],
            "sshpass" | "login" | "twine" => &[" -p "],
            "redis-cli" => &[" -a "],
            "curl" => &[" -u ", " --user "],
            _ => return None,
        };
        let mut cursor = self.end;
        let arguments = cursor.take(|byte| !matches!(byte, b'\n' | b'|' | b';' | b'&'));
        let after = |option: &&str| Some(arguments.find(option)? + option.len());
        cursor.at = self.end.at + options.iter().find_map(after)?;

        if self.written == "curl" {
            // The option takes `user:password`.
            cursor.take(|byte| byte.is_ascii_graphic() && byte != b':');
            cursor.eat(":").then_some(())?;
        }
        Literal::read(cursor)
    }

    /// `echo PASSWORD | docker login` or `echo USER:PASSWORD | chpasswd`.
    fn piped_password(&self) -> Option<Secret> {
        let mut cursor = self.end;
        if self.written != "echo" || !cursor.skip_blanks() {
            return None;
        }
        let literal = Literal::read(cursor)?;
        let mut after = literal.after;
        after.skip_blanks();
        let piped_to = after.take(|byte| byte != b'\n').strip_prefix('|')?;
        if !has_any(piped_to, &["login", "passw", "sudo -S"]) {
            return None;
        }
        if is_user_and_password(literal.value()) {
            let start = literal.span.start + literal.value().find(':')? + 1;
            return Some(Secret::guessed(start..literal.span.end));
        }
        password(&literal).map(|it| Secret::guessed(it.span))
    }

    /// The last string that is passed by position, as in `login("user", "…")` or `auth=("user", "…")`.
    fn sign_in_argument(&self) -> Option<Literal<'t>> {
        let mut cursor = self.end;
        if !cursor.eat_any(&["(", "=(", " = ("]) {
            return None;
        }
        let callee = self.written.to_ascii_lowercase();
        let signs_in =
            SIGN_INS.split(' ').any(|it| callee.ends_with(it)) && !callee.ends_with("noauth");
        if !signs_in && !callee.ends_with("connect") && !callee.ends_with("authenticate") {
            return None;
        }

        let start = cursor.at;
        let arguments = cursor.take(|byte| !matches!(byte, b')' | b'\n'));
        arguments.rmatch_indices(',').find_map(|(comma, _)| {
            let mut argument = Cursor::new(cursor.text, start + comma + 1);
            argument.skip_blanks();
            let literal = Literal::quoted(argument)?;
            let is_whole = matches!(literal.after.peek(), Some(b',' | b')'));
            // `connect` also takes hosts, databases and signals.
            let value = literal.value();
            let stands_out = value.contains(|c: char| c.is_ascii_digit() || "!@#".contains(c))
                && !value.contains(['.', ':', '/', '-', ' ']);
            (is_whole && (signs_in || stands_out)).then_some(literal)
        })
    }
}

/// Moves over an array's size, or a type that an `=` follows: `[32]`, `: &str ` or `As String `.
fn skip_type(cursor: &mut Cursor) {
    cursor.take_up_to(6, |byte| matches!(byte, b'[' | b']' | b'0'..=b'9'));
    let mut typed = *cursor;
    typed.skip_blanks();
    if typed.eat_any(&[":", "string ", "As ", "{ get;"]) {
        typed.take_up_to(32, |it| {
            it.is_ascii_alphabetic() || b" &'[]<>|?;}".contains(&it)
        });
        if typed.rest().starts_with(b"= ") {
            *cursor = typed;
        }
    }
}

fn eat_link(cursor: &mut Cursor) -> Option<&'static str> {
    static WORDS: LazyLock<Vec<&str>> = LazyLock::new(|| LINKS.split_whitespace().collect());
    let mut after = *cursor;
    let link = WORDS.iter().find(|link| after.eat(link))?;
    // `default` is a link, but `default99` is a value.
    if link.ends_with(char::is_alphabetic) && !b" \t:=(".contains(&after.peek()?) {
        return None;
    }
    *cursor = after;
    Some(link)
}

/// A wallet's seed or a passphrase, but not a prompt for one.
fn is_word_list(value: &str) -> bool {
    let is_lower = value.chars().all(|c| c.is_ascii_lowercase() || c == ' ');
    let is_prompt = has_any(value, &["phrase", "mnemonic", "your "]);
    is_lower && value.split(' ').count() >= 4 && !is_prompt
}

fn is_user_and_password(value: &str) -> bool {
    let Some((user, password)) = value.split_once(':') else {
        return false;
    };
    let is_chosen = is_weak_password(password) || is_secret(password, Expected::Password);
    user.bytes().all(is_word_byte) && !password.contains(['/', ' ', ':']) && is_chosen
}

/// For a place where only a password can stand.
fn password(literal: &Literal) -> Option<Secret> {
    let span = literal.span.clone();
    if literal.is_secret(Expected::Password) {
        return Some(Secret::named(span));
    }
    is_weak_password(literal.value()).then(|| Secret::guessed(span))
}

/// `None` for a name that holds no secret.
pub fn expected_of(name: &str) -> Option<Expected> {
    let mut words = words(name);
    while words.pop_if(|word| is_among(word, NEUTRAL_WORDS)).is_some() {}
    let (last, earlier) = words.split_last()?;
    let previous = earlier.last().map_or("", String::as_str);
    // Vault's `secret_id` is the credential itself.
    if is_among(last, FACTS) && (previous, last.as_str()) != ("secret", "id") {
        return None;
    }
    if last == "pass" && is_among(previous, OTHER_PASSES) {
        return None;
    }
    let is_password =
        PASSWORD_ENDINGS.split(' ').any(|it| last.ends_with(it)) || is_among(last, PASSWORD_WORDS);
    if is_password && !is_among(previous, ABOUT_PASSWORDS) {
        return Some(Expected::Password);
    }
    let mut pairs = words.windows(2);
    if pairs.any(|pair| is_among(&pair[1], "key keys") && is_among(&pair[0], OPEN_KEYS)) {
        return None;
    }
    let name = name.to_ascii_lowercase();
    let is_kind_of_key = words[1..].iter().any(|word| word == "key");
    if is_password || is_kind_of_key || KEY_PARTS.split(' ').any(|part| name.contains(part)) {
        return Some(Expected::Key);
    }
    is_among(last, VAGUE_WORDS).then_some(Expected::LongKey)
}
