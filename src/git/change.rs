//! What a range changes: every file, and the secrets that it adds.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use git2::Oid;

use super::file_change::FileChange;
use super::loader::{ChangeRules, Loader, without_notebook_outputs};
use super::range::Range;
use super::repo::Repo;
use super::skip::{Attributes, Skip};
use super::snapshot::{Entry, Snapshot};
use super::tree_diff;
use crate::error::Result;
use crate::secrets::{self, HeldSecrets, Leak};
use crate::system::parallel;
use crate::text::{self, digest};

const RENAMES_NOT_COMPARED: &str = "too many files to compare for renames; \
    one that was moved and edited shows as deleted and added";
/// How much is read in the search for old secrets, so that a large repository's push stays quick.
const LARGEST_SEARCHED_FILE: usize = 1 << 20;
const MOST_SEARCHED_BYTES: usize = 8 << 20;
const MOST_SEARCHED_FILES: usize = 2000;

#[derive(Clone, Default)]
pub struct ChangeSet {
    /// In path order.
    pub files: Vec<FileChange>,
    /// Names the exact change: what is replayed, counted and signed off.
    pub id: String,
    pub warnings: Vec<String>,
    /// `None` for the empty tree.
    old_tree: Option<Oid>,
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
        if let Some(head) = range.head
            && old_tree.is_some()
            && repo.is_partial_clone()
        {
            repo.objects().prefetch(old_tree, repo.tree_of(head)?);
        }
        let trees = [old_tree, Some(range.head_tree)];
        let (mut files, compared_all) = tree_diff::with_renames(repo, trees)?;

        let own_paths = range.own_paths(repo)?;
        let is_own = |path: &str| own_paths.as_ref().is_none_or(|own| own.contains(path));
        for file in &mut files {
            if !file.paths().any(is_own) {
                file.skip = Some(Skip::OtherPeoples);
            } else if !file.paths().any(wanted) {
                file.skip = Some(Skip::DiffTooLarge);
            }
        }

        let paths = files.iter().flat_map(FileChange::paths);
        let attributes = Attributes::load(&Snapshot::of_commit(repo, range.rules)?, paths)?;
        let loader = Loader::new(repo, rules, attributes);
        let threads = parallel::cores_for(files.len());
        let loaded = parallel::map(&files, threads, |file| loader.load(file.clone()));
        files = loaded.into_iter().collect::<Result<_>>()?;
        if loader.is_over_limit() {
            return Err(loader.over_limit_error(&files));
        }

        if let Some(leaking) = files.iter().find(|file| !file.leaks.is_empty()) {
            let held = repo.old_secrets(old_tree, &files, &leaking.path)?;
            for file in &mut files {
                file.leaks.retain(|leak| !held.contains(leak));
            }
        }
        let mut warnings = Vec::from_iter(files.iter().filter_map(|file| file.warning.clone()));
        if !compared_all {
            warnings.push(RENAMES_NOT_COMPARED.to_owned());
        }
        Ok(Self {
            id: digest::of(files.iter().map(|file| &file.digest)),
            files,
            warnings,
            old_tree,
            attributes: Arc::new(loader.attributes),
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
        let old = Snapshot::of_commit(repo, Some(commit))?.entry(path)?;
        let new = range.new_side(repo).entry(path)?;
        let [old, new] = [old, new].map(|it| it.filter(|entry| !entry.is_folder()));
        if old == new {
            return Ok(None);
        }
        let file = FileChange::between(path.to_owned(), old, new);
        let attributes = Attributes::load(&Snapshot::of_commit(repo, range.rules)?, file.paths())?;
        let file = Loader::new(repo, rules, attributes).load(file)?;
        Ok(file.skip.is_none().then_some(file))
    }

    /// Any file's text as the diff shows it, before masking. `None` for binary content.
    pub fn text_of<'b>(&self, path: &str, bytes: &'b [u8]) -> Option<Cow<'b, str>> {
        let text = self.attributes.decode(path, bytes)?;
        Some(without_notebook_outputs(path, text))
    }

    pub fn reviewable(&self) -> impl Iterator<Item = &FileChange> {
        self.files.iter().filter(|file| file.skip.is_none())
    }

    /// By its new path, or else by the path that it was renamed from.
    pub fn file(&self, path: &str) -> Option<&FileChange> {
        let mut not_copies = self.files.iter().filter(|file| !file.is_copy);
        self.file_now_at(path)
            .or_else(|| not_copies.find(|file| file.source_path() == path))
    }

    /// By its new path only.
    pub fn file_now_at(&self, path: &str) -> Option<&FileChange> {
        let position = self.files.binary_search_by_key(&path, |file| &file.path);
        self.files.get(position.ok()?)
    }
}

/// A secret that one commit adds and a later one removes. The diff hides it, but a push would not.
pub struct PassingLeak {
    pub commit: Oid,
    pub path: String,
    pub leak: Leak,
}

impl Repo {
    /// Only from the commits that are still to be pushed, since for the others it is too late.
    pub fn passing_leaks(&self, range: &Range, change: &ChangeSet) -> Result<Vec<PassingLeak>> {
        let leaks = change.files.iter().flat_map(|file| &file.leaks);
        let mut known: HashSet<_> = leaks.map(|leak| leak.fingerprint.clone()).collect();
        let mut found = Vec::new();
        for commit in range.unpushed_commits(self)? {
            let mut leaks = self.leaks_in_replaced_files(commit, &range.new_side(self))?;
            if let Some(pushed) = &range.pushed
                && !leaks.is_empty()
                && self.is_on_remote(commit, &[&pushed.remote])?
            {
                continue;
            }
            leaks.retain(|passing| known.insert(passing.leak.fingerprint.clone()));
            found.extend(leaks);
        }
        if let Some(first) = found.first() {
            let held = self.old_secrets(change.old_tree, &change.files, &first.path)?;
            found.retain(|passing| !held.contains(&passing.leak));
        }
        Ok(found)
    }

    /// What `commit` adds to the files that `last` has in another version.
    fn leaks_in_replaced_files(&self, commit: Oid, last: &Snapshot) -> Result<Vec<PassingLeak>> {
        let parents = self.parents_of(commit)?;
        let trees = self.trees_of(parents.first().copied(), commit)?;
        // Most commits add no secret, and need no search for renames, which runs git.
        let mut found = self.leaks_among(tree_diff::changed_files(self, trees)?, commit, last)?;
        if !found.is_empty() {
            found = self.leaks_among(tree_diff::with_renames(self, trees)?.0, commit, last)?;
        }
        // A merge adds only what no parent had.
        for parent in parents.iter().skip(1) {
            let paths: std::collections::BTreeSet<_> =
                found.iter().map(|it| it.path.clone()).collect();
            for path in paths {
                let held = self.secrets_in(*parent, &path)?;
                found.retain(|passing| passing.path != path || !held.contains(&passing.leak));
            }
        }
        Ok(found)
    }

    fn leaks_among(
        &self,
        files: Vec<FileChange>,
        commit: Oid,
        last: &Snapshot,
    ) -> Result<Vec<PassingLeak>> {
        let mut found = Vec::new();
        for file in files {
            if file.new != last.entry(&file.path)?
                && let Some(old) = self.small_text(file.old)?
                && let Some(new) = self.small_text(file.new)?
            {
                for leak in secrets::added_leaks(&file.path, &old, &new) {
                    let path = file.path.clone();
                    found.push(PassingLeak { commit, path, leak });
                }
            }
        }
        Ok(found)
    }

    pub fn secrets_in(&self, commit: Oid, path: &str) -> Result<HeldSecrets> {
        let entry = Snapshot::of_commit(self, Some(commit))?.entry(path)?;
        let mut held = HeldSecrets::default();
        held.add_file(path, &self.small_text(entry)?.unwrap_or_default());
        Ok(held)
    }

    /// The secrets that were there before a change. One that it moves or copies is not one that it adds.
    /// They come from the old versions of the `changed` files, and from the files closest to `near`.
    fn old_secrets(
        &self,
        old_tree: Option<Oid>,
        changed: &[FileChange],
        near: &str,
    ) -> Result<HeldSecrets> {
        let mut held = HeldSecrets::default();
        for file in changed {
            let text = self.small_text(file.old)?.unwrap_or_default();
            held.add_file(file.source_path(), &text);
        }

        let mut files = Snapshot::of_tree(self.objects(), old_tree).files_under("")?;
        files.sort_by_cached_key(|(path, _)| {
            let pairs = path.bytes().zip(near.bytes());
            Reverse(pairs.take_while(|(one, other)| one == other).count())
        });
        let mut bytes_read = 0;
        for (path, entry) in files.into_iter().take(MOST_SEARCHED_FILES) {
            held.add_file(&path, &self.small_text(Some(entry))?.unwrap_or_default());
            bytes_read += self.small_size(entry).unwrap_or(0);
            if bytes_read > MOST_SEARCHED_BYTES {
                break;
            }
        }
        Ok(held)
    }

    /// Empty for no file; `None` for one that is binary, large or absent from a partial clone.
    fn small_text(&self, entry: Option<Entry>) -> Result<Option<String>> {
        let Some(entry) = entry.filter(|entry| entry.is_file()) else {
            return Ok(Some(String::new()));
        };
        if self.small_size(entry).is_none() {
            return Ok(None);
        }
        let bytes = self.objects().local_blob(entry.id)?;
        Ok(bytes.and_then(text::decode_owned))
    }

    fn small_size(&self, entry: Entry) -> Option<usize> {
        let size = self.objects().local_blob_size(entry.id)?;
        (size <= LARGEST_SEARCHED_FILE).then_some(size)
    }
}
