//! The function around each quote, read for a model before it asks.

use std::ops::Range;

use serde_json::json;

use super::blocks::Outline;
use super::deadline::Deadline;
use super::tool::{self, Tool};
use super::workspace::Workspace;
use crate::domain::{Evidence, Lookup, Side};
use crate::text::quote_path;

/// A line's number, its tab and its end.
const BYTES_AROUND_LINE: usize = 8;
/// The heading of an excerpt, besides its path, and the notice at its end.
const BYTES_AROUND_EXCERPT: usize = 80;

#[derive(Default)]
pub struct Surroundings {
    pub text: String,
    /// The `Read` calls that gave the text.
    pub lookups: Vec<Lookup>,
}

struct Excerpt<'a> {
    quote: &'a Evidence,
    /// From 0.
    lines: Range<usize>,
}

impl Excerpt<'_> {
    fn is_in_file_of(&self, quote: &Evidence) -> bool {
        self.quote.file == quote.file && self.quote.side == quote.side
    }
}

/// In at most `budget` bytes, with no line twice. `None` past the deadline.
pub fn surroundings(
    workspace: &Workspace,
    quotes: &[Evidence],
    budget: usize,
    deadline: Deadline,
) -> Option<Surroundings> {
    let mut excerpts: Vec<Excerpt> = Vec::new();
    let mut room = budget;
    for (index, quote) in quotes.iter().enumerate() {
        let line = (quote.line as usize).saturating_sub(1);
        let is_shown = |it: &Excerpt| it.is_in_file_of(quote) && it.lines.contains(&line);
        if excerpts.iter().any(is_shown) {
            continue;
        }
        // The first quotes matter most, so each may take twice its even share of what is left.
        let share = room * 2 / (quotes.len() - index + 1);
        let Some((mut lines, bytes)) = lines_around(workspace, quote, line, share) else {
            continue;
        };
        room -= bytes;
        let overlapping = lines.clone();
        let overlaps = |it: &mut Excerpt| {
            it.is_in_file_of(quote)
                && it.lines.start < overlapping.end
                && overlapping.start < it.lines.end
        };
        for other in excerpts.extract_if(.., overlaps) {
            lines = lines.start.min(other.lines.start)..lines.end.max(other.lines.end);
        }
        excerpts.push(Excerpt { quote, lines });
    }
    read(workspace, &excerpts, budget, deadline)
}

/// The widest function that fits, or else the lines nearest the quote, and their size.
fn lines_around(
    workspace: &Workspace,
    quote: &Evidence,
    line: usize,
    budget: usize,
) -> Option<(Range<usize>, usize)> {
    let (path, content) = workspace.open_shared(&quote.file, quote.side).ok()?;
    let sizes: Vec<_> = content
        .lines()
        .map(|it| it.len() + BYTES_AROUND_LINE)
        .collect();
    let frame = BYTES_AROUND_EXCERPT + 2 * quote_path(&path).len();
    let size = |lines: &Range<usize>| frame + sizes[lines.clone()].iter().sum::<usize>();
    let blocks = Outline::of(&path, &content).around(line);
    let fitting = blocks.iter().find(|block| size(block) <= budget);
    let mut lines = fitting.or(blocks.last())?.clone();
    lines.end = lines.end.max(quote.end_line as usize).min(sizes.len());
    let mut bytes = size(&lines);
    while bytes > budget {
        if lines.len() == 1 {
            return None;
        }
        if line - lines.start >= lines.end - line {
            bytes -= sizes[lines.start];
            lines.start += 1;
        } else {
            lines.end -= 1;
            bytes -= sizes[lines.end];
        }
    }
    Some((lines, bytes))
}

fn read(
    workspace: &Workspace,
    excerpts: &[Excerpt],
    cap: usize,
    deadline: Deadline,
) -> Option<Surroundings> {
    let mut all = Surroundings::default();
    for Excerpt { quote, lines } in excerpts {
        let arguments = json!({
            "file_path": quote.file,
            "offset": lines.start + 1,
            "limit": lines.len(),
            "side": quote.side,
        });
        let (output, lookup) = tool::run(workspace, Tool::Read, &arguments, cap, deadline)?;
        let Ok(output) = output else {
            continue;
        };
        let version = match quote.side {
            Side::New => "",
            Side::Old => ", before the change",
        };
        let path = quote_path(&quote.file);
        all.text += &format!("[{path}{version}]\n{}\n", output.trim_end());
        all.lookups.extend(lookup);
    }
    Some(all)
}
