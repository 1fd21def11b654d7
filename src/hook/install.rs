//! Installs and removes one repository's hooks, where their folder is ours to change.

use std::path::Path;

use super::callers::{caller, idle_manager};
use super::shim::{self, GitHook, PRE_PUSH, check_script, check_shim, hooks_dir, is_shim};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::system::files;

/// Installs all the hooks or none, and says what was done.
pub fn install(repo: &Repo, adds_ahead: bool) -> Result<String> {
    let folder = hooks_dir(repo);
    let mut called = Vec::new();
    let mut hooks = Vec::new();
    for hook in shim::wanted(&folder, adds_ahead) {
        match caller(repo, hook) {
            Some(caller) => called.push((hook, caller)),
            None => hooks.push(hook),
        }
    }
    refuse_obstacles(repo, &hooks)?;

    let mut done = Vec::new();
    for (hook, caller) in called {
        done.push(mend_caller(repo, hook, &caller)?);
    }
    done.extend(shim::write_all(&folder, &hooks)?);
    Ok(done.join("\n"))
}

/// Says what was done.
pub fn uninstall(repo: &Repo) -> Result<String> {
    let mut done = Vec::new();
    for hook @ GitHook(name) in GitHook::all() {
        let paths = [hook.path(repo), repo.common_dir.join("hooks").join(name)];
        if let Some(path) = paths.iter().find(|path| is_shim(path)) {
            done.extend(shim::remove(path)?);
        } else if let Some(caller) = caller(repo, hook) {
            let caller = caller.display();
            done.push(format!(
                "Our {name} hook is not installed. Remove diff-review from {caller} by hand."
            ));
        }
    }
    if done.is_empty() {
        return Ok("Our hook is not installed; nothing changed.".to_owned());
    }
    Ok(done.join("\n"))
}

/// Someone else's hook may be made executable, but its text is never changed.
fn mend_caller(repo: &Repo, hook: GitHook, caller: &Path) -> Result<String> {
    let path = hook.path(repo);
    // A script with CRLF line ends cannot start, so making it executable would stop every push.
    #[cfg(unix)]
    if !shim::is_executable(&path)
        && std::fs::read(&path).is_ok_and(|script| !script.contains(&b'\r'))
        && refuse_foreign_folder(repo, &[hook]).is_ok()
    {
        use crate::error::Context;
        use std::os::unix::fs::PermissionsExt;
        let shown = path.display();
        path.metadata()
            .map(|file| PermissionsExt::from_mode(file.permissions().mode() | 0o111))
            .and_then(|permissions| std::fs::set_permissions(&path, permissions))
            .context(format_args!("cannot change {shown}"))?;
        check_script(&path)?;
        return Ok(format!("Made {shown} executable. It runs diff-review."));
    }
    check_script(&path)?;
    let (caller, name) = (caller.display(), hook.0);
    Ok(format!(
        "{caller} runs diff-review already for {name}; nothing changed."
    ))
}

/// What the user must do for this hook to be installed.
pub fn next_step(repo: &Repo, hook: GitHook) -> String {
    let obstacle = refuse_obstacles(repo, &[hook]).err();
    let hint = obstacle.and_then(|error| error.hint);
    let flag = if hook == PRE_PUSH { "" } else { " --ahead" };
    hint.unwrap_or_else(|| format!("Run `diff-review install{flag}`."))
}

fn refuse_obstacles(repo: &Repo, hooks: &[GitHook]) -> Result<()> {
    refuse_disabled_hooks(repo)?;
    // A broken shim is ours to mend, in whoever's folder it is.
    let is_broken_shim = |path: &Path| is_shim(path) && check_shim(path).is_err();
    let mut new_hooks = hooks.to_vec();
    new_hooks.retain(|hook| !is_broken_shim(&hook.path(repo)));
    refuse_foreign_folder(repo, &new_hooks)?;
    shim::refuse_to_lose_a_hook(&hooks_dir(repo), hooks)
}

/// People turn hooks off with a `core.hooksPath` that cannot be a folder, such as `/dev/null`.
pub fn refuse_disabled_hooks(repo: &Repo) -> Result<()> {
    let Some(setting) = repo.setting("core.hooksPath") else {
        return Ok(());
    };
    let folder = hooks_dir(repo);
    let nearest = folder.ancestors().find(|path| path.exists());
    if !setting.is_empty() && nearest.is_none_or(Path::is_dir) {
        return Ok(());
    }
    let problem = format!("core.hooksPath is '{setting}', which is no folder, so git runs no hook");
    let command = own_hooks_command(repo);
    Err(Error::new(problem).hint(format!("Run `{command} && diff-review install`.")))
}

/// The command that makes git use this repository's own hooks folder, whatever is set elsewhere.
pub fn own_hooks_command(repo: &Repo) -> String {
    let folder = shim::quoted_path(&repo.common_dir.join("hooks"));
    let worktree_settings = shim::content(&repo.git_dir.join("config.worktree"));
    if worktree_settings.to_lowercase().contains("hookspath") {
        return format!("git config --worktree core.hooksPath {folder}");
    }
    format!("git config core.hooksPath {folder}")
}

/// A folder that other repositories share, or that git tracks, is not ours to change.
fn refuse_foreign_folder(repo: &Repo, hooks: &[GitHook]) -> Result<()> {
    let folder = files::real_path(&hooks_dir(repo));
    let is_in_git_dir = folder.starts_with(files::real_path(&repo.common_dir));
    if hooks.is_empty() || repo.configured_hooks_dir().is_none() || is_in_git_dir {
        return Ok(());
    }
    let root = repo.work_dir.as_deref().map(files::real_path);
    let (why, scripts) = match root.and_then(|root| folder.strip_prefix(root).ok()) {
        Some(inside) if inside.starts_with(".husky") => ("managed by husky", Path::new(".husky")),
        Some(inside) if repo.tracks(inside) => ("tracked by git", inside),
        None if !repo.sets_own_hooks_dir() => ("shared by all your repositories", &*folder),
        _ => return Ok(()),
    };

    let addition = |it: &GitHook| format!("to {}: {}", scripts.join(it.0).display(), it.line());
    let additions = Vec::from_iter(hooks.iter().map(addition));
    let hint = match hooks.iter().find_map(|&hook| idle_manager(repo, hook)) {
        Some(manager) => format!("Run `{}`.", manager.install_command),
        None => format!("Add this line {}", additions.join(" ; this one ")),
    };
    let folder = folder.display();
    let problem = format!("no hook was installed: core.hooksPath names {folder}, which is {why}");
    Err(Error::new(problem).hint(hint))
}
