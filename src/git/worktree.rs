//! Files on disk: uncommitted work as a tree, a tree as a folder, and what git is in the middle of.

use std::path::{Component, Path};
use std::{fs, io};

use git2::Oid;

use super::database::output;
use super::repo::Repo;
use super::snapshot::{Mode, Snapshot};
use crate::error::{Context, Error, Result};
use crate::system::files;

const REBASE_FOLDERS: [&str; 2] = ["rebase-merge", "rebase-apply"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Uncommitted {
    Staged,
    /// Tracked files as they are on disk, and untracked ones that are not ignored.
    Worktree,
}

impl Repo {
    /// Writes the staged or working state as a tree, to a scratch folder and never to the repository.
    /// `git` builds it, because only git runs clean filters and reads a sparse or split index.
    pub(super) fn tree_for(&self, state: Uncommitted) -> Result<Oid> {
        if self.work_dir.is_none() {
            let problem = "this repository is bare, so it has no staged or working state";
            return Err(Error::new(problem).hint("Name a range of commits."));
        }
        let new_objects = self.database.scratch_objects()?;
        let old_objects = self.common_dir.join("objects");
        let index_folder = files::scratch_folder()?;
        let index = index_folder.path().join("index");
        self.copy_index(&index).context("cannot copy the index")?;

        let run = |arguments: &[&str], hint: &str| {
            let mut git = self.database.git(&["-c", "core.splitIndex=false"]);
            git.args(["-c", "core.compression=0", "-c", "core.safecrlf=false"]);
            git.env("GIT_INDEX_FILE", &index);
            git.env("GIT_OBJECT_DIRECTORY", new_objects);
            git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", &old_objects);
            output(git.args(arguments)).map_err(|error| error.hint(hint))
        };
        if state == Uncommitted::Worktree {
            let hint = "Fix or ignore that path, or use --staged.";
            run(&["add", "--all"], hint)?;
        }
        let tree = run(&["write-tree"], "Resolve any merge conflicts first.")?;
        self.parse_id(String::from_utf8_lossy(&tree).trim())
            .ok_or_else(|| Error::new("git write-tree gave no tree"))
    }

    fn copy_index(&self, copy: &Path) -> io::Result<()> {
        let index = match std::env::var_os("GIT_INDEX_FILE") {
            Some(path) if self.database.is_from_environment => path.into(),
            _ => self.git_dir.join("index"),
        };
        if !index.exists() {
            return Ok(());
        }
        fs::copy(&index, copy)?;
        // Git distrusts entries as young as the index. A newer time would hide an edit of the same second.
        let copy = fs::File::options().write(true).open(copy)?;
        copy.set_modified(index.metadata()?.modified()?)
    }

    pub fn has_uncommitted_changes(&self) -> bool {
        let status = ["--no-optional-locks", "status", "--porcelain"];
        self.database.ask_git(&status).is_some()
    }

    /// Whether the index has any file under `folder`, given from the root.
    pub fn tracks(&self, folder: &Path) -> bool {
        let pattern = format!(":(top,literal){}", folder.display());
        let files = self.database.ask_git(&["ls-files", "--", &pattern]);
        files.is_some()
    }

    /// Whether this worktree is in a rebase, a `git am` or a bisect.
    pub fn is_mid_operation(&self) -> bool {
        let mut signs = REBASE_FOLDERS.iter().chain(&["BISECT_LOG"]);
        signs.any(|name| self.git_dir.join(name).exists())
    }

    /// The branch that is checked out, or that a rebase is about to return to.
    pub fn branch_at_work(&self) -> Option<String> {
        let being_rebased = |folder: &str| {
            let path = self.git_dir.join(folder).join("head-name");
            let name = std::fs::read_to_string(path).ok()?;
            Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())
        };
        self.current_branch()
            .or_else(|| REBASE_FOLDERS.into_iter().find_map(being_rebased))
    }
}

impl Snapshot<'_> {
    /// Writes the files that `keeps` accepts to `folder`, with no history.
    pub fn export(&self, folder: &Path, keeps: impl Fn(&str) -> bool) -> Result<()> {
        let mut files = Vec::from_iter(self.files()?);
        files.retain(|(path, entry)| entry.mode != Mode::Submodule && is_safe(path) && keeps(path));
        let is_missing = |id| self.objects.local_blob_size(id).is_none();
        if let Some(tree) = self.tree
            && files.iter().any(|(_, entry)| is_missing(entry.id))
        {
            self.objects.prefetch(None, tree);
        }

        // Links come last, and never under another link, so that nothing is written through one.
        files.sort_by_key(|(_, entry)| entry.mode == Mode::Symlink);
        for (path, entry) in files {
            let target = folder.join(path);
            let mut way_there = target.ancestors().take_while(|above| *above != folder);
            if entry.mode == Mode::Symlink && way_there.any(Path::is_symlink) {
                continue;
            }
            let content = self.objects.blob(entry.id)?;
            fs::create_dir_all(target.parent().unwrap_or(folder))
                .and_then(|()| write(&target, &content, entry.mode))
                .context(format_args!("cannot export {path}"))?;
        }
        Ok(())
    }
}

/// Whether `path` stays inside the folder, and out of any `.git`.
fn is_safe(path: &str) -> bool {
    Path::new(path).components().all(|part| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        _ => false,
    })
}

#[cfg(unix)]
fn write(path: &Path, content: &[u8], mode: Mode) -> io::Result<()> {
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};
    let bits = match mode {
        Mode::Symlink => return symlink(std::ffi::OsStr::from_bytes(content), path),
        Mode::Executable => 0o755,
        _ => 0o644,
    };
    fs::write(path, content)?;
    fs::set_permissions(path, PermissionsExt::from_mode(bits))
}

#[cfg(not(unix))]
fn write(path: &Path, content: &[u8], _: Mode) -> io::Result<()> {
    fs::write(path, content)
}
