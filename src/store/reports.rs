//! Each branch's last report, for `show`. The names in quotes are released.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::{self, Content};
use super::key::Key;
use crate::domain::{Criterion, Discarded, FileStatus, Judged, Usage, Verdict};
use crate::error::Result;
use crate::gate::HumanDecision;

/// All of a report that can be printed.
#[derive(Serialize, Deserialize)]
pub struct SavedReport {
    /// When the review began, written like the time of a decision.
    pub started: String,
    pub verdict: Verdict,
    pub label: String,
    pub base: Option<String>,
    pub head: Option<String>,
    pub round: usize,
    pub cached: bool,
    #[serde(default)]
    pub is_deferred: bool,
    pub error: Option<String>,
    pub hint: Option<String>,
    pub findings: Vec<Judged>,
    pub fixed: Vec<Judged>,
    pub discarded: Vec<Discarded>,
    pub checked: Vec<String>,
    pub criteria: Vec<Criterion>,
    pub files: Vec<FileStatus>,
    pub warnings: Vec<String>,
    pub usage: Usage,
    pub models: Vec<String>,
    pub seconds: f64,
    pub sign_off: Option<HumanDecision>,
    pub changed_since_hand_off: bool,
    /// `None` in a file of an earlier release.
    pub seen: Option<Seen>,
}

/// What a branch's author has been shown. It changes a report's words, never its verdict.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    /// The ids of the findings that a push has shown, oldest first.
    pub at_pushes: Vec<String>,
    /// The first ids of the blockers that only a background review has reported.
    pub only_ahead: Vec<String>,
    /// A background review has asked a model since the last report that anyone saw.
    pub was_reviewed_ahead: bool,
}

pub struct Reports {
    pub(super) folder: PathBuf,
}

impl Reports {
    fn path(&self, branch: &str) -> PathBuf {
        let key = Key::new([branch]);
        self.folder.join(format!("{}.json", key.as_str()))
    }

    /// Every push waits for this, and a review can make it again, so the disk is not waited for.
    pub fn put(&self, branch: &str, report: &SavedReport) -> Result<()> {
        let path = self.path(branch);
        match file::read::<SavedReport>(&path)? {
            Content::Newer => Ok(()),
            Content::Found(_) if report.verdict == Verdict::NothingToReview => Ok(()),
            _ => file::write_cache(&path, report),
        }
    }

    pub fn of_branch(&self, branch: &str) -> Result<Option<SavedReport>> {
        read(&self.path(branch))
    }

    /// The newest report of this commit, under any branch's name.
    pub fn of_head(&self, head: &str) -> Result<Option<SavedReport>> {
        let mut found = Vec::new();
        let mut unreadable = None;
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let path = entry.path();
            if path.extension().is_none_or(|ending| ending != "json") {
                continue;
            }
            match read(&path) {
                Ok(report) => found.extend(report.filter(|it| it.head.as_deref() == Some(head))),
                Err(error) => unreadable = Some(error),
            }
        }
        found.sort_by_key(|it| (it.verdict != Verdict::NothingToReview, it.started.clone()));
        match (found.pop(), unreadable) {
            // It may have been the one.
            (None, Some(error)) => Err(error),
            (newest, _) => Ok(newest),
        }
    }
}

fn read(path: &Path) -> Result<Option<SavedReport>> {
    match file::read(path)? {
        Content::Found(report) => Ok(Some(report)),
        Content::Absent => Ok(None),
        Content::Newer => Err(file::from_newer_release(path)),
        Content::Damaged(cause) => {
            Err(file::damaged(path, &cause).hint("Run `diff-review` to make the report again."))
        }
    }
}
