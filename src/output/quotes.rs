//! Quoted code as numbered lines: one block for each file, in line order.

use std::collections::BTreeMap;

use crate::domain::{Evidence, Finding, Side};
use crate::text::{inert, shorten};

const MOST_QUOTES: usize = 3;
const MOST_QUOTED_LINES: usize = 8;
const GAP: &str = "…";

pub struct Quote {
    /// Says where the code is, unless that is simply the finding's own file.
    pub caption: Option<String>,
    /// Each line's gutter, and its code.
    pub lines: Vec<(String, String)>,
}

/// The lines of one version of one file, by number.
struct Block<'a> {
    file: &'a str,
    side: Side,
    lines: BTreeMap<u32, &'a str>,
}

/// A finding's evidence, cut to what a report shows.
pub fn quotes(finding: &Finding) -> Vec<Quote> {
    let mut shown = Vec::new();
    for (index, evidence) in finding.evidence.iter().take(MOST_QUOTES).enumerate() {
        // The finding's own line is in its first quote.
        let focus = if index == 0 { finding.line_in_quote } else { 0 };
        shown.push(around(evidence, focus));
    }
    in_context(&finding.file, &shown, &[])
}

/// All of `passages`, with a mark on each line that `quoted` holds.
pub fn in_context(own_file: &str, passages: &[Evidence], quoted: &[Evidence]) -> Vec<Quote> {
    let mut quotes = Vec::new();
    for block in blocks(passages) {
        quotes.push(Quote {
            caption: block.caption(own_file),
            lines: block.numbered(quoted),
        });
    }
    quotes
}

fn around(evidence: &Evidence, focus: u32) -> Evidence {
    let lines: Vec<_> = evidence.quote.lines().collect();
    let first = (focus as usize)
        .saturating_sub(MOST_QUOTED_LINES / 2)
        .min(lines.len().saturating_sub(MOST_QUOTED_LINES));
    let end = lines.len().min(first + MOST_QUOTED_LINES);
    Evidence {
        line: evidence.line + first as u32,
        quote: lines[first..end].join("\n"),
        ..evidence.clone()
    }
}

fn blocks(passages: &[Evidence]) -> Vec<Block<'_>> {
    let mut blocks: Vec<Block> = Vec::new();
    for passage in passages {
        let lines = (passage.line..).zip(passage.quote.lines());
        match blocks.iter_mut().find(|block| block.is_of(passage)) {
            Some(block) => block.lines.extend(lines),
            None => blocks.push(Block {
                file: &passage.file,
                side: passage.side,
                lines: lines.collect(),
            }),
        }
    }
    blocks
}

impl Block<'_> {
    fn is_of(&self, evidence: &Evidence) -> bool {
        self.file == evidence.file && self.side == evidence.side
    }

    fn caption(&self, own_file: &str) -> Option<String> {
        if self.side == Side::Old {
            Some(format!("removed from {}", self.file))
        } else if self.file != own_file {
            Some(format!("in {}", self.file))
        } else {
            None
        }
    }

    fn numbered(&self, quoted: &[Evidence]) -> Vec<(String, String)> {
        let last = self.lines.keys().last().unwrap_or(&0);
        let width = last.to_string().len();
        let unmarked = if quoted.is_empty() { "" } else { "  " };
        let mut shown = Vec::new();
        let mut expected = None;
        for (&number, line) in &self.lines {
            if expected.is_some_and(|expected| expected != number) {
                shown.push((format!("{unmarked}{GAP:>width$}"), String::new()));
            }
            expected = Some(number + 1);
            let holds = |it: &Evidence| self.is_of(it) && (it.line..=it.end_line).contains(&number);
            let mark = if quoted.iter().any(holds) {
                "> "
            } else {
                unmarked
            };
            let code = line.trim_end().replace('\t', "    ");
            let code = inert(&shorten(&code, 200)).into_owned();
            shown.push((format!("{mark}{number:>width$}"), code));
        }
        shown
    }
}
