//! Runs each allowed command once in a review, and each script afresh. Masks what they print.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use tempfile::TempDir;

use super::confine::Confinement;
use super::settings::CommandSettings;
use super::toolchains::toolchains;
use super::{readable, script};
use crate::domain::Script;
use crate::error::{Context, Error, Result};
use crate::git::{Repo, Snapshot};
use crate::secrets;
use crate::system::parallel::lock;
use crate::system::process::Finished;

pub struct Runner {
    settings: CommandSettings,
    /// Chosen on first use, since that starts a process and a replay needs none.
    confinement: OnceLock<Result<Confinement>>,
    readable: Vec<PathBuf>,
    /// Each command runs once in a review, and one at a time.
    results: Mutex<HashMap<String, String>>,
}

pub struct ScriptRun {
    pub finished: Finished,
    /// A file of the repository that the script changed or removed in its export.
    pub altered: Option<String>,
}

impl Runner {
    /// `None` when neither commands nor scripts are allowed.
    pub fn new(settings: &CommandSettings, repo: &Repo) -> Result<Option<Self>> {
        if settings.allowed.is_empty() && !settings.allows_scripts {
            return Ok(None);
        }
        Ok(Some(Self {
            confinement: OnceLock::new(),
            readable: readable::paths(repo, &settings.paths),
            settings: settings.clone(),
            results: Mutex::default(),
        }))
    }

    pub fn check_sandbox(&self) -> Result<()> {
        self.confinement()?;
        Ok(())
    }

    fn confinement(&self) -> Result<&Confinement> {
        let choose = || Confinement::choose(self.settings.sandbox, self.allows_scripts());
        let chosen = self.confinement.get_or_init(choose);
        chosen.as_ref().map_err(Clone::clone)
    }

    fn allows_scripts(&self) -> bool {
        self.settings.allows_scripts
    }

    pub fn allowed(&self) -> &[String] {
        &self.settings.allowed
    }

    /// The user's own wording of `written`, which is what runs.
    pub fn find(&self, written: &str) -> Option<&str> {
        self.allowed()
            .iter()
            .map(String::as_str)
            .find(|allowed| allowed.split_whitespace().eq(written.split_whitespace()))
    }

    /// How it ended, and its masked output.
    pub fn run(
        &self,
        script: &str,
        code: &Snapshot,
        keeps: impl Fn(&str) -> bool,
        time_left: impl Fn() -> Duration,
    ) -> Result<String> {
        let mut results = lock(&self.results);
        if let Some(result) = results.get(script) {
            return Ok(result.clone());
        }
        let export = Export::of(code, keeps)?;
        let finished = self.run_in(&export, script, time_left())?;
        let result = format!("[the command {}]\n{}", finished.ending(), finished.output);
        // What the review's deadline cut off is not the command's result.
        if !time_left().is_zero() {
            results.insert(script.to_owned(), result.clone());
        }
        Ok(result)
    }

    pub fn run_script(
        &self,
        script: &Script,
        code: &Snapshot,
        keeps: impl Fn(&str) -> bool,
        time_left: impl Fn() -> Duration,
    ) -> Result<ScriptRun> {
        if !self.allows_scripts() {
            return Err(Error::new("`allow_scripts` is off"));
        }
        script::check(script)?;
        let export = Export::of(code, keeps)?;
        let committed = script::exported(&export.work, code)?;
        for file in &script.files {
            script::add_file(&export.work, file)?;
        }
        let finished = self.run_in(&export, &script.command, time_left())?;
        let altered = script::first_altered(&export.work, code, &committed)?;
        Ok(ScriptRun { finished, altered })
    }

    /// The output comes back masked.
    fn run_in(&self, export: &Export, line: &str, time_left: Duration) -> Result<Finished> {
        let Export { root, work, .. } = export;
        let confinement = self.confinement()?;
        let mut command = confinement.command(line, root, &self.readable);
        command.current_dir(work).stdin(Stdio::null());
        replace_environment(&mut command, root);
        let timeout = self.settings.timeout.min(time_left);
        let mut finished = confinement.run(command, root, &self.readable, timeout)?;
        finished.output = secrets::mask(&finished.output).replace(&*work.to_string_lossy(), ".");
        Ok(finished)
    }
}

/// The throwaway folder of one run.
struct Export {
    root: PathBuf,
    /// Holds the code.
    work: PathBuf,
    _scratch: TempDir,
}

impl Export {
    fn of(code: &Snapshot, keeps: impl Fn(&str) -> bool) -> Result<Self> {
        let scratch = crate::system::files::scratch_folder()?;
        let root = scratch
            .path()
            .canonicalize()
            .context("cannot make a temporary folder")?;
        for name in ["work", "home", "tmp"] {
            std::fs::create_dir(root.join(name)).context("cannot make a temporary folder")?;
        }
        let work = root.join("work");
        code.export(&work, keeps)?;
        Ok(Self {
            root,
            work,
            _scratch: scratch,
        })
    }
}

/// Leaves the command only what it needs to find its programs, and so none of the user's keys.
fn replace_environment(command: &mut Command, root: &Path) {
    command
        .env_clear()
        .env("HOME", root.join("home"))
        .env("TMPDIR", root.join("tmp"))
        .env("CI", "true")
        .env("LANG", "C.UTF-8")
        .envs(toolchains());
    for name in ["PATH", "SYSTEMROOT"] {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
}
