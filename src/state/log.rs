//! The whole journal as a stream, for whatever tells of the past.

use std::fs::File;
use std::io::{BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::file;
use super::journal::{Entry, JOURNAL, READABLE_VERSIONS, is_newer};
use crate::error::{Context, Result};
use crate::gate::{Event, Work};

/// Events that happened together.
pub struct Logged {
    pub time: SystemTime,
    /// The same for all that one command wrote. An earlier release did not record it.
    pub run: Option<String>,
    /// Has the branch's name.
    pub work: Work,
    pub events: Vec<Event>,
}

/// Oldest first. It takes no lock, and ends after an error.
pub struct Entries {
    /// How many torn or damaged lines have been passed over so far.
    pub unreadable: usize,
    path: PathBuf,
    reader: Option<BufReader<File>>,
}

impl Entries {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(JOURNAL);
        let reader = match File::open(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => None,
            opened => {
                let file = opened.context(format_args!("cannot read {}", path.display()))?;
                Some(BufReader::new(file))
            }
        };
        Ok(Self {
            unreadable: 0,
            path,
            reader,
        })
    }

    fn read_next(&mut self) -> Result<Option<Logged>> {
        let Some(reader) = &mut self.reader else {
            return Ok(None);
        };
        let mut line = Vec::new();
        loop {
            line.clear();
            let length = reader
                .read_until(b'\n', &mut line)
                .context(format_args!("cannot read {}", self.path.display()))?;
            if length == 0 {
                return Ok(None);
            }
            if let Some(logged) = parse(&line) {
                return Ok(Some(logged));
            }
            if is_newer(&line) {
                return Err(file::from_newer_release(&self.path));
            }
            if !line.trim_ascii().is_empty() {
                self.unreadable += 1;
            }
        }
    }
}

impl Iterator for Entries {
    type Item = Result<Logged>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.read_next();
        if next.is_err() {
            self.reader = None;
        }
        next.transpose()
    }
}

fn parse(line: &[u8]) -> Option<Logged> {
    // A line with no end never counted: the next writer replaces it.
    let entry: Entry = serde_json::from_slice(line.strip_suffix(b"\n")?).ok()?;
    if !READABLE_VERSIONS.contains(&entry.version) {
        return None;
    }
    Some(Logged {
        time: humantime::parse_rfc3339_weak(&entry.time).ok()?,
        run: entry.run,
        work: Work {
            branch: entry.branch,
            marks: entry.marks.into_iter().collect(),
        },
        events: entry.events,
    })
}
