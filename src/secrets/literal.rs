//! Reads one value, in quotes or bare.

use std::ops::Range;

use super::cursor::{Cursor, REACH};
use super::value::{self, Expected, SHORTEST, is_base64, is_word_byte};
use crate::text::has_any;

pub struct Literal<'t> {
    pub span: Range<usize>,
    /// Past the closing quote.
    pub after: Cursor<'t>,
    pub is_quoted: bool,
}

impl<'t> Literal<'t> {
    pub fn read(cursor: Cursor<'t>) -> Option<Self> {
        Self::quoted(cursor).or_else(|| Self::bare(cursor))
    }

    pub fn quoted(mut cursor: Cursor<'t>) -> Option<Self> {
        if let [b'b' | b'r' | b'u' | b'N' | b'@', b'"' | b'\'', ..] = cursor.rest() {
            cursor.at += 1;
        }
        let quote = match cursor.rest() {
            [b'"', ..] => "\"",
            [b'\'', ..] => "'",
            [b'`', ..] => "`",
            // A quote inside another string.
            [b'\\', b'"', ..] => "\\\"",
            _ => return None,
        };
        cursor.at += quote.len();
        let start = cursor.at;
        // Most strings need none of the care below.
        cursor.take(|byte| !matches!(byte, b'"' | b'\'' | b'`' | b'\\' | b'\n' | b'\r'));
        loop {
            let end = cursor.at;
            if cursor.eat(quote) {
                // A letter after it shows that this quote opens a string, so the first closed one.
                let is_closed = !cursor.peek().is_some_and(is_word_byte);
                return is_closed.then_some(Self {
                    span: start..end,
                    after: cursor,
                    is_quoted: true,
                });
            }
            match cursor.rest() {
                [] | [b'\n' | b'\r', ..] => return None,
                [b'\\', b'\\' | b'"' | b'\'', ..] => cursor.at += 2,
                [byte, ..] if end - start < REACH || is_key_byte(*byte) => cursor.at += 1,
                _ if is_padding(cursor) => cursor.at += 1,
                _ => return None,
            }
        }
    }

    pub fn bare(mut cursor: Cursor<'t>) -> Option<Self> {
        let start = cursor.at;
        loop {
            match cursor.peek() {
                // A call, an index or a generic type.
                Some(b'(' | b'[' | b'{') => return None,
                Some(b'<') if !cursor.rest().starts_with(b"</") => return None,
                Some(b'"' | b'\'' | b'`' | b',' | b';' | b'\\' | b'<' | b')' | b']' | b'}') => {
                    break;
                }
                Some(b'&') if starts_parameter(cursor) => break,
                Some(byte) if byte.is_ascii_graphic() && cursor.at - start < REACH => {}
                Some(byte) if is_key_byte(byte) || is_padding(cursor) => {}
                _ => break,
            }
            cursor.at += 1;
        }
        Some(Self {
            span: start..cursor.at,
            after: cursor,
            is_quoted: false,
        })
    }

    /// The text of an XML element, whose opening tag ends at `cursor`.
    pub fn element_text(mut cursor: Cursor<'t>) -> Option<Self> {
        let is_data = cursor.eat("<![CDATA[");
        let start = cursor.at;
        let closer = if is_data { b']' } else { b'<' };
        cursor.take(|byte| byte != closer && !byte.is_ascii_control());
        cursor.take_up_to(usize::MAX, is_key_byte);
        cursor.take_up_to(2, |byte| byte == b'=');
        let span = start..cursor.at;
        let is_closed = cursor.eat_any(&["</", "]]>"]);
        is_closed.then_some(Self {
            span,
            after: cursor,
            is_quoted: true,
        })
    }

    pub fn value(&self) -> &'t str {
        &self.after.text[self.span.clone()]
    }

    /// A quick test that spares most of ordinary code the others.
    pub fn may_be_secret(&self) -> bool {
        let value = self.value();
        let is_unusual = |byte: u8| matches!(byte, b'0'..=b'9' | b'!' | b'@' | b'#' | b'$');
        value.len() >= 16
            || value.len() >= SHORTEST && value.bytes().any(is_unusual)
            || value.len() >= 8 && value.bytes().all(|byte| byte.is_ascii_lowercase())
    }

    pub fn is_secret(&self, expected: Expected) -> bool {
        (self.is_quoted || !self.is_code()) && value::is_secret(self.value(), expected)
    }

    /// Whether a bare value is a variable, a field or a type: `form.value1`, `@hashed`, `String!`.
    fn is_code(&self) -> bool {
        let value = self.value();
        let unsigned = value.trim_start_matches(['@', ':', '$', '&', '*', '!']);
        let path = unsigned.trim_end_matches(['!', '?', ':', '.']);
        let path = path
            .replace("->", ".")
            .replace("::", ".")
            .replace("?.", ".");
        let is_name = |part: &str| {
            part.starts_with(|c: char| !c.is_ascii_digit()) && part.bytes().all(is_word_byte)
        };
        if !path.split('.').all(is_name) {
            return false;
        }
        let is_constant = path.matches('_').count() >= 2 && !path.contains(char::is_lowercase);
        if is_constant {
            return true;
        }
        if !path.contains(|c: char| c.is_ascii_digit()) {
            return !value::looks_random(&path);
        }
        let is_in_expression = matches!(self.after.peek(), Some(b',' | b';' | b')' | b'}'));
        let has_sign_of_code = is_in_expression
            || unsigned != value
            || has_any(&path.to_ascii_lowercase(), &[".", "pass", "string", "hash"])
            || (path.contains('_') && !path.starts_with(char::is_uppercase));
        has_sign_of_code && is_numbered_as_names_are(&path)
    }
}

/// Past [`REACH`], a value goes on only over what a key is made of. These characters cannot give
/// a value to another name, so few rules read the same long run.
fn is_key_byte(byte: u8) -> bool {
    is_base64(byte) && byte != b'=' || byte == b'.'
}

fn is_padding(mut cursor: Cursor) -> bool {
    let signs = cursor.take_up_to(3, |byte| byte == b'=').len();
    (1..=2).contains(&signs) && !cursor.peek().is_some_and(is_key_byte)
}

/// `&next=`, `&amp;` or `&&`.
fn starts_parameter(mut cursor: Cursor) -> bool {
    cursor.eat("&");
    cursor.take_up_to(32, |byte| is_word_byte(byte) || byte == b'-');
    matches!(cursor.peek(), Some(b'=' | b';' | b'&'))
}

/// Names have few digits, at the ends of words: `sha256Digest` and `S3.key2`, but not `s3cr3t`.
fn is_numbered_as_names_are(path: &str) -> bool {
    let path = path
        .replace("256", "2")
        .replace("512", "2")
        .replace("25519", "2");
    let digits = path.bytes().filter(u8::is_ascii_digit).count();
    let is_inside_word = |pair: &[u8]| pair[0].is_ascii_digit() && pair[1].is_ascii_lowercase();
    let has_long_jumble = path
        .split('.')
        .any(|it| it.len() >= 16 && value::looks_random(it));
    digits <= 2 && !path.as_bytes().windows(2).any(is_inside_word) && !has_long_jumble
}
