//! The git hooks that we use, and the script that stands in each one's place.

use std::path::{Path, PathBuf};

use super::chain::is_executable;
use crate::error::{Context, Error, Result};
use crate::system::files;
use crate::system::process;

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
    pub(super) fn path_in(self, folder: &Path) -> PathBuf {
        folder.join(self.0)
    }

    /// The name under which the hook that was there before ours is kept.
    pub(super) fn earlier_name(self) -> String {
        format!("{}.before-diff-review", self.0)
    }

    /// For a hook that someone else manages.
    pub(super) fn line(self) -> String {
        if self == PRE_PUSH {
            return r#"diff-review hook pre-push "$@""#.to_owned();
        }
        format!("diff-review hook ahead {}", self.0)
    }

    /// Whether a line of a script, or of a hook manager's settings, names us for this hook.
    pub(super) fn is_named_in(self, line: &str) -> bool {
        let forms = ["diff-review hook ahead ", "diff-review-ahead-"];
        match forms.iter().find_map(|form| line.split_once(form)) {
            Some((_, rest)) => rest.starts_with(self.0),
            None => self == PRE_PUSH && line.contains("diff-review"),
        }
    }

    /// The shim, with this program's path in it.
    pub(super) fn shim(self) -> Result<String> {
        let program = std::env::current_exe().context("cannot find our own program")?;
        let program = program
            .to_string_lossy()
            .replace(std::path::MAIN_SEPARATOR, "/");
        let template = if self == PRE_PUSH {
            PRE_PUSH_SHIM
        } else {
            AHEAD_SHIM
        };
        let template = template.replace("\r\n", "\n").replace("HOOK_NAME", self.0);
        Ok(template.replacen("'diff-review'", &process::quoted(&program), 1))
    }
}

pub(super) fn content(path: &Path) -> String {
    files::read_text(path, 1 << 20).unwrap_or_default()
}

pub(super) fn is_ours(path: &Path) -> bool {
    content(path)
        .lines()
        .nth(1)
        .is_some_and(|line| line.starts_with(MARKER))
}

/// Why git cannot run a script.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ScriptFault {
    NotExecutable,
    WindowsLineEnds,
}

impl ScriptFault {
    pub fn description(self) -> &'static str {
        match self {
            Self::NotExecutable => "is not executable, so git skips it",
            Self::WindowsLineEnds => "has CRLF line ends, so it cannot start",
        }
    }

    /// With the command that mends the script.
    pub fn error(self, script: &Path) -> Error {
        let command = match self {
            Self::NotExecutable => "chmod +x",
            Self::WindowsLineEnds => r"perl -pi -e 's/\r$//'",
        };
        Error::new(format!("{} {}", script.display(), self.description()))
            .hint(format!("Run `{command} {}`.", quoted_path(script)))
    }
}

pub(super) fn script_fault(script: &Path) -> Option<ScriptFault> {
    let bytes = std::fs::read(script).unwrap_or_default();
    let first_line = bytes.split(|&byte| byte == b'\n').next();
    // The shell of Git for Windows accepts them.
    if cfg!(unix) && first_line.is_some_and(|line| line.ends_with(b"\r")) {
        return Some(ScriptFault::WindowsLineEnds);
    }
    (!is_executable(script)).then_some(ScriptFault::NotExecutable)
}

/// Why this shim would not start the program.
pub(super) fn shim_fault(shim: &Path) -> Option<String> {
    if let Some(fault) = script_fault(shim) {
        return Some(fault.description().to_owned());
    }
    if has_program(shim) || which::which("diff-review").is_ok() {
        return None;
    }
    Some(format!("runs {}, which is gone", recorded_program(shim)))
}

pub(super) fn has_program(shim: &Path) -> bool {
    is_executable(Path::new(&recorded_program(shim)))
}

fn recorded_program(shim: &Path) -> String {
    content(shim)
        .lines()
        .find_map(|line| line.strip_prefix("program='")?.strip_suffix('\''))
        .unwrap_or_default()
        .replace(r"'\''", "'")
}

pub(super) fn quoted_path(path: &Path) -> String {
    process::quoted(&path.to_string_lossy())
}
