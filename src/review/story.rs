//! Finds one finding by its id, with its code in context and its history.

use std::collections::BTreeSet;

use super::context::widened;
use super::last_report;
use super::past::{JournalTrail, Step};
use super::report::Report;
use crate::domain::{DiscardCause, Discarded, Evidence, Finding, Side};
use crate::error::{Error, Result};
use crate::gate::{Event, Refutation};
use crate::git::Repo;
use crate::state::Store;

pub enum KnownFinding {
    Finding(Box<Finding>),
    /// Of a claim that never stood, only this much is kept.
    Refuted(Discarded),
}

pub struct FindingHistory {
    pub known: KnownFinding,
    pub quoted: Vec<Evidence>,
    /// Each quote with the lines around it.
    pub passages: Vec<Evidence>,
    pub history: Vec<Step>,
}

impl KnownFinding {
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
pub fn story(repo: &Repo, store: &Store, id: &str) -> Result<FindingHistory> {
    let saved = last_report::find(repo, store)?.map(|saved| saved.report);
    let known = find(store, saved.as_ref(), &id.trim().to_lowercase())?;
    let [_, first_id] = known.ids();
    let past = JournalTrail::of(store, first_id)?;
    let quoted = match &known {
        KnownFinding::Finding(finding) => finding.evidence.clone(),
        KnownFinding::Refuted(_) => past.refuted_by,
    };
    let mut heads = past.commits;
    heads.reverse();
    let bases = Vec::from_iter(saved.and_then(|it| it.base));
    let mut passages = Vec::new();
    for quote in &quoted {
        let commits = match quote.side {
            Side::New => &heads,
            Side::Old => &bases,
        };
        passages.push(widened(repo, quote, commits));
    }
    Ok(FindingHistory {
        known,
        quoted,
        passages,
        history: past.steps,
    })
}

/// A short prefix means what was seen last: the last report, then the open blockers, then the past.
fn find(store: &Store, saved: Option<&Report>, id: &str) -> Result<KnownFinding> {
    if let Some(saved) = saved
        && let Some(known) = choose(in_report(saved), id)?
    {
        return Ok(known);
    }
    let open = store.readable_state()?.blockers;
    if let Some(known) = choose(open.iter().map(|it| known_of(&it.finding)).collect(), id)? {
        return Ok(known);
    }
    choose(in_journal(store, id)?, id)?.ok_or_else(|| {
        let hint = "`diff-review show` and `diff-review status` list the ids.";
        Error::new(format!("no finding has the id `{id}`")).hint(hint)
    })
}

fn known_of(finding: &Finding) -> KnownFinding {
    KnownFinding::Finding(Box::new(finding.clone()))
}

fn in_report(saved: &Report) -> Vec<KnownFinding> {
    let mut all = Vec::new();
    for claim in &saved.discarded {
        // A criterion has no place.
        if claim.cause == DiscardCause::Refuted && claim.file.is_some() {
            all.push(KnownFinding::Refuted(claim.clone()));
        }
    }
    all.extend(saved.fixed.iter().chain(&saved.findings).map(known_of));
    all
}

/// Refutations come first, so that a finding which once stood is shown as it stood.
fn in_journal(store: &Store, id: &str) -> Result<Vec<KnownFinding>> {
    let mut refuted = Vec::new();
    let mut findings = Vec::new();
    for entry in store.entries()? {
        for event in entry?.events {
            let known = match event {
                Event::Reviewed(review) => review.findings.iter().map(known_of).collect(),
                Event::Decided(decision) => decision.findings().into_iter().map(known_of).collect(),
                Event::DismissedOnBase(finding) => vec![known_of(&finding)],
                Event::Refuted(refutation) => {
                    refuted.push(claim_of(refutation));
                    Vec::new()
                }
                _ => Vec::new(),
            };
            findings.extend(known.into_iter().filter(|it| it.matches(id)));
        }
    }
    refuted.append(&mut findings);
    Ok(refuted)
}

/// The journal keeps the answer to a claim, but not its words.
fn claim_of(refutation: Refutation) -> KnownFinding {
    KnownFinding::Refuted(Discarded {
        title: "A claim of an earlier review".to_owned(),
        reason: format!("refuted: {}", refutation.reason),
        cause: DiscardCause::Refuted,
        id: Some(refutation.finding),
        file: None,
        line: None,
        reviewers: Vec::new(),
    })
}

/// Of several versions of one finding, the last is taken.
fn choose(mut candidates: Vec<KnownFinding>, id: &str) -> Result<Option<KnownFinding>> {
    candidates.retain(|it| it.matches(id));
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
