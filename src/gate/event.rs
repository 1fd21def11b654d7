//! What the journal records: reviews, refutations and a person's decisions.

use serde::{Deserialize, Serialize};

use super::policy::Trigger;
use crate::domain::{
    ChangeMark, Criterion, Evidence, FileStatus, Finding, Lookup, Mark, Share, Usage, Verdict,
};

/// The second blocking review hands the branch to a person.
pub const ROUNDS: usize = 2;

/// `State::apply` says what each one does.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Reviewed(Review),
    RoundSpent(Review),
    /// Another ref of the same push has spent the round. Holds the name of this one's change.
    RoundShared(String),
    #[serde(rename = "cycle_closed")]
    CaseClosed,
    LeftOpen(LeftOpen),
    /// Only in format version 2: the code of a blocker that was fixed elsewhere is in this range.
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

impl Event {
    /// Whether losing it in a power cut could change a verdict.
    pub fn must_last(&self) -> bool {
        !matches!(self, Self::Reviewed(_) | Self::Ran(_) | Self::Skipped(_))
    }
}

/// What is open in the case after a review.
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

/// The outcome of one review.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub change: ChangeMark,
    pub verdict: Verdict,
    /// No part of it failed.
    pub is_complete: bool,
    pub findings: Vec<Finding>,
    pub fixed: Vec<Finding>,
    pub criteria: Vec<Criterion>,
    pub files: Vec<FileStatus>,
    /// The commits that it blocked.
    #[serde(default)]
    pub marks: Vec<Mark>,
    /// The same for all the refs of one push.
    pub push: Option<String>,
}

impl Review {
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
            || self.criteria.iter().any(|criterion| criterion.blocking)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Refutation {
    /// The refuted finding's id.
    pub finding: String,
    /// A digest of the claim that it answers. Format version 1 kept none.
    #[serde(default)]
    pub claim: String,
    pub reason: String,
    pub evidence: Vec<Evidence>,
    #[serde(default)]
    pub lookups: Vec<Lookup>,
}

/// The part of the state that concerns one range.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseState {
    /// The blocking reviews since the case was opened or reset.
    pub rounds: Vec<Review>,
    /// The changes that have spent a round, in this case or another.
    pub counted: Vec<String>,
    /// What blocked and has not been cleared.
    pub outstanding: Vec<Finding>,
    /// The change against which `outstanding` was last checked.
    pub outstanding_in: String,
    /// The criteria that blocked and have not been met since.
    pub unmet: Vec<String>,
    /// All of the repository's, since each is open wherever its code is.
    #[serde(skip)]
    pub cleared: Vec<Finding>,
    pub refutations: Vec<Refutation>,
    /// All of the repository's, since a decision holds wherever its code is.
    pub decisions: Vec<HumanDecision>,
    pub last: Option<Review>,
}

impl CaseState {
    /// The review that handed the branch off, until a person acts.
    pub fn hand_off(&self) -> Option<&Review> {
        self.rounds.get(ROUNDS - 1)
    }

    pub fn sign_off_for(&self, change: &ChangeMark) -> Option<&HumanDecision> {
        self.decisions
            .iter()
            .rfind(|decision| decision.signs_off(change))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    SignOff {
        only_this_head: bool,
    },
    DismissFinding(Box<Finding>),
    DismissCriterion(String),
    /// Holds the dismissal that is taken back.
    Undo(Box<Action>),
    #[default]
    Reset,
}

impl Action {
    pub fn dismisses_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::DismissFinding(one), Self::DismissFinding(other)) => one.id == other.id,
            (Self::DismissCriterion(one), Self::DismissCriterion(other)) => one == other,
            _ => false,
        }
    }

    /// The finding's id or the criterion's text.
    pub fn target(&self) -> Option<&str> {
        match self {
            Self::DismissFinding(finding) => Some(&finding.id),
            Self::DismissCriterion(text) => Some(text),
            Self::Undo(undone) => undone.target(),
            Self::SignOff { .. } | Self::Reset => None,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HumanDecision {
    pub action: Action,
    pub who: String,
    pub when: String,
    pub why: String,
    pub change: ChangeMark,
    /// The findings that were shown beside a dismissed one, and that it therefore does not cover.
    #[serde(default)]
    pub spared: Vec<String>,
    /// The blockers that were open in a change that is signed off.
    #[serde(default)]
    pub accepted: Vec<Finding>,
    #[serde(default)]
    pub branch: String,
    /// The commits that it was made on.
    #[serde(default)]
    pub marks: Vec<Mark>,
}

impl HumanDecision {
    /// The findings that it drops for as long as their code stands.
    pub fn findings(&self) -> Vec<&Finding> {
        match &self.action {
            Action::DismissFinding(finding) => vec![finding],
            Action::SignOff { .. } => self.accepted.iter().collect(),
            Action::DismissCriterion(_) | Action::Undo(_) | Action::Reset => Vec::new(),
        }
    }

    /// What became of those findings.
    pub fn verb(&self) -> &'static str {
        match self.action {
            Action::SignOff { .. } => "signed off",
            _ => "dismissed",
        }
    }

    /// Who, when and why.
    pub fn byline(&self) -> String {
        if self.why.is_empty() {
            return format!("by {} on {}", self.who, self.when);
        }
        format!("by {} on {}: {}", self.who, self.when, self.why)
    }

    pub fn summary(&self) -> String {
        let target = self.action.target().unwrap_or_default();
        let what = match &self.action {
            Action::SignOff { .. } => "signed off".to_owned(),
            Action::Reset => "reset".to_owned(),
            Action::Undo(_) => format!("took back the dismissal of {target}"),
            Action::DismissFinding(it) => format!("dismissed {target} ({}:{})", it.file, it.line),
            Action::DismissCriterion(_) => format!("dismissed the criterion \"{target}\""),
        };
        format!("{what} at {:.10} {}", self.change.head, self.byline())
    }

    pub fn signs_off(&self, change: &ChangeMark) -> bool {
        match self.action {
            Action::SignOff { only_this_head } if only_this_head => self.change.head == change.head,
            Action::SignOff { .. } => self.change.is_same_change(change),
            _ => false,
        }
    }
}
