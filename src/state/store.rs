//! The state folder: what is where in it, and how the files of format 1 get into the journal.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::ahead::Ahead;
use super::branches::{Branch, Branches, LiveBranch};
use super::file::{self, Content};
use super::journal::{Entries, Journal, LockedJournal};
use super::results::Results;
use crate::domain::Mark;
use crate::error::{Error, Result};
use crate::gate::{Event, Import, State, Work};
use crate::git::{Oid, Repo};
use crate::text::digest;

const JOURNAL: &str = "journal.jsonl";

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
        Reports(self.folder.join("reports"))
    }

    /// The state of each pull request in CI, and what format 1 kept for each branch.
    pub fn branches(&self) -> Branches<'a> {
        let (repo, folder) = (self.repo, self.folder.join("branches"));
        Branches { repo, folder }
    }

    /// Each branch's acceptance criteria.
    pub fn criteria(&self) -> Branches<'a> {
        let (repo, folder) = (self.repo, self.folder.join("criteria"));
        Branches { repo, folder }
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
        Ok(Journal::read(&self.folder.join(JOURNAL))?.state)
    }

    /// Writes only to migrate, and leaves damage for a review to deal with.
    pub fn peek_state(&self) -> Result<State> {
        let journal = Journal::read(&self.folder.join(JOURNAL))?;
        if let Some(place) = &journal.new_damage {
            return Err(Error::new(format!("the journal is damaged: {place}"))
                .hint("The next review goes on without that line."));
        }
        let old_files = self.files_to_import(&journal.state);
        if old_files.is_empty() {
            return Ok(journal.state);
        }
        for path in &old_files {
            if let Content::Damaged(cause) = file::read::<Branch>(path)? {
                return Err(file::damaged(path, &cause));
            }
        }
        Ok(self.lock_journal()?.journal.state)
    }

    /// The whole journal, after any migration. Damage is passed over, and left for a review.
    pub fn entries(&self) -> Result<Entries> {
        let path = self.folder.join(JOURNAL);
        if !self.branches().is_unused() && Journal::read(&path)?.new_damage.is_none() {
            self.peek_state()?;
        }
        Entries::open(&path, 0)
    }

    /// The branch's criteria, after any migration.
    pub fn peek_criteria(&self, branch: Option<&str>, base: Option<Oid>) -> Result<Branch> {
        self.peek_state()?;
        self.criteria().peek(branch, base)
    }

    /// Fails once for each damage, so that the run which finds it is no approval.
    pub fn lock_journal(&self) -> Result<LockedJournal> {
        let mut locked = LockedJournal::open(&self.folder.join(JOURNAL))?;
        if let Some(place) = locked.journal.new_damage.take() {
            locked.record(&Work::default(), &[Event::Damaged(place.clone())])?;
            let message = format!("a line of the journal is damaged, and is kept in {place}");
            return Err(Error::new(message).hint(
                "A round or a decision in it is lost unless you mend it. \
                 Run again to go on without it.",
            ));
        }
        for path in self.files_to_import(&locked.journal.state) {
            self.import(&path, &mut locked)?;
        }
        // Git removes a commit some weeks after the last branch has left it.
        locked.checkpoint(|marks| {
            let mut commits = marks.iter().filter_map(|mark| Some(mark.commit()?.0));
            commits.clone().next().is_some() && !commits.any(|id| self.repo.has_object(id))
        })?;
        Ok(locked)
    }

    /// The branch files of format 1 that `state` does not hold yet.
    fn files_to_import(&self, state: &State) -> Vec<PathBuf> {
        let mut paths = file::list(&self.branches().folder, "json");
        paths.retain(|path| !state.imported.contains(&import_name(path)));
        paths
    }

    /// The file stays as it is. The journal's line comes last, so after a kill this is done again.
    fn import(&self, path: &Path, journal: &mut LockedJournal) -> Result<()> {
        let source = import_name(path);
        let mut branch: Branch = match file::read(path)? {
            Content::Found(branch) => branch,
            Content::Absent => return Ok(()),
            Content::Newer => return Err(file::from_newer_release(path)),
            Content::Damaged(cause) => {
                let aside = file::set_aside(path)?;
                journal.record(&Work::default(), &[Event::Damaged(aside.clone())])?;
                return Err(file::kept_aside(&cause, &aside));
            }
        };
        let (work, history) = (self.work_of(&branch), branch.case());
        let damage = std::mem::take(&mut branch.state).damage;

        let criteria_path = self.criteria().path(&branch.name);
        if !branch.criteria.is_empty() && !criteria_path.exists() {
            file::write(&criteria_path, &branch)?;
        }
        let mut events = Vec::from_iter(damage.map(Event::Damaged));
        events.push(Event::Imported(Import { source, history }));
        journal.record(&work, &events)
    }

    /// Format 1 knew which commits it reviewed. Where they are gone, the branch's name has to do.
    fn work_of(&self, branch: &Branch) -> Work {
        let case = branch.case();
        let reviews = case.rounds.iter().chain(&case.last);
        let heads = reviews.map(|review| &review.change.head);
        let heads = heads.chain([&branch.identity.reviewed]);
        let commits = heads.filter_map(|head| self.repo.known_commit(head));
        let work = Work {
            branch: branch.name.clone(),
            marks: commits.map(|id| Mark::of_commit(id, None)).collect(),
        };
        let live = || LiveBranch::read(self.repo, &branch.name, None);
        if work.marks.is_empty() && live().owns(&branch.identity) {
            return Work::named(&branch.name);
        }
        work
    }
}

/// Has the file's length too, so that what an old release adds later is imported as well.
fn import_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    format!("{name} {}", path.metadata().map_or(0, |file| file.len()))
}

/// The folder with each branch's last report, for `show` and `status`.
pub struct Reports(PathBuf);

impl Reports {
    fn path(&self, branch: &str) -> PathBuf {
        self.0.join(digest::of([branch]) + ".json")
    }

    /// Every push waits for this, and a review can make it again, so the disk is not waited for.
    pub fn put(&self, branch: &str, report: &impl Serialize) -> Result<()> {
        match file::read::<IgnoredAny>(&self.path(branch))? {
            Content::Newer => Ok(()),
            _ => file::write_cache(&self.path(branch), report),
        }
    }

    pub fn of_branch<T: DeserializeOwned>(&self, branch: &str) -> Result<Option<T>> {
        Self::read(&self.path(branch))
    }

    pub fn all<T: DeserializeOwned>(&self) -> Vec<Result<T>> {
        let paths = file::list(&self.0, "json").into_iter();
        paths.filter_map(|it| Self::read(&it).transpose()).collect()
    }

    fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
        match file::read(path)? {
            Content::Found(report) => Ok(Some(report)),
            Content::Absent => Ok(None),
            Content::Newer => Err(file::from_newer_release(path)),
            Content::Damaged(cause) => {
                Err(file::damaged(path, &cause).hint("Run `diff-review` to make the report again."))
            }
        }
    }
}
