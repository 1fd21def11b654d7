//! What the models said: a reviewer's opinion, and a challenger's ruling.

use serde::{Deserialize, Serialize};

use super::criterion::{Criterion, merge_criteria};
use super::finding::Discarded;
use super::finding::{Evidence, Finding, Severity, merge_findings};
use super::list::extend_distinct;
use super::reproduction::Reproduction;
use super::tool::Lookup;

/// The code that an answer rests on, besides the diff.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LinesRead {
    /// Both sides of the change.
    pub trees: String,
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Opinion {
    pub findings: Vec<Finding>,
    pub discarded: Vec<Discarded>,
    pub checked: Vec<String>,
    /// Only the criteria that the reviewer judged.
    pub criteria: Vec<Criterion>,
    /// That it was hurried, or that another model gave it.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Confirmed,
    Refuted,
    Unsure,
}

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
    pub basis: LinesRead,
}

impl Opinion {
    pub fn absorb(&mut self, other: Self) {
        merge_findings(&mut self.findings, other.findings);
        extend_distinct(&mut self.discarded, other.discarded);
        extend_distinct(&mut self.checked, other.checked);
        merge_criteria(&mut self.criteria, other.criteria);
        extend_distinct(&mut self.notes, other.notes);
    }
}
