//! The repository's append-only journal: one JSON line for each group of events.
//!
//! A checkpoint holds the state up to some offset, so that opening does not grow with age.
//! It is only a cache: without it the journal is read from the start.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::file;
use crate::domain::Mark;
use crate::error::{Context, Result};
use crate::gate::{Event, State, Work};
use crate::text::digest;

/// Version 2 is read too, since version 3 only adds events and fields.
const VERSION: u64 = 3;
const CHECKPOINT: &str = "checkpoint.json";
const CHECKPOINT_EVERY: u64 = 32 << 10;

/// Names this process, so that the lines of one push can be told from those of another.
static RUN: LazyLock<String> =
    LazyLock::new(|| format!("{:x}-{:016x}", std::process::id(), fastrand::u64(..)));

/// An [`Entry`] as it is stored.
#[derive(Serialize, Deserialize)]
struct Line {
    version: u64,
    time: String,
    run: Option<String>,
    branch: String,
    marks: Vec<Mark>,
    events: Vec<Event>,
}

/// Events that happened together. They share a line, so a kill keeps all of them or none.
pub struct Entry {
    pub time: SystemTime,
    /// The same for all that one command wrote. An earlier release did not record it.
    pub run: Option<String>,
    pub work: Work,
    pub events: Vec<Event>,
}

impl Entry {
    fn parse(bytes: &[u8]) -> Option<Self> {
        let line: Line = serde_json::from_slice(bytes).ok()?;
        (2..=VERSION).contains(&line.version).then_some(Self {
            time: humantime::parse_rfc3339_weak(&line.time).ok()?,
            run: line.run,
            work: Work {
                branch: line.branch,
                marks: line.marks.into_iter().collect(),
            },
            events: line.events,
        })
    }
}

/// The journal's entries, oldest first. It takes no lock, and ends after an error.
pub struct Entries {
    /// How many torn or damaged lines have been passed over so far.
    pub unreadable: usize,
    /// Where the last damaged one starts.
    damage_at: Option<u64>,
    /// The end of the last whole line that was read.
    end: u64,
    path: PathBuf,
    reader: Option<BufReader<File>>,
}

impl Entries {
    pub(super) fn open(path: &Path, offset: u64) -> Result<Self> {
        let reader = match open_at(path, offset) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            opened => Some(opened.context(format_args!("cannot read {}", path.display()))?),
        };
        Ok(Self {
            unreadable: 0,
            damage_at: None,
            end: offset,
            path: path.to_owned(),
            reader: reader.map(BufReader::new),
        })
    }

    fn read_next(&mut self) -> Result<Option<Entry>> {
        while let Some(mut reader) = self.reader.take() {
            let mut line = Vec::new();
            let read = reader.read_until(b'\n', &mut line);
            read.context(format_args!("cannot read {}", self.path.display()))?;
            let is_blank = line.trim_ascii().is_empty();
            // A line with no end was torn by a kill, or is being written. It never counts.
            if !line.ends_with(b"\n") {
                self.unreadable += usize::from(!is_blank);
                break;
            }

            let start = self.end;
            self.end += line.len() as u64;
            let entry = Entry::parse(&line);
            if entry.is_none() && file::is_newer_than(VERSION, &line) {
                return Err(file::from_newer_release(&self.path));
            }
            self.reader = Some(reader);
            if entry.is_some() {
                return Ok(entry);
            }
            if !is_blank {
                self.unreadable += 1;
                self.damage_at = Some(start);
            }
        }
        Ok(None)
    }
}

impl Iterator for Entries {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_next().transpose()
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Checkpoint {
    offset: u64,
    /// Of the bytes before the offset. It shows when the journal has been replaced.
    fingerprint: String,
    state: State,
}

/// What the journal adds up to.
pub struct Journal {
    pub state: State,
    /// The place of a line that cannot be read, unless a review has reported it.
    pub new_damage: Option<String>,
    path: PathBuf,
    /// The end of the last whole line.
    end: u64,
    checkpoint_at: u64,
}

impl Journal {
    /// Reads without waiting or writing.
    pub(super) fn read(path: &Path) -> Result<Self> {
        let start = file::read_cache::<Checkpoint>(&path.with_file_name(CHECKPOINT))
            .filter(|it| fingerprint(path, it.offset).is_ok_and(|now| now == it.fingerprint))
            .unwrap_or_default();
        let mut state = start.state;
        let mut entries = Entries::open(path, start.offset)?;
        while let Some(entry) = entries.read_next()? {
            for event in entry.events {
                if matches!(event, Event::Damaged(_)) {
                    entries.damage_at = None;
                }
                state.apply(&entry.work, event);
            }
        }
        let place = |offset| format!("{}, at byte {offset}", path.display());
        Ok(Self {
            state,
            new_damage: entries.damage_at.map(place),
            path: entries.path,
            end: entries.end,
            checkpoint_at: start.offset,
        })
    }
}

/// No other process writes while this lives.
pub struct LockedJournal {
    pub journal: Journal,
    _lock: File,
}

impl LockedJournal {
    pub(super) fn open(path: &Path) -> Result<Self> {
        let _lock = file::lock_briefly(&path.with_extension("lock"))?;
        let journal = Journal::read(path)?;
        Ok(Self { journal, _lock })
    }

    pub fn record(&mut self, work: &Work, events: &[Event]) -> Result<()> {
        let line = Line {
            version: VERSION,
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            run: Some(RUN.clone()),
            branch: work.branch.clone(),
            marks: work.marks.iter().cloned().collect(),
            events: events.to_vec(),
        };
        let mut bytes = serde_json::to_vec(&line).context("cannot encode the state")?;
        bytes.push(b'\n');

        let journal = &mut self.journal;
        let must_last = events.iter().any(Event::must_last);
        append(&journal.path, journal.end, &bytes, must_last)
            .context(format_args!("cannot write {}", journal.path.display()))
            .map_err(file::needs_writable_folder)?;
        journal.end += bytes.len() as u64;
        for event in line.events {
            journal.state.apply(work, event);
        }
        Ok(())
    }

    /// Writes a checkpoint if one is due. `is_gone` says whether the marks' commits no longer exist.
    pub(super) fn checkpoint(&mut self, is_gone: impl Fn(&[Mark]) -> bool) -> Result<()> {
        let journal = &mut self.journal;
        if journal.end - journal.checkpoint_at < CHECKPOINT_EVERY {
            return Ok(());
        }
        journal.state.forget(is_gone);
        let checkpoint = Checkpoint {
            offset: journal.end,
            fingerprint: fingerprint(&journal.path, journal.end)
                .context(format_args!("cannot read {}", journal.path.display()))?,
            state: journal.state.clone(),
        };
        file::write_cache(&journal.path.with_file_name(CHECKPOINT), &checkpoint)
    }
}

/// Writes at `end`, over any torn line.
fn append(path: &Path, end: u64, line: &[u8], must_last: bool) -> std::io::Result<()> {
    let mut options = File::options();
    options.create(true).truncate(false).write(true);
    let mut file = options.open(path)?;
    file.set_len(end)?;
    file.seek(SeekFrom::Start(end))?;
    file.write_all(line)?;
    if must_last {
        file.sync_data()?;
    }
    Ok(())
}

/// A digest of the last bytes before `end`.
fn fingerprint(path: &Path, end: u64) -> std::io::Result<String> {
    let length = end.min(512);
    let mut bytes = vec![0; length as usize];
    open_at(path, end - length)?.read_exact(&mut bytes)?;
    Ok(digest::of([bytes]))
}

fn open_at(path: &Path, offset: u64) -> std::io::Result<File> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    Ok(file)
}
