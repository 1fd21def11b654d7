//! The body of a PEM or PGP private key, on real lines or inside a string with `\n` escapes.

use std::ops::Range;

use super::secret::{Proof, Secret};

pub const MARKER: &str = "PRIVATE KEY";
pub const KIND: &str = "private key";

/// Header fields and a blank line may come before the body.
const MOST_LINES_BEFORE_BODY: usize = 5;
pub const SHORTEST_FULL_LINE: usize = 24;

/// `marker` is where [`MARKER`] starts.
pub fn is_header(text: &str, marker: usize) -> bool {
    text.as_bytes()[marker.saturating_sub(24)..marker]
        .windows(6)
        .any(|word| word == b"BEGIN ")
}

/// Code that only names the header has no body and gives nothing.
pub fn body_after(text: &str, marker: usize) -> Vec<Secret> {
    let mut body: Vec<Range<usize>> = Vec::new();
    let mut start = marker + MARKER.len();
    for index in 0.. {
        let (line, next) = line_at(text, start);
        let end_marker = end_marker(line);
        let runs = base64_runs(&line[..end_marker.unwrap_or(line.len())], start);
        let full: Vec<_> = runs
            .iter()
            .filter(|run| is_full_line(&text[(*run).clone()]))
            .cloned()
            .collect();
        let ends_key = !body.is_empty() && full.is_empty() && !runs.is_empty();
        if ends_key {
            // The last line is short. Anything of several words is code again.
            if let [only] = runs.as_slice() {
                body.push(only.clone());
            }
        } else if let Some(first) = full.first() {
            body.extend(runs.iter().filter(|run| run.start >= first.start).cloned());
        }
        let gave_up = body.is_empty() && index >= MOST_LINES_BEFORE_BODY;
        match next {
            Some(next) if end_marker.is_none() && !ends_key && !gave_up => start = next,
            _ => break,
        }
    }
    body.into_iter()
        .map(|span| Secret {
            span,
            kind: KIND,
            proof: Proof::Certain,
        })
        .collect()
}

/// For a marker with no body: up to where the markers after it on its line can have none either.
pub fn end_of_empty_header(text: &str, marker: usize) -> usize {
    let (line, _) = line_at(text, marker);
    marker + end_marker(line).unwrap_or(line.len())
}

fn end_marker(line: &str) -> Option<usize> {
    line.find("--END").or_else(|| line.find("-- END"))
}

/// The line from `start`, and where the next one starts.
fn line_at(text: &str, start: usize) -> (&str, Option<usize>) {
    let rest = &text[start..];
    for at in memchr::memchr2_iter(b'\n', b'\\', rest.as_bytes()) {
        match rest.as_bytes()[at..] {
            [b'\n', ..] => return (&rest[..at], Some(start + at + 1)),
            [b'\\', b'n' | b'r', ..] => return (&rest[..at], Some(start + at + 2)),
            _ => {}
        }
    }
    (rest, None)
}

fn base64_runs(line: &str, offset: usize) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = offset;
    let is_separator = |byte: &u8| !byte.is_ascii_alphanumeric() && !b"+/=".contains(byte);
    for piece in line.as_bytes().split(is_separator) {
        let end = start + piece.len();
        if piece.len() >= 4 {
            runs.push(start..end);
        }
        start = end + 1;
    }
    runs
}

/// Long and unlike an identifier: it has a digit or a symbol, or as many capitals as chance gives.
fn is_full_line(run: &str) -> bool {
    let capitals = run.bytes().filter(u8::is_ascii_uppercase).count();
    let has_lower = run.bytes().any(|byte| byte.is_ascii_lowercase());
    let has_other = run.bytes().any(|byte| !byte.is_ascii_alphabetic());
    // A hash may follow code that only names the header.
    let is_hash = capitals == 0 && run.bytes().all(|byte| byte.is_ascii_hexdigit());
    run.len() >= SHORTEST_FULL_LINE
        && !is_hash
        && (run.len() >= 60 || has_lower && (has_other || capitals * 3 > run.len()))
}
