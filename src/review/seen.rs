//! Follows what a branch's author has been shown. It changes a report's words, never its verdict.

use serde::{Deserialize, Serialize};

use crate::domain::{Finding, Usage, extend_distinct};
use crate::gate::Trigger;

const MOST_REMEMBERED: usize = 500;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Seen {
    /// The ids of the findings that a push has shown, oldest first.
    pub at_pushes: Vec<String>,
    /// The first ids of the blockers that only a background review has reported.
    pub only_ahead: Vec<String>,
    /// A background review has asked a model since the last report that anyone saw.
    pub was_reviewed_ahead: bool,
}

impl Seen {
    /// What the reader of this run's report knows. A review by hand is asked for, so it is whole.
    pub fn known_at(&self, trigger: Trigger) -> Self {
        let mut known = self.clone();
        if trigger != Trigger::Push {
            known.at_pushes.clear();
        }
        known
    }

    /// Adds a report's `findings`. `earlier` are those of the branch's previous report.
    pub fn add(
        &mut self,
        earlier: &[Finding],
        findings: &[Finding],
        usage: Usage,
        trigger: Trigger,
    ) {
        if trigger == Trigger::Ahead {
            self.was_reviewed_ahead |= usage.requests > 0;
            for finding in findings.iter().filter(|it| it.blocking) {
                if finding.carried_from.is_none() && earlier.iter().all(|it| it.id != finding.id) {
                    extend_distinct(&mut self.only_ahead, [finding.id.clone()]);
                }
            }
        } else {
            self.was_reviewed_ahead = false;
            for finding in findings {
                self.only_ahead.retain(|id| id != finding.first_id());
            }
        }
        if trigger == Trigger::Push {
            extend_distinct(&mut self.at_pushes, findings.iter().map(|it| it.id.clone()));
        }
        for ids in [&mut self.at_pushes, &mut self.only_ahead] {
            ids.drain(..ids.len().saturating_sub(MOST_REMEMBERED));
        }
    }
}
