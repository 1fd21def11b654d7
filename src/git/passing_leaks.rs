//! Secrets that one commit adds and a later one removes. The diff hides them, but a push would not.

use std::collections::HashSet;

use git2::Oid;

use super::change::ChangeSet;
use super::range::Range;
use super::repo::Repo;
use super::snapshot::Snapshot;
use super::{renames, tree_diff};
use crate::error::Result;
use crate::secrets::{self, HeldSecrets, Leak};

pub struct PassingLeak {
    pub commit: Oid,
    pub path: String,
    pub leak: Leak,
}

impl Repo {
    /// Only from the commits that are still to be pushed, since for the others it is too late.
    pub fn passing_leaks(&self, range: &Range, change: &ChangeSet) -> Result<Vec<PassingLeak>> {
        let leaks = change.files.iter().flat_map(|file| &file.leaks);
        let mut known: HashSet<_> = leaks.map(|leak| leak.fingerprint.clone()).collect();
        let last = range.new_side(self);
        let mut found = Vec::new();
        for commit in range.unpushed_commits(self)? {
            for passing in self.leaks_in_replaced_files(commit, &last)? {
                let is_out = match &range.pushed {
                    Some(pushed) => self.is_on_remote(commit, &[&pushed.remote])?,
                    None => false,
                };
                if !is_out && known.insert(passing.leak.fingerprint.clone()) {
                    found.push(passing);
                }
            }
        }
        if let Some(first) = found.first() {
            let held = self.old_secrets(change.old_tree, &change.files, &first.path)?;
            found.retain(|passing| !held.contains(&passing.leak));
        }
        Ok(found)
    }

    /// What `commit` adds to files that are otherwise in `last`. A merge adds what no parent had.
    fn leaks_in_replaced_files(&self, commit: Oid, last: &Snapshot) -> Result<Vec<PassingLeak>> {
        let parents = self.parents_of(commit)?;
        let before = Snapshot::of_commit(self, parents.first().copied())?;
        let differences = tree_diff::compare(self, before.tree, Some(self.tree_of(commit)?))?;
        let (deltas, _) = renames::detect(self.objects(), differences)?;
        let mut found = Vec::new();
        for delta in deltas {
            if delta.new == last.entry(&delta.path)? {
                continue;
            }
            let (Some(old), Some(new)) = (self.small_text(delta.old)?, self.small_text(delta.new)?)
            else {
                continue;
            };
            let mut leaks = secrets::added_leaks(&delta.path, &old, &new);
            for parent in parents.iter().skip(1) {
                if !leaks.is_empty() {
                    let merged_in = self.secrets_in(*parent, &delta.path)?;
                    leaks.retain(|leak| !merged_in.contains(leak));
                }
            }
            for leak in leaks {
                let path = delta.path.clone();
                found.push(PassingLeak { commit, path, leak });
            }
        }
        Ok(found)
    }

    pub fn secrets_in(&self, commit: Oid, path: &str) -> Result<HeldSecrets> {
        let entry = Snapshot::of_commit(self, Some(commit))?.entry(path)?;
        let mut held = HeldSecrets::default();
        held.add_file(path, &self.small_text(entry)?.unwrap_or_default());
        Ok(held)
    }
}
