//! The secrets that were there before a change. One that it moves or copies is not one that it adds.

use std::cmp::Reverse;

use git2::Oid;

use super::entry::Entry;
use super::file_change::FileChange;
use super::repo::Repo;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::secrets::HeldSecrets;
use crate::text;

const LARGEST_FILE: usize = 1 << 20;
/// How much is read beyond the changed files, so that a large repository's push stays quick.
const MOST_NEARBY_BYTES: usize = 8 << 20;
const MOST_NEARBY_FILES: usize = 2000;

impl Repo {
    /// From the old versions of the `changed` files, and the files of `old_tree` closest to `near`.
    pub(super) fn old_secrets(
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
        files.sort_by_cached_key(|(path, _)| Reverse(shared_start(path, near)));
        let mut bytes_read = 0;
        for (path, entry) in files.into_iter().take(MOST_NEARBY_FILES) {
            let text = self.small_text(Some(entry))?.unwrap_or_default();
            held.add_file(&path, &text);
            bytes_read += self.small_size(entry).unwrap_or(0);
            if bytes_read > MOST_NEARBY_BYTES {
                break;
            }
        }
        Ok(held)
    }

    /// Empty for no file; `None` for one that is binary, large or absent from a partial clone.
    pub(super) fn small_text(&self, entry: Option<Entry>) -> Result<Option<String>> {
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
        (size <= LARGEST_FILE).then_some(size)
    }
}

fn shared_start(one: &str, other: &str) -> usize {
    let pairs = one.bytes().zip(other.bytes());
    pairs.take_while(|(one, other)| one == other).count()
}
