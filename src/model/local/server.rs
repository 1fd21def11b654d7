//! Starts llama-server, which stops when `Local` is dropped.

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::weights;
use crate::error::{Context, Error, Result};
use crate::model::backend::Target;
use crate::model::chat::Chat;
use crate::model::conversation::{Conversation, Limits, Provider, Setup};
use crate::model::endpoint::Endpoint;
use crate::model::failure;
use crate::model::meter::Meter;
use crate::model::settings::ModelSettings;
use crate::model::wire::HttpProvider;
use crate::progress::Event;
use crate::system::environment::data_dir;
use crate::system::files;
use crate::system::process::Supervised;
use crate::text;
use crate::text::digest;

/// On the PATH, or where `install.sh --local` puts it.
pub fn find_server() -> Option<PathBuf> {
    if let Ok(program) = which::which("llama-server") {
        return Some(program);
    }
    let installed = data_dir()?.join("llama.cpp/bin/llama-server");
    installed.exists().then_some(installed)
}

pub struct Local {
    chat: HttpProvider<Chat>,
    _server: Supervised,
}

impl Local {
    /// `endpoint` says how to address the server once it runs.
    pub fn start(target: &Target, endpoint: &Endpoint, meter: &Meter) -> Result<Self> {
        let program = find_server().ok_or_else(|| {
            Error::new("`llama-server` is not on the PATH")
                .hint("Install llama.cpp, as `install.sh --local` does.")
        })?;
        let weights = weights::find(target.name, target.settings, meter)?;
        let port = free_port().context("cannot find a free port")?.to_string();
        let key = digest::random()?;
        let log = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
        let context_tokens = target.assumed_limits.context_tokens.to_string();

        let mut command = Command::new(program);
        command.arg("-m").arg(&weights);
        command.args(["--host", "127.0.0.1", "--port", &port]);
        command.args(["--jinja", "-np", "1", "-c", &context_tokens]);
        command.env("LLAMA_API_KEY", &key);
        command.stdin(Stdio::null());
        command.stdout(Stdio::null());
        command.stderr(log.reopen().context("cannot open a temporary file")?);
        let mut server = Supervised::spawn(&mut command).context("cannot start llama-server")?;

        let settings = ModelSettings {
            base_url: Some(format!("http://127.0.0.1:{port}")),
            api_key: Some(key),
            // The server says what it really has, which may be less than was asked for.
            context_tokens: None,
            // This is no gateway, so silence means that it is busy.
            stall_timeout: None,
            ..target.settings.without_access()
        };
        let transport = endpoint.transport(&settings)?;
        let name = text::file_name(&weights.to_string_lossy()).to_owned();
        meter
            .progress
            .report(Event::Activity(&format!("loading {name}")));
        let health = transport
            .url
            .join("/health")
            .context("cannot address llama-server")?;
        while transport.probe(health.clone(), None).is_none() {
            meter.time_left()?;
            let exit = server.child.try_wait();
            if exit.context("cannot watch llama-server")?.is_some() {
                return Err(did_not_load(log.path(), &name));
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        let wire = Chat::new(&name, &transport, &settings);
        Ok(Self {
            chat: HttpProvider::new(wire, transport, target),
            _server: server,
        })
    }
}

fn free_port() -> std::io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(listener.local_addr()?.port())
}

fn did_not_load(log: &Path, name: &str) -> Error {
    let log = files::read_text(log, 16 << 20).unwrap_or_default();
    let said = log
        .lines()
        .find(|line| line.to_lowercase().contains("error"))
        .or(log.lines().last());
    Error::new(format!(
        "llama-server could not load {name}: {}",
        failure::explanation(said.unwrap_or_default())
    ))
    .hint("Check that it is a whole GGUF file that fits in memory, and that llama.cpp is recent.")
}

impl Provider for Local {
    fn limits(&self) -> Limits {
        self.chat.limits()
    }

    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a> {
        self.chat.converse(setup, meter)
    }
}
