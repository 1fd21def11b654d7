//! Turns what the user asked for into two trees.

use std::collections::BTreeSet;

use git2::Oid;

use super::base::{BaseSetting, Fork};
use super::repo::Repo;
use super::snapshot::Snapshot;
use super::uncommitted::Uncommitted;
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
    pub fn old_side<'r>(&self, repo: &'r Repo) -> Result<Snapshot<'r>> {
        Snapshot::of_commit(repo, self.base)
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

    pub fn new_side<'r>(&self, repo: &'r Repo) -> Snapshot<'r> {
        Snapshot::of_tree(repo.objects(), Some(self.head_tree))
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

    pub(super) fn from_fork(
        repo: &Repo,
        fork: Option<Fork>,
        head: Oid,
        branch: Option<String>,
    ) -> Result<Self> {
        Ok(Self {
            head: Some(head),
            own: branch.is_some(),
            branch,
            ..Self::onto_tree(fork, repo.tree_of(head)?)
        })
    }

    fn onto_tree(fork: Option<Fork>, head_tree: Oid) -> Self {
        Self {
            base: fork.as_ref().map(|fork| fork.point),
            rules: fork.as_ref().map(|fork| fork.base.tip),
            base_name: fork.map(|fork| fork.base.name).unwrap_or_default(),
            head: None,
            uncommitted: None,
            branch: None,
            own: false,
            notes: Vec::new(),
            pushed: None,

            head_tree,
        }
    }
}

pub(super) fn abbreviate(id: Oid) -> String {
    id.to_string()[..10].to_owned()
}

enum Start<'a> {
    DefaultBase,
    ForkFrom(&'a str),
    Exactly(&'a str),
    FirstParent,
}

impl RangeSpec {
    fn ends(&self) -> (Start<'_>, &str) {
        fn or_head(revision: &str) -> &str {
            if revision.is_empty() {
                "HEAD"
            } else {
                revision
            }
        }
        let Some(range) = &self.range else {
            let start = self
                .base
                .as_deref()
                .map_or(Start::DefaultBase, Start::ForkFrom);
            return (start, self.head.as_deref().unwrap_or("HEAD"));
        };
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
        let mut branch = match head_name {
            "HEAD" | "@" => self.current_branch(),
            name => self
                .local_copy(name.strip_prefix("refs/heads/").unwrap_or(name))
                .map(|copy| copy.name),
        };
        if head_name == "HEAD" && self.lookup("HEAD").is_none() {
            let state = spec.uncommitted.ok_or_else(|| {
                Error::new("this branch has no commits yet")
                    .hint("Commit first, or use --staged or --worktree.")
            })?;
            return Ok(Range {
                uncommitted: Some(state),
                branch,
                ..Range::onto_tree(None, self.tree_for(state)?)
            });
        }
        let head = self.resolve(head_name)?;
        let is_one_commit = matches!(start, Start::FirstParent);
        if branch.is_none() && !is_one_commit {
            // Another name for the current branch's tip still means that branch.
            let current = self.current_branch();
            branch = current.filter(|current| self.branch_tip(current) == Some(head));
        }
        let default_fork = |notes: &mut Vec<String>| {
            self.default_fork(base_setting, branch.as_deref(), head, notes)
        };
        let mut notes = Vec::new();
        let fork = match start {
            Start::DefaultBase => Some(default_fork(&mut notes)?),
            Start::ForkFrom(name) => Some(self.fork_from(name, head)?),
            Start::Exactly(name) => Some(self.exactly(name)?),
            Start::FirstParent => self.first_parent(head)?,
        };
        let is_whole_branch = match start {
            Start::DefaultBase => true,
            _ => match default_fork(&mut Vec::new()) {
                Ok(default) => fork
                    .as_ref()
                    .is_some_and(|fork| fork.point == default.point),
                Err(_) => matches!(start, Start::ForkFrom(_)),
            },
        };
        let mut range = Range::from_fork(self, fork, head, branch)?;
        range.notes = notes;
        range.own &= is_whole_branch && spec.uncommitted.is_none();
        if is_one_commit && self.branch_tip(head_name).is_some() {
            range.notes.push(format!(
                "this reviews only the last commit of {head_name}; \
                 to compare with that branch, use --base {head_name}"
            ));
        }
        if let Some(state) = spec.uncommitted {
            range.uncommitted = Some(state);
            range.head_tree = self.tree_for(state)?;
        }
        Ok(range)
    }

    /// One commit against its first parent.
    pub fn commit_range(&self, revision: &str) -> Result<Range> {
        let head = self.resolve(revision)?;
        Range::from_fork(self, self.first_parent(head)?, head, None)
    }

    fn fork_from(&self, revision: &str, head: Oid) -> Result<Fork> {
        let base = self.named_base(revision)?;
        self.nearest_fork(&[base], head)
            .ok_or_else(|| self.no_common_history(revision))
    }

    fn exactly(&self, revision: &str) -> Result<Fork> {
        let base = self.named_base(revision)?;
        Ok(Fork {
            point: base.tip,
            base,
        })
    }

    fn first_parent(&self, commit: Oid) -> Result<Option<Fork>> {
        // Read from the raw header: at the edge of a shallow clone the parent list is empty.
        let header = self.read(|repo| Ok(repo.find_commit(commit)?.raw_header_bytes().to_vec()))?;
        let header = String::from_utf8_lossy(&header);
        let Some(parent) = header.lines().find_map(|line| line.strip_prefix("parent ")) else {
            return Ok(None);
        };
        let mut fork = self.exactly(parent)?;
        fork.base.name = abbreviate(fork.point);
        Ok(Some(fork))
    }
}
