//! Credentials inside an address.

use super::cursor::Cursor;
use super::secret::{Proof, Secret};
use super::value::{self, Expected, is_word_byte};

/// `cursor` is past the `://`.
pub fn credentials(mut cursor: Cursor) -> Option<Secret> {
    let start = cursor.at;
    let address =
        cursor.take(|it| it.is_ascii_graphic() && !matches!(it, b'"' | b'\'' | b'`' | b'<' | b'>'));
    let (user, _) = address.split_once('@')?;
    // A token in place of the user, as in `https://TOKEN@host`.
    if user.bytes().all(is_word_byte) && value::is_secret(user, Expected::LongKey) {
        return Some(Secret::named(start..start + user.len()));
    }
    password(address, start)
}

fn password(address: &str, offset: usize) -> Option<Secret> {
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
        proof: Proof::Likely,
    })
}

/// Go's MySQL addresses have no scheme: `user:password@tcp(host)`. `cursor` is at the `@`.
pub fn password_before(cursor: Cursor) -> Option<Secret> {
    let account = cursor
        .line_before()
        .rsplit([' ', '"', '\'', '`', '/'])
        .next()?;
    let (_, value) = account.split_once(':')?;
    let is_password = !value.is_empty() && !is_reference(value);
    is_password.then(|| Secret::named(cursor.at - value.len()..cursor.at))
}

/// A real password would have these characters encoded.
fn is_reference(value: &str) -> bool {
    match value.as_bytes() {
        [b'%', one, two, ..] if one.is_ascii_hexdigit() && two.is_ascii_hexdigit() => false,
        _ => value.starts_with(['$', '%', '[', '*']) || value.contains('{'),
    }
}
