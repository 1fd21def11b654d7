//! The installed `codex`: its version, its model, and how to start it in a folder of its own.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::channel;

use serde_json::Value;

use crate::error::{Context, Error, Result};
use crate::model::failure;
use crate::model::meter::Meter;
use crate::system::files;
use crate::system::process::Supervised;
use crate::text::loose;

/// A key would be billed in place of the subscription, and the rest lead back to the user's work.
const WITHHELD_PREFIXES: [&str; 5] = ["OPENAI_", "CODEX_", "ANTHROPIC_", "GIT_", "DIFF_REVIEW_"];
const WITHHELD_SUFFIXES: [&str; 2] = ["API_KEY", "PWD"];
pub const RENEWAL_ADDRESS: &str = "CODEX_REFRESH_TOKEN_URL_OVERRIDE";
/// What a company's network may need.
const PASSED_ON: [&str; 2] = ["CODEX_CA_CERTIFICATE", RENEWAL_ADDRESS];

pub fn find_codex() -> Option<PathBuf> {
    crate::system::environment::find_program("codex")
}

pub struct Program {
    pub path: PathBuf,
    pub version: String,
    /// The model's entry in the program's own catalogue.
    pub model: Value,
}

impl Program {
    pub fn inspect(path: PathBuf, model: &str, meter: &Meter) -> Result<Self> {
        let version = ask(&path, &["--version"], meter)?.trim().to_owned();
        let catalogue = ask(&path, &["debug", "models", "--bundled"], meter)?;
        let catalogue: Value =
            serde_json::from_str(&catalogue).context("cannot read the models of `codex`")?;
        let models = loose::list(&catalogue, &["models"]);
        let Some(entry) = models.iter().find(|entry| entry["slug"] == model) else {
            let listed = models.iter().filter(|entry| entry["visibility"] == "list");
            let names: Vec<_> = listed.map(|entry| loose::as_text(&entry["slug"])).collect();
            let hint = format!("Update it, or name one of {}.", names.join(", "));
            return Err(Error::new(format!("`codex` knows no model `{model}`")).hint(hint));
        };
        Ok(Self {
            path,
            version,
            model: entry.clone(),
        })
    }
}

/// All that one process may write. Removed when dropped.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let scratch = Self(files::scratch_folder()?);
        for name in ["home", "empty", "tmp"] {
            create_private(&scratch.path(name)).context("cannot make a temporary folder")?;
        }
        Ok(scratch)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// The process's `CODEX_HOME`.
    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    pub fn command(&self, program: &Path) -> Result<Command> {
        let errors = File::create(self.path("errors")).context("cannot start `codex`")?;
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if is_withheld(&name.to_string_lossy()) {
                command.env_remove(name);
            }
        }
        command.env("CODEX_HOME", self.home());
        command.env("TMPDIR", self.path("tmp"));
        command.current_dir(self.path("empty"));
        command.stdin(Stdio::null());
        command.stdout(Stdio::piped());
        command.stderr(errors);
        Ok(command)
    }

    pub fn spawn(&self, command: &mut Command) -> Result<Supervised> {
        Supervised::spawn_with_scratch(command, &self.0).context("cannot start `codex`")
    }

    /// What the process wrote to its standard error, without the warnings that it starts with.
    pub fn complaint(&self) -> String {
        let said = files::read_text(&self.path("errors"), 1 << 20).unwrap_or_default();
        let lines: Vec<_> = said
            .lines()
            .filter(|line| !line.starts_with("WARNING"))
            .collect();
        let last_error = lines.iter().rposition(|line| line.starts_with("Error"));
        failure::explanation(&lines[last_error.unwrap_or(0)..].join(" "))
    }
}

/// Its logs may hold the code under review.
fn create_private(folder: &Path) -> std::io::Result<()> {
    let builder = &mut std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
    builder.create(folder)
}

fn is_withheld(variable: &str) -> bool {
    let has_prefix = WITHHELD_PREFIXES.iter().any(|it| variable.starts_with(it));
    let has_suffix = WITHHELD_SUFFIXES.iter().any(|it| variable.ends_with(it));
    (has_prefix || has_suffix) && !PASSED_ON.contains(&variable)
}

/// What the program prints, run with no login.
fn ask(program: &Path, arguments: &[&str], meter: &Meter) -> Result<String> {
    let scratch = Scratch::new()?;
    let mut command = scratch.command(program)?;
    let mut process = scratch.spawn(command.args(arguments))?;
    let (sender, receiver) = channel();
    if let Some(stdout) = process.child.stdout.take() {
        std::thread::spawn(move || sender.send(std::io::read_to_string(stdout)));
    }
    let printed = receiver.recv_timeout(meter.time_left()?);
    let printed = printed.map_err(|_| meter.timed_out())?.unwrap_or_default();
    if printed.trim().is_empty() {
        let asked = arguments.join(" ");
        let message = format!("`codex {asked}` failed: {}", scratch.complaint());
        return Err(Error::new(message).hint("Update it, or choose another provider with --model."));
    }
    Ok(printed)
}
