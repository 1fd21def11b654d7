//! Opens a repository, and reads its settings and commits.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, Once};

use git2::{Commit, Config, ConfigLevel, ErrorCode, ObjectFormat, Oid, Repository};

use super::database::{Database, output};
use crate::error::{Error, Result};
use crate::system::parallel::lock;

pub struct Repo {
    /// Knows this worktree's `HEAD` and settings.
    pub(super) local: Mutex<Repository>,
    pub(super) database: Database,
    pub(super) uses_reftable: bool,
    format: ObjectFormat,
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
    let mut git = Command::new("git");
    output(git.args(["rev-parse", "--git-dir"]).current_dir(folder)).is_ok()
}

impl Repo {
    /// Finds the repository as git would, from the current directory and the environment.
    pub fn open() -> Result<Self> {
        // An earlier repository may have turned the check off, and this is another one.
        check_owners(true);
        Self::open_with(None)
    }

    /// Opens the repository in `folder`, whichever one the environment names.
    pub fn open_at(folder: &Path) -> Result<Self> {
        Self::open_with(Some(folder))
    }

    fn open_with(folder: Option<&Path>) -> Result<Self> {
        static CONFIGURE: Once = Once::new();
        CONFIGURE.call_once(configure_libgit2);

        let open = || folder.map_or_else(Repository::open_from_env, Repository::open);
        let mut opened = open();
        // Git also takes `safe.directory` from `-c` and from variables, which libgit2 does not read.
        let has_other_owner = matches!(&opened, Err(error) if error.code() == ErrorCode::Owner);
        if has_other_owner && is_trusted_by_git(folder.unwrap_or(Path::new("."))) {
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

        let ref_storage = local.config()?.get_string("extensions.refstorage");
        Ok(Self {
            database: Database::new(&local, folder.is_none()),
            uses_reftable: ref_storage.is_ok_and(|storage| storage != "files"),
            format: local.object_format(),
            git_dir: local.path().to_owned(),
            common_dir: local.commondir().to_owned(),
            work_dir: local.workdir().map(Path::to_owned),
            local: Mutex::new(local),
        })
    }

    /// `None` when the setting is missing or cannot be read.
    fn read_config<T>(&self, read: impl FnOnce(&Config) -> Result<T, git2::Error>) -> Option<T> {
        read(&lock(&self.local).config().ok()?).ok()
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

    pub(super) fn is_partial_clone(&self) -> bool {
        let names = r"^remote\..*\.promisor$|^extensions\.partialclone$";
        let is_set = self.read_config(|config| Ok(config.entries(Some(names))?.next().is_some()));
        is_set.unwrap_or(false)
    }

    pub fn is_shallow(&self) -> bool {
        self.common_dir.join("shallow").exists()
    }

    /// Who git would record as the committer, as `Name <email>`.
    pub fn identity(&self) -> Option<String> {
        self.person("GIT_COMMITTER_IDENT")
    }

    /// The `Name <email>` in one of `git var`'s variables.
    pub(super) fn person(&self, variable: &str) -> Option<String> {
        let ident = self.database.ask_git(&["var", variable])?;
        Some(ident[..=ident.rfind('>')?].to_owned())
    }

    pub(super) fn parse_id(&self, hex: &str) -> Option<Oid> {
        let id = Oid::from_str_ext(hex, self.format).ok()?;
        (!id.is_zero()).then_some(id)
    }

    pub fn has_object(&self, hex: &str) -> bool {
        let read_header = |id| self.database.read(|reader| reader.odb()?.read_header(id));
        self.parse_id(hex).is_some_and(|id| read_header(id).is_ok())
    }

    /// The commit that a full object id names or tags, if this clone has it.
    pub fn known_commit(&self, hex: &str) -> Option<Oid> {
        let id = self.parse_id(hex)?;
        let peel = |reader: &Repository| Ok(reader.find_object(id, None)?.peel_to_commit()?.id());
        self.database.read::<_, git2::Error>(peel).ok()
    }

    pub(super) fn read_commit<T>(&self, id: Oid, read: impl FnOnce(&Commit) -> T) -> Result<T> {
        self.database
            .read(|reader| Ok(read(&reader.find_commit(id)?)))
    }

    pub fn tree_of(&self, commit: Oid) -> Result<Oid> {
        self.read_commit(commit, |it| it.tree_id())
    }

    pub(super) fn parents_of(&self, commit: Oid) -> Result<Vec<Oid>> {
        self.read_commit(commit, |it| it.parent_ids().collect())
    }

    pub(super) fn merge_base(&self, one: Oid, other: Oid) -> Option<Oid> {
        if one == other {
            return Some(one);
        }
        self.database.read(|it| it.merge_base(one, other)).ok()
    }

    /// A commit counts as its own ancestor.
    pub fn is_ancestor(&self, ancestor: Oid, descendant: Oid) -> bool {
        self.merge_base(ancestor, descendant) == Some(ancestor)
    }
}
