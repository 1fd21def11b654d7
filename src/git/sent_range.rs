//! A pushed range as text, for another process. After the push it could not be worked out again.
//!
//! It waits on disk, so the fields' names are released.

use git2::Oid;
use serde::{Deserialize, Serialize};

use super::range::{Pushed, Range};
use super::repo::Repo;
use crate::error::Result;

#[derive(Serialize, Deserialize)]
pub struct SentRange {
    base: Option<String>,
    rules: Option<String>,
    base_name: String,
    head: String,
    branch: Option<String>,
    is_whole_branch: bool,
    old_tip: Option<String>,
    #[serde(default)]
    others: Vec<String>,
    #[serde(default)]
    remote: String,
}

impl SentRange {
    /// `None` for a range that is not a push.
    pub fn of(range: &Range) -> Option<Self> {
        let pushed = range.pushed.as_ref()?;

        Some(Self {
            base: range.base.map(|id| id.to_string()),
            rules: range.rules.map(|id| id.to_string()),
            base_name: range.base_name.clone(),
            head: range.head?.to_string(),
            branch: range.branch.clone(),
            is_whole_branch: range.own,
            old_tip: pushed.old_tip.map(|id| id.to_string()),
            remote: pushed.remote.clone(),
            others: pushed.others.iter().map(Oid::to_string).collect(),
        })
    }

    pub fn open(self, repo: &Repo) -> Result<Range> {
        let mut range = Range::from_fork(repo, None, repo.resolve(&self.head)?, self.branch)?;
        range.base = self.base.and_then(|it| repo.parse_id(&it));
        range.rules = self.rules.and_then(|it| repo.parse_id(&it));
        range.base_name = self.base_name;
        range.own = self.is_whole_branch;
        range.pushed = Some(Pushed {
            remote: self.remote,
            old_tip: self.old_tip.and_then(|it| repo.known_commit(&it)),
            others: self
                .others
                .iter()
                .filter_map(|it| repo.parse_id(it))
                .collect(),
            their_tip: None,
        });
        Ok(range)
    }
}
