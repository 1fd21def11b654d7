//! A throwaway copy of a task's repository, in which the user's commands run.

use std::fs::File;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use super::task::Task;
use crate::error::{Context, Result};
use crate::git::{Repo, Snapshot};
use crate::system::files;
use crate::system::process;

/// The base commit's files as a new repository, so that no later history can be seen in it.
pub struct Workspace {
    root: tempfile::TempDir,
    base: String,
}

impl Workspace {
    pub fn of(source: &Repo, task: &Task) -> Result<Self> {
        let mut copy = Self {
            root: files::scratch_folder()?,
            base: String::new(),
        };
        std::fs::create_dir(copy.folder()).context("cannot make a temporary folder")?;
        let base = source.resolve(&task.base_commit)?;
        Snapshot::of_commit(source, Some(base))?.export(&copy.folder(), |_| true)?;
        copy.git(&["init", "--quiet", "--template="])?;
        copy.git(&["add", "--all", "--force"])?;
        copy.base = copy.commit()?;
        Ok(copy)
    }

    pub fn folder(&self) -> PathBuf {
        self.root.path().join("work")
    }

    /// A file beside the copy, and so in no patch.
    pub fn write_beside(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.root.path().join(name);
        std::fs::write(&path, content).context("cannot write a temporary file")?;
        Ok(path)
    }

    fn inside(&self, mut command: Command) -> Command {
        for name in [
            "GIT_DIR",
            "GIT_WORK_TREE",
            "GIT_INDEX_FILE",
            "GIT_COMMON_DIR",
        ] {
            command.env_remove(name);
        }
        command.current_dir(self.folder());
        command
    }

    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        let mut git = self.inside(Command::new("git"));
        let settings = [
            "user.name=eval",
            "user.email=eval",
            "commit.gpgSign=false",
            "core.hooksPath=",
            "core.autocrlf=false",
            "gc.auto=0",
        ];
        for setting in settings {
            git.args(["-c", setting]);
        }
        crate::git::output(git.args(arguments))
    }

    /// Returns the new commit.
    pub fn commit(&self) -> Result<String> {
        self.git(&["add", "--all"])?;
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Change"])?;
        let head = self.git(&["rev-parse", "HEAD"])?;
        Ok(String::from_utf8_lossy(&head).trim().to_owned())
    }

    /// Everything that differs from the base, committed or not.
    pub fn patch(&self) -> Result<Vec<u8>> {
        self.git(&["add", "--all"])?;
        self.git(&["diff-index", "--cached", "--patch", "--binary", &self.base])
    }

    /// The files that `tests` touches are left as it has them, whatever `patch` does to them.
    pub fn apply(&self, patch: &[u8], tests: &str) -> Result<()> {
        let test_files = self.apply_diff("tests.diff", tests.as_bytes(), &[])?;
        self.apply_diff("patch.diff", patch, &test_files)?;
        Ok(())
    }

    /// Returns the paths that `diff` touched.
    fn apply_diff(&self, name: &str, diff: &[u8], excluded: &[String]) -> Result<Vec<String>> {
        if diff.is_empty() {
            return Ok(Vec::new());
        }
        let file = self.write_beside(name, diff)?;
        let file = file.to_string_lossy();
        let exclusions: Vec<_> = excluded
            .iter()
            .map(|path| format!("--exclude={path}"))
            .collect();
        let mut arguments = vec![
            "apply",
            "--numstat",
            "-z",
            "--apply",
            "--whitespace=nowarn",
            &file,
        ];
        arguments.extend(exclusions.iter().map(String::as_str));
        let output = self.git(&arguments)?;
        let mut touched = Vec::new();
        // A record is the added count, the removed count and the path, parted by tabs.
        for record in String::from_utf8_lossy(&output).split('\0') {
            if let Some(path) = record.splitn(3, '\t').nth(2) {
                touched.push(path.to_owned());
            }
        }
        Ok(touched)
    }

    pub fn run(
        &self,
        script: &str,
        variables: &[(&str, String)],
        input: &str,
        timeout: Duration,
    ) -> Result<process::Finished> {
        let input = self.write_beside("input", input)?;
        let input = File::open(input).context("cannot open a temporary file")?;
        let mut command = self.inside(process::shell(script));
        command.envs(variables.iter().cloned()).stdin(input);
        process::run_captured(command, timeout).context(format_args!("cannot run `{script}`"))
    }
}
