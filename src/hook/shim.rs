//! The shim, a script that stands in a git hook's place and starts this program.
//! A hook that was there before is kept beside it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::system::{files, process};

const PRE_PUSH_SHIM: &str = include_str!("../../hooks/pre-push");
const AHEAD_SHIM: &str = include_str!("../../hooks/ahead");
const MARKER: &str = "# diff-review shim, version ";

/// A git hook, by its name.
#[derive(Clone, Copy, PartialEq)]
pub struct GitHook(pub &'static str);

pub const PRE_PUSH: GitHook = GitHook("pre-push");
/// The hooks that start a review ahead of the push.
pub const AHEAD: [GitHook; 3] = [
    GitHook("post-commit"),
    GitHook("post-rewrite"),
    GitHook("post-merge"),
];

impl GitHook {
    pub(super) fn all() -> impl Iterator<Item = Self> {
        [PRE_PUSH].into_iter().chain(AHEAD)
    }

    /// Where git looks for this hook.
    pub(super) fn path(self, repo: &Repo) -> PathBuf {
        hooks_dir(repo).join(self.0)
    }

    /// The line to add to a hook that someone else manages.
    pub(super) fn line(self) -> String {
        match self {
            PRE_PUSH => r#"diff-review hook pre-push "$@""#.to_owned(),
            Self(name) => format!("diff-review hook ahead {name}"),
        }
    }

    /// The shim, with this program's path in it.
    fn shim(self) -> Result<String> {
        let program = own_program()?.replace(std::path::MAIN_SEPARATOR, "/");
        let template = match self {
            PRE_PUSH => PRE_PUSH_SHIM,
            _ => AHEAD_SHIM,
        };
        let template = template.replace("\r\n", "\n").replace("HOOK_NAME", self.0);
        Ok(template.replacen("'diff-review'", &process::quoted(&program), 1))
    }
}

pub fn hooks_dir(repo: &Repo) -> PathBuf {
    let configured = repo.configured_hooks_dir();
    configured.unwrap_or_else(|| repo.common_dir.join("hooks"))
}

/// Where the hook that was at `path` before our shim is kept.
pub fn earlier_hook(path: &Path) -> PathBuf {
    path.with_extension("before-diff-review")
}

pub fn own_program() -> Result<String> {
    let program = std::env::current_exe().context("cannot find our own program")?;
    Ok(program.to_string_lossy().into_owned())
}

pub fn is_on_path() -> bool {
    which::which("diff-review").is_ok()
}

pub fn quoted_path(path: &Path) -> String {
    process::quoted(&path.to_string_lossy())
}

/// Empty if the file cannot be read.
pub fn content(path: &Path) -> String {
    files::read_text(path, 1 << 20).unwrap_or_default()
}

pub fn is_shim(path: &Path) -> bool {
    let script = content(path);
    let second_line = script.lines().nth(1);
    second_line.is_some_and(|line| line.starts_with(MARKER))
}

/// A dangling link is still someone's hook.
pub fn is_present(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}

pub fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    return path.metadata().is_ok_and(|file| {
        file.is_file() && std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0
    });
    #[cfg(not(unix))]
    return path.is_file();
}

/// Fails if git cannot run the script. The hint has the command that mends it.
pub fn check_script(script: &Path) -> Result<()> {
    let bytes = fs::read(script).unwrap_or_default();
    let first_line = bytes.split(|&byte| byte == b'\n').next();
    // The shell of Git for Windows accepts CRLF.
    let (fault, command) = if cfg!(unix) && first_line.is_some_and(|it| it.ends_with(b"\r")) {
        let command = r"perl -pi -e 's/\r$//'";
        ("has CRLF line ends, so it cannot start", command)
    } else if !is_executable(script) {
        ("is not executable, so git skips it", "chmod +x")
    } else {
        return Ok(());
    };
    let error = Error::new(format!("{} {fault}", script.display()));
    Err(error.hint(format!("Run `{command} {}`.", quoted_path(script))))
}

/// Fails if the shim would not start the program.
pub fn check_shim(shim: &Path) -> Result<()> {
    check_script(shim)?;
    match missing_program(shim) {
        Some(program) if !is_on_path() => {
            let problem = format!("{} runs {program}, which is gone", shim.display());
            Err(Error::new(problem))
        }
        _ => Ok(()),
    }
}

/// The program that the shim names, if it is no longer there.
pub fn missing_program(shim: &Path) -> Option<String> {
    let program = content(shim)
        .lines()
        .find_map(|line| line.strip_prefix("program='")?.strip_suffix('\''))
        .unwrap_or_default()
        .replace(r"'\''", "'");
    (!is_executable(Path::new(&program))).then_some(program)
}

/// The hooks to install. Shims that are there already count, so that they learn where the program is now.
pub fn wanted(folder: &Path, adds_ahead: bool) -> Vec<GitHook> {
    let is_wanted =
        |hook: &GitHook| *hook == PRE_PUSH || adds_ahead || is_shim(&folder.join(hook.0));
    GitHook::all().filter(is_wanted).collect()
}

/// Writes all the shims or none, and says what was done.
pub fn write_all(folder: &Path, hooks: &[GitHook]) -> Result<Vec<String>> {
    refuse_to_lose_a_hook(folder, hooks)?;
    let mut new_shims = Vec::from_iter(hooks.iter().map(|hook| folder.join(hook.0)));
    new_shims.retain(|path| !is_shim(path));

    let done: Result<_> = hooks.iter().map(|&hook| write(folder, hook)).collect();
    if done.is_err() {
        // The failure that led here is the one to report.
        new_shims.iter().for_each(|path| drop(remove(path)));
    }
    done
}

/// There is room for only one earlier hook beside each shim.
pub fn refuse_to_lose_a_hook(folder: &Path, hooks: &[GitHook]) -> Result<()> {
    for GitHook(name) in hooks {
        let path = folder.join(name);
        let earlier = earlier_hook(&path);
        let has_two = is_present(&path) && !is_shim(&path) && is_present(&earlier);
        // A tool such as Git LFS may have written the same hook over ours again.
        if has_two && fs::read(&earlier).ok() != fs::read(&path).ok() {
            let path = path.display();
            let problem = format!(
                "{path} is not ours, and {name}.before-diff-review beside it holds another hook"
            );
            let hint = "Merge the two, or remove one, and run `diff-review install` again.";
            return Err(Error::new(problem).hint(hint));
        }
    }
    Ok(())
}

fn write(folder: &Path, hook: GitHook) -> Result<String> {
    let path = folder.join(hook.0);
    let (shown, earlier) = (path.display(), earlier_hook(&path));
    let shim = hook.shim()?;
    // By its bytes, since a shell does not run a shim with other line ends.
    if is_executable(&path) && fs::read(&path).is_ok_and(|bytes| bytes == shim.as_bytes()) {
        return Ok(format!("The hook {shown} is in place already."));
    }

    let has_other_hook = is_present(&path) && !is_shim(&path);
    if has_other_hook {
        fs::rename(&path, &earlier).context(format_args!("cannot move {shown}"))?;
    }
    let written = files::write_atomically(&path, shim.as_bytes(), 0o755);
    if written.is_err() && has_other_hook {
        _ = fs::rename(&earlier, &path);
    }
    written?;

    let mut done = format!("Installed {shown}.");
    if is_present(&earlier) {
        let name = hook.0;
        done += &format!(" The earlier hook is kept as {name}.before-diff-review and runs first.");
    }
    Ok(done)
}

/// Removes the shim at `path`, if there is one, and says what was done.
pub fn remove(path: &Path) -> Result<Option<String>> {
    if !is_shim(path) {
        return Ok(None);
    }
    let (shown, earlier) = (path.display(), earlier_hook(path));
    let done = if is_present(&earlier) {
        fs::rename(earlier, path).context(format_args!("cannot restore {shown}"))?;
        format!("Removed our hook, and restored the earlier {shown}.")
    } else {
        fs::remove_file(path).context(format_args!("cannot remove {shown}"))?;
        format!("Removed {shown}.")
    };
    Ok(Some(done))
}
