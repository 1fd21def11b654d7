//! Puts a model's files into an export, and tells whether its script altered the code there.

use std::io::Write;
use std::path::{Component, Path};

use crate::domain::{Script, ScriptFile};
use crate::error::{Context, Error, Result};
use crate::git::{Entry, Snapshot};
use crate::text::quote_path;

const MOST_FILES: usize = 8;
const MOST_BYTES: usize = 32_000;

/// A stored script is checked again, since anyone may have edited the state.
pub fn check(script: &Script) -> Result<()> {
    let sizes = script
        .files
        .iter()
        .map(|it| it.path.len() + it.content.len());
    let bytes = script.command.len() + sizes.sum::<usize>();
    if script.files.len() > MOST_FILES || bytes > MOST_BYTES {
        return Err(Error::new(format!(
            "a script may have at most {MOST_FILES} files and {MOST_BYTES} bytes"
        )));
    }
    for file in &script.files {
        if !stays_inside(&file.path) {
            return Err(refusal(file, "must be a relative path, without .. or .git"));
        }
    }
    Ok(())
}

fn stays_inside(path: &str) -> bool {
    Path::new(path).components().all(|part| match part {
        Component::Normal(name) => !name.eq_ignore_ascii_case(".git"),
        Component::CurDir => true,
        _ => false,
    })
}

/// This runs outside the sandbox, so it follows no link and replaces nothing.
pub fn add_file(work: &Path, file: &ScriptFile) -> Result<()> {
    let mut target = work.to_owned();
    for part in Path::new(&file.path).components() {
        target.push(part);
        if target.is_symlink() {
            return Err(refusal(file, "leads through a symlink"));
        }
    }
    if target.exists() {
        return Err(refusal(file, "exists already; a script may only add files"));
    }
    let mut options = std::fs::File::options();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
    std::fs::create_dir_all(target.parent().unwrap_or(work))
        .and_then(|()| options.open(&target))
        .and_then(|mut opened| opened.write_all(file.content.as_bytes()))
        .context(format_args!("cannot write {}", quote_path(&file.path)))
}

fn refusal(file: &ScriptFile, why: &str) -> Error {
    Error::new(format!("`{}` {why}", quote_path(&file.path)))
}

/// The files of `code` that are in the export.
pub fn exported<'c>(work: &Path, code: &'c Snapshot) -> Result<Vec<&'c (String, Entry)>> {
    let is_there = |path: &str| stays_inside(path) && size_of_file(&work.join(path)).is_some();
    let files = code.files()?.iter();
    Ok(files.filter(|(path, _)| is_there(path)).collect())
}

/// The first of `files` that no longer has its committed content.
pub fn first_altered(
    work: &Path,
    code: &Snapshot,
    files: &[&(String, Entry)],
) -> Result<Option<String>> {
    for (path, entry) in files {
        let committed = code.objects.blob(entry.id)?;
        let target = work.join(path);
        // The size comes first, so that no pipe or huge file is read.
        let is_same = size_of_file(&target) == Some(committed.len() as u64)
            && std::fs::read(&target).is_ok_and(|content| content == committed);
        if !is_same {
            return Ok(Some(path.clone()));
        }
    }
    Ok(None)
}

/// `None` for anything but a regular file.
fn size_of_file(path: &Path) -> Option<u64> {
    let metadata = path.symlink_metadata().ok()?;
    metadata.is_file().then_some(metadata.len())
}
