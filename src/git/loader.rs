//! Turns one changed path into a [`FileChange`]: masked hunks, or the reason why it is skipped.

use std::borrow::Cow;
use std::sync::atomic::{AtomicUsize, Ordering};

use git2::{Blob, Repository};
use ignore::gitignore::Gitignore;

use super::attributes::Attributes;
use super::entry::{Entry, Mode};
use super::file_change::FileChange;
use super::hunks::{self, LONGEST_LINE, Sign};
use super::notebook;
use super::repo::Repo;
use super::skip::{self, Skip};
use super::tree_diff::Delta;
use crate::error::{Error, Kind, Result};
use crate::secrets;
use crate::system::parallel;
use crate::text;
use crate::text::digest::Digest;

/// A blob past this size is judged by its first bytes before it is loaded.
const HUGE_BLOB: usize = 16 << 20;
/// Enough of a deleted file to tell what it was; the rest can be read with the tools.
const DELETED_LINES_SHOWN: usize = 60;

pub struct ChangeRules<'a> {
    pub ignore: &'a Gitignore,
    pub max_diff_bytes: usize,
}

pub struct Loader<'a> {
    repo: &'a Repo,
    rules: &'a ChangeRules<'a>,
    attributes: &'a Attributes,
    loaded_bytes: AtomicUsize,
}

/// One version of a changed file.
enum Content<'b> {
    Absent,
    Binary,
    Text(Cow<'b, str>),
}

impl<'b> Content<'b> {
    fn of(path: &str, blob: Option<&'b Blob>, attributes: &Attributes) -> Self {
        match blob {
            Some(blob) => attributes
                .decode(path, blob.content())
                .map_or(Self::Binary, Self::Text),
            None => Self::Absent,
        }
    }

    fn text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Absent | Self::Binary => None,
        }
    }
}

impl<'a> Loader<'a> {
    pub fn new(repo: &'a Repo, rules: &'a ChangeRules<'a>, attributes: &'a Attributes) -> Self {
        Self {
            repo,
            rules,
            attributes,
            loaded_bytes: AtomicUsize::new(0),
        }
    }

    pub fn is_over_limit(&self) -> bool {
        self.loaded_bytes.load(Ordering::Relaxed) > self.rules.max_diff_bytes
    }

    /// `left_out` is a reason to skip the file that does not lie in the file itself.
    pub fn load(&self, delta: &Delta, left_out: Option<Skip>) -> Result<FileChange> {
        let mut file = FileChange {
            path: delta.path.clone(),
            old_path: delta.old_path.clone(),
            is_copy: delta.is_copy,
            old: delta.old,
            new: delta.new,
            ..FileChange::default()
        };
        file.skip = self.skip_by_path(&file).or(left_out);
        let mut hunks_digest = None;
        // Not even the secret scan reads other people's files.
        let is_yours = left_out != Some(Skip::OtherPeoples);
        if is_yours && !has_same_content(&file) && !self.is_over_limit() {
            hunks_digest = self.read_content(&mut file)?;
        }
        file.digest = file_digest(&file, hunks_digest);
        Ok(file)
    }

    fn skip_by_path(&self, file: &FileChange) -> Option<Skip> {
        if secrets::is_secret_file(&file.path) || secrets::is_secret_file(file.source_path()) {
            return Some(Skip::Secrets);
        }
        if skip::is_dismissals_file(&file.path) || skip::is_dismissals_file(file.source_path()) {
            return Some(Skip::Dismissals);
        }
        if file
            .old
            .iter()
            .chain(&file.new)
            .all(|entry| entry.mode == Mode::Submodule)
        {
            return Some(Skip::Submodule);
        }
        // A rename is skipped only if both names are, so that it cannot hide a file's removal.
        if let Some(old_path) = &file.old_path
            && self.reason_to_skip(old_path).is_none()
        {
            return None;
        }
        self.reason_to_skip(&file.path)
    }

    fn reason_to_skip(&self, path: &str) -> Option<Skip> {
        let matched = self.rules.ignore.matched_path_or_any_parents(path, false);
        if matched.is_ignore() {
            return Some(Skip::Ignored);
        }
        skip::by_name(path).or_else(|| self.attributes.skip(path))
    }

    fn size(&self, entry: Option<Entry>) -> Result<usize> {
        match entry {
            Some(entry) if entry.mode != Mode::Submodule => self.repo.objects().blob_size(entry.id),
            _ => Ok(0),
        }
    }

    /// Fills in the hunks and the leaks. Returns the digest of the hunks, if the file is shown.
    fn read_content(&self, file: &mut FileChange) -> Result<Option<Digest>> {
        let old_size = self.size(file.old)?;
        let new_size = self.size(file.new)?;
        if old_size.max(new_size) > HUGE_BLOB && !self.is_worth_loading(file, old_size, new_size)? {
            return Ok(None);
        }
        self.repo.database.read(|reader| {
            let old = find_blob(reader, file.old)?;
            let new = find_blob(reader, file.new)?;
            self.compare(file, [old.as_ref(), new.as_ref()])
        })
    }

    fn compare(&self, file: &mut FileChange, blobs: [Option<&Blob>; 2]) -> Result<Option<Digest>> {
        let [old_blob, new_blob] = blobs;
        let old = Content::of(file.source_path(), old_blob, self.attributes);
        let new = Content::of(&file.path, new_blob, self.attributes);
        // A binary file that becomes text is shown, as if it had been empty.
        let is_binary = matches!(
            (&old, &new),
            (_, Content::Binary) | (Content::Binary, Content::Absent)
        );
        if is_binary {
            if file.skip.is_none() && old.text().is_some() {
                let path = &file.path;
                let warning = format!("{path} was text and is now binary, so it was not reviewed");
                file.warning = Some(warning);
            }
            file.skip = file.skip.or(Some(Skip::Binary));
            return Ok(None);
        }
        let old_text = old.text().unwrap_or_default();
        let new_text = new.text().unwrap_or_default();
        if file.skip.is_none() {
            let old_version = file.old.and(Some(old_text));
            file.skip = skip::by_content(&file.path, old_version, new.text());
        }
        if file.skip.is_some() {
            file.leaks = secrets::added_leaks(&file.path, old_text, new_text);
            return Ok(None);
        }
        self.add_hunks(file, old_text, new_text, blobs).map(Some)
    }

    /// For a huge file. When the answer is no, the file or the byte count records why.
    fn is_worth_loading(
        &self,
        file: &mut FileChange,
        old_size: usize,
        new_size: usize,
    ) -> Result<bool> {
        if file.skip.is_some() {
            return Ok(false);
        }
        if let Some(entry) = file.new.or(file.old)
            && text::is_binary(&self.repo.objects().blob_start(entry.id)?)
        {
            file.skip = Some(Skip::Binary);
            return Ok(false);
        }
        if file.new.is_none() {
            let size = text::size(old_size);
            file.remarks.push(format!("{size} not shown"));
            file.left_out = Some("deleted; all its lines".to_owned());
            return Ok(false);
        }
        let growth = new_size.saturating_sub(old_size);
        if growth > self.rules.max_diff_bytes {
            self.loaded_bytes.fetch_add(growth, Ordering::Relaxed);
        }
        Ok(!self.is_over_limit())
    }

    fn add_hunks(
        &self,
        file: &mut FileChange,
        old: &str,
        new: &str,
        blobs: [Option<&Blob>; 2],
    ) -> Result<Digest> {
        let remark = invisible_edit(old, new);
        let as_notebook = |text: &str| notebook::without_outputs(&file.path, text);
        let (old_sources, new_sources) = (as_notebook(old), as_notebook(new));
        let is_notebook = old_sources.is_some() || new_sources.is_some();
        let mut sides = [
            old_sources.map_or(old.into(), Cow::Owned),
            new_sources.map_or(new.into(), Cow::Owned),
        ];
        // The remark says it once, in place of every line.
        if remark.is_some_and(|it| it.starts_with("line ends")) {
            sides = sides.map(|text| text.replace("\r\n", "\n").into());
        }
        let mut diff = hunks::diff(&sides[0], &sides[1], blobs)?;
        if matches!(sides[0], Cow::Owned(_)) {
            diff.digest.add(remark.unwrap_or_default());
        }
        file.hunks = diff.hunks;
        if is_notebook {
            notebook::drop_emptied_lines(&mut file.hunks);
            file.left_out = Some("its outputs".to_owned());
            if file.hunks.is_empty() && file.old_path.is_none() {
                file.skip = Some(Skip::NotebookOutputs);
            }
        }
        file.added = count_lines(file, Sign::Added);
        file.removed = count_lines(file, Sign::Removed);
        if diff.masked_added_line || is_notebook {
            file.leaks = secrets::added_leaks(&file.path, old, new);
        }
        if diff.cut_lines > 0 {
            let lines = text::count(diff.cut_lines, "very long line");
            file.left_out = Some(format!("{lines}, past byte {LONGEST_LINE}"));
        }
        if file.new.is_none()
            && file.removed > DELETED_LINES_SHOWN
            && let [hunk] = file.hunks.as_mut_slice()
        {
            hunk.lines.truncate(DELETED_LINES_SHOWN);
            file.left_out = Some(format!(
                "deleted; its lines past line {DELETED_LINES_SHOWN}"
            ));
            file.remarks.push(format!(
                "first {DELETED_LINES_SHOWN} of {} lines; `git show main:PATH` has all",
                file.removed
            ));
        }
        file.remarks.extend(remark.map(String::from));
        self.loaded_bytes
            .fetch_add(file.diff_bytes(), Ordering::Relaxed);
        Ok(diff.digest)
    }

    pub fn over_limit_error(&self, files: &[FileChange]) -> Error {
        let shown: Vec<_> = files.iter().filter(|file| file.skip.is_none()).collect();
        let mut sizes = parallel::map(&shown, parallel::cores_for(shown.len()), |file| {
            (self.estimated_diff_bytes(file), &file.path)
        });
        sizes.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
        let largest: Vec<_> = sizes
            .iter()
            .take(5)
            .map(|(size, path)| format!("{path} ({})", text::size(*size)))
            .collect();
        let limit = text::size(self.rules.max_diff_bytes);
        Error::new(format!(
            "the diff is larger than the limit of {limit}; the largest files are {}",
            largest.join(", ")
        ))
        .hint("Leave files out with `ignore`, or raise `max_diff_bytes`. For a long-lived branch, name a \
             nearer base with `base` or `git config branch.NAME.diffReviewBase REV`.")
        .kind(Kind::DiffTooLarge)
    }

    /// A file that was never loaded is measured by how much it grew.
    fn estimated_diff_bytes(&self, file: &FileChange) -> usize {
        if !file.hunks.is_empty() {
            return file.diff_bytes();
        }
        if file.old == file.new {
            return 0;
        }
        let old_size = self.size(file.old).unwrap_or(0);
        let new_size = self.size(file.new).unwrap_or(0);
        new_size.saturating_sub(old_size)
    }
}

fn has_same_content(file: &FileChange) -> bool {
    file.old.map(|entry| entry.id) == file.new.map(|entry| entry.id)
}

/// Stored change ids are made of these digests, so what goes into one must never change.
fn file_digest(file: &FileChange, hunks_digest: Option<Digest>) -> String {
    let mut digest = hunks_digest.unwrap_or_else(|| {
        let new_id = match file.new {
            Some(entry) if !has_same_content(file) => entry.id.to_string(),
            _ => String::new(),
        };
        let mut digest = Digest::default();
        digest.add(new_id);
        digest
    });
    let modes = [file.old, file.new].map(|entry| entry.map(|entry| entry.mode as u8));
    digest
        .add(&file.path)
        .add(file.source_path())
        .add([u8::from(file.is_copy)])
        .add(format!("{modes:?}"))
        .finish()
}

fn find_blob(reader: &Repository, entry: Option<Entry>) -> Result<Option<Blob<'_>>> {
    match entry {
        Some(entry) if entry.mode != Mode::Submodule => Ok(Some(reader.find_blob(entry.id)?)),
        _ => Ok(None),
    }
}

fn count_lines(file: &FileChange, sign: Sign) -> usize {
    file.lines().filter(|line| line.sign == sign).count()
}

/// Describes an edit that leaves the old and the new lines looking alike.
fn invisible_edit(old: &str, new: &str) -> Option<&'static str> {
    if old.is_empty() || new.is_empty() {
        return None;
    }
    let has_crlf = |text: &str| {
        text.split_once('\n')
            .is_some_and(|(line, _)| line.ends_with('\r'))
    };
    let has_mark = |text: &str| text.starts_with('\u{feff}');
    if !has_crlf(old) && has_crlf(new) && old.contains('\n') {
        Some("line ends changed from LF to CRLF")
    } else if has_crlf(old) && !has_crlf(new) && new.contains('\n') {
        Some("line ends changed from CRLF to LF")
    } else if has_mark(old) != has_mark(new) {
        Some("byte order mark added or removed")
    } else if old.ends_with('\n') != new.ends_with('\n') {
        Some("final newline added or removed")
    } else if old == new {
        Some("only the text encoding changed")
    } else {
        None
    }
}
