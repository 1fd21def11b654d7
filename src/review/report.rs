//! What a review returns. Every renderer works from this.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::request::Request;
use super::run::Run;
use super::scope::Scope;
use crate::domain::{ChangeMark, Usage, Verdict, extend_distinct};
use crate::error::{Error, Kind};
use crate::gate::{Claims, HumanDecision, Review, Settled, Trigger};
use crate::state::Key;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Verdict,
    /// The range, for people.
    pub label: String,
    pub base: Option<String>,
    pub head: Option<String>,
    /// 0 for a review outside the rounds.
    pub round: usize,
    pub cached: bool,
    #[serde(skip)]
    pub error: Option<Error>,
    #[serde(default)]
    pub change: ChangeMark,
    #[serde(flatten)]
    pub claims: Claims,
    pub usage: Usage,
    pub models: Vec<String>,
    pub seconds: f64,
    pub sign_off: Option<HumanDecision>,
    /// The branch has changed since the review that handed it off.
    pub changed_since_hand_off: bool,
    /// The stored results that a replay needs.
    #[serde(skip)]
    pub cache_keys: Vec<Key>,
    /// Its rounds are kept by the job, where no laptop can see them.
    #[serde(skip)]
    pub is_from_ci: bool,
}

impl std::ops::Deref for Report {
    type Target = Claims;

    fn deref(&self) -> &Claims {
        &self.claims
    }
}

impl std::ops::DerefMut for Report {
    fn deref_mut(&mut self) -> &mut Claims {
        &mut self.claims
    }
}

impl Report {
    /// For a failure before there was a request.
    pub fn failure(error: Error) -> Self {
        Self {
            error: Some(error),
            ..Self::default()
        }
    }

    /// The range and its warnings, and nothing else yet.
    pub(super) fn about(request: &Request) -> Self {
        let mut report = Self {
            label: request.range.label(),
            is_from_ci: request.trigger == Trigger::Ci,
            base: request.range.base.map(|id| id.to_string()),
            head: request.range.head.map(|id| id.to_string()),
            ..Self::default()
        };
        report.warnings = request.warnings.clone();
        report
    }

    pub(super) fn of_failure(request: &Request, error: Error) -> Self {
        Self {
            error: Some(error),
            ..Self::about(request)
        }
    }

    pub(super) fn of(
        run: &Run,
        change: ChangeMark,
        claims: Claims,
        verdict: Verdict,
        round: usize,
    ) -> Self {
        let log = std::mem::take(&mut *run.log());
        let mut report = Self {
            verdict,
            round,
            change,
            claims,
            models: log.models,
            cache_keys: run.results.used_keys(),
            ..Self::about(run.request)
        };
        let earlier_warnings = run.request.warnings.iter().cloned().chain(log.warnings);
        report.warnings.splice(0..0, earlier_warnings);
        for error in log.failures {
            report.fail(error);
        }
        report.warnings.extend(run.results.take_warnings());
        let made_no_request = run.meter.usage().requests == 0;
        report.cached = report.has_reviewable_files && made_no_request && report.error.is_none();
        report
    }

    pub(super) fn of_settled(scope: &Scope, settled: Settled, change: ChangeMark) -> Self {
        let mut report = Self::about(scope.request);
        match settled {
            Settled::SignedOff(decision) => {
                report.verdict = Verdict::SignedOff;
                report.sign_off = Some(decision.clone());
                report.files = scope.unread_files("signed off by a person");
            }
            Settled::HandedOff(review) => {
                report = report.handed_off_by(review);
                report.files = review.files.clone();
                if !review.change.is_same_change(&change) {
                    report.changed_since_hand_off = true;
                    report.files = scope.unread_files("not reviewed: the branch is handed off");
                }
            }
        }
        report.change = change;
        report
    }

    /// Repeats the review that spent the last round.
    pub fn handed_off_by(mut self, review: &Review) -> Self {
        self.take_outcome_of(review);
        self.verdict = Verdict::HandedOff;
        self.round = 2;
        self.cached = true;
        self
    }

    /// Fills in as much of a report as the state keeps.
    pub(super) fn take_outcome_of(&mut self, review: &Review) {
        self.verdict = review.verdict;
        self.findings = review.findings.clone();
        self.fixed = review.fixed.clone();
        self.criteria = review.criteria.clone();
    }

    pub(super) fn add_cost(&mut self, request: &Request, usage: Usage, time: Duration) {
        self.usage = usage;
        self.seconds = time.as_secs_f64();
        if let (Some(spent), Some(cap)) = (usage.cost_usd, request.settings.max_cost)
            && spent > cap
        {
            self.warnings.push(format!(
                "the last replies took the cost to ${spent:.4}, past the cap of ${cap}"
            ));
        }
        let is_unpriced = usage.input_tokens > 0 && usage.cost_usd.is_none();
        if is_unpriced && request.settings.is_cap_only_the_teams {
            let warning = "the repository's `max_cost` was not kept, because this model's price \
                is unknown; add the model to `prices` in the user file";
            self.warnings.push(warning.to_owned());
        }
    }

    pub(super) fn warn_of_damage(&mut self, place: Option<String>) {
        if let Some(place) = place {
            let warning = format!("an earlier state was damaged; it is kept as {place}");
            self.warnings.push(warning);
        }
    }

    /// The first failure is the error; others that differ are kept as warnings.
    fn fail(&mut self, error: Error) {
        self.verdict = self.verdict.max(Verdict::NotReviewed);
        let first = self.error.get_or_insert_with(|| error.clone());
        if first.message != error.message && error.kind != Kind::Deferred {
            let warning = format!("also failed: {}", error.message);
            extend_distinct(&mut self.warnings, [warning]);
        }
    }

    /// The push did not wait, and part of the review is still to be done.
    pub fn is_deferred(&self) -> bool {
        let error = self.error.as_ref();
        error.is_some_and(|error| error.kind == Kind::Deferred)
    }

    pub fn blocking_count(&self) -> usize {
        let findings = self.findings.iter().filter(|finding| finding.blocking);
        let criteria = self.criteria.iter().filter(|criterion| criterion.blocking);
        findings.count() + criteria.count()
    }
}
