//! Cuts a diff into pieces that each fit a context. Nothing is dropped.

use std::collections::BTreeMap;

use crate::domain::Evidence;
use crate::git::FileChange;
use crate::text::{file_name, quote_path};
use crate::tools::{file_header, file_hunks};

/// From this many files that moved alike and unchanged, one line stands for all of them.
const MASS_MOVE: usize = 20;
/// Below this, cutting further cannot be what makes a request fit.
const SMALLEST_CUT: usize = 400;

/// A file's diff, or a run of its lines.
#[derive(Clone)]
struct Part {
    paths: Vec<String>,
    header: String,
    body: String,
}

#[derive(Clone)]
pub struct Batch {
    parts: Vec<Part>,
}

impl Part {
    fn bytes(&self) -> usize {
        self.header.len() + self.body.len() + 5
    }

    fn cut(&self, budget: usize) -> Vec<Self> {
        const MARK: &str = " [one part of its diff]";
        let header = format!("{}{MARK}", self.header.trim_end_matches(MARK));
        let room = budget.saturating_sub(header.len() + 5);
        let mut rest = self.body.as_str();
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let end = end_of_piece(rest, room.max(SMALLEST_CUT / 4));
            pieces.push(Self {
                paths: self.paths.clone(),
                header: header.clone(),
                body: rest[..end].to_owned(),
            });
            rest = &rest[end..];
        }
        pieces
    }
}

impl Batch {
    /// All of `files`, with each test beside the source that it is named after.
    pub fn of<'f>(files: impl Iterator<Item = &'f FileChange>) -> Self {
        let mut by_move: BTreeMap<_, Vec<&FileChange>> = BTreeMap::new();
        for file in files {
            by_move.entry(moved_folders(file)).or_default().push(file);
        }
        let mut parts = Vec::new();
        let mut singles = Vec::new();
        for (folders, files) in by_move {
            let Some((from, to)) = folders.filter(|_| files.len() >= MASS_MOVE) else {
                singles.extend(files);
                continue;
            };
            let (count, from, to) = (files.len(), quote_path(from), quote_path(to));
            parts.push(Part {
                paths: files.iter().map(|file| file.path.clone()).collect(),
                header: format!("{count} files moved unchanged from /{from} to /{to}"),
                body: String::new(),
            });
        }

        let sources = singles.iter().filter(|it| tested_stem(&it.path).is_none());
        let sources: BTreeMap<_, _> = sources.map(|it| (stem(&it.path), &it.path)).collect();
        singles.sort_by_cached_key(|file| {
            let source = tested_stem(&file.path).and_then(|stem| sources.get(stem).copied());
            (source.unwrap_or(&file.path), source.is_some())
        });
        parts.extend(singles.iter().map(|file| Part {
            paths: vec![file.path.clone()],
            header: file_header(file),
            body: file_hunks(file),
        }));
        Self { parts }
    }

    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    pub fn bytes(&self) -> usize {
        self.parts.iter().map(Part::bytes).sum()
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().flat_map(|part| &part.paths)
    }

    pub fn text(&self) -> String {
        let parts = self.parts.iter();
        String::from_iter(parts.flat_map(|part| ["=== ", &part.header, "\n", &part.body]))
    }

    /// As few batches as fit, as even as they can be, and with neighbours kept together.
    pub fn split(&self, budget: usize) -> Vec<Self> {
        let parts = self.pieces(budget);
        let fewest = pack(&parts, budget).len();
        // The smallest size that needs no further batch spreads the parts most evenly.
        let sizes = (1..=100).map(|percent| budget * percent / 100);
        let mut packings = sizes.map(|size| pack(&parts, size));
        let evenest = packings.find(|packing| packing.len() <= fewest);
        let batch = |run: &[Part]| Self {
            parts: run.to_vec(),
        };
        evenest.into_iter().flatten().map(batch).collect()
    }

    /// A file that fits in `budget` stays whole. A larger one is cut small, to spread evenly.
    fn pieces(&self, budget: usize) -> Vec<Part> {
        let mut pieces = Vec::new();
        for part in &self.parts {
            if part.bytes() <= budget || part.body.is_empty() {
                pieces.push(part.clone());
            } else {
                pieces.extend(part.cut((budget / 4).max(SMALLEST_CUT).min(budget)));
            }
        }
        pieces
    }

    /// For a batch that the server found too long. `None` when it cannot shrink.
    pub fn halves(&self) -> Option<Vec<Self>> {
        let can_shrink = self.bytes() > SMALLEST_CUT || self.parts.len() > 1;
        let halves = self.split(self.bytes() * 3 / 5);
        (can_shrink && halves.len() > 1).then_some(halves)
    }

    /// As much as fits: first the pieces that hold `quotes`, then the rest of their files.
    pub fn excerpt(&self, budget: usize, quotes: &[&Evidence]) -> Self {
        let mut parts = self.pieces(budget);
        if self.bytes() > budget {
            parts.sort_by_cached_key(|part| {
                let own = quotes.iter().filter(|it| part.paths.contains(&it.file));
                let first_lines: Vec<_> = own
                    .map(|it| it.quote.lines().next().unwrap_or_default())
                    .collect();
                let holds_quote = first_lines.iter().any(|line| part.body.contains(line));
                (!holds_quote, first_lines.is_empty())
            });
        }
        let mut room = budget;
        parts.retain(|part| {
            let left = room.checked_sub(part.bytes());
            room = left.unwrap_or(room);
            left.is_some()
        });
        Self { parts }
    }
}

/// Divides `parts` into runs of at most `size` bytes. A larger part is a run of its own.
fn pack(parts: &[Part], size: usize) -> Vec<&[Part]> {
    let mut runs = Vec::new();
    let (mut start, mut used) = (0, 0);
    for (index, part) in parts.iter().enumerate() {
        used += part.bytes();
        if used > size && index > start {
            runs.push(&parts[start..index]);
            (start, used) = (index, part.bytes());
        }
    }
    runs.push(&parts[start..]);
    runs
}

/// Between hunks where that fills at least half a piece, and between lines otherwise.
fn end_of_piece(body: &str, room: usize) -> usize {
    if body.len() <= room {
        return body.len();
    }
    let window = &body[..body.floor_char_boundary(room)];
    let at_hunk = window.rfind("\n@@ ").filter(|at| *at > room / 2);
    let at_line = || window.rfind('\n').or_else(|| body.find('\n'));
    at_hunk.or_else(at_line).map_or(body.len(), |at| at + 1)
}

/// The folders between which a file moved without any edit.
fn moved_folders(file: &FileChange) -> Option<(&str, &str)> {
    if file.old != file.new || file.is_copy {
        return None;
    }
    let (from, to) = (file.old_path.as_deref()?, file.path.as_str());
    let names = from.rsplit('/').zip(to.rsplit('/'));
    let shared = names.take_while(|(one, other)| one == other);
    let with_slashes: usize = shared.map(|(name, _)| name.len() + 1).sum();
    let length = with_slashes.checked_sub(1)?;
    Some((&from[..from.len() - length], &to[..to.len() - length]))
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}

/// For a test file, the stem of the source file that it is named after.
fn tested_stem(path: &str) -> Option<&str> {
    let stem = stem(path);
    let mut endings = ["_test", "_spec", "Tests", "Test"].into_iter();
    let by_ending = endings.find_map(|ending| stem.strip_suffix(ending));
    let mut words = path.split(['/', '.']);
    let is_marked = words.any(|word| matches!(word, "test" | "tests" | "spec" | "__tests__"));
    let by_name = stem.strip_prefix("test_").or(by_ending);
    by_name.or(is_marked.then_some(stem))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn splitting_keeps_every_line_in_order_and_within_the_budget(
            bodies in prop::collection::vec("((@@ |1 \\+)[a-zé]{0,40}\n){0,60}", 1..6), budget in 300..3000usize,
        ) {
            let part = |body: &String| Part { paths: vec!["a/b".into()], header: "a/b".into(), body: body.clone() };
            let batches = Batch { parts: bodies.iter().map(part).collect() }.split(budget);
            prop_assert!(batches.iter().all(|batch| batch.bytes() <= budget && !batch.parts.is_empty()));
            let joined: String = batches.iter().flat_map(|batch| &batch.parts).map(|part| part.body.as_str()).collect();
            prop_assert_eq!(joined, bodies.concat());
        }
    }
}
