//! One changed file, owned and already masked.

use super::entry::Entry;
use super::hunks::{Hunk, Line, Sign};
use super::skip::Skip;
use crate::secrets::Leak;

#[derive(Clone, Default)]
pub struct FileChange {
    pub path: String,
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

impl FileChange {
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
        let nearest = self
            .lines()
            .filter(|line| line.sign != Sign::Added)
            .take_while(|line| line.old <= old)
            .last();
        match nearest {
            Some(line) if line.old < old => {
                line.new + (old - line.old) - u32::from(line.sign == Sign::Removed)
            }
            Some(line) => line.new,
            None => old,
        }
    }
}
