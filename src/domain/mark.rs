//! Ties rounds, blockers and decisions to the work that they are about.

use serde::{Deserialize, Serialize};

/// Names a commit, or a branch where a name is all that lasts, as for a pull request.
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
