//! One changed file and its line diff, owned and already masked.

use git2::{Blob, DiffOptions, Patch};
use memchr::memmem;

use super::skip::Skip;
use super::snapshot::Entry;
use crate::error::Result;
use crate::secrets::{self, Leak};
use crate::text::{self, digest::Digest};

/// Longer lines are data more often than code, and one could fill a context.
pub const LONGEST_LINE: usize = 8000;
/// With more hunks, checking that each is unique costs more than a stored review could save.
const MOST_HUNKS_TO_PLACE: usize = 64;

#[derive(Clone, Default)]
pub struct FileChange {
    pub path: String,
    /// The source of a rename or a copy.
    pub old_path: Option<String>,
    pub is_copy: bool,
    pub old: Option<Entry>,
    pub new: Option<Entry>,
    pub skip: Option<Skip>,
    pub hunks: Vec<Hunk>,
    pub added: usize,
    pub removed: usize,
    /// What the hunks do not show, for the model.
    pub remarks: Vec<String>,
    /// The part of it that is not shown, for people.
    pub left_out: Option<String>,
    pub warning: Option<String>,
    pub leaks: Vec<Leak>,
    /// Equal for equal edits, wherever a rebase has moved them.
    pub digest: String,
}

#[derive(Clone, Debug)]
pub struct Hunk {
    /// The nearest earlier line that looks like the start of a definition.
    pub heading: String,
    pub lines: Vec<Line>,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub sign: Sign,
    /// On the side that lacks this line, the number of the line that follows it there.
    pub old: u32,
    pub new: u32,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Context,
    Added,
    Removed,
}

impl FileChange {
    pub(super) fn between(path: String, old: Option<Entry>, new: Option<Entry>) -> Self {
        Self {
            path,
            old,
            new,
            ..Self::default()
        }
    }

    /// The old path, if there is one, and the path.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        let old_path = self.old_path.as_deref();
        old_path.into_iter().chain([self.path.as_str()])
    }

    pub fn lines(&self) -> impl Iterator<Item = &Line> {
        self.hunks.iter().flat_map(|hunk| &hunk.lines)
    }

    /// Where the old version is, in the base.
    pub fn source_path(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }

    pub fn diff_bytes(&self) -> usize {
        self.lines().map(|line| line.text.len() + 2).sum()
    }

    /// Where a line of the old version is, or was, in the new one.
    pub fn new_line_for(&self, old: u32) -> u32 {
        let old_lines = self.lines().filter(|line| line.sign != Sign::Added);
        match old_lines.take_while(|line| line.old <= old).last() {
            Some(line) if line.old < old => {
                line.new + (old - line.old) - u32::from(line.sign == Sign::Removed)
            }
            Some(line) => line.new,
            None => old,
        }
    }
}

#[derive(Default)]
pub struct LineDiff {
    pub hunks: Vec<Hunk>,
    /// Of the hunks' text without line numbers, so a rebase that only moves them keeps it.
    pub digest: Digest,
    pub adds_masked_line: bool,
    /// How many added lines were too long to show whole.
    pub cut_lines: usize,
}

/// `blobs` are what the texts were read from, which can make the diff quicker.
pub fn diff_lines(old_text: &str, new_text: &str, blobs: [Option<&Blob>; 2]) -> Result<LineDiff> {
    let patch = patch(old_text, new_text, blobs)?;
    let old_side = Side::new(old_text);
    let new_side = Side::new(new_text);
    let mut diff = LineDiff::default();
    // Whether each hunk's old text says by itself where in the file the hunk belongs.
    let mut is_placed = patch.num_hunks() <= MOST_HUNKS_TO_PLACE;
    let mut heading = String::new();
    let mut searched_from = 1;

    for index in 0..patch.num_hunks() {
        let (header, length) = patch.hunk(index)?;
        let mut old = header.old_start().max(1);
        let mut new = header.new_start().max(1);
        heading = old_side.heading(searched_from, old).unwrap_or(heading);
        searched_from = old;
        let mut old_lines = old_side.masked(old, header.old_lines()).into_iter();
        let mut new_lines = new_side.masked(new, header.new_lines()).into_iter();
        let mut lines = Vec::with_capacity(length);

        // The hunk's old text, and its text with a sign before each line. Neither is masked.
        let mut before = Vec::new();
        let mut signed = Vec::new();
        for at in 0..length {
            let line = patch.line_in_hunk(index, at)?;
            let (sign, masked) = match line.origin() {
                ' ' => (Sign::Context, old_lines.next().and(new_lines.next())),
                '+' => (Sign::Added, new_lines.next()),
                '-' => (Sign::Removed, old_lines.next()),
                _ => continue,
            };
            signed.push(line.origin() as u8);
            signed.extend(line.content());
            if sign != Sign::Added {
                before.extend(line.content());
            }

            let masked = masked.unwrap_or_default();
            diff.adds_masked_line |= sign == Sign::Added && masked.contains("[masked ");
            let shown = masked.trim_start_matches('\u{feff}');
            if sign == Sign::Added && shown.len() > LONGEST_LINE {
                diff.cut_lines += 1;
            }
            let text = cut_if_long(shown);
            lines.push(Line {
                sign,
                old,
                new,
                text,
            });
            old += u32::from(sign != Sign::Added);
            new += u32::from(sign != Sign::Removed);
        }

        is_placed = is_placed && is_unique(&before, old_text.as_bytes());
        diff.digest.add(signed);
        diff.hunks.push(Hunk {
            heading: heading.clone(),
            lines,
        });
    }
    if !is_placed {
        // The same edit to another copy of repeated code is a different change.
        diff.digest.add(new_text);
    }
    Ok(diff)
}

fn patch<'a>(
    old_text: &'a str,
    new_text: &'a str,
    blobs: [Option<&'a Blob<'a>>; 2],
) -> Result<Patch<'a>, git2::Error> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let (old_bytes, new_bytes) = (old_text.as_bytes(), new_text.as_bytes());
    // libgit2 hashes a buffer before it diffs it, which takes longer than the diff.
    if let [Some(old), Some(new)] = blobs
        && old.content() == old_bytes
        && new.content() == new_bytes
    {
        // With an empty name it looks up no attributes, which would mean the disk and the index.
        let unnamed = Some(std::path::Path::new(""));
        return Patch::from_blobs(old, unnamed, new, unnamed, Some(&mut options));
    }
    Patch::from_buffers(old_bytes, None, new_bytes, None, Some(&mut options))
}

/// One version of a file, giving out masked lines.
struct Side<'t> {
    text: &'t str,
    /// Where each line starts, and where the last one ends.
    starts: Vec<usize>,
    /// Only for a file that may hold a private key.
    whole_masked: Option<Vec<String>>,
}

impl<'t> Side<'t> {
    fn new(text: &'t str) -> Self {
        let ends = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let mask_all = || secrets::mask(text).lines().map(String::from).collect();
        Self {
            text,
            starts: [0].into_iter().chain(ends).chain([text.len()]).collect(),
            whole_masked: secrets::needs_whole_file(text).then(mask_all),
        }
    }

    /// `count` lines from the index `first`.
    fn raw(&self, first: usize, count: usize) -> &'t str {
        let start_of = |index: usize| self.starts.get(index).copied().unwrap_or(self.text.len());
        &self.text[start_of(first)..start_of(first + count)]
    }

    /// `count` lines from the one numbered `first`, masked as they are in the whole file.
    fn masked(&self, first: u32, count: u32) -> Vec<String> {
        let (first, count) = (first as usize - 1, count as usize);
        if let Some(lines) = &self.whole_masked {
            return lines.iter().skip(first).take(count).cloned().collect();
        }
        let above = first.min(secrets::LINES_TO_NAME);
        let masked = secrets::mask(self.raw(first - above, above + count));
        masked.lines().skip(above).map(String::from).collect()
    }

    /// The last line that starts a definition, among those numbered `from..before`.
    fn heading(&self, from: u32, before: u32) -> Option<String> {
        let starts_name = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '$';
        let number =
            (from..before).rfind(|it| self.raw(*it as usize - 1, 1).starts_with(starts_name))?;
        let line = self.masked(number, 1).pop()?;
        Some(text::shorten(line.trim_end(), 80).into_owned())
    }
}

fn cut_if_long(line: &str) -> String {
    if line.len() <= LONGEST_LINE {
        return line.to_owned();
    }
    let (kept, rest) = line.split_at(line.floor_char_boundary(LONGEST_LINE));
    format!("{kept} [line cut: {} more]", text::size(rest.len()))
}

/// Whether `text` occurs at most once in `file`.
fn is_unique(text: &[u8], file: &[u8]) -> bool {
    let occurs_once = |needle: &[u8]| {
        let finder = memmem::Finder::new(needle);
        let first = finder.find(file);
        first.is_none_or(|first| finder.find(&file[first + 1..]).is_none())
    };
    // Preparing a search for a long text costs more than the search, so its start is tried first.
    text.is_empty() || occurs_once(&text[..text.len().min(32)]) || occurs_once(text)
}
