//! The names by which the state remembers commits and changes.

use serde::{Deserialize, Serialize};

/// Ties a round, a blocker or a decision to a commit, or in CI to a branch's name.
/// Format version 2 had further kinds, which now match only themselves.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Mark(String);

impl Mark {
    /// With a `file`, it stands only for what the commit does to that file.
    pub fn of_commit(id: impl std::fmt::Display, file: Option<&str>) -> Self {
        match file {
            Some(file) => Self(format!("c:{id} {file}")),
            None => Self(format!("c:{id}")),
        }
    }

    pub fn of_name(branch: &str) -> Self {
        Self(format!("b:{branch}"))
    }

    /// The commit's id, and the file.
    pub fn commit(&self) -> Option<(&str, Option<&str>)> {
        let text = self.0.strip_prefix("c:")?;
        match text.split_once(' ') {
            Some((id, file)) => Some((id, Some(file))),
            None => Some((text, None)),
        }
    }
}

/// The three ways to name one change.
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
