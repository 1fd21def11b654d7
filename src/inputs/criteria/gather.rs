//! Gathers criteria from values, files and settings, and numbers them.

use std::path::Path;

use super::parse::from_document;
use crate::config::Settings;
use crate::domain::{Criterion, Status};
use crate::error::{Error, Result};
use crate::secrets;
use crate::system::files;
use crate::text;

/// Numbers the texts `C1`, `C2`, leaving out repeats. None is met until a model says so.
pub fn numbered<'t>(texts: impl IntoIterator<Item = &'t String>) -> Vec<Criterion> {
    let mut seen = std::collections::HashSet::new();
    let mut criteria = Vec::new();
    for text in texts {
        let text = secrets::mask(text).into_owned();
        if !seen.insert(text.clone()) {
            continue;
        }
        criteria.push(Criterion {
            id: format!("C{}", criteria.len() + 1),
            text,
            status: Status::Unknown,
            reason: "not judged".into(),
            blocking: false,
            challenge: None,
        });
    }
    criteria
}

/// Each value is one criterion, unless it holds several lines.
pub fn from_values(values: &[String], warnings: &mut Vec<String>) -> Vec<String> {
    let mut criteria = Vec::new();
    for value in values {
        let text = value.trim();
        if text.contains('\n') {
            let found = from_document(text);
            let source = "a value of `criteria`";
            warnings.extend(found.omissions.warnings(source));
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
        "-" => files::read_text_from(
            std::io::stdin().lock(),
            "the criteria on standard input",
            limit,
        )?,
        path => files::read_text(Path::new(path), limit)?,
    };
    let name = if path == "-" { "standard input" } else { path };
    let found = from_document(&text);
    let omissions = found.omissions.warnings(name);
    if found.criteria.is_empty() {
        let mut message = vec![format!("{name} holds no criteria")];
        message.extend(omissions);
        return Err(Error::new(message.join("; "))
            .hint("List them under a heading \"Acceptance criteria\"."));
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

/// The criteria that the user gave for this run.
pub fn given(settings: &Settings, warnings: &mut Vec<String>) -> Result<Vec<String>> {
    let mut criteria = from_values(&settings.criteria, warnings);
    if let Some(path) = &settings.criteria_file {
        criteria.extend(from_file(path, settings.max_file_bytes, warnings)?);
    }
    Ok(criteria)
}
