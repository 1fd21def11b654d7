//! The two ways into a repository: libgit2 from any thread, and `git` for what libgit2 cannot do.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};

use git2::{ErrorCode, Oid, Repository};
use tempfile::TempDir;

use crate::error::{Context, Error, Result};
use crate::system::files;
use crate::system::parallel::lock;

/// The variables that tell git where the parts of a repository are.
const LOCATION_VARIABLES: [&str; 9] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_SHALLOW_FILE",
    "GIT_GRAFT_FILE",
];

pub struct Database {
    git_dir: PathBuf,
    work_dir: Option<PathBuf>,
    /// Readers open here, the only place where libgit2 sees that a clone is shallow.
    common_dir: PathBuf,
    /// Whether git's variables describe this repository. They do not if it was opened by its path.
    pub is_from_environment: bool,
    idle_readers: Mutex<Vec<Repository>>,
    scratch: OnceLock<TempDir>,
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Error::new(format!("cannot read the repository: {}", error.message()))
            .hint("Check it with `git fsck`.")
            .caused_by(error)
    }
}

impl Database {
    pub fn new(repository: &Repository, is_from_environment: bool) -> Self {
        Self {
            git_dir: repository.path().to_owned(),
            work_dir: repository.workdir().map(Path::to_owned),
            common_dir: repository.commondir().to_owned(),
            is_from_environment,
            idle_readers: Mutex::default(),
            scratch: OnceLock::new(),
        }
    }

    /// Lends `action` a reader that no other thread is using.
    pub fn read<T, E: From<git2::Error>>(
        &self,
        action: impl FnOnce(&Repository) -> Result<T, E>,
    ) -> Result<T, E> {
        let idle = lock(&self.idle_readers).pop();
        let reader = idle.map_or_else(|| self.open_reader(), Ok)?;
        let result = action(&reader);
        lock(&self.idle_readers).push(reader);
        result
    }

    fn open_reader(&self) -> Result<Repository, git2::Error> {
        let reader = Repository::open(&self.common_dir)?;
        if let Some(scratch) = self.scratch.get() {
            let folder = scratch.path().to_string_lossy();
            reader.odb()?.add_disk_alternate(&folder)?;
        }
        Ok(reader)
    }

    /// Like [`Self::read`], but lets git fetch `ids` if a partial clone lacks them.
    pub fn read_fetching<T>(
        &self,
        ids: impl IntoIterator<Item = Oid>,
        action: impl Fn(&Repository) -> Result<T, git2::Error>,
    ) -> Result<T> {
        match self.read(&action) {
            Err(error) if error.code() == ErrorCode::NotFound => {}
            result => return Ok(result?),
        }
        for id in ids {
            // Git downloads a missing object when it is asked about it.
            output(&mut self.git(&["cat-file", "-s", &id.to_string()])).map_err(|error| {
                let error = error.during(format_args!("object {id} is missing"));
                error.hint("A partial clone needs its remote; run `git fetch`.")
            })?;
        }
        Ok(self.read(&action)?)
    }

    /// A temporary folder for the objects of uncommitted work, which must never enter the user's
    /// repository. They read like any others. Call this before other threads start to read.
    pub fn scratch_objects(&self) -> Result<&Path> {
        let folder = files::scratch_folder()?;
        // The readers that are open do not know the folder.
        lock(&self.idle_readers).clear();
        Ok(self.scratch.get_or_init(|| folder).path())
    }

    /// A `git` that runs at the root of this repository, whatever the current folder is.
    pub fn git(&self, arguments: &[&str]) -> Command {
        let mut git = Command::new("git");
        git.args(arguments).stdin(Stdio::null());
        git.current_dir(self.work_dir.as_ref().unwrap_or(&self.git_dir));
        if !self.is_from_environment {
            for name in LOCATION_VARIABLES {
                git.env_remove(name);
            }
        }
        git.env("GIT_DIR", &self.git_dir);
        if let Some(work_dir) = &self.work_dir {
            git.env("GIT_WORK_TREE", work_dir);
        }
        if let Some(scratch) = self.scratch.get() {
            git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", scratch.path());
        }
        git
    }

    /// Git's output as text, or `None` when it fails or prints nothing.
    pub fn ask_git(&self, arguments: &[&str]) -> Option<String> {
        let bytes = output(&mut self.git(arguments)).ok()?;
        let text = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        (!text.is_empty()).then_some(text)
    }
}

pub fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().context("cannot run git")?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(Error::new(format!("git failed: {}", complaint.trim())))
}
