//! What earlier reviews and decisions say about the present code. The caller looks that code up,
//! so that the gate reads no file.

use serde::{Deserialize, Serialize};

use crate::domain::{Evidence, Finding, Lookup};

#[derive(Clone, Debug, Default)]
pub struct Earlier {
    pub blockers: Vec<OpenBlocker>,
    /// Only those whose code stands.
    pub dismissals: Vec<Dismissal<Finding>>,
    /// By the criterion's text.
    pub dismissed_criteria: Vec<Dismissal<String>>,
    /// The criteria that blocked and have not been met since.
    pub unmet: Vec<String>,
    /// The change against which the blockers were last checked. For it, their challenges hold.
    pub checked_in: String,
}

#[derive(Clone, Debug)]
pub struct OpenBlocker {
    pub recorded: Finding,
    /// The finding at its present place, or `None` when its quoted code has changed.
    pub standing: Option<Finding>,
    /// A refutation of it counts in the present code.
    pub is_refuted: bool,
}

#[derive(Clone, Debug)]
pub struct Dismissal<T> {
    pub dismissed: T,
    /// The ids of the findings that were shown beside it, which it therefore does not cover.
    pub spared: Vec<String>,
    /// What was decided, by whom, when and why.
    pub reason: String,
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

impl Earlier {
    pub(super) fn is_dismissed(&self, criterion: &str) -> bool {
        self.dismissed_criteria
            .iter()
            .any(|dismissal| dismissal.dismissed == criterion)
    }
}
