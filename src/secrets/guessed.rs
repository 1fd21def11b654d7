//! Values that look random or like a password, whatever they are called and in any syntax.

use std::ops::Range;

use super::reader::{Cursor, REACH};

use super::secret::Secret;
use super::value::{self, is_jumble, is_jumble_with_symbols, is_predictable, words};
use crate::text::{has_any, is_among};

const SHORTEST_RANDOM: usize = 20;
const SHORTEST_HEX: usize = 24;
const PASSWORD_LENGTHS: Range<usize> = 8..41;

const QUOTES: [char; 3] = ['"', '\'', '`'];
/// Symbols that people put in passwords, and that names do not have.
const SYMBOLS: [char; 8] = ['!', '@', '#', '$', '%', '^', '&', '*'];
/// A password may follow a name that ends in one of these, on its line or on the next.
const PASSWORD_ENDINGS: &str = "password passwd passphrase passcode pass pwd pw psk secret";
/// A password may follow a name whose last word is one of these, on its line.
const SIGN_IN_WORDS: &str = "login logon signin auth authenticate credential credentials creds \
    user username admin root sa connect connection bind keystore unlock encrypt decrypt bcrypt \
    wifi fi ssid community sudo sqlplus smbclient ldapsearch pdo";
const SIGN_IN_OPTIONS: &[&str] = &[" -u ", " -U ", " -P ", " /p:", " /user:", "SecureString "];
const WORDS_OF_SENTENCES: &str = "the an to in on for of was must";
/// The numbers in names such as `base64`, `sha256` and `x509`.
const TECHNICAL_NUMBERS: &str = "16 32 64 128 192 256 384 512 1024 2048 4096 509 1305 25519 8601";
/// Names that hold another number.
const TECHNICAL_NAMES: &str = "utf8 sha1 sha2 md5 argon2 pbkdf2 pkcs ipv4 ipv6 http tls ssl socks \
    x86 k8s i18n ec2 log4j 2fa e2e b2b python ubuntu sql rfc";

/// Words that look like a chosen password, on a line that makes one likely.
pub fn passwords(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    // Every password that is found here has a digit, and few other words have.
    let bytes = text.as_bytes();
    let is_separator = |byte: &u8| {
        !byte.is_ascii_alphanumeric()
            && !matches!(
                byte,
                b'!' | b'#'..=b'&' | b'*' | b'+' | b'-' | b'.' | b'?' | b'@' | b'^' | b'_' | b'~'
            )
    };
    let mut end = 0;
    while let Some(gap) = bytes[end..].iter().position(u8::is_ascii_digit) {
        let digit = end + gap;
        let start = bytes[..digit]
            .iter()
            .rposition(is_separator)
            .map_or(0, |at| at + 1);
        end = digit
            + bytes[digit..]
                .iter()
                .take_while(|it| !is_separator(it))
                .count();
        let word = text[start..end].trim_end_matches('.');
        if looks_like_password(word) && is_placed_as_password(text, start..start + word.len()) {
            found.push(Secret::guessed(start..start + word.len()));
        }
    }

    found
}

/// Long random values. They may overlap.
pub fn random_values(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let is_key_byte = |byte| value::is_base64(byte) && byte != b'=';
    for run in long_runs(text, SHORTEST_RANDOM, is_key_byte) {
        let is_call = text[run.end..].starts_with('(');
        if !is_call {
            let parts = random_parts(&text[run.clone()]).into_iter();
            let spans = parts.map(|part| run.start + part.start..run.start + part.end);
            found.extend(spans.map(Secret::guessed));
        }
    }
    found
}

/// The runs of at least `shortest` bytes that `belongs` accepts.
fn long_runs(text: &str, shortest: usize, belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut runs = Vec::new();
    let mut start = 0;
    while let Some(window) = bytes.get(start..start + shortest) {
        // From the back, so that most of ordinary code is jumped over unread.
        if let Some(gap) = window.iter().rposition(|byte| !belongs(*byte)) {
            start += gap + 1;
            continue;
        }
        let length = bytes[start..]
            .iter()
            .take_while(|byte| belongs(**byte))
            .count();
        runs.push(start..start + length);
        start += length;
    }
    runs
}

fn random_parts(run: &str) -> Vec<Range<usize>> {
    let is_algorithm = has_any(run, &["SHA1", "SHA2", "SHA3", "SHA5"]);
    if is_algorithm {
        return Vec::new();
    }
    let whole = 0..run.len();
    if is_uuid(run) || !run.split(['/', '-', '_']).any(is_word) && is_random(run) {
        return vec![whole];
    }

    // A path or a name may end in a random part. Its words stay readable.
    let is_part_byte = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'+';
    let mut parts = long_runs(run, SHORTEST_RANDOM, is_part_byte);
    parts.retain(|part| is_random(&run[part.clone()]));
    let last = run.rfind('/').map_or(0, |slash| slash + 1);
    if is_grouped_key(&run[last..]) {
        parts.push(last..run.len());
    }
    parts
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && is_random(&value.replace('-', ""))
}

fn is_random(value: &str) -> bool {
    let count = |is_kind: fn(&u8) -> bool| value.bytes().filter(is_kind).count();
    let digits = value.strip_prefix("0x").unwrap_or(value);
    if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let is_number = count(u8::is_ascii_alphabetic) * 8 < digits.len();
        return digits.len() >= SHORTEST_HEX && !is_number && !is_predictable(digits);
    }
    let separators = value.len() - count(u8::is_ascii_alphanumeric);
    separators * 7 <= value.len() && is_jumble(value)
}

/// A licence or stream key: four or more random groups of one length.
fn is_grouped_key(value: &str) -> bool {
    let groups: Vec<_> = value.split('-').collect();
    let is_even = groups.iter().all(|group| group.len() == groups[0].len());
    groups.len() >= 4
        && groups[0].len() >= 4
        && is_even
        && is_one_case(value)
        && is_jumble_with_symbols(value)
}

fn is_word(piece: &str) -> bool {
    piece.len() >= 4 && is_one_case(piece) && value::letters_in_words(piece) == piece.len()
}

fn is_one_case(value: &str) -> bool {
    !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase)
}

/// The less its line says about passwords, the more a word must look like one.
fn is_placed_as_password(text: &str, span: Range<usize>) -> bool {
    let word = &text[span.clone()];
    let before = Cursor::new(text, span.start).line_before();
    let after = Cursor::new(text, span.end).take(|byte| !matches!(byte, b'\r' | b'\n'));
    let is_quoted =
        before.ends_with(QUOTES) && (after.starts_with(QUOTES) || after.starts_with('\\'));
    let is_field =
        after.trim_start_matches(QUOTES).starts_with(':') || after.starts_with(['=', '/']);
    if is_field || !is_quoted && is_in_code_or_path(before, word, after) {
        return false;
    }

    // A `$` is also in the names of Java's inner classes.
    let is_strong = is_strong_password(word);
    if is_quoted && is_strong && (!word.contains('$') || is_jumble(word)) {
        return true;
    }
    let is_in_sentence =
        || !is_quoted && !before.ends_with("is ") && says(before, WORDS_OF_SENTENCES);
    // On a very long line, such as minified code, its other words tell little and are slow to read.
    let is_long_line = before.len() + after.len() > REACH;
    if is_long_line || !is_strong && (is_technical(word) || is_in_sentence()) {
        return false;
    }
    let piped_to = after.split_once('|').map_or("", |it| it.1);
    if says_password(before) || says_password(piped_to) {
        return true;
    }

    // On a command line, `shop2031` may as well be a database or a host.
    let stands_out = is_quoted || !is_one_case(word) || word.contains(SYMBOLS);

    let signs_in = |part| says(part, SIGN_IN_WORDS) || has_any(part, SIGN_IN_OPTIONS);
    let above = text[..span.start - before.len()]
        .strip_suffix('\n')
        .unwrap_or_default();
    let above = Cursor::new(above, above.trim_end_matches('\r').len()).line_before();
    // A line that assigns to another name is not about the password above it.
    let continues_above = !before.contains([':', '=']) && says_password(above);
    stands_out && (signs_in(before) || signs_in(piped_to) || continues_above)
}

/// In code or in a path, a word without quotes is a name.
fn is_in_code_or_path(before: &str, word: &str, after: &str) -> bool {
    let is_code = has_any(
        &before.replace("${", ""),
        &["(", "{", "<", "= ", "::", "://"],
    ) || has_any(after, &["(", ")", "{", ";", " = "])
        || after.starts_with([',', '[', ']', '<']);
    // `"user:password"` or `password VALUE;`.
    let is_value =
        before.ends_with([':', '/']) && after.starts_with(QUOTES) && !before.contains("://")
            || before.ends_with(" password ");
    is_code && !is_value || before.ends_with(['/', '\\']) && !word.contains('@')
}

/// The last word of each name in `text`. It tells `db_user` from `user_agent`.
fn last_words(text: &str) -> impl Iterator<Item = String> {
    let names = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    names.filter_map(|name| words(name).pop())
}

fn says(text: &str, list: &str) -> bool {
    last_words(text).any(|word| is_among(&word, list))
}

fn says_password(text: &str) -> bool {
    last_words(text).any(|word| PASSWORD_ENDINGS.split(' ').any(|it| word.ends_with(it)))
}

/// `tiger123`, `Backb0ne-West` or `Maple99!`, but not `cluster1`, `db-v2`, a host or an address.
fn looks_like_password(word: &str) -> bool {
    let is_hex = || word.starts_with("0x") || word.bytes().all(|it| it.is_ascii_hexdigit());
    let is_address = || word.split_once('@').is_some_and(|it| it.1.contains('.'));
    let is_candidate = PASSWORD_LENGTHS.contains(&word.len())
        && word.starts_with(char::is_alphanumeric)
        && word.contains(char::is_lowercase)
        && !is_hex()
        && !is_address();
    if !is_candidate {
        return false;
    }
    if is_strong_password(word) {
        return true;
    }

    // One digit at the end only tells a name from the next.
    let is_numbered = word.find(char::is_numeric) == Some(word.len() - 1);
    let has_extension = word.trim_end_matches(char::is_lowercase).ends_with('.');
    let fits = match word
        .trim_end_matches('_')
        .matches(['-', '_', '.', '+', '?', '~'])
        .count()
    {
        0 => !is_numbered || word.contains(SYMBOLS),
        1 => word.starts_with(char::is_uppercase) && !has_extension,
        _ => false,
    };
    fits && word.matches(char::is_alphabetic).count() >= 4
}

/// `base64Url`, `ClientV2` or `userName12`.
fn is_technical(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    let mut numbers = word
        .split(|c: char| !c.is_ascii_digit())
        .filter(|it| !it.is_empty());
    lower
        .rsplit_once('v')
        .is_some_and(|it| it.1.parse::<u8>().is_ok())
        || numbers.all(|it| is_among(it, TECHNICAL_NUMBERS))
        || TECHNICAL_NAMES.split(' ').any(|it| lower.contains(it))
        || value::is_name(word)
}

/// What a sign-up form asks for or a generator makes: both cases, a digit and a symbol.
fn is_strong_password(word: &str) -> bool {
    let is_chosen = word.contains(['!', '@', '#', '*', '$'])
        && !word.contains(['.', '+', '?', '~'])
        && word.matches('_').count() < 3;
    let is_generated = word.len() >= 16
        && word.contains(['!', '#', '$', '&', '*', '?', '^'])
        && is_jumble_with_symbols(word);
    word.contains(char::is_uppercase) && (is_chosen || is_generated)
}
