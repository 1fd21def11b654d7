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
pub struct Part {
    pub paths: Vec<String>,
    header: String,
    body: String,
}

#[derive(Clone, Default)]
pub struct Batch {
    pub parts: Vec<Part>,
}

impl Part {
    fn bytes(&self) -> usize {
        self.header.len() + self.body.len() + 5
    }

    fn cut(self, budget: usize) -> Vec<Self> {
        const MARK: &str = " [one part of its diff]";
        if self.bytes() <= budget || self.body.is_empty() {
            return vec![self];
        }
        let header = format!("{}{MARK}", self.header.trim_end_matches(MARK));
        let room = budget
            .saturating_sub(header.len() + 5)
            .max(SMALLEST_CUT / 4);
        let mut rest = self.body.as_str();
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let end = end_of_piece(rest, room);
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
        let mut moves: BTreeMap<(&str, &str), Vec<&FileChange>> = BTreeMap::new();
        let mut singles = Vec::new();
        for file in files {
            match moved_folders(file) {
                Some(folders) => moves.entry(folders).or_default().push(file),
                None => singles.push(file),
            }
        }
        let mut parts = Vec::new();
        for ((from, to), files) in moves {
            if files.len() < MASS_MOVE {
                singles.extend(files);
                continue;
            }
            let header = format!(
                "{} files moved unchanged from /{} to /{}",
                files.len(),
                quote_path(from),
                quote_path(to)
            );
            parts.push(Part {
                paths: files.iter().map(|file| file.path.clone()).collect(),
                header,
                body: String::new(),
            });
        }
        let sources: BTreeMap<_, _> = singles
            .iter()
            .filter(|file| tested_stem(&file.path).is_none())
            .map(|file| (stem(&file.path), &file.path))
            .collect();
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

    pub fn bytes(&self) -> usize {
        self.parts.iter().map(Part::bytes).sum()
    }

    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().flat_map(|part| &part.paths)
    }

    pub fn text(&self) -> String {
        self.parts
            .iter()
            .flat_map(|part| ["=== ", &part.header, "\n", &part.body])
            .collect()
    }

    /// As few batches as fit, as even as they can be, and in order so that neighbours stay together.
    pub fn split(self, budget: usize) -> Vec<Self> {
        if self.bytes() <= budget {
            return vec![self];
        }
        let parts = self.pieces(budget);
        let fewest = batch_lengths(&parts, budget).len();
        // The smallest size that needs no further batch spreads the parts most evenly.
        let mut sizes = (1..=100).map(|percent| budget * percent / 100);
        let is_enough = |size: &usize| batch_lengths(&parts, *size).len() <= fewest;
        let size = sizes.find(is_enough).unwrap_or(budget);

        let lengths = batch_lengths(&parts, size);
        let mut parts = parts.into_iter();
        let mut batches = Vec::new();
        for length in lengths {
            let parts = parts.by_ref().take(length).collect();
            batches.push(Self { parts });
        }
        batches
    }

    /// A file that fits in `budget` stays whole. A larger one is cut small, so that it spreads evenly.
    fn pieces(self, budget: usize) -> Vec<Part> {
        let mut pieces = Vec::new();
        for part in self.parts {
            if part.bytes() <= budget {
                pieces.push(part);
            } else {
                pieces.extend(part.cut((budget / 4).max(SMALLEST_CUT).min(budget)));
            }
        }
        pieces
    }

    /// For a batch that the server found too long. `None` when it cannot shrink.
    pub fn halves(&self) -> Option<Vec<Self>> {
        let can_shrink = self.bytes() > SMALLEST_CUT || self.parts.len() > 1;
        if !can_shrink {
            return None;
        }
        let halves = self.clone().split(self.bytes() * 3 / 5);
        if halves.len() > 1 { Some(halves) } else { None }
    }

    /// As much as fits. If not all does, the pieces that hold `quotes` come first, then their files.
    pub fn excerpt(&self, budget: usize, quotes: &[Evidence]) -> Self {
        if self.bytes() <= budget {
            return self.clone();
        }
        let mut pieces = self.clone().pieces(budget);
        pieces.sort_by_cached_key(|piece| {
            let mut own = quotes.iter().filter(|it| piece.paths.contains(&it.file));
            let is_quoted_file = own.clone().next().is_some();
            let holds = |it: &Evidence| {
                piece
                    .body
                    .contains(it.quote.lines().next().unwrap_or_default())
            };
            (!own.any(holds), !is_quoted_file)
        });
        let mut room = budget;
        let mut excerpt = Self::default();
        for piece in pieces {
            if piece.bytes() <= room {
                room -= piece.bytes();
                excerpt.parts.push(piece);
            }
        }
        excerpt
    }
}

/// How many of `parts` go into each batch of at most `size` bytes.
fn batch_lengths(parts: &[Part], size: usize) -> Vec<usize> {
    let mut lengths = Vec::new();
    let mut used = 0;
    for part in parts {
        used += part.bytes();
        match lengths.last_mut() {
            Some(length) if used <= size => *length += 1,
            _ => {
                lengths.push(1);
                used = part.bytes();
            }
        }
    }
    lengths
}

/// Between hunks where that fills at least half a piece, and between lines otherwise.
fn end_of_piece(body: &str, room: usize) -> usize {
    if body.len() <= room {
        return body.len();
    }
    let window = &body[..body.floor_char_boundary(room)];
    let at_hunk = window.rfind("\n@@ ").filter(|at| *at > room / 2);
    let line_end = at_hunk
        .or_else(|| window.rfind('\n'))
        .or_else(|| body.find('\n'));
    line_end.map_or(body.len(), |at| at + 1)
}

/// The folders between which a file moved without any edit.
fn moved_folders(file: &FileChange) -> Option<(&str, &str)> {
    if file.old != file.new || file.is_copy {
        return None;
    }
    let from = file.old_path.as_deref()?;
    let shared = from
        .rsplit('/')
        .zip(file.path.rsplit('/'))
        .take_while(|(one, other)| one == other);
    let length = shared
        .map(|(name, _)| name.len() + 1)
        .sum::<usize>()
        .checked_sub(1)?;
    Some((
        &from[..from.len() - length],
        &file.path[..file.path.len() - length],
    ))
}

fn stem(path: &str) -> &str {
    file_name(path).split('.').next().unwrap_or(path)
}

fn tested_stem(path: &str) -> Option<&str> {
    let stem = stem(path);
    let by_name = stem.strip_prefix("test_").or_else(|| {
        ["_test", "_spec", "Tests", "Test"]
            .iter()
            .find_map(|end| stem.strip_suffix(end))
    });
    let is_marked = path
        .split(['/', '.'])
        .any(|word| matches!(word, "test" | "tests" | "spec" | "__tests__"));
    if by_name.is_none() && is_marked {
        return Some(stem);
    }
    by_name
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
