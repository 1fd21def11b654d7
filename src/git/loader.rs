//! Fills in one [`FileChange`]: its masked hunks, or the reason why it is skipped.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use git2::{Blob, Oid};
use ignore::gitignore::Gitignore;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::file_change::{FileChange, Hunk, LONGEST_LINE, Sign, diff_lines};
use super::repo::Repo;
use super::skip::{self, Attributes, Skip};
use super::snapshot::{Entry, Mode};
use crate::error::{Error, Kind, Result};
use crate::secrets;
use crate::system::parallel;
use crate::text::{self, digest::Digest};

/// A larger blob is loaded only if its first bytes are text.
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
    pub attributes: Attributes,
    loaded_bytes: AtomicUsize,
}

impl<'a> Loader<'a> {
    pub fn new(repo: &'a Repo, rules: &'a ChangeRules<'a>, attributes: Attributes) -> Self {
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

    /// `file` may come with a reason to skip it that does not lie in the file itself.
    pub fn load(&self, mut file: FileChange) -> Result<FileChange> {
        // Not even the secret scan reads other people's files.
        let is_yours = file.skip != Some(Skip::OtherPeoples);
        let is_edited = file.old.map(|it| it.id) != file.new.map(|it| it.id);
        file.skip = self.skip_by_paths(&file).or(file.skip);
        let mut hunks_digest = None;
        if is_yours && is_edited && !self.is_over_limit() && self.is_worth_reading(&mut file)? {
            hunks_digest = self.repo.database.read(|reader| {
                let find = |entry| blob_id(entry).map(|id| reader.find_blob(id)).transpose();
                let (old, new) = (find(file.old)?, find(file.new)?);
                self.compare(&mut file, [old.as_ref(), new.as_ref()])
            })?;
        }

        // Stored change ids are made of these digests, so what goes into one must never change.
        let mut digest = hunks_digest.clone().unwrap_or_default();
        if hunks_digest.is_none() {
            let new = file.new.filter(|_| is_edited);
            digest.add(new.map(|it| it.id.to_string()).unwrap_or_default());
        }
        let modes = [file.old, file.new].map(|entry| entry.map(|entry| entry.mode as u8));
        digest.add(&file.path).add(file.source_path());
        digest
            .add([u8::from(file.is_copy)])
            .add(format!("{modes:?}"));
        file.digest = digest.finish();
        Ok(file)
    }

    fn skip_by_paths(&self, file: &FileChange) -> Option<Skip> {
        if file.paths().any(secrets::is_secret_file) {
            return Some(Skip::Secrets);
        }
        if file.paths().any(skip::is_dismissals_file) {
            return Some(Skip::Dismissals);
        }
        if blob_id(file.old).or(blob_id(file.new)).is_none() {
            return Some(Skip::Submodule);
        }
        // A rename is skipped only if both names are, so that it cannot hide a file's removal.
        if let Some(old_path) = &file.old_path {
            self.skip_by_path(old_path)?;
        }
        self.skip_by_path(&file.path)
    }

    fn skip_by_path(&self, path: &str) -> Option<Skip> {
        let matched = self.rules.ignore.matched_path_or_any_parents(path, false);
        if matched.is_ignore() {
            return Some(Skip::Ignored);
        }
        skip::by_name(path).or_else(|| self.attributes.skip(path))
    }

    /// Of the old and the new version. A partial clone downloads them here.
    fn sizes(&self, file: &FileChange) -> Result<(usize, usize)> {
        let size = |entry| blob_id(entry).map_or(Ok(0), |id| self.repo.objects().blob_size(id));
        Ok((size(file.old)?, size(file.new)?))
    }

    /// Only a huge file may not be. The file or the byte count then records why.
    fn is_worth_reading(&self, file: &mut FileChange) -> Result<bool> {
        let (old_size, new_size) = self.sizes(file)?;
        if old_size.max(new_size) <= HUGE_BLOB {
            return Ok(true);
        }
        if file.skip.is_none()
            && let Some(entry) = file.new.or(file.old)
            && text::is_binary(&self.repo.objects().blob_start(entry.id)?)
        {
            file.skip = Some(Skip::Binary);
        }
        if file.skip.is_some() {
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

    /// Fills in the hunks and the leaks. Returns the digest of the hunks, if the file is shown.
    fn compare(&self, file: &mut FileChange, blobs: [Option<&Blob>; 2]) -> Result<Option<Digest>> {
        let [old_blob, new_blob] = blobs;
        let old = old_blob.and_then(|it| self.attributes.decode(file.source_path(), it.content()));
        let new = new_blob.and_then(|it| self.attributes.decode(&file.path, it.content()));

        // A binary file that becomes text is shown, as if it had been empty.
        let is_binary = new.is_none() && (new_blob.is_some() || old.is_none());
        if is_binary {
            if file.skip.is_none() && old.is_some() {
                let path = &file.path;
                let warning = format!("{path} was text and is now binary, so it was not reviewed");
                file.warning = Some(warning);
            }
            file.skip = file.skip.or(Some(Skip::Binary));
            return Ok(None);
        }

        let old_text = old.as_deref().unwrap_or_default();
        let new_text = new.as_deref().unwrap_or_default();
        if file.skip.is_none() {
            file.skip = skip::by_content(&file.path, file.old.and(Some(old_text)), new.as_deref());
        }
        if file.skip.is_some() {
            file.leaks = secrets::added_leaks(&file.path, old_text, new_text);
            return Ok(None);
        }
        let digest = add_hunks(file, old_text, new_text, blobs)?;
        let bytes = file.diff_bytes();
        self.loaded_bytes.fetch_add(bytes, Ordering::Relaxed);
        Ok(Some(digest))
    }

    pub fn over_limit_error(&self, files: &[FileChange]) -> Error {
        let shown = Vec::from_iter(files.iter().filter(|file| file.skip.is_none()));
        let mut sizes = parallel::map(&shown, parallel::cores_for(shown.len()), |file| {
            (self.estimated_diff_bytes(file), &file.path)
        });
        sizes.sort_by_key(|(size, _)| Reverse(*size));
        let describe = |&(size, path): &(usize, &String)| format!("{path} ({})", text::size(size));
        let largest = Vec::from_iter(sizes.iter().take(5).map(describe)).join(", ");

        let limit = text::size(self.rules.max_diff_bytes);
        let problem = format!(
            "the diff is larger than the limit of {limit}; the largest files are {largest}"
        );
        let hint = "Leave files out with `ignore`, or raise `max_diff_bytes`. For a long-lived \
            branch, name a nearer base with `base` or `git config branch.NAME.diffReviewBase REV`.";
        Error::new(problem).hint(hint).kind(Kind::DiffTooLarge)
    }

    /// A file that was never loaded is measured by how much it grew.
    fn estimated_diff_bytes(&self, file: &FileChange) -> usize {
        if !file.hunks.is_empty() || file.old == file.new {
            return file.diff_bytes();
        }
        let (old_size, new_size) = self.sizes(file).unwrap_or_default();
        new_size.saturating_sub(old_size)
    }
}

/// `None` for a submodule, whose id is a commit of another repository.
fn blob_id(entry: Option<Entry>) -> Option<Oid> {
    Some(entry.filter(|entry| entry.mode != Mode::Submodule)?.id)
}

fn add_hunks(
    file: &mut FileChange,
    old: &str,
    new: &str,
    blobs: [Option<&Blob>; 2],
) -> Result<Digest> {
    let remark = invisible_edit(old, new);
    let mut sides = [old, new].map(|text| without_notebook_outputs(&file.path, text.into()));
    let is_notebook = sides.iter().any(|text| matches!(text, Cow::Owned(_)));
    // The remark says it once, in place of every line.
    if remark.is_some_and(|it| it.starts_with("line ends")) {
        sides = sides.map(|text| text.replace("\r\n", "\n").into());
    }
    let mut diff = diff_lines(&sides[0], &sides[1], blobs)?;
    if matches!(sides[0], Cow::Owned(_)) {
        diff.digest.add(remark.unwrap_or_default());
    }
    file.hunks = diff.hunks;

    if is_notebook {
        drop_emptied_lines(&mut file.hunks);
        file.left_out = Some("its outputs".to_owned());
        if file.hunks.is_empty() && file.old_path.is_none() {
            file.skip = Some(Skip::NotebookOutputs);
        }
    }
    file.added = file.lines().filter(|it| it.sign == Sign::Added).count();
    file.removed = file.lines().filter(|it| it.sign == Sign::Removed).count();
    if diff.adds_masked_line || is_notebook {
        file.leaks = secrets::added_leaks(&file.path, old, new);
    }

    if diff.cut_lines > 0 {
        let lines = text::count(diff.cut_lines, "very long line");
        file.left_out = Some(format!("{lines}, past byte {LONGEST_LINE}"));
    }
    let (shown, total) = (DELETED_LINES_SHOWN, file.removed);
    if file.new.is_none()
        && total > shown
        && let [hunk] = file.hunks.as_mut_slice()
    {
        hunk.lines.truncate(shown);
        file.left_out = Some(format!("deleted; its lines past line {shown}"));
        let remark = format!("first {shown} of {total} lines; `git show main:PATH` has all");
        file.remarks.push(remark);
    }
    file.remarks.extend(remark.map(String::from));
    Ok(diff.digest)
}

/// Describes an edit that leaves the old and the new lines looking alike.
fn invisible_edit(old: &str, new: &str) -> Option<&'static str> {
    let has_crlf = |text: &str| Some(text.split_once('\n')?.0.ends_with('\r'));
    let has_mark = |text: &str| text.starts_with('\u{feff}');
    match (has_crlf(old), has_crlf(new)) {
        _ if old.is_empty() || new.is_empty() => None,
        (Some(false), Some(true)) => Some("line ends changed from LF to CRLF"),
        (Some(true), Some(false)) => Some("line ends changed from CRLF to LF"),
        _ if has_mark(old) != has_mark(new) => Some("byte order mark added or removed"),
        _ if old.ends_with('\n') != new.ends_with('\n') => Some("final newline added or removed"),
        _ if old == new => Some("only the text encoding changed"),
        _ => None,
    }
}

#[derive(Deserialize)]
struct Notebook<'a> {
    #[serde(borrow)]
    cells: Vec<Cell<'a>>,
}

#[derive(Deserialize)]
struct Cell<'a> {
    #[serde(borrow, default, deserialize_with = "even_null")]
    outputs: Option<&'a RawValue>,
    #[serde(borrow, default, deserialize_with = "even_null")]
    execution_count: Option<&'a RawValue>,
}

fn even_null<'a, D: serde::Deserializer<'a>>(field: D) -> Result<Option<&'a RawValue>, D::Error> {
    Deserialize::deserialize(field).map(Some)
}

/// A Jupyter notebook without what running it wrote. Every line stays where it is.
/// Any other file is given back as it is.
pub fn without_notebook_outputs<'t>(path: &str, text: Cow<'t, str>) -> Cow<'t, str> {
    if !path.to_lowercase().ends_with(".ipynb") {
        return text;
    }
    let Ok(Notebook { cells }) = serde_json::from_str(text.trim_start_matches('\u{feff}')) else {
        return text;
    };
    let fields = cells.iter().flat_map(|it| [it.outputs, it.execution_count]);
    let mut outputs: Vec<&str> = fields.flatten().map(RawValue::get).collect();
    outputs.sort_by_key(|output| output.as_ptr());

    let mut kept = String::new();
    let mut copied = 0;
    for output in outputs {
        // Each output is a slice of `text`.
        let start = output.as_ptr().addr() - text.as_ptr().addr();
        kept += &text[copied..start];
        kept.extend(output.matches('\n'));
        copied = start + output.len();
    }
    Cow::Owned(kept + &text[copied..])
}

/// Drops the lines of a notebook that held outputs, and the hunks that changed only those.
fn drop_emptied_lines(hunks: &mut Vec<Hunk>) {
    let emptied = ["", ",", "\"outputs\":", "\"outputs\": ,"];
    hunks.retain_mut(|hunk| {
        hunk.lines.retain(|it| !emptied.contains(&it.text.trim()));
        hunk.lines.iter().any(|line| line.sign != Sign::Context)
    });
}
