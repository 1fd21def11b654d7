//! Finds definitions: by the user's path, on the base, under the user's home, or built in.

use std::path::{Path, PathBuf};

use super::definition::Definition;
use super::frontmatter;
use crate::config::{Origin, Settings};
use crate::error::{Error, Result};
use crate::git::{Snapshot, normalize};
use crate::system::environment::home_dir;
use crate::system::files;
use crate::text;

const FOLDER: &str = ".claude/agents";
const DEFAULT_NAME: &str = "diff-reviewer";
pub const DEFAULT_PATH: &str = ".claude/agents/diff-reviewer.md";
pub const DEFAULT_TEXT: &str = include_str!("../../../agents/diff-reviewer.md");
const BUILT_IN: [(&str, &str); 2] = [
    (DEFAULT_NAME, DEFAULT_TEXT),
    (
        "security-reviewer",
        include_str!("../../../agents/security-reviewer.md"),
    ),
];

pub fn challenger() -> Result<Definition> {
    Definition::parse(
        include_str!("../../../agents/challenger.md"),
        "built in",
        "challenger",
    )
}

/// The reviewers, and the repository paths at which another version of one could be.
pub fn find_reviewers(
    settings: &Settings,
    base: &Snapshot,
) -> Result<(Vec<Definition>, Vec<String>)> {
    let (names, origin) = settings
        .agents
        .clone()
        .unwrap_or_else(|| (vec![DEFAULT_NAME.into()], Origin::User));
    let mut finder = Finder {
        base,
        limit: settings.max_file_bytes,
        watched: Vec::new(),
    };
    let mut reviewers: Vec<Definition> = Vec::new();
    for name in &names {
        let is_path = name.contains(['/', '\\']) || name.to_lowercase().ends_with(".md");
        let mut found = if !is_path {
            finder.by_name(name)?
        } else if origin == Origin::Repository {
            // A repository names files of the base, never of this machine.
            finder.by_base_path(name)?
        } else {
            from_disk(Path::new(name), finder.limit)?
        };
        let is_repeat =
            |other: &Definition| other.source == found.source && other.name == found.name;
        if reviewers.iter().any(is_repeat) {
            continue;
        }
        if reviewers.iter().any(|other| other.name == found.name) {
            found.name = format!("{}-{}", found.name, reviewers.len() + 1);
        }
        reviewers.push(found);
    }
    Ok((reviewers, finder.watched))
}

struct Finder<'a> {
    base: &'a Snapshot<'a>,
    limit: usize,
    watched: Vec<String>,
}

impl Finder<'_> {
    fn by_base_path(&mut self, written: &str) -> Result<Definition> {
        let path = normalize(written).unwrap_or_default();
        let Some(text) = self.base.settings_text(&path, self.limit)? else {
            let message = format!(
                "the repository's settings name the reviewer {written}, \
                 which the base does not have"
            );
            return Err(Error::new(message)
                .hint("Commit it to the base branch, or choose a reviewer with --agent."));
        };
        self.watched.push(path.clone());
        Definition::parse(&text, &format!("{path} on the base"), stem(&path))
    }

    fn by_name(&mut self, name: &str) -> Result<Definition> {
        if let Some(path) = self.path_on_base(name)? {
            return self.by_base_path(&path);
        }
        self.watched.push(format!("{FOLDER}/{name}.md"));
        if let Some(path) = self.path_at_home(name) {
            return from_disk(Path::new(&path), self.limit);
        }
        built_in(name)
    }

    fn path_on_base(&self, name: &str) -> Result<Option<String>> {
        let entries = self.base.files_under(FOLDER)?;
        let paths = entries.into_iter().map(|(path, _)| path).collect();
        let read = |path: &str| self.base.settings_text(path, self.limit).ok().flatten();
        Ok(pick(paths, name, read))
    }

    fn path_at_home(&self, name: &str) -> Option<String> {
        let paths = files_in(&home_dir()?.join(FOLDER), 4)
            .iter()
            .map(|path| path.to_string_lossy().into_owned())
            .collect();
        let read = |path: &str| files::read_text(Path::new(path), self.limit).ok();
        pick(paths, name, read)
    }
}

fn built_in(name: &str) -> Result<Definition> {
    for (known, text) in BUILT_IN {
        if known.eq_ignore_ascii_case(name) {
            return Definition::parse(text, "built in", known);
        }
    }
    let message =
        format!("found no reviewer named `{name}` in {FOLDER} on the base or under your home");
    Err(Error::new(message).hint(
        "The built-in ones are diff-reviewer and security-reviewer. \
         To try a file, give its path: --agent ./FILE.md.",
    ))
}

/// By file name first, which needs no reading; then by the `name` field, as Claude Code does.
fn pick(
    mut paths: Vec<String>,
    name: &str,
    read: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    paths.retain(|path| path.to_lowercase().ends_with(".md"));
    paths.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    let declared_name = |path: &str| {
        let text = read(path)?;
        let (fields, _) = frontmatter::split(&text)?;
        fields.text("name")
    };
    if let Some(path) = paths
        .iter()
        .find(|path| stem(path).eq_ignore_ascii_case(name))
    {
        return Some(path.clone());
    }
    paths
        .into_iter()
        .find(|path| declared_name(path).is_some_and(|it| it.eq_ignore_ascii_case(name)))
}

fn from_disk(path: &Path, limit: usize) -> Result<Definition> {
    let text = files::read_text(path, limit).map_err(|error| match error.hint {
        Some(_) => error,
        None => error.hint("Check the path of the reviewer definition."),
    })?;
    let shown = path.to_string_lossy();
    Definition::parse(&text, &shown, stem(&shown))
}

fn files_in(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut paths = Vec::new();
    for entry in entries.flatten() {
        let path = entry.path();
        if path.is_dir() && depth > 0 {
            paths.extend(files_in(&path, depth - 1));
        } else {
            paths.push(path);
        }
    }
    paths
}

fn stem(path: &str) -> &str {
    let name = text::file_name(path).rsplit('\\').next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
