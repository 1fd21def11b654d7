//! A folder with one file for each branch.

use std::fs::File;
use std::path::PathBuf;
use std::time::Duration;

use super::branch::Branch;
use super::file::{self, Content};
use super::identity::LiveBranch;
use super::lock::lock;
use crate::error::Result;
use crate::gate::State;
use crate::git::{Oid, Repo};
use crate::progress::Silent;
use crate::text::digest;

/// Stands in for a branch on a detached `HEAD`; git allows no branch of this name.
pub const DETACHED: &str = "HEAD";
/// Nobody holds a branch's lock while a model answers.
const LOCK_WAIT: Duration = Duration::from_secs(60);

pub struct Branches<'a> {
    repo: &'a Repo,
    pub(super) folder: PathBuf,
}

/// A branch's state, which no other process changes while this lives.
pub struct LockedBranch {
    pub branch: Branch,
    path: PathBuf,
    /// The file of a vanished branch whose state this one took over.
    adopted_from: Option<PathBuf>,
    _lock: File,
}

impl<'a> Branches<'a> {
    pub(super) fn new(repo: &'a Repo, folder: PathBuf) -> Self {
        Self { repo, folder }
    }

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

    /// Takes the criteria of a file of format version 1, unless the branch has newer ones.
    pub(super) fn keep_criteria_of(&self, old: &Branch) -> Result<()> {
        let path = self.path(&old.name);
        if old.criteria.is_empty() || path.exists() {
            return Ok(());
        }
        let kept = Branch {
            name: old.name.clone(),
            identity: old.identity.clone(),
            criteria: old.criteria.clone(),
            ..Branch::default()
        };
        file::write(&path, &kept)
    }

    /// Reads without waiting or writing. `base` tells a new branch from a merged namesake.
    pub fn peek(&self, branch: Option<&str>, base: Option<Oid>) -> Result<Branch> {
        let name = branch.unwrap_or(DETACHED);
        let damaged = |cause: &str| Err(file::damaged(&self.path(name), cause));
        let mut state = self.load(name, base, damaged)?;
        state.name = name.to_owned();
        Ok(state)
    }

    pub fn lock(&self, branch: Option<&str>, base: Option<Oid>) -> Result<LockedBranch> {
        let name = branch.unwrap_or(DETACHED);
        let path = self.path(name);
        let lock = lock(&path.with_extension("lock"), LOCK_WAIT, &Silent)?;
        let mut state = self.load(name, base, |cause| self.start_over(name, cause))?;
        let mut adopted_from = None;
        if !state.name.is_empty() && state.name != name {
            adopted_from = Some(self.path(&state.name));
        }
        state.name = name.to_owned();
        Ok(LockedBranch {
            branch: state,
            path,
            adopted_from,
            _lock: lock,
        })
    }

    /// The state that a branch goes on from: its own, a vanished branch's, or a fresh one.
    fn load(
        &self,
        name: &str,
        base: Option<Oid>,
        on_damage: impl FnOnce(&str) -> Result<Branch>,
    ) -> Result<Branch> {
        let path = self.path(name);
        let stored = match file::read::<Branch>(&path)? {
            Content::Absent => None,
            Content::Found(state) => Some(Branch {
                name: name.to_owned(),
                ..state
            }),
            Content::Damaged(cause) => return on_damage(&cause),
            Content::Newer => return Err(file::from_newer_release(&path)),
        };
        let live = LiveBranch::read(self.repo, name, base);
        let mut state = match stored {
            Some(own) if live.owns(&own.identity) => own,
            namesake => {
                let mut others = self.all().into_iter();
                let adopted = others.find(|other| live.succeeds(&other.name, &other.identity));
                adopted.unwrap_or_else(|| namesake.unwrap_or_default().fresh_start())
            }
        };
        live.update(&mut state.identity);
        Ok(state)
    }

    /// Always fails, so that the run which finds the damage is no approval.
    fn start_over(&self, name: &str, cause: &str) -> Result<Branch> {
        let path = self.path(name);
        let aside = file::set_aside(&path)?.display().to_string();
        let state = Branch {
            name: name.to_owned(),
            state: State {
                damage: Some(aside.clone()),
                ..State::default()
            },
            ..Branch::default()
        };
        file::write(&path, &state)?;
        Err(file::kept_aside(cause, &aside))
    }

    fn all(&self) -> Vec<Branch> {
        let mut states = Vec::new();
        let Ok(entries) = self.folder.read_dir() else {
            return states;
        };
        for path in entries.flatten().map(|entry| entry.path()) {
            if path.extension().is_some_and(|ending| ending == "json")
                && let Ok(Content::Found(state)) = file::read(&path)
            {
                states.push(state);
            }
        }
        states
    }
}

impl LockedBranch {
    pub fn save(&mut self) -> Result<()> {
        let is_stored =
            matches!(file::read(&self.path), Ok(Content::Found(it)) if self.branch == it);
        if !is_stored {
            file::write(&self.path, &self.branch)?;
        }
        if let Some(path) = self.adopted_from.take() {
            // Left behind, it could only be adopted a second time.
            drop(std::fs::remove_file(path));
        }
        Ok(())
    }
}
