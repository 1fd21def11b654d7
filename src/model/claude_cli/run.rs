//! One `claude -p` process, from its start to its exit.

use std::fs::File;
use std::process::Stdio;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use super::command;
use super::errors::UPDATE_IT;
use super::message::{StartReport, TOOL_PREFIX};
use super::program::Program;
use crate::error::{Context, Error, Kind, Result};
use crate::model::bridge::{self, Bridge, Heard};
use crate::model::conversation::Setup;
use crate::model::failure;
use crate::system::files;
use crate::system::process::Supervised;
use crate::text::loose;

/// Where the process's standard error goes, in its scratch folder.
const ERRORS_FILE: &str = "errors";

/// The process is killed when this is dropped.
pub struct Run {
    pub events: Receiver<Heard>,
    offered: Vec<String>,
    process: Supervised,
    _bridge: Bridge,
    folder: tempfile::TempDir,
}

impl Run {
    pub fn start(
        program: &Program,
        setup: &Setup,
        prompt: String,
        budget: Option<f64>,
    ) -> Result<Self> {
        let folder = files::scratch_folder()?;
        let address_file = folder.path().join("address");
        let tools = setup.native_tools().to_vec();
        let offered = tools
            .iter()
            .map(|tool| format!("{TOOL_PREFIX}{}", tool.name))
            .collect();
        let (sender, events) = channel();
        let bridge = Bridge::open(&address_file, tools, sender.clone())?;

        let mut command = command::isolated(program, setup, folder.path(), &address_file)?;
        if let Some(dollars) = budget {
            command.arg("--max-budget-usd").arg(dollars.to_string());
        }
        let errors = File::create(folder.path().join(ERRORS_FILE));
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped());
        command.stderr(errors.context("cannot start `claude`")?);
        let mut process = Supervised::spawn_with_scratch(&mut command, &folder)
            .context("cannot start `claude`")?;
        bridge::attach(&mut process.child, prompt, sender);
        Ok(Self {
            events,
            offered,
            process,
            _bridge: bridge,
            folder,
        })
    }

    /// A bad MCP entry is skipped silently, and managed policy can add tools; only this report tells.
    pub fn check_start(&self, report: &StartReport) -> Result<()> {
        let present: Vec<_> = report.tools.iter().map(loose::as_text).collect();
        let mut foreign = present.clone();
        foreign.retain(|tool| !self.offered.contains(tool) && tool != "EndConversation");
        if !foreign.is_empty() {
            let foreign = foreign.join(", ");
            return Err(wrong_tools(format!(
                "`claude` has tools that we did not give it ({foreign}), so it would not be blind"
            )));
        }
        if let Some(missing) = self.offered.iter().find(|tool| !present.contains(tool)) {
            return Err(wrong_tools(format!(
                "`claude` did not load our tool {missing}"
            )));
        }
        Ok(())
    }

    pub fn ended_early(&self, program: &Program) -> Error {
        let errors_file = self.folder.path().join(ERRORS_FILE);
        let said = files::read_text(&errors_file, 1 << 20).unwrap_or_default();
        let explanation = failure::explanation(&program.scrub(said));
        Error::new(format!("`claude` ended without a result: {explanation}")).hint(UPDATE_IT)
    }

    /// As Ctrl-C does: `claude` then prints its result and exits. Says whether it was sent.
    #[cfg(unix)]
    pub fn interrupt(&self) -> bool {
        use rustix::process::{Pid, Signal, kill_process};
        kill_process(Pid::from_child(&self.process.child), Signal::INT).is_ok()
    }

    #[cfg(not(unix))]
    pub fn interrupt(&self) -> bool {
        false
    }

    /// Only an exit of its own removes its locks from the user's folder.
    pub fn wait_for_exit(&mut self, deadline: Instant) {
        while matches!(self.process.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

fn wrong_tools(message: String) -> Error {
    Error::new(message).hint(UPDATE_IT).kind(Kind::Final)
}
