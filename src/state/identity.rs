//! Tells a renamed branch from a new one, and a new one from its merged namesake.

use serde::{Deserialize, Serialize};

use crate::git::{ChangeSet, Oid, Repo, Snapshot};

/// Enough to recognise a squash merge.
const SAMPLED_FILES: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The branch's tip when its state was last used.
    pub(super) tip: String,
    /// The reflog entry that created the branch.
    pub(super) birth: String,
    /// The last commit that was reviewed.
    pub(super) reviewed: String,
    /// Some of the paths that it changed, each with its blob.
    pub(super) contents: Vec<(String, String)>,
}

/// A branch as git has it now.
pub struct LiveBranch<'a> {
    repo: &'a Repo,
    base: Option<Oid>,
    tip: Option<Oid>,
    birth: String,
    earlier_tips: Vec<String>,
    earlier_names: Vec<String>,
}

impl Identity {
    pub fn note_reviewed(&mut self, head: Oid, change: &ChangeSet) {
        let edited = change
            .reviewable()
            .filter_map(|file| Some((file.path.clone(), file.new?.id.to_string())));
        self.reviewed = head.to_string();
        self.contents = edited.take(SAMPLED_FILES).collect();
    }
}

impl<'a> LiveBranch<'a> {
    pub fn read(repo: &'a Repo, name: &str, base: Option<Oid>) -> Self {
        let log = repo.reflog(name);
        let birth = match log.last() {
            Some(first) if first.message.starts_with("branch: Created") => {
                format!("{} {}", first.commit, first.time)
            }
            _ => String::new(),
        };
        Self {
            repo,
            base,
            tip: repo.branch_tip(name),
            birth,
            earlier_names: log
                .iter()
                .filter_map(|entry| renamed_from(&entry.message))
                .collect(),
            earlier_tips: log.into_iter().map(|entry| entry.commit).collect(),
        }
    }

    /// Whether the state that is stored under this branch's name is this branch's.
    pub fn owns(&self, stored: &Identity) -> bool {
        !self.has_merged(stored) && (self.has_same_reflog(stored) || self.continues(stored))
    }

    /// Whether this branch goes on from one that is stored under another name.
    pub fn succeeds(&self, name: &str, stored: &Identity) -> bool {
        let had_that_name = self.earlier_names.iter().any(|earlier| earlier == name);
        let was_renamed = had_that_name && self.has_same_reflog(stored);
        let replaces_it = || self.repo.branch_tip(name).is_none() && self.continues(stored);
        (was_renamed || replaces_it()) && !self.has_merged(stored)
    }

    pub fn update(&self, stored: &mut Identity) {
        stored.birth = self.birth.clone();
        stored.tip = self.tip.map(|tip| tip.to_string()).unwrap_or_default();
    }

    fn has_merged(&self, stored: &Identity) -> bool {
        let Some(base) = self.base else { return false };
        let Ok(files) = Snapshot::of_commit(self.repo, Some(base)) else {
            return false;
        };
        let is_in_base = |(path, blob): &(String, String)| match files.entry(path) {
            Ok(Some(entry)) => entry.id.to_string() == *blob,
            _ => false,
        };
        let reviewed = self.repo.known_commit(&stored.reviewed);
        let was_merged = reviewed.is_some_and(|commit| self.repo.is_ancestor(commit, base));
        let was_squashed = !stored.contents.is_empty() && stored.contents.iter().all(is_in_base);
        // A merge that has not been pushed has not been through the gate.
        (was_merged || was_squashed) && self.repo.is_shared(base)
    }

    /// The branch holds commits of the stored one's that the base lacks.
    fn continues(&self, stored: &Identity) -> bool {
        let (Some(then), Some(now), Some(base)) =
            (self.repo.known_commit(&stored.tip), self.tip, self.base)
        else {
            return false;
        };
        self.repo.is_ancestor(then, now) && !self.repo.is_ancestor(then, base)
    }

    fn has_same_reflog(&self, stored: &Identity) -> bool {
        if self.birth.is_empty() || stored.tip.is_empty() {
            return true;
        }
        self.birth == stored.birth && self.earlier_tips.contains(&stored.tip)
    }
}

fn renamed_from(message: &str) -> Option<String> {
    let names = message.strip_prefix("Branch: renamed refs/heads/")?;
    let (old_name, _) = names.split_once(' ')?;
    Some(old_name.to_owned())
}
