//! The range that a review is of, and how what the user typed becomes one.

use std::collections::BTreeSet;

use git2::Oid;
use serde::{Deserialize, Serialize};

use super::base::{BaseSetting, Fork};
use super::refs::lossy;
use super::repo::Repo;
use super::snapshot::Snapshot;
use super::worktree::Uncommitted;
use crate::error::{Error, Result};

#[derive(Clone, Default)]
pub struct RangeSpec {
    /// `A...B`, `A..B` or one commit.
    pub range: Option<String>,
    pub base: Option<String>,
    pub head: Option<String>,
    pub uncommitted: Option<Uncommitted>,
}

#[derive(Clone)]
pub struct Range {
    /// Where the diff starts; `None` for the empty tree.
    pub base: Option<Oid>,
    /// The commit whose reviewer and settings apply.
    pub rules: Option<Oid>,
    pub base_name: String,
    /// `None` only for uncommitted work on an unborn branch.
    pub head: Option<Oid>,
    pub uncommitted: Option<Uncommitted>,
    pub branch: Option<String>,
    /// This is the branch's own committed change, the only kind that spends rounds.
    pub own: bool,
    pub notes: Vec<String>,
    /// Only in the hook.
    pub pushed: Option<Pushed>,
    pub head_tree: Oid,
}

/// What the hook knows of a range besides its ends.
#[derive(Clone)]
pub struct Pushed {
    pub(super) remote: String,
    /// Where the ref stood on the remote, if this clone has that commit.
    pub old_tip: Option<Oid>,
    /// Other people's commits. All the rest are yours.
    pub others: BTreeSet<Oid>,
    /// On a colleague's branch, the commit that your work starts from.
    pub(super) their_tip: Option<Oid>,
}

impl Range {
    /// Without a `fork`, the range starts at the empty tree.
    pub(super) fn new(
        fork: Option<Fork>,
        head: Option<Oid>,
        head_tree: Oid,
        branch: Option<String>,
    ) -> Self {
        Self {
            base: fork.as_ref().map(|fork| fork.point),
            rules: fork.as_ref().map(|fork| fork.base.tip),
            base_name: fork.map(|fork| fork.base.name).unwrap_or_default(),
            head,
            head_tree,
            uncommitted: None,
            own: branch.is_some(),
            branch,
            notes: Vec::new(),
            pushed: None,
        }
    }

    pub fn old_side<'r>(&self, repo: &'r Repo) -> Result<Snapshot<'r>> {
        Snapshot::of_commit(repo, self.base)
    }

    pub fn new_side<'r>(&self, repo: &'r Repo) -> Snapshot<'r> {
        Snapshot::of_tree(repo.objects(), Some(self.head_tree))
    }

    /// Settles what a push answers for: your own commits, or with `takes_all` the whole branch.
    pub fn settle_start(&mut self, takes_all: bool) {
        let Some(pushed) = &mut self.pushed else {
            return;
        };
        if takes_all {
            pushed.others.clear();
        } else if let Some(tip) = pushed.their_tip {
            self.base = Some(tip);
            self.base_name = abbreviate(tip);
        }
    }

    /// Your commits, newest first. Outside the hook that is all of them.
    pub fn own_commits(&self, repo: &Repo) -> Result<Vec<Oid>> {
        self.own_commits_beyond(repo, None)
    }

    /// Your commits that the pushed ref lacks. Outside the hook, those that no remote has.
    pub fn unpushed_commits(&self, repo: &Repo) -> Result<Vec<Oid>> {
        if let Some(pushed) = &self.pushed {
            return self.own_commits_beyond(repo, pushed.old_tip);
        }
        let unpublished = repo.unpublished(self.head.as_slice())?;
        let mut commits = self.own_commits(repo)?;
        commits.retain(|id| unpublished.contains(id));
        Ok(commits)
    }

    fn own_commits_beyond(&self, repo: &Repo, tip: Option<Oid>) -> Result<Vec<Oid>> {
        let hidden = Vec::from_iter(self.base.into_iter().chain(tip));
        let mut commits = repo.commits_only_in(self.head.as_slice(), &hidden)?;
        if let Some(pushed) = &self.pushed {
            commits.retain(|id| !pushed.others.contains(id));
        }
        Ok(commits)
    }

    /// The files that your commits change. `None` when every commit is yours.
    pub(super) fn own_paths(&self, repo: &Repo) -> Result<Option<BTreeSet<String>>> {
        if self.pushed.as_ref().is_none_or(|it| it.others.is_empty()) {
            return Ok(None);
        }
        let mut paths = BTreeSet::new();
        for commit in self.own_commits(repo)? {
            paths.extend(repo.paths_changed_by(commit)?);
        }
        Ok(Some(paths))
    }

    /// For people; it holds branch names, so it never goes to a model.
    pub fn label(&self) -> String {
        let head = match (self.uncommitted, &self.branch, self.head) {
            (Some(Uncommitted::Staged), ..) => "staged changes".to_owned(),
            (Some(Uncommitted::Worktree), ..) => "working tree".to_owned(),
            (None, Some(branch), _) => branch.clone(),
            (None, None, head) => head.map(abbreviate).unwrap_or_default(),
        };
        if self.base.is_some() {
            format!("{}...{head}", self.base_name)
        } else {
            format!("all of {head}")
        }
    }
}

fn abbreviate(id: Oid) -> String {
    id.to_string()[..10].to_owned()
}

/// Where the user asked the range to start.
#[derive(PartialEq)]
enum Start<'a> {
    DefaultBase,
    ForkFrom(&'a str),
    Exactly(&'a str),
    FirstParent,
}

impl RangeSpec {
    /// The start, and the revision at the end.
    fn ends<'a>(&'a self) -> (Start<'a>, &'a str) {
        let Some(range) = &self.range else {
            let start = self.base.as_deref().map(Start::ForkFrom);
            let head = self.head.as_deref().unwrap_or("HEAD");
            return (start.unwrap_or(Start::DefaultBase), head);
        };
        let or_head = |name: &'a str| if name.is_empty() { "HEAD" } else { name };
        match (range.split_once("..."), range.split_once("..")) {
            (Some((base, head)), _) => (Start::ForkFrom(or_head(base)), or_head(head)),
            (None, Some((base, head))) => (Start::Exactly(or_head(base)), or_head(head)),
            (None, None) => (Start::FirstParent, range),
        }
    }
}

impl Repo {
    /// `base_setting` replaces the detected base, where `spec` names none.
    pub fn range(&self, spec: &RangeSpec, base_setting: &BaseSetting) -> Result<Range> {
        let (start, head_name) = spec.ends();
        let is_unborn = head_name == "HEAD" && self.lookup("HEAD").is_none();
        let mut range = match spec.uncommitted {
            None if is_unborn => {
                let error = Error::new("this branch has no commits yet");
                return Err(error.hint("Commit first, or use --staged or --worktree."));
            }
            None => return self.committed_range(start, head_name, base_setting),
            Some(state) if is_unborn => {
                Range::new(None, None, self.tree_for(state)?, self.current_branch())
            }
            Some(state) => {
                let mut range = self.committed_range(start, head_name, base_setting)?;
                range.head_tree = self.tree_for(state)?;
                range
            }
        };
        range.uncommitted = spec.uncommitted;
        range.own = false;
        Ok(range)
    }

    fn committed_range(
        &self,
        start: Start,
        head_name: &str,
        setting: &BaseSetting,
    ) -> Result<Range> {
        let head = self.resolve(head_name)?;
        let mut branch = self.branch_named(head_name);
        if branch.is_none() && start != Start::FirstParent {
            // Another name for the current branch's tip still means that branch.
            let current = self.current_branch();
            branch = current.filter(|current| self.branch_tip(current) == Some(head));
        }

        let mut notes = Vec::new();
        let default_fork =
            |notes: &mut _| self.default_fork(setting, branch.as_deref(), head, notes);
        let fork = match start {
            Start::DefaultBase => Some(default_fork(&mut notes)?),
            Start::ForkFrom(name) => {
                let fork = self.nearest_fork(&[self.named_base(name)?], head);
                Some(fork.ok_or_else(|| self.no_common_history(name))?)
            }
            Start::Exactly(name) => Some(self.exactly(name)?),
            Start::FirstParent => self.first_parent(head)?,
        };
        let is_whole_branch = start == Start::DefaultBase
            || match default_fork(&mut Vec::new()) {
                Ok(default) => fork.as_ref().is_some_and(|it| it.point == default.point),
                Err(_) => matches!(start, Start::ForkFrom(_)),
            };
        if start == Start::FirstParent && self.branch_tip(head_name).is_some() {
            notes.push(format!(
                "this reviews only the last commit of {head_name}; \
                 to compare with that branch, use --base {head_name}"
            ));
        }

        let mut range = Range::new(fork, Some(head), self.tree_of(head)?, branch);
        range.notes = notes;
        range.own &= is_whole_branch;
        Ok(range)
    }

    fn branch_named(&self, revision: &str) -> Option<String> {
        if matches!(revision, "HEAD" | "@") {
            return self.current_branch();
        }
        let name = revision.strip_prefix("refs/heads/").unwrap_or(revision);
        self.branch_tip(name).map(|_| name.to_owned())
    }

    /// One commit against its first parent.
    pub fn commit_range(&self, revision: &str) -> Result<Range> {
        let head = self.resolve(revision)?;
        let fork = self.first_parent(head)?;
        Ok(Range::new(fork, Some(head), self.tree_of(head)?, None))
    }

    fn exactly(&self, revision: &str) -> Result<Fork> {
        let base = self.named_base(revision)?;
        let point = base.tip;
        Ok(Fork { base, point })
    }

    fn first_parent(&self, commit: Oid) -> Result<Option<Fork>> {
        // Read from the raw header: at the edge of a shallow clone the parent list is empty.
        let header = self.read_commit(commit, |it| lossy(it.raw_header_bytes()))?;
        let Some(parent) = header.lines().find_map(|line| line.strip_prefix("parent ")) else {
            return Ok(None);
        };
        let mut fork = self.exactly(parent)?;
        fork.base.name = abbreviate(fork.point);
        Ok(Some(fork))
    }
}

/// A pushed range for the background review, since after the push it could not be worked out again.
/// It waits on disk, so the fields' names must not change.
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
        let head = repo.resolve(&self.head)?;
        let others = self.others.iter().filter_map(|it| repo.parse_id(it));
        let mut range = Range::new(None, Some(head), repo.tree_of(head)?, self.branch);
        range.base = self.base.and_then(|it| repo.parse_id(&it));
        range.rules = self.rules.and_then(|it| repo.parse_id(&it));
        range.base_name = self.base_name;
        range.own = self.is_whole_branch;
        range.pushed = Some(Pushed {
            remote: self.remote,
            old_tip: self.old_tip.and_then(|it| repo.known_commit(&it)),
            others: others.collect(),
            their_tip: None,
        });
        Ok(range)
    }
}
