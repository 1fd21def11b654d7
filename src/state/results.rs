//! Finished reviews, batches, challenges and turns. Losing one costs a request, and nothing else.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::file::{self, Content};
use super::key::Key;
use crate::error::{Kind, Result};
use crate::progress::Progress;
use crate::system::parallel::lock;

const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

pub struct Results {
    /// `None` keeps nothing.
    folder: Option<PathBuf>,
    replays: bool,
    used: Mutex<Vec<Key>>,
    warnings: Mutex<Vec<String>>,
}

/// While this lives, other runs that want the same result wait for it.
pub struct Reservation {
    path: PathBuf,
    _lock: File,
}

impl Results {
    pub fn new(folder: Option<PathBuf>, replays: bool) -> Self {
        Self {
            folder,
            replays,
            used: Mutex::default(),
            warnings: Mutex::default(),
        }
    }

    fn path(&self, key: &Key) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(format!("{}.json", key.as_str())))
    }

    pub fn get<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        if !self.replays {
            return None;
        }
        match self.read(&self.path(key)?) {
            Ok(Some(value)) => {
                lock(&self.used).push(key.clone());
                Some(value)
            }
            Ok(None) => None,
            Err(error) => {
                lock(&self.warnings).push(error.message);
                None
            }
        }
    }

    fn read<T: DeserializeOwned>(&self, path: &Path) -> Result<Option<T>> {
        match file::read(path)? {
            Content::Found(value) => Ok(Some(value)),
            Content::Absent | Content::Newer => Ok(None),
            Content::Damaged(cause) => {
                let aside = file::set_aside(path)?;
                lock(&self.warnings).push(format!(
                    "a stored result was damaged ({cause}) and is kept aside as {}; \
                     it is made again",
                    aside.display()
                ));
                Ok(None)
            }
        }
    }

    /// A result that cannot be stored still counts for this run.
    pub fn put(&self, key: &Key, value: &impl Serialize) {
        let Some(path) = self.path(key) else { return };
        match file::write_cache(&path, value) {
            Ok(()) => lock(&self.used).push(key.clone()),
            Err(error) => lock(&self.warnings).push(error.message),
        }
        if fastrand::u8(..) == 0 {
            self.remove_old();
        }
    }

    /// Replies are no results: they are never exported, and without replays they are not written.
    fn reply_path(&self, key: &Key) -> Option<PathBuf> {
        if !self.replays {
            return None;
        }
        Some(self.path(key)?.with_extension("reply"))
    }

    /// One turn of an unfinished context. A damaged one is asked for again, and overwritten.
    pub fn get_reply(&self, key: &Key) -> Option<Value> {
        match file::read(&self.reply_path(key)?) {
            Ok(Content::Found(reply)) => Some(reply),
            _ => None,
        }
    }

    pub fn put_reply(&self, key: &Key, reply: &Value) {
        if let Some(path) = self.reply_path(key) {
            // Where nothing can be written, `put` says so.
            drop(file::write_cache(&path, reply));
        }
    }

    pub fn remove_reply(&self, key: &Key) {
        if let Some(path) = self.reply_path(key) {
            drop(std::fs::remove_file(path));
        }
    }

    /// Waits for any other run that is making this result. Look for the result after this.
    pub fn reserve(
        &self,
        key: &Key,
        wait: Duration,
        progress: &dyn Progress,
    ) -> Result<Option<Reservation>> {
        let Some(result) = self.path(key) else {
            return Ok(None);
        };
        let path = result.with_extension("lock");
        match super::lock::lock(&path, wait, progress) {
            Ok(file) => Ok(Some(Reservation { path, _lock: file })),
            Err(error) if error.kind == Kind::TimedOut => Err(error),
            // Where nothing can be written, `put` says so.
            Err(_) => Ok(None),
        }
    }

    fn remove_old(&self) {
        let Some(Ok(entries)) = self.folder.as_deref().map(Path::read_dir) else {
            return;
        };
        for entry in entries.flatten() {
            // The folder may be one that the user chose, so only what looks like ours goes.
            let name = entry.file_name().to_string_lossy().into_owned();
            let mut endings = [".json", ".lock", ".reply"].into_iter();
            let stem = endings.find_map(|ending| name.strip_suffix(ending));
            let is_ours = stem.and_then(Key::parse).is_some();
            let modified = entry.metadata().and_then(|file| file.modified());
            let is_old = modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR));
            if is_ours && is_old {
                drop(std::fs::remove_file(entry.path()));
            }
        }
    }

    pub fn used_keys(&self) -> Vec<Key> {
        lock(&self.used).clone()
    }

    pub fn export(&self, keys: &[Key]) -> BTreeMap<String, Value> {
        let entry = |key: &Key| Some((key.as_str().to_owned(), self.get(key)?));
        keys.iter().filter_map(entry).collect()
    }

    pub fn import(&self, entries: &BTreeMap<String, Value>) -> Result<()> {
        for (name, value) in entries {
            if let Some(path) = Key::parse(name).and_then(|key| self.path(&key)) {
                file::write(&path, value)?;
            }
        }
        Ok(())
    }

    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.warnings))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // At worst a third run then makes a new lock, and pays for a result that this one failed at.
        drop(std::fs::remove_file(&self.path));
    }
}
