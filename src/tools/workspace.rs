//! The two sides of a change as a model may see them: masked, and without secret files
//! or the shared dismissals.

use crate::git::Oid;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::RwLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::resolve::resolve;
use crate::domain::Side;
use crate::error::Result;
use crate::git::{ChangeSet, Entry, Mode, Range, Repo, Snapshot, is_dismissals_file};
use crate::secrets;
use crate::text;
use crate::tools::sandbox::Runner;

const MOST_KEPT_BYTES: usize = 256 << 20;
const ABSENT: &str = "is absent from this partial clone: its content was never downloaded.";
const LARGEST_READ: usize = 64 << 20;

pub struct Workspace<'a> {
    pub change: Arc<ChangeSet>,
    pub runner: Option<Runner>,
    sides: [Snapshot<'a>; 2],
    /// Masked text by path and blob, kept from one call to the next.
    texts: RwLock<BTreeMap<(Oid, String), Arc<str>>>,
    kept_bytes: AtomicUsize,
}

impl<'a> Workspace<'a> {
    pub fn new(repo: &'a Repo, range: &Range, change: Arc<ChangeSet>) -> Result<Self> {
        Ok(Self {
            change,
            runner: None,

            sides: [range.new_side(repo), range.old_side(repo)?],
            texts: RwLock::default(),
            kept_bytes: AtomicUsize::new(0),
        })
    }

    pub fn with_runner(self, runner: Option<Runner>) -> Self {
        Self { runner, ..self }
    }

    /// Fails if commands or scripts are allowed and no sandbox works. Only the first call tries one.
    pub fn check_sandbox(&self) -> Result<()> {
        match &self.runner {
            Some(runner) => runner.check_sandbox(),
            None => Ok(()),
        }
    }

    pub fn allowed_commands(&self) -> &[String] {
        match &self.runner {
            Some(runner) => runner.allowed(),
            None => &[],
        }
    }

    pub fn side(&self, side: Side) -> &Snapshot<'a> {
        &self.sides[side as usize]
    }

    pub fn files(&self, side: Side) -> Result<&[(String, Entry)], String> {
        self.side(side).files().map_err(|error| error.message)
    }

    /// The path that a model means by `written`, if it can mean only one.
    pub fn resolve(&self, written: &str, side: Side) -> Result<(String, Entry), String> {
        resolve(written, side, self.side(side), &self.change)
    }

    /// The real path and masked text of a file. A symlink gives its target's name, never its content.
    pub fn open(&self, written: &str, side: Side) -> Result<(String, String), String> {
        let (path, text) = self.open_shared(written, side)?;
        Ok((path, text.to_string()))
    }

    /// Like [`Self::open`], without copying the text.
    pub fn open_shared(&self, written: &str, side: Side) -> Result<(String, Arc<str>), String> {
        let mut wanted = written;
        if side == Side::Old
            && let Some(file) = self.change.file(written)
        {
            wanted = file.source_path();
        }
        let (path, entry) = self.resolve(wanted, side)?;
        let text = self.masked_text(side, &path, entry)?;
        Ok((path, text))
    }

    fn masked_text(&self, side: Side, path: &str, entry: Entry) -> Result<Arc<str>, String> {
        let refuse = |why: &str| Err(format!("{} {why}", text::quote_path(path)));
        if entry.mode == Mode::Directory {
            return refuse("is a directory. List it with Glob.");
        }
        if entry.mode == Mode::Submodule {
            return Ok(entry.submodule_text().into());
        }
        if self.is_or_was(path, secrets::is_secret_file) {
            return refuse("holds secrets and cannot be read.");
        }
        if self.is_withheld(path) {
            return refuse("is not part of the review and cannot be read.");
        }
        let key = (entry.id, path.to_owned());
        if let Some(text) = self.texts.read().ok().and_then(|it| it.get(&key).cloned()) {
            return Ok(text);
        }
        let Some(bytes) = self.local_blob(side, entry)? else {
            return refuse(ABSENT);
        };
        if bytes.len() > LARGEST_READ {
            return refuse("is too large to read.");
        }
        let Some(text) = self.change.text_of(path, &bytes) else {
            return refuse("is binary.");
        };
        let masked: Arc<str> = secrets::mask(text.trim_start_matches('\u{feff}')).into();
        if self.kept_bytes.fetch_add(masked.len(), Ordering::Relaxed) < MOST_KEPT_BYTES
            && let Ok(mut texts) = self.texts.write()
        {
            texts.insert(key, masked.clone());
        }
        Ok(masked)
    }

    pub(super) fn is_withheld(&self, path: &str) -> bool {
        self.is_or_was(path, secrets::is_secret_file) || self.is_or_was(path, is_dismissals_file)
    }

    /// A withheld file stays one when the change renames or copies it.
    fn is_or_was(&self, path: &str, is_such: fn(&str) -> bool) -> bool {
        let changed = self.change.file_now_at(path);
        is_such(path) || changed.is_some_and(|file| is_such(file.source_path()))
    }

    /// The masked text of the file at `index` in [`Self::files`], and nothing else is ever searched.
    /// Empty for what cannot be read; `None` for what a partial clone lacks.
    pub(super) fn text_at(&self, side: Side, index: usize) -> Result<Option<Arc<str>>, String> {
        let (path, entry) = &self.files(side)?[index];
        if !entry.is_file() {
            return Ok(Some(Arc::default()));
        }
        match self.masked_text(side, path, *entry) {
            Err(why) if why.ends_with(ABSENT) => Ok(None),
            text => Ok(Some(text.unwrap_or_default())),
        }
    }

    fn local_blob(&self, side: Side, entry: Entry) -> Result<Option<Vec<u8>>, String> {
        let objects = self.side(side).objects;
        objects.local_blob(entry.id).map_err(|error| error.message)
    }
}
