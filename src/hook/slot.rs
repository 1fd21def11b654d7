//! Writes and removes the shims in one folder, keeping whatever hooks were there.

use std::path::{Path, PathBuf};

use super::chain::is_executable;
use super::shim::{AHEAD, GitHook, PRE_PUSH, is_ours};
use crate::error::{Context, Error, Result};
use crate::system::files;

/// One hook's place in the hooks folder, and what was found there.
pub(super) struct Slot {
    hook: GitHook,
    path: PathBuf,
    earlier: PathBuf,
    pub had_shim: bool,
    had_other_hook: bool,
}

/// A dangling link is still someone's hook.
fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

impl Slot {
    pub fn new(folder: &Path, hook: GitHook) -> Self {
        let path = hook.path_in(folder);
        let had_shim = is_ours(&path);
        Self {
            hook,
            earlier: folder.join(hook.earlier_name()),
            had_shim,
            had_other_hook: !had_shim && is_present(&path),
            path,
        }
    }

    pub fn refuse_to_lose_a_hook(&self) -> Result<()> {
        if !self.had_other_hook || !is_present(&self.earlier) {
            return Ok(());
        }
        // A tool such as Git LFS may have written the same hook over ours again.
        if std::fs::read(&self.earlier).ok() == std::fs::read(&self.path).ok() {
            return Ok(());
        }
        Err(Error::new(format!(
            "{} is not ours, and {} beside it holds another hook",
            self.path.display(),
            self.hook.earlier_name()
        ))
        .hint("Merge the two, or remove one, and run `diff-review install` again."))
    }

    fn fill(&self) -> Result<String> {
        let path = self.path.display();
        let shim = self.hook.shim()?;
        // By its bytes, since a shell does not run a shim with other line ends.
        let is_current = std::fs::read(&self.path).is_ok_and(|bytes| bytes == shim.as_bytes());
        if is_current && is_executable(&self.path) {
            return Ok(format!("The hook {path} is in place already."));
        }
        if self.had_other_hook {
            std::fs::rename(&self.path, &self.earlier)
                .context(format_args!("cannot move {path}"))?;
        }
        files::write_atomically(&self.path, shim.as_bytes(), 0o755)?;
        if !is_present(&self.earlier) {
            return Ok(format!("Installed {path}."));
        }
        Ok(format!(
            "Installed {path}. The earlier hook is kept as {} and runs first.",
            self.hook.earlier_name()
        ))
    }

    /// Takes back as much of `fill` as was done. The failure that led here is the one to report.
    fn undo(&self) {
        if self.had_shim {
            return;
        }
        if is_ours(&self.path) {
            drop(std::fs::remove_file(&self.path));
        }
        if self.had_other_hook && !is_present(&self.path) {
            drop(std::fs::rename(&self.earlier, &self.path));
        }
    }

    pub fn clear(&self) -> Result<String> {
        let path = self.path.display();
        if is_present(&self.earlier) {
            std::fs::rename(&self.earlier, &self.path)
                .context(format_args!("cannot restore {path}"))?;
            return Ok(format!(
                "Removed our hook, and restored the earlier {path}."
            ));
        }
        std::fs::remove_file(&self.path).context(format_args!("cannot remove {path}"))?;
        Ok(format!("Removed {path}."))
    }
}

/// Shims that are there already are wanted too, so that they learn where the program is now.
pub(super) fn wanted(folder: &Path, adds_ahead: bool) -> Vec<GitHook> {
    let has_shim = |hook: &GitHook| is_ours(&hook.path_in(folder));
    let mut wanted = vec![PRE_PUSH];
    wanted.extend(AHEAD.iter().filter(|hook| adds_ahead || has_shim(hook)));
    wanted
}

/// Writes all the shims or none, and says what was done.
pub(super) fn fill_all(folder: &Path, hooks: &[GitHook]) -> Result<Vec<String>> {
    let slots: Vec<_> = hooks.iter().map(|&hook| Slot::new(folder, hook)).collect();
    slots.iter().try_for_each(Slot::refuse_to_lose_a_hook)?;
    let mut done = Vec::new();
    for slot in &slots {
        let filled = slot.fill();
        if filled.is_err() {
            slots.iter().for_each(Slot::undo);
        }
        done.push(filled?);
    }
    Ok(done)
}
