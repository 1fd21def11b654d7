//! Reads text in linear time: finds a rule's words, steps on from them, and reads one value.

use std::ops::Range;

use super::value::{self, Expected, is_base64, is_word_byte};
use crate::text::has_any;

/// No step goes further than this, which keeps the scan linear on a long line.
pub const REACH: usize = 256;

/// Finds up to 64 words, in either case. `aho-corasick` is slower here, and building its matcher
/// takes longer than masking a small diff.
pub struct Finder {
    words: Vec<&'static str>,
    /// For each byte and each of a word's first four places: the words that allow it, as bits.
    allowed: [[u64; 4]; 256],
}

impl Finder {
    pub fn new(words: Vec<&'static str>) -> Self {
        let mut allowed = [[0; 4]; 256];
        for (index, word) in words.iter().enumerate() {
            for (byte, places) in (0..=u8::MAX).zip(&mut allowed) {
                for (place, bits) in places.iter_mut().enumerate() {
                    let letter = word.as_bytes().get(place);
                    let fits = letter.is_none_or(|it| it.eq_ignore_ascii_case(&byte));
                    *bits |= u64::from(fits) << index;
                }
            }
        }
        Self { words, allowed }
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        // The words whose first one, two and three bytes have just been passed.
        let (mut one, mut two, mut three) = (0, 0, 0);
        for (at, byte) in text.bytes().enumerate() {
            let [first, second, third, fourth] = self.allowed[usize::from(byte)];
            let mut candidates = three & fourth;
            (one, two, three) = (first, one & second, two & third);

            while candidates != 0 {
                let word = self.words[candidates.trailing_zeros() as usize];
                let span = at - 3..at - 3 + word.len();
                if text
                    .get(span.clone())
                    .is_some_and(|it| it.eq_ignore_ascii_case(word))
                {
                    found.push(span);
                }
                candidates &= candidates - 1;
            }
        }
        found
    }
}

/// A place in a text.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub text: &'t str,
    pub at: usize,
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, at: usize) -> Self {
        Self { text, at }
    }

    pub fn rest(&self) -> &'t [u8] {
        &self.text.as_bytes()[self.at..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest().first().copied()
    }

    /// Moves over the ASCII characters that `accept` takes, and returns them.
    pub fn take(&mut self, accept: impl Fn(u8) -> bool) -> &'t str {
        self.take_up_to(REACH, accept)
    }

    pub fn take_up_to(&mut self, most: usize, accept: impl Fn(u8) -> bool) -> &'t str {
        let start = self.at;
        let ahead = self.rest().iter().take(most);
        self.at += ahead.take_while(|it| it.is_ascii() && accept(**it)).count();
        self.text.get(start..self.at).unwrap_or_default()
    }

    /// Returns whether there were any.
    pub fn skip_blanks(&mut self) -> bool {
        !self.take(|byte| matches!(byte, b' ' | b'\t')).is_empty()
    }

    /// Moves over `word`, if it comes next.
    pub fn eat(&mut self, word: &str) -> bool {
        // Most attempts fail at the first byte, which is quicker to compare.
        let is_next =
            self.peek() == word.bytes().next() && self.rest().starts_with(word.as_bytes());
        if is_next {
            self.at += word.len();
        }
        is_next
    }

    pub fn eat_any(&mut self, words: &[&str]) -> bool {
        words.iter().any(|word| self.eat(word))
    }

    /// Whether only blanks or a comment are left of the line.
    pub fn ends_line(mut self) -> bool {
        let has_gap = self.skip_blanks();
        match self.peek() {
            None | Some(b'\r' | b'\n') => true,
            Some(byte) => has_gap && byte == b'#',
        }
    }

    pub fn next_line(self) -> Option<Self> {
        let ahead = &self.rest()[..self.rest().len().min(REACH)];
        let end = memchr::memchr(b'\n', ahead)?;
        Some(Self::new(self.text, self.at + end + 1))
    }

    /// What stands before it on its line, as far as a step reaches.
    pub fn line_before(&self) -> &'t str {
        let start = self.text.ceil_char_boundary(self.at.saturating_sub(REACH));
        let before = &self.text[start..self.at];
        let line = before.rsplit('\n').next().unwrap_or(before);
        line.trim_start_matches('\u{feff}')
    }
}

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
        loop {
            let end = cursor.at;
            if cursor.eat(quote) {
                // If a letter follows, this quote opens a string and the first one closed another.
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
                _ if end - start < REACH || continues_key(cursor) => cursor.at += 1,
                _ => return None,
            }
        }
    }

    fn bare(mut cursor: Cursor<'t>) -> Option<Self> {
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
                _ if continues_key(cursor) => {}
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
        let closer = if cursor.eat("<![CDATA[") { b']' } else { b'<' };
        let start = cursor.at;
        cursor.take(|byte| byte != closer && !byte.is_ascii_control());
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

    pub fn is_secret(&self, expected: Expected) -> bool {
        value::is_secret(self.value(), expected) && (self.is_quoted || !self.is_code())
    }

    /// A bare word is a value in `NAME=word` and `name: word`, but not in `name = word` or in a list.
    pub fn could_be_variable(&self) -> bool {
        let before = &self.after.text[..self.span.start];
        !self.is_quoted
            && (matches!(self.after.peek(), Some(b',' | b')' | b'}'))
                || before.ends_with("= ")
                || before.ends_with("> ")
                || before.ends_with(": ") && !self.after.ends_line())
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

/// Past [`REACH`], a value goes on only over what a key is made of. An `=` counts only as padding,
/// so no other name is given a value inside the run, and the run is not read twice.
fn continues_key(mut cursor: Cursor) -> bool {
    let signs = cursor.take_up_to(3, |byte| byte == b'=').len();
    let is_key_byte = cursor.peek().is_some_and(|it| is_base64(it) || it == b'.');
    is_key_byte == (signs == 0)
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
