//! Makes anyone's text safe in Markdown: no HTML, image, link, mention or quick action.

use crate::text::inert_line;

/// Invisible, and ends whatever token a forge was about to recognise.
const JOINER: char = '\u{2060}';

/// On one line, keeping simple `code spans`. It must not be put at the start of a line.
pub fn prose(text: &str) -> String {
    let line = inert_line(text);
    let pieces: Vec<_> = line.split('`').collect();
    if pieces.len() % 2 == 0 || line.contains("``") {
        return literal(&line);
    }
    // What a span holds stays harmless even if some renderer ends the span early.
    let span = |code: &str| {
        if code.contains(['@', '<']) || code.contains("![") {
            literal(code)
        } else {
            format!("`{code}`")
        }
    };
    let mut safe = String::new();
    for (index, piece) in pieces.into_iter().enumerate() {
        let is_code = index % 2 == 1;
        if is_code {
            safe += &span(piece);
        } else {
            safe += &literal(piece);
        }
    }
    safe
}

pub fn literal(text: &str) -> String {
    let characters: Vec<char> = crate::text::quote_path(text).chars().collect();
    let is_word = |at: Option<usize>| {
        at.and_then(|at| characters.get(at))
            .is_some_and(|c| c.is_alphanumeric())
    };
    let mut safe = String::new();
    for (at, &c) in characters.iter().enumerate() {
        match c {
            '<' => safe.push_str("&lt;"),
            '&' => safe.push_str("&amp;"),
            '_' if is_word(at.checked_sub(1)) && is_word(Some(at + 1)) => safe.push(c),
            '\\' | '`' | '*' | '_' | '[' | ']' | '~' | '|' | '$' => safe.extend(['\\', c]),
            '@' => safe.extend([c, JOINER]),
            '#' | '!' if is_word(Some(at + 1)) => safe.extend([c, JOINER]),
            _ => safe.push(c),
        }
    }
    safe.replace("://", &format!(":{JOINER}//"))
        .replace("www.", &format!("www{JOINER}."))
}

/// Every line starts with its number, so none can close the fence or be a quick action.
pub fn code_block(lines: &[(String, String)]) -> String {
    let body: String = lines
        .iter()
        .map(|(number, code)| format!("{number} | {code}\n"))
        .collect();
    fenced(&body)
}

/// Every line is indented, so none can be a quick action.
pub fn text_block(text: &str) -> String {
    fenced(&textwrap::indent(text, "  "))
}

fn fenced(body: &str) -> String {
    let longest_run = body.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{body}{fence}\n")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn no_text_becomes_a_mention_a_tag_an_image_or_a_new_line(text in r"(@all|<img|!\[a\]\(b\)|`|``|\\|\n/merge|http://| |x){0,12}") {
            let safe = super::prose(&text);
            prop_assert!(!["@a", "<", "![", "\n"].iter().any(|active| safe.contains(active)), "{safe}");
        }
    }
}
