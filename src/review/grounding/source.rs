//! One opened file: finds a quote in it, whitespace aside, and makes evidence of its lines.

use memchr::memmem;

use crate::domain::{Evidence, Side};
use crate::error::Result;
use crate::secrets;
use crate::text::digest;

/// A quote this long identifies code even if it occurs more than once.
const DISTINCTIVE: usize = 8;
/// Of a longer line only the start is kept as evidence.
const LONGEST_QUOTED_LINE: usize = 1000;

/// Lines count from 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Occurrence {
    pub first: u32,
    pub last: u32,
    pub is_whole_lines: bool,
}

pub struct SourceFile {
    /// The path in the repository, however the model wrote it.
    pub path: String,
    side: Side,
    pub text: String,
    /// Where each line starts in `text`.
    starts: Vec<usize>,
    squashed: String,
    /// Where each line ends in `squashed`.
    ends: Vec<usize>,
}

/// The text without whitespace, and with all masks alike.
pub fn squash(text: &str) -> String {
    let plain = secrets::with_plain_masks(text);
    plain.replace(|c: char| c.is_whitespace() || c == '␍', "")
}

impl SourceFile {
    pub fn new(path: String, side: Side, text: String) -> Self {
        let (mut starts, mut ends) = (Vec::new(), Vec::new());
        let mut squashed = String::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            starts.push(start);
            start += line.len();
            squashed.push_str(&squash(line));
            ends.push(squashed.len());
        }
        Self {
            path,
            side,
            text,
            starts,
            squashed,
            ends,
        }
    }

    pub fn line(&self, number: u32) -> Option<&str> {
        let index = (number as usize).checked_sub(1)?;
        let start = *self.starts.get(index)?;
        self.text[start..].lines().next()
    }

    pub fn line_count(&self) -> u32 {
        self.starts.len() as u32
    }

    /// How many earlier lines have the same text as this one.
    pub fn copies_before(&self, number: u32) -> usize {
        let mut same = self.occurrences(self.line(number).unwrap_or_default());
        same.retain(|it| it.is_whole_lines && it.first == it.last && it.first < number);
        same.len()
    }

    fn occurrences(&self, quote: &str) -> Vec<Occurrence> {
        let needle = squash(quote);
        if needle.is_empty() {
            return Vec::new();
        }
        let finder = memmem::Finder::new(&needle);
        let mut found = Vec::new();
        let mut from = 0;
        while let Some(offset) = finder.find(&self.squashed.as_bytes()[from..]) {
            let (start, end) = (from + offset, from + offset + needle.len());
            let first = self.ends.partition_point(|line_end| *line_end <= start);
            let last = self.ends.partition_point(|line_end| *line_end < end);
            let line_start = self.ends[..first].last().copied().unwrap_or(0);
            found.push(Occurrence {
                first: first as u32 + 1,
                last: last as u32 + 1,
                is_whole_lines: start == line_start && end == self.ends[last],
            });
            // One for each line is enough, and keeps a long repetitive line cheap.
            from = self.ends[first];
        }
        found
    }

    /// The occurrence nearest to `stated`. The error says what is wrong with the quote.
    pub fn locate(&self, quote: &str, stated: Option<u32>) -> Result<Occurrence, &'static str> {
        let mut problem = "does not occur in that file";
        for form in forms_of(quote) {
            let found = self.occurrences(&form);
            let Some(nearest) = nearest(&found, stated.unwrap_or(1)) else {
                continue;
            };
            let is_only = found.len() == 1;
            let is_placed = nearest.is_whole_lines && (is_only || stated == Some(nearest.first));
            let length = squash(&form).chars().count();
            let identifies =
                length >= DISTINCTIVE || (length >= 4 && is_only) || (length >= 3 && is_placed);
            if identifies && form.contains(char::is_alphanumeric) {
                return Ok(nearest);
            }
            problem = "is too short to identify a line";
        }
        Err(problem)
    }

    /// Whole lines only: `f(a)` is gone once it has become `f(a) + 1`.
    pub fn copies_of(&self, quote: &str) -> Vec<Occurrence> {
        let last_line = quote.lines().last().unwrap_or_default();
        let was_cut = last_line.chars().count() == LONGEST_QUOTED_LINE;
        let mut copies = self.occurrences(quote);
        if copies.is_empty() {
            // A stored quote may hold a value that was not masked when it was taken.
            copies = self.occurrences(&secrets::mask(quote));
        }
        copies.retain(|found| found.is_whole_lines || was_cut);
        copies
    }

    pub fn evidence_at(&self, first: u32, last: u32) -> Evidence {
        let mut lines = Vec::new();
        for line in (first..=last).filter_map(|number| self.line(number)) {
            let cut = line.char_indices().nth(LONGEST_QUOTED_LINE);
            lines.push(cut.map_or(line, |(at, _)| &line[..at]));
            if cut.is_some() {
                break;
            }
        }
        let quote = lines.join("\n");
        Evidence {
            file: self.path.clone(),
            line: first,
            end_line: last,
            side: self.side,
            copies: self.copies_of(&quote).len(),
            quote,
            neighbours: vec![
                self.first_code_in((1..first).rev()),
                self.first_code_in(last + 1..=self.line_count()),
            ],
        }
    }

    /// A digest of the first of these lines that is not blank.
    fn first_code_in(&self, numbers: impl Iterator<Item = u32>) -> String {
        let mut lines = numbers.filter_map(|number| self.line(number)).map(squash);
        digest::short(lines.find(|line| !line.is_empty()))
    }
}

pub fn nearest(found: &[Occurrence], line: u32) -> Option<Occurrence> {
    found.iter().copied().min_by_key(|occurrence| {
        let lines_after = occurrence.first.saturating_sub(line);
        let lines_before = line.saturating_sub(occurrence.last);
        (lines_after.max(lines_before), !occurrence.is_whole_lines)
    })
}

/// The quote as written, then without a fence or ellipses, then without our diff's line prefixes.
fn forms_of(quote: &str) -> Vec<String> {
    let mut lines: Vec<_> = quote.trim().lines().collect();
    lines.retain(|line| !line.trim_start().starts_with("```"));
    let unfenced = lines.join("\n");
    let bare = unfenced.trim_matches(['`', '…']);
    let bare = bare.trim_start_matches("...").trim_end_matches("...");

    let lines: Vec<_> = bare.lines().map(without_number).collect();
    let mut forms = vec![quote.to_owned(), bare.to_owned(), lines.join("\n")];
    for (kept, other) in [('+', '-'), ('-', '+')] {
        let side = lines.iter().filter(|line| !line.starts_with(other));
        let unsigned = side.map(|line| line.strip_prefix(kept).unwrap_or(line));
        forms.push(Vec::from_iter(unsigned).join("\n"));
    }
    forms.dedup();
    forms
}

fn without_number(line: &str) -> &str {
    let numbered = line.trim_start();
    let rest = numbered.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() == numbered.len() {
        return line;
    }
    let separators = [' ', '\t', ':', '|', '→'];
    rest.strip_prefix(separators).unwrap_or(rest)
}
