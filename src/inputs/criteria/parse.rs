//! Criteria out of a document, however its headings and lists are typed.

use super::omissions::Omissions;
use super::outline::Outline;
use super::{items, jira, lines, scenario, visible};

pub struct Found {
    pub criteria: Vec<String>,
    /// Neither a section nor a feature file said which lines are the criteria.
    pub is_guess: bool,
    pub omissions: Omissions,
}

/// The criteria sections, or a feature's scenarios; else the list items; else the lines.
pub fn from_document(text: &str) -> Found {
    let text = normalised(text);
    let mut omissions = Omissions::default();
    let mut is_guess = false;
    let criteria = if scenario::is_feature_file(&text) {
        items::choose(&scenario::pieces(&text, 1, 0), &mut omissions)
    } else {
        let outline = outline(&text, &mut omissions);
        in_sections(&outline, &mut omissions).unwrap_or_else(|| {
            is_guess = true;
            items::read(&outline.whole(), &mut omissions)
        })
    };
    Found {
        criteria,
        is_guess,
        omissions,
    }
}

/// Only the criteria sections, so that the rest of a description stays away from the model.
pub fn from_description(text: &str, warnings: &mut Vec<String>) -> Vec<String> {
    let mut omissions = Omissions::default();
    let outline = outline(&normalised(text), &mut omissions);
    let criteria = in_sections(&outline, &mut omissions);
    if criteria.is_none() {
        let warning =
            "the description has no \"Acceptance criteria\" section, so it gives no criteria";
        warnings.push(warning.into());
    }
    warnings.extend(omissions.warnings("the description"));
    criteria.unwrap_or_default()
}

fn normalised(text: &str) -> String {
    text.trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ")
}

fn outline(text: &str, omissions: &mut Omissions) -> Outline {
    let visible = visible::read(&jira::as_markdown(text));
    omissions.open_comments.extend(visible.open_comment);
    Outline::new(lines::read(&visible))
}

/// `None` if there is no section.
fn in_sections(outline: &Outline, omissions: &mut Omissions) -> Option<Vec<String>> {
    let sections = outline.sections(omissions);
    if sections.is_empty() {
        return None;
    }
    let mut criteria = Vec::new();
    for section in &sections {
        let found = items::read(section, omissions);
        if found.is_empty() {
            omissions
                .empty_sections
                .extend(section.title.map(|it| it.number));
        }
        criteria.extend(found);
    }
    Some(criteria)
}
