//! The sub-headings and labels inside a section, and those of them that hold no criteria.

use super::lines::{Kind, Line, next_filled};
use super::omissions::Omissions;
use super::piece::LABEL_LEVEL;
use super::section::Section;
use super::title::Meaning;
use super::{prose, scenario};

pub fn group_level(line: &Line, margin: usize) -> Option<usize> {
    match line.kind {
        Kind::Heading(level) => Some(level),
        Kind::Summary => Some(LABEL_LEVEL),
        _ if scenario::is_step(&line.text) => None,
        _ => line.label(margin).map(|_| LABEL_LEVEL),
    }
}

/// Leaves out the parts on other topics, such as "Notes", each up to the next group.
pub fn without_asides(section: &Section, omissions: &mut Omissions) -> Vec<Line> {
    let mut kept: Vec<Line> = Vec::new();
    let mut aside_level = None;
    let mut has_labels = false;
    let mut has_bare_items = false;
    let mut has_groups = false;
    for (line, title) in section.lines.iter().zip(section.titles) {
        let level = group_level(line, section.margin);
        if let Some(aside) = aside_level {
            let resumes = level.is_some_and(|it| it <= aside && (it < LABEL_LEVEL || has_labels))
                || line.kind == Kind::EndOfDetails && aside == LABEL_LEVEL
                || level.is_some() && aside == LABEL_LEVEL && scenario::names_criterion(&line.text);
            if !resumes {
                if level.is_some() && section.title.is_some() {
                    omissions.text.insert(line.number);
                }
                continue;
            }
        }
        let is_report = title
            .as_ref()
            .is_some_and(|it| it.meaning == Meaning::Report);
        let is_paragraph = line.kind == Kind::Text && line.indent <= section.margin;
        let is_other = match level {
            _ if section.title.is_none() || scenario::names_criterion(&line.text) => false,
            // What is folded away below a list is logs and the like.
            Some(_) if line.kind == Kind::Summary && has_bare_items => true,
            _ if has_bare_items && is_paragraph && prose::describes_request(&line.text) => true,
            Some(_) => prose::is_other_topic(&line.text),
            None => is_paragraph && starts_account(line, &kept),
        };
        if is_report || is_other {
            aside_level = Some(level.unwrap_or(LABEL_LEVEL));
            if section.title.is_some() {
                omissions.text.insert(line.number);
            }
            continue;
        }
        aside_level = None;
        has_labels |= level == Some(LABEL_LEVEL)
            && line.kind == Kind::Text
            && line.text.starts_with(['*', '_']);
        has_groups |= level.is_some();
        has_bare_items |= line.kind == Kind::Item && !has_groups;
        if line.kind != Kind::Blank || kept.last().is_none_or(|it| it.kind != Kind::Blank) {
            kept.push(line.clone());
        }
    }
    kept
}

/// After "I tested it", a list is part of the account. Before any criterion, it cannot be.
fn starts_account(line: &Line, above: &[Line]) -> bool {
    prose::is_account(&line.text) && next_filled(above).is_some()
}
