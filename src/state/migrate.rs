//! Brings the branch files of format version 1 into the journal. The files stay as they are.

use std::path::{Path, PathBuf};

use super::branch::Branch;
use super::branches::Branches;
use super::file::{self, Content};
use super::identity::LiveBranch;
use super::journal::LockedJournal;
use crate::domain::Mark;
use crate::error::{Error, Result};
use crate::gate::{Event, Import, State, Work};
use crate::git::Repo;

pub struct OldFile {
    path: PathBuf,
    /// Has the length too, so that what an old release adds later is imported as well.
    source: String,
}

/// The files in `folder` that `state` does not hold yet.
pub fn pending(folder: &Path, state: &State) -> Vec<OldFile> {
    let mut files = Vec::new();
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !name.ends_with(".json") {
            continue;
        }
        let length = entry.metadata().map_or(0, |file| file.len());
        let source = format!("{name} {length}");
        if !state.imported.contains(&source) {
            let path = entry.path();
            files.push(OldFile { path, source });
        }
    }
    files.sort_by(|one, other| one.path.cmp(&other.path));
    files
}

impl OldFile {
    /// For a command that must not set a damaged file aside.
    pub fn check(&self) -> Result<()> {
        match file::read::<Branch>(&self.path)? {
            Content::Damaged(cause) => Err(file::damaged(&self.path, &cause)),
            Content::Absent | Content::Found(_) | Content::Newer => Ok(()),
        }
    }

    /// The journal's line comes last, so after a kill the file is simply imported again.
    pub fn import(self, repo: &Repo, criteria: &Branches, into: &mut LockedJournal) -> Result<()> {
        let branch: Branch = match file::read(&self.path)? {
            Content::Found(branch) => branch,
            Content::Absent => return Ok(()),
            Content::Newer => return Err(file::from_newer_release(&self.path)),
            Content::Damaged(cause) => return Err(self.set_aside(&cause, into)?),
        };
        criteria.keep_criteria_of(&branch)?;
        let work = work_of(repo, &branch);
        let mut events = Vec::from_iter(branch.state.damage.clone().map(Event::Damaged));
        events.push(Event::Imported(Import {
            source: self.source,
            history: branch.history(),
        }));
        into.record(&work, &events)
    }

    /// Returns the error that keeps the run which finds the damage from being an approval.
    fn set_aside(&self, cause: &str, journal: &mut LockedJournal) -> Result<Error> {
        let aside = file::set_aside(&self.path)?.display().to_string();
        journal.record(&Work::default(), &[Event::Damaged(aside.clone())])?;
        Ok(file::kept_aside(cause, &aside))
    }
}

/// Version 1 knew which commits it reviewed. Where they are gone, the branch's name has to do.
fn work_of(repo: &Repo, branch: &Branch) -> Work {
    let history = branch.history();
    let reviews = history.rounds.iter().chain(&history.last);
    let heads = reviews.map(|review| review.change.head.as_str());
    let heads = heads.chain([branch.identity.reviewed.as_str()]);
    let commits: Vec<_> = heads.filter_map(|head| repo.known_commit(head)).collect();
    let mut work = Work {
        branch: branch.name.clone(),
        ..Work::default()
    };
    work.marks
        .extend(commits.iter().map(|id| Mark::of_commit(id, None)));
    if commits.is_empty() && LiveBranch::read(repo, &branch.name, None).owns(&branch.identity) {
        work.marks.insert(Mark::of_name(&branch.name));
    }
    work
}
