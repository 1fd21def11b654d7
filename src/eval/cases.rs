//! Cases to review: a file of mined ones, or the bundled suite.
//!
//! docs/development.md describes the format of the files in `suite/`.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::system::files;

const VERSION: u32 = 1;
/// How far from a label a finding still counts.
const NEAR: u32 = 3;

const LANGUAGES: [&str; 5] = [
    include_str!("../../suite/python.txt"),
    include_str!("../../suite/javascript.txt"),
    include_str!("../../suite/go.txt"),
    include_str!("../../suite/c.txt"),
    include_str!("../../suite/rust.txt"),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Label {
    pub file: String,
    pub line: u32,
}

/// A commit to review, and the lines in it that are known to be faulty.
#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub commit: String,
    /// Empty for a clean case. Required, so that a misspelt key cannot make a bug look clean.
    pub labels: Vec<Label>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed_by: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseFile {
    version: u32,
    pub cases: Vec<Case>,
}

impl Label {
    pub fn new(file: &str, line: u32) -> Self {
        let file = file.to_owned();
        Self { file, line }
    }
}

impl Case {
    pub fn is_buggy(&self) -> bool {
        !self.labels.is_empty()
    }

    pub fn is_hit_by(&self, file: &str, line: u32) -> bool {
        self.labels
            .iter()
            .any(|label| label.file == file && label.line.abs_diff(line) <= NEAR)
    }
}

impl CaseFile {
    pub fn new(cases: Vec<Case>) -> Self {
        Self {
            version: VERSION,
            cases,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let hint = |error: Error| error.hint("`diff-review eval mine --out FILE` writes one.");
        let shown = path.display();
        let text = files::read_text(path, 64 << 20).map_err(hint)?;
        let file: Self = serde_json::from_str(&text)
            .context(format_args!("{shown} is not a file of cases"))
            .map_err(hint)?;
        if file.version > VERSION {
            let message = format!("{shown} was written by a newer diff-review");
            return Err(Error::new(message).hint("Upgrade diff-review."));
        }
        if file.cases.is_empty() {
            return Err(hint(Error::new(format!("{shown} holds no cases"))));
        }
        Ok(file)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut text = serde_json::to_string_pretty(self).context("cannot encode the cases")?;
        text.push('\n');
        files::write_atomically(path, text.as_bytes(), 0o666)
    }
}

/// Commits every case of the suite to `repo`. The ids are the same on every run.
pub fn commit_cases(repo: &Repo) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for pair in pairs() {
        for is_buggy in [true, false] {
            cases.push(pair.commit(repo, is_buggy)?);
        }
    }
    Ok(cases)
}

/// The languages take turns, so that a run that stops early has seen all of them.
fn pairs() -> Vec<Pair> {
    let numbered = |text: &'static str| {
        text.trim_start_matches("== ")
            .split("\n== ")
            .filter_map(Pair::parse)
            .enumerate()
    };
    let mut pairs: Vec<_> = LANGUAGES.into_iter().flat_map(numbered).collect();
    pairs.sort_by_key(|(position, _)| *position);
    pairs.into_iter().map(|(_, pair)| pair).collect()
}

/// A bug and its clean twin.
struct Pair {
    name: &'static str,
    message: &'static str,
    /// Each path and its marked lines. The last file is the test, which a reviewer never sees.
    files: Vec<(&'static str, Vec<MarkedLine<'static>>)>,
}

/// A line of a suite file: two marks, a space, and the code.
struct MarkedLine<'a> {
    /// `+` if the change adds it, `-` if the change removes it.
    change: u8,
    /// `b` if only the bug has it, `t` if only the twin, `!` if both and it is faulty in the bug.
    variant: u8,
    code: &'a str,
}

impl<'a> MarkedLine<'a> {
    fn parse(line: &'a str) -> Self {
        let mark = |at| line.as_bytes().get(at).copied().unwrap_or(b' ');
        Self {
            change: mark(0),
            variant: mark(1),
            code: line.get(3..).unwrap_or_default(),
        }
    }

    fn is_in(&self, is_changed: bool, is_buggy: bool) -> bool {
        let other_side = if is_changed { b'-' } else { b'+' };
        let other_variant = if is_buggy { b't' } else { b'b' };
        self.change != other_side && self.variant != other_variant
    }
}

impl Pair {
    fn parse(text: &'static str) -> Option<Self> {
        let mut sections = text.split("\n-- ");
        let (head, message) = sections.next()?.split_once(": ")?;
        let file = |section: &'static str| {
            let (path, body) = section.split_once('\n')?;
            let lines = body.trim_end().lines().map(MarkedLine::parse).collect();
            Some((path, lines))
        };
        Some(Self {
            name: head.split(' ').next()?,
            message: message.trim(),
            files: sections.filter_map(file).collect(),
        })
    }

    /// Each file's path and text, before or after the change.
    fn files(&self, is_changed: bool, is_buggy: bool) -> Vec<(&str, String)> {
        let mut files = Vec::new();
        for (path, lines) in &self.files {
            let present = lines.iter().filter(|line| line.is_in(is_changed, is_buggy));
            files.push((*path, present.flat_map(|line| [line.code, "\n"]).collect()));
        }
        files
    }

    fn labels(&self) -> Vec<Label> {
        let mut labels = Vec::new();
        for (path, lines) in &self.files {
            for (number, line) in (1..).zip(lines.iter().filter(|line| line.is_in(true, true))) {
                if line.change == b'+' && matches!(line.variant, b'b' | b'!') {
                    labels.push(Label::new(path, number));
                }
            }
        }
        labels
    }

    fn commit(&self, repo: &Repo, is_buggy: bool) -> Result<Case> {
        let [before, after] = [false, true].map(|is_changed| {
            let mut files = self.files(is_changed, is_buggy);
            let _test = files.pop();
            files
        });
        let base = repo.commit_files(None, &before, "Start")?;
        let head = repo.commit_files(Some(base), &after, self.message)?;
        let variant = if is_buggy { "bug" } else { "twin" };
        Ok(Case {
            id: format!("{}/{variant}", self.name),
            commit: head.to_string(),
            labels: if is_buggy { self.labels() } else { Vec::new() },
            fixed_by: Vec::new(),
        })
    }
}

#[cfg(test)]
#[path = "cases_tests.rs"]
mod tests;
