//! What each line of a document is. A Markdown parser would not do, since people type many
//! headings and items that Markdown does not know, such as `##Notes`, `•` and `AC1:`.

use std::collections::HashMap;

use regex::regex;

use super::markup::Rows;
use super::words::{self, Label};
use crate::text::{fold, is_among};

/// The level of a label or a `<summary>`: below every heading.
pub const LABEL_LEVEL: usize = 7;

#[derive(Clone, Default, PartialEq)]
pub enum Kind {
    #[default]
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
    /// A whole table, with the cells of each row. The first row is the head.
    Table(Vec<Vec<String>>),
}

/// How a line speaks of criteria, if it looks like a title.
#[derive(Clone, Copy, PartialEq)]
pub enum Title {
    Criteria,
    /// Words stand before the name, as in "PR acceptance criteria".
    Qualified,
    /// Such as "Done when". It counts only in a document with no better title.
    Synonym,
    /// Such as "How I met the acceptance criteria".
    Report,
    Mention,
}

#[derive(Clone, Default)]
pub struct Line {
    pub number: usize,
    pub indent: usize,
    pub kind: Kind,
    /// As it was typed, but for the marks of a heading or an item.
    pub text: String,
    /// It starts with a digit.
    pub is_numbered: bool,
    pub title: Option<Title>,
    /// What follows a title's colon.
    pub after_title: String,
}

impl Line {
    pub fn new(number: usize, indent: usize, kind: Kind, text: &str) -> Self {
        Self {
            number,
            indent,
            kind,
            text: text.to_owned(),
            ..Self::default()
        }
    }

    pub fn is_heading(&self) -> bool {
        matches!(self.kind, Kind::Heading(_))
    }

    pub fn is_criteria_title(&self) -> bool {
        matches!(self.title, Some(Title::Criteria | Title::Qualified))
    }

    /// Text that is indented beyond `margin` belongs to an item, whatever it looks like.
    pub fn label(&self, margin: usize) -> Option<Label> {
        words::label(&self.text).filter(|_| self.kind == Kind::Text && self.indent <= margin)
    }

    /// Joins a wrapped line to this one.
    pub fn append(&mut self, text: &str) {
        if !self.text.is_empty() {
            self.text.push(' ');
        }
        self.text += text;
    }
}

pub fn next_filled(lines: &[Line]) -> Option<&Line> {
    lines.iter().find(|line| line.kind != Kind::Blank)
}

pub fn read(document: &Rows) -> Vec<Line> {
    let rows = Vec::from_iter(document.iter().map(|(_, row)| without_quote_marks(row)));
    let mut lines: Vec<Line> = Vec::new();
    let mut last_closers = LastClosers::new();
    let mut at = 0;
    while at < rows.len() {
        let mut line = classify(rows[at], document[at].0);
        let rest = &rows[at..];
        let block_length =
            read_fence(&mut line, rest, &mut last_closers).or_else(|| read_table(&mut line, rest));
        at += block_length.unwrap_or(1);
        match lines.last_mut() {
            Some(above) if is_underlined(above, &line) => {
                above.kind = Kind::Heading(if line.text.starts_with('=') { 1 } else { 2 });
            }
            _ => lines.push(line),
        }
    }
    lines
}

fn without_quote_marks(row: &str) -> &str {
    let row = row.trim_start_matches("> ").trim_end();
    if row == ">" { "" } else { row }
}

fn indent_of(row: &str) -> usize {
    let margin = row.chars().take_while(|c| c.is_whitespace());
    margin.map(|c| if c == '\t' { 4 } else { 1 }).sum()
}

pub fn classify(row: &str, number: usize) -> Line {
    let (text, indent) = (row.trim(), indent_of(row));
    let (kind, text) = if text.is_empty() {
        (Kind::Blank, text)
    } else if regex!(r"^((- *){3,}|(= *){3,}|(_ *){3,}|(\* *){3,})$").is_match(text) {
        (Kind::Rule, text)
    } else if text == "</details>" {
        (Kind::EndOfDetails, text)
    } else if let Some(summary) = text.strip_prefix("<summary>") {
        (Kind::Summary, summary)
    } else if let Some((level, title)) = heading(text, indent) {
        (Kind::Heading(level), title)
    } else if let Some(item) = words::item_text(text) {
        (Kind::Item, item)
    } else {
        (Kind::Text, text)
    };
    Line {
        is_numbered: row.trim_start().starts_with(|c: char| c.is_ascii_digit()),
        ..Line::new(number, indent, kind, text.trim())
    }
}

/// The level and text of `## Notes`, or of Jira's `h2. Notes`.
fn heading(text: &str, indent: usize) -> Option<(usize, &str)> {
    if let [b'h', level @ b'1'..=b'6', b'.', ..] = text.as_bytes() {
        return Some((usize::from(level - b'0'), &text[3..]));
    }
    let title = text.trim_start_matches('#');
    let level = text.len() - title.len();
    // `#12` is a reference, `#general` a channel, and an indented `#FFF` the rest of an item.
    let is_glued = title.starts_with(|c: char| c.is_ascii_digit() || indent > 0 && c != ' ');
    let is_tag =
        level == 1 && title.starts_with(char::is_lowercase) && !fold(title).contains("criteri");
    ((1..=6).contains(&level) && !is_glued && !is_tag).then(|| (level, title.trim_end_matches('#')))
}

/// Markdown would also make a heading of the last sentence before a rule.
fn is_underlined(above: &Line, line: &Line) -> bool {
    if line.kind != Kind::Rule || above.kind != Kind::Text || above.indent > 0 {
        return false;
    }
    let words = words::split(&above.text);
    let ends_scenario = words.first().is_some_and(|it| is_among(it, "then and but"));
    words.len() <= 6 && !above.text.ends_with('.') && !ends_scenario
}

/// For a fence's mark and column: how far from the document's end the last row is that closes it.
/// Kept, because searching the rest of the document for each fence takes quadratic time.
type LastClosers = HashMap<(String, usize), Option<usize>>;

/// If `line`, the first of `rows`, opens a fence: makes it the whole fence, and gives its length.
fn read_fence(line: &mut Line, rows: &[&str], last_closers: &mut LastClosers) -> Option<usize> {
    let opening = regex!("^(```+)([^`]*)$|^(~~~+)([^~]*)$").captures(&line.text);
    let may_open = matches!(line.kind, Kind::Text | Kind::Item);
    let (_, [mark, language]) = opening.filter(|_| may_open)?.extract();
    let column = rows[0].find(mark)?.max(line.indent);
    let closes = |row: &&str| {
        let text = row.trim();
        let is_mark = text.starts_with(mark) && text.chars().all(|c| mark.contains(c));
        is_mark && indent_of(row) < column + 4
    };
    let later = &rows[1..];
    let last_closer = last_closers
        .entry((mark.to_owned(), column))
        .or_insert_with(|| later.iter().rev().position(closes));
    let is_never_closed = last_closer.is_none_or(|from_end| from_end >= later.len());
    // A fence that is left open ends at the next item further out, or at the next section.
    let is_outside = |row: &&str| {
        let is_further_out = column >= 2 && indent_of(row) + 2 <= column;
        match classify(row, 0).kind {
            Kind::Item => is_further_out,
            Kind::Heading(2..) => is_further_out || is_never_closed,
            _ => false,
        }
    };
    let end = later.iter().position(|row| closes(row) || is_outside(row));
    let code = &later[..end.unwrap_or(later.len())];
    let closing_rows = usize::from(later.get(code.len()).is_some_and(closes));

    line.kind = Kind::Fence(language.trim().to_lowercase());
    line.text = code.join("\n");
    Some(1 + code.len() + closing_rows)
}

/// The same for a table, in Markdown or in Jira's markup.
fn read_table(line: &mut Line, rows: &[&str]) -> Option<usize> {
    let is_divider = |row: &&str| regex!(r"^\|?( *:?-+:? *\|)+( *:?-+:?)?$").is_match(row.trim());
    let (head, body_start) = match rows {
        _ if line.kind != Kind::Text || !line.text.contains('|') => return None,
        [head, next, ..] if is_divider(next) => (cells(head), 2),
        _ if line.text.starts_with("||") => (cells(&line.text.replace("||", "|")), 1),
        _ => return None,
    };
    let is_row = |row: &&&str| row.contains('|') && classify(row, 0).kind == Kind::Text;
    let body = rows[body_start..].iter().take_while(is_row);
    let table: Vec<_> = [head].into_iter().chain(body.map(|it| cells(it))).collect();
    let length = body_start + table.len() - 1;

    line.kind = Kind::Table(table);
    line.text = rows[..length].join("\n");
    Some(length)
}

fn cells(row: &str) -> Vec<String> {
    let row = row.trim().replace("\\|", "\0");
    let row = row.strip_prefix('|').unwrap_or(&row);
    let row = row.strip_suffix('|').unwrap_or(row);
    let cell = |text: &str| text.trim().replace('\0', "|");
    row.split('|').map(cell).collect()
}
