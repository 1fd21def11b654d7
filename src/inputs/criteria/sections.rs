//! Finds the criteria sections of a document: where each ends, and which parts of it are asides.

use super::lines::{Kind, LABEL_LEVEL, Line, Title, next_filled};
use super::omissions::{Omission, Omissions};
use super::scenario::{self, Keyword, names_criterion};
use super::words;

/// The level of a `<summary>`, for a `<details>` element that is never closed.
const SUMMARY_LEVEL: usize = 2;
/// How far beyond the end of a section an item is warned of.
const NEAR_LINES: usize = 50;

pub struct Section<'d> {
    /// `None` for a document that is read as a whole.
    pub title: Option<&'d Line>,
    /// The indent of the section's own paragraphs.
    pub margin: usize,
    pub lines: &'d [Line],
}

/// The whole document but for its YAML front matter.
pub fn whole(lines: &[Line]) -> Section<'_> {
    let has_front_matter = matches!(lines, [rule, key, ..]
        if rule.kind == Kind::Rule && key.kind != Kind::Item && words::is_yaml_key(&key.text));
    // The closing rule may have been read as the underline of the last key.
    let closes = |it: &Line| it.kind == Kind::Rule || it.is_heading();
    let closing = lines.iter().skip(1).position(closes);
    let start = closing.filter(|_| has_front_matter).map_or(0, |at| at + 2);
    Section {
        title: None,
        margin: 0,
        lines: &lines[start..],
    }
}

pub fn find<'d>(lines: &'d [Line], omissions: &mut Omissions) -> Vec<Section<'d>> {
    let takes_synonyms = !lines.iter().any(Line::is_criteria_title);
    let mut sections = Vec::new();
    let mut rest = lines;
    while let [line, later @ ..] = rest {
        rest = later;
        match line.title {
            None => continue,
            Some(Title::Criteria | Title::Qualified) => {}
            Some(Title::Synonym) if takes_synonyms => {
                omissions.add(Omission::OtherLists, line.number)
            }
            Some(_) => {
                omissions.add(Omission::Heading, line.number);
                continue;
            }
        }
        let section = section_under(line, later, omissions);
        // "Stories and acceptance criteria" only holds the real sections.
        let is_plain = |it: &Line| it.title == Some(Title::Criteria);
        if line.title == Some(Title::Qualified) && section.lines.iter().any(is_plain) {
            omissions.add(Omission::Heading, line.number);
        } else {
            rest = &later[section.lines.len()..];
            sections.push(section);
        }
    }
    sections
}

fn section_under<'d>(title: &'d Line, later: &'d [Line], omissions: &mut Omissions) -> Section<'d> {
    let child = next_filled(later).filter(|it| it.indent > title.indent);
    let mut margin = title.indent;
    let length = match title.kind {
        Kind::Heading(level) => length_under_heading(later, level, margin, omissions),
        Kind::Summary => length_under_heading(later, SUMMARY_LEVEL, margin, omissions),
        Kind::Item if child.is_some() || !title.after_title.is_empty() => {
            if let (Some(child), "") = (child, title.after_title.as_str()) {
                margin = child.indent;
            }
            let is_inside = |it: &&Line| it.kind == Kind::Blank || it.indent > title.indent;
            later.iter().take_while(is_inside).count()
        }
        _ => length_under_label(title, later, omissions),
    };
    Section {
        title: Some(title),
        margin,
        lines: &later[..length],
    }
}

fn length_under_heading(
    lines: &[Line],
    level: usize,
    margin: usize,
    omissions: &mut Omissions,
) -> usize {
    let is_group = |it: &Line| it.is_heading() || it.label(margin).is_some();
    let is_next_part = |it: &Line| matches!(it.kind, Kind::Heading(next) if next <= level);
    let mut has_groups = false;
    let mut open_details = 0;
    for (at, line) in lines.iter().enumerate() {
        match line.kind {
            Kind::Summary if line.is_criteria_title() => return at,
            Kind::Heading(next)
                if next == level && !line.is_criteria_title() && names_criterion(&line.text) => {}
            _ if is_next_part(line) => return at,
            Kind::Summary => open_details += 1,
            Kind::EndOfDetails if open_details == 0 => return at,
            Kind::EndOfDetails => open_details -= 1,
            // A rule ends the section, unless rules stand between its groups.
            Kind::Rule if at > 0 => {
                let goes_on = |it: &Line| has_groups && is_group(it) || names_criterion(&it.text);
                if !next_filled(&lines[at + 1..]).is_some_and(goes_on) {
                    warn_of_next_item(&lines[at + 1..], is_next_part, omissions);
                    return at;
                }
            }
            _ => has_groups |= is_group(line),
        }
    }
    lines.len()
}

/// No level says where a label's section ends, so it ends at the first line that is not more of
/// the same.
fn length_under_label(title: &Line, lines: &[Line], omissions: &mut Omissions) -> usize {
    let margin = title.indent;
    let mut has_items = !title.after_title.is_empty() && !title.after_title.ends_with(':');
    let mut has_content = has_items;
    // It starts with a line such as `**Login:** works`, so such lines are its criteria.
    let mut is_of_fields = false;
    let mut first_label = None;

    for (at, line) in lines.iter().enumerate() {
        let (text, later) = (line.text.as_str(), &lines[at + 1..]);
        let precedes_criterion = || next_filled(later).is_some_and(|it| names_criterion(&it.text));
        let is_field = text.starts_with("**") || words::is_yaml_key(text);
        let field = words::field_name(text).filter(|_| is_field);
        match line.kind {
            Kind::Blank => continue,
            _ if line.is_criteria_title() || line.title == Some(Title::Report) => return at,
            Kind::Heading(_) | Kind::Summary if names_criterion(text) => {}
            Kind::Rule if at == 0 || precedes_criterion() => continue,
            Kind::Heading(_) | Kind::Summary | Kind::EndOfDetails | Kind::Rule => return at,
            _ if line.indent + 1 < margin => return at,
            Kind::Item | Kind::Fence(_) | Kind::Table(_) => has_items = true,
            // All that is left is text.
            _ if line.indent > margin || is_gherkin(text, later) || names_criterion(text) => {}
            _ if words::label(text).is_some() => {
                if words::is_other_topic(text) {
                    return at;
                } else if !has_content {
                    first_label = Some(text);
                } else if !first_label.is_some_and(|first| is_next_group(text, first, title)) {
                    if !words::is_yaml_key(text) {
                        omissions.add(Omission::Text, line.number);
                    }
                    return at;
                }
                continue;
            }
            _ => {
                is_of_fields |= field.is_some() && !has_content;
                if field.is_some_and(|name| !is_of_fields || words::is_other_topic(name)) {
                    let is_next_part = |it: &Line| {
                        it.title.is_some() || it.is_heading() || it.label(margin).is_some()
                    };
                    warn_of_next_item(&lines[at..], is_next_part, omissions);
                    return at;
                }
                if has_items && at > 0 && lines[at - 1].kind == Kind::Blank {
                    if !words::is_boilerplate(text) {
                        omissions.add(Omission::Text, line.number);
                    }
                    return at;
                }
            }
        }
        has_content = true;
    }
    lines.len()
}

/// Whether a label is a sibling of the section's first one: typed alike, and either unlike the
/// title or with the same first word, as "Phase 2" after "Phase 1".
fn is_next_group(text: &str, first: &str, title: &Line) -> bool {
    let style = words::label(text);
    let has_own_style = style != words::label(&title.text) && text.starts_with(['*', '_']);
    let has_same_word = words::split(text).first() == words::split(first).first();
    style == words::label(first) && (has_own_style || has_same_word)
}

/// "Background:" and "Examples:" are also common labels of prose.
fn is_gherkin(text: &str, later: &[Line]) -> bool {
    let next = || next_filled(later).map_or("", |it| &it.text);
    match scenario::keyword(text) {
        Some(Keyword::Background) => scenario::is_step(next()),
        Some(Keyword::Examples) => next().starts_with('|'),
        keyword => keyword.is_some(),
    }
}

/// An item just beyond a doubtful end may have been meant as a criterion.
fn warn_of_next_item(lines: &[Line], stop: impl Fn(&Line) -> bool, omissions: &mut Omissions) {
    let mut near = lines.iter().take(NEAR_LINES).take_while(|it| !stop(it));
    if let Some(item) = near.find(|it| it.kind == Kind::Item) {
        omissions.add(Omission::Text, item.number);
    }
}

impl Section<'_> {
    /// The level of a sub-heading or label.
    pub fn group_level(&self, line: &Line) -> Option<usize> {
        match line.kind {
            Kind::Heading(level) => Some(level),
            Kind::Summary => Some(LABEL_LEVEL),
            _ if scenario::is_step(&line.text) => None,
            _ => line.label(self.margin).map(|_| LABEL_LEVEL),
        }
    }

    /// Leaves out the parts on other topics, such as "Notes", each up to the next group.
    pub fn without_asides(&self, omissions: &mut Omissions) -> Vec<Line> {
        let mut kept: Vec<Line> = Vec::new();
        let mut aside_level = None;
        let mut has_groups = false;
        let mut has_bold_labels = false;
        let mut has_ungrouped_items = false;
        for line in self.lines {
            let text = &line.text;
            let level = self.group_level(line);
            let is_next_label = has_bold_labels || names_criterion(text);
            aside_level.take_if(|aside| match level {
                Some(LABEL_LEVEL) => *aside == LABEL_LEVEL && is_next_label,
                Some(level) => level <= *aside,
                None => *aside == LABEL_LEVEL && line.kind == Kind::EndOfDetails,
            });

            let is_paragraph = line.kind == Kind::Text && line.indent <= self.margin;
            // What is folded away below a list is logs and the like.
            let is_afterword =
                line.kind == Kind::Summary || (is_paragraph && words::describes_pull_request(text));
            let starts_aside = match level {
                _ if aside_level.is_some() => false,
                _ if line.title == Some(Title::Report) => true,
                _ if self.title.is_none() || names_criterion(text) => false,
                _ if has_ungrouped_items && is_afterword => true,
                Some(_) => words::is_other_topic(text),
                // After "I tested it", a list is part of the account, unless no criterion came before.
                None => is_paragraph && words::is_account(text) && next_filled(&kept).is_some(),
            };
            if starts_aside {
                aside_level = level.or(Some(LABEL_LEVEL));
            }
            if aside_level.is_some() {
                if self.title.is_some() && (starts_aside || level.is_some()) {
                    omissions.add(Omission::Text, line.number);
                }
                continue;
            }

            has_groups |= level.is_some();
            has_bold_labels |= level.is_some() && is_paragraph && text.starts_with(['*', '_']);
            has_ungrouped_items |= line.kind == Kind::Item && !has_groups;
            if line.kind != Kind::Blank || kept.last().is_none_or(|it| it.kind != Kind::Blank) {
                kept.push(line.clone());
            }
        }
        kept
    }
}
