//! A finding whose quotes have been checked, and the code that it quotes.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Blocker,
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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

    /// Makes one finding of two. The worse one leads, and the other's wording is kept in `also`.
    pub fn absorb(&mut self, mut other: Self) {
        if other.severity < self.severity {
            std::mem::swap(self, &mut other);
            std::mem::swap(&mut self.reviewers, &mut other.reviewers);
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
