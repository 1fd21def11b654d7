//! The change set: every changed file, as masked hunks or with the reason why it is skipped.

use std::borrow::Cow;
use std::sync::Arc;

use git2::Oid;

use super::attributes::Attributes;
use super::entry::Mode;
use super::file_change::FileChange;
use super::loader::{ChangeRules, Loader};
use super::range::Range;
use super::repo::Repo;
use super::skip::Skip;
use super::snapshot::Snapshot;
use super::{renames, tree_diff};
use crate::error::Result;
use crate::system::parallel;
use crate::text::digest;

const RENAMES_NOT_COMPARED: &str = "too many files to compare for renames; \
    one that was moved and edited shows as deleted and added";

#[derive(Clone, Default)]
pub struct ChangeSet {
    /// In path order.
    pub files: Vec<FileChange>,
    /// Names the exact change: what is replayed, counted and signed off.
    pub id: String,
    pub warnings: Vec<String>,
    /// `None` for the empty tree.
    pub(super) old_tree: Option<Oid>,
    attributes: Arc<Attributes>,
}

impl ChangeSet {
    pub fn build(repo: &Repo, range: &Range, rules: &ChangeRules) -> Result<Self> {
        Self::load(repo, range, rules, &|_| true)
    }

    /// For a diff past `max_diff_bytes`: hunks only for the paths that `wanted` accepts, whatever
    /// their size. Every other file is skipped, but still scanned for secrets.
    pub fn outline(
        repo: &Repo,
        range: &Range,
        rules: &ChangeRules,
        wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Self> {
        let unlimited = ChangeRules {
            max_diff_bytes: usize::MAX,
            ..*rules
        };
        Self::load(repo, range, &unlimited, wanted)
    }

    fn load(
        repo: &Repo,
        range: &Range,
        rules: &ChangeRules,
        wanted: &(dyn Fn(&str) -> bool + Sync),
    ) -> Result<Self> {
        let old_tree = range.old_side(repo)?.tree;
        let new_tree = range.new_side(repo).tree;
        if let Some(head) = range.head
            && old_tree.is_some()
            && repo.is_partial_clone()
        {
            repo.objects().prefetch(old_tree, repo.tree_of(head)?);
        }
        let differences = tree_diff::compare(repo, old_tree, new_tree)?;
        let (deltas, compared_all) = renames::detect(repo.objects(), differences)?;
        let paths = deltas.iter().flat_map(tree_diff::Delta::paths);
        let attributes = Attributes::load(&Snapshot::of_commit(repo, range.rules)?, paths)?;
        let loader = Loader::new(repo, rules, &attributes);
        let own_paths = range.own_paths(repo)?;
        let is_own = |path: &str| own_paths.as_ref().is_none_or(|own| own.contains(path));
        let files = parallel::map(&deltas, parallel::cores_for(deltas.len()), |delta| {
            let left_out = if !delta.paths().any(is_own) {
                Some(Skip::OtherPeoples)
            } else if !delta.paths().any(wanted) {
                Some(Skip::DiffTooLarge)
            } else {
                None
            };
            loader.load(delta, left_out)
        });
        let mut files: Vec<_> = files.into_iter().collect::<Result<_>>()?;
        if loader.is_over_limit() {
            return Err(loader.over_limit_error(&files));
        }
        if let Some(leaking) = files.iter().find(|file| !file.leaks.is_empty()) {
            let held = repo.old_secrets(old_tree, &files, &leaking.path)?;
            for file in &mut files {
                file.leaks.retain(|leak| !held.contains(leak));
            }
        }
        let mut warnings: Vec<_> = files
            .iter()
            .filter_map(|file| file.warning.clone())
            .collect();
        if !compared_all {
            warnings.push(RENAMES_NOT_COMPARED.to_owned());
        }
        Ok(Self {
            id: digest::of(files.iter().map(|file| &file.digest)),
            files,
            warnings,
            old_tree,
            attributes: Arc::new(attributes),
        })
    }

    /// How the file at `path` has changed since `commit`. `None` if it has not, or is not to be shown.
    pub fn file_since(
        repo: &Repo,
        range: &Range,
        rules: &ChangeRules,
        commit: Oid,
        path: &str,
    ) -> Result<Option<FileChange>> {
        let file_in = |files: Snapshot| -> Result<_> {
            Ok(files
                .entry(path)?
                .filter(|entry| entry.mode != Mode::Directory))
        };
        let delta = tree_diff::Delta {
            path: path.to_owned(),
            old_path: None,
            is_copy: false,
            old: file_in(Snapshot::of_commit(repo, Some(commit))?)?,
            new: file_in(range.new_side(repo))?,
        };
        if delta.old == delta.new {
            return Ok(None);
        }
        let attributes = Attributes::load(&Snapshot::of_commit(repo, range.rules)?, delta.paths())?;
        let file = Loader::new(repo, rules, &attributes).load(&delta, None)?;
        Ok(file.skip.is_none().then_some(file))
    }

    /// Any file's text as the diff shows it, before masking. `None` for binary content.
    pub fn text_of<'b>(&self, path: &str, bytes: &'b [u8]) -> Option<Cow<'b, str>> {
        let text = self.attributes.decode(path, bytes)?;
        Some(super::notebook::without_outputs(path, &text).map_or(text, Cow::Owned))
    }

    pub fn reviewable(&self) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(|file| file.skip.is_none())
    }

    /// By its new path, or else by the path that it was renamed from.
    pub fn file(&self, path: &str) -> Option<&FileChange> {
        self.file_now_at(path).or_else(|| {
            self.files
                .iter()
                .find(|file| !file.is_copy && file.old_path.as_deref() == Some(path))
        })
    }

    /// By its new path only.
    pub fn file_now_at(&self, path: &str) -> Option<&FileChange> {
        let position = self
            .files
            .binary_search_by(|file| file.path.as_str().cmp(path));
        self.files.get(position.ok()?)
    }
}
