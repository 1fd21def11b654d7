//! What `check` and `find_again` share: the opened files, and the place and id that quotes give.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::quote::squash;
use super::source::SourceFile;
use crate::domain::{Evidence, Finding, Side};
use crate::git::Sign;
use crate::system::parallel::lock;
use crate::text::digest;
use crate::tools::Workspace;

/// The error tells the model why the file cannot be read.
type Opened = Result<Arc<SourceFile>, String>;

#[derive(PartialEq, Eq, Hash)]
struct FileKey {
    written_path: String,
    is_old: bool,
}

pub(super) struct Place {
    pub id: String,
    pub file: String,
    pub line: u32,
}

pub struct Grounder<'a> {
    pub workspace: Workspace<'a>,
    opened: Mutex<HashMap<FileKey, Opened>>,
}

impl<'a> Grounder<'a> {
    pub fn new(workspace: Workspace<'a>) -> Self {
        Self {
            workspace,
            opened: Mutex::default(),
        }
    }

    pub(super) fn open(&self, written: &str, side: Side) -> Opened {
        let key = FileKey {
            written_path: written.to_owned(),
            is_old: side == Side::Old,
        };
        let read = || {
            let (path, text) = self.workspace.open(written, side)?;
            Ok(Arc::new(SourceFile::new(path, side, text)))
        };
        lock(&self.opened).entry(key).or_insert_with(read).clone()
    }

    pub(super) fn is_in_change(&self, evidence: &Evidence) -> bool {
        self.workspace.change.file(&evidence.file).is_some()
    }

    /// Whether the change removes any line of this old-side evidence.
    pub(super) fn is_removed(&self, old: &Evidence) -> bool {
        let Some(file) = self.workspace.change.file(&old.file) else {
            return false;
        };
        if file.new.is_none() {
            return true;
        }
        let quoted = old.line..=old.end_line;
        file.lines()
            .any(|line| line.sign == Sign::Removed && quoted.contains(&line.old))
    }

    /// The same claim on other quotes, with the file, line and id that follow from them.
    pub fn with_evidence(
        &self,
        finding: &Finding,
        evidence: Vec<Evidence>,
        line_in_quote: u32,
    ) -> Option<Finding> {
        let Place { id, file, line } = self.place_of(&evidence, line_in_quote)?;
        Some(Finding {
            id,
            file,
            line,
            evidence,
            line_in_quote,
            ..finding.clone().unjudged()
        })
    }

    /// The first quote gives the place. Removed code is shown where it used to be.
    pub(super) fn place_of(&self, evidence: &[Evidence], line_in_quote: u32) -> Option<Place> {
        let anchor = evidence.first()?;
        let opened = self.open(&anchor.file, anchor.side).ok()?;
        let quoted_line = anchor
            .line
            .saturating_add(line_in_quote)
            .min(anchor.end_line);
        let mut file = anchor.file.clone();
        let mut line = quoted_line;
        if anchor.side == Side::Old
            && let Some(changed) = self.workspace.change.file(&anchor.file)
            && changed.new.is_some()
        {
            let length = self
                .open(&changed.path, Side::New)
                .map_or(1, |new| new.text.line_count());
            file = changed.path.clone();
            line = changed.new_line_for(quoted_line).min(length).max(1);
        }
        let text = squash(opened.text.line(quoted_line)?);
        let copy = opened.text.copies_before(quoted_line).to_string();
        let side = if anchor.side == Side::Old {
            "old"
        } else {
            "new"
        };
        let id = digest::short([&file, &text, &copy, side]);
        Some(Place { id, file, line })
    }
}
