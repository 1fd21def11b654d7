//! The two sides of a change as a model may see them: masked, and without secret files
//! or the shared dismissals.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, RwLock};

use super::sandbox::Runner;
use crate::domain::Side;
use crate::error::Result;
use crate::git::{
    ChangeSet, Entry, Mode, Oid, Range, Repo, Snapshot, is_dismissals_file, normalize,
};
use crate::secrets;
use crate::text::quote_path;

const MOST_CACHED_BYTES: usize = 256 << 20;
const LARGEST_READ: usize = 64 << 20;
const ABSENT: &str = "is absent from this partial clone: its content was never downloaded.";

/// A path and what a commit has there.
pub type File = (String, Entry);

/// A file's text, which is masked when it is first needed.
struct Text {
    plain: Arc<str>,
    masked: std::sync::OnceLock<Arc<str>>,
}

impl Text {
    fn new(plain: &str) -> Arc<Self> {
        Arc::new(Self {
            plain: plain.into(),
            masked: Default::default(),
        })
    }

    fn masked(&self) -> Arc<str> {
        let mask = || match secrets::mask(&self.plain) {
            std::borrow::Cow::Borrowed(_) => self.plain.clone(),
            std::borrow::Cow::Owned(masked) => masked.into(),
        };
        self.masked.get_or_init(mask).clone()
    }
}

pub struct Workspace<'a> {
    pub change: Arc<ChangeSet>,
    pub runner: Option<Runner>,
    sides: [Snapshot<'a>; 2],
    /// Masked text by blob and path, kept from one call to the next.
    cache: RwLock<BTreeMap<(Oid, String), Arc<Text>>>,
    cached_bytes: AtomicUsize,
}

impl<'a> Workspace<'a> {
    pub fn new(repo: &'a Repo, range: &Range, change: Arc<ChangeSet>) -> Result<Self> {
        Ok(Self {
            change,
            runner: None,
            sides: [range.new_side(repo), range.old_side(repo)?],
            cache: RwLock::default(),
            cached_bytes: AtomicUsize::new(0),
        })
    }

    pub fn with_runner(self, runner: Option<Runner>) -> Self {
        Self { runner, ..self }
    }

    /// Fails if commands or scripts are allowed and no sandbox works. Only the first call tries one.
    pub fn check_sandbox(&self) -> Result<()> {
        self.runner.as_ref().map_or(Ok(()), Runner::check_sandbox)
    }

    pub fn allowed_commands(&self) -> &[String] {
        self.runner.as_ref().map_or(&[], Runner::allowed)
    }

    pub fn side(&self, side: Side) -> &Snapshot<'a> {
        &self.sides[side as usize]
    }

    pub(super) fn files(&self, side: Side) -> Result<&[File], String> {
        self.side(side).files().map_err(|error| error.message)
    }

    /// The file or folder that a model means by `written`, if it can mean only one.
    pub(super) fn resolve(&self, written: &str, side: Side) -> Result<File, String> {
        let existing = |path: &str| Some((path.to_owned(), self.side(side).entry(path).ok()??));
        if normalize(written).as_deref() == Some(written)
            && let Some(found) = existing(written)
        {
            return Ok(found);
        }

        let missing = || {
            let path = quote_path(written);
            format!("{path} does not exist in this repository. Find paths with Glob.")
        };
        let unquoted = written.trim().trim_matches(['"', '\'', '`']);
        let tidy = unquoted.replace('\\', "/");
        let path = normalize(&tidy).ok_or_else(missing)?;

        // Models put an invented root, or a diff's `a/` or `b/`, before the path.
        let mut readings = vec![path.as_str()];
        if tidy.starts_with('/') || tidy.get(1..3) == Some(":/") {
            readings.extend(path.match_indices('/').map(|(at, _)| &path[at + 1..]));
        } else if let Some(("a" | "b", rest)) = path.split_once('/') {
            readings.push(rest);
        }
        if let Some(found) = readings.into_iter().find_map(existing) {
            return Ok(found);
        }

        // Else it is the end of a path, perhaps in the wrong case. Changed files come first.
        let ending = format!("/{}", path.to_lowercase());
        let fits = |known: &&String| {
            format!("/{}", known.to_lowercase()).ends_with(&ending) || quote_path(known) == written
        };
        let changed_paths = self.change.files.iter().map(|file| &file.path);
        let mut candidates: Vec<_> = changed_paths.filter(fits).collect();
        if candidates.is_empty() {
            let all_paths = self.files(side)?.iter().map(|(path, _)| path);
            candidates = all_paths.filter(fits).take(2).collect();
        }
        match candidates.as_slice() {
            [] => Err(missing()),
            [only] => existing(only).ok_or_else(|| only_on_other_side(only, side)),
            [first, second, ..] => Err(format!(
                "{written} could be {first} or {second}. Give the full path."
            )),
        }
    }

    /// The real path and masked text of a file. A symlink gives its target's name, never its content.
    pub fn open(&self, written: &str, side: Side) -> Result<(String, String), String> {
        let (path, text) = self.open_shared(written, side)?;
        Ok((path, text.to_string()))
    }

    /// Like [`Self::open`], without copying the text.
    pub fn open_shared(&self, written: &str, side: Side) -> Result<(String, Arc<str>), String> {
        let wanted = match self.change.file(written) {
            Some(file) if side == Side::Old => file.source_path(),
            _ => written,
        };
        let (path, entry) = self.resolve(wanted, side)?;
        let text = self.text(side, &path, entry)?.masked();
        Ok((path, text))
    }

    /// Searches see only this masked text, so that none can confirm a guess at a secret.
    /// Empty for what cannot be read; `None` for what a partial clone lacks.
    /// Masking is slow, so a file that lacks the `required` text counts as empty too.
    pub(super) fn searchable_text(&self, (path, entry): &File, required: &str) -> Option<Arc<str>> {
        if !entry.is_file() {
            return Some(Arc::default());
        }
        match self.text(Side::New, path, *entry) {
            Err(why) if why.ends_with(ABSENT) => None,
            Ok(text)
                if memchr::memmem::find(text.plain.as_bytes(), required.as_bytes()).is_some() =>
            {
                Some(text.masked())
            }
            _ => Some(Arc::default()),
        }
    }

    fn text(&self, side: Side, path: &str, entry: Entry) -> Result<Arc<Text>, String> {
        let refuse = |why: &str| Err(format!("{} {why}", quote_path(path)));
        match entry.mode {
            Mode::Directory => return refuse("is a directory. List it with Glob."),
            Mode::Submodule => return Ok(Text::new(&entry.submodule_text())),
            _ => {}
        }
        if let Some(why) = self.why_withheld(path) {
            return refuse(why);
        }
        let key = (entry.id, path.to_owned());
        if let Some(text) = self.cache.read().ok().and_then(|it| it.get(&key).cloned()) {
            return Ok(text);
        }

        let blob = self.side(side).objects.local_blob(entry.id);
        let Some(bytes) = blob.map_err(|error| error.message)? else {
            return refuse(ABSENT);
        };
        if bytes.len() > LARGEST_READ {
            return refuse("is too large to read.");
        }
        let Some(text) = self.change.text_of(path, &bytes) else {
            return refuse("is binary.");
        };

        let text = Text::new(text.trim_start_matches('\u{feff}'));
        if self
            .cached_bytes
            .fetch_add(text.plain.len(), Ordering::Relaxed)
            < MOST_CACHED_BYTES
            && let Ok(mut cache) = self.cache.write()
        {
            cache.insert(key, text.clone());
        }
        Ok(text)
    }

    /// Why no tool may see this file. That holds even when the change renames or copies it.
    pub(super) fn why_withheld(&self, path: &str) -> Option<&'static str> {
        let changed = self.change.file_now_at(path);
        let mut names = std::iter::once(path).chain(changed.map(|file| file.source_path()));
        if names.clone().any(secrets::is_secret_file) {
            return Some("holds secrets and cannot be read.");
        }
        let is_dismissals = names.any(is_dismissals_file);
        is_dismissals.then_some("is not part of the review and cannot be read.")
    }
}

fn only_on_other_side(path: &str, side: Side) -> String {
    match side {
        Side::New => {
            format!("{path} is deleted by this change. `git show main:{path}` has the old version.")
        }
        Side::Old => format!("{path} is new in this change."),
    }
}
