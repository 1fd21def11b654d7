//! Finds the code that an earlier review quoted, after the branch has changed.

use super::comments::code_only;
use super::grounder::Grounder;
use super::quote::{nearest, squash};
use super::source::SourceFile;
use crate::domain::{Evidence, Finding, Side};
use crate::git::Sign;

impl Grounder<'_> {
    /// The finding at its present place, while its own line and a quote from the change still stand.
    pub fn relocate(&self, finding: &Finding) -> Option<Finding> {
        let (anchor, others) = finding.evidence.split_first()?;
        let mut evidence = vec![self.find_again(anchor)?];
        evidence.extend(others.iter().filter_map(|other| self.find_again(other)));
        if !evidence.iter().any(|evidence| self.is_in_change(evidence)) {
            return None;
        }
        self.with_evidence(finding, evidence, finding.line_in_quote)
    }

    /// Whether the finding's code stands, and this change wrote or removed some of it.
    pub fn changes_code_of(&self, finding: &Finding) -> bool {
        self.relocate(finding).is_some_and(|it| {
            it.evidence
                .iter()
                .any(|quote| self.is_on_changed_line(quote))
        })
    }

    /// Whether the change adds or removes a line of the quote.
    pub fn is_on_changed_line(&self, evidence: &Evidence) -> bool {
        let Some(file) = self.workspace.change.file(&evidence.file) else {
            return false;
        };
        let quoted = evidence.line..=evidence.end_line;
        file.lines().any(|line| match evidence.side {
            Side::New => line.sign == Sign::Added && quoted.contains(&line.new),
            Side::Old => line.sign == Sign::Removed && quoted.contains(&line.old),
        })
    }

    /// Whether one side is as the finding describes it: with all the code that it quotes as present,
    /// and none that it quotes as removed.
    pub fn has_code_of(&self, finding: &Finding, side: Side) -> bool {
        finding.evidence.iter().all(|quote| {
            let file = self.open(&quote.file, side);
            let copies = file.map_or(0, |file| file.copies_of(&quote.quote).len());
            match quote.side {
                Side::New => copies >= quote.copies.max(1),
                Side::Old => copies < quote.copies.max(1),
            }
        })
    }

    /// The finding with only its own quote, if that stands with its surroundings, changed or not.
    pub fn at_same_place(&self, finding: &Finding) -> Option<Finding> {
        let then = finding.evidence.first()?;
        let now = self
            .find_again(then)
            .filter(|now| now.has_neighbour_of(then))?;
        self.with_evidence(finding, vec![now], finding.line_in_quote)
    }

    /// Unlike [`Self::find_again`], old code stands as long as the base has it.
    pub fn still_stands(&self, evidence: &Evidence) -> bool {
        match evidence.side {
            Side::New => self.find_again(evidence).is_some(),
            Side::Old => self
                .open(&evidence.file, Side::Old)
                .is_ok_and(|old| !old.copies_of(&evidence.quote).is_empty()),
        }
    }

    /// Where that very code is now: in its file, or in one that the change has moved it to.
    pub fn find_again(&self, evidence: &Evidence) -> Option<Evidence> {
        if evidence.side == Side::Old {
            return self.still_removed(evidence);
        }
        self.nearest_copy(evidence, &evidence.file, evidence.copies)
            .or_else(|| self.with_other_comments(evidence))
            .or_else(|| self.in_moved_file(evidence))
    }

    /// With fewer than `least_copies` left, the copy that was meant may be the one that went.
    fn nearest_copy(
        &self,
        evidence: &Evidence,
        path: &str,
        least_copies: usize,
    ) -> Option<Evidence> {
        let file = self.open(path, evidence.side).ok()?;
        let copies = file.copies_of(&evidence.quote);
        if copies.len() < least_copies {
            return None;
        }
        let found = nearest(&copies, evidence.line)?;
        Some(file.evidence_at(found))
    }

    /// Removed code counts while the change still removes it and has not put it back.
    fn still_removed(&self, evidence: &Evidence) -> Option<Evidence> {
        let changed = self.workspace.change.file(&evidence.file)?;
        let present: String = changed
            .lines()
            .filter(|line| line.sign != Sign::Removed)
            .map(|line| squash(&line.text))
            .collect();
        if present.contains(&squash(&evidence.quote)) {
            return None;
        }
        let old = self.nearest_copy(evidence, &evidence.file, 1);
        old.filter(|old| self.is_removed(old))
    }

    /// A comment that is added to a line, or taken from it, leaves its code standing.
    fn with_other_comments(&self, evidence: &Evidence) -> Option<Evidence> {
        let (path, text) = self.workspace.open(&evidence.file, Side::New).ok()?;
        let uncommented = SourceFile::new(path.clone(), Side::New, code_only(&path, &text));
        let copies = uncommented.copies_of(&code_only(&path, &evidence.quote));
        let [found] = copies[..] else { return None };
        let changed = self.workspace.change.file(&path)?;
        let quoted = found.first..=found.last;
        let is_edited = changed
            .lines()
            .any(|line| line.sign == Sign::Added && quoted.contains(&line.new));
        if !is_edited || evidence.copies != 1 {
            return None;
        }
        Some(SourceFile::new(path, Side::New, text).evidence_at(found))
    }

    /// Once its own file is gone, the code may be in a file that the change adds or renames.
    fn in_moved_file(&self, evidence: &Evidence) -> Option<Evidence> {
        if let Ok(Some(_)) = self.workspace.side(Side::New).entry(&evidence.file) {
            return None;
        }
        self.workspace
            .change
            .reviewable()
            .filter(|file| file.old.is_none() || file.old_path.is_some())
            .find_map(|file| self.nearest_copy(evidence, &file.path, evidence.copies))
    }
}
