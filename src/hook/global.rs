//! Puts the shims in git's template folder, which each new repository starts as a copy of.
//! A global `core.hooksPath` would be simpler, but it hides every repository's own hooks.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use sha2::{Digest, Sha256};

use super::shim::{self, GitHook, PRE_PUSH, quoted_path};
use crate::error::{Context, Error, Result};
use crate::git;
use crate::system::environment;

const SETTING: &str = "init.templateDir";
/// Holds a digest of a folder as we made it. Git copies no dot file from a template.
const MARK: &str = ".made-by-diff-review";
/// What `git init` adds to the template's files.
const NOT_FROM_TEMPLATE: [&str; 5] = ["HEAD", "config", "objects", "refs", "reftable"];

/// Says what was done.
pub fn install_globally(adds_ahead: bool) -> Result<String> {
    let own = own_folder()?;
    let named = users_folder();
    let folder = named.as_ref().unwrap_or(&own);
    let quoted = quoted_path(folder);
    if !folder.is_absolute() {
        let problem =
            format!("no hook was installed: {SETTING} is {quoted}, which is not an absolute path");
        let hint = format!("Make it one, or run `git config --global --unset {SETTING}`.");
        return Err(Error::new(problem).hint(hint));
    }

    if *folder == own && !own.exists() {
        copy_default_template(&own)?;
    }
    let hooks = folder.join("hooks");
    for needed in [folder, &hooks] {
        if !needed.exists() {
            fs::create_dir_all(needed)
                .and_then(|()| mark_as_made(needed))
                .context(format_args!("cannot make {}", needed.display()))?;
        }
    }
    let mut done = shim::write_all(&hooks, &shim::wanted(&hooks, adds_ahead))?;

    if named.is_none() {
        let hint = format!("Make this setting yourself: `git config --global {SETTING} {quoted}`.");
        let mut set = git_outside_repository(&["config", "--global", SETTING]);
        git::output(set.arg(&own)).map_err(|error| error.hint(hint))?;
        done.push(format!("Set {SETTING} to {}.", own.display()));
    }
    Ok(done.join("\n"))
}

/// Says what was done, or nothing if there was nothing to undo.
pub fn uninstall_globally() -> Result<Vec<String>> {
    let own = own_folder()?;
    let named = users_folder().filter(|folder| folder.is_absolute());
    let mut done = Vec::new();
    // The setting may have been changed since, so our own folder is looked at in any case.
    for folder in named.iter().chain([&own]) {
        let hooks = folder.join("hooks");
        for GitHook(name) in GitHook::all() {
            done.extend(shim::remove(&hooks.join(name))?);
        }
        remove_if_as_made(&hooks)?;
        remove_if_as_made(folder)?;
    }

    let names_own = named.as_ref() == Some(&own);
    if names_own && !own.exists() {
        let mut unset = git_outside_repository(&["config", "--global", "--unset", SETTING]);
        git::output(&mut unset)?;
        done.push(format!("Unset {SETTING}."));
    } else if names_own && !done.is_empty() {
        let own = own.display();
        done.push(format!("Kept {SETTING} and {own}, which you have changed."));
    }
    Ok(done)
}

/// What would keep a new repository from running the template's hooks.
pub fn global_warnings() -> Vec<String> {
    let mut warnings = Vec::new();
    if let Some((scope, path)) = setting("core.hooksPath") {
        let (path, line) = (quoted_path(&path), PRE_PUSH.line());
        warnings.push(format!(
            "core.hooksPath is {path}, so git will not run the hooks of a new clone; \
             run `git config {scope} --unset core.hooksPath`, or add this line to the pre-push \
             hook in that folder: {line}"
        ));
    }
    let folder = users_folder().unwrap_or_default();
    if std::env::var_os("GIT_TEMPLATE_DIR").is_some_and(|other| Path::new(&other) != folder) {
        warnings.push(format!(
            "GIT_TEMPLATE_DIR overrides {SETTING}, so new clones get no hook until you unset it"
        ));
    }
    warnings
}

fn own_folder() -> Result<PathBuf> {
    let data = environment::data_dir().ok_or_else(|| {
        Error::new("there is no home folder for git's template").hint("Set XDG_DATA_HOME.")
    })?;
    Ok(data.join("git-template"))
}

/// The folder that the user's own git settings name.
fn users_folder() -> Option<PathBuf> {
    let (scope, path) = setting(SETTING)?;
    (scope == "--global").then_some(path)
}

fn git_outside_repository(arguments: &[&str]) -> Command {
    let mut git = Command::new("git");
    git.args(arguments).env("GIT_DIR", "/dev/null");
    git.env_remove("GIT_WORK_TREE")
        .env_remove("GIT_TEMPLATE_DIR");
    git
}

/// A path in git's settings, after the flag of `git config` that changes it.
fn setting(key: &str) -> Option<(&'static str, PathBuf)> {
    let mut git = git_outside_repository(&["config", "--show-scope", "--type=path", "--get", key]);
    let answer = git::output(&mut git).ok()?;
    let answer = String::from_utf8_lossy(&answer);
    match answer.trim_end_matches('\n').split_once('\t')? {
        ("global", path) => Some(("--global", path.into())),
        // Apple's git has a file of its own, whose scope is "unknown".
        (_, path) => Some(("--system", path.into())),
    }
}

/// Git does not say where its template is, so it makes a repository, and we strip that.
fn copy_default_template(folder: &Path) -> Result<()> {
    let system_template = setting(SETTING).filter(|(_, path)| path != folder);
    git::output(git_outside_repository(&["init", "--quiet", "--bare"]).arg(folder))?;
    let strip = || {
        for path in NOT_FROM_TEMPLATE.map(|name| folder.join(name)) {
            if path.is_dir() {
                fs::remove_dir_all(path)?;
            } else if path.exists() {
                fs::remove_file(path)?;
            }
        }
        let settings = system_template.map(|(_, path)| path.join("config"));
        if let Some(settings) = settings.filter(|path| path.is_absolute() && path.is_file()) {
            fs::copy(settings, folder.join("config"))?;
        }
        mark_as_made(folder)
    };
    strip().context(format_args!("cannot prepare {}", folder.display()))
}

fn mark_as_made(folder: &Path) -> std::io::Result<()> {
    fs::write(folder.join(MARK), digest(folder))
}

/// A folder that the user made, or has changed, stays.
fn remove_if_as_made(folder: &Path) -> Result<()> {
    if fs::read(folder.join(MARK)).is_ok_and(|mark| mark == digest(folder)) {
        fs::remove_dir_all(folder).context(format_args!("cannot remove {}", folder.display()))?;
    }
    Ok(())
}

/// Of the name and content of everything in the folder.
fn digest(folder: &Path) -> Vec<u8> {
    let entries = ignore::WalkBuilder::new(folder)
        .standard_filters(false)
        .sort_by_file_name(Ord::cmp)
        .build();
    let mut digest = Sha256::new();
    for entry in entries.flatten().filter(|entry| entry.file_name() != MARK) {
        digest.update(entry.file_name().as_encoded_bytes());
        digest.update(fs::read(entry.path()).unwrap_or_default());
    }
    digest.finalize().to_vec()
}
