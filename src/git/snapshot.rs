//! The files of one tree. It has no way to reach a commit, a ref or the disk.

use std::sync::OnceLock;

use git2::Oid;

use super::entry::{Entry, Mode};
use super::objects::Objects;
use super::repo::Repo;
use crate::error::Result;
use crate::system::files;

/// How many links a settings file is followed through, and the file itself.
const MOST_STEPS: usize = 4;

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
        let mut found = self.tree.map(|id| Entry {
            id,
            mode: Mode::Directory,
        });
        for name in path.split('/').filter(|name| !name.is_empty()) {
            let Some(folder) = found.filter(|entry| entry.mode == Mode::Directory) else {
                return Ok(None);
            };
            found = self.objects.child(folder.id, name)?;
        }
        Ok(found)
    }

    /// Everything but directories, in path order.
    pub fn files(&self) -> Result<&[(String, Entry)]> {
        self.files
            .get_or_init(|| self.files_under(""))
            .as_deref()
            .map_err(Clone::clone)
    }

    pub fn files_under(&self, folder: &str) -> Result<Vec<(String, Entry)>> {
        let mut files = Vec::new();
        let mut pending = Vec::new();
        if let Some(entry) = self.entry(folder)? {
            pending.push((folder.to_owned(), entry));
        }
        while let Some((path, entry)) = pending.pop() {
            if entry.mode == Mode::Directory {
                pending.extend(self.objects.children(entry.id, &path)?.into_iter().rev());
            } else {
                files.push((path, entry));
            }
        }
        Ok(files)
    }

    /// What `folder` itself holds, less its folders.
    pub fn paths_in(&self, folder: &str) -> Result<Vec<String>> {
        let Some(entry) = self.entry(folder)?.filter(|it| it.mode == Mode::Directory) else {
            return Ok(Vec::new());
        };
        let mut children = self.objects.children(entry.id, folder)?;
        children.retain(|(_, child)| child.mode != Mode::Directory);
        Ok(children.into_iter().map(|(path, _)| path).collect())
    }

    /// A definition, settings or attributes file, read like one on disk. Links inside the tree are followed,
    /// because teams share one definition between tools that way.
    pub fn settings_text(&self, path: &str, limit: usize) -> Result<Option<String>> {
        Ok(self.linked_text(path, limit)?.map(|(_, text)| text))
    }

    /// Like `settings_text`, after the path that the links lead to.
    pub fn linked_text(&self, path: &str, limit: usize) -> Result<Option<(String, String)>> {
        let mut target = path.to_owned();
        for _ in 0..MOST_STEPS {
            let Some(entry) = self
                .entry(&target)?
                .filter(|entry| entry.is_file() || entry.mode == Mode::Symlink)
            else {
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
