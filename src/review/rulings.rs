//! One challenger's stored rulings, and for how long each holds.

use super::plan::Reviewer;
use super::recall::{claim_digest, refutation_of};
use super::run::Run;
use crate::domain::{Answer, Finding, Ruling};
use crate::gate::{CaseState, Refutation, Subject};
use crate::state::Key;

#[derive(Clone, Copy)]
pub struct Rulings<'a> {
    pub run: &'a Run<'a>,
    /// The built-in challenger, on the model that was chosen for these claims.
    pub reviewer: &'a Reviewer,
    pub history: &'a CaseState,
}

impl Rulings<'_> {
    /// A ruling that still counts, so that the claim need not be put again.
    pub fn known(&self, subject: &Subject) -> Option<Ruling> {
        self.stored(subject).or_else(|| self.refuted(subject))
    }

    pub fn keep(&self, subject: &Subject, ruling: &Ruling) {
        self.run.results.put(&self.key(subject), ruling);
        if self.outlasts_change(subject, ruling) {
            self.run.results.put(&self.lasting_key(subject), ruling);
        }
    }

    /// Of an earlier claim on the same line.
    pub fn earlier_refutation(&self, subject: &Subject) -> Option<&Refutation> {
        let id = &new_claim(subject)?.id;
        self.history
            .refutations
            .iter()
            .rfind(|known| known.finding == *id)
    }

    pub fn key(&self, subject: &Subject) -> Key {
        self.lasting_key(subject)
            .and([&self.run.plan.scope.view.change().id])
    }

    /// For a ruling that outlasts edits to code which it did not read.
    fn lasting_key(&self, subject: &Subject) -> Key {
        let claim = match subject {
            Subject::Finding(it) => ["finding", &it.id, &claim_digest(it)].join(" "),
            Subject::Moved(it) => ["moved", &it.id, &claim_digest(it)].join(" "),
            Subject::Criterion(it) => ["criterion", &it.text].join(" "),
        };
        self.run.plan.key_of(self.reviewer).and([claim])
    }

    /// Any edit may be the fix of a blocker, so a ruling that lets a claim block is for one change only.
    fn outlasts_change(&self, subject: &Subject, ruling: &Ruling) -> bool {
        new_claim(subject).is_some_and(|claim| {
            let severity = ruling.severity.unwrap_or(claim.severity);
            !self.run.plan.policy.fail_on.covers(severity)
        })
    }

    /// With its quotes at their present lines, if all that it read is unchanged.
    fn stored(&self, subject: &Subject) -> Option<Ruling> {
        let results = &self.run.results;
        let lasting = || {
            results
                .get(&self.lasting_key(subject))
                .filter(|it| self.outlasts_change(subject, it))
        };
        let mut ruling: Ruling = results.get(&self.key(subject)).or_else(lasting)?;
        let view = &self.run.plan.scope.view;
        if view.is_same_code(&ruling.basis) {
            return Some(ruling);
        }
        if !view.all_hold(&ruling.basis.lookups) {
            return None;
        }
        for evidence in &mut ruling.evidence {
            *evidence = view.code.find_again(evidence)?;
        }
        Some(ruling)
    }

    /// The journal keeps a refutation for longer than the cache does.
    fn refuted(&self, subject: &Subject) -> Option<Ruling> {
        let view = &self.run.plan.scope.view;
        let claim = new_claim(subject).filter(|_| self.run.plan.policy.replays)?;
        let known = refutation_of(claim, self.history, view)?;
        Some(Ruling {
            answer: Answer::Refuted,
            severity: None,
            same_as: None,
            reproduction: None,
            reason: known.reason.clone(),
            evidence: known.evidence.clone(),
            basis: view.basis(known.lookups.clone()),
        })
    }
}

/// The claim, unless it is an earlier blocker or about a criterion.
fn new_claim(subject: &Subject) -> Option<&Finding> {
    match subject {
        Subject::Finding(finding) if finding.carried_from.is_none() => Some(finding),
        _ => None,
    }
}
