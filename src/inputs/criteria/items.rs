//! Cuts a section into criteria. A criterion's text is its source, with wrapped lines joined.

use super::groups::{group_level, without_asides};
use super::leads::Leads;
use super::lines::{self, Kind, Line, next_filled};
use super::omissions::Omissions;
use super::piece::{Piece, Role};
use super::scenario::{self, Keyword};
use super::section::Section;
use super::{marks, prose, table};
use crate::text::is_among;

/// A shorter line was not wrapped for its length.
const WRAPPED_LENGTH: usize = 60;
/// Up to this many words after a heading's colon name its subject, and are no criterion.
const SUBJECT_WORDS: usize = 3;

pub fn read(section: &Section, omissions: &mut Omissions) -> Vec<String> {
    let lines = unfenced(without_asides(section, omissions));
    let mut reader = Reader {
        pieces: inline_piece(section, omissions).into_iter().collect(),
        margin: section.margin,
        follows_text: false,
        omissions,
    };
    reader.follows_text = !reader.pieces.is_empty();
    for at in 0..lines.len() {
        reader.read(&lines, at, section);
    }
    let pieces = reader.pieces;
    choose(&pieces, omissions)
}

fn inline_piece(section: &Section, omissions: &mut Omissions) -> Option<Piece> {
    let title = section.title?;
    let is_subject = matches!(title.kind, Kind::Heading(_))
        && marks::words(section.inline).len() <= SUBJECT_WORDS
        && next_filled(section.lines).is_some();
    if section.inline.is_empty() || section.inline.ends_with(':') {
        return None;
    }
    if is_subject {
        omissions.text.insert(title.number);
        return None;
    }
    Some(Piece {
        number: title.number,
        indent: section.margin,
        role: Role::Item,
        text: section.inline.to_owned(),
    })
}

/// An issue form may put a whole answer in a fence.
fn unfenced(lines: Vec<Line>) -> Vec<Line> {
    let mut filled = lines.iter().filter(|it| it.kind != Kind::Blank);
    if let (Some(only), None) = (filled.next(), filled.next())
        && let Kind::Fence(language) = &only.kind
        && !scenario::is_gherkin(language, &only.text)
    {
        let rows = only.text.lines().zip(only.number + 1..);
        let inner: Vec<Line> = rows
            .map(|(row, number)| lines::classify(row, number))
            .collect();
        let is_list = next_filled(&inner).is_some_and(|it| it.kind == Kind::Item);
        if is_among(language, "markdown md") || is_list && matches!(language.as_str(), "" | "text")
        {
            return inner;
        }
    }
    lines
}

struct Reader<'o> {
    pieces: Vec<Piece>,
    margin: usize,
    /// No blank line stands between the last piece and the next line.
    follows_text: bool,
    omissions: &'o mut Omissions,
}

impl Reader<'_> {
    fn read(&mut self, lines: &[Line], at: usize, section: &Section) {
        let line = &lines[at];
        // The rest of an item may end in a colon, as a label does.
        let ends_item = line.kind == Kind::Text
            && line.text.starts_with(char::is_lowercase)
            && self.follows_text
            && self.pieces.last().is_some_and(|it| it.role == Role::Item);
        if let Some(level) = group_level(line, self.margin).filter(|_| !ends_item) {
            self.push(line, Role::Group(level));
            self.follows_text = false;
            return;
        }
        match &line.kind {
            Kind::Item => self.push(line, Role::Item),
            Kind::Text if prose::is_boilerplate(&line.text) && line.indent <= self.margin => {
                self.follows_text = false;
            }
            Kind::Text => {
                let after_title = section.title.is_some_and(|title| {
                    self.pieces
                        .last()
                        .is_some_and(|it| it.number == title.number)
                });
                self.text(line, lines.get(at + 1), after_title);
            }
            Kind::Fence(language) if scenario::is_gherkin(language, &line.text) => {
                self.pieces
                    .extend(scenario::pieces(&line.text, line.number + 1, line.indent));
                self.follows_text = false;
            }
            Kind::Fence(_) => {
                self.omissions.text.insert(line.number);
            }
            Kind::Table(rows) => self.table(line, rows, section),
            _ => self.follows_text = false,
        }
    }

    fn push(&mut self, line: &Line, role: Role) {
        self.pieces.push(Piece {
            number: line.number,
            indent: line.indent,
            role,
            text: line.text.clone(),
        });
        self.follows_text = true;
    }

    fn text(&mut self, line: &Line, next: Option<&Line>, after_title: bool) {
        let is_indented = line.indent > self.margin;
        let starts_small = line.text.starts_with(char::is_lowercase);
        let is_own =
            scenario::names_criterion(&line.text) && !is_indented || is_evidence(&line.text);
        let Some(last) = self.pieces.last_mut().filter(|_| !is_own) else {
            return self.push(line, Role::Paragraph);
        };
        let goes_on = match last.role {
            Role::Group(_) => false,
            Role::Item if after_title => {
                self.follows_text && (is_indented || starts_small || scenario::is_step(&line.text))
            }
            Role::Item => self.follows_text || is_indented,
            Role::Paragraph
                if !self.follows_text
                    || scenario::keyword(&line.text).is_some() && !starts_small =>
            {
                false
            }
            Role::Paragraph => is_wrapped(last, line, next),
        };
        if goes_on {
            last.append(&line.text);
        } else {
            self.push(line, Role::Paragraph);
        }
    }

    /// A table below a step or inside an item is its data.
    fn table(&mut self, line: &Line, rows: &[Vec<String>], section: &Section) {
        let is_data_of = |it: &&mut Piece| {
            it.role == Role::Item && line.indent > self.margin
                || scenario::is_step(&it.text)
                || scenario::keyword(&it.text) == Some(Keyword::Examples)
        };
        match self.pieces.last_mut().filter(is_data_of) {
            Some(last) => line.text.lines().for_each(|row| last.append(row.trim())),
            None => {
                let is_list = section.title.is_some() && table::lists_criteria(rows);
                let role = if is_list { Role::Item } else { Role::Paragraph };
                self.pieces
                    .extend(table::pieces(rows, line.number, role, self.omissions));
            }
        }
        self.follows_text = false;
    }
}

/// Without a list, each line is a criterion, unless it is plainly the rest of a sentence.
fn is_wrapped(above: &Piece, line: &Line, next: Option<&Line>) -> bool {
    if scenario::is_step(&line.text) && scenario::is_step(&above.text)
        || above.text.ends_with(['.', '!', '?'])
    {
        return false;
    }
    let starts_small = line.text.starts_with(char::is_lowercase);
    let is_long = |text: &str| text.len() >= WRAPPED_LENGTH;
    if scenario::is_step(&above.text) || marks::has_id(&above.text) {
        return starts_small || line.indent > above.indent;
    }
    let ends_later = is_long(&line.text)
        && next.is_some_and(|it| it.kind == Kind::Text && it.text.contains('.'));
    is_long(&above.text) && starts_small && (line.text.contains('.') || ends_later)
}

fn is_evidence(text: &str) -> bool {
    marks::field_name(text).is_some_and(prose::names_evidence)
}

/// The texts of the pieces that are criteria.
pub fn choose(pieces: &[Piece], omissions: &mut Omissions) -> Vec<String> {
    let pieces = scenario::join(pieces);
    let has_items = pieces.iter().any(|it| it.role == Role::Item);
    let mut criteria = Vec::new();
    let mut follows_name = false;
    let mut leads = Leads::default();
    for (at, piece) in pieces.iter().enumerate() {
        leads.pass(piece);
        let names_criterion = scenario::names_criterion(&piece.text);
        let is_criterion = match piece.role {
            Role::Item => true,
            Role::Paragraph if prose::is_account(&piece.text) => false,
            Role::Paragraph => {
                !has_items || follows_name || names_criterion || scenario::is_whole(&piece.text)
            }
            Role::Group(level) => {
                let heads = |it: &Piece| !matches!(it.role, Role::Group(next) if next <= level);
                if pieces.get(at + 1).is_some_and(heads) {
                    // With a list below it, a paragraph there only introduces the list.
                    let next = pieces[at + 1..]
                        .iter()
                        .find(|it| it.role != Role::Paragraph);
                    let has_list = next.is_some_and(|it| it.role == Role::Item);
                    follows_name = names_criterion && !has_list;
                    leads.open(level, &piece.text);
                    continue;
                }
                names_criterion
            }
        };
        follows_name &= piece.role == Role::Paragraph;
        if !piece.text.contains(char::is_alphanumeric) {
            continue;
        }
        if !is_criterion || is_evidence(&piece.text) {
            omissions.text.insert(piece.number);
        } else if prose::is_placeholder(&piece.text) || prose::is_struck_out(&piece.text) {
            omissions.placeholders.insert(piece.number);
        } else {
            criteria.push(leads.before(&piece.text));
        }
    }
    criteria
}
