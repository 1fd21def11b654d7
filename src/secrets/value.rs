//! Judges a value by itself: is it random, a chosen password, or code, a pattern or a stand-in?

use std::collections::HashSet;

use crate::text::{has_any, is_among};

/// The shortest value that is masked.
pub const SHORTEST: usize = 6;

/// What a name leads one to expect of its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Expected {
    /// The name has other uses, as `key` does, so only a long random value counts.
    LongKey,
    /// Made by a machine.
    Key,
    /// Chosen by a person, so it need not look random.
    Password,
}

/// For each letter from `a` to `z`, those that commonly follow it in the words of programs.
/// These 300 pairs are 98% of the pairs in a body of Rust and Python, and 44% of random ones.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwxy",
    "aceijlorsuy",
    "acefhiklorstu",
    "adeilorsuy",
    "abcdefgilmnopqrstvwxy",
    "aefgilmorstuy",
    "aehilnorstu",
    "aeiortu",
    "abcdefgklmnoprstvxz",
    "eu",
    "eins",
    "adefilopstuwy",
    "abeilmopstu",
    "acdefgiklnopstuvwy",
    "abcdefgiklmnoprstuvw",
    "aehiloprstuy",
    "u",
    "abcdefgiklmnoprstuvwy",
    "acehiklmnopstuy",
    "acdefhilmoprstuwy",
    "abcdefgilmnprst",
    "aeio",
    "aehinorsw",
    "aceipt",
    "ilnopst",
    "e",
];

/// A value that holds one of these is the name of a variable, a type or an option.
const PIECES_OF_NAMES: &str = "pass pwd secret auth token cred hash crypt string text value input \
    user name field config create require optional default abled undefined hidden null change \
    example function placeholder xxx senha contrase";

const PLACEHOLDERS: &str = "example xxxxxx 000000000000 placeholder redacted your_ your- \
    changeme notreal notareal";
/// So short that, in mixed case, a real token could hold one by chance.
const SHORT_PLACEHOLDERS: &[&str] = &["FAKE", "fake", "Fake", "DUMMY", "dummy", "Dummy"];

/// A phrase with one of these is a message or a label.
const MESSAGE_WORDS: &str = "your enter must should not cannot invalid too least required here \
    empty missing wrong new match for of";

pub fn is_secret(value: &str, expected: Expected) -> bool {
    let is_digits = value.bytes().all(|it| it.is_ascii_digit());
    let is_random = || looks_random(value) || is_digits || is_jumble(value);
    let is_key = |least| value.len() >= least && is_random() && !has_many_words(value);
    let fits = match expected {
        Expected::LongKey => is_key(32) && value.bytes().all(|it| is_base64(it) || it == b'%'),
        Expected::Key => is_key(16),
        Expected::Password => is_key(16) || looks_chosen(value),
    };
    fits && !is_something_else(value)
}

pub fn is_something_else(value: &str) -> bool {
    is_prose(value)
        || is_reference(value)
        || is_pattern(value)
        || is_location(value)
        || is_version_or_time(value)
}

/// In either alphabet, with padding.
pub fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_' | b'=')
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// In lower case and without digits: `DBPassword2` gives `db` and `password`.
pub fn words(name: &str) -> Vec<String> {
    let bytes = name.as_bytes();
    let mut spaced = String::new();
    for (at, byte) in bytes.iter().enumerate() {
        let follows_lower = at > 0 && bytes[at - 1].is_ascii_lowercase();
        let leads_lower = bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
        if !byte.is_ascii_alphabetic()
            || byte.is_ascii_uppercase() && (follows_lower || leads_lower)
        {
            spaced.push(' ');
        }
        if byte.is_ascii_alphabetic() {
            spaced.push(char::from(byte.to_ascii_lowercase()));
        }
    }
    spaced.split_whitespace().map(String::from).collect()
}

/// Whether it is made of words, as names are: `max_retry_count`, `X-Auth-Token`, `sha256Digest`.
pub fn reads_as_words(value: &str) -> bool {
    let (mut in_words, mut run, mut previous) = (0, 0, b' ');
    for byte in value.bytes().chain([b' ']) {
        let goes_on = byte.is_ascii_lowercase() && (previous.is_ascii_lowercase() || run == 1)
            || byte.is_ascii_uppercase() && previous.is_ascii_uppercase();
        if !goes_on {
            let longest = if previous.is_ascii_lowercase() {
                20
            } else {
                14
            };
            in_words += if (3..=longest).contains(&run) { run } else { 0 };
            run = 0;
        }
        run += usize::from(byte.is_ascii_alphabetic());
        previous = byte;
    }
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    in_words * 10 >= value.bytes().filter(u8::is_ascii_alphanumeric).count() * 8 && digits <= 4
}

/// A loose test. Stored fingerprints depend on it: keep its answer for a value that holds a token.
pub fn looks_random(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_case = capitals * 5 > value.len() && value.contains(char::is_lowercase);
    let mixed = has_digit && value.contains(char::is_alphabetic) || mixes_case && value.len() >= 24;
    mixed && !reads_as_words(value)
}

/// A strict test: many of its neighbouring characters are ones that no word or number has in a row.
pub fn is_jumble(value: &str) -> bool {
    let pairs = value.as_bytes().windows(2);
    let odd_pairs = pairs.filter(|it| is_odd_pair(it[0], it[1])).count();

    // The shorter a value is, the more easily a name with a few acronyms passes for one.
    odd_pairs * 100 >= value.len() * 35 + 300 && !has_many_words(value) && !is_predictable(value)
}

pub fn is_jumble_with_symbols(value: &str) -> bool {
    is_jumble(&value.replace(|c: char| c.is_ascii_punctuation(), ""))
}

/// Whether a word or a number would hardly have these two in a row.
fn is_odd_pair(first: u8, second: u8) -> bool {
    if !first.is_ascii_alphabetic() || !second.is_ascii_alphabetic() {
        let are_alphanumeric = first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric();
        return are_alphanumeric && first.is_ascii_digit() != second.is_ascii_digit();
    }
    let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
    let starts_word = first.is_ascii_lowercase() && second.is_ascii_uppercase();
    starts_word || !followers.as_bytes().contains(&second.to_ascii_lowercase())
}

fn has_many_words(value: &str) -> bool {
    letters_in_words(value) * 100 >= value.len() * 45
}

pub fn letters_in_words(value: &str) -> usize {
    let pieces = value.as_bytes().chunk_by(|first, second| {
        first.is_ascii_alphabetic() && second.is_ascii_alphabetic() && !is_odd_pair(*first, *second)
    });
    pieces.map(<[u8]>::len).filter(|length| *length >= 4).sum()
}

/// Whether most of it repeats or counts up.
pub fn is_predictable(token: &str) -> bool {
    // In a longer text, pieces repeat by chance.
    let bytes = token.as_bytes()[..token.len().min(128)].to_ascii_lowercase();
    let mut seen = HashSet::new();
    let mut predictable = 0;
    for three in bytes.windows(3) {
        let repeats = !seen.insert(three);
        let goes_on = matches!(three[2].wrapping_sub(three[1]), 0 | 1);
        predictable += usize::from(repeats || goes_on);
    }
    predictable * 2 >= bytes.len()
}

/// Whether a person typed it: it says so, or most of it repeats or counts up.
pub fn is_made_up(token: &str) -> bool {
    let lower = token.to_ascii_lowercase();
    PLACEHOLDERS.split(' ').any(|it| lower.contains(it))
        || has_any(token, SHORT_PLACEHOLDERS)
        || is_predictable(token)
}

pub fn is_name(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    PIECES_OF_NAMES.split(' ').any(|it| value.contains(it))
}

/// `swordfish`, `CorrectHorseBattery`, `tiger_hh` or `blue kettle sings`. One or two words with
/// a capital are more often a label or an identifier.
pub fn is_weak_password(value: &str) -> bool {
    if value.len() < 8 || !value.starts_with(char::is_alphanumeric) || is_name(value) {
        return false;
    }
    if value.contains(' ') {
        let is_plain = value.chars().all(|c| c.is_ascii_alphanumeric() || c == ' ');
        let is_sentence = value.contains(char::is_uppercase) && !value.contains(char::is_numeric);
        let is_message = words(value).iter().any(|it| is_among(it, MESSAGE_WORDS));
        return value.len() >= 12 && is_plain && !is_sentence && !is_message;
    }

    let is_label = value.contains(char::is_uppercase)
        && words(value).len() < 3
        && !value.contains(char::is_numeric);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_!@#$%^&*".contains(c);
    value.chars().all(is_plain) && value.contains(char::is_lowercase) && !is_label
}

/// Whether a person could have chosen it as a password, given that its name asks for one.
fn looks_chosen(value: &str) -> bool {
    // What is cut from between two strings, as in `"password=" + a1 + "&"`.
    let is_between_strings = value.starts_with([' ', '+', ',', ')', ']', '}', ';', '.']);
    let names_variable = value.contains("_PASS") && !value.contains(char::is_lowercase);
    if value.len() < SHORTEST || is_between_strings || names_variable {
        return false;
    }
    if value.contains(|c: char| c.is_ascii_digit() || "!@#$".contains(c)) {
        return value.contains(char::is_alphanumeric);
    }
    // Words alone are a label or the name of something, unless they are many.
    value.len() >= 16
        && !value.contains(['_', '.', '/', ':', ' '])
        && !has_any(&value.to_ascii_lowercase(), &["pass", "secret", "auth"])
}

/// A generated salt may hold a space, but not as many as a sentence.
fn is_prose(value: &str) -> bool {
    let foreign = value.chars().filter(|c| !c.is_ascii()).count();
    foreign > 2 || value.matches(' ').count() > value.len() / 20
}

/// `${VAR}`, `{name}`, `%s`, `<password>`: a stand-in, whose masking would hide code.
fn is_reference(value: &str) -> bool {
    let is_name = |name: &str| {
        name.bytes()
            .all(|it| is_word_byte(it) || b".:-".contains(&it))
    };
    let is_whole = match value.as_bytes() {
        [b'<', .., b'>'] | [b'[', .., b']'] | [b'{', .., b'}'] => true,
        [b'%', .., b'%'] | [b'@', .., b'@'] | [b'_', b'_', .., b'_', b'_'] => true,
        [b'%', b's' | b'v' | b'd', ..] => true,
        // A variable, or a password's hash such as `$2b$12$…`.
        [b'$', ..] => value[1..].split(['$', '/', ',', '=', '+']).all(is_name),
        _ => false,
    };
    let holds_field = |(open, close)| {
        let mut fields = value
            .split(open)
            .skip(1)
            .filter_map(|it: &str| it.split_once(close));
        fields.any(|(field, _)| is_name(field))
    };
    let is_template =
        has_any(value, &["${", "$(", "{{", "#{", "%(", "<%"]) || holds_field(('{', '}'));
    is_whole || is_template && !is_generated(value) || value.starts_with("ENC[")
}

/// Among the symbols of a generated key or salt, those of a template or a pattern come by chance.
fn is_generated(value: &str) -> bool {
    let symbols: HashSet<_> = value.bytes().filter(u8::is_ascii_punctuation).collect();
    symbols.len() >= 12 || value.len() >= 32 && is_jumble_with_symbols(value)
}

/// A regular expression, an alphabet, a terminal's colour, or a list of validation rules.
fn is_pattern(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    has_any(&value, &["a-z", "0-9", "a-f"]) && value.contains('[')
        || has_any(&value, &["\\d", "\\w", "\\s", "(?", ".*", ".+"]) && !is_generated(&value)
        || has_any(&value, &["required|", "|min:", "\\033[", "\\x1b["])
        || value.contains("abcdefghijklmnopqrstuvwxyz")
}

/// A path or an address. A password inside an address has a rule of its own.
fn is_location(value: &str) -> bool {
    // A generated password can start with any symbol.
    let is_password = !value.contains(['/', '\\'])
        && value.contains(char::is_uppercase)
        && value.contains(|c: char| c.is_ascii_digit());
    let is_path = value.starts_with(['/', '.', '~'])
        && (value.contains('.') || !looks_random(value))
        && !is_password;
    // `example.com/name`, as Kubernetes and Go name things.
    let is_under_domain = !value.contains(char::is_uppercase)
        && value
            .split_once('/')
            .is_some_and(|(host, _)| has_any(host, &[".io", ".com", ".org"]));
    is_path || is_under_domain || value.contains("://") || value.starts_with("arn:")
}

/// `2031-04-01T10:00Z`, `^4.0.0-beta.1` or `1:4.13+dfsg1-1`.
fn is_version_or_time(value: &str) -> bool {
    let is_numeric = |c: char| c.is_ascii_digit() || ".:-+^~TZv".contains(c);
    let suffix = value.trim_start_matches(is_numeric);
    let number = &value[..value.len() - suffix.len()];
    let is_label = |c: char| c.is_ascii_lowercase() || is_numeric(c);
    let has_label = number.contains(['-', '+', '~']) && suffix.chars().all(is_label);
    number.contains(['.', ':']) && (suffix.is_empty() || has_label)
}
