//! A quoted password that no name announces, as in a call or on a command line. It has no name, so the less its line says, the more its value must.

use super::cursor::Cursor;
use super::guess;
use super::literal::Literal;
use super::name::{self};
use super::secret::Secret;
use crate::text::is_among;

/// How much of the line before the string is read.
const CONTEXT: usize = 100;

/// Words of a call that takes a password after something else.
const TAKES_PASSWORD: &str = "password passwd pwd login connect connection auth authenticate \
    credential credentials keystore store bind";
/// A password tends to follow one of these.
const ACCOUNTS: &str = "root admin sa postgres user username";
/// Words of a call whose strings are meant to be seen.
const TAKES_OPEN_VALUE: &str = "id ids uuid guid hash digest sha checksum commit revision public \
    address assert expect equal equals eq decode atob find";

/// `cursor` is at the `(`, `,` or blank before the string.
pub fn secret_after(mut cursor: Cursor) -> Option<Secret> {
    cursor.at += 1;
    let start = cursor;
    cursor.skip_blanks();
    let literal = Literal::quoted(cursor)?;
    let value = literal.value();
    // Before a colon it is the name of a field.
    let is_identifier = value.matches('_').count() >= 3;
    if !guess::is_password(value) || is_identifier || literal.after.peek() == Some(b':') {
        return None;
    }
    // What a sign-up form asks for is a password wherever it is quoted.
    if guess::is_strong_password(value) && value.contains(['!', '@', '#', '*']) {
        return Some(Secret::guessed(literal.span));
    }
    let line = start.line_before();
    let before = &line[line.ceil_char_boundary(line.len().saturating_sub(CONTEXT))..];
    if !is_in_call(before) {
        return None;
    }
    let words = name::words(before);
    let says = |list| words.iter().any(|word| is_among(word, list));
    if says(TAKES_OPEN_VALUE) && !says("password secret") {
        return None;
    }
    let expects_password = says("password passwd")
        || before.ends_with(',') && (says(TAKES_PASSWORD) || follows_account(before));
    (expects_password || guess::is_strong_password(value)).then(|| Secret::guessed(literal.span))
}

/// Whether the innermost open bracket is a call's, and not a list's.
fn is_in_call(before: &str) -> bool {
    let mut depth = 0;
    for (at, byte) in before.bytes().enumerate().rev() {
        match byte {
            b')' | b']' | b'}' => depth += 1,
            b'(' | b'[' | b'{' if depth > 0 => depth -= 1,
            b'(' => return before[..at].ends_with(|c: char| c.is_ascii_alphanumeric()),
            b'[' | b'{' => return false,
            _ => {}
        }
    }
    false
}

fn previous_argument(before: &str) -> &str {
    let argument = before.rsplit([',', '(']).nth(1).unwrap_or_default();
    argument.trim_matches([' ', '"', '\'', '$'])
}

fn follows_account(before: &str) -> bool {
    let previous = previous_argument(before);
    is_among(previous, ACCOUNTS) || previous.contains('@') && previous.contains('.')
}
