//! One tool call in progress, and the size limit of its answer.

use std::sync::Arc;

use super::deadline::Deadline;
use super::passage;
use super::workspace::Workspace;
use crate::domain::{Passage, Shown, Side};
use crate::text;
use crate::text::digest;

/// The text of a result, or of an error that the model can act on.
pub type Output = Result<String, String>;

const LONGEST_COMMAND_OUTPUT: usize = 40_000;

pub struct Call<'a> {
    pub workspace: &'a Workspace<'a>,
    /// The most bytes that the answer may have.
    pub cap: usize,
    pub deadline: Deadline,
    /// What the answer rests on. Listings add nothing, or any new file on the base would undo a review.
    pub basis: Vec<String>,
    /// The file that was opened last: its name as written, its side and its text.
    last_opened: Option<(String, Side, Arc<str>)>,
    passages: Vec<Passage>,
    /// A digest of what each search found, without line numbers.
    pub searches: Vec<String>,
}

impl<'a> Call<'a> {
    pub fn new(workspace: &'a Workspace<'a>, cap: usize, deadline: Deadline) -> Self {
        Self {
            workspace,
            cap,
            deadline,
            basis: Vec::new(),
            last_opened: None,
            passages: Vec::new(),
            searches: Vec::new(),
        }
    }

    /// The file's real path and masked text.
    pub fn open(&mut self, written: &str, side: Side) -> Result<(String, Arc<str>), String> {
        self.deadline.check()?;
        let opened = self.workspace.open_shared(written, side);
        let mut text_digest = String::new();
        self.last_opened = None;
        if let Ok((_, text)) = &opened {
            text_digest = digest::of([&**text]);
            self.last_opened = Some((written.to_owned(), side, text.clone()));
        }
        self.basis.push(text_digest);
        opened
    }

    /// Notes that of the file opened last, the answer rests on this run of lines alone.
    pub fn showed(&mut self, lines: &[&str]) {
        if let Some((file, side, text)) = self.last_opened.take() {
            self.passages.extend(passage::of(&file, side, &text, lines));
        }
    }

    /// `None` unless each part of the basis is a passage or a search.
    pub fn into_shown(self) -> Option<Shown> {
        if self.passages.len() + self.searches.len() != self.basis.len() {
            return None;
        }
        Some(Shown {
            passages: self.passages,
            searches: self.searches,
        })
    }
}

/// Cuts at a line's end and says how to get the rest. `how` gets the number of lines kept.
pub fn capped(mut output: String, cap: usize, how: impl Fn(usize) -> String) -> String {
    if output.len() <= cap {
        return output;
    }
    let total = output.lines().count();
    let within = output.floor_char_boundary(cap);
    output.truncate(output[..within].rfind('\n').unwrap_or(within));
    let kept = output.lines().count();
    format!(
        "{output}\n[cut: {} not shown. {}]",
        text::count(total - kept, "more line"),
        how(kept)
    )
}

/// Test runners put what matters at the end, so the middle is what goes.
pub fn without_middle(output: String, cap: usize) -> String {
    let cap = cap.min(LONGEST_COMMAND_OUTPUT);
    if output.len() <= cap {
        return output;
    }
    let head = &output[..output.floor_char_boundary(cap / 4)];
    let tail = &output[output.ceil_char_boundary(output.len() - cap / 4 * 3)..];
    format!("{head}\n[cut: the middle of the output]\n{tail}")
}
