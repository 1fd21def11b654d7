//! Turns the refs of a push into ranges: where each starts, and whose commits it holds.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use git2::Oid;

use super::base::{Base, BaseSetting, ConfiguredBase, PRIMARY_REMOTES};
use super::commits::Commits;
use super::range::{Pushed, Range};
use super::remote::{PushedRef, Remote, RemoteDefault};
use super::repo::Repo;
use crate::error::Result;

const NOT_FETCHED: &str =
    "the remote's default branch has not been fetched, so there is no base; run `git fetch`";

/// A ref that may bring code, with its commit.
pub type Update<'p> = (&'p PushedRef, Oid);

/// What all the refs of one push have in common, read once.
pub struct Push<'r> {
    repo: &'r Repo,
    remote: &'r Remote,
    current_branch: Option<String>,
    default: RemoteDefault,
    /// The default branch of the repository, which a fork's remote may call otherwise.
    default_branch: Option<String>,
    /// The pushed commits and their ancestors that are on no remote-tracking ref.
    unpublished: BTreeSet<Oid>,
    /// You, as `Name <email>`.
    author: OnceLock<Option<String>>,
}

impl<'r> Push<'r> {
    pub fn read(repo: &'r Repo, remote: &'r Remote, updates: &[Update]) -> Result<Self> {
        Ok(Self {
            repo,
            remote,
            current_branch: repo.current_branch(),
            default: repo.remote_default(remote)?,
            default_branch: repo.default_branch(),
            unpublished: repo.unpublished(&heads_of(updates))?,
            author: OnceLock::new(),
        })
    }

    /// Branches come first, each after its ancestors, so that a stack's files are sent once.
    /// Tags come newest first, so that one review covers the tags under it.
    pub fn in_review_order<'p>(&self, mut updates: Vec<Update<'p>>) -> Result<Vec<Update<'p>>> {
        let default_tip = match &self.default {
            RemoteDefault::Known(_, copy) => Some(copy.tip),
            _ => None,
        };
        let heads = heads_of(&updates);
        let newest_first = self.repo.commits_only_in(&heads, default_tip.as_slice())?;
        let ages: BTreeMap<Oid, i64> = newest_first.into_iter().zip(0..).collect();
        updates.sort_by_key(|(pushed, head)| {
            let age = ages.get(head).copied().unwrap_or_default();
            (pushed.is_tag(), if pushed.is_tag() { age } else { -age })
        });
        Ok(updates)
    }

    pub fn is_published(&self, commit: Oid) -> bool {
        !self.unpublished.contains(&commit)
    }

    /// `base_setting` replaces the detected base.
    pub fn range(&self, (pushed, head): Update, base_setting: &BaseSetting) -> Result<Range> {
        let repo = self.repo;
        let branch = pushed.branch(self.current_branch.as_deref());
        let configured = repo.configured_bases(base_setting, branch);
        let mut notes = Vec::new();
        let bases = self.bases(pushed, &configured, &mut notes)?;
        let fork = repo.nearest_fork(&bases, head);
        match bases.first().map(|base| &base.name) {
            _ if fork.is_some() => {}
            Some(name) if repo.is_shallow() => return Err(repo.no_common_history(name)),
            Some(name) => notes.push(format!(
                "this shares no history with {name}, so all of it is reviewed"
            )),
            None if matches!(self.default, RemoteDefault::NotFetched) => {
                notes.push(NOT_FETCHED.to_owned())
            }
            None => {}
        }

        let mut range = Range::new(
            fork,
            Some(head),
            repo.tree_of(head)?,
            branch.map(str::to_owned),
        );
        range.notes = notes;
        range.pushed = Some(self.whose_commits(pushed, head, range.base)?);
        // Pushing HEAD~2 says nothing about a blocker in the two newer commits.
        let tip = branch.and_then(|branch| repo.branch_tip(branch));
        if tip.is_some_and(|tip| tip != head && repo.is_ancestor(head, tip)) {
            range.own = false;
        }
        Ok(range)
    }

    /// The copies of the first configured base that a remote has, or else of the default branch.
    fn bases(
        &self,
        pushed: &PushedRef,
        configured: &[ConfiguredBase],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Base>> {
        for base in configured {
            let copies = self.copies(&base.name, pushed);
            if !copies.is_empty() {
                return Ok(copies);
            }
            // The setting may name a revision, such as `origin/release` or a tag.
            match base.as_revision.clone()? {
                Some(found) if self.repo.is_on_remote(found.tip, &self.base_remotes())? => {
                    return Ok(vec![found]);
                }
                Some(_) => notes.push(base.note_why_unused("has not been pushed to this remote")),
                None => notes.push(base.note_why_unused("does not exist")),
            }
        }

        let mut copies = Vec::new();
        if let Some(name) = &self.default_branch {
            copies = self.copies(name, pushed);
        }
        if let RemoteDefault::Known(branch, copy) = &self.default {
            copies.push(self.old_tip_of(branch, pushed).unwrap_or(copy.clone()));
        }
        Ok(copies)
    }

    /// The remotes whose branches can be a base. Work may have reached any other one unreviewed.
    fn base_remotes(&self) -> Vec<&str> {
        let mut names = BTreeSet::from(PRIMARY_REMOTES);
        names.insert(&self.remote.name);
        Vec::from_iter(names)
    }

    /// `branch` as each of those remotes has it.
    fn copies(&self, branch: &str, pushed: &PushedRef) -> Vec<Base> {
        let mut copies = Vec::new();
        for remote in self.base_remotes() {
            let old_tip = self.old_tip_of(branch, pushed);
            let newer_copy = old_tip.filter(|_| remote == self.remote.name);
            copies.extend(newer_copy.or_else(|| self.repo.tracking_copy(remote, branch)));
        }
        copies
    }

    /// In a push to `branch` itself, git says where the remote has it.
    fn old_tip_of(&self, branch: &str, pushed: &PushedRef) -> Option<Base> {
        if pushed.remote_branch() != Some(branch) {
            return None;
        }
        Some(Base {
            name: format!("{}/{branch}", self.remote.name),
            tip: self.repo.known_commit(&pushed.remote_id)?,
        })
    }

    /// A commit is another person's when its author is not you and it is already published.
    fn whose_commits(&self, pushed: &PushedRef, head: Oid, fork: Option<Oid>) -> Result<Pushed> {
        let repo = self.repo;
        let old_tip = repo.known_commit(&pushed.remote_id);
        let commits = repo.commits_only_in(&[head], fork.as_slice())?;
        let on_ref = Vec::from_iter(fork.into_iter().chain(old_tip));
        let added = BTreeSet::from_iter(repo.commits_only_in(&[head], &on_ref)?);
        let kept = Vec::from_iter(fork.into_iter().chain([head]));
        let replaced = Commits::new(repo, repo.commits_only_in(old_tip.as_slice(), &kept)?);
        let is_on_ref = |id: Oid| !added.contains(&id) || replaced.has_patch_of(id);
        let is_others =
            |id: &Oid| !self.is_author_of(*id) && (self.is_published(*id) || is_on_ref(*id));
        let mut others: BTreeSet<Oid> = commits.iter().copied().filter(is_others).collect();

        // On a colleague's branch the range starts at their newest commit, but never above one of
        // yours that the ref lacks.
        let mut their_tip = None;
        if commits.last().is_some_and(|first| others.contains(first)) {
            let mut above_new_work = BTreeSet::new();
            for &id in commits.iter().rev() {
                let parents = repo.parents_of(id)?;
                let is_new_work = !others.contains(&id) && !is_on_ref(id);
                if is_new_work || parents.iter().any(|it| above_new_work.contains(it)) {
                    above_new_work.insert(id);
                } else if others.contains(&id) {
                    their_tip = Some(id);
                }
            }
        }
        if let Some(tip) = their_tip {
            // What a merge of the base brought in lies beyond the new start too.
            others.extend(repo.commits_only_in(fork.as_slice(), &[tip])?);
        }
        Ok(Pushed {
            remote: self.remote.name.clone(),
            // Taking a ref back undoes its later commits, so what they allowed does not count.
            old_tip: old_tip.filter(|tip| !repo.is_ancestor(head, *tip)),
            others,
            their_tip,
        })
    }

    /// In doubt a commit is yours, and so is reviewed.
    fn is_author_of(&self, commit: Oid) -> bool {
        let read_author = || self.repo.person("GIT_AUTHOR_IDENT");
        let you = self.author.get_or_init(read_author);
        let (Some(you), Some(author)) = (you, self.repo.authorship(commit)) else {
            return true;
        };
        let email = format!("<{}>", author.email.to_lowercase());
        you.to_lowercase().ends_with(&email) || you.starts_with(&format!("{} <", author.name))
    }
}

fn heads_of(updates: &[Update]) -> Vec<Oid> {
    updates.iter().map(|(_, head)| *head).collect()
}

impl Repo {
    /// Leaves out deletions, notes, and refs that name no commit.
    pub fn updates<'p>(&self, refs: &'p [PushedRef]) -> Vec<Update<'p>> {
        refs.iter()
            .filter(|pushed| !pushed.remote_ref.starts_with("refs/notes/"))
            .filter_map(|pushed| Some((pushed, self.known_commit(&pushed.local_id)?)))
            .collect()
    }

    /// What the hook would be given by a plain `git push` now. `None` without a remote or a branch.
    pub fn upcoming_push(&self, branch: &str, base_setting: &BaseSetting) -> Result<Option<Range>> {
        let (Some(head), Some(remote)) = (self.branch_tip(branch), self.push_remote(branch)) else {
            return Ok(None);
        };
        let old_tip = self.tip(&format!("refs/remotes/{}/{branch}", remote.name));
        let pushed = PushedRef {
            local_ref: format!("refs/heads/{branch}"),
            local_id: head.to_string(),
            remote_ref: format!("refs/heads/{branch}"),
            remote_id: old_tip.map(|id| id.to_string()).unwrap_or_default(),
        };
        let push = Push::read(self, &remote, &[(&pushed, head)])?;
        Ok(Some(push.range((&pushed, head), base_setting)?))
    }
}
