//! The staged or working state as a tree, written to a scratch folder and never to the repository.
//!
//! `git` builds it, because only git runs clean filters and reads a sparse or split index.

use std::fs;

use git2::Oid;

use super::command;
use super::repo::Repo;
use crate::error::{Context, Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncommitted {
    Staged,
    /// Tracked files as they are on disk, and untracked ones that are not ignored.
    Worktree,
}

impl Repo {
    pub(super) fn tree_for(&self, state: Uncommitted) -> Result<Oid> {
        if self.work_dir.is_none() {
            let problem = "this repository is bare, so it has no staged or working state";
            return Err(Error::new(problem).hint("Name a range of commits."));
        }
        let scratch = self.database.scratch()?;
        let index_folder = crate::system::files::scratch_folder()?;
        let index = index_folder.path().join("index");
        self.copy_index(&index).context("cannot copy the index")?;
        let run = |arguments: &[&str]| {
            let mut git = self.git().command(&[]);
            git.args(["-c", "core.splitIndex=false"]);
            git.args(["-c", "core.compression=0"]);
            git.args(["-c", "core.safecrlf=false"]);
            git.args(arguments);
            git.env("GIT_INDEX_FILE", &index);
            git.env("GIT_OBJECT_DIRECTORY", scratch.objects_dir());
            let existing_objects = self.common_dir.join("objects");
            git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", existing_objects);
            command::output(&mut git)
        };
        if state == Uncommitted::Worktree {
            run(&["add", "--all"])
                .map_err(|error| error.hint("Fix or ignore that path, or use --staged."))?;
        }
        let tree = run(&["write-tree"])
            .map_err(|error| error.hint("Resolve any merge conflicts first."))?;
        self.parse_id(String::from_utf8_lossy(&tree).trim())
            .ok_or_else(|| Error::new("git write-tree gave no tree"))
    }

    fn copy_index(&self, copy: &std::path::Path) -> std::io::Result<()> {
        let index = self.git().index_file();
        if !index.exists() {
            return Ok(());
        }
        fs::copy(&index, copy)?;
        // Git distrusts entries as young as the index. A newer time would hide an edit of the same second.
        fs::File::options()
            .write(true)
            .open(copy)?
            .set_modified(index.metadata()?.modified()?)
    }

    pub fn has_uncommitted_changes(&self) -> bool {
        self.git()
            .answer(&["--no-optional-locks", "status", "--porcelain"])
            .is_some_and(|status| !status.is_empty())
    }
}
