//! Runs the commands and scripts that the user allows, in a throwaway export of the reviewed
//! commit, and masks what they print.

mod confine;
mod export;
mod readable;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

pub use confine::Sandbox;
pub use export::Code;

use crate::domain::Script;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::secrets;
use crate::system::parallel::lock;
use crate::system::process::Finished;
use confine::Confinement;
use export::Export;

/// Only the user can set these.
#[derive(Clone)]
pub struct CommandSettings {
    pub allowed: Vec<String>,
    /// Whether models may run scripts of their own.
    pub allows_scripts: bool,
    pub sandbox: Sandbox,
    /// Readable besides the system and the programs on the PATH.
    pub paths: Vec<PathBuf>,
    pub timeout: Duration,
}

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
        let choose = || Confinement::choose(self.settings.sandbox, self.settings.allows_scripts);
        let chosen = self.confinement.get_or_init(choose);
        chosen.as_ref().map_err(Clone::clone)
    }

    pub fn allowed(&self) -> &[String] {
        &self.settings.allowed
    }

    /// Runs an allowed command. Gives how it ended, and its masked output.
    pub fn run(&self, line: &str, code: &Code, time_left: impl Fn() -> Duration) -> Result<String> {
        let mut results = lock(&self.results);
        if let Some(result) = results.get(line) {
            return Ok(result.clone());
        }
        let finished = self.run_in(&Export::of(code)?, line, time_left())?;
        let result = format!("[the command {}]\n{}", finished.ending(), finished.output);
        // What the review's deadline cut off is not the command's result.
        if !time_left().is_zero() {
            results.insert(line.to_owned(), result.clone());
        }
        Ok(result)
    }

    pub fn run_script(
        &self,
        script: &Script,
        code: &Code,
        time_left: impl Fn() -> Duration,
    ) -> Result<ScriptRun> {
        if !self.settings.allows_scripts {
            return Err(Error::new("`allow_scripts` is off"));
        }
        export::check_size(script)?;
        let export = Export::of(code)?;
        let committed = export.committed_files(code.snapshot)?;
        for file in &script.files {
            export.add_file(file)?;
        }
        let finished = self.run_in(&export, &script.command, time_left())?;
        let altered = export.first_altered(code.snapshot, &committed)?;
        Ok(ScriptRun { finished, altered })
    }

    /// The output comes back masked.
    fn run_in(&self, export: &Export, line: &str, time_left: Duration) -> Result<Finished> {
        let Export { root, work, .. } = export;
        let confinement = self.confinement()?;
        let mut command = confinement.command(line, root, &self.readable);
        command.current_dir(work).stdin(Stdio::null());

        // The command gets only what it needs to find its programs, and so none of the user's keys.
        let inherited = |name| Some((name, std::env::var_os(name)?));
        command
            .env_clear()
            .env("HOME", root.join("home"))
            .env("TMPDIR", root.join("tmp"))
            .env("CI", "true")
            .env("LANG", "C.UTF-8")
            .envs(readable::toolchains())
            .envs(["PATH", "SYSTEMROOT"].into_iter().filter_map(inherited));

        let timeout = self.settings.timeout.min(time_left);
        let mut finished = confinement.run(command, root, &self.readable, timeout)?;
        finished.output = secrets::mask(&finished.output).replace(&*work.to_string_lossy(), ".");
        Ok(finished)
    }
}
