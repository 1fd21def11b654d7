//! The names of one change.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ChangeMark {
    /// Survives a rebase. Empty when the diff could not be built.
    pub id: String,
    /// Both trees, which name the change even then.
    pub trees: String,
    pub head: String,
}

impl ChangeMark {
    /// For when nothing but the commit is known.
    pub fn of_head(head: &str) -> Self {
        Self {
            head: head.to_owned(),
            ..Self::default()
        }
    }

    /// The id, or the trees where there is none.
    pub fn name(&self) -> &str {
        if self.id.is_empty() {
            &self.trees
        } else {
            &self.id
        }
    }

    pub fn is_same_change(&self, other: &Self) -> bool {
        let same_trees = !self.trees.is_empty() && self.trees == other.trees;
        let same_id = !self.id.is_empty() && self.id == other.id;
        same_trees || same_id
    }
}
