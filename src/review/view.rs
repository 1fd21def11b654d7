//! The change of a range, with both sides open to the tools and to checks of quotes.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::request::{Request, hex};
use crate::domain::{LinesRead, Lookup};
use crate::error::{Error, Kind, Result};
use crate::git::{ChangeSet, Oid};
use crate::review::grounding::Grounder;
use crate::tools::sandbox::Runner;
use crate::tools::{self, Deadline, Workspace};

pub struct View<'a> {
    pub code: Grounder<'a>,
    pub start_tree: String,
    /// By path, the digest of each file's patch.
    pub patches: BTreeMap<String, String>,
    pub timeout: std::time::Duration,
    trees: String,
    /// Why no model can review it. The secret scan and earlier blockers still count.
    pub failure: Option<Error>,
    /// For making earlier lookups again. A dialogue goes by the meter, which a download restarts.
    deadline: Deadline,
}

impl<'a> View<'a> {
    /// Of a diff that is too large, only the `wanted` paths get their lines.
    pub fn of(request: &Request<'a>, wanted: &(dyn Fn(&str) -> bool + Sync)) -> Result<Self> {
        let Request { repo, range, .. } = request;
        let mut failure = None;
        let change = match request.change() {
            Err(error) if error.kind == Kind::DiffTooLarge => {
                failure = Some(error);
                Arc::new(ChangeSet::outline(
                    repo,
                    range,
                    &request.change_rules(),
                    wanted,
                )?)
            }
            built => built?,
        };
        let patches = change
            .files
            .iter()
            .map(|it| (it.path.clone(), it.digest.clone()))
            .collect();
        let mut workspace = Workspace::new(repo, range, change)?;
        match Runner::new(&request.settings.commands, repo) {
            Ok(runner) => workspace = workspace.with_runner(runner),
            Err(error) => failure = Some(error),
        }
        Ok(Self {
            code: Grounder::new(workspace),
            start_tree: hex(range.old_side(repo)?.tree),
            patches,
            timeout: request.timeout(),
            trees: request.trees()?,
            failure,
            deadline: Deadline::new(request.started, request.timeout()),
        })
    }

    /// The files of another commit, for checks of quotes.
    pub fn code_at(request: &Request<'a>, commit: Oid) -> Result<Grounder<'a>> {
        let mut range = request.range.clone();
        range.head_tree = request.repo.tree_of(commit)?;
        Ok(Grounder::new(Workspace::new(
            request.repo,
            &range,
            Arc::default(),
        )?))
    }

    pub fn change(&self) -> &ChangeSet {
        &self.code.workspace.change
    }

    pub fn has_reviewable_files(&self) -> bool {
        self.change().reviewable().next().is_some()
    }

    pub fn basis(&self, lookups: Vec<Lookup>) -> LinesRead {
        LinesRead {
            trees: self.trees.clone(),
            lookups,
        }
    }

    pub fn is_same_code(&self, basis: &LinesRead) -> bool {
        basis.trees == self.trees
    }

    pub fn all_hold(&self, lookups: &[Lookup]) -> bool {
        let workspace = &self.code.workspace;
        lookups
            .iter()
            .all(|it| tools::still_holds(workspace, it, self.deadline))
    }

    pub fn refreshed(&self, lookup: &Lookup) -> Option<Lookup> {
        tools::refreshed(&self.code.workspace, lookup, self.deadline)
    }
}
