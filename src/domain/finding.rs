//! A finding whose quotes have been checked, and the code that it quotes.

use super::mark::Mark;
use super::reproduction::Reproduction;
use serde::{Deserialize, Serialize};

use super::list::extend_distinct;

/// Which version of a file: after the change, or before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    New,
    Old,
}

/// Worst first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Blocker,
    #[default]
    ShouldFix,
    Nit,
}

/// Code that was found where a model said it was. The text is the file's, not the model's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub quote: String,
    pub side: Side,
    /// How often the file held this text. If it is fewer later, the quoted copy may be the one
    /// that went.
    pub copies: usize,
    /// Digests of the line above and the line below, which tell this place from another with the same text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub neighbours: Vec<String>,
}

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
    /// It would block, but this push is not what lets it out.
    #[serde(default)]
    pub is_already_out: bool,
    /// Who asks for its dismissal in the branch's own copy of the shared file, and why.
    pub dismissal_request: Option<String>,
}

/// The reviewer's name on a secret that only an earlier commit holds.
pub const HISTORY_SCAN: &str = "history-scan";

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Blocker => "blocker",
            Self::ShouldFix => "should-fix",
            Self::Nit => "nit",
        }
    }
}

impl Evidence {
    /// One neighbour is enough, so that an edit beside the code does not make it another place.
    pub fn has_neighbour_of(&self, earlier: &Self) -> bool {
        let mut pairs = self.neighbours.iter().zip(&earlier.neighbours);
        earlier.neighbours.is_empty() || pairs.any(|(now, then)| now == then)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && self.side == other.side
            && self.line <= other.end_line
            && other.line <= self.end_line
    }
}

impl Finding {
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

    /// Such a secret is mended by rewriting commits, which leaves the change as it is.
    pub fn is_only_in_history(&self) -> bool {
        self.is_secret && self.reviewers == [HISTORY_SCAN]
    }

    fn is_same_fault(&self, other: &Self) -> bool {
        // One reviewer that reports two lines means two faults, even if it quotes both each time.
        let share_reviewer = self
            .reviewers
            .iter()
            .any(|name| other.reviewers.contains(name));
        self.id == other.id || (!share_reviewer && self.coincides_with(other))
    }

    /// Exchanges what the two say, and where. Each keeps what the gate has made of it.
    fn swap_claims(&mut self, other: &mut Self) {
        let (ours, theirs) = (self.clone(), other.clone());
        *self = Self {
            reviewers: ours.reviewers.clone(),
            ..theirs.clone()
        }
        .judged_like(&ours);
        *other = Self {
            reviewers: theirs.reviewers.clone(),
            ..ours
        }
        .judged_like(&theirs);
    }

    /// The same claim, with what the challenge and the gate have made of `other`.
    pub fn judged_like(mut self, other: &Self) -> Self {
        self.keep_challenge_of(other);
        self.blocking = other.blocking;
        self.carried_from = other.carried_from.clone();
        self.origin = other.origin.clone();
        self.is_already_out = other.is_already_out;
        self.dismissal_request = other.dismissal_request.clone();
        self
    }

    /// The same claim, as if it had just been made.
    pub fn unjudged(self) -> Self {
        self.judged_like(&Self::default())
    }

    /// Makes one finding of two. The worse one leads, and the other's wording is kept in `also`.
    pub fn absorb(&mut self, mut other: Self) {
        if other.severity < self.severity {
            self.swap_claims(&mut other);
        }
        if other.title != self.title || other.breaks != self.breaks {
            let wording = format!("{}: {} ({})", other.title, other.breaks, other.trigger);
            extend_distinct(&mut self.also, [wording]);
        }
        extend_distinct(&mut self.also, other.also);
        extend_distinct(&mut self.reviewers, other.reviewers);
        other
            .evidence
            .retain(|theirs| !self.evidence.iter().any(|ours| ours.overlaps(theirs)));
        self.evidence.extend(other.evidence);
    }
}

/// Adds findings, so that a fault found twice is one finding with the worse severity.
pub fn merge_findings(findings: &mut Vec<Finding>, more: impl IntoIterator<Item = Finding>) {
    for finding in more {
        match findings
            .iter_mut()
            .find(|known| known.is_same_fault(&finding))
        {
            Some(known) => known.absorb(finding),
            None => findings.push(finding),
        }
    }
}

/// How a claim fared with the second context. A refuted one is discarded, so it has no variant.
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

impl Finding {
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
