//! The repository's append-only journal: one JSON line for each group of events.
//!
//! A checkpoint holds the state up to some offset, so that opening does not grow with age.
//! It is only a cache: without it the journal is read from the start.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::file::{self, Content, VersionAlone, needs_writable_folder};
use super::lock::lock;
use crate::domain::Mark;
use crate::error::{Context, Error, Result};
use crate::gate::{Event, State, Work};
use crate::progress::Silent;
use crate::text::digest;

pub(super) const VERSION: u64 = 3;
/// Version 3 only adds events and fields.
pub(super) const READABLE_VERSIONS: [u64; 2] = [2, VERSION];
pub(super) const JOURNAL: &str = "journal.jsonl";
const CHECKPOINT: &str = "checkpoint.json";
/// Nobody holds the lock while a model answers.
const LOCK_WAIT: Duration = Duration::from_secs(60);
const CHECKPOINT_EVERY: u64 = 32 << 10;
const FINGERPRINT_BYTES: u64 = 512;

/// Names this process, so that the lines of one push can be told from those of another.
static RUN: LazyLock<String> =
    LazyLock::new(|| format!("{:x}-{:016x}", std::process::id(), fastrand::u64(..)));

/// One line. Its events happened together, so a kill keeps all of them or none.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub version: u64,
    pub time: String,
    #[serde(default)]
    pub run: Option<String>,
    pub branch: String,
    pub marks: Vec<Mark>,
    pub events: Vec<Event>,
}

#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    offset: u64,
    /// Of the bytes before the offset. It shows when the journal has been replaced.
    fingerprint: String,
    state: State,
}

pub struct Journal {
    pub state: State,
    /// The place of a line that cannot be read, if nobody has been told of it.
    pub new_damage: Option<String>,
    path: PathBuf,
    /// The end of the last whole line.
    end: u64,
    checkpoint_at: u64,
}

/// No other process writes while this lives.
pub struct LockedJournal {
    pub journal: Journal,
    _lock: File,
}

impl Journal {
    /// Reads without waiting or writing.
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let start = read_checkpoint(&path).unwrap_or_default();
        let mut journal = Self {
            state: start.state,
            new_damage: None,
            path,
            end: start.offset,
            checkpoint_at: start.offset,
        };
        let unreadable = format!("cannot read {}", journal.path.display());
        let mut reader = match File::open(&journal.path) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(journal),
            opened => BufReader::new(opened.context(&unreadable)?),
        };
        reader
            .seek(SeekFrom::Start(journal.end))
            .context(&unreadable)?;
        let mut line = Vec::new();
        loop {
            line.clear();
            reader.read_until(b'\n', &mut line).context(&unreadable)?;
            // A line with no end was torn by a kill, or is being written.
            if !line.ends_with(b"\n") {
                return Ok(journal);
            }
            journal.apply_line(&line)?;
        }
    }

    fn apply_line(&mut self, line: &[u8]) -> Result<()> {
        let start = self.end;
        self.end += line.len() as u64;
        match serde_json::from_slice::<Entry>(line) {
            Ok(entry) if READABLE_VERSIONS.contains(&entry.version) => self.apply(entry),
            _ if line.trim_ascii().is_empty() => {}
            _ if is_newer(line) => return Err(file::from_newer_release(&self.path)),
            _ => self.new_damage = Some(format!("{}, at byte {start}", self.path.display())),
        }
        Ok(())
    }

    fn apply(&mut self, entry: Entry) {
        let work = Work {
            branch: entry.branch,
            marks: entry.marks.into_iter().collect(),
        };
        for event in entry.events {
            if matches!(event, Event::Damaged(_)) {
                self.new_damage = None;
            }
            self.state.apply(&work, event);
        }
    }
}

impl LockedJournal {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let lock = lock(&folder.join("journal.lock"), LOCK_WAIT, &Silent)?;
        Ok(Self {
            journal: Journal::read(folder)?,
            _lock: lock,
        })
    }

    pub fn record(&mut self, work: &Work, events: &[Event]) -> Result<()> {
        let entry = Entry {
            version: VERSION,
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            run: Some(RUN.clone()),
            branch: work.branch.clone(),
            marks: work.marks.iter().cloned().collect(),
            events: events.to_vec(),
        };
        let mut line = serde_json::to_vec(&entry).context("cannot encode the state")?;
        line.push(b'\n');
        let path = &self.journal.path;
        let must_last = events.iter().any(Event::must_last);
        append(path, self.journal.end, &line, must_last)
            .context(format_args!("cannot write {}", path.display()))
            .map_err(needs_writable_folder)?;
        self.journal.end += line.len() as u64;
        self.journal.apply(entry);
        Ok(())
    }

    /// Writes a checkpoint if one is due. `is_gone` tells marks whose commits no longer exist.
    pub(super) fn checkpoint(&mut self, is_gone: impl Fn(&[Mark]) -> bool) -> Result<()> {
        let journal = &mut self.journal;
        if journal.end - journal.checkpoint_at < CHECKPOINT_EVERY {
            return Ok(());
        }
        journal.state.forget(is_gone);
        let fingerprint = fingerprint(&journal.path, journal.end)
            .ok_or_else(|| Error::new(format!("cannot read {}", journal.path.display())))?;
        let checkpoint = Checkpoint {
            offset: journal.end,
            fingerprint,
            state: journal.state.clone(),
        };
        file::write_cache(&journal.path.with_file_name(CHECKPOINT), &checkpoint)
    }
}

/// Writes at `end`, over any torn line.
fn append(path: &Path, end: u64, line: &[u8], must_last: bool) -> std::io::Result<()> {
    let mut options = File::options();
    let mut file = options
        .create(true)
        .truncate(false)
        .write(true)
        .open(path)?;
    file.set_len(end)?;
    file.seek(SeekFrom::Start(end))?;
    file.write_all(line)?;
    if must_last {
        file.sync_data()?;
    }
    Ok(())
}

pub(super) fn is_newer(line: &[u8]) -> bool {
    serde_json::from_slice(line).is_ok_and(|VersionAlone { version }| version > VERSION)
}

fn read_checkpoint(journal: &Path) -> Option<Checkpoint> {
    let Ok(Content::Found(checkpoint)) =
        file::read::<Checkpoint>(&journal.with_file_name(CHECKPOINT))
    else {
        return None;
    };
    if fingerprint(journal, checkpoint.offset)? != checkpoint.fingerprint {
        return None;
    }
    Some(checkpoint)
}

fn fingerprint(journal: &Path, end: u64) -> Option<String> {
    let length = end.min(FINGERPRINT_BYTES);
    let mut bytes = vec![0; length as usize];
    let mut file = File::open(journal).ok()?;
    file.seek(SeekFrom::Start(end - length)).ok()?;
    file.read_exact(&mut bytes).ok()?;
    Some(digest::of([bytes]))
}
