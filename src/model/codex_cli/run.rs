//! One `codex exec` process, in a home that holds only our settings and a link to the login.

use std::process::{Command, Stdio};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use serde_json::Value;

use super::config::{ARGUMENTS, Config, SERVER};
use super::login::Login;
use super::program::{Program, Scratch};
use crate::error::{Context, Error, Result};
use crate::model::bridge::{self, Bridge, Heard};
use crate::model::conversation::Setup;
use crate::model::meter::Meter;
use crate::system::files;
use crate::system::process::Supervised;

/// All that a process needs, before it starts.
pub struct Launch {
    pub command: Command,
    sender: Sender<Heard>,
    events: Receiver<Heard>,
    bridge: Bridge,
    scratch: Scratch,
}

pub struct Run {
    events: Receiver<Heard>,
    /// Received, but not yet asked for.
    first: Option<Heard>,
    _process: Supervised,
    _bridge: Bridge,
    scratch: Scratch,
}

impl Launch {
    pub fn prepare(
        program: &Program,
        config: &Config,
        login: &Login,
        setup: &Setup,
    ) -> Result<Self> {
        let scratch = Scratch::new()?;
        let tools = setup.native_tools().to_vec();
        let (sender, events) = channel();
        let bridge = Bridge::open(&scratch.path("address"), tools, sender.clone())?;
        fill_home(&scratch, config, login, &setup.system)?;
        let mut command = scratch.command(&program.path)?;
        command.args(ARGUMENTS).stdin(Stdio::piped());
        Ok(Self {
            command,
            sender,
            events,
            bridge,
            scratch,
        })
    }

    pub fn start(mut self, prompt: String) -> Result<Run> {
        let mut process = self.scratch.spawn(&mut self.command)?;
        bridge::attach(&mut process.child, prompt, self.sender);
        Ok(Run {
            events: self.events,
            first: None,
            _process: process,
            _bridge: self.bridge,
            scratch: self.scratch,
        })
    }
}

impl Run {
    /// `None` after `longest_wait` of silence.
    pub fn next(&mut self, longest_wait: Duration, meter: &Meter) -> Result<Option<Heard>> {
        if self.first.is_some() {
            return Ok(self.first.take());
        }
        let wait = meter.time_left()?.min(longest_wait);
        let heard = self.events.recv_timeout(wait).ok();
        if heard.is_none() && wait < longest_wait {
            return Err(meter.timed_out());
        }
        Ok(heard)
    }

    /// It says nothing until it has renewed a login that was due.
    pub fn wait_for_login(&mut self, meter: &Meter) -> Result<()> {
        self.first = self.next(Duration::MAX, meter)?;
        Ok(())
    }

    pub fn ended_early(&self) -> Error {
        let complaint = self.scratch.complaint();
        Error::new(format!("`codex` ended without a result: {complaint}"))
            .hint("Check that `codex exec hello` works, or choose another provider with --model.")
    }
}

fn fill_home(scratch: &Scratch, config: &Config, login: &Login, system: &str) -> Result<()> {
    let home = scratch.home();
    let write = |name: &str, content: &str| -> Result<Value> {
        let path = home.join(name);
        files::write_unsynced(&path, content.as_bytes())?;
        Ok(path.to_string_lossy().into())
    };
    let mut settings = config.settings.clone();
    settings["model_instructions_file"] = write("system.md", system)?;
    settings["model_catalog_json"] = write("models.json", &config.catalogue.to_string())?;
    for (key, address) in [
        ("openai_base_url", &login.settings.openai_base_url),
        ("chatgpt_base_url", &login.settings.chatgpt_base_url),
    ] {
        if let Some(address) = address {
            settings[key] = address.as_str().into();
        }
    }
    let relay = bridge::relay_server(&scratch.path("address"))?;
    for key in ["command", "args"] {
        settings["mcp_servers"][SERVER][key] = relay[key].clone();
    }
    let settings = toml::to_string(&settings).context("cannot write the settings of `codex`")?;
    write("config.toml", &settings)?;
    login.link_into(&home)
}
