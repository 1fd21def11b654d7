//! A document as plain Markdown: without comments, and with HTML blocks and Jira's markup converted.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use regex::regex;

use super::omissions::{Omission, Omissions};

/// Each row of text, with its line number in the document.
pub type Rows = Vec<(usize, String)>;

/// Undoes the differences in how editors save a file.
pub fn normalize(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ")
}

pub fn as_markdown(document: &str, omissions: &mut Omissions) -> Rows {
    let document = &from_jira(document);
    let comment_or_tag = regex!(r"`[^`\n]*`?|<!--|<(/?[a-zA-Z1-6]+/?)(\s[^<>]*)?>");
    let mut writer = Writer {
        rows: vec![(1, String::new())],
        number: 1,
    };
    let mut copied = 0;
    for (event, span) in Parser::new(document).into_offset_iter() {
        match event {
            Event::InlineHtml(html) if html.starts_with("<!--") => {}
            // In a task file, indented text is seldom meant as code.
            Event::Start(Tag::HtmlBlock | Tag::CodeBlock(CodeBlockKind::Indented)) => {}
            _ => continue,
        }
        let mut at = span.start.max(copied);
        while at < span.end
            && let Some(found) = comment_or_tag.captures_at(&document[..span.end], at)
        {
            let start = found.get_match().start();
            at = found.get_match().end();
            let replacement = match found.get(1) {
                Some(name) => from_html(&name.as_str().to_lowercase()),
                // The other match is a code span, which stays.
                None => (&found[0] == "<!--").then(String::new),
            };
            let Some(replacement) = replacement else {
                continue;
            };
            writer.write(&document[copied..start], 1);
            if &found[0] == "<!--" {
                let length = document[start..].find("-->");
                at = length.map_or(document.len(), |length| start + length + 3);
                if length.is_none() {
                    omissions.add(Omission::OpenComment, writer.number);
                }
            }
            writer.number += document[start..at].matches('\n').count();
            writer.write(&replacement, 0);
            copied = at;
        }
    }
    writer.write(&document[copied..], 1);
    writer.rows
}

struct Writer {
    rows: Rows,
    /// The line of the document that has been reached.
    number: usize,
}

impl Writer {
    /// Each new row moves `step` lines on in the document: none for text that we made up.
    fn write(&mut self, text: &str, step: usize) {
        let mut parts = text.split('\n');
        if let (Some((_, row)), Some(part)) = (self.rows.last_mut(), parts.next()) {
            *row += part;
        }
        for part in parts {
            self.number += step;
            self.rows.push((self.number, part.to_owned()));
        }
    }
}

/// What stands for a block tag. `None` for any other tag, which stays.
fn from_html(name: &str) -> Option<String> {
    Some(match name {
        "h1" | "h2" | "h3" | "h4" | "h5" | "h6" => format!("\n\n{name}. "),
        "/h1" | "/h2" | "/h3" | "/h4" | "/h5" | "/h6" => "\n\n".into(),
        "/summary" | "/p" | "/ul" | "/ol" => "\n\n".into(),
        "li" => "\n- ".into(),
        "summary" => "\n\n<summary>".into(),
        "/details" => "\n\n</details>\n\n".into(),
        "br" | "br/" | "/div" => "\n".into(),
        "details" | "div" | "p" | "ul" | "ol" | "/li" => String::new(),
        _ => return None,
    })
}

/// Line for line. Changes nothing before the first heading or panel in Jira's markup, nor in a
/// document with a Markdown fence.
fn from_jira(document: &str) -> String {
    if document.contains("```") {
        return document.to_owned();
    }
    let mut markdown = String::new();
    let mut is_jira = false;
    let mut has_bullets = false;
    let mut follows_item = false;
    for line in document.lines() {
        let text = line.trim();
        if regex!(r"^(h[1-6]\.|\{panel)").is_match(text) {
            is_jira = true;
            has_bullets = false;
        }
        let (marker, rest) = text.split_once(' ').unwrap_or_default();
        let is_marker = !marker.is_empty() && marker.chars().all(|c| "#*".contains(c));
        has_bullets |= marker == "*" || marker == "-";
        // A section from Jira may be pasted into Markdown, where `#` starts a heading.
        let is_item = is_marker && (follows_item || marker == "#" && !has_bullets);
        if !is_jira {
            markdown += line;
        } else if is_item && marker != "*" {
            markdown += &format!("{}- {rest}", "  ".repeat(marker.len() - 1));
        } else {
            markdown += &from_jira_macro(text).unwrap_or_else(|| line.to_owned());
        }
        markdown.push('\n');
        follows_item = is_item || marker == "*";
    }
    markdown
}

fn from_jira_macro(line: &str) -> Option<String> {
    let inside = line.strip_prefix('{')?.strip_suffix('}')?;
    let (name, options) = inside.split_once(':').unwrap_or((inside, ""));
    let title = options.split('|').find_map(|it| it.strip_prefix("title="));
    match (name, title) {
        ("code" | "noformat", _) => Some(format!("```{options}")),
        ("panel", Some(title)) => Some(format!("<summary>{title}</summary>")),
        ("panel", None) if options.is_empty() => Some("</details>".into()),
        ("panel" | "quote", _) => Some(String::new()),
        _ => None,
    }
}
