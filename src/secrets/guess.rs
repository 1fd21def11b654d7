//! Weaker signs that a name's value is a secret. They are reason to mask it, never to stop a push.

use super::literal::Literal;
use super::name;
use super::secret::Secret;
use super::value::{Expected, is_word_byte};
use crate::text::has_any;

/// A value that holds one of these is the name of a variable, a type or an option.
const PIECES_OF_NAMES: &str = "pass pwd secret auth token cred hash crypt string text value input \
    user name field config create require optional default abled undefined hidden null change \
    example function placeholder xxx";

/// Judges a value that is not plainly a secret by the last word of its name.
pub fn is_secret_of(name: &str, literal: &Literal) -> bool {
    let value = literal.value();
    let words = name::words(name);
    let is_chosen = || is_plain_word(value) || is_password(value);
    let is_key = || literal.is_secret(Expected::Key);
    match words.last().map_or("", String::as_str) {
        "passphrase" | "mnemonic" | "psk" if is_phrase(value) => true,
        "salt" | "appid" => is_key(),
        "auth" | "creds" | "credentials" | "userpwd" => is_key() || is_account(value),
        last => {
            // A bare word under `tls_secret` is the name of a secret that is kept elsewhere.
            let is_value = literal.is_quoted || !name.contains(char::is_lowercase);
            let takes_password = last == "secret" && (is_value || is_password(value))
                || words.ends_with(&["secret".into(), "key".into()])
                || last.ends_with("pass") && is_strong_password(value)
                || name::expected_of(name) == Some(Expected::Password);
            takes_password && is_chosen() && !could_be_other_word(name, literal)
        }
    }
}

/// For a place where only a password can stand.
pub fn password(literal: Literal) -> Option<Secret> {
    if literal.is_secret(Expected::Password) {
        return Some(Secret::named(literal.span));
    }
    let value = literal.value();
    (is_plain_word(value) || is_password(value)).then(|| Secret::guessed(literal.span))
}

/// A bare word is a value in `NAME=word` and `name: word`, but not in `name = word`, a list or a sentence.
fn could_be_other_word(name: &str, literal: &Literal) -> bool {
    if literal.is_quoted {
        return false;
    }
    let before = &literal.after.text[..literal.span.start];
    let is_setting = match literal.after.peek() {
        Some(b',' | b')' | b'}') => false,
        _ if before.ends_with('=') => true,
        _ if before.ends_with("= ") || before.ends_with("> ") => false,
        _ if before.ends_with(": ") => literal.after.ends_line(),
        _ => {
            let starts_line = literal.after.line_before().trim_start().starts_with(name);
            starts_line || name.starts_with('-') || !name.contains(char::is_lowercase)
        }
    };
    !is_setting || is_name(literal.value())
}

fn is_name(value: &str) -> bool {
    let value = value.to_ascii_lowercase();
    PIECES_OF_NAMES.split(' ').any(|it| value.contains(it))
}

/// `swordfish`. With a capital it is more often a label, in whatever language.
pub fn is_plain_word(value: &str) -> bool {
    value.len() >= 8 && value.bytes().all(|it| it.is_ascii_lowercase()) && !is_name(value)
}

/// `tiger_123` or `Tiger!maple`, but not a host, a path or a name such as `db-v2`.
pub fn is_password(value: &str) -> bool {
    let is_symbol = |byte: u8| b"!@#$%^&*".contains(&byte);
    let has_symbol = value.bytes().any(is_symbol);
    // One digit at the end only tells a name from the next.
    let unnumbered = value.strip_suffix(|c: char| c.is_ascii_digit());
    let has_digits = unnumbered
        .unwrap_or(value)
        .contains(|c: char| c.is_ascii_digit());
    (8..=32).contains(&value.len())
        && value.starts_with(|c: char| c.is_ascii_alphanumeric())
        && value.bytes().all(|it| is_word_byte(it) || is_symbol(it))
        && value.contains(|c: char| c.is_ascii_lowercase())
        && (has_symbol || has_digits && !is_name(value))
}

/// What a sign-up form asks for: both cases, a digit and a symbol.
pub fn is_strong_password(value: &str) -> bool {
    is_password(value)
        && value.contains(|c: char| c.is_ascii_uppercase())
        && value.contains(|c: char| c.is_ascii_digit())
        && (value.contains(['!', '@', '#', '*', '$']) || value.ends_with('_'))
}

/// `Kangar00Jack` or `Maple99!`. A name has one digit, or its digits end a word.
pub fn is_disguised_word(value: &str) -> bool {
    let pairs = || value.as_bytes().windows(2);
    let has_digit_inside = pairs().any(|it| it[0].is_ascii_digit() && it[1].is_ascii_lowercase());
    let has_two_digits = pairs().any(|it| it[0].is_ascii_digit() && it[1].is_ascii_digit());
    let starts_as_word = value.starts_with(char::is_uppercase) && !value.contains(['_', '-']);
    is_strong_password(value)
        || (is_password(value) && starts_as_word && (has_digit_inside || has_two_digits))
}

/// `user:password`.
fn is_account(value: &str) -> bool {
    value
        .split_once([':', '/'])
        .is_some_and(|(user, password)| user.bytes().all(is_word_byte) && is_password(password))
}

/// Several words, without those that a prompt for them would have.
fn is_phrase(value: &str) -> bool {
    value
        .bytes()
        .all(|it| it.is_ascii_lowercase() || it == b' ')
        && value.split(' ').count() >= 4
        && !has_any(value, &["phrase", "mnemonic", "the ", "your "])
}
