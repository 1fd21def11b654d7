//! A document as a browser shows it: without comments, and with HTML blocks as Markdown.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

/// The longest tag that is looked at, attributes included.
const LONGEST_TAG: usize = 300;

#[derive(Default)]
pub struct Visible {
    pub text: String,
    /// For each line of `text`, its number in the document.
    pub numbers: Vec<usize>,
    /// The line of a comment that never ends, and so hides the rest.
    pub open_comment: Option<usize>,
}

struct Edit {
    span: Range<usize>,
    replacement: String,
}

pub fn read(document: &str) -> Visible {
    let mut visible = Visible::default();
    let mut number = 1;
    let mut copied_until = 0;
    visible.numbers.push(number);
    for edit in edits(document) {
        visible.copy(&document[copied_until..edit.span.start], &mut number);
        let removed = &document[edit.span.clone()];
        if removed.starts_with("<!--") && !removed.ends_with("-->") {
            visible.open_comment = Some(number);
        }
        number += removed.matches('\n').count();
        visible.text += &edit.replacement;
        for _ in edit.replacement.matches('\n') {
            visible.numbers.push(number);
        }
        copied_until = edit.span.end;
    }
    visible.copy(&document[copied_until..], &mut number);
    visible
}

impl Visible {
    fn copy(&mut self, text: &str, number: &mut usize) {
        self.text += text;
        for _ in text.matches('\n') {
            *number += 1;
            self.numbers.push(*number);
        }
    }
}

/// In order, and without overlaps.
fn edits(document: &str) -> Vec<Edit> {
    let mut edits: Vec<Edit> = Vec::new();
    for (event, span) in Parser::new(document).into_offset_iter() {
        let done_until = edits.last().map_or(0, |edit| edit.span.end);
        let rest = span.start.max(done_until)..span.end;
        match event {
            Event::InlineHtml(html) if html.starts_with("<!--") && span.start >= done_until => {
                let replacement = String::new();
                edits.push(Edit { span, replacement });
            }
            // In a task file, indented text is seldom meant as code.
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(CodeBlockKind::Indented)) => {
                edit_block(document, rest, &mut edits);
            }
            _ => {}
        }
    }
    edits
}

fn edit_block(document: &str, block: Range<usize>, edits: &mut Vec<Edit>) {
    let mut in_code_span = false;
    let mut at = block.start;
    while at < block.end {
        match document.as_bytes()[at] {
            b'`' => in_code_span = !in_code_span,
            b'\n' => in_code_span = false,
            b'<' if !in_code_span => {
                if let Some((length, replacement)) = markup(&document[at..]) {
                    let span = at..at + length;
                    at = span.end;
                    edits.push(Edit { span, replacement });
                    continue;
                }
            }
            _ => {}
        }
        at += 1;
    }
}

/// The length of the comment or block tag that `text` starts with, and what stands for it.
fn markup(text: &str) -> Option<(usize, String)> {
    if text.starts_with("<!--") {
        let length = text.find("-->").map_or(text.len(), |end| end + 3);
        return Some((length, String::new()));
    }
    let end = text.bytes().take(LONGEST_TAG).position(|it| it == b'>')?;
    let name = text[1..end].split_whitespace().next()?.to_lowercase();
    let replacement = match name.as_str() {
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => format!("\n\n{name}. "),
        "li" => "\n- ".into(),
        "summary" => "\n\n<summary>".into(),
        "/details" => "\n\n</details>\n\n".into(),
        "br" | "br/" | "/div" => "\n".into(),
        "/h1" | "/h2" | "/h3" | "/h4" | "/h5" | "/h6" | "/summary" | "/p" | "/ul" | "/ol" => {
            "\n\n".into()
        }
        "details" | "div" | "p" | "ul" | "ol" | "/li" => String::new(),
        _ => return None,
    };
    Some((end + 1, replacement))
}
