//! Finds reviewer definitions, which are Claude Code subagent files: by the user's path, on the
//! base, under the user's home, or built in.

mod definition;
#[cfg(test)]
mod tests;

use std::path::Path;

pub use definition::Definition;

use crate::config::{Origin, Settings};
use crate::error::{Error, Result};
use crate::git::{Snapshot, normalize};
use crate::system::environment::home_dir;
use crate::system::files;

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
    let text = include_str!("../../../agents/challenger.md");
    Definition::parse(text, "built in", "challenger")
}

/// The reviewers, and the repository paths at which another version of one could be.
pub fn find_reviewers(
    settings: &Settings,
    base: &Snapshot,
) -> Result<(Vec<Definition>, Vec<String>)> {
    let default = (vec![DEFAULT_NAME.into()], Origin::User);
    let (names, origin) = settings.agents.as_ref().unwrap_or(&default);
    let limit = settings.max_file_bytes;
    let mut reviewers: Vec<Definition> = Vec::new();
    let mut watched = Vec::new();

    for name in names {
        let is_path = name.contains(['/', '\\']) || name.to_lowercase().ends_with(".md");
        let mut found = if is_path && *origin == Origin::Repository {
            // A repository names files of the base, never of this machine.
            from_base(base, name, limit, &mut watched)?
        } else if is_path {
            from_disk(name, limit)?
        } else if let Some(path) = path_on_base(base, name, limit)? {
            from_base(base, &path, limit, &mut watched)?
        } else {
            watched.push(format!("{FOLDER}/{name}.md"));
            match path_at_home(name, limit) {
                Some(path) => from_disk(&path, limit)?,
                None => built_in(name)?,
            }
        };

        match reviewers.iter().find(|other| other.name == found.name) {
            Some(other) if other.source == found.source => continue,
            Some(_) => found.name = format!("{}-{}", found.name, reviewers.len() + 1),
            None => {}
        }
        reviewers.push(found);
    }
    Ok((reviewers, watched))
}

fn from_base(
    base: &Snapshot,
    written: &str,
    limit: usize,
    watched: &mut Vec<String>,
) -> Result<Definition> {
    let path = normalize(written).unwrap_or_default();
    let Some(text) = base.settings_text(&path, limit)? else {
        let message = format!(
            "the repository's settings name the reviewer {written}, which the base does not have"
        );
        return Err(Error::new(message)
            .hint("Commit it to the base branch, or choose a reviewer with --agent."));
    };
    watched.push(path.clone());
    Definition::parse(&text, &format!("{path} on the base"), stem(&path))
}

fn from_disk(path: &str, limit: usize) -> Result<Definition> {
    let text = files::read_text(Path::new(path), limit).map_err(|error| match error.hint {
        Some(_) => error,
        None => error.hint("Check the path of the reviewer definition."),
    })?;
    Definition::parse(&text, path, stem(path))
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

fn path_on_base(base: &Snapshot, name: &str, limit: usize) -> Result<Option<String>> {
    let paths = base.files_under(FOLDER)?.into_iter().map(|(path, _)| path);
    let read = |path: &str| base.settings_text(path, limit).ok().flatten();
    Ok(pick(paths.collect(), name, read))
}

fn path_at_home(name: &str, limit: usize) -> Option<String> {
    let walk = walkdir::WalkDir::new(home_dir()?.join(FOLDER));
    let entries = walk.follow_links(true).max_depth(5).into_iter();
    let paths = entries.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_dir() => None,
        Ok(entry) => Some(entry.path().display().to_string()),
        // A broken link is reported when it is read, and does not give way to the built-in one.
        Err(error) => Some(error.path()?.display().to_string()),
    });
    let read = |path: &str| files::read_text(Path::new(path), limit).ok();
    pick(paths.collect(), name, read)
}

/// By file name first, which needs no reading; then by the `name` field, as Claude Code does.
fn pick(
    mut paths: Vec<String>,
    name: &str,
    read: impl Fn(&str) -> Option<String>,
) -> Option<String> {
    paths.retain(|path| path.to_lowercase().ends_with(".md"));
    paths.sort_by(|one, other| (one.len(), one).cmp(&(other.len(), other)));
    let is_name = |other: &str| other.eq_ignore_ascii_case(name);
    let declared_name = |path: &str| definition::declared_name(&read(path)?);
    let declares_name = |path: &&String| declared_name(path).is_some_and(|it| is_name(&it));
    let named = paths.iter().find(|path| is_name(stem(path)));
    named.or_else(|| paths.iter().find(declares_name)).cloned()
}

fn stem(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}
