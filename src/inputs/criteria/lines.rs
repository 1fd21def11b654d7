//! What each line of a document is.
//!
//! The Markdown parser finds fences and tables. Headings and items are told line by line, since
//! people type many that Markdown does not know, such as `##Notes`, `•` and `AC1:`.

use std::collections::HashMap;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag};

use super::jira;
use super::marks::{self, Label};
use super::visible::Visible;
use crate::text::{fold, is_among};

#[derive(Clone, PartialEq)]
pub enum Kind {
    Blank,
    Text,
    Item,
    Heading(usize),
    /// The `<summary>` of a `<details>` element.
    Summary,
    EndOfDetails,
    Rule,
    /// A whole fence, with its language. The text is the code.
    Fence(String),
    /// A whole table. Its first row is the head.
    Table(Vec<Vec<String>>),
}

#[derive(Clone)]
pub struct Line {
    pub number: usize,
    pub indent: usize,
    pub kind: Kind,
    /// It starts with a digit.
    pub is_numbered: bool,
    /// As it was typed, but for the marks of a heading or an item.
    pub text: String,
}

impl Line {
    /// Text that is indented beyond `margin` belongs to an item, whatever it looks like.
    pub fn label(&self, margin: usize) -> Option<Label> {
        if self.kind == Kind::Text && self.indent <= margin {
            marks::label(&self.text)
        } else {
            None
        }
    }
}

pub fn next_filled(lines: &[Line]) -> Option<&Line> {
    lines.iter().find(|line| line.kind != Kind::Blank)
}

/// A fence or a table, as the parser found it.
struct Block {
    last_row: usize,
    kind: Kind,
    code: String,
}

pub fn read(visible: &Visible) -> Vec<Line> {
    let rows: Vec<&str> = visible.text.split('\n').map(unquoted).collect();
    let mut blocks = blocks(&visible.text);
    let mut lines: Vec<Line> = Vec::new();
    let mut at = 0;
    while let Some(row) = rows.get(at) {
        let mut line = classify(row, visible.numbers.get(at).copied().unwrap_or_default());
        let block = blocks.remove(&at).or_else(|| unparsed_block(&rows, at));
        if let Some(block) = block {
            line.text = match block.kind {
                Kind::Table(_) => rows[at..=block.last_row].join("\n"),
                _ => block.code,
            };
            line.kind = block.kind;
            at = block.last_row;
        }
        at += 1;
        match lines.last_mut() {
            Some(above) if is_underlined(above, &line) => {
                above.kind = Kind::Heading(if line.text.starts_with('=') { 1 } else { 2 });
            }
            _ => lines.push(line),
        }
    }
    lines
}

fn unquoted(row: &str) -> &str {
    let row = row.trim_start_matches("> ").trim_end();
    if row == ">" { "" } else { row }
}

pub fn classify(row: &str, number: usize) -> Line {
    let text = row.trim();
    let margin = &row[..row.len() - row.trim_start().len()];
    let indent = margin.chars().map(|c| if c == '\t' { 4 } else { 1 }).sum();
    let (kind, text) = if text.is_empty() {
        (Kind::Blank, text)
    } else if is_rule(text) {
        (Kind::Rule, text)
    } else if text == "</details>" {
        (Kind::EndOfDetails, text)
    } else if let Some(summary) = text.strip_prefix("<summary>") {
        (Kind::Summary, summary)
    } else if let Some((level, title)) = heading(text, indent) {
        (Kind::Heading(level), title)
    } else if let Some(item) = marks::item_text(text) {
        (Kind::Item, item)
    } else {
        (Kind::Text, text)
    };
    Line {
        number,
        indent,
        kind,
        is_numbered: row.trim_start().starts_with(|c: char| c.is_ascii_digit()),
        text: text.trim().to_owned(),
    }
}

fn is_rule(text: &str) -> bool {
    let is_made_of =
        |mark| text.chars().all(|c| c == mark || c == ' ') && text.matches(mark).count() >= 3;
    ['-', '=', '_', '*'].into_iter().any(is_made_of)
}

fn heading(text: &str, indent: usize) -> Option<(usize, &str)> {
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    // `#12` is a reference, `#general` a channel, and an indented `#FFF` the rest of an item.
    let is_glued = title.starts_with(|c: char| c.is_ascii_digit() || indent > 0 && c != ' ');
    let is_tag =
        level == 1 && title.starts_with(char::is_lowercase) && !fold(title).contains("criteri");
    if (1..=6).contains(&level) && !is_glued && !is_tag {
        return Some((level, title.trim_end_matches('#')));
    }
    jira::heading(text)
}

/// Markdown would also make a heading of the last sentence before a rule.
fn is_underlined(above: &Line, line: &Line) -> bool {
    if line.kind != Kind::Rule || above.kind != Kind::Text || above.indent > 0 {
        return false;
    }
    let words = marks::words(&above.text);
    let ends_scenario = words.first().is_some_and(|it| is_among(it, "then and but"));
    words.len() <= 6 && !above.text.ends_with('.') && !ends_scenario
}

/// By the row that each starts on.
fn blocks(text: &str) -> HashMap<usize, Block> {
    let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
    let row_of = |offset: usize| line_ends.partition_point(|end| *end < offset);
    let mut blocks: Vec<(usize, Block)> = Vec::new();
    let mut fence_end = 0;
    for (event, span) in Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter() {
        let source = &text[span.clone()];
        let first_row = row_of(span.start);
        let last_row = row_of(span.start + source.trim_end().len());
        let block = |kind| Block {
            last_row,
            kind,
            code: String::new(),
        };
        match (event, blocks.last_mut()) {
            (Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))), _) => {
                fence_end = span.end;
                blocks.push((first_row, block(Kind::Fence(language.to_lowercase()))));
            }
            (Event::Text(code), Some((_, fence))) if span.start < fence_end => fence.code += &code,
            (Event::Start(Tag::Table(_)), _) => {
                blocks.push((first_row, block(Kind::Table(Vec::new()))));
            }
            // Markdown takes any text straight after a table for a row.
            (Event::Start(Tag::TableHead | Tag::TableRow), Some((start, table))) => {
                if let Kind::Table(rows) = &mut table.kind
                    && first_row <= *start + rows.len() + 1
                    && source.contains('|')
                {
                    rows.push(cells(source));
                    table.last_row = *start + rows.len();
                }
            }
            _ => {}
        }
    }
    blocks.into_iter().collect()
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace("\\|", "\0");
    let row = row.strip_prefix('|').unwrap_or(&row);
    let row = row.strip_suffix('|').unwrap_or(row);
    let cell = |text: &str| text.trim().replace('\0', "|");
    row.split('|').map(cell).collect()
}

/// A fence that is indented too far for Markdown, or one of Jira's tables.
fn unparsed_block(rows: &[&str], at: usize) -> Option<Block> {
    let first = rows[at].trim();
    let later = &rows[at + 1..];
    if first.starts_with("||") {
        let body = later.iter().take_while(|row| row.starts_with('|'));
        let mut table = vec![cells(&first.replace("||", "|"))];
        table.extend(body.map(|row| cells(row)));
        return Some(Block {
            last_row: at + table.len() - 1,
            kind: Kind::Table(table),
            code: String::new(),
        });
    }
    let mark = ["```", "~~~"]
        .into_iter()
        .find(|it| first.starts_with(it))?;
    let language = first.trim_start_matches(['`', '~']);
    if language.contains(mark) {
        return None;
    }
    let length = later.iter().position(|row| row.trim().starts_with(mark))?;
    Some(Block {
        last_row: at + length + 1,
        kind: Kind::Fence(language.trim().to_lowercase()),
        code: later[..length].join("\n"),
    })
}
