//! `show ID`: finds one finding, with its code in context and what the journal says of it.

use std::collections::BTreeSet;
use std::time::SystemTime;

use super::report::Report;
use super::stored;
use crate::domain::{DiscardCause, Discarded, Evidence, Finding, Side, Verdict, extend_distinct};
use crate::error::{Error, Result};
use crate::gate::{Event, Review};
use crate::git::{Repo, Snapshot};
use crate::secrets;
use crate::state::{SHARED_FILE, Store};

const LINES_AROUND: usize = 3;
const LARGEST_FILE: usize = 4 << 20;

pub enum KnownFinding {
    Finding(Box<Finding>),
    /// Of a claim that never stood, only this much is kept.
    Refuted(Discarded),
}

pub struct FindingHistory {
    pub known: KnownFinding,
    /// The finding's quotes, or those of its last refutation.
    pub quoted: Vec<Evidence>,
    /// Each quote with the lines around it.
    pub passages: Vec<Evidence>,
    /// Oldest first.
    pub history: Vec<HistoryStep>,
}

pub struct HistoryStep {
    /// In UTC.
    pub when: String,
    pub what: String,
}

impl KnownFinding {
    fn of(finding: &Finding) -> Self {
        Self::Finding(Box::new(finding.clone()))
    }

    /// The present one, and the one under which it was first reported.
    fn ids(&self) -> [&str; 2] {
        match self {
            Self::Finding(finding) => [&finding.id, finding.first_id()],
            Self::Refuted(claim) => [claim.id.as_deref().unwrap_or_default(); 2],
        }
    }

    fn matches(&self, prefix: &str) -> bool {
        self.ids().iter().any(|id| id.starts_with(prefix))
    }
}

/// `id` may be the start of one.
pub fn finding_history(repo: &Repo, store: &Store, id: &str) -> Result<FindingHistory> {
    let last = stored::last_report(repo, store)?.map(|saved| saved.report);
    let last = last.unwrap_or_default();
    let known = find(store, &last, &id.trim().to_lowercase())?;
    let mut trail = Trail {
        first_id: known.ids()[1].to_owned(),
        ..Trail::default()
    };
    for entry in store.entries()? {
        let entry = entry?;
        trail.read(&entry.events, &entry.work.branch, entry.time);
    }

    let quoted = match &known {
        KnownFinding::Finding(finding) => finding.evidence.clone(),
        KnownFinding::Refuted(_) => trail.refuted_by,
    };
    let mut passages = Vec::new();
    for quote in &quoted {
        let commits = match quote.side {
            Side::New => &trail.commits,
            Side::Old => last.base.as_slice(),
        };
        // For uncommitted work, or a commit that is gone, the quote stands alone.
        let passage = commits.iter().rev().find_map(|id| widened(repo, quote, id));
        passages.push(passage.unwrap_or_else(|| quote.clone()));
    }
    Ok(FindingHistory {
        known,
        quoted,
        passages,
        history: trail.steps,
    })
}

/// A short prefix means what was seen last: in the last report, the open blockers or the journal.
fn find(store: &Store, last: &Report, id: &str) -> Result<KnownFinding> {
    // A refuted criterion has no file.
    let discarded = last.discarded.iter().filter(|it| it.file.is_some());
    let refuted = discarded.filter(|it| it.cause == DiscardCause::Refuted);
    let reported = last.fixed.iter().chain(&last.findings);
    let in_report = refuted.cloned().map(KnownFinding::Refuted);
    if let Some(known) = choose(in_report.chain(reported.map(KnownFinding::of)), id)? {
        return Ok(known);
    }
    let open = store.readable_state()?.blockers;
    if let Some(known) = choose(open.iter().map(|it| KnownFinding::of(&it.finding)), id)? {
        return Ok(known);
    }
    choose(in_journal(store, id)?, id)?.ok_or_else(|| {
        let hint = "`diff-review show` and `diff-review status` list the ids.";
        Error::new(format!("no finding has the id `{id}`")).hint(hint)
    })
}

/// Refutations come first, so that a finding which once stood is shown as it stood.
fn in_journal(store: &Store, id: &str) -> Result<Vec<KnownFinding>> {
    let mut refuted = Vec::new();
    let mut findings = Vec::new();
    for entry in store.entries()? {
        for event in entry?.events {
            let named = match &event {
                Event::Reviewed(review) => review.findings.iter().collect(),
                Event::Decided(decision) => decision.findings(),
                Event::DismissedOnBase(finding) => vec![finding],
                _ => Vec::new(),
            };
            let named = named.into_iter().map(KnownFinding::of);
            findings.extend(named.filter(|it| it.matches(id)));
            // The journal keeps the answer to a claim, but not its words.
            if let Event::Refuted(refutation) = event {
                refuted.push(KnownFinding::Refuted(Discarded {
                    title: "A claim of an earlier review".to_owned(),
                    reason: format!("refuted: {}", refutation.reason),
                    cause: DiscardCause::Refuted,
                    id: Some(refutation.finding),
                    file: None,
                    line: None,
                    reviewers: Vec::new(),
                }));
            }
        }
    }
    refuted.append(&mut findings);
    Ok(refuted)
}

/// Of several versions of one finding, the last is taken.
fn choose(all: impl IntoIterator<Item = KnownFinding>, id: &str) -> Result<Option<KnownFinding>> {
    let mut candidates: Vec<_> = all.into_iter().filter(|it| it.matches(id)).collect();
    if let Some(exact) = candidates.iter().rposition(|it| it.ids().contains(&id)) {
        return Ok(Some(candidates.swap_remove(exact)));
    }
    let first_ids = BTreeSet::from_iter(candidates.iter().map(|it| it.ids()[1]));
    if first_ids.len() > 1 {
        let hint = format!("Choose from {}.", Vec::from_iter(first_ids).join(", "));
        return Err(Error::new(format!("several findings start with `{id}`")).hint(hint));
    }
    Ok(candidates.pop())
}

/// Follows one finding through the journal.
#[derive(Default)]
struct Trail {
    first_id: String,
    steps: Vec<HistoryStep>,
    /// The commits in which it was reported or refuted, oldest first.
    commits: Vec<String>,
    /// What its last refutation quoted.
    refuted_by: Vec<Evidence>,
    was_reported: bool,
    is_fixed: bool,
}

impl Trail {
    fn is_it(&self, finding: &Finding) -> bool {
        finding.first_id() == self.first_id
    }

    /// The events of one entry happened together, so a refutation is of that entry's review.
    fn read(&mut self, events: &[Event], branch: &str, time: SystemTime) {
        let mut steps = Vec::new();
        let mut is_refuted = false;
        for event in events {
            match event {
                Event::RoundSpent(review) => {
                    steps.extend(self.reviewed(review, branch));
                    steps.extend(self.blocked(review));
                }
                Event::Reviewed(review) => {
                    steps.extend(self.reviewed(review, branch));
                    if is_refuted {
                        extend_distinct(&mut self.commits, [review.change.head.clone()]);
                    }
                }
                Event::Refuted(refutation) if refutation.finding == self.first_id => {
                    is_refuted = true;
                    self.refuted_by = refutation.evidence.clone();
                    steps.push(format!("refuted on {branch}: {}", refutation.reason));
                }
                Event::Decided(it) if it.findings().iter().any(|it| self.is_it(it)) => {
                    steps.push(format!("{} by {}: {}", it.verb(), it.who, it.why));
                }
                Event::DismissedOnBase(finding) if self.is_it(finding) => {
                    steps.push(format!("dismissed in {SHARED_FILE}"));
                }
                _ => {}
            }
        }
        for what in steps {
            // A replay records the same again.
            if self.steps.last().is_none_or(|last| last.what != what) {
                let when = humantime::format_rfc3339_seconds(time).to_string();
                self.steps.push(HistoryStep { when, what });
            }
        }
    }

    fn reviewed(&mut self, review: &Review, branch: &str) -> Option<String> {
        let head = &review.change.head;
        if review.findings.iter().any(|it| self.is_it(it)) {
            extend_distinct(&mut self.commits, [head.clone()]);
            if !std::mem::replace(&mut self.was_reported, true) {
                return Some(format!("first reported on {branch} at {head:.7}"));
            }
            if std::mem::take(&mut self.is_fixed) {
                return Some(format!("reported again on {branch} at {head:.7}"));
            }
        } else if !self.is_fixed && review.fixed.iter().any(|it| self.is_it(it)) {
            self.is_fixed = true;
            return Some(format!("fixed on {branch} at {head:.7}"));
        }
        None
    }

    fn blocked(&self, review: &Review) -> Option<String> {
        let head = &review.change.head;
        let mut blockers = review.findings.iter().filter(|it| it.blocking);
        blockers
            .any(|it| self.is_it(it))
            .then(|| match review.verdict {
                Verdict::HandedOff => format!("blocked in round 2 at {head:.7}, and handed off"),
                _ => format!("blocked in round 1 at {head:.7}"),
            })
    }
}

/// The quote with the lines around it, if `commit` has it at its place.
fn widened(repo: &Repo, quote: &Evidence, commit: &str) -> Option<Evidence> {
    if secrets::is_secret_file(&quote.file) {
        return None;
    }
    let files = Snapshot::of_commit(repo, Some(repo.known_commit(commit)?)).ok()?;
    let content = files.settings_text(&quote.file, LARGEST_FILE).ok()??;
    let content = secrets::mask(&content);
    let lines: Vec<_> = content.lines().collect();
    let start = (quote.line as usize).checked_sub(1)?;
    let end = start + quote.quote.lines().count();
    let mut pairs = lines.get(start..end)?.iter().zip(quote.quote.lines());
    // Of a long line only the start was quoted.
    if !pairs.all(|(line, quoted)| line.starts_with(quoted.trim_end())) {
        return None;
    }
    let start = start.saturating_sub(LINES_AROUND);
    let end = lines.len().min(end + LINES_AROUND);
    Some(Evidence {
        line: start as u32 + 1,
        end_line: end as u32,
        quote: lines[start..end].join("\n"),
        ..quote.clone()
    })
}
