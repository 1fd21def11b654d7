//! An open repository whose objects any thread can read.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, Once};

use git2::{Config, ConfigLevel, ErrorCode, ObjectFormat, Oid, Repository};

use super::command::{Found, Git};
use super::database::Database;
use super::objects::Objects;

use crate::error::{Error, Result};
use crate::system::parallel::lock;

pub struct Repo {
    /// Knows this worktree's `HEAD` and settings.
    pub(super) local: Mutex<Repository>,
    pub(super) database: Database,

    format: ObjectFormat,
    pub(super) reftable: bool,
    pub git_dir: PathBuf,
    pub common_dir: PathBuf,
    pub work_dir: Option<PathBuf>,
}

#[expect(unsafe_code, reason = "git2 has no safe way to allow extensions")]
fn configure_libgit2() {
    // Hashing each object again would double the cost of a Grep; git does not do it either.
    git2::opts::strict_hash_verification(false);
    // SAFETY: runs once, before this process opens any repository, so nothing reads the list meanwhile.
    let allowed =
        unsafe { git2::opts::set_extensions(&["refstorage", "partialclone", "relativeworktrees"]) };
    // Without them such a repository fails to open, with an error that names the extension.
    drop(allowed);
}

#[expect(unsafe_code, reason = "git2 has no safe way to set this")]
fn check_owners(checks: bool) {
    // SAFETY: it sets one flag, which libgit2 reads only while it opens a repository.
    drop(unsafe { git2::opts::set_verify_owner_validation(checks) });
}

fn is_trusted_by_git(folder: &Path) -> bool {
    let mut git = std::process::Command::new("git");
    super::command::output(git.args(["rev-parse", "--git-dir"]).current_dir(folder)).is_ok()
}

impl Repo {
    /// Finds the repository as git would, from the current directory and the environment.
    pub fn open() -> Result<Self> {
        Self::open_with(
            Found::FromEnvironment,
            Path::new("."),
            Repository::open_from_env,
        )
    }

    /// Opens the repository in `folder`, whichever one the environment names.
    pub fn open_at(folder: &Path) -> Result<Self> {
        Self::open_with(Found::ByPath, folder, || Repository::open(folder))
    }

    fn open_with(
        found: Found,
        folder: &Path,
        open: impl Fn() -> Result<Repository, git2::Error>,
    ) -> Result<Self> {
        static CONFIGURE: Once = Once::new();
        CONFIGURE.call_once(configure_libgit2);
        if found == Found::FromEnvironment {
            // What git said of one repository does not hold for the next.
            check_owners(true);
        }
        let mut opened = open();
        // Git also takes `safe.directory` from `-c` and from variables, which libgit2 does not read.
        if opened
            .as_ref()
            .is_err_and(|it| it.code() == ErrorCode::Owner)
            && is_trusted_by_git(folder)
        {
            check_owners(false);
            opened = open();
        }
        let local = opened.map_err(|error| match error.code() {
            ErrorCode::NotFound => Error::new("not a git repository")
                .hint("Run this inside one, or name one with -C DIR."),
            ErrorCode::Owner => Error::new(error.message())
                .hint("If you trust it, run `git config --global --add safe.directory PATH`."),
            _ => error.into(),
        })?;
        let storage = local
            .config()
            .and_then(|config| config.get_string("extensions.refstorage"));
        let git = Git {
            git_dir: local.path().to_owned(),
            work_dir: local.workdir().map(Path::to_owned),
            found,
        };
        Ok(Self {
            database: Database::new(git, local.commondir().to_owned(), local.object_format()),

            format: local.object_format(),
            reftable: storage.is_ok_and(|storage| storage != "files"),
            git_dir: local.path().to_owned(),
            common_dir: local.commondir().to_owned(),
            work_dir: local.workdir().map(Path::to_owned),
            local: Mutex::new(local),
        })
    }

    pub fn objects(&self) -> Objects<'_> {
        Objects::new(&self.database)
    }

    pub(super) fn git(&self) -> &Git {
        &self.database.git
    }

    pub(super) fn read<T>(
        &self,
        action: impl FnOnce(&Repository) -> Result<T, git2::Error>,
    ) -> Result<T, git2::Error> {
        self.database.read(action)
    }

    /// `None` when the setting is missing or cannot be read.
    fn read_config<T>(&self, read: impl FnOnce(&Config) -> Result<T, git2::Error>) -> Option<T> {
        let local = lock(&self.local);
        let config = local.config().ok()?;
        read(&config).ok()
    }

    pub fn setting(&self, key: &str) -> Option<String> {
        self.read_config(|config| config.get_string(key))
    }

    /// `core.hooksPath`, resolved as git does.
    pub fn configured_hooks_dir(&self) -> Option<PathBuf> {
        let path = self.read_config(|config| config.get_path("core.hooksPath"))?;
        Some(self.work_dir.as_ref().unwrap_or(&self.git_dir).join(path))
    }

    /// Whether `core.hooksPath` comes from this repository's own settings.
    pub fn sets_own_hooks_dir(&self) -> bool {
        let level = self.read_config(|config| Ok(config.get_entry("core.hooksPath")?.level()));
        matches!(level, Some(ConfigLevel::Local | ConfigLevel::Worktree))
    }

    /// Whether the index has any file under `folder`, given from the root.
    pub fn tracks(&self, folder: &Path) -> bool {
        let pattern = format!(":(top,literal){}", folder.display());
        let files = self.git().answer(&["ls-files", "--", &pattern]);
        files.is_some_and(|files| !files.is_empty())
    }

    pub fn has_object(&self, hex: &str) -> bool {
        self.parse_id(hex)
            .is_some_and(|id| self.read(|repo| repo.odb()?.read_header(id)).is_ok())
    }

    pub(super) fn is_partial_clone(&self) -> bool {
        let names = r"^remote\..*\.promisor$|^extensions\.partialclone$";
        let is_set = self.read_config(|config| Ok(config.entries(Some(names))?.next().is_some()));
        is_set.unwrap_or(false)
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        Ok(self.read(|repo| Ok(repo.find_commit(commit)?.tree_id()))?)
    }

    pub(super) fn merge_base(&self, one: Oid, other: Oid) -> Option<Oid> {
        if one == other {
            Some(one)
        } else {
            self.read(|repo| repo.merge_base(one, other)).ok()
        }
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&self, ancestor: Oid, descendant: Oid) -> bool {
        self.merge_base(ancestor, descendant) == Some(ancestor)
    }

    /// The commit that a full object id names or tags, if this clone has it.
    pub fn known_commit(&self, hex: &str) -> Option<Oid> {
        let id = self.parse_id(hex)?;
        self.read(|repo| Ok(repo.find_object(id, None)?.peel_to_commit()?.id()))
            .ok()
    }

    pub(super) fn parse_id(&self, hex: &str) -> Option<Oid> {
        Oid::from_str_ext(hex, self.format)
            .ok()
            .filter(|id| !id.is_zero())
    }
}
