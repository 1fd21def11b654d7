//! Finds the files of the base that hold guidance for some changed paths.

use std::collections::BTreeSet;

use super::section;
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::git::{ChangeSet, Range, Repo, Snapshot, is_dismissals_file, normalize};
use crate::secrets;
use crate::text::digest;
use crate::text::file_name;

const ALL_ON_REVIEW: &str = "REVIEW.md";
const USUAL_NAMES: [&str; 3] = [ALL_ON_REVIEW, "AGENTS.md", "CLAUDE.md"];

/// Where guidance comes from: the base's files, and the setting that picks among them.
pub struct Shelf<'a> {
    base: Snapshot<'a>,
    head: Snapshot<'a>,
    settings: &'a Settings,
}

/// The rules of one file.
pub(super) struct Rules {
    pub path: String,
    /// They apply below this folder; empty for the root.
    pub folder: String,
    /// Masked.
    pub text: String,
}

#[derive(Default)]
pub struct Found {
    /// Root first, then by depth.
    pub(super) rules: Vec<Rules>,
    /// Files that say more than their rules, and that the branch has just as the base does.
    pub(super) readable: Vec<String>,
    pub(super) warnings: Vec<String>,
}

impl Found {
    /// Names the rules. Empty when there are none.
    pub fn digest(&self) -> String {
        if self.rules.is_empty() {
            return String::new();
        }
        digest::of(self.rules.iter().flat_map(|it| [&it.folder, &it.text]))
    }

    fn add(&mut self, path: &str, folder: &str, text: &str) {
        let text = secrets::mask(text.trim()).into_owned();
        let is_repeat = |other: &Rules| other.folder == folder && other.text == text;
        if !text.is_empty() && !self.rules.iter().any(is_repeat) {
            self.rules.push(Rules {
                path: path.to_owned(),
                folder: folder.to_owned(),
                text,
            });
        }
    }

    fn pass_over(&mut self, path: &str, why: &str) {
        self.warnings
            .push(format!("the guidance in {path} is not used: {why}"));
    }
}

impl<'a> Shelf<'a> {
    pub fn new(repo: &'a Repo, range: &Range, settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            base: Snapshot::of_commit(repo, range.rules)?,
            head: range.new_side(repo),
            settings,
        })
    }

    /// A file that moves is held to the rules of both places.
    pub fn for_change(&self, change: &ChangeSet) -> Result<Found> {
        let files = change.reviewable();
        let mut found =
            self.for_paths(files.flat_map(|it| it.old_path.iter().chain([&it.path])))?;
        for path in change.files.iter().map(|file| &file.path) {
            let is_in_use = found.rules.iter().any(|rules| rules.path == *path);
            if is_in_use || (self.settings.guidance.is_none() && is_all_on_review(path)) {
                found.warnings.push(format!(
                    "this change edits {path}, but the base's guidance is used; it applies once merged"
                ));
            }
        }
        Ok(found)
    }

    fn for_paths<'p>(&self, paths: impl IntoIterator<Item = &'p String>) -> Result<Found> {
        let mut found = Found::default();
        match &self.settings.guidance {
            Some(names) => {
                for name in names {
                    self.add_named(name, &mut found);
                }
            }
            None => {
                for (_, folder) in folders_above(paths) {
                    self.add_usual(folder, &mut found)?;
                }
            }
        }
        Ok(found)
    }

    fn add_named(&self, name: &str, found: &mut Found) {
        let path = normalize(&name.replace('\\', "/")).unwrap_or_default();
        match self.read(&path) {
            Ok(Some((_, text))) => found.add(&path, "", &text),
            Ok(None) => found.pass_over(name, "the base has no such file"),
            Err(error) => found.pass_over(name, &error.message),
        }
    }

    fn add_usual(&self, folder: &str, found: &mut Found) -> Result<()> {
        let present = self.base.paths_in(folder)?;
        let spellings = |name: &'static str| {
            let paths = present.iter();
            paths.filter(move |path| file_name(path).eq_ignore_ascii_case(name))
        };
        let mut seen = Vec::new();
        for path in USUAL_NAMES.into_iter().flat_map(spellings) {
            let (target, text) = match self.read(path) {
                Ok(Some(file)) => file,
                Ok(None) => {
                    found.pass_over(path, "it leads to no file of the base");
                    continue;
                }
                Err(error) => {
                    found.pass_over(path, &error.message);
                    continue;
                }
            };
            if seen.contains(&text) {
                continue;
            }
            if is_all_on_review(path) {
                found.add(path, folder, &text);
            } else {
                let sections = section::on_review(&text);
                found.add(path, folder, &sections);
                // The tools show the branch's files, and a branch must not write its own rules.
                let is_same = self.head.entry(&target)? == self.base.entry(&target)?;
                if is_same && sections != text.trim() && !found.readable.contains(&target) {
                    found.readable.push(target);
                }
            }
            seen.push(text);
        }
        Ok(())
    }

    /// The path that any links lead to, and the text there.
    fn read(&self, path: &str) -> Result<Option<(String, String)>> {
        let limit = self.settings.max_file_bytes;
        let Some((target, text)) = self.base.linked_text(path, limit)? else {
            return Ok(None);
        };
        if secrets::is_secret_file(&target) || is_dismissals_file(&target) {
            return Err(Error::new(format!("{target} is never sent to a model")));
        }
        Ok(Some((target, text)))
    }
}

fn is_all_on_review(path: &str) -> bool {
    file_name(path).eq_ignore_ascii_case(ALL_ON_REVIEW)
}

/// Each folder with its depth, which puts the root first.
fn folders_above<'p>(paths: impl IntoIterator<Item = &'p String>) -> BTreeSet<(usize, &'p str)> {
    let mut folders = BTreeSet::from([(0, "")]);
    for path in paths {
        for (index, (end, _)) in path.match_indices('/').enumerate() {
            folders.insert((index + 1, &path[..end]));
        }
    }
    folders
}
