//! What background reviews share with each other, with the hook and with `status`.
//!
//! None of it can change a verdict, so a file that cannot be read counts as absent.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::file;
use crate::error::{Context, Result};
use crate::progress::Silent;
use crate::text::digest;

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

    fn ticket_path(&self, branch: &str) -> PathBuf {
        self.folder.join(digest::of([branch]) + ".ticket")
    }

    /// A worker starts its review only if it has the branch's newest ticket, so this cancels
    /// any that still waits.
    pub fn new_ticket(&self, branch: &str) -> Result<u64> {
        let ticket = fastrand::u64(..);
        file::write_cache(&self.ticket_path(branch), &ticket)?;
        Ok(ticket)
    }

    /// Cancels every worker that has not begun.
    pub fn void_tickets(&self) {
        for path in file::list(&self.folder, "ticket") {
            drop(std::fs::remove_file(path));
        }
    }

    pub fn is_good(&self, branch: &str, ticket: u64) -> bool {
        file::read_cache(&self.ticket_path(branch)) == Some(ticket)
    }

    /// Each worker holds this shared lock while it runs.
    pub fn presence(&self) -> Result<File> {
        let file = file::open_lock(&self.folder.join("workers.lock"))?;
        file.lock_shared().context("cannot lock workers.lock")?;
        Ok(file)
    }

    pub fn has_workers(&self) -> bool {
        File::open(self.folder.join("workers.lock")).is_ok_and(|file| file.try_lock().is_err())
    }

    pub fn today(&self) -> Day {
        let stored: Day = file::read_cache(&self.folder.join("day.json")).unwrap_or_default();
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
        let _lock = file::lock_briefly(&self.folder.join("day.lock"))?;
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
        let paths = file::list(&self.folder, "pushed").into_iter();
        let with_content = |path: PathBuf| Some((path.clone(), file::read_cache(&path)?));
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
        file::lock(&self.folder.join("queue.lock"), Duration::MAX, &Silent)
    }
}
