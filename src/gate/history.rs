//! What the gate remembers about one piece of work.

use serde::{Deserialize, Serialize};

use super::earlier::Refutation;
use super::human::{Action, HumanDecision};
use crate::domain::{ChangeMark, Criterion, FileStatus, Finding, Mark, Verdict, extend_distinct};

pub const ROUNDS: usize = 2;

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
    /// Of the commits that it blocked.
    #[serde(default)]
    pub marks: Vec<Mark>,
    /// The same for all the refs of one push.
    pub push: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CaseState {
    /// The blocking reviews of this cycle.
    pub rounds: Vec<Review>,
    /// The changes that have spent a round, in this cycle or an earlier one.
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

#[derive(Debug, thiserror::Error)]
pub enum UnknownId {
    #[error("the last review has no finding or criterion `{id}`")]
    Missing { id: String, known: Vec<String> },
    #[error("several findings have an id that starts with `{id}`")]
    Ambiguous { id: String, matching: Vec<String> },
}

impl UnknownId {
    pub fn candidates(&self) -> &[String] {
        match self {
            Self::Missing { known: ids, .. } | Self::Ambiguous { matching: ids, .. } => ids,
        }
    }
}

impl Review {
    pub fn blocks(&self) -> bool {
        self.findings.iter().any(|finding| finding.blocking)
            || self.criteria.iter().any(|criterion| criterion.blocking)
    }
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

    /// The action that drops the finding or criterion whose id starts with `id`.
    pub fn dismissal_of(&self, id: &str) -> Result<Action, UnknownId> {
        let id = id.trim().trim_matches(['[', ']', '`', '#']).to_lowercase();
        let mut findings = Vec::new();
        for review in self.hand_off().into_iter().chain(&self.last) {
            if let Some(criterion) = review.criteria.iter().find(|it| it.id.to_lowercase() == id) {
                return Ok(Action::DismissCriterion(criterion.text.clone()));
            }
            findings.extend(&review.findings);
        }
        findings.extend(&self.outstanding);
        let mut known = Vec::new();
        let mut matching = Vec::new();
        let mut found = None;
        for finding in findings {
            extend_distinct(&mut known, [finding.id.clone()]);
            let is_meant = finding.id.starts_with(&id) || finding.first_id().starts_with(&id);
            if is_meant && !id.is_empty() {
                extend_distinct(&mut matching, [finding.id.clone()]);
                found.get_or_insert(finding);
            }
        }
        match found {
            None => Err(UnknownId::Missing { id, known }),
            Some(it) if matching.len() == 1 || it.id == id || it.first_id() == id => {
                // A decision is kept for good, and a script is large.
                let mut dismissed = it.clone();
                dismissed.reproduction = None;
                Ok(Action::DismissFinding(Box::new(dismissed)))
            }
            Some(_) => Err(UnknownId::Ambiguous { id, matching }),
        }
    }

    /// The action that takes back the one dismissal whose id starts with `id`.
    pub fn undoing_of(&self, id: &str) -> Option<Action> {
        let id = id.trim().to_lowercase();
        let criteria = self.last.iter().flat_map(|review| &review.criteria);
        let is_meant = |action: &&Action| match action {
            Action::DismissFinding(finding) => !id.is_empty() && finding.id.starts_with(&id),
            Action::DismissCriterion(text) => criteria
                .clone()
                .any(|it| it.text == *text && it.id.to_lowercase() == id),
            _ => false,
        };
        let mut meant = self.decisions.iter().map(|it| &it.action).filter(is_meant);
        let newest = meant.next_back()?;
        let is_only_one = meant.all(|other| other.dismisses_same_as(newest));
        is_only_one.then(|| Action::Undo(Box::new(newest.clone())))
    }

    /// The ids of the other findings that were shown on the same code.
    pub(super) fn shown_beside(&self, dismissed: &Finding) -> Vec<String> {
        let shown = self.last.iter().flat_map(|review| &review.findings);
        let beside = shown
            .chain(&self.outstanding)
            .filter(|it| it.coincides_with(dismissed));
        beside.map(|finding| finding.id.clone()).collect()
    }
}
