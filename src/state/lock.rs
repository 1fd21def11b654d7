//! Locks between processes. The kernel releases them however a process ends.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use super::file::needs_writable_folder;
use crate::error::{Context, Error, Kind, Result};
use crate::progress::{Event, Progress};

const POLL_EVERY: Duration = Duration::from_millis(10);
/// A shorter wait is not worth a line.
const TELL_AFTER: Duration = Duration::from_millis(200);

pub fn lock(path: &Path, wait: Duration, progress: &dyn Progress) -> Result<File> {
    let file = open(path)
        .context(format_args!("cannot write {}", path.display()))
        .map_err(needs_writable_folder)?;
    let started = Instant::now();
    let mut has_told = false;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(cause)) => {
                return Err(cause).context(format_args!("cannot lock {}", path.display()));
            }
            Err(TryLockError::WouldBlock) => {}
        }
        if started.elapsed() >= wait {
            return Err(Error::new("another review of this change is still running")
                .hint("Run again when it has finished.")
                .kind(Kind::TimedOut));
        }
        if !has_told && started.elapsed() >= TELL_AFTER {
            progress.report(Event::Note("waiting for another review of this change"));
            has_told = true;
        }
        std::thread::sleep(POLL_EVERY);
    }
}

pub fn open(path: &Path) -> std::io::Result<File> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::options()
        .create(true)
        .read(true)
        .append(true)
        .open(path)
}
