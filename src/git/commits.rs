//! Lists commits, and says what each one changed and which are rewritten forms of one another.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use git2::{DiffOptions, Oid, Patch, Sort};

use super::refs::lossy;
use super::repo::Repo;
use super::snapshot::Snapshot;
use super::tree_diff::changed_files;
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
        let forms = self.with_authorship_of(commit);
        forms.contains(&commit) || forms.iter().any(is_form) || self.has_patch_of(commit)
    }

    /// Whether one of them makes the very same edits as `commit`.
    pub fn has_patch_of(&self, commit: Oid) -> bool {
        self.with_authorship_of(commit).iter().any(|other| {
            let patch = self.repo.patch_id(*other);
            patch.is_some() && patch == self.repo.patch_id(commit)
        })
    }

    fn with_authorship_of(&self, commit: Oid) -> &[Oid] {
        let index = self.by_authorship.get_or_init(|| {
            let mut index: HashMap<_, Vec<_>> = HashMap::new();
            for id in &self.ids {
                if let Some(authorship) = self.repo.authorship(*id) {
                    index.entry(authorship).or_default().push(*id);
                }
            }
            index
        });
        let found = self.repo.authorship(commit).and_then(|it| index.get(&it));
        found.map_or(&[], Vec::as_slice)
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
        Ok(self.database.read(|reader| {
            let mut walk = reader.revwalk()?;
            walk.set_sorting(Sort::TOPOLOGICAL | Sort::TIME)?;
            heads.iter().try_for_each(|id| walk.push(*id))?;
            hidden.iter().try_for_each(|id| walk.hide(*id))?;
            walk.collect::<Result<_, git2::Error>>()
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

    pub(super) fn authorship(&self, commit: Oid) -> Option<Authorship> {
        let read = self.read_commit(commit, |it| Authorship {
            name: lossy(it.author().name_bytes()),
            email: lossy(it.author().email_bytes()),
            time: it.author().when().seconds(),
        });
        read.ok()
    }

    fn was_recommitted(&self, commit: Oid) -> bool {
        let times = self.read_commit(commit, |it| (it.author().when(), it.time()));
        times.is_ok_and(|(written, committed)| written.seconds() != committed.seconds())
    }

    fn is_on_a_branch(&self, commit: Oid) -> bool {
        let contains = format!("--contains={commit}");
        let arguments = ["for-each-ref", "--count=1", &contains, "refs/heads"];
        self.database.ask_git(&arguments).is_some()
    }

    /// A merge changes a file when both sides did, or when the result is not the changed side's.
    pub(super) fn paths_changed_by(&self, commit: Oid) -> Result<BTreeSet<String>> {
        let parents = self.parents_of(commit)?;
        let first = parents.first().copied();
        let mut paths = self.paths_between(first, commit)?;
        let mut combined = BTreeSet::new();
        for other in parents.into_iter().skip(1) {
            let fork = first.and_then(|first| self.merge_base(first, other));
            let at_fork = Snapshot::of_commit(self, fork)?;
            let ours = Snapshot::of_commit(self, first)?;
            let result = Snapshot::of_commit(self, Some(commit))?;
            let theirs = Snapshot::of_commit(self, Some(other))?;
            for path in self.paths_between(fork, other)? {
                let their_entry = theirs.entry(&path)?;
                let is_only_theirs =
                    [at_fork.entry(&path)?, their_entry].contains(&ours.entry(&path)?);
                if is_only_theirs && result.entry(&path)? == their_entry {
                    paths.remove(&path);
                } else {
                    combined.insert(path);
                }
            }
        }
        paths.extend(combined);
        Ok(paths)
    }

    fn paths_between(&self, old: Option<Oid>, new: Oid) -> Result<BTreeSet<String>> {
        let files = changed_files(self, self.trees_of(old, new)?)?;
        Ok(files.into_iter().map(|file| file.path).collect())
    }

    pub(super) fn trees_of(&self, old: Option<Oid>, new: Oid) -> Result<[Option<Oid>; 2]> {
        let old_tree = old.map(|old| self.tree_of(old)).transpose()?;
        Ok([old_tree, Some(self.tree_of(new)?)])
    }

    /// Like git's patch id, but whitespace counts. `None` for a merge, or when a file cannot be read.
    fn patch_id(&self, commit: Oid) -> Option<String> {
        let [parent] = self.parents_of(commit).ok()?[..] else {
            return None;
        };
        let mut digest = Digest::default();
        for file in changed_files(self, self.trees_of(Some(parent), commit).ok()?).ok()? {
            digest.add(&file.path);
            digest.add(format!("{:?}", file.new.map(|entry| entry.mode)));
            // An added or removed file may be binary or large, and its id stands for its content.
            let (Some(old), Some(new)) = (file.old, file.new) else {
                digest.add(format!("{:?}", file.new));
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
