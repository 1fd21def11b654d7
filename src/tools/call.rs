//! One tool call: its limits of time and size, and the record of the lines that it read.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::workspace::Workspace;
use crate::domain::{Lookup, Passage, Shown, Side};
use crate::text::{self, digest};

/// The text of a result, or of an error that the model can act on.
pub type Output = Result<String, String>;

/// No model reads this: a call that ends late has no answer at all.
pub const OUT_OF_TIME: &str = "Out of time.";
const LONGEST_COMMAND_OUTPUT: usize = 40_000;

#[derive(Clone, Copy)]
pub struct Deadline {
    started: Instant,
    allowed: Duration,
}

impl Deadline {
    pub fn new(started: Instant, allowed: Duration) -> Self {
        Self { started, allowed }
    }

    pub fn after(allowed: Duration) -> Self {
        Self::new(Instant::now(), allowed)
    }

    pub fn time_left(self) -> Duration {
        self.allowed.saturating_sub(self.started.elapsed())
    }

    pub(super) fn check(self) -> Result<(), String> {
        if self.time_left().is_zero() {
            return Err(OUT_OF_TIME.into());
        }
        Ok(())
    }
}

pub struct Call<'a> {
    pub workspace: &'a Workspace<'a>,
    /// The most bytes that the answer may have.
    pub cap: usize,
    pub deadline: Deadline,
    /// One entry for each file, search or command that the answer depends on.
    /// Listings add none, or any new file on the base would void a review.
    pub reads: Vec<String>,
    /// A digest of what each search found, without line numbers.
    pub searches: Vec<String>,
    passages: Vec<Passage>,
    /// The file that was opened last: its name as written, its side and its text.
    last_opened: Option<(String, Side, Arc<str>)>,
}

impl<'a> Call<'a> {
    pub fn new(workspace: &'a Workspace<'a>, cap: usize, deadline: Deadline) -> Self {
        Self {
            workspace,
            cap,
            deadline,
            reads: Vec::new(),
            searches: Vec::new(),
            passages: Vec::new(),
            last_opened: None,
        }
    }

    /// The file's real path and masked text.
    pub fn open(&mut self, written: &str, side: Side) -> Result<(String, Arc<str>), String> {
        self.deadline.check()?;
        let opened = self.workspace.open_shared(written, side);
        let text = opened.as_ref().ok().map(|(_, text)| text);
        let text_digest = text.map(|text| digest::of([&**text]));
        self.reads.push(text_digest.unwrap_or_default());
        self.last_opened = text.map(|text| (written.to_owned(), side, text.clone()));
        opened
    }

    /// Notes that the answer depends only on these consecutive lines of the file opened last.
    pub fn showed(&mut self, shown: &str) {
        let Some((file, side, text)) = self.last_opened.take() else {
            return;
        };
        let lines = lines_without_bom(shown);
        let mut passage = Passage {
            file,
            side,
            lines: lines.len(),
            checksum: lines.iter().copied().map(checksum).sum(),
            digest: digest::of(&lines),
            copies: 0,
        };
        passage.copies = count_copies(&text, &passage);
        if passage.copies > 0 {
            self.passages.push(passage);
        }
    }

    /// `None` if the call read no file.
    pub fn into_lookup(self, tool: &str, arguments: &Value) -> Option<Lookup> {
        let needs_no_whole_file = self.passages.len() + self.searches.len() == self.reads.len();
        (!self.reads.is_empty()).then(|| Lookup {
            tool: tool.to_owned(),
            arguments: arguments.clone(),
            cap: self.cap,
            digest: digest::of(&self.reads),
            shown: needs_no_whole_file.then_some(Shown {
                passages: self.passages,
                searches: self.searches,
            }),
        })
    }
}

/// Whether what `earlier` showed is still there. `again` is the same call, made in `workspace`.
pub fn shows_the_same(workspace: &Workspace, earlier: &Lookup, again: &Lookup) -> bool {
    // With fewer copies left, the one that was shown may be the one that changed.
    let is_unchanged = |passage: &Passage| {
        let opened = workspace.open_shared(&passage.file, passage.side);
        opened.is_ok_and(|(_, text)| count_copies(&text, passage) >= passage.copies)
    };
    let searches = again.shown.as_ref().map_or(&[][..], |it| &it.searches);
    let only_moved =
        |old: &Shown| old.searches == searches && old.passages.iter().all(is_unchanged);
    earlier.digest == again.digest || earlier.shown.as_ref().is_some_and(only_moved)
}

/// How often `text` holds the passage. Copies that overlap count once.
fn count_copies(text: &str, passage: &Passage) -> usize {
    let lines = lines_without_bom(text);
    // Running sums give each window's checksum in one step, so few windows need a digest.
    let mut sums = vec![0];
    for (at, line) in lines.iter().enumerate() {
        sums.push(sums[at] + checksum(line));
    }

    let mut copies = 0;
    let mut start = 0;
    while (1..=lines.len() - start).contains(&passage.lines) {
        let end = start + passage.lines;
        if sums[end] - sums[start] == passage.checksum
            && digest::of(&lines[start..end]) == passage.digest
        {
            copies += 1;
            start = end;
        } else {
            start += 1;
        }
    }
    copies
}

fn checksum(line: &str) -> u64 {
    let mut crc = flate2::Crc::new();
    crc.update(line.as_bytes());
    crc.sum().into()
}

/// A byte order mark stays at the top of a file when its first line moves down.
fn lines_without_bom(text: &str) -> Vec<&str> {
    let lines = text.lines();
    lines.map(|it| it.trim_start_matches('\u{feff}')).collect()
}

/// Cuts at a line's end and says how to get the rest. `advice` gets the number of lines kept.
pub fn capped(mut output: String, cap: usize, advice: impl Fn(usize) -> String) -> String {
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
        advice(kept)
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
