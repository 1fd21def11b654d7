//! The throwaway folder of one run: the exported code, and the files that a script adds to it.

use std::io::Write;
use std::path::{Component, Path, PathBuf};

use crate::domain::{Script, ScriptFile};
use crate::error::{Context, Error, Result};
use crate::git::{Entry, Snapshot};
use crate::system::files::scratch_folder;
use crate::text::quote_path;

const MOST_FILES: usize = 8;
const MOST_BYTES: usize = 32_000;

/// What a run is to see: the files of a commit whose paths `keeps` accepts.
pub struct Code<'a> {
    pub snapshot: &'a Snapshot<'a>,
    pub keeps: Box<dyn Fn(&str) -> bool + 'a>,
}

pub struct Export {
    pub root: PathBuf,
    /// Holds the code.
    pub work: PathBuf,
    _scratch: tempfile::TempDir,
}

impl Export {
    pub fn of(code: &Code) -> Result<Self> {
        let failure = "cannot make a temporary folder";
        let scratch = scratch_folder()?;
        let root = scratch.path().canonicalize().context(failure)?;
        for name in ["work", "home", "tmp"] {
            std::fs::create_dir(root.join(name)).context(failure)?;
        }
        let work = root.join("work");
        code.snapshot.export(&work, &code.keeps)?;
        Ok(Self {
            root,
            work,
            _scratch: scratch,
        })
    }

    /// This runs outside the sandbox, so it follows no link and replaces nothing.
    pub fn add_file(&self, file: &ScriptFile) -> Result<()> {
        let name = quote_path(&file.path);
        let refuse = |why: &str| Err(Error::new(format!("`{name}` {why}")));
        if !stays_inside(&file.path) {
            return refuse("must be a relative path, without .. or .git");
        }
        let mut target = self.work.clone();
        for part in Path::new(&file.path).components() {
            target.push(part);
            if target.is_symlink() {
                return refuse("leads through a symlink");
            }
        }
        if target.exists() {
            return refuse("exists already; a script may only add files");
        }

        let mut options = std::fs::File::options();
        options.write(true).create_new(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o755);
        std::fs::create_dir_all(target.parent().unwrap_or(&self.work))
            .and_then(|()| options.open(&target))
            .and_then(|mut opened| opened.write_all(file.content.as_bytes()))
            .context(format_args!("cannot write {name}"))
    }

    /// The files of `code` that are in the export.
    pub fn committed_files<'c>(&self, code: &'c Snapshot) -> Result<Vec<&'c (String, Entry)>> {
        let is_there = |path: &str| stays_inside(path) && self.size_of(path).is_some();
        Ok(code.files()?.iter().filter(|it| is_there(&it.0)).collect())
    }

    /// The first of `files` that no longer has its committed content.
    pub fn first_altered(
        &self,
        code: &Snapshot,
        files: &[&(String, Entry)],
    ) -> Result<Option<String>> {
        for (path, entry) in files {
            let committed = code.objects.blob(entry.id)?;
            // The size comes first, so that no pipe or huge file is read.
            let is_same = self.size_of(path) == Some(committed.len() as u64)
                && std::fs::read(self.work.join(path)).is_ok_and(|content| content == committed);
            if !is_same {
                return Ok(Some(path.clone()));
            }
        }
        Ok(None)
    }

    /// `None` for anything but a regular file.
    fn size_of(&self, path: &str) -> Option<u64> {
        let metadata = self.work.join(path).symlink_metadata().ok()?;
        metadata.is_file().then_some(metadata.len())
    }
}

/// A stored script is checked again, since anyone may have edited the state.
pub fn check_size(script: &Script) -> Result<()> {
    let size = |file: &ScriptFile| file.path.len() + file.content.len();
    let bytes = script.command.len() + script.files.iter().map(size).sum::<usize>();
    if script.files.len() > MOST_FILES || bytes > MOST_BYTES {
        let limits = format!("a script may have at most {MOST_FILES} files and {MOST_BYTES} bytes");
        return Err(Error::new(limits));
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
