//! One file for each branch: its criteria, and in CI all of the gate's state about it.

use std::fs::File;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::file::{self, Content};
use crate::error::Result;
use crate::gate::{Action, CaseState, Event, State, Work};
use crate::git::{ChangeSet, Oid, Repo, Snapshot};
use crate::text::digest;

/// Stands in for a branch on a detached `HEAD`; git allows no branch of this name.
pub const DETACHED: &str = "HEAD";
/// Enough to recognise a squash merge.
const SAMPLED_FILES: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "AnyVersion")]
pub struct Branch {
    #[serde(rename = "branch")]
    pub name: String,
    pub identity: Identity,
    pub criteria: Vec<String>,
    pub state: State,
    /// In CI: the comments whose commands have been read.
    pub handled_comments: Vec<u64>,
    /// In CI: how many jobs have written this state.
    pub jobs: u64,
}

/// In place of `state`, formats 1 and 2 have the fields of one case, and `damaged_copy`.
#[derive(Deserialize)]
struct AnyVersion {
    branch: String,
    identity: Identity,
    criteria: Vec<String>,
    state: Option<State>,
    #[serde(flatten)]
    case: Option<CaseState>,
    damaged_copy: Option<String>,
    handled_comments: Option<Vec<u64>>,
    jobs: Option<u64>,
}

impl TryFrom<AnyVersion> for Branch {
    type Error = &'static str;

    fn try_from(file: AnyVersion) -> Result<Self, Self::Error> {
        let migrated = file.case.map(|case| State {
            damage: file.damaged_copy,
            ..State::of(&Work::named(&file.branch), case)
        });
        Ok(Self {
            state: file.state.or(migrated).ok_or("its rounds cannot be read")?,
            name: file.branch,
            identity: file.identity,
            criteria: file.criteria,
            handled_comments: file.handled_comments.unwrap_or_default(),
            jobs: file.jobs.unwrap_or_default(),
        })
    }
}

impl Branch {
    pub fn case(&self) -> CaseState {
        self.state.case_for(&Work::named(&self.name))
    }

    pub fn record(&mut self, event: Event) {
        self.state.apply(&Work::named(&self.name), event);
    }

    /// Keeps the record of sign-offs and resets, which bind no other change.
    fn afresh(mut self) -> Self {
        let mut decisions = std::mem::take(&mut self.state).decisions;
        decisions.retain(|it| matches!(it.action, Action::SignOff { .. } | Action::Reset));
        self.state.decisions = decisions;
        self.identity = Identity::default();
        self.criteria.clear();
        self
    }
}

/// Tells the branch that a file was written for from a later one of the same name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Identity {
    /// The branch's tip when the file was last used.
    tip: String,
    /// The reflog entry that created the branch.
    birth: String,
    /// The last commit that was reviewed.
    pub(super) reviewed: String,
    /// Some of the paths that it changed, each with its blob.
    contents: Vec<(String, String)>,
}

impl Identity {
    pub fn note_reviewed(&mut self, head: Oid, change: &ChangeSet) {
        let files = change.reviewable();
        let blobs = files.filter_map(|file| Some((file.path.clone(), file.new?.id.to_string())));
        self.reviewed = head.to_string();
        self.contents = blobs.take(SAMPLED_FILES).collect();
    }
}

/// A branch as git has it now.
pub struct LiveBranch<'a> {
    repo: &'a Repo,
    base: Option<Oid>,
    tip: Option<Oid>,
    /// Empty if the reflog does not reach back that far.
    birth: String,
    earlier_tips: Vec<String>,
    earlier_names: Vec<String>,
}

impl<'a> LiveBranch<'a> {
    pub fn read(repo: &'a Repo, name: &str, base: Option<Oid>) -> Self {
        let log = repo.reflog(name);
        let first = log
            .last()
            .filter(|it| it.message.starts_with("branch: Created"));
        let earlier_names = log.iter().filter_map(|entry| {
            let names = entry.message.strip_prefix("Branch: renamed refs/heads/")?;
            names.split(' ').next().map(String::from)
        });
        Self {
            repo,
            base,
            tip: repo.branch_tip(name),
            birth: first.map_or(String::new(), |it| format!("{} {}", it.commit, it.time)),
            earlier_names: earlier_names.collect(),
            earlier_tips: log.into_iter().map(|entry| entry.commit).collect(),
        }
    }

    /// Whether the file under this branch's name was written for it.
    pub fn owns(&self, stored: &Identity) -> bool {
        !self.has_merged(stored) && (self.has_same_reflog(stored) || self.continues(stored))
    }

    /// Whether this branch was renamed from `old`, or goes on with the work of `old`, which is deleted.
    fn succeeds(&self, old: &Branch) -> bool {
        let was_renamed =
            self.earlier_names.contains(&old.name) && self.has_same_reflog(&old.identity);
        let replaces_it =
            || self.repo.branch_tip(&old.name).is_none() && self.continues(&old.identity);
        (was_renamed || replaces_it()) && !self.has_merged(&old.identity)
    }

    fn has_same_reflog(&self, stored: &Identity) -> bool {
        let cannot_tell = self.birth.is_empty() || stored.tip.is_empty();
        cannot_tell || (self.birth == stored.birth && self.earlier_tips.contains(&stored.tip))
    }

    /// In another clone the reflog differs, but the branch still holds its unmerged commits.
    fn continues(&self, stored: &Identity) -> bool {
        let repo = self.repo;
        match [repo.known_commit(&stored.tip), self.tip, self.base] {
            [Some(then), Some(now), Some(base)] => {
                repo.is_ancestor(then, now) && !repo.is_ancestor(then, base)
            }
            _ => false,
        }
    }

    fn has_merged(&self, stored: &Identity) -> bool {
        let Some(base) = self.base else { return false };
        let Ok(files) = Snapshot::of_commit(self.repo, Some(base)) else {
            return false;
        };
        let is_in_base = |(path, blob): &(String, String)| matches!(files.entry(path), Ok(Some(entry)) if entry.id.to_string() == *blob);
        let reviewed = self.repo.known_commit(&stored.reviewed);
        let was_merged = reviewed.is_some_and(|commit| self.repo.is_ancestor(commit, base));
        let was_squashed = !stored.contents.is_empty() && stored.contents.iter().all(is_in_base);
        // A merge that has not been pushed has not been through the gate.
        (was_merged || was_squashed) && self.repo.is_shared(base)
    }
}

pub struct Branches<'a> {
    pub(super) repo: &'a Repo,
    pub(super) folder: PathBuf,
}

impl Branches<'_> {
    pub fn is_unused(&self) -> bool {
        !self.folder.exists()
    }

    /// The hash keeps apart names that differ only in case or in what is left out.
    pub(super) fn path(&self, branch: &str) -> PathBuf {
        let plain = |c: char| if c.is_ascii_alphanumeric() { c } else { '-' };
        let readable: String = branch.chars().map(plain).take(60).collect();
        let name = format!("{readable}-{}.json", digest::short([branch]));
        self.folder.join(name)
    }

    /// Reads without waiting or writing. `base` shows whether the stored branch has been merged.
    pub fn peek(&self, branch: Option<&str>, base: Option<Oid>) -> Result<Branch> {
        let name = branch.unwrap_or(DETACHED);
        let path = self.path(name);
        match file::read(&path)? {
            Content::Absent => Ok(self.continued(name, base, None).0),
            Content::Found(stored) => Ok(self.continued(name, base, Some(stored)).0),
            Content::Newer => Err(file::from_newer_release(&path)),
            Content::Damaged(cause) => Err(file::damaged(&path, &cause)),
        }
    }

    /// Fails once for a damaged file, so that the run which finds it is no approval.
    pub fn lock(&self, branch: Option<&str>, base: Option<Oid>) -> Result<LockedBranch> {
        let name = branch.unwrap_or(DETACHED);
        let path = self.path(name);
        let _lock = file::lock_briefly(&path.with_extension("lock"))?;
        let (branch, renamed_from) = match file::read(&path)? {
            Content::Absent => self.continued(name, base, None),
            Content::Found(stored) => self.continued(name, base, Some(stored)),
            Content::Newer => return Err(file::from_newer_release(&path)),
            Content::Damaged(cause) => {
                let aside = file::set_aside(&path)?;
                let mut fresh = Branch {
                    name: name.to_owned(),
                    ..Branch::default()
                };
                fresh.state.damage = Some(aside.clone());
                file::write(&path, &fresh)?;
                return Err(file::kept_aside(&cause, &aside));
            }
        };
        Ok(LockedBranch {
            branch,
            path,
            renamed_from,
            _lock,
        })
    }

    /// What a branch goes on from: the file under its name, else the one under an earlier name,
    /// whose path is then returned too, else nothing.
    fn continued(
        &self,
        name: &str,
        base: Option<Oid>,
        stored: Option<Branch>,
    ) -> (Branch, Option<PathBuf>) {
        let live = LiveBranch::read(self.repo, name, base);
        let (mut branch, renamed_from) = match stored {
            Some(own) if live.owns(&own.identity) => (own, None),
            of_another_branch => {
                let files = std::fs::read_dir(&self.folder)
                    .into_iter()
                    .flatten()
                    .flatten();
                let paths = files.map(|file| file.path());
                let mut paths =
                    paths.filter(|path| path.extension().is_some_and(|it| it == "json"));
                let renamed = paths.find_map(|path| {
                    let old: Branch = file::read_cache(&path)?;
                    live.succeeds(&old).then_some((old, Some(path)))
                });
                renamed.unwrap_or((of_another_branch.unwrap_or_default().afresh(), None))
            }
        };
        branch.name = name.to_owned();
        branch.identity.tip = live.tip.map(|tip| tip.to_string()).unwrap_or_default();
        branch.identity.birth = live.birth;
        (branch, renamed_from)
    }
}

/// A branch's file, which no other process changes while this lives.
pub struct LockedBranch {
    pub branch: Branch,
    path: PathBuf,
    /// The file under the branch's earlier name, which the first save removes.
    renamed_from: Option<PathBuf>,
    _lock: File,
}

impl LockedBranch {
    pub fn save(&mut self) -> Result<()> {
        if file::read_cache(&self.path).as_ref() != Some(&self.branch) {
            file::write(&self.path, &self.branch)?;
        }
        if let Some(path) = self.renamed_from.take() {
            drop(std::fs::remove_file(path));
        }
        Ok(())
    }
}
