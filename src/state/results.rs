//! Finished reviews, batches, challenges and turns. Losing one costs a request, and nothing else.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file::{self, Content};
use crate::error::{Kind, Result};
use crate::progress::Progress;
use crate::system::parallel::lock;
use crate::text::digest;

const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

/// The name of a stored result: a hash of everything that went into it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Key(String);

/// A key becomes a file's name, so nothing else may pass for one.
impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_digest = text.len() == 32 && text.chars().all(|c| c.is_ascii_hexdigit());
        is_digest
            .then_some(Self(text))
            .ok_or("not the name of a result")
    }
}

/// All that shapes a model's answer, besides the code.
pub struct ModelInputs<'a> {
    pub reviewer: &'a str,
    pub prompt: &'a str,
    /// The tools' names, and the commands that they may run.
    pub tools: String,
    pub model: String,
    /// The effort, and what the user adds to each request.
    pub tuning: Vec<String>,
    pub criteria: Vec<&'a str>,
    /// A digest of our own words to the model, so that a better prompt replays no old answer.
    pub protocol: &'a str,
}

impl Key {
    pub fn new<T: AsRef<[u8]>>(inputs: impl IntoIterator<Item = T>) -> Self {
        Self(digest::of(inputs))
    }

    pub fn of_model(inputs: &ModelInputs) -> Self {
        let mut fields = vec![inputs.reviewer, inputs.prompt, &inputs.tools, &inputs.model];
        fields.extend(&inputs.criteria);
        fields.push(inputs.protocol);
        fields.extend(inputs.tuning.iter().map(String::as_str));
        Self::new(fields)
    }

    /// The key of a result that has these inputs as well.
    pub fn and<T: AsRef<[u8]>>(&self, inputs: impl IntoIterator<Item = T>) -> Self {
        let inputs: Vec<T> = inputs.into_iter().collect();
        let more = inputs.iter().map(AsRef::as_ref);
        Self::new(std::iter::once(self.0.as_bytes()).chain(more))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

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
        let path = self.path(key).filter(|_| self.replays)?;
        let warning = match file::read(&path) {
            Ok(Content::Found(value)) => {
                lock(&self.used).push(key.clone());
                return Some(value);
            }
            Ok(Content::Absent | Content::Newer) => return None,
            Ok(Content::Damaged(cause)) => match file::set_aside(&path) {
                Ok(aside) => format!(
                    "a stored result was damaged ({cause}) and is kept aside as {aside}; \
                     it is made again"
                ),
                Err(error) => error.message,
            },
            Err(error) => error.message,
        };
        lock(&self.warnings).push(warning);
        None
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

    /// Unlike a result, a reply is never exported, and without replays it is not written.
    fn reply_path(&self, key: &Key) -> Option<PathBuf> {
        let path = self.path(key).filter(|_| self.replays)?;
        Some(path.with_extension("reply"))
    }

    /// One turn of an unfinished context. A damaged one is asked for again, and overwritten.
    pub fn get_reply(&self, key: &Key) -> Option<Value> {
        file::read_cache(&self.reply_path(key)?)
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
        match file::lock(&path, wait, progress) {
            Ok(file) => Ok(Some(Reservation { path, _lock: file })),
            Err(error) if error.kind == Kind::TimedOut => Err(error),
            // Where nothing can be written, `put` says so.
            Err(_) => Ok(None),
        }
    }

    fn remove_old(&self) {
        let Some(folder) = &self.folder else { return };
        for path in ["json", "lock", "reply"]
            .map(|it| file::list(folder, it))
            .concat()
        {
            // The folder may be one that the user chose, so only what looks like ours goes.
            let stem = path.file_stem().unwrap_or_default().to_string_lossy();
            let is_ours = Key::try_from(stem.into_owned()).is_ok();
            let modified = path.metadata().and_then(|file| file.modified());
            let is_old = modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > KEPT_FOR));
            if is_ours && is_old {
                drop(std::fs::remove_file(path));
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
            if let Some(path) = Key::try_from(name.clone())
                .ok()
                .and_then(|key| self.path(&key))
            {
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
        // At worst a waiting run and a new one then both make a result that this run failed to.
        drop(std::fs::remove_file(&self.path));
    }
}
