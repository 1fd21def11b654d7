//! An acceptance criterion, and whether the change meets it.

use serde::{Deserialize, Serialize};

use super::finding::Challenge;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    // When opinions differ, the greater one stands.
    Unknown,
    Met,
    Unmet,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Criterion {
    pub id: String,
    pub text: String,
    pub status: Status,
    pub reason: String,
    pub blocking: bool,
    pub challenge: Option<Challenge>,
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
