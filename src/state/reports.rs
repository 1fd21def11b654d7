//! Each branch's last report, for `show` and `status`.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::file::{self, Content};
use super::key::Key;
use crate::error::Result;

pub struct Reports {
    pub(super) folder: PathBuf,
}

impl Reports {
    fn path(&self, branch: &str) -> PathBuf {
        let key = Key::new([branch]);
        self.folder.join(format!("{}.json", key.as_str()))
    }

    /// Every push waits for this, and a review can make it again, so the disk is not waited for.
    pub fn put(&self, branch: &str, report: &impl Serialize) -> Result<()> {
        let path = self.path(branch);
        match file::read::<IgnoredAny>(&path)? {
            Content::Newer => Ok(()),
            _ => file::write_cache(&path, report),
        }
    }

    pub fn of_branch<T: DeserializeOwned>(&self, branch: &str) -> Result<Option<T>> {
        read(&self.path(branch))
    }

    pub fn all<T: DeserializeOwned>(&self) -> Vec<Result<T>> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
        paths.retain(|path| path.extension().is_some_and(|ending| ending == "json"));
        paths
            .iter()
            .filter_map(|path| read(path).transpose())
            .collect()
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match file::read(path)? {
        Content::Found(report) => Ok(Some(report)),
        Content::Absent => Ok(None),
        Content::Newer => Err(file::from_newer_release(path)),
        Content::Damaged(cause) => {
            Err(file::damaged(path, &cause).hint("Run `diff-review` to make the report again."))
        }
    }
}
