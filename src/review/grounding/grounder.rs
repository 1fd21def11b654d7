//! Opens the files of a change, and finds the code that an earlier review quoted in them.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use super::comments::code_only;
use super::source::{SourceFile, nearest, squash};
use crate::domain::{Evidence, Finding, Side};
use crate::error::Result;
use crate::git::Sign;
use crate::system::parallel::lock;
use crate::text::digest;
use crate::tools::Workspace;

/// The error tells the model why the file cannot be read.
type Opened = Result<Arc<SourceFile>, String>;

pub struct Grounder<'a> {
    pub workspace: Workspace<'a>,
    /// By the path as it was written.
    opened: Mutex<HashMap<(String, Side), Opened>>,
}

impl<'a> Grounder<'a> {
    pub fn new(workspace: Workspace<'a>) -> Self {
        Self {
            workspace,
            opened: Mutex::default(),
        }
    }

    pub(super) fn open(&self, written: &str, side: Side) -> Opened {
        let read = || {
            let (path, text) = self.workspace.open(written, side)?;
            Ok(Arc::new(SourceFile::new(path, side, text)))
        };
        let key = (written.to_owned(), side);
        lock(&self.opened).entry(key).or_insert_with(read).clone()
    }

    pub(super) fn is_in_change(&self, evidence: &Evidence) -> bool {
        self.workspace.change.file(&evidence.file).is_some()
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

    /// Whether the change removes any line of this old-side evidence, or its whole file.
    pub(super) fn is_removed(&self, old: &Evidence) -> bool {
        let file = self.workspace.change.file(&old.file);
        file.is_some_and(|file| file.new.is_none()) || self.is_on_changed_line(old)
    }

    /// The same claim on other quotes, not yet challenged. The first quote gives its place and id.
    pub fn with_evidence(
        &self,
        finding: &Finding,
        evidence: Vec<Evidence>,
        line_in_quote: u32,
    ) -> Option<Finding> {
        let own = evidence.first()?;
        let source = self.open(&own.file, own.side).ok()?;
        let quoted_line = own.line.saturating_add(line_in_quote).min(own.end_line);
        let (mut file, mut line) = (own.file.clone(), quoted_line);
        // Removed code is shown where it used to be.
        if own.side == Side::Old
            && let Some(changed) = self.workspace.change.file(&own.file)
            && changed.new.is_some()
        {
            let new = self.open(&changed.path, Side::New);
            let length = new.map_or(1, |new| new.line_count());
            file = changed.path.clone();
            line = changed.new_line_for(quoted_line).min(length).max(1);
        }

        let text = squash(source.line(quoted_line)?);
        let copy = source.copies_before(quoted_line).to_string();
        let side = if own.side == Side::Old { "old" } else { "new" };
        Some(Finding {
            id: digest::short([&file, &text, &copy, side]),
            file,
            line,
            evidence,
            line_in_quote,
            ..finding.clone().with_outcome_of(&Finding::default())
        })
    }

    /// The finding at its present place, while its own quote and one from the change stand.
    pub fn relocate(&self, finding: &Finding) -> Option<Finding> {
        let (anchor, others) = finding.evidence.split_first()?;
        let mut evidence = vec![self.find_again(anchor)?];
        evidence.extend(others.iter().filter_map(|other| self.find_again(other)));
        if !evidence.iter().any(|evidence| self.is_in_change(evidence)) {
            return None;
        }
        self.with_evidence(finding, evidence, finding.line_in_quote)
    }

    /// The finding with only its own quote, if that stands with a line beside it, changed or not.
    pub fn at_same_place(&self, finding: &Finding) -> Option<Finding> {
        let then = finding.evidence.first()?;
        let now = self.find_again(then)?;
        let now = now.has_neighbour_of(then).then_some(now)?;
        self.with_evidence(finding, vec![now], finding.line_in_quote)
    }

    /// Whether that side has all the code that the finding quotes as present, and none that it
    /// quotes as removed.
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

    /// Whether all the quotes stand. Old code counts as long as the base has it, removed or not.
    pub fn has_all(&self, quotes: &[Evidence]) -> bool {
        quotes.iter().all(|quote| match quote.side {
            Side::New => self.find_again(quote).is_some(),
            Side::Old => self.nearest_copy(quote, &quote.file, 1).is_some(),
        })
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

    /// With fewer than `least` copies left, the copy that was meant may be the one that went.
    fn nearest_copy(&self, evidence: &Evidence, path: &str, least: usize) -> Option<Evidence> {
        let file = self.open(path, evidence.side).ok()?;
        let copies = file.copies_of(&evidence.quote);
        let found = nearest(&copies, evidence.line).filter(|_| copies.len() >= least)?;
        Some(file.evidence_at(found.first, found.last))
    }

    /// Removed code counts while the change still removes it and has not put it back.
    fn still_removed(&self, evidence: &Evidence) -> Option<Evidence> {
        let changed = self.workspace.change.file(&evidence.file)?;
        let kept = changed.lines().filter(|line| line.sign != Sign::Removed);
        let present: String = kept.map(|line| squash(&line.text)).collect();
        if present.contains(&squash(&evidence.quote)) {
            return None;
        }
        let old = self.nearest_copy(evidence, &evidence.file, 1);
        old.filter(|old| self.is_removed(old))
    }

    /// A comment that is added to a line, or taken from it, leaves its code standing.
    fn with_other_comments(&self, evidence: &Evidence) -> Option<Evidence> {
        let file = self.open(&evidence.file, Side::New).ok()?;
        let path = &file.path;
        let uncommented = SourceFile::new(path.clone(), Side::New, code_only(path, &file.text));
        let copies = uncommented.copies_of(&code_only(path, &evidence.quote));
        let [found] = copies[..] else { return None };
        let now = file.evidence_at(found.first, found.last);
        (evidence.copies == 1 && self.is_on_changed_line(&now)).then_some(now)
    }

    /// Once its own file is gone, the code may be in a file that the change adds or renames.
    fn in_moved_file(&self, evidence: &Evidence) -> Option<Evidence> {
        if let Ok(Some(_)) = self.workspace.side(Side::New).entry(&evidence.file) {
            return None;
        }
        let files = self.workspace.change.reviewable();
        let mut new = files.filter(|file| file.old.is_none() || file.old_path.is_some());
        new.find_map(|file| self.nearest_copy(evidence, &file.path, evidence.copies))
    }
}
