//! One stored file: versioned, and replaced in one step.

use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::system::files;

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    version: u64,
    data: T,
}

#[derive(Deserialize)]
pub struct VersionAlone {
    pub version: u64,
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
        Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Content::Absent),
        other => other.context(format_args!("cannot read {}", path.display()))?,
    };
    let cause = match serde_json::from_slice::<Versioned<T>>(&bytes) {
        Ok(Versioned {
            version: VERSION,
            data,
        }) => return Ok(Content::Found(data)),
        Ok(_) => "unknown version".to_owned(),
        Err(cause) => cause.to_string(),
    };
    match serde_json::from_slice(&bytes) {
        Ok(VersionAlone { version }) if version > VERSION => Ok(Content::Newer),
        _ => Ok(Content::Damaged(cause)),
    }
}

pub fn write(path: &Path, data: &impl Serialize) -> Result<()> {
    files::write_atomically(path, &encode(data)?, 0o666).map_err(needs_writable_folder)
}

/// For what can be made again, and is not worth waiting for the disk.
pub fn write_cache(path: &Path, data: &impl Serialize) -> Result<()> {
    files::write_unsynced(path, &encode(data)?).map_err(needs_writable_folder)
}

fn encode(data: &impl Serialize) -> Result<Vec<u8>> {
    let versioned = Versioned {
        version: VERSION,
        data,
    };
    serde_json::to_vec(&versioned).context("cannot encode the state")
}

pub fn from_newer_release(path: &Path) -> Error {
    Error::new(format!(
        "{} was written by a newer diff-review",
        path.display()
    ))
    .hint("Upgrade diff-review; the file is left as it is.")
}

pub fn damaged(path: &Path, cause: &str) -> Error {
    Error::new(format!(
        "the state file {} is damaged ({cause})",
        path.display()
    ))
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

pub fn needs_writable_folder(error: Error) -> Error {
    error.hint("Name a writable folder with --state-dir.")
}

/// Moves a damaged file out of the way, and says where to.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let mut names = (1..u32::MAX).map(|number| path.with_extension(format!("damaged-{number}")));
    let aside = names.find(|name| !name.exists()).unwrap_or_default();
    std::fs::rename(path, &aside).context(format_args!(
        "cannot move the damaged {} aside",
        path.display()
    ))?;
    Ok(aside)
}
