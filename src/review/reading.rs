//! What one model context made of some files, and for how long that holds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::dialogue::Record;
use super::view::View;
use crate::domain::{Lookup, Opinion};
use std::time::Duration;

/// Enough for a branch, its working tree and a branch or two on top of it.
const MOST_VERSIONS: usize = 4;

#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    pub opinion: Opinion,
    /// The timeout of the run, if it was hurried.
    hurried_within: Option<Duration>,
    /// The states of the range for which it is known to hold, newest first.
    versions: Vec<Version>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Version {
    start_tree: String,
    /// By path, the digest of each patch of the range.
    patches: BTreeMap<String, String>,
    lines_read: Vec<Lookup>,
}

impl Reading {
    pub fn new(mut opinion: Opinion, record: Record, view: &View) -> Self {
        opinion.notes = record.notes;
        Self {
            opinion,
            hurried_within: record.was_hurried.then_some(view.timeout),
            versions: vec![Version::of(view, record.lookups)],
        }
    }

    /// Whether it was hurried, and this run has more time.
    pub fn lacked_time(&self, view: &View) -> bool {
        self.hurried_within
            .is_some_and(|timeout| timeout < view.timeout)
    }

    /// Whether it was made for the very range that `view` has, or has been refreshed for it.
    pub fn is_current(&self, view: &View) -> bool {
        let mut versions = self.versions.iter();
        versions.any(|it| it.start_tree == view.start_tree && it.patches == view.patches)
    }

    /// Whether it was first made for these patches, so that its stray claims are about them.
    pub fn was_made_for(&self, view: &View) -> bool {
        self.versions
            .last()
            .is_some_and(|it| it.patches == view.patches)
    }

    /// The reading as of the present range, if all that it read is the same or is `shown_now`.
    pub fn holding(mut self, view: &View, shown_now: &BTreeSet<String>) -> Option<Self> {
        if self.lacked_time(view) {
            return None;
        }
        if self.is_current(view) {
            return Some(self);
        }
        let mut versions = self.versions.iter();
        let lines_read = versions.find_map(|it| it.lines_read_now(view, shown_now))?;
        self.versions.insert(0, Version::of(view, lines_read));
        // The first version stays, because the others only stand on it.
        if self.versions.len() > MOST_VERSIONS {
            self.versions.remove(MOST_VERSIONS - 1);
        }
        Some(self)
    }
}

impl Version {
    fn of(view: &View, lines_read: Vec<Lookup>) -> Self {
        Self {
            start_tree: view.start_tree.clone(),
            patches: view.patches.clone(),
            lines_read,
        }
    }

    fn lines_read_now(&self, view: &View, shown_now: &BTreeSet<String>) -> Option<Vec<Lookup>> {
        if self.start_tree == view.start_tree {
            let paths = self.patches.keys().chain(view.patches.keys());
            let edited = paths.filter(|path| self.patches.get(*path) != view.patches.get(*path));
            let unseen: Vec<_> = edited.filter(|path| !shown_now.contains(*path)).collect();
            if unseen.is_empty() {
                let refreshed = self.lines_read.iter().map(|it| view.refreshed(it));
                return Some(refreshed.flatten().collect());
            }
            // It was judged beside a patch that has since been taken back, with nobody looking.
            let is_skipped =
                |path: &str| view.change().file(path).is_some_and(|it| it.skip.is_some());
            if unseen
                .iter()
                .any(|path| self.patches.contains_key(*path) && !is_skipped(path))
            {
                return None;
            }
        }
        view.all_hold(&self.lines_read)
            .then(|| self.lines_read.clone())
    }
}
