//! A finding, and how two findings of one fault become one.

use serde::{Deserialize, Serialize};

use super::evidence::{Evidence, Reproduction};
use super::mark::Mark;

/// The reviewer's name on a secret that only an earlier commit holds.
pub const HISTORY_SCAN: &str = "history-scan";

/// Worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Blocker,
    #[default]
    ShouldFix,
    Nit,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Blocker => "blocker",
            Self::ShouldFix => "should-fix",
            Self::Nit => "nit",
        }
    }
}

/// A fault whose quotes have been found in the code.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub id: String,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    pub title: String,
    pub breaks: String,
    pub trigger: String,
    /// A step that the reviewer could not confirm, for the challenge to settle.
    pub unconfirmed: Option<String>,
    /// Never empty. The first holds the finding's own line.
    pub evidence: Vec<Evidence>,
    /// Which line of the first quote the finding is about, from 0.
    pub line_in_quote: u32,
    pub reviewers: Vec<String>,
    /// Other wordings of a fault on the same code.
    pub also: Vec<String>,
    /// Found by our own scan and not by a model.
    pub is_secret: bool,

    // What the challenge and the gate have made of it.
    #[serde(default)]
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
    /// It would block, but the remote already has the faulty code.
    #[serde(default)]
    pub is_already_out: bool,
    /// Who asks for its dismissal in the branch's own copy of the shared file, and why.
    pub dismissal_request: Option<String>,
}

/// How a claim fared with the challenger. A refuted one is discarded, so it has no variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Challenge {
    Confirmed,
    Unsure,
    /// The challenge failed or was turned off.
    Unchallenged,
}

/// Where a blocker came from. Empty for a finding that has never blocked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    /// The commits that last changed its file. They tie it to its case.
    pub marks: Vec<Mark>,
    /// The commits that were still to be pushed when it first blocked. Any may be its cause.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub blocked_commits: Vec<Mark>,
    /// The quoted code was written by the range in which it was found.
    pub is_new_code: bool,
}

impl Finding {
    /// The id under which it first blocked.
    pub fn first_id(&self) -> &str {
        self.carried_from.as_deref().unwrap_or(&self.id)
    }

    pub fn has_blocked(&self) -> bool {
        !self.origin.marks.is_empty()
    }

    /// Its reproduction, if that ran on the code that was reviewed.
    pub fn current_reproduction(&self) -> Option<&Reproduction> {
        self.reproduction.as_ref().filter(|it| !it.is_outdated)
    }

    /// A secret that only an earlier commit holds. Rewriting the commits mends it.
    pub fn is_only_in_history(&self) -> bool {
        self.is_secret && self.reviewers == [HISTORY_SCAN]
    }

    /// Whether both point at the same code. A secret is only ever itself.
    pub fn coincides_with(&self, other: &Self) -> bool {
        if self.id == other.id {
            return true;
        }
        if self.is_secret || other.is_secret {
            return false;
        }
        match (self.evidence.first(), other.evidence.first()) {
            (Some(ours), Some(theirs)) => ours.overlaps(theirs),
            _ => false,
        }
    }

    /// Whether dismissing this finding dismisses `other`: the same one, and no graver.
    pub fn stands_for(&self, other: &Self) -> bool {
        let is_same = self.id == other.id || self.first_id() == other.first_id();
        is_same && other.severity >= self.severity
    }

    fn is_same_fault(&self, other: &Self) -> bool {
        // One reviewer that reports two lines means two faults, even if it quotes both each time.
        let is_shared = |name| other.reviewers.contains(name);
        let share_reviewer = self.reviewers.iter().any(is_shared);
        self.id == other.id || (!share_reviewer && self.coincides_with(other))
    }

    /// Takes over what an earlier challenge of the same claim found.
    pub fn keep_challenge_of(&mut self, recorded: &Self) {
        self.challenge = recorded.challenge;
        self.challenge_reason = recorded.challenge_reason.clone();
        self.lowered_from = recorded.lowered_from;
        self.raised_from = recorded.raised_from;
        self.reproduction = recorded.reproduction.clone();
    }

    /// The same claim, with what the challenge and the gate have made of `other`.
    pub fn with_outcome_of(mut self, other: &Self) -> Self {
        self.keep_challenge_of(other);
        self.blocking = other.blocking;
        self.carried_from = other.carried_from.clone();
        self.origin = other.origin.clone();
        self.is_already_out = other.is_already_out;
        self.dismissal_request = other.dismissal_request.clone();
        self
    }

    /// Makes one finding of two. The graver claim leads, and the other's wording is kept in `also`.
    pub fn absorb(&mut self, mut other: Self) {
        if other.severity < self.severity {
            std::mem::swap(&mut self.reviewers, &mut other.reviewers);
            let graver = other.with_outcome_of(self);
            other = std::mem::replace(self, graver);
        }
        if other.title != self.title || other.breaks != self.breaks {
            let wording = format!("{}: {} ({})", other.title, other.breaks, other.trigger);
            extend_distinct(&mut self.also, [wording]);
        }
        extend_distinct(&mut self.also, other.also);
        extend_distinct(&mut self.reviewers, other.reviewers);

        let is_new = |theirs: &Evidence| !self.evidence.iter().any(|ours| ours.overlaps(theirs));
        other.evidence.retain(is_new);
        self.evidence.extend(other.evidence);
    }
}

/// Adds findings, so that a fault found twice is one finding with the worse severity.
pub fn merge_findings(findings: &mut Vec<Finding>, more: impl IntoIterator<Item = Finding>) {
    for finding in more {
        match findings.iter_mut().find(|it| it.is_same_fault(&finding)) {
            Some(known) => known.absorb(finding),
            None => findings.push(finding),
        }
    }
}

/// Appends the items that the list does not hold yet.
pub fn extend_distinct<T: PartialEq>(list: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
    for item in more {
        if !list.contains(&item) {
            list.push(item);
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DiscardCause {
    Ungrounded,
    Refuted,
    Dismissed,
}

/// A claim that was dropped, and why.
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
