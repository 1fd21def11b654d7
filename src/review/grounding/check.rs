//! Checks a claim's quotes against the files, and makes a finding of a claim that has ground.

use super::claim::{Claim, Quote, tidy};
use super::comments::{code_only, is_document};
use super::grounder::Grounder;
use super::quote::squash;
use crate::domain::{Evidence, Finding, Side, extend_distinct};
use crate::text;

/// A quote that was found in its file.
struct Verified {
    evidence: Evidence,
    /// Where the model said that the quote starts, which may be wrong.
    stated_line: Option<u32>,
}

impl Verified {
    /// Which of the quote's lines `line` is, by the model's numbering or else by the real one.
    fn offset_of(&self, line: Option<u32>) -> Option<u32> {
        let line = line?;
        let last_offset = self.evidence.end_line - self.evidence.line;
        let offset_from = |start: u32| {
            let offset = line.checked_sub(start);
            offset.filter(|offset| *offset <= last_offset)
        };
        let as_stated = self.stated_line.and_then(offset_from);
        as_stated.or_else(|| offset_from(self.evidence.line))
    }

    fn distance_to(&self, line: Option<u32>) -> u32 {
        let start = self.stated_line.unwrap_or(self.evidence.line);
        line.map_or(0, |line| line.abs_diff(start))
    }
}

impl Grounder<'_> {
    /// Keeps only the verified quotes. The error says why the claim has no ground.
    pub fn ground(&self, claim: &Claim, reviewer: &str) -> Result<Finding, String> {
        let mut verified = Vec::new();
        let mut problems = Vec::new();
        for quote in &claim.quotes {
            match self.verify(quote) {
                Ok(evidence) => verified.push(Verified {
                    evidence,
                    stated_line: quote.line,
                }),
                Err(problem) => problems.push(problem),
            }
        }
        let quotes_change = verified
            .iter()
            .any(|quote| self.is_in_change(&quote.evidence));
        if !quotes_change {
            if !problems.is_empty() {
                return Err(problems.join("; "));
            }
            if verified.is_empty() {
                return Err("it quotes no code".into());
            }
            return Err("none of its quotes is from a changed file".into());
        }
        let line_in_quote = self.put_own_line_first(claim, &mut verified);
        let mut evidence = Vec::new();
        extend_distinct(
            &mut evidence,
            verified.into_iter().map(|quote| quote.evidence),
        );
        let place = self
            .place_of(&evidence, line_in_quote)
            .ok_or("its file cannot be read")?;
        Ok(Finding {
            id: place.id,
            severity: claim.severity,
            file: place.file,
            line: place.line,
            title: claim.title.clone(),
            breaks: claim.breaks.clone(),
            trigger: claim.trigger.clone(),
            unconfirmed: claim.unconfirmed.clone(),
            evidence,
            line_in_quote,
            reviewers: vec![reviewer.to_owned()],
            also: Vec::new(),
            ..Finding::default()
        })
    }

    /// The error tells the model what is wrong with the quote.
    pub fn verify(&self, quote: &Quote) -> Result<Evidence, String> {
        let located = self.locate(quote, quote.side);
        match (located, quote.side) {
            // Code that the change leaves alone is new-side code, whatever the model called it.
            (Ok(old), Side::Old) if !self.is_removed(&old) => {
                Ok(self.locate(quote, Side::New).unwrap_or(old))
            }
            (Err(problem), Side::New) if self.locate(quote, Side::Old).is_ok() => Err(format!(
                "{problem}; it is code that the change removes, which needs \"side\": \"old\""
            )),
            (located, _) => located,
        }
    }

    fn locate(&self, quote: &Quote, side: Side) -> Result<Evidence, String> {
        let file = self.open(&quote.file, side)?;
        match file.text.locate(&quote.text, quote.line) {
            Ok(found) => Ok(file.evidence_at(found)),
            Err(problem) => {
                let shown = text::shorten(&text::inert_line(&tidy(&quote.text)), 80).into_owned();
                let path = text::quote_path(&file.path);
                Err(format!("the quote `{shown}` from {path} {problem}"))
            }
        }
    }

    /// Whether the model quoted anything but comments, docstrings or a document.
    pub fn is_code(&self, evidence: &Evidence, quote: &Quote) -> bool {
        let Ok((path, text)) = self.workspace.open(&evidence.file, evidence.side) else {
            return false;
        };
        let code = code_only(&path, &text);
        let quoted = code
            .lines()
            .skip(evidence.line as usize - 1)
            .take((evidence.end_line - evidence.line) as usize + 1);
        let lines: Vec<_> = quoted.map(squash).collect();
        let written = squash(&quote.text);
        let is_quoted =
            |line: &String| line.contains(char::is_alphanumeric) && written.contains(line.as_str());
        !is_document(&path) && (lines.iter().any(is_quoted) || lines.concat().contains(&written))
    }

    /// Moves the quote that holds the claim's line to the front, and returns that line's offset.
    fn put_own_line_first(&self, claim: &Claim, verified: &mut Vec<Verified>) -> u32 {
        let opened = self
            .open(&claim.file, Side::New)
            .or_else(|_| self.open(&claim.file, Side::Old));
        let Ok(own_file) = opened else {
            return 0;
        };
        let own_change = self.workspace.change.file(&own_file.path);
        let is_in_own_file = |quote: &Verified| {
            let path = quote.evidence.file.as_str();
            path == own_file.path || own_change.is_some_and(|file| file.source_path() == path)
        };
        let best = verified
            .iter()
            .enumerate()
            .filter(|(_, quote)| is_in_own_file(quote))
            .min_by_key(|(_, quote)| {
                let misses_line = quote.offset_of(claim.line).is_none();
                let is_old = quote.evidence.side == Side::Old;
                (misses_line, quote.distance_to(claim.line), is_old)
            });
        if let Some((position, quote)) = best {
            let line_in_quote = quote.offset_of(claim.line).unwrap_or(0);
            verified[..=position].rotate_right(1);
            return line_in_quote;
        }
        // A broken caller: the claim names a line of an unchanged file without quoting it.
        if own_change.is_none()
            && let Some(line) = claim.line
            && let Some(text) = own_file.text.line(line)
            && text.contains(char::is_alphanumeric)
        {
            let evidence = Evidence {
                side: Side::New,
                ..own_file.evidence_at_line(line)
            };
            let unquoted = Verified {
                evidence,
                stated_line: None,
            };
            verified.insert(0, unquoted);
        }
        0
    }
}
