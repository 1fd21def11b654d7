//! What can happen. `state` says what each event does to the rules.

use serde::{Deserialize, Serialize};

use super::earlier::Refutation;
use super::history::{CaseState, Review};
use super::human::HumanDecision;
use super::policy::Trigger;
use crate::domain::{Finding, Share, Usage, Verdict};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Reviewed(Review),
    RoundSpent(Review),
    /// Another ref of the same push has spent the round. Holds the name of this one's change.
    RoundShared(String),
    CycleClosed,
    LeftOpen(LeftOpen),
    /// Only in format version 2: the code of a blocker that was fixed elsewhere is in this work.
    Reopened(Finding),
    Refuted(Refutation),
    /// Holds the finding's id.
    NotRefuted(String),
    Decided(HumanDecision),
    /// The base's file of shared dismissals has this blocker.
    DismissedOnBase(Finding),
    Imported(Import),
    /// Holds where the unreadable state is kept.
    Damaged(String),
    Ran(Bill),
    /// A push went out with no review. Holds why.
    Skipped(String),
}

/// What is open in the work after a review.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftOpen {
    pub blockers: Vec<Finding>,
    /// Those that were fixed or refuted.
    #[serde(rename = "changed")]
    pub cleared: Vec<Finding>,
    /// The change that all the open ones have been checked against, or nothing.
    pub checked_in: String,
    pub unmet: Vec<String>,
}

/// A branch's file of format version 1.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Import {
    /// Names the file and its state, so that it is imported once.
    pub source: String,
    pub history: CaseState,
}

/// What one run cost.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Bill {
    #[serde(rename = "occasion")]
    pub trigger: Trigger,
    pub verdict: Verdict,
    pub models: Vec<String>,
    pub usage: Usage,
    /// The parts of `usage`.
    #[serde(default)]
    pub shares: Vec<Share>,
    pub seconds: f64,
    /// How long the push had waited by the end of this review, for its other refs too.
    pub push_seconds: Option<f64>,
    /// The exit code was 0, which for a failed review depends on the settings.
    #[serde(default)]
    pub lets_through: bool,
}

impl Event {
    /// Whether losing it in a power cut could change a verdict.
    pub fn must_last(&self) -> bool {
        !matches!(self, Self::Reviewed(_) | Self::Ran(_) | Self::Skipped(_))
    }
}
