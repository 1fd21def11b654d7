//! A temporary home for snapshots of uncommitted work, which must never enter the user's repository.

use std::path::PathBuf;

use git2::{ObjectFormat, Repository, RepositoryInitOptions};
use tempfile::TempDir;

use crate::error::{Context, Result};
use crate::system::files;

pub struct Scratch {
    folder: TempDir,
}

impl Scratch {
    pub fn new(format: ObjectFormat) -> Result<Self> {
        let folder = files::scratch_folder()?;
        let mut options = RepositoryInitOptions::new();
        options.bare(true);
        options.external_template(false);
        options.initial_head("main");
        options.object_format(format);
        Repository::init_opts(folder.path(), &options)
            .context("cannot write to the temporary folder")?;
        Ok(Self { folder })
    }

    pub fn objects_dir(&self) -> PathBuf {
        self.folder.path().join("objects")
    }
}
