//! A repository's object database, which any thread can read.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Mutex, OnceLock};

use git2::{ErrorCode, ObjectFormat, Oid, Repository};

use super::command::{self, Git};
use super::scratch::Scratch;
use crate::error::{Error, Result};
use crate::system::parallel::lock;

pub struct Database {
    pub git: Git,
    /// Readers open here, the only place where libgit2 sees that a clone is shallow.
    common_dir: PathBuf,
    format: ObjectFormat,
    idle_readers: Mutex<Vec<Reader>>,
    scratch: OnceLock<Result<Scratch>>,
}

struct Reader {
    repository: Repository,
    sees_scratch: bool,
}

impl From<git2::Error> for Error {
    fn from(error: git2::Error) -> Self {
        Error::new(format!("cannot read the repository: {}", error.message()))
            .hint("Check it with `git fsck`.")
            .caused_by(error)
    }
}

impl Database {
    pub fn new(git: Git, common_dir: PathBuf, format: ObjectFormat) -> Self {
        Self {
            git,
            common_dir,
            format,
            idle_readers: Mutex::default(),
            scratch: OnceLock::new(),
        }
    }

    /// Lends `action` a reader that no other thread is using.
    pub fn read<T, E: From<git2::Error>>(
        &self,
        action: impl FnOnce(&Repository) -> Result<T, E>,
    ) -> Result<T, E> {
        let reader = self.take_reader()?;
        let result = action(&reader.repository);
        lock(&self.idle_readers).push(reader);
        result
    }

    /// Like [`Self::read`], but lets git fetch `id` if a partial clone lacks it.
    pub fn read_fetching<T>(
        &self,
        id: Oid,
        action: impl Fn(&Repository) -> Result<T, git2::Error>,
    ) -> Result<T> {
        match self.read(&action) {
            Err(error) if error.code() == ErrorCode::NotFound => {
                self.fetch(id)?;
                Ok(self.read(&action)?)
            }
            result => Ok(result?),
        }
    }

    /// Where a snapshot of uncommitted work goes. Its objects are readable like the others, until the database is dropped.
    pub fn scratch(&self) -> Result<&Scratch> {
        self.scratch
            .get_or_init(|| Scratch::new(self.format))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn scratch_in_use(&self) -> Option<&Scratch> {
        self.scratch.get()?.as_ref().ok()
    }

    /// A `git` that can read that snapshot too.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut git = self.git.command(arguments);
        if let Some(scratch) = self.scratch_in_use() {
            git.env("GIT_ALTERNATE_OBJECT_DIRECTORIES", scratch.objects_dir());
        }
        git
    }

    fn take_reader(&self) -> Result<Reader, git2::Error> {
        let idle = lock(&self.idle_readers).pop();
        let mut reader = match idle {
            Some(reader) => reader,
            None => Reader {
                repository: Repository::open(&self.common_dir)?,
                sees_scratch: false,
            },
        };
        if !reader.sees_scratch
            && let Some(scratch) = self.scratch_in_use()
        {
            let folder = scratch.objects_dir();
            let odb = reader.repository.odb()?;
            odb.add_disk_alternate(&folder.to_string_lossy())?;
            reader.sees_scratch = true;
        }
        Ok(reader)
    }

    /// Git downloads a missing object when it is asked about it.
    fn fetch(&self, id: Oid) -> Result<()> {
        let mut ask = self.git.command(&["cat-file", "-s", &id.to_string()]);
        match command::output(&mut ask) {
            Ok(_) => Ok(()),
            Err(error) => Err(error
                .during(format_args!("object {id} is missing"))
                .hint("A partial clone needs its remote; run `git fetch`.")),
        }
    }
}
