//! One stored file: versioned, replaced in one step, and locked between processes.

use std::fs::{File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Kind, Result};
use crate::progress::{Event, Progress, Silent};
use crate::system::files;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    data: T,
}

pub enum Content<T> {
    Absent,
    Found(T),
    /// Holds the cause.
    Damaged(String),
    /// A later release wrote it.
    Newer,
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Content<T>> {
    let bytes = match std::fs::read(path) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Content::Absent),
        other => other.context(format_args!("cannot read {}", path.display()))?,
    };
    Ok(match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(stored) if stored.version == VERSION => Content::Found(stored.data),
        _ if is_newer_than(VERSION, &bytes) => Content::Newer,
        Ok(_) => Content::Damaged("unknown version".to_owned()),
        Err(cause) => Content::Damaged(cause.to_string()),
    })
}

/// For what can be made again: a file that cannot be read counts as absent.
pub fn read_cache<T: DeserializeOwned>(path: &Path) -> Option<T> {
    match read(path) {
        Ok(Content::Found(value)) => Some(value),
        _ => None,
    }
}

pub fn is_newer_than(version: u64, json: &[u8]) -> bool {
    let stored: serde_json::Value = serde_json::from_slice(json).unwrap_or_default();
    stored["version"].as_u64() > Some(version)
}

pub fn write(path: &Path, data: &impl Serialize) -> Result<()> {
    files::write_atomically(path, &encode(data)?, 0o666).map_err(needs_writable_folder)
}

/// For what can be made again, and is not worth waiting for the disk.
pub fn write_cache(path: &Path, data: &impl Serialize) -> Result<()> {
    files::write_unsynced(path, &encode(data)?).map_err(needs_writable_folder)
}

fn encode(data: &impl Serialize) -> Result<Vec<u8>> {
    let version = VERSION;
    serde_json::to_vec(&Versioned { version, data }).context("cannot encode the state")
}

/// The files in `folder` that have this extension, by name.
pub fn list(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == extension));
    paths.sort();
    paths
}

/// Moves a damaged file out of the way, and says where to.
pub fn set_aside(path: &Path) -> Result<String> {
    let mut names = (1..u32::MAX).map(|number| path.with_extension(format!("damaged-{number}")));
    let aside = names.find(|name| !name.exists()).unwrap_or_default();
    let failed = format!("cannot move the damaged {} aside", path.display());
    std::fs::rename(path, &aside).context(failed)?;
    Ok(aside.display().to_string())
}

/// For a lock that nobody holds while a model answers.
pub fn lock_briefly(path: &Path) -> Result<File> {
    lock(path, Duration::from_secs(60), &Silent)
}

/// The kernel releases the lock however the process ends.
pub fn lock(path: &Path, wait: Duration, progress: &dyn Progress) -> Result<File> {
    let file = open_lock(path)?;
    let started = Instant::now();
    let mut note = Some("waiting for another review of this change");
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) if started.elapsed() < wait => {}
            Err(TryLockError::WouldBlock) => {
                return Err(Error::new("another review of this change is still running")
                    .hint("Run again when it has finished.")
                    .kind(Kind::TimedOut));
            }
            Err(TryLockError::Error(cause)) => {
                return Err(cause).context(format_args!("cannot lock {}", path.display()));
            }
        }
        // A shorter wait is not worth a line.
        if let Some(note) = note.take_if(|_| started.elapsed().as_millis() >= 200) {
            progress.report(Event::Note(note));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn open_lock(path: &Path) -> Result<File> {
    let mut options = File::options();
    options.create(true).read(true).append(true);
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| options.open(path))
        .context(format_args!("cannot write {}", path.display()))
        .map_err(needs_writable_folder)
}

pub fn needs_writable_folder(error: Error) -> Error {
    error.hint("Name a writable folder with --state-dir.")
}

pub fn from_newer_release(path: &Path) -> Error {
    let path = path.display();
    Error::new(format!("{path} was written by a newer diff-review"))
        .hint("Upgrade diff-review; the file is left as it is.")
}

pub fn damaged(path: &Path, cause: &str) -> Error {
    let path = path.display();
    Error::new(format!("the state file {path} is damaged ({cause})"))
        .hint("The branch's next review keeps it aside.")
}

pub fn kept_aside(cause: &str, aside: &str) -> Error {
    let message =
        format!("the branch's review state was damaged ({cause}) and is kept aside as {aside}");
    Error::new(message).hint(
        "Its rounds, criteria and decisions are lost unless you restore it. \
         Run again to go on without them.",
    )
}
