//! What a review returns. Every renderer works from this.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::merge::unread;
use super::request::Request;
use super::run::Run;
use super::scope::Scope;
use super::seen::Seen;
use crate::domain::{ChangeMark, Finding, Usage, Verdict, extend_distinct};
use crate::error::{Error, Kind};
use crate::gate::{CaseState, Claims, Decision, HumanDecision, Review, Settled};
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
    /// What its reader had seen before it.
    #[serde(skip)]
    pub seen: Seen,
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
        Self {
            label: request.range.label(),
            is_from_ci: request.trigger == crate::gate::Trigger::Ci,
            base: request.range.base.map(|id| id.to_string()),
            head: request.range.head.map(|id| id.to_string()),
            claims: Claims {
                warnings: request.warnings.clone(),
                ..Claims::default()
            },
            ..Self::default()
        }
    }

    pub(super) fn of_failure(request: &Request, error: Error) -> Self {
        Self {
            error: Some(error),
            ..Self::about(request)
        }
    }

    pub(super) fn of(
        run: &Run,
        history: &CaseState,
        change: ChangeMark,
        decision: Decision,
    ) -> Self {
        let plan = run.plan;
        let mut claims = decision.claims;
        let of_gate = std::mem::replace(&mut claims.warnings, plan.request.warnings.clone());
        let mut report = Self {
            verdict: decision.verdict,
            round: decision.round,
            change,
            claims,
            models: run.models(),
            cache_keys: run.results.used_keys(),
            ..Self::about(plan.request)
        };
        if history.hand_off().is_some() && !plan.scope.view.change().files.is_empty() {
            let warning = "this branch is handed off to a person; this review does not change that";
            report.warnings.push(warning.into());
        }
        report.warnings.extend_from_slice(&plan.warnings);
        for error in run.failures() {
            report.fail(error);
        }
        report.warnings.extend(of_gate);
        report.warnings.extend(run.warnings());
        report.warnings.extend(run.results.take_warnings());
        let made_no_request = run.meter.usage().requests == 0;
        report.cached = report.has_reviewable_files && made_no_request && report.error.is_none();
        report
    }

    pub(super) fn of_settled(
        request: &Request,
        scope: &Scope,
        settled: Settled,
        now: &ChangeMark,
    ) -> Self {
        let mut report = Self::about(request);
        report.change = now.clone();
        let all_unread = |reason| unread(scope.view.change(), reason);
        match settled {
            Settled::SignedOff(decision) => {
                report.verdict = Verdict::SignedOff;
                report.sign_off = Some(decision.clone());
                report.files = all_unread("signed off by a person");
            }
            Settled::HandedOff(review) => {
                report = report.handed_off_by(review);
                report.files = review.files.clone();
                report.changed_since_hand_off = !review.change.is_same_change(now);
                if report.changed_since_hand_off {
                    report.files = all_unread("not reviewed: the branch is handed off");
                }
            }
        }
        report
    }

    /// As much of a report as the state keeps.
    pub fn of_record(review: &Review) -> Self {
        let mut report = Self {
            verdict: review.verdict,
            head: Some(review.change.head.clone()),
            change: review.change.clone(),
            ..Self::default()
        };
        report.take_claims_of(review);
        report
    }

    /// Repeats the review that spent the last round.
    pub fn handed_off_by(mut self, review: &Review) -> Self {
        self.take_claims_of(review);
        Self {
            verdict: Verdict::HandedOff,
            round: 2,
            cached: true,
            ..self
        }
    }

    fn take_claims_of(&mut self, review: &Review) {
        self.findings = review.findings.clone();
        self.fixed = review.fixed.clone();
        self.criteria = review.criteria.clone();
    }

    pub(super) fn with_cost(mut self, request: &Request, usage: Usage, time: Duration) -> Self {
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
        self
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
        match &self.error {
            None => self.error = Some(error),
            Some(first) if first.message == error.message || error.kind == Kind::Deferred => {}
            Some(_) => extend_distinct(
                &mut self.warnings,
                [format!("also failed: {}", error.message)],
            ),
        }
    }

    /// The push did not wait, and part of the review is still to be done.
    pub fn is_deferred(&self) -> bool {
        let error = self.error.as_ref();
        error.is_some_and(|error| error.kind == Kind::Deferred)
    }

    /// A lesser finding that an earlier push has shown in full. A blocker never is one.
    pub fn is_repeated(&self, finding: &Finding) -> bool {
        let is_lesser = !finding.blocking && !finding.is_already_out;
        is_lesser && self.seen.at_pushes.contains(&finding.id)
    }

    /// It blocked before, and not only in the background.
    pub fn is_still_open(&self, finding: &Finding) -> bool {
        let first_id = finding.carried_from.as_ref();
        first_id.is_some_and(|id| !self.seen.only_ahead.contains(id))
    }

    pub fn blocking_count(&self) -> usize {
        let findings = self.findings.iter().filter(|finding| finding.blocking);
        let criteria = self.criteria.iter().filter(|criterion| criterion.blocking);
        findings.count() + criteria.count()
    }
}
