//! Where git looks for a repository's hooks, and whether we may write there.

use std::path::{Path, PathBuf};

use super::shim::{GitHook, content, quoted_path};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::system::files;

pub(super) fn hooks_dir(repo: &Repo) -> PathBuf {
    repo.configured_hooks_dir()
        .unwrap_or_else(|| repo.common_dir.join("hooks"))
}

/// Where a relative `core.hooksPath` leads in each worktree.
pub(super) fn hooks_dirs_of_worktrees(repo: &Repo) -> Vec<PathBuf> {
    let setting = repo.setting("core.hooksPath");
    let Some(setting) = setting.filter(|path| !path.starts_with(['~', '%'])) else {
        return Vec::new();
    };
    let mut dot_gits = vec![repo.common_dir.clone()];
    if let Ok(linked) = repo.common_dir.join("worktrees").read_dir() {
        for folder in linked.flatten().map(|entry| entry.path()) {
            dot_gits.push(folder.join(content(&folder.join("gitdir")).trim()));
        }
    }
    dot_gits
        .iter()
        .filter(|path| path.ends_with(".git") && path.exists())
        .filter_map(|path| Some(path.parent()?.join(&setting)))
        .collect()
}

/// The command that makes git use this repository's own hooks folder, whatever is set elsewhere.
pub(super) fn own_hooks_command(repo: &Repo) -> String {
    let of_worktree = content(&repo.git_dir.join("config.worktree")).to_lowercase();
    let scope = if of_worktree.contains("hookspath") {
        " --worktree"
    } else {
        ""
    };
    let folder = quoted_path(&repo.common_dir.join("hooks"));
    format!("git config{scope} core.hooksPath {folder}")
}

/// People turn hooks off with a `core.hooksPath` that cannot be a folder, such as `/dev/null`.
pub(super) fn refuse_disabled_hooks(repo: &Repo) -> Result<()> {
    let Some(setting) = repo.setting("core.hooksPath") else {
        return Ok(());
    };
    let folder = hooks_dir(repo);
    let nearest = folder.ancestors().find(|path| path.exists());
    if !setting.is_empty() && nearest.is_none_or(Path::is_dir) {
        return Ok(());
    }
    Err(Error::new(format!(
        "core.hooksPath is '{setting}', which is no folder, so git runs no hook"
    ))
    .hint(format!(
        "Run `{} && diff-review install`.",
        own_hooks_command(repo)
    )))
}

/// A folder that other repositories share, or that git tracks, is not ours to change.
pub(super) fn refuse_foreign_folder(repo: &Repo, hooks: &[GitHook]) -> Result<()> {
    let folder = files::real_path(&hooks_dir(repo));
    let is_in_git_dir = folder.starts_with(files::real_path(&repo.common_dir));
    if hooks.is_empty() || repo.configured_hooks_dir().is_none() || is_in_git_dir {
        return Ok(());
    }
    let root = repo.work_dir.as_deref().map(files::real_path);
    let in_work_tree = root.and_then(|root| folder.strip_prefix(root).ok());
    let (why, scripts) = match in_work_tree {
        Some(inside) if inside.starts_with(".husky") => {
            ("is managed by husky", Path::new(".husky"))
        }
        Some(inside) if repo.tracks(inside) => ("is tracked by git", inside),
        None if !repo.sets_own_hooks_dir() => ("is shared by all your repositories", &*folder),
        _ => return Ok(()),
    };
    let mut additions = Vec::new();
    for hook in hooks {
        let script = hook.path_in(scripts);
        additions.push(format!("to {}: {}", script.display(), hook.line()));
    }
    Err(Error::new(format!(
        "no hook was installed: core.hooksPath names {}, which {why}",
        folder.display()
    ))
    .hint(format!("Add this line {}", additions.join(" ; this one "))))
}
