//! A person's decisions.

use serde::{Deserialize, Serialize};

use crate::domain::{ChangeMark, Finding, Mark};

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
    pub(super) fn dismisses_same_as(&self, other: &Self) -> bool {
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
    /// Of the work that it was made on.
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

    /// Who, when and why.
    pub fn byline(&self) -> String {
        if self.why.is_empty() {
            return format!("by {} on {}", self.who, self.when);
        }
        format!("by {} on {}: {}", self.who, self.when, self.why)
    }

    pub fn summary(&self) -> String {
        let what = match &self.action {
            Action::SignOff { .. } => "signed off".to_owned(),
            Action::Reset => "reset".to_owned(),
            Action::Undo(undone) => format!(
                "took back the dismissal of {}",
                undone.target().unwrap_or_default()
            ),
            Action::DismissFinding(finding) => {
                format!(
                    "dismissed {} ({}:{})",
                    finding.id, finding.file, finding.line
                )
            }
            Action::DismissCriterion(text) => format!("dismissed the criterion \"{text}\""),
        };
        format!("{what} at {:.10} {}", self.change.head, self.byline())
    }

    pub fn signs_off(&self, change: &ChangeMark) -> bool {
        match self.action {
            Action::SignOff {
                only_this_head: true,
            } => self.change.head == change.head,
            Action::SignOff {
                only_this_head: false,
            } => self.change.is_same_change(change),
            _ => false,
        }
    }
}
