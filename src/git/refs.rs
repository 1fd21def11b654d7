//! Names to commits. libgit2 cannot read reftable, so there `git` answers.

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
    pub(super) fn lookup(&self, revision: &str) -> Option<Oid> {
        let commit = format!("{revision}^{{commit}}");
        if self.reftable {
            let arguments = [
                "rev-parse",
                "--quiet",
                "--verify",
                "--end-of-options",
                &commit,
            ];
            return self.parse_id(&self.git().answer(&arguments)?);
        }
        lock(&self.local)
            .revparse_single(&commit)
            .ok()
            .map(|object| object.id())
    }

    /// The commit that a full ref name points at.
    pub(super) fn tip(&self, full_name: &str) -> Option<Oid> {
        if self.reftable {
            self.lookup(full_name)
        } else {
            lock(&self.local).refname_to_id(full_name).ok()
        }
    }

    pub fn branch_tip(&self, branch: &str) -> Option<Oid> {
        self.tip(&format!("refs/heads/{branch}"))
    }

    /// Resolves what a user typed. A branch beats a tag of the same name, unlike in git.
    pub fn resolve(&self, revision: &str) -> Result<Oid> {
        let name = revision.split(['~', '^']).next().unwrap_or(revision);
        let in_namespace = |namespace: &str| {
            self.tip(&format!("{namespace}{name}"))
                .and_then(|_| self.lookup(&format!("{namespace}{revision}")))
        };
        in_namespace("refs/heads/")
            .or_else(|| self.lookup(revision))
            .or_else(|| in_namespace("refs/remotes/origin/"))
            .ok_or_else(|| {
                let fetch = if self.is_shallow() {
                    "git fetch --unshallow"
                } else {
                    "git fetch"
                };
                Error::new(format!("`{revision}` is not a commit in this repository"))
                    .hint(format!("Check the name, or run `{fetch}`."))
            })
    }

    pub(super) fn symbolic_target(&self, full_name: &str) -> Option<String> {
        if self.reftable {
            return self.git().answer(&["symbolic-ref", "--quiet", full_name]);
        }
        let local = lock(&self.local);
        let reference = local.find_reference(full_name).ok()?;
        reference
            .symbolic_target_bytes()
            .map(|name| String::from_utf8_lossy(name).into_owned())
    }

    /// `None` on a detached `HEAD`.
    pub fn current_branch(&self) -> Option<String> {
        let target = self.symbolic_target("HEAD")?;
        target.strip_prefix("refs/heads/").map(str::to_owned)
    }

    pub(super) fn remotes(&self) -> Vec<String> {
        let Ok(names) = lock(&self.local).remotes() else {
            return Vec::new();
        };
        let mut names: Vec<_> = names
            .iter_bytes()
            .map(|name| String::from_utf8_lossy(name).into_owned())
            .collect();
        names.sort_by_key(|name| (name != "upstream", name != "origin"));
        names
    }

    /// Newest first.
    pub fn reflog(&self, branch: &str) -> Vec<ReflogEntry> {
        let full_name = format!("refs/heads/{branch}");
        if self.reftable {
            let log = self.git().answer(&[
                "log",
                "--walk-reflogs",
                "--date=unix",
                "--format=%H %gd %gs",
                &full_name,
                "--",
            ]);
            let parse = |line: &str| {
                let (commit, rest) = line.split_once(' ')?;
                let (time, message) = rest.split_once("@{")?.1.split_once("} ")?;
                Some(ReflogEntry {
                    commit: commit.into(),
                    time: time.parse().ok()?,
                    message: message.into(),
                })
            };
            return log.unwrap_or_default().lines().filter_map(parse).collect();
        }
        let Ok(log) = lock(&self.local).reflog(&full_name) else {
            return Vec::new();
        };
        log.iter()
            .map(|entry| ReflogEntry {
                commit: entry.id_new().to_string(),
                time: entry.committer().when().seconds(),
                message: String::from_utf8_lossy(entry.message_bytes().unwrap_or_default())
                    .into_owned(),
            })
            .collect()
    }

    /// The commit of each remote-tracking ref, by its short name such as `origin/main`.
    pub(super) fn tracking_tips(&self) -> Result<BTreeMap<String, Oid>> {
        let mut tips = BTreeMap::new();
        if self.reftable {
            let format = "--format=%(objectname) %(refname:lstrip=2)";
            let listing = self.git().answer(&["for-each-ref", format, "refs/remotes"]);
            for line in listing.unwrap_or_default().lines() {
                if let Some((id, name)) = line.split_once(' ') {
                    tips.extend(self.parse_id(id).map(|tip| (name.to_owned(), tip)));
                }
            }
            return Ok(tips);
        }
        let local = lock(&self.local);
        for reference in local.references_glob("refs/remotes/*")?.flatten() {
            let name = String::from_utf8_lossy(reference.shorthand_bytes());
            tips.extend(reference.target().map(|tip| (name.into_owned(), tip)));
        }
        Ok(tips)
    }

    /// Who git would record as the committer.
    pub fn identity(&self) -> Option<String> {
        self.person("GIT_COMMITTER_IDENT")
    }

    pub(super) fn author(&self) -> Option<String> {
        self.person("GIT_AUTHOR_IDENT")
    }

    /// As `Name <email>`.
    fn person(&self, variable: &str) -> Option<String> {
        let ident = self.git().answer(&["var", variable])?;
        Some(ident[..=ident.rfind('>')?].to_owned())
    }
}
