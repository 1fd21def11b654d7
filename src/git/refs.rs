//! Turns names into commits. libgit2 cannot read reftable, so there `git` answers.

use std::collections::BTreeMap;

use git2::Oid;

use super::repo::Repo;
use crate::error::{Error, Result};
use crate::system::parallel::lock;

/// One move of a branch.
pub struct ReflogEntry {
    pub commit: String,
    pub time: i64,
    pub message: String,
}

impl Repo {
    /// The commit that a revision names, by git's rules.
    pub(super) fn lookup(&self, revision: &str) -> Option<Oid> {
        let commit = format!("{revision}^{{commit}}");
        if self.uses_reftable {
            let arguments = ["rev-parse", "-q", "--verify", "--end-of-options", &commit];
            return self.parse_id(&self.database.ask_git(&arguments)?);
        }
        Some(lock(&self.local).revparse_single(&commit).ok()?.id())
    }

    /// The commit that a full ref name points at.
    pub(super) fn tip(&self, full_name: &str) -> Option<Oid> {
        if self.uses_reftable {
            return self.lookup(full_name);
        }
        lock(&self.local).refname_to_id(full_name).ok()
    }

    pub fn branch_tip(&self, branch: &str) -> Option<Oid> {
        self.tip(&format!("refs/heads/{branch}"))
    }

    /// Resolves what a user typed. A branch beats a tag of the same name, unlike in git.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let name = revision.split(['~', '^']).next().unwrap_or(revision);
        let in_namespace = |namespace: &str| {
            self.tip(&format!("{namespace}{name}"))?;
            self.lookup(&format!("{namespace}{revision}"))
        };
        let found = in_namespace("refs/heads/")
            .or_else(|| self.lookup(revision))
            .or_else(|| in_namespace("refs/remotes/origin/"));
        found.ok_or_else(|| {
            let flag = if self.is_shallow() {
                " --unshallow"
            } else {
                ""
            };
            Error::new(format!("`{revision}` is not a commit in this repository"))
                .hint(format!("Check the name, or run `git fetch{flag}`."))
        })
    }

    pub(super) fn symbolic_target(&self, full_name: &str) -> Option<String> {
        if self.uses_reftable {
            return self.database.ask_git(&["symbolic-ref", "-q", full_name]);
        }
        let local = lock(&self.local);
        let reference = local.find_reference(full_name).ok()?;
        reference.symbolic_target_bytes().map(lossy)
    }

    /// `None` on a detached `HEAD`.
    pub fn current_branch(&self) -> Option<String> {
        let target = self.symbolic_target("HEAD")?;
        target.strip_prefix("refs/heads/").map(str::to_owned)
    }

    /// `upstream` first, then `origin`, then the rest.
    pub(super) fn remotes(&self) -> Vec<String> {
        let Ok(names) = lock(&self.local).remotes() else {
            return Vec::new();
        };
        let mut names = Vec::from_iter(names.iter_bytes().map(lossy));
        names.sort_by_key(|name| (name != "upstream", name != "origin"));
        names
    }

    /// Newest first.
    pub fn reflog(&self, branch: &str) -> Vec<ReflogEntry> {
        let name = format!("refs/heads/{branch}");
        if self.uses_reftable {
            let format = "--format=%H %gd %gs";
            let arguments = ["log", "--walk-reflogs", "--date=unix", format, &name, "--"];
            let log = self.database.ask_git(&arguments).unwrap_or_default();
            return log.lines().filter_map(parse_reflog_line).collect();
        }
        let Ok(log) = lock(&self.local).reflog(&name) else {
            return Vec::new();
        };
        let entries = log.iter().map(|entry| ReflogEntry {
            commit: entry.id_new().to_string(),
            time: entry.committer().when().seconds(),
            message: lossy(entry.message_bytes().unwrap_or_default()),
        });
        entries.collect()
    }

    /// The commit of each remote-tracking ref, by its short name such as `origin/main`.
    pub(super) fn tracking_tips(&self) -> Result<BTreeMap<String, Oid>> {
        if self.uses_reftable {
            let format = "--format=%(objectname) %(refname:lstrip=2)";
            let arguments = ["for-each-ref", format, "refs/remotes"];
            let listing = self.database.ask_git(&arguments).unwrap_or_default();
            let tips = listing.lines().filter_map(|line| {
                let (id, name) = line.split_once(' ')?;
                Some((name.to_owned(), self.parse_id(id)?))
            });
            return Ok(tips.collect());
        }
        let local = lock(&self.local);
        let references = local.references_glob("refs/remotes/*")?.flatten();
        let tips = references.filter_map(|it| Some((lossy(it.shorthand_bytes()), it.target()?)));
        Ok(tips.collect())
    }
}

/// Reads `ID BRANCH@{TIME} MESSAGE`.
fn parse_reflog_line(line: &str) -> Option<ReflogEntry> {
    let (commit, rest) = line.split_once(' ')?;
    let (time, message) = rest.split_once("@{")?.1.split_once("} ")?;
    Some(ReflogEntry {
        commit: commit.into(),
        time: time.parse().ok()?,
        message: message.into(),
    })
}

pub fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
