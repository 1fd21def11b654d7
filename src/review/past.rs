//! What the journal says of one finding.

use crate::domain::{Evidence, Finding, Verdict, extend_distinct};
use crate::error::Result;
use crate::gate::{Action, Event, HumanDecision, Review};
use crate::state::{SHARED_FILE, Store};

pub struct Step {
    /// In UTC.
    pub when: String,
    pub what: String,
}

#[derive(Default)]
pub struct JournalTrail {
    /// Oldest first.
    pub steps: Vec<Step>,
    /// The commits in which it was reported or refuted, oldest first.
    pub commits: Vec<String>,
    /// What its last refutation quoted.
    pub refuted_by: Vec<Evidence>,
    first_id: String,
    was_reported: bool,
    is_fixed: bool,
}

impl JournalTrail {
    pub fn of(store: &Store, first_id: &str) -> Result<Self> {
        let mut past = Self {
            first_id: first_id.to_owned(),
            ..Self::default()
        };
        for entry in store.entries()? {
            let entry = entry?;
            let when = humantime::format_rfc3339_seconds(entry.time).to_string();
            for what in past.read(&entry.events, &entry.work.branch) {
                // A replay records the same again.
                if past.steps.last().is_none_or(|last| last.what != what) {
                    let when = when.clone();
                    past.steps.push(Step { when, what });
                }
            }
        }
        Ok(past)
    }

    fn is_it(&self, finding: &Finding) -> bool {
        finding.first_id() == self.first_id
    }

    /// The events of one entry happened together, so a refutation is of that entry's review.
    fn read(&mut self, events: &[Event], branch: &str) -> Vec<String> {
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
                Event::Decided(decision) => steps.extend(self.decided(decision)),
                Event::DismissedOnBase(finding) if self.is_it(finding) => {
                    steps.push(format!("dismissed in {SHARED_FILE}"));
                }
                _ => {}
            }
        }
        steps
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
        if !review
            .findings
            .iter()
            .any(|it| it.blocking && self.is_it(it))
        {
            None
        } else if review.verdict == Verdict::HandedOff {
            Some(format!("blocked in round 2 at {head:.7}, and handed off"))
        } else {
            Some(format!("blocked in round 1 at {head:.7}"))
        }
    }

    fn decided(&self, decision: &HumanDecision) -> Option<String> {
        if !decision.findings().into_iter().any(|it| self.is_it(it)) {
            return None;
        }
        let verb = match decision.action {
            Action::SignOff { .. } => "signed off",
            _ => "dismissed",
        };
        Some(format!("{verb} by {}: {}", decision.who, decision.why))
    }
}
