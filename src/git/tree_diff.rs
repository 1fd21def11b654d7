//! Which paths differ between two trees. Unlike libgit2's walk, it never enters a folder that is the same in both.

use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

use git2::{Oid, Repository, Tree, TreeEntry};

use super::entry::{Entry, Mode, path_of};
use super::repo::Repo;
use crate::error::Result;
use crate::system::parallel;

#[derive(Clone)]
pub struct Delta {
    pub path: String,
    /// The source of a rename or a copy.
    pub old_path: Option<String>,
    pub is_copy: bool,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
}

impl Delta {
    /// The old path, if there is one, and the path.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let old_path = self.old_path.as_deref();
        old_path.into_iter().chain([self.path.as_str()])
    }
}

/// The old and the new entry of each path that differs within one folder.
type Differences = BTreeMap<String, [Option<Entry>; 2]>;

#[derive(Default)]
pub struct TreeDiff {
    /// In path order.
    pub deltas: Vec<Delta>,
    /// The old trees of the folders that changed: where a copy most likely came from.
    pub old_folders: Vec<(String, Oid)>,
}

pub fn compare(repo: &Repo, old: Option<Oid>, new: Option<Oid>) -> Result<TreeDiff> {
    let mut diff = TreeDiff::default();
    let mut level = vec![(String::new(), [old, new])];
    while !level.is_empty() {
        let threads = parallel::cores_for(level.len());
        let found = parallel::map(&level, threads, |(folder, trees)| {
            differing(repo, folder, *trees)
        });
        let mut next_level = Vec::new();
        for ((folder, trees), differences) in level.into_iter().zip(found) {
            next_level.extend(diff.add(differences?));
            if let [Some(old_tree), _] = trees {
                diff.old_folders.push((folder, old_tree));
            }
        }
        level = next_level;
    }
    diff.deltas
        .sort_unstable_by(|one, other| one.path.cmp(&other.path));
    // This order picks among equal sources of a copy, and the choice is part of a change's id.
    diff.old_folders.sort_by_cached_key(|(folder, _)| {
        let names = folder.split_terminator('/');
        Vec::from_iter(names.map(|name| Reverse(name.to_owned())))
    });
    Ok(diff)
}

impl TreeDiff {
    /// Keeps the files, and returns the folders that are still to be compared.
    fn add(&mut self, differences: Differences) -> Vec<(String, [Option<Oid>; 2])> {
        let mut folders = Vec::new();
        for (path, entries) in differences {
            let subtrees = entries.map(|entry| {
                entry
                    .filter(|entry| entry.mode == Mode::Directory)
                    .map(|entry| entry.id)
            });
            let [old, new] =
                entries.map(|entry| entry.filter(|entry| entry.mode != Mode::Directory));
            if subtrees[0] != subtrees[1] {
                folders.push((path.clone(), subtrees));
            }
            if old != new {
                self.deltas.push(Delta {
                    path,
                    old_path: None,
                    is_copy: false,
                    old,
                    new,
                });
            }
        }
        folders
    }
}

fn differing(repo: &Repo, folder: &str, trees: [Option<Oid>; 2]) -> Result<Differences> {
    if let Ok(found) = repo.read(|reader| walk(reader, folder, trees)) {
        return Ok(found);
    }
    // A partial clone may lack either tree.
    for id in trees.into_iter().flatten() {
        repo.database
            .read_fetching(id, |reader| reader.find_tree(id).map(drop))?;
    }
    Ok(repo.read(|reader| walk(reader, folder, trees))?)
}

/// Both trees are in git's order, so one pass finds what differs, and only that is copied.
fn walk(
    reader: &Repository,
    folder: &str,
    [old_id, new_id]: [Option<Oid>; 2],
) -> Result<Differences, git2::Error> {
    const OLD: usize = 0;
    const NEW: usize = 1;
    let old_tree = old_id.map(|id| reader.find_tree(id)).transpose()?;
    let new_tree = new_id.map(|id| reader.find_tree(id)).transpose()?;
    let mut old_entries = old_tree.iter().flat_map(Tree::iter).peekable();
    let mut new_entries = new_tree.iter().flat_map(Tree::iter).peekable();
    let mut found = Differences::new();
    let mut record = |side: usize, entry: &TreeEntry| {
        found.entry(path_of(folder, entry)).or_default()[side] = Some(Entry::of(entry));
    };
    while let (Some(old), Some(new)) = (old_entries.peek(), new_entries.peek()) {
        match old.cmp(new) {
            Ordering::Less => {
                record(OLD, old);
                old_entries.next();
            }
            Ordering::Greater => {
                record(NEW, new);
                new_entries.next();
            }
            Ordering::Equal => {
                if Entry::of(old) != Entry::of(new) {
                    record(OLD, old);
                    record(NEW, new);
                }
                old_entries.next();
                new_entries.next();
            }
        }
    }
    for entry in old_entries {
        record(OLD, &entry);
    }
    for entry in new_entries {
        record(NEW, &entry);
    }
    Ok(found)
}
