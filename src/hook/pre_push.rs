//! What the pre-push hook does before the review: it runs the earlier hook, and reads the refs.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use super::shim::{is_executable, is_present};
use crate::error::{Context, Error, Result};
use crate::git::{PushedRef, Repo};
use crate::system::environment::env_text;
use crate::text::shorten;

/// Set for the earlier hook, which may be a manager that calls our shim in turn.
const RUNNING: &str = "DIFF_REVIEW_CHAINED_HOOK";

/// An exit code if the hook run ends here, and `None` if our review is to follow.
pub fn run_earlier_hook(path: &Path, arguments: &[&String], input: &[u8]) -> Result<Option<u8>> {
    if !is_executable(path) {
        if stands_in_for_lfs(path) {
            let mut lfs = Command::new("git");
            lfs.args(["lfs", "pre-push"]).args(arguments);
            return run(&mut lfs, input, Path::new("git lfs"));
        }
        return Ok(None);
    }
    let path = std::path::absolute(path).context("cannot find the earlier hook")?;
    if std::env::var_os(RUNNING).is_some_and(|running| running == path) {
        return Ok(Some(0));
    }
    // Through a shell, as git does it, so that a script without a first line of `#!` runs too.
    let mut command = Command::new(if cfg!(unix) { "/bin/sh" } else { "sh" });
    command.args(["-c", r#"exec "$0" "$@""#]).arg(&path);
    command.args(arguments).env(RUNNING, &path);
    run(&mut command, input, &path)
}

/// Git LFS adds no hook where it finds ours, as in a clone made after `install --global`.
/// A push would then carry its pointers without their files.
fn stands_in_for_lfs(earlier: &Path) -> bool {
    let uses_lfs = earlier.with_file_name("../lfs/objects").is_dir();
    uses_lfs && !is_present(earlier) && which::which("git-lfs").is_ok()
}

fn run(command: &mut Command, input: &[u8], name: &Path) -> Result<Option<u8>> {
    let failed = format!("cannot run {}", name.display());
    let mut child = command.stdin(Stdio::piped()).spawn().context(&failed)?;
    if let Some(mut stdin) = child.stdin.take() {
        // A hook need not read its input.
        _ = stdin.write_all(input);
    }
    let status = child.wait().context(&failed)?;
    let code = status.code().and_then(|code| u8::try_from(code).ok());
    Ok((!status.success()).then_some(code.unwrap_or(1)))
}

/// From git's lines, or from the variables of pre-commit and prek.
pub fn pushed_refs(repo: &Repo, input: &str) -> Result<Vec<PushedRef>> {
    if input.trim().is_empty() {
        return refs_from_pre_commit(repo);
    }
    let mut refs = Vec::new();
    for line in input.lines().filter(|line| !line.trim().is_empty()) {
        let pushed = parse_line(line).ok_or_else(|| {
            let line = shorten(line, 80);
            Error::new(format!("`{line}` is not a line from git's pre-push hook"))
                .hint("To review by hand, run `diff-review` with no subcommand.")
        })?;
        let id = &pushed.local_id;
        let is_deletion = id.bytes().all(|digit| digit == b'0');
        if !is_deletion && !repo.has_object(id) {
            let problem = format!("the pushed object {id} is not in this repository");
            return Err(Error::new(problem).hint("Check it with `git fsck`."));
        }
        refs.push(pushed);
    }
    Ok(refs)
}

/// pre-commit and prek read git's lines themselves, and name one ref in variables.
fn refs_from_pre_commit(repo: &Repo) -> Result<Vec<PushedRef>> {
    let to_ref = env_text("PRE_COMMIT_TO_REF");
    let Some(local_ref) = env_text("PRE_COMMIT_LOCAL_BRANCH").or(to_ref.clone()) else {
        return Ok(Vec::new());
    };
    let commit = repo.resolve(to_ref.as_ref().unwrap_or(&local_ref))?;
    Ok(vec![PushedRef {
        local_id: commit.to_string(),
        remote_ref: env_text("PRE_COMMIT_REMOTE_BRANCH").unwrap_or_else(|| local_ref.clone()),
        remote_id: env_text("PRE_COMMIT_FROM_REF").unwrap_or_default(),
        local_ref,
    }])
}

/// From the right, because the local ref may hold spaces.
fn parse_line(line: &str) -> Option<PushedRef> {
    let is_id = |word: &&str| word.len() >= 40 && word.bytes().all(|it| it.is_ascii_hexdigit());
    let mut words = line.trim().rsplitn(4, ' ');
    Some(PushedRef {
        remote_id: words.next().filter(is_id)?.into(),
        remote_ref: words.next()?.into(),
        local_id: words.next().filter(is_id)?.into(),
        local_ref: words.next()?.into(),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn a_local_ref_may_hold_anything(local in "[!-~]([ -~]{0,20}[!-~])?", id in "[0-9a-f]{40}") {
            let parsed = super::parse_line(&format!("{local} {id} refs/heads/x {}\r", "0".repeat(40))).unwrap();
            prop_assert_eq!((parsed.local_ref, parsed.local_id), (local, id));
        }
    }
}
