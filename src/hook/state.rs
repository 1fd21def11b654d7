//! Whether a repository's hook is ours, or calls us.

use std::path::{Path, PathBuf};

use super::callers::{Managed, calls_us, managers};
use super::place::hooks_dir;
use super::shim::{AHEAD, GitHook, PRE_PUSH, is_ours, quoted_path, script_fault, shim_fault};
use crate::git::Repo;
use crate::system::files;

fn managers_of(repo: &Repo, hook: GitHook) -> Vec<Managed> {
    match &repo.work_dir {
        Some(root) => managers(root, hook, &hook.path_in(&hooks_dir(repo))),
        None => Vec::new(),
    }
}

/// Someone else's hook that calls us, or the settings of the installed hook manager that do.
pub(super) fn caller(repo: &Repo, hook: GitHook) -> Option<PathBuf> {
    let path = hook.path_in(&hooks_dir(repo));
    if is_ours(&path) {
        return None;
    }
    if calls_us(&path, hook) {
        return Some(path);
    }
    let mut managers = managers_of(repo, hook).into_iter();
    let installed = managers.find(|manager| manager.is_installed)?;
    Some(installed.settings)
}

/// A hook manager that would call us, if it were installed.
pub(super) fn idle_manager(repo: &Repo, hook: GitHook) -> Option<Managed> {
    let mut managers = managers_of(repo, hook).into_iter();
    managers.find(|manager| !manager.is_installed)
}

/// The names of the hooks that would start a review ahead, and do not.
pub fn missing_ahead(repo: &Repo) -> Vec<&'static str> {
    let mut missing = Vec::new();
    for hook in AHEAD {
        let path = hook.path_in(&hooks_dir(repo));
        let runs = if is_ours(&path) {
            shim_fault(&path).is_none()
        } else {
            caller(repo, hook).is_some() && script_fault(&path).is_none()
        };
        if !runs {
            missing.push(hook.0);
        }
    }
    missing
}

/// Git looks for a relative `core.hooksPath` in each worktree, and only this one has our shim.
pub fn worktree_warning(repo: &Repo) -> Option<String> {
    let setting = repo.setting("core.hooksPath")?;
    let is_relative = Path::new(&setting).is_relative() && !setting.starts_with(['~', '%']);
    let folder = hooks_dir(repo);
    if !is_relative || !is_ours(&PRE_PUSH.path_in(&folder)) {
        return None;
    }
    Some(format!(
        "core.hooksPath is relative, so pushes from other worktrees of this repository are not \
         reviewed; run `diff-review install` in each, or run `git config core.hooksPath {}`",
        quoted_path(&files::real_path(&folder))
    ))
}
