//! Which text names a leak. Stored dismissals hold ids made from it, so this must never change,
//! whatever the rules for masking become.
//!
//! It is the token, with whatever else is in the same plainly assigned value or URL password.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cursor::Cursor;
use super::secret::{self, Proof, Secret};
use super::value::looks_random;

const LONGEST_VALUE: usize = 4096;

/// Built only for a change that adds a token.
#[expect(clippy::expect_used, reason = "a constant, which the tests build")]
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i:passw|_pass|_pwd|secret|token|credential|(?:_|-|api|access|account)key)[\w-]*";
    let sign = r"(?:(?::[A-Za-z: &']*|string )= |:=|=>|={1,3}|:)";
    let pattern = format!(r#"(?-u){name}["'\] \t]*{sign}[ \t]*"#);
    Regex::new(&pattern).expect("a valid pattern")
});

/// In order and without overlaps. One of them covers each certain secret of `found`.
pub fn spans(text: &str, found: &[Secret]) -> Vec<Range<usize>> {
    let mut secrets = found.to_vec();
    secrets.retain(|secret| secret.proof < Proof::Named);
    let values = ASSIGNMENT
        .find_iter(text)
        .filter_map(|it| value(it.as_str(), Cursor::new(text, it.end())));
    secrets.extend(values.map(Secret::named));
    secret::merged(secrets)
        .into_iter()
        .map(|it| it.span)
        .collect()
}

fn value(name_and_sign: &str, mut cursor: Cursor) -> Option<Range<usize>> {
    if let [b'b' | b'r' | b'u', b'"' | b'\'', ..] = cursor.rest() {
        cursor.at += 1;
    }
    let quote = cursor.peek().filter(|byte| b"\"'`".contains(byte));
    cursor.at += usize::from(quote.is_some());
    let value = cursor.take_up_to(LONGEST_VALUE, |byte| match quote {
        Some(quote) => byte != quote && byte.is_ascii_graphic(),
        None => byte.is_ascii_alphanumeric() || b"+/=_-!@#.".contains(&byte),
    });
    let after = cursor.peek();
    let is_whole = if quote.is_some() {
        after == quote
    } else {
        let is_plain_token = !value.contains('_') && looks_random(value);
        let could_be_code = (value.contains('.') || after == Some(b';')) && !is_plain_token;
        after.is_none_or(|byte| b" \t\r\n&\"';".contains(&byte)) && !could_be_code
    };
    let is_other = value.starts_with(['$', '%', '<', '[', '*'])
        || value.contains('{')
        || value.contains("://")
        || value.starts_with(['/', '.', '~']) && (value.contains('.') || !looks_random(value));
    let name = name_and_sign
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
        .next()?;
    let name = name.to_ascii_lowercase();
    let is_password = ["password", "passwd", "_pass", "_pwd"]
        .iter()
        .any(|it| name.ends_with(it))
        && value.contains(|c: char| c.is_ascii_digit() || "!@#".contains(c))
        && (quote.is_some() || !value.contains('_'));
    (is_whole && !is_other && (is_password || looks_random(value)))
        .then(|| cursor.at - value.len()..cursor.at)
}
