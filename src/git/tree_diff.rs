//! Which files differ between two trees, and which of them were renamed or copied.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use git2::{Oid, Repository, Tree, TreeEntry};

use super::database::output;
use super::file_change::FileChange;
use super::repo::Repo;
use super::snapshot::{Entry, Snapshot, escaped, folders_of, path_of};
use crate::error::Result;
use crate::system::parallel;

/// Caps git's search for renames at this many deleted files times as many added ones. Files that
/// are unchanged, or keep a name that no other has, are paired before that and do not count.
const RENAME_LIMIT: usize = 2000;
/// Git loads each file that it compares, so beyond this only exact renames are found.
const MOST_COMPARED_BYTES: usize = 32 << 20;
/// A shorter copy is as quick to read as a note about it.
const SMALLEST_COPY: usize = 512;

/// The old and the new tree. `None` is the empty tree.
type Trees = [Option<Oid>; 2];

/// The files that differ, in path order, with only their paths and entries filled in.
/// Unlike libgit2's walk, it never enters a folder that is the same in both trees.
pub fn changed_files(repo: &Repo, trees: Trees) -> Result<Vec<FileChange>> {
    let mut files = Vec::new();
    let mut folders = vec![(String::new(), trees)];
    while !folders.is_empty() {
        let level = std::mem::take(&mut folders);
        let threads = parallel::cores_for(level.len());
        let found = parallel::map(&level, threads, |(folder, trees)| {
            let ids = trees.iter().flatten().copied();
            let compare = |reader: &Repository| differing_entries(reader, folder, *trees);
            repo.database.read_fetching(ids, compare)
        });
        for differences in found {
            for (path, entries) in differences? {
                let subtrees = entries.map(|it| it.filter(|it| it.is_folder()).map(|it| it.id));
                if subtrees[0] != subtrees[1] {
                    folders.push((path.clone(), subtrees));
                }
                let [old, new] = entries.map(|it| it.filter(|it| !it.is_folder()));
                if old != new {
                    files.push(FileChange::between(path, old, new));
                }
            }
        }
    }
    files.sort_unstable_by(|one, other| one.path.cmp(&other.path));
    Ok(files)
}

/// The old and the new entry of each path that differs within one folder.
fn differing_entries(
    reader: &Repository,
    folder: &str,
    trees: Trees,
) -> Result<BTreeMap<String, [Option<Entry>; 2]>, git2::Error> {
    const OLD: usize = 0;
    const NEW: usize = 1;
    let old_tree = trees[OLD].map(|id| reader.find_tree(id)).transpose()?;
    let new_tree = trees[NEW].map(|id| reader.find_tree(id)).transpose()?;
    let mut found: BTreeMap<_, [_; 2]> = BTreeMap::new();
    let mut record = |side: usize, entry: TreeEntry| {
        found.entry(path_of(folder, &entry)).or_default()[side] = Some(Entry::of(&entry));
    };

    // Both trees are in git's order, so one pass finds what differs, and only that is copied.
    let mut new_entries = new_tree.iter().flat_map(Tree::iter).peekable();
    for old in old_tree.iter().flat_map(Tree::iter) {
        while let Some(new) = new_entries.next_if(|new| *new < old) {
            record(NEW, new);
        }
        let unchanged = new_entries.next_if(|new| *new == old && Entry::of(new) == Entry::of(&old));
        if unchanged.is_none() {
            record(OLD, old);
        }
    }
    new_entries.for_each(|new| record(NEW, new));
    Ok(found)
}

/// Like [`changed_files`], with renames and copies marked.
/// The flag is false when there were too many files to look for every rename.
pub fn with_renames(repo: &Repo, trees: Trees) -> Result<(Vec<FileChange>, bool)> {
    let mut files = changed_files(repo, trees)?;
    let mut compared_all = true;
    if let [Some(old_tree), Some(new_tree)] = trees
        && files.iter().any(|file| file.old.is_none())
    {
        if files.iter().any(|file| file.new.is_none()) {
            let is_small = bytes_to_compare(repo, &files) <= MOST_COMPARED_BYTES;
            let similarity = if is_small { "-M" } else { "-M100%" };
            join_renames(repo, [old_tree, new_tree], similarity, &mut files)?;
            let added = files.iter().filter(|file| file.old.is_none()).count();
            let deleted = files.iter().filter(|file| file.new.is_none()).count();
            compared_all = is_small && added.saturating_mul(deleted) <= RENAME_LIMIT * RENAME_LIMIT;
        }
        mark_copies(
            &Snapshot::of_tree(repo.objects(), Some(old_tree)),
            &mut files,
        )?;
    }
    Ok((files, compared_all))
}

/// The size of the added and deleted files that did not move unchanged.
fn bytes_to_compare(repo: &Repo, files: &[FileChange]) -> usize {
    let (mut deleted, mut added) = (BTreeSet::new(), BTreeSet::new());
    for file in files {
        match (file.old, file.new) {
            (Some(old), None) => deleted.insert(old.id),
            (None, Some(new)) => added.insert(new.id),
            _ => continue,
        };
    }
    let header = |id: &Oid| {
        repo.database
            .read(|reader| reader.odb()?.read_header(*id))
            .ok()
    };
    deleted
        .symmetric_difference(&added)
        .filter_map(header)
        .map(|(size, _)| size)
        .sum()
}

/// Joins each deleted file with the added file that git says it became.
fn join_renames(
    repo: &Repo,
    [old, new]: [Oid; 2],
    similarity: &str,
    files: &mut Vec<FileChange>,
) -> Result<()> {
    let mut git = repo.database.git(&["diff-tree", "-r", "-z", similarity]);
    git.args(["--name-status", "--diff-filter=R"]);
    git.args([
        format!("-l{RENAME_LIMIT}"),
        old.to_string(),
        new.to_string(),
    ]);
    // Git would load the index, which is slow in a large repository and plays no part here.
    git.env("GIT_INDEX_FILE", repo.git_dir.join("no-such-index"));
    let listing = output(&mut git)?;

    let fields = Vec::from_iter(listing.split(|byte| *byte == 0).map(escaped));
    for [_status, old_path, new_path] in fields.as_chunks().0 {
        let position = |path| files.binary_search_by_key(&path, |file| &file.path);
        if let (Ok(from), Ok(to)) = (position(old_path), position(new_path))
            && files[from].new.is_none()
            && files[to].old.is_none()
        {
            files[to].old = files[from].old.take();
            files[to].old_path = Some(old_path.clone());
        }
    }
    files.retain(|file| file.old.is_some() || file.new.is_some());
    Ok(())
}

/// Marks each added file that is an exact copy of one in a changed folder.
fn mark_copies(old_side: &Snapshot, files: &mut [FileChange]) -> Result<()> {
    let paths = files.iter().flat_map(FileChange::paths);
    let mut folders = Vec::from_iter(BTreeSet::from_iter(paths.flat_map(folders_of)));
    // This order picks among equal sources, and the choice is part of a stored change id.
    folders.sort_by_cached_key(|it| Vec::from_iter(it.split_terminator('/').map(Reverse)));

    // Not a hash map: git2 hashes the uninitialised tail of a SHA-1 id, so equal ids can hash apart.
    let mut sources = BTreeMap::new();
    for folder in folders {
        for (path, entry) in old_side.files_in(folder.trim_end_matches('/'))? {
            sources.entry(entry.id).or_insert((path, entry));
        }
    }
    for file in files {
        if let (None, Some(new)) = (file.old, file.new)
            && let Some((path, entry)) = sources.get(&new.id)
            && new.is_file()
            && old_side.objects.blob_size(new.id)? >= SMALLEST_COPY
        {
            file.old_path = Some(path.clone());
            file.old = Some(*entry);
            file.is_copy = true;
        }
    }
    Ok(())
}
