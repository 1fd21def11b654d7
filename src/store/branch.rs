//! One branch's file: its criteria, and in CI all that the gate remembers about it.

use serde::{Deserialize, Serialize};

use super::identity::Identity;
use crate::gate::{Action, Event, History, Memory, Work};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    #[serde(rename = "branch")]
    pub name: String,
    pub identity: Identity,
    pub criteria: Vec<String>,
    #[serde(flatten)]
    pub history: History,
    /// Where an unreadable earlier state was moved to.
    pub damaged_copy: Option<String>,
    /// In CI: the comments whose commands have been read.
    #[serde(default)]
    pub handled_comments: Vec<u64>,
    /// In CI: how many jobs have written this state.
    #[serde(default)]
    pub jobs: u64,
}

impl Branch {
    pub fn memory(&self) -> Memory {
        Memory {
            damage: self.damaged_copy.clone(),
            ..Memory::of(&Work::named(&self.name), self.history.clone())
        }
    }

    pub fn record(&mut self, event: Event) {
        let work = Work::named(&self.name);
        let mut memory = self.memory();
        memory.apply(&work, event);
        self.history = memory.history_for(&work);
        self.damaged_copy = memory.damage;
    }

    /// A fresh start keeps the record of sign-offs and resets, which bind no other change.
    pub(super) fn fresh_start(self) -> Self {
        let mut decisions = self.history.decisions;
        decisions.retain(|it| matches!(it.action, Action::SignOff { .. } | Action::Reset));
        Self {
            history: History {
                decisions,
                ..History::default()
            },
            handled_comments: self.handled_comments,
            jobs: self.jobs,
            ..Self::default()
        }
    }
}
