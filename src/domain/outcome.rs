//! What comes of a review: the readers' answers, the verdict, and the settings for what blocks.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, LinesRead, Reproduction};
use super::finding::{Challenge, Discarded, Finding, Severity, extend_distinct, merge_findings};

/// Whether a change meets a criterion. When reviewers differ, the later variant wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Unknown,
    Met,
    Unmet,
}

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Met => "met",
            Self::Unmet => "unmet",
        }
    }
}

/// An acceptance criterion.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    pub status: Status,
    pub reason: String,
    pub blocking: bool,
    pub challenge: Option<Challenge>,
}

/// Unmet beats met, which beats unknown.
pub fn merge_criteria(criteria: &mut Vec<Criterion>, more: impl IntoIterator<Item = Criterion>) {
    for criterion in more {
        match criteria.iter_mut().find(|known| known.id == criterion.id) {
            Some(known) if criterion.status >= known.status => *known = criterion,
            Some(_) => {}
            None => criteria.push(criterion),
        }
    }
}

/// What a reviewer handed in, with its quotes checked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Submission {
    pub findings: Vec<Finding>,
    pub discarded: Vec<Discarded>,
    pub checked: Vec<String>,
    /// Only the criteria that the reviewer judged.
    pub criteria: Vec<Criterion>,
    /// Warnings for the report: that it was hurried, or that the fallback model answered.
    pub notes: Vec<String>,
}

impl Submission {
    pub fn absorb(&mut self, other: Self) {
        merge_findings(&mut self.findings, other.findings);
        extend_distinct(&mut self.discarded, other.discarded);
        extend_distinct(&mut self.checked, other.checked);
        merge_criteria(&mut self.criteria, other.criteria);
        extend_distinct(&mut self.notes, other.notes);
    }
}

/// Hardest on the change first.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Confirmed,
    Unsure,
    Refuted,
}

/// What the challenger made of one claim.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    #[serde(rename = "ruling")]
    pub answer: Answer,
    /// The challenger's own rating of a fault that it confirms.
    pub severity: Option<Severity>,
    /// The id of another finding that is the same fault.
    pub same_as: Option<String>,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<Reproduction>,
    /// Verified code. Never empty for a refutation.
    pub evidence: Vec<Evidence>,
    #[serde(rename = "basis")]
    pub lines_read: LinesRead,
}

impl Ruling {
    pub fn new(answer: Answer, reason: String, evidence: Vec<Evidence>) -> Self {
        Self {
            answer,
            severity: None,
            same_as: None,
            reason,
            reproduction: None,
            evidence,
            lines_read: LinesRead::default(),
        }
    }
}

/// Mildest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    NothingToReview,
    SignedOff,
    Approved,
    Commented,
    #[default]
    NotReviewed,
    ChangesRequested,
    HandedOff,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::NothingToReview => "nothing_to_review",
            Self::SignedOff => "signed_off",
            Self::Approved => "approved",
            Self::Commented => "commented",
            Self::NotReviewed => "not_reviewed",
            Self::ChangesRequested => "changes_requested",
            Self::HandedOff => "handed_off",
        }
    }

    pub fn exit_code(self, on_error: Strictness) -> u8 {
        match self {
            Self::ChangesRequested => 1,
            Self::NotReviewed if on_error == Strictness::Block => 2,
            Self::HandedOff => 3,
            _ => 0,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStatus {
    pub path: String,
    pub is_reviewed: bool,
    pub reason: Option<String>,
    /// The part of a reviewed file that no model was shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
pub enum FailOn {
    Blocker,
    ShouldFix,
    Nit,
    Never,
}

impl FailOn {
    pub fn covers(self, severity: Severity) -> bool {
        match self {
            Self::Blocker => severity == Severity::Blocker,
            Self::ShouldFix => severity != Severity::Nit,
            Self::Nit => true,
            Self::Never => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
pub enum Strictness {
    Block,

    Warn,
}
