//! The function around each quote, read for a model before it asks.

use std::ops::Range;

use serde_json::json;

use super::call::{Call, Deadline};
use super::outline::Outline;
use super::read;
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

impl Surroundings {
    /// Reads these lines, from 0, of the quote's file as the `Read` tool would.
    fn add(&mut self, mut call: Call, quote: &Evidence, lines: Range<usize>) {
        let arguments = json!({
            "file_path": quote.file,
            "offset": lines.start + 1,
            "limit": lines.len(),
            "side": quote.side,
        });
        let Ok(output) = read::run(&mut call, &arguments) else {
            return;
        };
        let version = match quote.side {
            Side::New => "",
            Side::Old => ", before the change",
        };
        let path = quote_path(&quote.file);
        self.text += &format!("[{path}{version}]\n{}\n", output.trim_end());
        self.lookups.extend(call.into_lookup("Read", &arguments));
    }
}

/// In at most `budget` bytes, with no line twice. `None` past the deadline.
pub fn surroundings(
    workspace: &Workspace,
    quotes: &[Evidence],
    budget: usize,
    deadline: Deadline,
) -> Option<Surroundings> {
    let mut excerpts: Vec<(&Evidence, Range<usize>)> = Vec::new();
    let mut room = budget;
    for (index, quote) in quotes.iter().enumerate() {
        let line = (quote.line as usize).saturating_sub(1);
        let shows = |(other, shown): &(&Evidence, Range<usize>), lines: &Range<usize>| {
            let is_same_file = other.file == quote.file && other.side == quote.side;
            is_same_file && shown.start < lines.end && lines.start < shown.end
        };
        if excerpts.iter().any(|it| shows(it, &(line..line + 1))) {
            continue;
        }
        // The first quotes matter most, so each may take twice its even share of what is left.
        let share = room * 2 / (quotes.len() - index + 1);
        let Some((mut lines, bytes)) = lines_around(workspace, quote, line, share) else {
            continue;
        };
        room -= bytes;
        let own = lines.clone();
        for (_, other) in excerpts.extract_if(.., |it| shows(it, &own)) {
            lines = lines.start.min(other.start)..lines.end.max(other.end);
        }
        excerpts.push((quote, lines));
    }

    let mut all = Surroundings::default();
    for (quote, lines) in excerpts {
        all.add(Call::new(workspace, budget, deadline), quote, lines);
    }
    deadline.check().ok()?;
    Some(all)
}

/// The widest function that fits, or else the lines nearest the quote, and their size.
fn lines_around(
    workspace: &Workspace,
    quote: &Evidence,
    line: usize,
    budget: usize,
) -> Option<(Range<usize>, usize)> {
    let (path, content) = workspace.open_shared(&quote.file, quote.side).ok()?;
    let sizes = Vec::from_iter(content.lines().map(|it| it.len() + BYTES_AROUND_LINE));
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
