//! Cuts a section into criteria. A criterion's text is its source, with wrapped lines joined.
//!
//! The section is first made into pieces: lines that are each a whole `Item`, a whole paragraph
//! (`Text`) or the `Heading` of a group. Items are criteria, and so are paragraphs if there is no item.

use regex::regex;

use super::lines::{self, Kind, LABEL_LEVEL, Line, next_filled};
use super::omissions::{Omission, Omissions};
use super::scenario::{self, Keyword, is_step, names_criterion};
use super::sections::Section;
use super::{table, words};
use crate::text::is_among;

/// A shorter line was not wrapped for its length.
const WRAPPED_LENGTH: usize = 60;
/// Up to this many words after a heading's colon name its subject, and are no criterion.
const SUBJECT_WORDS: usize = 3;
/// A group's longer heading is not repeated in each criterion.
const LONGEST_PREFIX: usize = 200;
/// Up to this many words, as in "AC2: Sales tax", only name a criterion.
const NAME_WORDS: usize = 4;

pub fn read(section: &Section, omissions: &mut Omissions) -> Vec<String> {
    let lines = section.without_asides(omissions);
    let lines = unfenced(&lines).unwrap_or(lines);
    let mut pieces = Vec::from_iter(criterion_in_title(section, omissions));
    // No blank line stands between the last piece and the next line.
    let mut is_adjacent = true;

    for (at, line) in lines.iter().enumerate() {
        let (number, indent, text) = (line.number, line.indent, line.text.as_str());
        let was_adjacent = std::mem::take(&mut is_adjacent);
        let is_in_item = was_adjacent && pieces.last().is_some_and(|it| it.kind == Kind::Item);
        // The rest of an item may end in a colon, as a label does.
        let ends_item = is_in_item && line.kind == Kind::Text && starts_small(text);
        let level = section.group_level(line).filter(|_| !ends_item);

        match (level, &line.kind, pieces.last_mut()) {
            (Some(level), ..) => pieces.push(Line::new(number, indent, Kind::Heading(level), text)),
            (_, Kind::Text, _) if words::is_boilerplate(text) && indent <= section.margin => {}
            (_, Kind::Text, Some(last)) if continues(last, &lines[at..], was_adjacent, section) => {
                last.append(text);
                is_adjacent = was_adjacent;
            }
            (_, Kind::Text | Kind::Item, _) => {
                pieces.push(line.clone());
                is_adjacent = true;
            }
            (_, Kind::Fence(language), _) if scenario::is_gherkin(language, text) => {
                pieces.extend(scenario::parse(text, number + 1, indent));
            }
            (_, Kind::Fence(_), _) => {
                omissions.add(Omission::Text, number);
                is_adjacent = was_adjacent;
            }
            (_, Kind::Table(_), Some(last)) if is_data_of(last, line, section) => {
                text.lines().for_each(|row| last.append(row.trim()));
            }
            (_, Kind::Table(rows), _) => {
                pieces.extend(table::pieces(rows, number, section, omissions))
            }
            _ => {}
        }
    }
    choose(&pieces, omissions)
}

/// As in "Acceptance criteria: pages hold 20 rows".
fn criterion_in_title(section: &Section, omissions: &mut Omissions) -> Option<Line> {
    let title = section.title?;
    let text = &title.after_title;
    if text.is_empty() || text.ends_with(':') {
        return None;
    }
    let is_short = words::split(text).len() <= SUBJECT_WORDS;
    if title.is_heading() && is_short && next_filled(section.lines).is_some() {
        omissions.add(Omission::Text, title.number);
        return None;
    }
    Some(Line::new(title.number, section.margin, Kind::Item, text))
}

/// The lines of a fence that is all that a section holds, as an issue form may write it.
fn unfenced(lines: &[Line]) -> Option<Vec<Line>> {
    let mut filled = lines.iter().filter(|it| it.kind != Kind::Blank);
    let only = filled.next()?;
    let (Kind::Fence(language), None) = (&only.kind, filled.next()) else {
        return None;
    };
    let rows = only.text.lines().zip(only.number + 1..);
    let inner = Vec::from_iter(rows.map(|(row, number)| lines::classify(row, number)));
    let is_list = next_filled(&inner).is_some_and(|it| it.kind == Kind::Item);
    let is_markdown =
        is_among(language, "markdown md") || is_list && matches!(&**language, "" | "text");
    (is_markdown && !scenario::is_gherkin(language, &only.text)).then_some(inner)
}

/// A table inside an item or below a step is its data.
fn is_data_of(above: &Line, table: &Line, section: &Section) -> bool {
    (above.kind == Kind::Item && table.indent > section.margin)
        || is_step(&above.text)
        || scenario::keyword(&above.text) == Some(Keyword::Examples)
}

/// Whether the first of `lines` is the rest of the piece above it.
fn continues(above: &Line, lines: &[Line], is_adjacent: bool, section: &Section) -> bool {
    let text = &lines[0].text;
    let is_indented = lines[0].indent > section.margin;
    let is_in_title = section.title.is_some_and(|it| it.number == above.number);
    match above.kind {
        _ if (names_criterion(text) && !is_indented) || is_evidence(text) => false,
        Kind::Item if is_in_title => {
            is_adjacent && (is_indented || starts_small(text) || is_step(text))
        }
        Kind::Item => is_adjacent || is_indented,
        Kind::Text => is_adjacent && is_wrapped(above, &lines[0], lines.get(1)),
        _ => false,
    }
}

/// Without a list, each line is a criterion, unless it is plainly the rest of a sentence.
fn is_wrapped(above: &Line, line: &Line, next: Option<&Line>) -> bool {
    let text = &line.text;
    let starts_anew = (scenario::keyword(text).is_some() && !starts_small(text))
        || (is_step(text) && is_step(&above.text));
    if starts_anew || above.text.ends_with(['.', '!', '?']) {
        return false;
    }
    if is_step(&above.text) || words::has_id(&above.text) {
        return starts_small(text) || line.indent > above.indent;
    }
    let ends_later = text.len() >= WRAPPED_LENGTH
        && next.is_some_and(|it| it.kind == Kind::Text && it.text.contains('.'));
    above.text.len() >= WRAPPED_LENGTH && starts_small(text) && (text.contains('.') || ends_later)
}

fn starts_small(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

fn is_evidence(text: &str) -> bool {
    words::field_name(text).is_some_and(words::names_evidence)
}

/// The texts of the pieces that are criteria.
pub fn choose(pieces: &[Line], omissions: &mut Omissions) -> Vec<String> {
    let pieces = scenario::join(pieces);
    let has_items = pieces.iter().any(|it| it.kind == Kind::Item);
    let mut criteria = Vec::new();
    // The level and text of each open heading that is put before the criteria under it.
    let mut prefixes: Vec<(usize, &str)> = Vec::new();
    // The paragraphs under a heading such as "AC2" are criteria.
    let mut follows_name = false;

    for (at, piece) in pieces.iter().enumerate() {
        let (text, later) = (piece.text.as_str(), &pieces[at + 1..]);
        let is_named = names_criterion(text);
        let is_criterion = match piece.kind {
            Kind::Heading(level) => {
                prefixes.retain(|(open, _)| *open < level);
                let is_inside =
                    |it: &Line| !matches!(it.kind, Kind::Heading(next) if next <= level);
                if later.first().is_some_and(is_inside) {
                    // With a list below it, a paragraph there only introduces the list.
                    let next = later.iter().find(|it| it.kind != Kind::Text);
                    follows_name = is_named && next.is_none_or(|it| it.kind != Kind::Item);
                    // Level 0 is a feature's or a rule's, whose scenarios stand alone.
                    prefixes.extend((level > 0 && is_prefix(text)).then_some((level, text)));
                    continue;
                }
                is_named
            }
            Kind::Text => {
                // A label holds for one list, and a criterion's name until the next.
                let ends_list = at > 0 && pieces[at - 1].kind == Kind::Item;
                prefixes.retain(|(level, _)| !ends_list || *level < LABEL_LEVEL);
                prefixes.retain(|(_, prefix)| !is_named || !names_criterion(prefix));
                let counts = !has_items || follows_name || is_named || scenario::is_whole(text);
                counts && !words::is_account(text)
            }
            _ => true,
        };
        follows_name &= piece.kind == Kind::Text;

        if !text.contains(char::is_alphanumeric) {
            continue;
        } else if !is_criterion || is_evidence(text) {
            omissions.add(Omission::Text, piece.number);
        } else if words::is_placeholder(text) || words::is_struck_out(text) {
            omissions.add(Omission::Placeholder, piece.number);
        } else {
            let bare = prefixes
                .iter()
                .map(|it| it.1.trim_matches(['*', '_', ':', '：']));
            criteria.push(Vec::from_iter(bare.chain([text])).join(": "));
        }
    }
    criteria
}

/// Whether the criteria in a group would mean something else without its heading, as they would
/// without "It must not:", "For guests:" or "AC1: Large refunds need approval".
fn is_prefix(heading: &str) -> bool {
    let condition = regex!("^(after|before|for|given|if|unless|when|while|without)( |$)");
    // The `t` is what is left of "don't".
    let negation = regex!("(^| )(cannot|never|no|none|not|t)( |$)");
    let plain = words::plain(heading);
    let states_criterion = names_criterion(heading) && plain.split(' ').count() > NAME_WORDS;
    heading.len() <= LONGEST_PREFIX
        && (condition.is_match(&plain) || negation.is_match(&plain) || states_criterion)
}
