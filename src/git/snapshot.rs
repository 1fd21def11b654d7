//! Reads the files of one tree.
//!
//! A [`Snapshot`] is all of a repository that a model's tools hold. It has no way to a commit, a
//! ref or a message, so a review is blind by type.

use std::fmt::Write;
use std::io::Read;
use std::process::Stdio;
use std::sync::OnceLock;

use git2::{ErrorCode, ObjectType, Oid, Repository, TreeEntry};

use super::database::Database;
use super::repo::Repo;
use crate::error::{Context, Result};
use crate::system::files;
use crate::text::SNIFFED_BYTES;

/// How many links are followed to a settings file.
const MOST_LINKS: usize = 3;

/// The order of the variants goes into stored change ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Symlink,
    Submodule,
    Directory,
}

/// What a tree says about one name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub id: Oid,
    pub mode: Mode,
}

impl Entry {
    pub fn is_file(self) -> bool {
        matches!(self.mode, Mode::File | Mode::Executable)
    }

    pub(super) fn is_folder(self) -> bool {
        self.mode == Mode::Directory
    }

    /// What git shows as the content of a submodule.
    pub fn submodule_text(self) -> String {
        format!("Subproject commit {}\n", self.id)
    }

    pub(super) fn of(entry: &TreeEntry) -> Self {
        let mode = match entry.filemode() {
            0o040_000 => Mode::Directory,
            0o100_755 => Mode::Executable,
            0o120_000 => Mode::Symlink,
            0o160_000 => Mode::Submodule,
            _ => Mode::File,
        };
        Self {
            id: entry.id(),
            mode,
        }
    }
}

pub fn path_of(folder: &str, entry: &TreeEntry) -> String {
    let separator = if folder.is_empty() { "" } else { "/" };
    [folder, separator, &escaped(entry.name_bytes())].concat()
}

/// Bytes that are not UTF-8 become `\xNN`, so that different names stay different.
pub fn escaped(name: &[u8]) -> String {
    let mut text = String::new();
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// A handle on a repository's trees and blobs, and on nothing else.
#[derive(Clone, Copy)]
pub struct Objects<'r>(&'r Database);

impl Repo {
    pub fn objects(&self) -> Objects<'_> {
        Objects(&self.database)
    }
}

impl Objects<'_> {
    /// Downloads the blob if a partial clone lacks it.
    pub fn blob(self, id: Oid) -> Result<Vec<u8>> {
        self.0.read_fetching([id], |reader| read_blob(reader, id))
    }

    /// `None` when a partial clone has not downloaded the blob.
    pub fn local_blob(self, id: Oid) -> Result<Option<Vec<u8>>> {
        match self.0.read(|reader| read_blob(reader, id)) {
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            result => Ok(Some(result?)),
        }
    }

    pub(super) fn blob_size(self, id: Oid) -> Result<usize> {
        self.0.read_fetching([id], |reader| read_size(reader, id))
    }

    /// `None` when a partial clone has not downloaded the blob.
    pub fn local_blob_size(self, id: Oid) -> Option<usize> {
        self.0.read(|reader| read_size(reader, id)).ok()
    }

    /// Enough of a huge blob to tell text from binary. libgit2 cannot stream a packed one.
    pub(super) fn blob_start(self, id: Oid) -> Result<Vec<u8>> {
        let mut git = self.0.git(&["-c", "core.bigFileThreshold=1m"]);
        git.args(["cat-file", "blob", &id.to_string()]);
        git.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = git.spawn().context("cannot run git")?;

        let mut start = Vec::new();
        let read = match child.stdout.take() {
            Some(stdout) => stdout.take(SNIFFED_BYTES as u64).read_to_end(&mut start),
            None => Ok(0),
        };
        // The pipe is closed by now, which ends git.
        child.wait().and(read).context("cannot read from git")?;
        Ok(start)
    }

    /// The entries of a tree, with `folder` in front of their names.
    pub fn children(self, tree: Oid, folder: &str) -> Result<Vec<(String, Entry)>> {
        self.0.read_fetching([tree], |reader| {
            let tree = reader.find_tree(tree)?;
            let children = tree.iter().map(|it| (path_of(folder, &it), Entry::of(&it)));
            Ok(children.collect())
        })
    }

    /// The entry of a tree called `name`, in which `\xNN` may stand for a byte.
    fn child(self, tree: Oid, name: &str) -> Result<Option<Entry>> {
        self.0.read_fetching([tree], |reader| {
            let tree = reader.find_tree(tree)?;
            let mut found = tree.get_name_bytes(name.as_bytes());
            if found.is_none() && name.contains("\\x") {
                found = tree.iter().find(|it| escaped(it.name_bytes()) == name);
            }
            Ok(found.map(|entry| Entry::of(&entry)))
        })
    }

    /// Has a partial clone download the blobs that differ between two trees in one request,
    /// where reading them would make one each. A failure shows when they are read.
    pub(super) fn prefetch(self, old_tree: Option<Oid>, new_tree: Oid) {
        let empty_tree = || self.0.ask_git(&["hash-object", "-t", "tree", "--stdin"]);
        if let Some(old) = old_tree.map(|id| id.to_string()).or_else(empty_tree) {
            let diff = ["diff", "--numstat", "--no-ext-diff", "--no-renames"];
            _ = self.0.git(&diff).args([old, new_tree.to_string()]).output();
        }
    }
}

fn read_blob(reader: &Repository, id: Oid) -> Result<Vec<u8>, git2::Error> {
    let odb = reader.odb()?;
    let object = odb.read(id)?;
    if object.kind() != ObjectType::Blob {
        return Err(git2::Error::from_str(&format!("{id} is not a blob")));
    }
    Ok(object.data().to_vec())
}

fn read_size(reader: &Repository, id: Oid) -> Result<usize, git2::Error> {
    Ok(reader.odb()?.read_header(id)?.0)
}

pub struct Snapshot<'r> {
    pub objects: Objects<'r>,
    /// `None` for the empty tree.
    pub tree: Option<Oid>,
    files: OnceLock<Result<Vec<(String, Entry)>>>,
}

impl<'r> Snapshot<'r> {
    pub fn of_commit(repo: &'r Repo, commit: Option<Oid>) -> Result<Self> {
        let tree = commit.map(|commit| repo.tree_of(commit)).transpose()?;
        Ok(Self::of_tree(repo.objects(), tree))
    }

    pub(super) fn of_tree(objects: Objects<'r>, tree: Option<Oid>) -> Self {
        Self {
            objects,
            tree,
            files: OnceLock::new(),
        }
    }

    /// Never follows a symlink. The empty path is the root.
    pub fn entry(&self, path: &str) -> Result<Option<Entry>> {
        let mode = Mode::Directory;
        let mut found = self.tree.map(|id| Entry { id, mode });
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Some(folder) = found.filter(|entry| entry.is_folder()) else {
                return Ok(None);
            };
            found = self.objects.child(folder.id, name)?;
        }
        Ok(found)
    }

    /// Everything but folders, in path order.
    pub fn files(&self) -> Result<&[(String, Entry)]> {
        let files = self.files.get_or_init(|| self.files_under(""));
        files.as_deref().map_err(Clone::clone)
    }

    pub fn files_under(&self, folder: &str) -> Result<Vec<(String, Entry)>> {
        let mut files = Vec::new();
        let mut pending = Vec::from_iter(self.entry(folder)?.map(|it| (folder.to_owned(), it)));
        while let Some((path, entry)) = pending.pop() {
            if entry.is_folder() {
                pending.extend(self.objects.children(entry.id, &path)?.into_iter().rev());
            } else {
                files.push((path, entry));
            }
        }
        Ok(files)
    }

    /// What `folder` itself holds, less its folders.
    pub(super) fn files_in(&self, folder: &str) -> Result<Vec<(String, Entry)>> {
        let Some(entry) = self.entry(folder)?.filter(|entry| entry.is_folder()) else {
            return Ok(Vec::new());
        };
        let mut children = self.objects.children(entry.id, folder)?;
        children.retain(|(_, child)| !child.is_folder());
        Ok(children)
    }

    pub fn paths_in(&self, folder: &str) -> Result<Vec<String>> {
        let files = self.files_in(folder)?;
        Ok(files.into_iter().map(|(path, _)| path).collect())
    }

    /// A definition, settings or attributes file, read like one on disk. Links inside the tree are followed,
    /// because teams share one definition between tools that way.
    pub fn settings_text(&self, path: &str, limit: usize) -> Result<Option<String>> {
        Ok(self.linked_text(path, limit)?.map(|(_, text)| text))
    }

    /// Like `settings_text`, and also gives the path that the links lead to.
    pub fn linked_text(&self, path: &str, limit: usize) -> Result<Option<(String, String)>> {
        let mut target = path.to_owned();
        for _ in 0..=MOST_LINKS {
            let entry = self.entry(&target)?;
            let Some(entry) = entry.filter(|it| it.is_file() || it.mode == Mode::Symlink) else {
                break;
            };
            if self.objects.blob_size(entry.id)? > limit {
                return Err(files::too_large(path, limit));
            }
            let text = files::read_text_from(self.objects.blob(entry.id)?.as_slice(), path, limit)?;
            if entry.is_file() {
                return Ok(Some((target, text)));
            }
            let Some(linked) = normalize(&format!("{target}/../{text}")) else {
                break;
            };
            target = linked;
        }
        Ok(None)
    }
}

/// Resolves `.` and `..` by name alone. `None` if the path climbs out of the tree.
pub fn normalize(path: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => {
                names.pop()?;
            }
            name => names.push(name),
        }
    }
    Some(names.join("/"))
}

/// The folders that hold `path`, deepest first, each with its trailing slash. The last is the root.
pub fn folders_of(path: &str) -> impl Iterator<Item = &str> {
    let slashes = path.rmatch_indices('/');
    slashes.map(|(at, _)| &path[..=at]).chain([""])
}
