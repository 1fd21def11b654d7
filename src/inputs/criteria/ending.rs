//! Where a criteria section ends. Each function gets a section that runs to the document's end.

use super::lines::{Kind, Line, next_filled};
use super::marks::{self, Label};
use super::omissions::Omissions;
use super::prose;
use super::scenario::{self, Keyword};
use super::section::Section;
use super::title::Meaning;

/// How far beyond the end of a section an item is warned of.
const NEAR_LINES: usize = 50;

/// The number of lines in the section of a heading.
pub fn under_heading(section: &Section, level: usize, omissions: &mut Omissions) -> usize {
    let is_group =
        |it: &Line| matches!(it.kind, Kind::Heading(_)) || it.label(section.margin).is_some();
    let mut has_groups = false;
    let mut open_details = 0;
    for (at, line) in section.lines.iter().enumerate() {
        let later = &section.lines[at + 1..];
        let is_title = section.titles[at]
            .as_ref()
            .is_some_and(|it| it.meaning == Meaning::Criteria);
        match line.kind {
            Kind::Summary if is_title => return at,
            Kind::Heading(next)
                if next == level && !is_title && scenario::names_criterion(&line.text) => {}
            Kind::Heading(next) if next <= level => return at,
            Kind::Summary => open_details += 1,
            Kind::EndOfDetails if open_details == 0 => return at,
            Kind::EndOfDetails => open_details -= 1,
            // A rule ends the section, unless rules stand between its groups.
            Kind::Rule if at > 0 => {
                let goes_on =
                    |it: &Line| has_groups && is_group(it) || scenario::names_criterion(&it.text);
                if !next_filled(later).is_some_and(goes_on) {
                    let is_inside =
                        |it: &&Line| !matches!(it.kind, Kind::Heading(next) if next <= level);
                    note_first_item(later.iter().take_while(is_inside), omissions);
                    return at;
                }
            }
            _ => has_groups |= is_group(line),
        }
    }
    section.lines.len()
}

/// What a label's section has held so far.
#[derive(Default)]
struct Seen {
    /// The label that the section starts with.
    group: Option<Label>,
    /// Its first word, which "Phase 2" shares with "Phase 1".
    group_word: Option<String>,
    content: bool,
    items: bool,
    /// It starts with a line such as `**Login:** works`, so such lines are its criteria.
    fields: bool,
}

/// The number of lines in the section of a label. No level says where that ends, so it ends at
/// the first line that is not more of the same.
pub fn under_label(section: &Section, own: Option<Label>, omissions: &mut Omissions) -> usize {
    let has_inline = !section.inline.is_empty() && !section.inline.ends_with(':');
    let mut seen = Seen {
        content: has_inline,
        items: has_inline,
        ..Seen::default()
    };
    for (at, line) in section.lines.iter().enumerate() {
        let later = &section.lines[at + 1..];
        let is_title = section.titles[at]
            .as_ref()
            .is_some_and(|it| it.meaning == Meaning::Criteria || it.meaning == Meaning::Report);
        let names_criterion = |it: &Line| scenario::names_criterion(&it.text);
        match line.kind {
            Kind::Blank => continue,
            _ if is_title => return at,
            Kind::Heading(_) | Kind::Summary if names_criterion(line) => {}
            Kind::Rule if at == 0 || next_filled(later).is_some_and(names_criterion) => continue,
            Kind::Heading(_) | Kind::Summary | Kind::EndOfDetails | Kind::Rule => return at,
            _ if line.indent + 1 < section.margin => return at,
            Kind::Text
                if line.indent > section.margin
                    || is_gherkin(line, later)
                    || names_criterion(line) => {}
            Kind::Text => {
                if ends_at_text(section, at, own, &mut seen, omissions) {
                    return at;
                }
                if line.label(section.margin).is_some() {
                    continue;
                }
            }
            _ => seen.items = true,
        }
        seen.content = true;
    }
    section.lines.len()
}

/// "Background:" and "Examples:" are also common labels of prose.
fn is_gherkin(line: &Line, later: &[Line]) -> bool {
    match scenario::keyword(&line.text) {
        Some(Keyword::Background) => {
            next_filled(later).is_some_and(|it| scenario::is_step(&it.text))
        }
        Some(Keyword::Examples) => next_filled(later).is_some_and(|it| it.text.starts_with('|')),
        keyword => keyword.is_some(),
    }
}

fn ends_at_text(
    section: &Section,
    at: usize,
    own: Option<Label>,
    seen: &mut Seen,
    omissions: &mut Omissions,
) -> bool {
    let line = &section.lines[at];
    let name = marks::field_name(&line.text);
    if let Some(label) = line.label(section.margin) {
        if prose::is_other_topic(&line.text) {
            return true;
        }
        let word = marks::words(&line.text).into_iter().next();
        if !seen.content {
            seen.group = Some(label);
            seen.group_word = word;
            return false;
        }
        let has_own_style = own != Some(label) && !label.emphasis.is_empty();
        let is_next_group = seen.group == Some(label) && (has_own_style || word == seen.group_word);
        if !is_next_group && !marks::is_key(&line.text) {
            omissions.text.insert(line.number);
        }
        return !is_next_group;
    }
    let is_field = name.is_some() && (line.text.starts_with("**") || marks::is_key(&line.text));
    seen.fields |= is_field && !seen.content;
    if is_field && (!seen.fields || name.is_some_and(prose::is_other_topic)) {
        let is_near =
            |it: &&Line| !matches!(it.kind, Kind::Heading(_)) && it.label(section.margin).is_none();
        let later = section.lines[at..].iter().zip(&section.titles[at..]);
        let untitled = later
            .take_while(|(_, title)| title.is_none())
            .map(|(line, _)| line);
        note_first_item(untitled.take_while(is_near), omissions);
        return true;
    }
    let starts_paragraph = section.lines[..at]
        .last()
        .is_some_and(|it| it.kind == Kind::Blank);
    let ends = seen.items && starts_paragraph;
    if ends && !prose::is_boilerplate(&line.text) {
        omissions.text.insert(line.number);
    }
    ends
}

/// Items just beyond a doubtful end may have been meant as criteria.
fn note_first_item<'d>(lines: impl Iterator<Item = &'d Line>, omissions: &mut Omissions) {
    if let Some(item) = lines.take(NEAR_LINES).find(|it| it.kind == Kind::Item) {
        omissions.text.insert(item.number);
    }
}
