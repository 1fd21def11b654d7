//! One branch's file: its criteria, and in CI all that the gate remembers about it.

use serde::{Deserialize, Serialize};

use super::identity::Identity;
use crate::gate::{Action, CaseState, Event, State, Work};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "AnyVersion")]
pub struct Branch {
    #[serde(rename = "branch")]
    pub name: String,
    pub identity: Identity,
    pub criteria: Vec<String>,
    pub state: State,
    /// In CI: the comments whose commands have been read.
    pub handled_comments: Vec<u64>,
    /// In CI: how many jobs have written this state.
    pub jobs: u64,
}

/// In place of `state`, format versions 1 and 2 have the fields of a history, and `damaged_copy`.
#[derive(Deserialize)]
struct AnyVersion {
    branch: String,
    identity: Identity,
    criteria: Vec<String>,
    state: Option<State>,
    #[serde(flatten)]
    history: Option<CaseState>,
    damaged_copy: Option<String>,
    #[serde(default)]
    handled_comments: Vec<u64>,
    #[serde(default)]
    jobs: u64,
}

impl TryFrom<AnyVersion> for Branch {
    type Error = &'static str;

    fn try_from(stored: AnyVersion) -> Result<Self, Self::Error> {
        let migrated = stored.history.map(|history| State {
            damage: stored.damaged_copy,
            ..State::of(&Work::named(&stored.branch), history)
        });
        Ok(Self {
            state: stored
                .state
                .or(migrated)
                .ok_or("its rounds cannot be read")?,
            name: stored.branch,
            identity: stored.identity,
            criteria: stored.criteria,
            handled_comments: stored.handled_comments,
            jobs: stored.jobs,
        })
    }
}

impl Branch {
    pub fn history(&self) -> CaseState {
        self.state.history_for(&Work::named(&self.name))
    }

    pub fn record(&mut self, event: Event) {
        self.state.apply(&Work::named(&self.name), event);
    }

    /// A fresh start keeps the record of sign-offs and resets, which bind no other change.
    pub(super) fn fresh_start(self) -> Self {
        let mut decisions = self.state.decisions;
        decisions.retain(|it| matches!(it.action, Action::SignOff { .. } | Action::Reset));
        Self {
            state: State {
                decisions,
                ..State::default()
            },
            handled_comments: self.handled_comments,
            jobs: self.jobs,
            ..Self::default()
        }
    }
}
