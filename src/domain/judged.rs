//! What became of a claim: a finding that the gate has judged, or a discarded one.

use serde::{Deserialize, Serialize};

use super::finding::{Finding, Severity};
use super::mark::Mark;
use super::reproduction::Reproduction;

/// How a claim fared with the second context. A refuted one is discarded, so it has no variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Challenge {
    Confirmed,
    Unsure,
    /// The challenge failed or was turned off.
    Unchallenged,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judged {
    #[serde(flatten)]
    pub finding: Finding,
    pub blocking: bool,
    pub challenge: Option<Challenge>,
    pub challenge_reason: Option<String>,
    /// The reviewer's severity, where the challenger confirmed the fault as a milder one.
    pub lowered_from: Option<Severity>,
    /// The reviewer's severity, where the challenger confirmed the fault as a graver one.
    pub raised_from: Option<Severity>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reproduction: Option<Reproduction>,
    /// Its id in the round in which it first blocked, if that was an earlier one.
    pub carried_from: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
    /// It would block, but this push is not what lets it out.
    #[serde(default)]
    pub is_already_out: bool,
    /// Who asks for its dismissal in the branch's own copy of the shared file, and why.
    pub dismissal_request: Option<String>,
}

/// Where a blocker came from. Empty for a finding that has never blocked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The commits that last changed its file. They tie it to its case.
    pub marks: Vec<Mark>,
    /// The commits that were still to be pushed when it first blocked. Any of them may be its cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_commits: Vec<Mark>,
    /// The range in which it was found wrote the code that it quotes.
    pub is_new_code: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DiscardCause {
    Ungrounded,
    Refuted,
    Dismissed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Discarded {
    pub title: String,
    pub reason: String,
    pub cause: DiscardCause,
    /// A finding's or a criterion's. An ungrounded claim never had one.
    pub id: Option<String>,
    /// For an ungrounded claim, the place that the model named.
    pub file: Option<String>,
    pub line: Option<u32>,
    #[serde(default)]
    pub reviewers: Vec<String>,
}

impl From<Finding> for Judged {
    fn from(finding: Finding) -> Self {
        Self {
            finding,
            blocking: false,
            challenge: None,
            challenge_reason: None,
            lowered_from: None,
            raised_from: None,
            reproduction: None,
            carried_from: None,
            origin: Origin::default(),
            is_already_out: false,
            dismissal_request: None,
        }
    }
}

impl std::ops::Deref for Judged {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.finding
    }
}

impl Judged {
    /// Takes over what an earlier challenge of the same claim found.
    pub fn keep_challenge_of(&mut self, recorded: &Self) {
        self.challenge = recorded.challenge;
        self.challenge_reason = recorded.challenge_reason.clone();
        self.lowered_from = recorded.lowered_from;
        self.raised_from = recorded.raised_from;
        self.reproduction = recorded.reproduction.clone();
    }

    /// Its reproduction, if that ran on the code that was reviewed.
    pub fn current_reproduction(&self) -> Option<&Reproduction> {
        self.reproduction.as_ref().filter(|it| !it.is_outdated)
    }

    /// Whether dismissing this finding dismisses `other`: the same one, and no graver.
    pub fn stands_for(&self, other: &Self) -> bool {
        let is_same = self.id == other.id || self.first_id() == other.first_id();
        is_same && other.severity >= self.severity
    }

    pub fn has_blocked(&self) -> bool {
        !self.origin.marks.is_empty()
    }

    /// The id under which it first blocked.
    pub fn first_id(&self) -> &str {
        self.carried_from.as_deref().unwrap_or(&self.id)
    }
}

impl Discarded {
    pub fn finding(finding: Finding, cause: DiscardCause, reason: String) -> Self {
        Self {
            title: finding.title,
            reason,
            cause,
            id: Some(finding.id),
            file: Some(finding.file),
            line: Some(finding.line),
            reviewers: finding.reviewers,
        }
    }

    /// `detail` follows "C1 is unmet:" in the title.
    pub fn criterion(id: &str, detail: &str, cause: DiscardCause, reason: String) -> Self {
        Self {
            title: format!("{id} is unmet: {detail}"),
            reason,
            cause,
            id: Some(id.to_owned()),
            file: None,
            line: None,
            reviewers: Vec::new(),
        }
    }
}
