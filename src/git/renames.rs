//! Pairs deleted files with added ones, by git's measure of similarity and with a cap on the work.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use git2::Oid;

use super::entry::Entry;
use super::objects::Objects;
use super::similarity::Signature;
use super::tree_diff::{Delta, TreeDiff};
use crate::error::Result;
use crate::system::parallel;
use crate::text::file_name;

const MOST_PAIRS: usize = 1000 * 1000;
const MOST_BYTES: usize = 32 << 20;
/// A shorter copy is as quick to read as a note about it.
const SMALLEST_COPY: usize = 512;

/// The flag is false when there was too much to compare, so that only exact renames were found.
pub fn detect(objects: Objects, diff: TreeDiff) -> Result<(Vec<Delta>, bool)> {
    let TreeDiff {
        mut deltas,
        old_folders,
    } = diff;
    let exact = exact_pairs(&deltas);
    join(&mut deltas, exact);
    let similar = similar_pairs(objects, &deltas)?;
    let compared_all = similar.is_some();
    join(&mut deltas, similar.unwrap_or_default());
    mark_copies(objects, &mut deltas, &old_folders)?;
    Ok((deltas, compared_all))
}

/// Marks each added file that is an exact copy of one in a changed folder.
fn mark_copies(
    objects: Objects,
    deltas: &mut [Delta],
    old_folders: &[(String, Oid)],
) -> Result<()> {
    if added(deltas).next().is_none() {
        return Ok(());
    }
    // In reverse, so that the first of several equal files is the one that stays.
    let mut neighbours = BTreeMap::new();
    for (folder, tree) in old_folders.iter().rev() {
        for (path, entry) in objects.children(*tree, folder)?.into_iter().rev() {
            neighbours.insert(entry.id, (path, entry));
        }
    }
    for delta in deltas {
        if let (None, Some(new)) = (delta.old, delta.new)
            && let Some((source, entry)) = neighbours.get(&new.id)
            && new.is_file()
            && objects.blob_size(new.id)? >= SMALLEST_COPY
        {
            delta.old_path = Some(source.clone());
            delta.old = Some(*entry);
            delta.is_copy = true;
        }
    }
    Ok(())
}

/// Indices of a deleted file and of the added file that it became.
type Pair = (usize, usize);

fn deleted(deltas: &[Delta]) -> impl DoubleEndedIterator<Item = (usize, Entry)> {
    deltas
        .iter()
        .enumerate()
        .filter(|(_, delta)| delta.new.is_none())
        .filter_map(|(index, delta)| Some((index, delta.old?)))
}

fn added(deltas: &[Delta]) -> impl Iterator<Item = (usize, Entry)> {
    deltas
        .iter()
        .enumerate()
        .filter(|(_, delta)| delta.old.is_none())
        .filter_map(|(index, delta)| Some((index, delta.new?)))
}

/// Applies the pairs, best first, using each file once.
fn join(deltas: &mut Vec<Delta>, pairs: Vec<Pair>) {
    for (from, to) in pairs {
        if deltas[from].old.is_some() && deltas[to].old.is_none() {
            deltas[to].old = deltas[from].old.take();
            deltas[to].old_path = Some(deltas[from].path.clone());
        }
    }
    deltas.retain(|delta| delta.old.is_some() || delta.new.is_some());
}

fn exact_pairs(deltas: &[Delta]) -> Vec<Pair> {
    // Not a hash map: git2 hashes the uninitialised tail of a SHA-1 id, so equal ids can hash apart.
    let mut sources: BTreeMap<(Oid, bool), Vec<usize>> = BTreeMap::new();
    for (index, entry) in deleted(deltas).rev() {
        sources
            .entry((entry.id, entry.is_file()))
            .or_default()
            .push(index);
    }
    let pair = |(to, entry): (usize, Entry)| {
        let sources = sources.get_mut(&(entry.id, entry.is_file()))?;
        let same_name =
            |at: &usize| file_name(&deltas[sources[*at]].path) == file_name(&deltas[to].path);
        let at = (0..sources.len())
            .rev()
            .take(100)
            .find(same_name)
            .or(sources.len().checked_sub(1))?;
        Some((sources.remove(at), to))
    };
    added(deltas).filter_map(pair).collect()
}

/// How good a pair is. The fields count in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    /// As in git, a file that kept its name needs only to be close to beat any other.
    is_close_namesake: bool,
    score: usize,
    kept_name: bool,
}

/// Best first. `None` when there is too much to compare.
fn similar_pairs(objects: Objects, deltas: &[Delta]) -> Result<Option<Vec<Pair>>> {
    let sources: Vec<_> = deleted(deltas)
        .filter(|(_, entry)| entry.is_file())
        .collect();
    let targets: Vec<_> = added(deltas).filter(|(_, entry)| entry.is_file()).collect();
    if sources.is_empty() || targets.is_empty() {
        return Ok(Some(Vec::new()));
    }
    let sizes = sources
        .iter()
        .chain(&targets)
        .map(|(_, entry)| objects.blob_size(entry.id));
    if sizes.sum::<Result<usize>>()? > MOST_BYTES {
        return Ok(None);
    }
    let threads = parallel::cores_for(sources.len() + targets.len());
    let sign = |files: &[(usize, Entry)]| -> Result<Vec<_>> {
        let signed = parallel::map(files, threads, |(index, entry)| {
            Ok((*index, Signature::of(&objects.blob(entry.id)?)))
        });
        signed.into_iter().collect()
    };
    // A file that moves with its folder keeps the end of its path, so this order puts it near its source.
    let backwards = |index: usize| deltas[index].path.bytes().rev();
    let mut sources = sign(&sources)?;
    sources.sort_by(|one, other| backwards(one.0).cmp(backwards(other.0)));
    let reach = (MOST_PAIRS / targets.len()).max(2);
    let targets = sign(&targets)?;
    let scored = parallel::map(&targets, threads, |(to, target)| {
        let place = sources.partition_point(|(from, _)| backwards(*from).lt(backwards(*to)));
        let near = &sources[place.saturating_sub(reach)..sources.len().min(place + reach)];
        let candidates = near.iter().filter_map(|(from, source)| {
            let score = source.similarity(target)?;
            let kept_name = file_name(&deltas[*from].path) == file_name(&deltas[*to].path);
            let rank = Rank {
                is_close_namesake: kept_name && score >= 750,
                score,
                kept_name,
            };
            Some((Reverse(rank), (*from, *to)))
        });
        let mut candidates: Vec<_> = candidates.collect();
        candidates.sort_unstable();
        candidates.truncate(4);
        candidates
    });
    let mut scored = scored.concat();
    scored.sort_unstable();
    Ok(Some(scored.into_iter().map(|(_, pair)| pair).collect()))
}
