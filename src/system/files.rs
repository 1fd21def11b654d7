//! Reading the files that users write, and writing ours atomically.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::text;

pub fn read_text(path: &Path, limit: usize) -> Result<String> {
    let file = File::open(path).context(format_args!("cannot read {}", path.display()))?;
    read_text_from(file, &path.display().to_string(), limit)
}

/// Reads at most `limit` bytes, in any common encoding, with LF line ends.
pub fn read_text_from(source: impl Read, name: &str, limit: usize) -> Result<String> {
    let mut bytes = Vec::new();
    let most = (limit as u64).saturating_add(1);
    source
        .take(most)
        .read_to_end(&mut bytes)
        .context(format_args!("cannot read {name}"))?;
    if bytes.len() > limit {
        return Err(too_large(name, limit));
    }
    let decoded =
        text::decode(&bytes).ok_or_else(|| Error::new(format!("{name} is not a text file")))?;
    let decoded = decoded.trim_start_matches('\u{feff}');
    Ok(decoded.replace("\r\n", "\n").replace('\r', "\n"))
}

pub fn too_large(name: &str, limit: usize) -> Error {
    Error::new(format!("{name} is larger than {}", text::size(limit)))
        .hint("Shorten it, or raise `max_file_bytes`.")
}

/// Removed when dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir> {
    tempfile::tempdir().context("cannot make a temporary folder")
}

/// With its links followed, or as it is if it does not exist.
pub fn real_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Replaces `path` in one step: a reader, or a crash, sees the old content or the new.
pub fn write_atomically(path: &Path, content: &[u8], unix_mode: u32) -> Result<()> {
    replace(path, content, unix_mode, true)
}

/// Like [`write_atomically`], but a power cut may lose the content.
pub fn write_unsynced(path: &Path, content: &[u8]) -> Result<()> {
    replace(path, content, 0o666, false)
}

fn replace(path: &Path, content: &[u8], unix_mode: u32, syncs: bool) -> Result<()> {
    let folder = path.parent().filter(|it| !it.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    let write = || -> std::io::Result<()> {
        std::fs::create_dir_all(folder)?;
        let mut file = with_mode(unix_mode).tempfile_in(folder)?;
        file.write_all(content)?;
        if syncs {
            file.as_file().sync_data()?;
        }
        file.persist(path)?;
        Ok(())
    };
    write().context(format_args!("cannot write {}", path.display()))
}

#[cfg(unix)]
fn with_mode(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder
}

#[cfg(not(unix))]
fn with_mode(_: u32) -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}
