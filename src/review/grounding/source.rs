//! One opened file, and the evidence that its lines give.

use super::quote::{Haystack, Occurrence, squash};
use crate::domain::{Evidence, Side};
use crate::text::digest;

/// Of a longer line only the start is kept as evidence.
const LONGEST_QUOTED_LINE: usize = 1000;

pub struct SourceFile {
    /// The path in the repository, however the model wrote it.
    pub path: String,
    pub side: Side,
    pub text: Haystack,
}

impl SourceFile {
    pub fn new(path: String, side: Side, text: String) -> Self {
        let text = Haystack::new(text);
        Self { path, side, text }
    }

    /// Whole lines only: `f(a)` is gone once it has become `f(a) + 1`.
    pub fn copies_of(&self, quote: &str) -> Vec<Occurrence> {
        let last_line = quote.lines().last().unwrap_or_default();
        let was_cut = last_line.chars().count() == LONGEST_QUOTED_LINE;
        let mut copies = self.text.occurrences(quote);
        if copies.is_empty() {
            // A stored quote may hold a value that was not masked when it was taken.
            copies = self.text.occurrences(&crate::secrets::mask(quote));
        }
        copies.retain(|found| found.is_whole_lines || was_cut);
        copies
    }

    pub fn evidence_at_line(&self, line: u32) -> Evidence {
        self.evidence_at(Occurrence {
            first: line,
            last: line,
            is_whole_lines: true,
        })
    }

    pub fn evidence_at(&self, found: Occurrence) -> Evidence {
        let mut lines = Vec::new();
        for line in (found.first..=found.last).filter_map(|number| self.text.line(number)) {
            let kept: String = line.chars().take(LONGEST_QUOTED_LINE).collect();
            let was_cut = kept.len() < line.len();
            lines.push(kept);
            if was_cut {
                break;
            }
        }
        let quote = lines.join("\n");
        let copies = self.copies_of(&quote).len();
        Evidence {
            file: self.path.clone(),
            line: found.first,
            end_line: found.last,
            quote,
            side: self.side,
            copies,
            neighbours: vec![
                self.first_code_in((1..found.first).rev()),
                self.first_code_in(found.last + 1..=self.text.line_count()),
            ],
        }
    }

    /// A digest of the first of these lines that is not blank.
    fn first_code_in(&self, numbers: impl Iterator<Item = u32>) -> String {
        let mut lines = numbers
            .filter_map(|number| self.text.line(number))
            .map(squash);
        digest::short(lines.find(|line| !line.is_empty()))
    }
}
