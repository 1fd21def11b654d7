//! Whether git would really run a hook of ours, going by files and settings alone.

use std::path::{Path, PathBuf};

use super::callers::{caller, idle_manager, is_pre_commit, runs};
use super::install::{next_step, own_hooks_command, refuse_disabled_hooks};
use super::shim::{self, AHEAD, GitHook, PRE_PUSH, check_shim, content, is_shim};
use crate::error::Error;
use crate::git::Repo;
use crate::system::files;

/// Each error's hint says what mends it.
pub enum Health {
    /// Holds the file through which it runs.
    Runs(String),
    /// It runs from here, but may not from elsewhere.
    Fragile(Error),
    /// It was set up, and does not run.
    Broken(Error),
    /// Nothing shows that it was ever set up.
    Absent(Error),
}

pub fn health(repo: &Repo, hook: GitHook) -> Health {
    let path = hook.path(repo);
    if is_shim(&path) {
        return of_shim(repo, hook, &path);
    }
    // pre-commit moves the hook that it finds to this name, and runs it.
    let moved = path.with_extension("legacy");
    let runs_moved_shim = is_pre_commit(&path) && is_shim(&moved) && check_shim(&moved).is_ok();
    match caller(repo, hook).or(runs_moved_shim.then_some(moved)) {
        Some(caller) => of_caller(repo, hook, &caller),
        None => of_missing_hook(repo, hook, &path),
    }
}

/// The names of the hooks that would start a review ahead, and do not.
pub fn missing_ahead(repo: &Repo) -> Vec<&'static str> {
    let is_off =
        |hook: &GitHook| matches!(health(repo, *hook), Health::Broken(_) | Health::Absent(_));
    AHEAD.into_iter().filter(is_off).map(|it| it.0).collect()
}

fn of_shim(repo: &Repo, hook: GitHook, path: &Path) -> Health {
    let shown = path.display();
    if let Err(error) = check_shim(path) {
        return Health::Broken(error.hint(next_step(repo, hook)));
    }
    if shim::missing_program(path).is_some() {
        let problem = format!("{shown} names a program that is gone, so it depends on the PATH");
        return Health::Fragile(Error::new(problem).hint(next_step(repo, hook)));
    }
    in_every_worktree(repo, hook, shown.to_string())
}

fn of_caller(repo: &Repo, hook: GitHook, caller: &Path) -> Health {
    if let Err(error) = shim::check_script(&hook.path(repo)) {
        return Health::Broken(error);
    }
    if runs(caller, &[" diff-review hook"]) && !shim::is_on_path() {
        let problem = format!("{} needs diff-review on the PATH", caller.display());
        let hint = "Add its folder to the PATH, or write its whole path in that file.";
        return Health::Fragile(Error::new(problem).hint(hint));
    }
    in_every_worktree(repo, hook, format!("called from {}", caller.display()))
}

/// For a hook that runs in this worktree.
fn in_every_worktree(repo: &Repo, hook: GitHook, detail: String) -> Health {
    let paths = paths_in_worktrees(repo, hook);
    let Some(missing) = paths.iter().find(|path| !path.exists()) else {
        return Health::Runs(detail);
    };
    let missing = missing.display();
    let problem = format!("core.hooksPath is relative, and another worktree has no {missing}");
    Health::Fragile(Error::new(problem).hint("Run `diff-review install` in that worktree."))
}

fn of_missing_hook(repo: &Repo, hook: GitHook, path: &Path) -> Health {
    let mut other_paths = paths_in_worktrees(repo, hook);
    other_paths.push(repo.common_dir.join("hooks").join(hook.0));
    let hidden_shim = other_paths.iter().find(|path| is_shim(path));
    let manager = idle_manager(repo, hook);

    if let Err(error) = refuse_disabled_hooks(repo) {
        if hidden_shim.is_some() || manager.is_some() {
            return Health::Broken(error);
        }
        return Health::Absent(error);
    }
    if let Some(manager) = manager {
        let (settings, command) = (manager.settings.display(), manager.install_command);
        let problem =
            format!("{settings} calls diff-review, but its hook manager is not installed here");
        return Health::Broken(Error::new(problem).hint(format!("Run `{command}`.")));
    }

    let shown = path.display();
    let mut hint = next_step(repo, hook);
    let problem = if let Some(shim) = hidden_shim.map(|it| it.display()) {
        if !repo.sets_own_hooks_dir() {
            let command = own_hooks_command(repo);
            hint = format!("Run `{command}`, which turns the shared hooks off here. Or: {hint}");
        }
        format!("core.hooksPath makes git look for {shown}, so it never runs {shim}")
    } else if !path.exists() {
        let problem = "not installed, so pushes are not reviewed";
        return Health::Absent(Error::new(problem).hint(hint));
    } else if shim::earlier_hook(path).exists() {
        format!("another hook has replaced ours at {shown}")
    } else if content(path).contains("diff-review") {
        let line = hook.line();
        format!("{shown} mentions diff-review, but does not run `{line}`")
    } else {
        let problem = format!("{shown} is another hook, so pushes are not reviewed");
        return Health::Absent(Error::new(problem).hint(hint));
    };
    Health::Broken(Error::new(problem).hint(hint))
}

/// `core.hooksPath`, if git looks for it in each worktree.
fn relative_hooks_path(repo: &Repo) -> Option<String> {
    let setting = repo.setting("core.hooksPath");
    setting.filter(|it| Path::new(it).is_relative() && !it.starts_with(['~', '%']))
}

/// Where a relative `core.hooksPath` puts the hook in each worktree.
fn paths_in_worktrees(repo: &Repo, hook: GitHook) -> Vec<PathBuf> {
    let Some(setting) = relative_hooks_path(repo) else {
        return Vec::new();
    };
    let mut dot_gits = vec![repo.common_dir.clone()];
    if let Ok(linked) = repo.common_dir.join("worktrees").read_dir() {
        for folder in linked.flatten().map(|entry| entry.path()) {
            dot_gits.push(folder.join(content(&folder.join("gitdir")).trim()));
        }
    }
    dot_gits.retain(|path| path.ends_with(".git") && path.exists());
    let roots = dot_gits.iter().filter_map(|path| path.parent());
    roots.map(|root| root.join(&setting).join(hook.0)).collect()
}

/// For `install`, when other worktrees will not find the shim that it wrote in this one.
pub fn worktree_warning(repo: &Repo) -> Option<String> {
    if relative_hooks_path(repo).is_none() || !is_shim(&PRE_PUSH.path(repo)) {
        return None;
    }
    let folder = shim::quoted_path(&files::real_path(&shim::hooks_dir(repo)));
    Some(format!(
        "core.hooksPath is relative, so pushes from other worktrees of this repository are not \
         reviewed; run `diff-review install` in each, or run `git config core.hooksPath {folder}`"
    ))
}
