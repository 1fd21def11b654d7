//! The state folder, and what is where in it.

use std::path::PathBuf;

use super::ahead::Ahead;
use super::branch::Branch;
use super::branches::Branches;
use super::journal::{Journal, LockedJournal};
use super::log::Entries;
use super::migrate;
use super::reports::Reports;
use super::results::Results;
use crate::domain::Mark;
use crate::error::{Error, Result};
use crate::gate::{Event, State, Work};
use crate::git::{Oid, Repo};

pub struct Store<'a> {
    repo: &'a Repo,
    folder: PathBuf,
}

impl<'a> Store<'a> {
    pub fn open(repo: &'a Repo, state_dir: Option<PathBuf>) -> Self {
        let folder = state_dir.unwrap_or_else(|| repo.common_dir.join("diff-review"));
        Self { repo, folder }
    }

    pub fn results(&self, replays: bool) -> Results {
        Results::new(Some(self.folder.join("results")), replays)
    }

    pub fn reports(&self) -> Reports {
        let folder = self.folder.join("reports");
        Reports { folder }
    }

    /// The state of each pull request in CI, and what format version 1 kept for each branch.
    pub fn branches(&self) -> Branches<'a> {
        Branches::new(self.repo, self.folder.join("branches"))
    }

    /// Each branch's acceptance criteria.
    pub fn criteria(&self) -> Branches<'a> {
        Branches::new(self.repo, self.folder.join("criteria"))
    }

    pub fn ahead(&self) -> Ahead {
        let folder = self.folder.join("ahead");
        Ahead { folder }
    }

    pub fn hand_off_page(&self, branch: &str) -> PathBuf {
        self.branches().path(branch).with_extension("md")
    }

    /// All that can be read, whatever is damaged.
    pub fn readable_state(&self) -> Result<State> {
        Ok(Journal::read(&self.folder)?.state)
    }

    /// Writes only to migrate, and leaves damage for a review to deal with.
    pub fn peek_state(&self) -> Result<State> {
        let journal = Journal::read(&self.folder)?;
        if let Some(place) = &journal.new_damage {
            return Err(Error::new(format!("the journal is damaged: {place}"))
                .hint("The next review goes on without that line."));
        }
        let pending = migrate::pending(&self.branches().folder, &journal.state);
        if pending.is_empty() {
            return Ok(journal.state);
        }
        for file in &pending {
            file.check()?;
        }
        Ok(self.lock_journal()?.journal.state)
    }

    /// The whole journal, after any migration. Damage is passed over, and left for a review.
    pub fn entries(&self) -> Result<Entries> {
        let has_old_files = self.branches().folder.exists();
        if has_old_files && Journal::read(&self.folder)?.new_damage.is_none() {
            self.peek_state()?;
        }
        Entries::open(&self.folder)
    }

    /// The branch's criteria, after any migration.
    pub fn peek_criteria(&self, branch: Option<&str>, base: Option<Oid>) -> Result<Branch> {
        self.peek_state()?;
        self.criteria().peek(branch, base)
    }

    /// Fails once for each damage, so that the run which finds it is no approval.
    pub fn lock_journal(&self) -> Result<LockedJournal> {
        let mut locked = LockedJournal::open(&self.folder)?;
        if let Some(place) = locked.journal.new_damage.clone() {
            locked.record(&Work::default(), &[Event::Damaged(place.clone())])?;
            let message = format!("a line of the journal is damaged, and is kept in {place}");
            return Err(Error::new(message).hint(
                "A round or a decision in it is lost unless you mend it. \
                 Run again to go on without it.",
            ));
        }
        for file in migrate::pending(&self.branches().folder, &locked.journal.state) {
            file.import(self.repo, &self.criteria(), &mut locked)?;
        }
        locked.checkpoint(|marks| self.are_gone(marks))?;
        Ok(locked)
    }

    /// Git removes a commit some weeks after the last branch has left it.
    fn are_gone(&self, marks: &[Mark]) -> bool {
        let mut commits = marks.iter().filter_map(|mark| Some(mark.commit()?.0));
        let has_commits = commits.clone().next().is_some();
        has_commits && !commits.any(|id| self.repo.has_object(id))
    }
}
