//! Keeps a review's report, and gives it back as it stands after people's decisions.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::report::Report;
use super::request::Request;
use super::seen::Seen;
use crate::domain::Verdict;
use crate::error::{Error, Kind, Result};
use crate::gate::{self, CaseState, HumanDecision, Trigger};
use crate::git::Repo;
use crate::state::Store;

#[derive(Serialize, Deserialize)]
pub struct SavedReport {
    /// When the review began, written like the time of a decision.
    started: String,
    error: Option<String>,
    hint: Option<String>,
    #[serde(default)]
    is_deferred: bool,
    seen: Option<Seen>,
    #[serde(flatten)]
    pub report: Report,
}

/// Also tells `report` what its reader has seen before.
pub fn save(request: &Request, report: &mut Report) -> Result<()> {
    if !request.trigger.has_journal() {
        return Ok(());
    }
    let reports = request.store().reports();
    // If the previous report is damaged, everything is shown in full.
    let previous = reports.of_branch::<SavedReport>(request.branch_name());
    let (mut seen, earlier) = match previous {
        Ok(Some(_)) if report.verdict == Verdict::NothingToReview && report.fixed.is_empty() => {
            return Ok(());
        }
        Ok(Some(it)) => (it.seen.unwrap_or_default(), it.report.claims.findings),
        _ => (Seen::default(), Vec::new()),
    };
    report.seen = seen.known_at(request.trigger);
    seen.add(&earlier, &report.findings, report.usage, request.trigger);

    let started = SystemTime::now() - Duration::from_secs_f64(report.seconds);
    let saved = SavedReport {
        started: humantime::format_rfc3339_seconds(started).to_string(),
        error: report.error.as_ref().map(|error| error.message.clone()),
        hint: report.error.as_ref().and_then(|error| error.hint.clone()),
        is_deferred: report.is_deferred(),
        seen: Some(seen),
        report: report.clone(),
    };
    reports.put(request.branch_name(), &saved)
}

/// The current branch's, or else the newest of the same commit.
pub fn find(repo: &Repo, store: &Store) -> Result<Option<SavedReport>> {
    let reports = store.reports();
    if let Some(branch) = repo.current_branch()
        && let Some(saved) = reports.of_branch(&branch)?
    {
        return Ok(Some(saved));
    }
    let Ok(head) = repo.resolve("HEAD") else {
        return Ok(None);
    };
    let mut found = Vec::new();
    let mut unreadable = None;
    for saved in reports.all::<SavedReport>() {
        match saved {
            Ok(saved) if saved.report.head == Some(head.to_string()) => found.push(saved),
            Ok(_) => {}
            Err(error) => unreadable = Some(error),
        }
    }
    found.sort_by_key(|it| {
        (
            it.report.verdict != Verdict::NothingToReview,
            it.started.clone(),
        )
    });
    match (found.pop(), unreadable) {
        // It may have been the one.
        (None, Some(error)) => Err(error),
        (newest, _) => Ok(newest),
    }
}

impl SavedReport {
    /// The report with the verdict that it has now. `shared` are the base's dismissals.
    pub fn under_decisions(self, history: &CaseState, shared: &[HumanDecision]) -> Report {
        let mut report = self.report;
        report.seen = self.seen.unwrap_or_default().known_at(Trigger::ByHand);
        report.error = self.error.map(|message| {
            let mut error = Error::new(message);
            error.hint = self.hint;
            error.kind(if self.is_deferred {
                Kind::Deferred
            } else {
                Kind::Other
            })
        });
        // Format version 2 did not keep the change in the report.
        if let Some(last) = &history.last
            && report.change.head.is_empty()
            && report.head.as_ref() == Some(&last.change.head)
        {
            report.change = last.change.clone();
        }
        // The review itself has weighed the earlier ones.
        let later = history
            .decisions
            .iter()
            .filter(|it| it.when >= self.started);
        report.under_decisions(history, later.chain(shared))
    }
}

impl Report {
    pub(super) fn under_decisions<'d>(
        mut self,
        history: &CaseState,
        decisions: impl Iterator<Item = &'d HumanDecision>,
    ) -> Self {
        for decision in decisions {
            gate::apply_later_decision(&mut self.claims, decision);
        }
        if let Some(sign_off) = history.sign_off_for(&self.change) {
            self.verdict = Verdict::SignedOff;
            self.sign_off = Some(sign_off.clone());
            for finding in &mut self.claims.findings {
                finding.blocking = false;
            }
        } else if !matches!(
            self.verdict,
            Verdict::SignedOff | Verdict::NothingToReview | Verdict::Approved
        ) {
            self.claims.has_failure = self.error.is_some() || self.verdict == Verdict::NotReviewed;
            self.claims.has_reviewable_files = true;
            let is_handed_off = self.verdict == Verdict::HandedOff && history.hand_off().is_some();
            let verdict = gate::verdict(&self.claims, is_handed_off);
            if verdict != self.verdict {
                self.verdict = verdict;
                self.round = history.rounds.len();
            }
        }
        self
    }
}
