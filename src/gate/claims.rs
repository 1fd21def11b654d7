//! All that is said about one change. The gate's steps sort it into what stands and what does not.

use serde::{Deserialize, Serialize};

use crate::domain::{Criterion, Discarded, FileStatus, Finding};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Claims {
    pub findings: Vec<Finding>,
    pub criteria: Vec<Criterion>,
    pub discarded: Vec<Discarded>,
    /// What the reviewers say that they verified.
    pub checked: Vec<String>,
    /// Earlier blockers whose quoted code has changed. A challenge says whether each still holds.
    #[serde(skip)]
    pub moved: Vec<Finding>,
    /// Earlier blockers that this change cleared.
    pub fixed: Vec<Finding>,
    pub files: Vec<FileStatus>,
    /// The change has a file that a model can read.
    #[serde(skip)]
    pub has_reviewable_files: bool,
    /// Some part of the review failed.
    #[serde(skip)]
    pub has_failure: bool,
    pub warnings: Vec<String>,
}

impl Claims {
    /// Worst first.
    pub(super) fn sort(&mut self) {
        self.findings
            .sort_by_key(|it| (it.severity, it.file.clone(), it.line));
    }

    /// Removes the finding with this id, and returns it.
    pub(super) fn take_finding(&mut self, id: &str) -> Option<Finding> {
        let position = self.findings.iter().position(|finding| finding.id == id)?;
        Some(self.findings.remove(position))
    }
}
