//! One process of a program, kept away from the repository in a temporary folder.

use std::fs::File;
use std::io::{BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};
use tempfile::TempDir;

use super::bridge::{self, Heard, Listener};
use crate::error::{Context, Result};
use crate::mcp;
use crate::model::conversation::Setup;
use crate::model::meter::Meter;
use crate::system::files;
use crate::system::process::Supervised;

const ADDRESS_FILE: &str = "address";
const ERRORS_FILE: &str = "errors";

/// A process that is about to start.
pub struct Launch {
    pub command: Command,
    /// All that the process may write. Removed when dropped.
    pub folder: TempDir,
    name: &'static str,
}

/// Killed when dropped.
pub struct Process {
    pub events: Receiver<Heard>,
    pub supervised: Supervised,
    _bridge: Listener,
    folder: TempDir,
}

impl Launch {
    /// Runs in an empty folder, without the variables that `is_withheld` names.
    pub fn new(name: &'static str, path: &Path, is_withheld: fn(&str) -> bool) -> Result<Self> {
        let mut launch = Self {
            command: Command::new(path),
            folder: files::scratch_folder()?,
            name,
        };
        let empty_folder = launch.make_folder("empty")?;
        let errors = File::create(launch.folder.path().join(ERRORS_FILE));
        let command = &mut launch.command;
        command.current_dir(empty_folder).stdout(Stdio::piped());
        command.stderr(errors.context("cannot make a temporary file")?);
        for (variable, _) in std::env::vars_os() {
            if is_withheld(&variable.to_string_lossy()) {
                command.env_remove(variable);
            }
        }
        Ok(launch)
    }

    /// Only the user can read it, since a program's logs may hold the code under review.
    pub fn make_folder(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.path().join(name);
        let builder = &mut std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(builder, 0o700);
        let made = builder.create(&path).map(|()| path);
        made.context("cannot make a temporary folder")
    }

    /// The `command` and `args` that have the program start our own as its MCP server.
    pub fn relay_server(&self) -> Result<Value> {
        let ourselves = std::env::current_exe().context("cannot find our own program")?;
        let address_file = self.folder.path().join(ADDRESS_FILE);
        Ok(json!({
            "command": ourselves.to_string_lossy(),
            "args": ["mcp-relay", address_file.to_string_lossy()],
        }))
    }

    /// Offers the tools of `setup`, writes `prompt`, and passes on each line of JSON that is printed.
    pub fn start(mut self, setup: &Setup, prompt: &str) -> Result<Process> {
        let (sender, events) = channel();
        let address_file = self.folder.path().join(ADDRESS_FILE);
        let bridge = bridge::open(&address_file, setup.native_tools().to_vec(), sender.clone())?;
        let mut supervised = self.spawn(Stdio::piped())?;
        if let Some(mut stdin) = supervised.child.stdin.take() {
            let prompt = prompt.to_owned();
            std::thread::spawn(move || stdin.write_all(prompt.as_bytes()));
        }
        let stdout = supervised.child.stdout.take();
        std::thread::spawn(move || {
            let mut output = BufReader::new(stdout?);
            while let Some(line) = mcp::next_line(&mut output) {
                if let Ok(message) = serde_json::from_str(&line) {
                    sender.send(Heard::Printed(message)).ok()?;
                }
            }
            sender.send(Heard::Ended).ok()
        });
        Ok(Process {
            events,
            supervised,
            _bridge: bridge,
            folder: self.folder,
        })
    }

    /// Runs the command with no input and no tools. Returns its standard output and standard error.
    pub fn output(mut self, meter: &Meter) -> Result<(String, String)> {
        let mut supervised = self.spawn(Stdio::null())?;
        let (sender, receiver) = channel();
        if let Some(stdout) = supervised.child.stdout.take() {
            std::thread::spawn(move || sender.send(std::io::read_to_string(stdout)));
        }
        let printed = receiver.recv_timeout(meter.time_left()?);
        let printed = printed.map_err(|_| meter.timed_out())?.unwrap_or_default();
        Ok((printed, read_errors(&self.folder)))
    }

    fn spawn(&mut self, stdin: Stdio) -> Result<Supervised> {
        Supervised::spawn_with_scratch(self.command.stdin(stdin), &self.folder)
            .context(format_args!("cannot start `{}`", self.name))
    }
}

impl Process {
    /// What it has written to its standard error.
    pub fn errors(&self) -> String {
        read_errors(&self.folder)
    }
}

fn read_errors(folder: &TempDir) -> String {
    files::read_text(&folder.path().join(ERRORS_FILE), 1 << 20).unwrap_or_default()
}
