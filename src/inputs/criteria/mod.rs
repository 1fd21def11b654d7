//! Acceptance criteria, from the user's values, files and a pull request's description.
//!
//! A document is read in steps: `markup` turns HTML and Jira's markup into Markdown, `lines` says
//! what each line is, `sections` finds the parts under a `title` of criteria, and `items` cuts
//! those into criteria. `omissions` warns of what was passed over.

mod items;
mod lines;
mod markup;
mod omissions;
mod scenario;
mod sections;
mod table;
#[cfg(test)]
mod tests;
mod title;
mod words;

use std::collections::HashSet;
use std::path::Path;

use crate::config::Settings;
use crate::domain::{Criterion, Status};
use crate::error::{Error, Result};
use crate::system::files;
use crate::{secrets, text};
use omissions::{Omission, Omissions};

/// Numbers the texts `C1`, `C2`, leaving out repeats. None is met until a model says so.
pub fn numbered<'t>(texts: impl IntoIterator<Item = &'t String>) -> Vec<Criterion> {
    let mut seen = HashSet::new();
    let masked = texts.into_iter().map(|it| secrets::mask(it).into_owned());
    let distinct = masked.filter(|text| seen.insert(text.clone()));
    let criterion = |(text, number)| Criterion {
        id: format!("C{number}"),
        text,
        status: Status::Unknown,
        reason: "not judged".into(),
        blocking: false,
        challenge: None,
    };
    distinct.zip(1..).map(criterion).collect()
}

/// The criteria that the user gave for this run.
pub fn given(settings: &Settings, warnings: &mut Vec<String>) -> Result<Vec<String>> {
    let mut criteria = from_values(&settings.criteria, warnings);
    if let Some(path) = &settings.criteria_file {
        criteria.extend(from_file(path, settings.max_file_bytes, warnings)?);
    }
    Ok(criteria)
}

/// Each value is one criterion, unless it holds several lines.
pub fn from_values(values: &[String], warnings: &mut Vec<String>) -> Vec<String> {
    let mut criteria = Vec::new();
    for text in values.iter().map(|value| value.trim()) {
        if text.contains('\n') {
            let found = from_document(text);
            warnings.extend(found.omissions.warnings("a value of `criteria`"));
            criteria.extend(found.criteria);
        } else if !text.is_empty() {
            criteria.push(text.to_owned());
        }
    }
    criteria
}

/// `-` is standard input.
pub fn from_file(path: &str, limit: usize, warnings: &mut Vec<String>) -> Result<Vec<String>> {
    let text = match path {
        "-" => files::read_text_from(std::io::stdin(), "the criteria on standard input", limit)?,
        path => files::read_text(Path::new(path), limit)?,
    };
    let name = if path == "-" { "standard input" } else { path };
    let found = from_document(&text);
    let omissions = found.omissions.warnings(name);
    if found.criteria.is_empty() {
        let message = [vec![format!("{name} holds no criteria")], omissions].concat();
        let hint = "List them under a heading \"Acceptance criteria\".";
        return Err(Error::new(message.join("; ")).hint(hint));
    }
    if found.is_guess {
        warnings.push(format!(
            "{name} has no \"Acceptance criteria\" section, so all its items or lines are used: {}",
            text::count(found.criteria.len(), "criterion")
        ));
    }
    warnings.extend(omissions);
    Ok(found.criteria)
}

/// Only the criteria sections, so that the rest of a description stays away from the model.
pub fn from_description(text: &str, warnings: &mut Vec<String>) -> Vec<String> {
    let (_, found) = read_sections(&markup::normalize(text));
    if found.is_guess {
        let why = "the description has no \"Acceptance criteria\" section";
        warnings.push(format!("{why}, so it gives no criteria"));
    }
    warnings.extend(found.omissions.warnings("the description"));
    found.criteria
}

#[derive(Default)]
struct Found {
    criteria: Vec<String>,
    /// Neither a section nor a feature file said which lines are the criteria.
    is_guess: bool,
    omissions: Omissions,
}

/// A feature's scenarios, or the criteria sections; else the list items; else the lines.
fn from_document(text: &str) -> Found {
    let text = markup::normalize(text);
    if scenario::is_feature_file(&text) {
        let mut found = Found::default();
        found.criteria = items::choose(&scenario::parse(&text, 1, 0), &mut found.omissions);
        return found;
    }
    let (lines, mut found) = read_sections(&text);
    if found.is_guess {
        found.criteria = items::read(&sections::whole(&lines), &mut found.omissions);
    }
    found
}

fn read_sections(text: &str) -> (Vec<lines::Line>, Found) {
    let mut found = Found::default();
    let mut lines = lines::read(&markup::as_markdown(text, &mut found.omissions));
    title::mark_all(&mut lines);
    let sections = sections::find(&lines, &mut found.omissions);
    found.is_guess = sections.is_empty();
    for section in sections {
        let criteria = items::read(&section, &mut found.omissions);
        if let Some(title) = section.title.filter(|_| criteria.is_empty()) {
            found.omissions.add(Omission::EmptySection, title.number);
        }
        found.criteria.extend(criteria);
    }
    (lines, found)
}
