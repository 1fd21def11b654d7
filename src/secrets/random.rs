//! Long values that look random, whatever they are called.

use std::collections::HashSet;
use std::ops::Range;

use crate::text::has_any;

const SHORTEST: usize = 20;
const SHORTEST_HEX: usize = 24;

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

/// In order and without overlaps.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    for run in long_runs(text.as_bytes(), |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'-' | b'_')
    }) {
        let value = &text[run.clone()];
        // A call, or the name of an algorithm.
        if text[run.end..].starts_with('(') || has_any(value, &["SHA1", "SHA2", "SHA3", "SHA5"]) {
            continue;
        }
        // A path or a name may end in a random part. Its words stay readable.
        if is_uuid(value) || (!value.split(['/', '-', '_']).any(is_word) && is_random(value)) {
            found.push(run);
            continue;
        }
        for part in long_runs(value.as_bytes(), |byte| {
            byte.is_ascii_alphanumeric() || byte == b'+'
        }) {
            if is_random(&value[part.clone()]) {
                found.push(run.start + part.start..run.start + part.end);
            }
        }
    }
    found
}

/// The runs of at least [`SHORTEST`] bytes that `belongs` accepts.
fn long_runs(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> Vec<Range<usize>> {
    let mut runs = Vec::new();
    let mut start = 0;
    while let Some(window) = bytes.get(start..start + SHORTEST) {
        // From the back, so that most of ordinary code is jumped over unread.
        if let Some(gap) = window.iter().rposition(|byte| !belongs(*byte)) {
            start += gap + 1;
            continue;
        }
        let length = bytes[start..]
            .iter()
            .take_while(|byte| belongs(**byte))
            .count();
        runs.push(start..start + length);
        start += length;
    }
    runs
}

fn is_uuid(value: &str) -> bool {
    value.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && is_random(&value.replace('-', ""))
}

fn is_random(value: &str) -> bool {
    let count = |is_kind: fn(&u8) -> bool| value.bytes().filter(is_kind).count();
    let digits = value.strip_prefix("0x").unwrap_or(value);
    if digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let is_number = count(u8::is_ascii_alphabetic) * 8 < digits.len();
        return digits.len() >= SHORTEST_HEX && !is_number && !is_predictable(digits);
    }
    let separators = value.len() - count(u8::is_ascii_alphanumeric);
    let odd_pairs = value
        .as_bytes()
        .windows(2)
        .filter(|it| is_odd_pair(it[0], it[1]))
        .count();
    // The shorter a value is, the more easily a name with a few acronyms passes for one.
    separators * 7 <= value.len()
        && odd_pairs * 100 >= value.len() * 35 + 300
        && !has_many_words(value)
        && !is_predictable(value)
}

/// Whether a word or a number would hardly have these two in a row.
fn is_odd_pair(first: u8, second: u8) -> bool {
    if !first.is_ascii_alphabetic() || !second.is_ascii_alphabetic() {
        let are_both_shown = first.is_ascii_alphanumeric() && second.is_ascii_alphanumeric();
        return are_both_shown && first.is_ascii_digit() != second.is_ascii_digit();
    }
    let followers = FOLLOWERS[usize::from(first.to_ascii_lowercase() - b'a')];
    let starts_word = first.is_ascii_lowercase() && second.is_ascii_uppercase();
    starts_word || !followers.as_bytes().contains(&second.to_ascii_lowercase())
}

pub fn has_many_words(value: &str) -> bool {
    letters_in_words(value) * 100 >= value.len() * 45
}

fn letters_in_words(value: &str) -> usize {
    let pieces = value.as_bytes().chunk_by(|first, second| {
        first.is_ascii_alphabetic() && second.is_ascii_alphabetic() && !is_odd_pair(*first, *second)
    });
    pieces.map(<[u8]>::len).filter(|length| *length >= 4).sum()
}

fn is_word(piece: &str) -> bool {
    let is_one_case = !piece.contains(char::is_uppercase) || !piece.contains(char::is_lowercase);
    piece.len() >= 4 && is_one_case && letters_in_words(piece) == piece.len()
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
