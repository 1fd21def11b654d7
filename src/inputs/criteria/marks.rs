//! The marks that people type around text: bullets, numbers, check boxes and emphasis.

use crate::text::is_among;

const CHECK_BOXES: [&str; 7] = ["[ ]", "[x]", "[X]", "[]", "☐", "☑", "•"];
const BULLETS: [&str; 7] = ["-", "*", "+", "–", "—", "◦", "·"];

/// The text after a bullet, a number, a check box, or several of them.
pub fn item_text(line: &str) -> Option<&str> {
    let mut text = after_marker(line)?;
    while text.starts_with('[')
        && let Some(rest) = after_marker(text)
    {
        text = rest;
    }
    Some(text)
}

fn after_marker(line: &str) -> Option<&str> {
    if let Some(rest) = CHECK_BOXES.iter().find_map(|it| line.strip_prefix(it)) {
        return Some(rest.trim());
    }
    let (marker, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    if BULLETS.contains(&marker) || is_ordinal(marker) {
        return Some(rest.trim());
    }
    // A bullet with no space after it.
    line.strip_prefix('-')
        .filter(|rest| rest.starts_with(|c: char| c.is_alphabetic() || c == '['))
}

/// Such as `1.`, `(2)`, `a)` or `AC-3:`.
fn is_ordinal(marker: &str) -> bool {
    let label = marker.strip_suffix(['.', ')', ':']).unwrap_or_default();
    let label = label.trim_start_matches('(');
    let number = label.trim_start_matches(['A', 'C']).trim_start_matches('-');
    let is_number = (1..4).contains(&number.len()) && number.chars().all(|c| c.is_ascii_digit());
    let is_letter = label.len() == 1 && label.chars().all(|c| c.is_ascii_lowercase());
    is_number || is_letter
}

/// The letters and digits of each word, in lower case.
pub fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

pub fn is_number(word: &str) -> bool {
    word.chars().all(|c| c.is_ascii_digit())
}

/// Whether the text starts with a criterion's id, such as `**AC-1.2**` or `Criterion 3`.
pub fn has_id(text: &str) -> bool {
    let text = text.trim_start_matches(|c: char| !c.is_alphanumeric());
    let (name, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic()).unwrap_or(0));
    let number = rest.trim_start_matches([' ', '-', '#', '_']);
    is_among(&name.to_lowercase(), "ac criterion criteria")
        && number.starts_with(|c: char| c.is_ascii_digit())
}

/// How a line that stands for a heading is typed.
#[derive(Clone, Copy, PartialEq)]
pub struct Label {
    /// Such as `**`. Empty for a plain line that ends in a colon.
    pub emphasis: &'static str,
    pub has_colon: bool,
}

/// A line that is all in emphasis, or ends in a colon.
pub fn label(text: &str) -> Option<Label> {
    let has_colon = text.trim_end_matches(['*', '_']).ends_with([':', '：']);
    let bare = text.trim_end_matches([':', '：']);
    let wraps = |mark: &&str| {
        let inside = bare.strip_prefix(mark).and_then(|it| it.strip_suffix(mark));
        // A sentence in italics is no heading.
        inside.is_some_and(|it| !it.contains(mark) && (mark.len() == 2 || words(it).len() <= 4))
    };
    let emphasis = ["***", "**", "__", "*", "_"].into_iter().find(wraps);
    if emphasis.is_none() && !has_colon {
        return None;
    }
    Some(Label {
        emphasis: emphasis.unwrap_or_default(),
        has_colon,
    })
}

/// The name in `Name: value`, if it is short.
pub fn field_name(text: &str) -> Option<&str> {
    let (name, value) = text.split_once(':')?;
    let is_set_off = value.is_empty() || value.starts_with([' ', '*', '_']);
    (is_set_off && (1..=4).contains(&words(name).len())).then_some(name)
}

/// Without each pair of these brackets and what is between them.
pub fn without_brackets(text: &str, pairs: &[(char, char)]) -> String {
    let mut kept = String::new();
    // What closes the open bracket, and where in `kept` it stands.
    let mut open: Option<(char, usize)> = None;
    for c in text.chars() {
        match open {
            Some((close, start)) if c == close => {
                kept.truncate(start);
                kept.push(' ');
                open = None;
                continue;
            }
            Some(_) => {}
            None => {
                open = pairs
                    .iter()
                    .find(|it| it.0 == c)
                    .map(|it| (it.1, kept.len()))
            }
        }
        kept.push(c);
    }
    kept.trim().to_owned()
}

/// A key of YAML.
pub fn is_key(text: &str) -> bool {
    field_name(text).is_some_and(|it| it.starts_with(char::is_lowercase) && !it.contains(' '))
}
