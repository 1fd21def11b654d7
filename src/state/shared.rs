//! The dismissals that a team commits: a YAML list that people read, review and edit.
//!
//! The names of an entry's fields are released: never change one.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::domain::{ChangeMark, Evidence, Finding, Severity, Side};
use crate::error::{Context, Error, Result};
use crate::gate::{Action, HumanDecision};
use crate::git::{DISMISSALS_FILE, Snapshot};
use crate::secrets;
use crate::system::files;
use crate::text::{fold, loose};

pub const SHARED_FILE: &str = DISMISSALS_FILE;

const HEADER: &str = "\
# Findings that diff-review does not raise again while their quoted code stands.
# An entry counts once it is on the base branch. Delete it to take it back.
";

/// A missing or empty file has no entries.
pub fn read_shared(files: &Snapshot, limit: usize) -> Result<Vec<HumanDecision>> {
    // A link's target has another name, under which a model could read it.
    if files.entry(SHARED_FILE)?.is_some_and(|it| !it.is_file()) {
        return Err(Error::new(format!("{SHARED_FILE} is not a regular file")));
    }
    parse(&files.settings_text(SHARED_FILE, limit)?.unwrap_or_default())
}

/// Adds the dismissed findings among `decisions` to the file in the working tree, and keeps what
/// it holds byte for byte. On an error nothing has changed.
pub fn share(work_dir: &Path, decisions: &[HumanDecision]) -> Result<PathBuf> {
    let path = work_dir.join(SHARED_FILE);
    let mut places = path.ancestors().take_while(|place| *place != work_dir);
    if let Some(link) = places.find(|place| place.is_symlink()) {
        let message = format!("{} is a symlink, so it is not written to", link.display());
        return Err(Error::new(message));
    }
    let before = match std::fs::read_to_string(&path) {
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => HEADER.to_owned(),
        other => other.context(format_args!("cannot read {SHARED_FILE}"))?,
    };

    let mut all = parse(&before)?;
    let known = all.len();
    for entry in decisions.iter().filter_map(to_entry) {
        add_distinct(&mut all, from_entry(&entry).map_err(Error::new)?);
    }
    if all.len() == known {
        return Ok(path);
    }

    let after = appended(&before, all[known..].iter().filter_map(to_entry))?;
    if !parse(&after).is_ok_and(|read| read.iter().map(identity).eq(all.iter().map(identity))) {
        let error = Error::new(format!("cannot add to the end of {SHARED_FILE}"));
        return Err(error.hint("Write it as one list, with `- ` before each entry."));
    }
    files::write_atomically(&path, after.as_bytes(), 0o666)?;
    Ok(path)
}

fn parse(text: &str) -> Result<Vec<HumanDecision>> {
    let document = serde_yaml::from_str(text.trim_start_matches('\u{feff}'));
    let entries = match document.context(format_args!("{SHARED_FILE} is not valid YAML"))? {
        Value::Null => Vec::new(),
        Value::Array(entries) => entries,
        _ => return Err(Error::new(format!("{SHARED_FILE} is not a list"))),
    };
    let mut decisions = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        let broken = |fault| Error::new(format!("{SHARED_FILE}: entry {number} has {fault}"));
        add_distinct(&mut decisions, from_entry(entry).map_err(broken)?);
    }
    Ok(decisions)
}

fn add_distinct(all: &mut Vec<HumanDecision>, new: HumanDecision) {
    if !all.iter().any(|known| identity(known) == identity(&new)) {
        all.push(new);
    }
}

/// The id is not enough: it stays when a neighbouring line changes, which ends the dismissal.
fn identity(decision: &HumanDecision) -> Option<(&str, Severity, &str, usize)> {
    let Action::DismissFinding(finding) = &decision.action else {
        return None;
    };
    let first = finding.evidence.first()?;
    Some((&finding.id, finding.severity, &first.quote, first.copies))
}

/// `before` with `entries` at its end, in its own indentation and line ends.
fn appended(before: &str, entries: impl Iterator<Item = Value>) -> Result<String> {
    let crlf = before.contains("\r\n");
    let line_end = if crlf { "\r\n" } else { "\n" };
    let mut lines = before.trim_start_matches('\u{feff}').lines();
    let first_item = lines.find(|line| line.split_whitespace().next() == Some("-"));
    let (indent, _) = first_item
        .and_then(|it| it.split_once('-'))
        .unwrap_or_default();

    // Nothing can follow the empty list's brackets.
    let mut text: String = before
        .split_inclusive('\n')
        .filter(|line| line.trim_start_matches('\u{feff}').trim_end() != "[]")
        .collect();
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(line_end);
    }
    for entry in entries {
        let yaml = serde_yaml::to_string(&[entry]).context("cannot encode a dismissal")?;
        if !text.is_empty() {
            text.push_str(line_end);
        }
        for line in yaml.lines() {
            text.extend([indent, line, line_end]);
        }
    }
    Ok(text)
}

/// `None` unless the decision dismisses a finding.
fn to_entry(decision: &HumanDecision) -> Option<Value> {
    let Action::DismissFinding(finding) = &decision.action else {
        return None;
    };
    // A secret is known by its id alone. Other evidence comes from masked text.
    let evidence = finding.evidence.iter().filter(|_| !finding.is_secret);
    let quotes = evidence.map(|quote| {
        without_defaults(json!({
            "file": quote.file,
            "line": quote.line,
            "side": (quote.side == Side::Old).then_some("old"),
            "copies": quote.copies.max(1),
            "neighbours": quote.neighbours,
            "text": quote.quote.trim_end(),
        }))
    });
    Some(without_defaults(json!({
        "id": finding.id,
        "file": finding.file,
        "line": finding.line,
        "severity": finding.severity,
        "title": secrets::mask(&finding.title).trim_end(),
        "reason": secrets::mask(&decision.why).trim_end(),
        "who": secrets::mask(&decision.who).trim_end(),
        "when": decision.when,
        "commit": decision.change.head,
        "secret": finding.is_secret,
        "spared": decision.spared,
        "line_in_quote": Some(finding.line_in_quote).filter(|line| *line > 0),
        "quotes": quotes.collect::<Vec<_>>(),
    })))
}

fn without_defaults(mut object: Value) -> Value {
    let defaults = [Value::Null, json!(false), json!(""), json!([])];
    if let Value::Object(fields) = &mut object {
        fields.retain(|_, value| !defaults.contains(value));
    }
    object
}

/// People edit the file, so it is read loosely. The error follows "entry 3 has" in a message.
fn from_entry(entry: &Value) -> Result<HumanDecision, &'static str> {
    let optional = |name| loose::text(entry, &[name]).unwrap_or_default();
    // `loose` matches a name of two letters only as it is spelled.
    let id = loose::text(entry, &["id", "Id", "ID"]).ok_or("no `id`")?;
    let mut finding = Finding {
        id: id.to_lowercase(),
        file: loose::text(entry, &["file"]).ok_or("no `file`")?,
        line: loose::number(entry, &["line"]).unwrap_or(1),
        // An entry without a severity covers every one.
        severity: match fold(&optional("severity")).as_str() {
            "" | "blocker" => Severity::Blocker,
            "shouldfix" => Severity::ShouldFix,
            "nit" => Severity::Nit,
            _ => return Err("a `severity` that is not blocker, should-fix or nit"),
        },
        title: optional("title"),
        line_in_quote: loose::number(entry, &["line_in_quote"]).unwrap_or(0),
        is_secret: loose::is_on(entry, &["secret"]),
        ..Finding::default()
    };

    let mut quotes = loose::list(entry, &["quotes"]);
    match (quotes.is_empty(), finding.is_secret) {
        (true, false) => return Err("no `quotes`"),
        // A finding always has evidence.
        (true, true) => quotes.push(json!({"text": "[masked]"})),
        (false, _) => {}
    }
    for quote in &quotes {
        finding.evidence.push(from_quote(quote, &finding)?);
    }
    Ok(HumanDecision {
        action: Action::DismissFinding(Box::new(finding)),
        who: optional("who"),
        when: optional("when"),
        why: optional("reason"),
        change: ChangeMark::of_head(&optional("commit")),
        spared: texts(entry, "spared"),
        ..HumanDecision::default()
    })
}

/// A quote that names no file or line has the finding's.
fn from_quote(quote: &Value, finding: &Finding) -> Result<Evidence, &'static str> {
    let text = loose::text(quote, &["text"]).ok_or("a quote without `text`")?;
    let text = text.trim_end();
    let line = loose::number(quote, &["line"])
        .unwrap_or(finding.line)
        .max(1);
    Ok(Evidence {
        file: loose::text(quote, &["file"]).unwrap_or_else(|| finding.file.clone()),
        line,
        end_line: line.saturating_add(text.matches('\n').count() as u32),
        quote: text.to_owned(),
        side: match fold(&loose::text(quote, &["side"]).unwrap_or_default()).as_str() {
            "" | "new" => Side::New,
            "old" => Side::Old,
            _ => return Err("a `side` that is neither new nor old"),
        },
        copies: loose::number(quote, &["copies"]).unwrap_or(1).max(1) as usize,
        neighbours: texts(quote, "neighbours"),
    })
}

fn texts(object: &Value, name: &str) -> Vec<String> {
    let items = loose::list(object, &[name]);
    items.iter().map(loose::as_text).collect()
}

#[cfg(test)]
#[path = "shared_tests.rs"]
mod tests;
