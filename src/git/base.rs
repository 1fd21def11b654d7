//! Finds where a branch forked from the branch that it will merge into.

use git2::Oid;

use super::repo::Repo;
use crate::error::{Error, Result};

pub const USUAL_DEFAULTS: [&str; 4] = ["main", "master", "develop", "trunk"];
pub const PRIMARY_REMOTES: [&str; 2] = ["upstream", "origin"];

/// A branch that the change might be based on.
#[derive(Clone)]
pub struct Base {
    pub name: String,
    pub tip: Oid,
}

pub struct Fork {
    pub base: Base,
    /// The newest commit that the change shares with the base.
    pub point: Oid,
}

/// What replaces the detected base. A branch's `diffReviewBase` ranks between the two.
#[derive(Default)]
pub struct BaseSetting {
    pub of_user: Option<String>,
    /// From the repository's file on the default branch.
    pub of_team: Option<String>,
}

/// A base that a setting names.
pub struct ConfiguredBase {
    pub name: String,
    /// The setting, as a note to the user names it.
    setting: String,
    /// The name read as a revision. `None` if that is gone, as a parent branch is once it is merged.
    pub as_revision: Result<Option<Base>>,
}

impl ConfiguredBase {
    pub fn note_why_unused(&self, why: &str) -> String {
        let Self { setting, name, .. } = self;
        format!("{setting} names {name}, which {why}; the default base is used")
    }
}

impl Repo {
    /// From the remotes' `HEAD`, then the usual names.
    pub(super) fn default_branch(&self) -> Option<String> {
        let remotes = self.remotes();
        if let Some(name) = remotes.iter().find_map(|it| self.announced_default(it)) {
            return Some(name);
        }
        let mut names = USUAL_DEFAULTS.map(String::from).to_vec();
        names.extend(self.setting("init.defaultBranch"));
        let fetched = names.iter().find(|it| !self.tracking_copies(it).is_empty());
        let local = || names.iter().find(|it| self.branch_tip(it).is_some());
        fetched.or_else(local).cloned()
    }

    /// The branch that the remote's `HEAD` names, if it has been fetched.
    pub(super) fn announced_default(&self, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let target = self.symbolic_target(&format!("{prefix}HEAD"))?;
        self.tip(&target)?;
        target.strip_prefix(&prefix).map(str::to_owned)
    }

    /// The branch `name` as each remote last had it.
    pub(super) fn tracking_copies(&self, name: &str) -> Vec<Base> {
        let copy = |remote: String| self.tracking_copy(&remote, name);
        self.remotes().into_iter().filter_map(copy).collect()
    }

    pub(super) fn tracking_copy(&self, remote: &str, branch: &str) -> Option<Base> {
        let name = format!("{remote}/{branch}");
        let tip = self.tip(&format!("refs/remotes/{name}"))?;
        Some(Base { name, tip })
    }

    pub(super) fn named_base(&self, revision: &str) -> Result<Base> {
        let (name, tip) = (revision.to_owned(), self.resolve(revision)?);
        Ok(Base { name, tip })
    }

    /// The bases to try before the default branch, strongest first.
    pub(super) fn configured_bases(
        &self,
        setting: &BaseSetting,
        branch: Option<&str>,
    ) -> Vec<ConfiguredBase> {
        let base = |name: &str, setting: &str, as_revision| ConfiguredBase {
            name: name.to_owned(),
            setting: setting.to_owned(),
            as_revision,
        };
        if let Some(name) = &setting.of_user {
            let found = self.named_base(name).map(Some);
            let found = found.map_err(|error| error.during("cannot find the base"));
            return vec![base(name, "`base`", found)];
        }
        let mut bases = Vec::new();
        if let Some(key) = branch.map(|branch| format!("branch.{branch}.diffReviewBase"))
            && let Some(name) = self.setting(&key)
        {
            let found = self.named_base(&name).ok();
            bases.push(base(&name, &format!("`{key}`"), Ok(found)));
        }
        // The default branch merges into no other.
        if let Some(name) = &setting.of_team
            && self.default_branch().as_deref() != branch
        {
            // Only a remote's branch will do: a revision such as `HEAD` would leave nothing to review.
            let parts = name.split_once('/');
            let found = parts.and_then(|(remote, branch)| self.tracking_copy(remote, branch));
            bases.push(base(name, "the repository's `base`", Ok(found)));
        }
        bases
    }

    /// The default branch as it was published. Only where no remote has it does the local one count.
    pub fn default_tip(&self) -> Option<Oid> {
        let name = self.default_branch()?;
        let remotes = [PRIMARY_REMOTES.map(String::from).to_vec(), self.remotes()].concat();
        let published = remotes.iter().find_map(|it| self.tracking_copy(it, &name));
        published
            .map(|it| it.tip)
            .or_else(|| self.branch_tip(&name))
    }

    /// What a review by hand compares with when no range is given.
    pub(super) fn default_fork(
        &self,
        setting: &BaseSetting,
        branch: Option<&str>,
        head: Oid,
        notes: &mut Vec<String>,
    ) -> Result<Fork> {
        for configured in self.configured_bases(setting, branch) {
            let mut bases = self.copies(&configured.name, branch);
            if bases.is_empty() {
                bases.extend(configured.as_revision.clone()?);
            }
            if !bases.is_empty() {
                let fork = self.nearest_fork(&bases, head);
                return fork.ok_or_else(|| self.no_common_history(&configured.name));
            }
            notes.push(configured.note_why_unused("does not exist"));
        }

        let Some(name) = self.default_branch() else {
            return Err(self.no_default_branch());
        };
        let mut bases = self.copies(&name, branch);
        if bases.is_empty() {
            bases.push(self.named_base(&name)?);
        }
        let fork = self.nearest_fork(&bases, head);
        fork.ok_or_else(|| self.no_common_history(&name))
    }

    /// The copies of the branch `name` that `branch` may have forked from.
    fn copies(&self, name: &str, branch: Option<&str>) -> Vec<Base> {
        let mut copies = self.tracking_copies(name);
        if branch == Some(name) {
            return self
                .upstream(name)
                .map_or(copies, |upstream| vec![upstream]);
        }
        if let Some(tip) = self.branch_tip(name) {
            let name = name.to_owned();
            copies.push(Base { name, tip });
        }
        copies
    }

    fn upstream(&self, branch: &str) -> Option<Base> {
        let remote = self.setting(&format!("branch.{branch}.remote"))?;
        let merge = self.setting(&format!("branch.{branch}.merge"))?;
        self.tracking_copy(&remote, merge.strip_prefix("refs/heads/")?)
    }

    /// A stale copy forks earlier, and would show other people's commits as this branch's.
    pub(super) fn nearest_fork(&self, bases: &[Base], head: Oid) -> Option<Fork> {
        let mut best: Option<Fork> = None;
        for base in bases.iter().cloned() {
            if best.as_ref().is_some_and(|best| best.base.tip == base.tip) {
                continue;
            }
            let Some(point) = self.merge_base(base.tip, head) else {
                continue;
            };
            let is_better = match &best {
                None => true,
                // The newer tip has the newer rules.
                Some(best) if best.point == point => self.is_ancestor(best.base.tip, base.tip),
                Some(best) => self.is_ancestor(best.point, point),
            };
            if is_better {
                best = Some(Fork { base, point });
            }
        }
        best
    }

    fn no_default_branch(&self) -> Error {
        let hint = if self.is_shallow() {
            "This clone is shallow. \
             Run `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
             or name a base with --base REV."
        } else {
            "Name one with --base REV, or set `git config branch.NAME.diffReviewBase REV`."
        };
        Error::new("found no default branch to compare with").hint(hint)
    }

    pub(super) fn no_common_history(&self, base: &str) -> Error {
        if self.is_shallow() {
            let problem =
                format!("this clone is shallow and lacks the commit where the branch left {base}");
            let hint = "Run `git fetch --unshallow`. \
                In CI, set `fetch-depth: 0` (GitHub) or `GIT_DEPTH: 0` (GitLab).";
            Error::new(problem).hint(hint)
        } else {
            Error::new(format!("the branch and {base} have unrelated histories"))
                .hint("Name a base with --base REV, or compare two commits directly with A..B.")
        }
    }
}
