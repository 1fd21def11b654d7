//! A task in SWE-bench's instance format, and a throwaway copy of its repository to work in.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Context, Error, Result};
use crate::git::{Repo, Snapshot};
use crate::system::{files, process};
use crate::text::{file_name, loose};

/// The gold `patch` is not read, so nothing can leak it.
#[derive(Deserialize)]
pub struct Task {
    pub instance_id: String,
    #[serde(default)]
    repo: String,
    pub base_commit: String,
    pub problem_statement: String,
    #[serde(default)]
    pub test_patch: String,
    #[serde(default, rename = "FAIL_TO_PASS")]
    fail_to_pass: Value,
    #[serde(default, rename = "PASS_TO_PASS")]
    pass_to_pass: Value,
}

/// A JSON list, or one object a line.
pub fn read_tasks(path: &Path) -> Result<Vec<Task>> {
    let text = files::read_text(path, 256 << 20)?;
    let tasks: serde_json::Result<Vec<Task>> = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::Deserializer::from_str(&text)
            .into_iter()
            .collect()
    };
    let path = path.display();
    let tasks = tasks.context(format_args!("{path} is not a file of SWE-bench instances"))?;
    if tasks.is_empty() {
        return Err(Error::new(format!("{path} holds no tasks")));
    }
    Ok(tasks)
}

impl Task {
    /// Its clone under `clones`, or else the present repository.
    pub fn open(&self, clones: Option<&Path>) -> Result<Repo> {
        let Some(clones) = clones else {
            return Repo::open();
        };
        let names = [
            self.repo.replace('/', "__"),
            self.repo.clone(),
            file_name(&self.repo).to_owned(),
        ];
        for name in &names {
            let folder = clones.join(name);
            if folder.is_dir() {
                return Repo::open_at(&folder);
            }
        }
        let message = format!("{} has no clone of {}", clones.display(), self.repo);
        Err(Error::new(message).hint(format!("Clone it there as {}.", names[0])))
    }

    /// For the test command: one test a line.
    pub fn test_lists(&self) -> [(&'static str, String); 2] {
        [
            ("FAIL_TO_PASS", &self.fail_to_pass),
            ("PASS_TO_PASS", &self.pass_to_pass),
        ]
        .map(|(name, list)| (name, loose::as_text(&loose::decoded(list.clone()))))
    }
}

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

    /// Makes `command` run in the copy, whichever repository we were started in.
    fn inside(&self, mut command: Command) -> Command {
        for name in "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR".split(' ') {
            command.env_remove(name);
        }
        command.current_dir(self.folder());
        command
    }

    fn git_command(&self) -> Command {
        let mut git = self.inside(Command::new("git"));
        let settings = "user.name=eval user.email=eval commit.gpgSign=false core.hooksPath= \
            core.autocrlf=false gc.auto=0";
        for setting in settings.split(' ') {
            git.args(["-c", setting]);
        }
        git
    }

    fn git(&self, arguments: &[&str]) -> Result<Vec<u8>> {
        crate::git::output(self.git_command().args(arguments))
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
        let mut git = self.git_command();
        git.args(["apply", "--numstat", "-z", "--apply", "--whitespace=nowarn"]);
        git.args(excluded.iter().map(|path| format!("--exclude={path}")));
        let output = crate::git::output(git.arg(file))?;

        // A record is the added count, the removed count and the path, parted by tabs.
        let path = |record: &str| record.splitn(3, '\t').nth(2).map(String::from);
        let records = String::from_utf8_lossy(&output);
        Ok(records.split('\0').filter_map(path).collect())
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
