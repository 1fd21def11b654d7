//! What background reviews share with each other, with the hook and with `status`.
//!
//! None of it can change a verdict, so a file that cannot be read counts as absent.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use serde_json::Value;

use super::file::{self, Content};
use super::lock::{lock, open};
use crate::text::digest;

use crate::error::{Context, Result};
use crate::progress::Silent;

const LOCK_WAIT: Duration = Duration::from_secs(10);

pub struct Ahead {
    pub(super) folder: PathBuf,
}

/// What reviewing ahead has used today, in UTC.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Day {
    date: String,
    pub spent_usd: f64,
    pub reviews: u64,
    /// Those by a model whose price is unknown.
    pub unpriced_reviews: u64,
    /// Of the latest background review, on whatever day.
    pub failure: Option<String>,
}

/// A push that went out before its review.
#[derive(Serialize, Deserialize)]
pub struct Queued {
    pub range: Value,
    pub tries: u32,
}

impl Ahead {
    pub fn is_in_use(&self) -> bool {
        self.folder.exists()
    }

    fn path(&self, branch: &str, extension: &str) -> PathBuf {
        self.folder
            .join(digest::of([branch]))
            .with_extension(extension)
    }

    /// Only the branch's newest ticket is good, so this sends away any worker that still waits.
    pub fn new_ticket(&self, branch: &str) -> Result<u64> {
        let ticket = fastrand::u64(..);
        file::write_cache(&self.path(branch, "ticket"), &ticket)?;
        Ok(ticket)
    }

    /// Sends away every worker that has not begun.
    pub fn void_tickets(&self) {
        for path in self.files_ending("ticket") {
            drop(std::fs::remove_file(path));
        }
    }

    pub fn is_good(&self, branch: &str, ticket: u64) -> bool {
        read(&self.path(branch, "ticket")) == Some(ticket)
    }

    /// Each worker holds this file open, and so shows that it lives.
    pub fn presence(&self) -> Result<File> {
        let file = self.open(&self.folder.join("workers.lock"))?;
        file.lock_shared()
            .context("cannot lock the workers' file")?;
        Ok(file)
    }

    pub fn has_workers(&self) -> bool {
        File::open(self.folder.join("workers.lock")).is_ok_and(|file| file.try_lock().is_err())
    }

    pub fn today(&self) -> Day {
        let stored: Day = read(&self.folder.join("day.json")).unwrap_or_default();
        let mut date = humantime::format_rfc3339(SystemTime::now()).to_string();
        date.truncate("2000-01-01".len());
        if stored.date == date {
            return stored;
        }
        Day {
            date,
            failure: stored.failure,
            ..Day::default()
        }
    }

    pub fn update_today(&self, change: impl FnOnce(&mut Day)) -> Result<()> {
        let _lock = lock(&self.folder.join("day.lock"), LOCK_WAIT, &Silent)?;
        let mut day = self.today();
        change(&mut day);
        file::write_cache(&self.folder.join("day.json"), &day)
    }

    /// Adds a push to the queue of those that are still to be reviewed.
    pub fn enqueue(&self, range: Value) -> Result<()> {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let name = format!("{:020}-{}.pushed", since_1970.as_nanos(), fastrand::u32(..));
        file::write(&self.folder.join(name), &Queued { range, tries: 0 })
    }

    /// Oldest first, each with its file.
    pub fn queue(&self) -> Vec<(PathBuf, Queued)> {
        let paths = self.files_ending("pushed").into_iter();
        let with_content = |path: PathBuf| Some((path.clone(), read(&path)?));
        paths.filter_map(with_content).collect()
    }

    /// `None` takes the push out of the queue.
    pub fn requeue(&self, path: &Path, queued: Option<&Queued>) -> Result<()> {
        match queued {
            Some(queued) => file::write(path, queued),
            None => std::fs::remove_file(path).context("cannot update the queue of pushes"),
        }
    }

    /// One worker at a time works through the queue.
    pub fn lock_queue(&self) -> Result<File> {
        lock(&self.folder.join("queue.lock"), Duration::MAX, &Silent)
    }

    fn files_ending(&self, extension: &str) -> Vec<PathBuf> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|it| it == extension));
        paths.sort();
        paths
    }

    fn open(&self, path: &Path) -> Result<File> {
        open(path).context(format_args!("cannot write {}", path.display()))
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Option<T> {
    match file::read(path) {
        Ok(Content::Found(value)) => Some(value),
        _ => None,
    }
}
