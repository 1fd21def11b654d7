//! Text on its way from a file to a reader: decoded, made safe to display, and worded.

pub mod digest;
pub mod loose;
pub mod schema;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

/// How far git looks for a NUL byte before it calls a file text.
pub const SNIFFED_BYTES: usize = 8000;
/// How far to look for a NUL character after a UTF-16 mark.
const SNIFFED_UTF16_UNITS: usize = 128;

pub fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    memchr::memchr(0, start).is_some() && marked_utf16(start).is_none() && !has_stray_nul(start)
}

/// Git calls a script with a NUL in one of its strings binary, but it is code that a person wrote.
fn has_stray_nul(start: &[u8]) -> bool {
    let is_control = |byte: &&u8| byte.is_ascii_control() && !byte.is_ascii_whitespace();
    // The last character may have been cut in two.
    let is_utf8 = !str::from_utf8(start).is_err_and(|it| it.error_len().is_some());
    is_utf8 && start.iter().filter(is_control).count() * 50 <= start.len()
}

/// Reads UTF-8, Latin-1, and UTF-16 with a byte order mark. Every line stays where it is.
/// `None` for binary content. A byte order mark stays, as U+FEFF.
pub fn decode(bytes: &[u8]) -> Option<Cow<'_, str>> {
    if let Some(encoding) = marked_utf16(bytes) {
        let whole_units = &bytes[..bytes.len() / 2 * 2];
        let (text, _) = encoding.decode_without_bom_handling(whole_units);
        return Some(text);
    }
    if is_binary(bytes) {
        return None;
    }
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }
    // Only the bytes that are not UTF-8 are read as Latin-1, since old files often mix the two.
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.push_str(&encoding_rs::mem::decode_latin1(chunk.invalid()));
    }
    Some(text.into())
}

/// Like [`decode`], without copying what is UTF-8 already.
pub fn decode_owned(bytes: Vec<u8>) -> Option<String> {
    if is_binary(&bytes) {
        return None;
    }
    match String::from_utf8(bytes) {
        Ok(text) => Some(text),
        Err(other) => decode(other.as_bytes()).map(Cow::into_owned),
    }
}

/// The UTF-16 encoding that a byte order mark names. UTF-32 and some binary formats start with
/// the same two bytes, and a NUL character gives them away.
fn marked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    let (encoding, _) = Encoding::for_bom(bytes)?;
    let mut units = bytes.chunks(2).take(SNIFFED_UTF16_UNITS);
    if encoding == UTF_8 || units.any(|unit| unit == [0, 0]) {
        return None;
    }
    Some(encoding)
}

/// Whether untrusted text could drive a display with this: control characters, bidirectional
/// overrides, and separators that some readers take for a new line.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape_where(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    // No early exit, so that it compiles to vector instructions.
    let is_plain = text
        .bytes()
        .fold(true, |all, byte| all & matches!(byte, b' '..=b'~' | b'\n'));
    if is_plain && !needs_escape('\n') || !text.chars().any(&needs_escape) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if needs_escape(c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped.into()
}

/// Spells out active characters, keeping line breaks and tabs.
pub fn inert(text: &str) -> Cow<'_, str> {
    escape_where(text, |c| is_active(c) && c != '\n' && c != '\t')
}

/// Prose on one line, with active characters spelled out.
pub fn inert_line(text: &str) -> String {
    inert(&text.split_whitespace().collect::<Vec<_>>().join(" ")).into_owned()
}

/// A path that cannot span lines or hide part of itself.
pub fn quote_path(path: &str) -> Cow<'_, str> {
    escape_where(path, is_active)
}

/// A CI runner obeys log lines that start with `::` or hold `##[`.
pub fn without_log_commands(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with("::") {
            safe += &line.replacen("::", ": :", 1);
        } else {
            safe += line;
        }
    }
    safe.replace("##[", "## [").replace("##vso[", "## vso[")
}

/// The same JSON, with whatever could drive a terminal or a CI runner written as an escape.
pub fn inert_json(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for c in json.chars() {
        if is_active(c) && c != '\n' {
            safe += &format!("\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    let safe = safe.replace("##[", "#\\u0023[");
    safe.replace("##vso[", "#\\u0023vso[")
}

/// The first `most` characters, with an ellipsis when there were more.
pub fn shorten(text: &str, most: usize) -> Cow<'_, str> {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// Lower case, letters and digits only, so that `Should-Fix` and `should_fix` compare equal.
pub fn fold(word: &str) -> String {
    word.chars()
        .filter(|c| c.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

pub fn has_any(text: &str, pieces: &[&str]) -> bool {
    pieces.iter().any(|piece| text.contains(piece))
}

/// Whether `word` is in a list that is separated by spaces.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

pub fn size(bytes: usize) -> String {
    match bytes {
        0..1024 => format!("{bytes} B"),
        1024..1_048_576 => format!("{:.1} KiB", bytes as f64 / 1024.0),
        1_048_576..1_073_741_824 => format!("{:.1} MiB", bytes as f64 / 1_048_576.0),
        _ => format!("{:.1} GiB", bytes as f64 / 1_073_741_824.0),
    }
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "criterion") => format!("{number} criteria"),
        (_, "batch") => format!("{number} batches"),
        _ => format!("{number} {noun}s"),
    }
}

/// The last component of a repository path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Breaks only at spaces, so that paths and commands can still be copied.
pub fn wrapped(line: &str, width: usize, hanging_indent: usize) -> String {
    let indent = " ".repeat(hanging_indent);
    let options = textwrap::Options::new(width.clamp(40, 120))
        .subsequent_indent(&indent)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(line, options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_utf16_with_a_mark() {
        let text = "\u{feff}naïve\r\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        assert_eq!(decode(&little).unwrap(), text);
        assert_eq!(decode_owned(big).unwrap(), text);
    }

    #[test]
    fn utf16_without_a_mark_and_utf32_are_binary() {
        assert_eq!(decode(b"p\0l\0a\0i\0n\0 \0t\0e\0x\0t\0"), None);
        assert_eq!(decode(b"\xff\xfe\0\0a\0\0\0"), None);
    }

    #[test]
    fn stray_latin1_does_not_spoil_the_utf8_around_it() {
        assert_eq!(decode(b"caf\xe9 \xe2\x82\xac").unwrap(), "café €");
    }

    #[test]
    fn a_nul_byte_means_binary() {
        assert_eq!(decode(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"), None);
    }
}
