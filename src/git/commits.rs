//! Lists commits, and says what each one changed and which are forms of one another.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use git2::{DiffOptions, Oid, Patch, Sort};

use super::repo::Repo;
use super::snapshot::Snapshot;
use super::tree_diff;
use crate::error::Result;
use crate::text::digest::Digest;

/// Who wrote a commit and when. An amend, a rebase and a cherry-pick all keep it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Authorship {
    pub name: String,
    pub email: String,
    time: i64,
}

/// Some commits, newest first.
pub struct Commits<'r> {
    repo: &'r Repo,
    pub ids: Vec<Oid>,
    by_authorship: OnceLock<HashMap<Authorship, Vec<Oid>>>,
}

impl<'r> Commits<'r> {
    pub fn new(repo: &'r Repo, ids: Vec<Oid>) -> Self {
        Self {
            repo,
            ids,
            by_authorship: OnceLock::new(),
        }
    }

    /// Whether one of them is `commit`, or a rewritten form of it that changes `file`.
    /// Without a `file`, any file of the original will do.
    pub fn has_form_of(&self, commit: Oid, file: Option<&str>) -> bool {
        let paths_of = |id| self.repo.paths_changed_by(id).unwrap_or_default();
        // A script makes many commits in one second, so the author's date is not enough.
        let is_form = |form: &Oid| {
            let shares_a_file = match file {
                Some(file) => paths_of(*form).contains(file),
                None => !paths_of(*form).is_disjoint(&paths_of(commit)),
            };
            shares_a_file && (self.repo.was_recommitted(*form) || !self.repo.is_on_a_branch(commit))
        };
        let forms = self.written_with(commit);
        forms.contains(&commit) || forms.iter().any(is_form) || self.has_patch_of(commit)
    }

    /// Whether one of them makes the very same edits as `commit`.
    pub fn has_patch_of(&self, commit: Oid) -> bool {
        self.written_with(commit).iter().any(|other| {
            let patch = self.repo.patch_id(*other);
            patch.is_some() && patch == self.repo.patch_id(commit)
        })
    }

    /// Those that have the author and the date of `commit`.
    fn written_with(&self, commit: Oid) -> &[Oid] {
        let index = self.by_authorship.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for id in &self.ids {
                if let Some(authorship) = self.repo.authorship(*id) {
                    index.entry(authorship).or_default().push(*id);
                }
            }
            index
        });
        let authorship = self.repo.authorship(commit);
        match authorship.and_then(|it| index.get(&it)) {
            Some(ids) => ids,
            None => &[],
        }
    }

    pub fn newest_to_change(&self, file: &str) -> Result<Option<Oid>> {
        for id in &self.ids {
            if self.repo.paths_changed_by(*id)?.contains(file) {
                return Ok(Some(*id));
            }
        }
        Ok(None)
    }
}

impl Repo {
    /// What `heads` hold and `hidden` do not, each commit before its parents.
    pub fn commits_only_in(&self, heads: &[Oid], hidden: &[Oid]) -> Result<Vec<Oid>> {
        Ok(self.read(|reader| {
            let mut walk = reader.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME)?;
            for head in heads {
                walk.push(*head)?;
            }
            for commit in hidden {
                walk.hide(*commit)?;
            }
            walk.collect()
        })?)
    }

    /// What `heads` hold and no remote-tracking ref does.
    pub fn unpublished(&self, heads: &[Oid]) -> Result<BTreeSet<Oid>> {
        let published = Vec::from_iter(self.tracking_tips()?.into_values());
        let commits = self.commits_only_in(heads, &published)?;
        Ok(BTreeSet::from_iter(commits))
    }

    /// Whether a remote-tracking ref of one of `remotes` holds `commit`.
    pub(super) fn is_on_remote(&self, commit: Oid, remotes: &[&str]) -> Result<bool> {
        let mut tips = self.tracking_tips()?;
        tips.retain(|name, _| remotes.iter().any(|it| name.starts_with(&format!("{it}/"))));
        let tips = Vec::from_iter(tips.into_values());
        Ok(self.commits_only_in(&[commit], &tips)?.is_empty())
    }

    /// In a repository without remotes, every commit counts as shared.
    pub fn is_shared(&self, commit: Oid) -> bool {
        self.remotes().is_empty() || self.unpublished(&[commit]).is_ok_and(|it| it.is_empty())
    }

    pub(super) fn parents_of(&self, commit: Oid) -> Result<Vec<Oid>> {
        Ok(self.read(|repo| Ok(repo.find_commit(commit)?.parent_ids().collect()))?)
    }

    pub(super) fn authorship(&self, commit: Oid) -> Option<Authorship> {
        let read = self.read(|repo| {
            let commit = repo.find_commit(commit)?;
            let author = commit.author();
            Ok(Authorship {
                name: String::from_utf8_lossy(author.name_bytes()).into_owned(),
                email: String::from_utf8_lossy(author.email_bytes()).into_owned(),
                time: author.when().seconds(),
            })
        });
        read.ok()
    }

    fn was_recommitted(&self, commit: Oid) -> bool {
        let differs = self.read(|repo| {
            let commit = repo.find_commit(commit)?;
            Ok(commit.time().seconds() != commit.author().when().seconds())
        });
        differs.unwrap_or(false)
    }

    fn is_on_a_branch(&self, commit: Oid) -> bool {
        let arguments = [
            "for-each-ref",
            "--count=1",
            "--contains",
            &commit.to_string(),
            "refs/heads",
        ];
        self.git()
            .answer(&arguments)
            .is_some_and(|it| !it.is_empty())
    }

    /// A merge changes a file when both sides did, or when the result is not the changed side's.
    pub(super) fn paths_changed_by(&self, commit: Oid) -> Result<BTreeSet<String>> {
        let parents = self.parents_of(commit)?;
        let (first, others) = match parents.split_first() {
            Some((first, others)) => (Some(*first), others),
            None => (None, &[][..]),
        };
        let mut paths = self.paths_between(first, commit)?;
        let mut brought_in = BTreeSet::new();
        let mut combined = BTreeSet::new();
        for other in others {
            let fork = first.and_then(|first| self.merge_base(first, *other));
            let at_fork = Snapshot::of_commit(self, fork)?;
            let ours = Snapshot::of_commit(self, first)?;
            let theirs = Snapshot::of_commit(self, Some(*other))?;
            let result = Snapshot::of_commit(self, Some(commit))?;
            for path in self.paths_between(fork, *other)? {
                let is_taken_whole = result.entry(&path)? == theirs.entry(&path)?;
                let is_only_theirs =
                    [at_fork.entry(&path)?, theirs.entry(&path)?].contains(&ours.entry(&path)?);
                if is_taken_whole && is_only_theirs {
                    brought_in.insert(path);
                } else {
                    combined.insert(path);
                }
            }
        }
        paths.retain(|path| !brought_in.contains(path));
        paths.extend(combined);
        Ok(paths)
    }

    fn paths_between(&self, old: Option<Oid>, new: Oid) -> Result<BTreeSet<String>> {
        let deltas = self.deltas_between(old, new)?;
        Ok(deltas.into_iter().map(|delta| delta.path).collect())
    }

    fn deltas_between(&self, old: Option<Oid>, new: Oid) -> Result<Vec<tree_diff::Delta>> {
        let old_tree = old.map(|old| self.tree_of(old)).transpose()?;
        Ok(tree_diff::compare(self, old_tree, Some(self.tree_of(new)?))?.deltas)
    }

    /// Like git's patch id, but whitespace counts. `None` for a merge, or when a file cannot be read.
    fn patch_id(&self, commit: Oid) -> Option<String> {
        let [parent] = self.parents_of(commit).ok()?[..] else {
            return None;
        };
        let mut digest = Digest::default();
        for delta in self.deltas_between(Some(parent), commit).ok()? {
            digest.add(&delta.path);
            digest.add(format!("{:?}", delta.new.map(|entry| entry.mode)));
            // An added or removed file may be binary or large, and its id stands for its content.
            let (Some(old), Some(new)) = (delta.old, delta.new) else {
                digest.add(format!("{:?}", delta.new));
                continue;
            };
            let old = self.objects().local_blob(old.id).ok()??;
            let new = self.objects().local_blob(new.id).ok()??;
            add_changed_lines(&mut digest, &old, &new).ok()?;
        }
        Some(digest.finish())
    }
}

fn add_changed_lines(digest: &mut Digest, old: &[u8], new: &[u8]) -> Result<(), git2::Error> {
    let mut options = DiffOptions::new();
    options.force_text(true).context_lines(0);
    let mut patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?;
    patch.print(&mut |_, _, line| {
        if matches!(line.origin(), '+' | '-') {
            digest.add([line.origin() as u8]).add(line.content());
        }
        true
    })
}
