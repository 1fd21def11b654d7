//! Judges a value by itself: could it be a secret, or is it code, a pattern or a stand-in?

use crate::text::has_any;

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

pub fn is_secret(value: &str, expected: Expected) -> bool {
    let is_digits = value.bytes().all(|it| it.is_ascii_digit());
    let is_random = (looks_random(value) || is_digits) && !super::random::has_many_words(value);
    let is_key = |least| value.len() >= least && is_random;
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

/// Fingerprints depend on this. For a value that holds a vendor's token, keep its answer.
pub fn looks_random(value: &str) -> bool {
    let has_digit = value.contains(|c: char| c.is_ascii_digit());
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_case = capitals * 5 > value.len() && value.contains(char::is_lowercase);
    let mixed = has_digit && value.contains(char::is_alphabetic) || mixes_case && value.len() >= 24;
    mixed && !reads_as_words(value)
}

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
    // Among the many symbols of a generated salt, any pair can come by chance.
    let is_template =
        has_any(value, &["${", "$(", "{{", "#{", "%(", "<%"]) || holds_field(('{', '}'));
    is_whole || is_template && !is_symbol_soup(value) || value.starts_with("ENC[")
}

fn is_symbol_soup(value: &str) -> bool {
    let symbols = (b'!'..=b'~').filter(|it| it.is_ascii_punctuation());
    symbols.filter(|it| value.as_bytes().contains(it)).count() >= 12
}

/// A regular expression, an alphabet, a terminal's colour, or a list of validation rules.
fn is_pattern(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    has_any(&value, &["a-z", "0-9", "a-f"]) && value.contains('[')
        || has_any(&value, &["\\d", "\\w", "\\s", "(?", ".*", ".+"]) && !is_symbol_soup(&value)
        || has_any(
            &value,
            &[
                "abcdefghijklmnopqrstuvwxyz",
                "required|",
                "|min:",
                "\\033[",
                "\\x1b[",
            ],
        )
}

/// A path or an address. A password inside an address has a rule of its own.
fn is_location(value: &str) -> bool {
    // A generated password can start with any symbol.
    let is_generated = !value.contains(['/', '\\'])
        && value.contains(char::is_uppercase)
        && value.contains(|c: char| c.is_ascii_digit());
    let is_path = value.starts_with(['/', '.', '~'])
        && (value.contains('.') || !looks_random(value))
        && !is_generated;
    // `example.com/name`, as Kubernetes and Go name things.
    let is_under_domain = !value.contains(char::is_uppercase)
        && value
            .split_once('/')
            .is_some_and(|(host, _)| has_any(host, &[".io", ".com", ".org"]));
    is_path || is_under_domain || value.contains("://") || value.starts_with("arn:")
}

fn is_version_or_time(value: &str) -> bool {
    value.contains(['.', ':'])
        && value
            .bytes()
            .all(|it| it.is_ascii_digit() || b".:-+^~TZv".contains(&it))
}
