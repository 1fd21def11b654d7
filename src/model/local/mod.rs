//! `local`: a llama.cpp server that we start, speak to as `chat` does, and stop again.

mod hub;

use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use super::api::endpoint::Api;
use super::api::transport::Transport;
use super::conversation::{Conversation, Provider, Setup, Target};
use super::meter::Meter;
use super::settings::ModelSettings;
use super::{api, failure};
use crate::error::{Context, Error, Result};
use crate::progress::Event;
use crate::system::environment::{data_dir, home_dir};
use crate::system::files;
use crate::system::process::Supervised;
use crate::text::{self, digest};

struct Local {
    chat: Box<dyn Provider>,
    _server: Supervised,
}

impl Provider for Local {
    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a> {
        self.chat.converse(setup, meter)
    }
}

/// On the PATH, or where `install.sh --local` puts it.
pub fn find_server() -> Option<PathBuf> {
    if let Ok(program) = which::which("llama-server") {
        return Some(program);
    }
    let installed = data_dir()?.join("llama.cpp/bin/llama-server");
    installed.exists().then_some(installed)
}

/// An Apache-2.0 model with tool calls that fits in memory beside an editor and a browser.
pub fn usual_model() -> &'static str {
    match memory_bytes().unwrap_or(0) >> 30 {
        40.. => "unsloth/Qwen3.6-35B-A3B-GGUF:Q4_K_M",
        14.. => "unsloth/Qwen3.5-9B-GGUF:Q4_K_M",
        _ => "unsloth/Qwen3.5-4B-GGUF:Q4_K_M",
    }
}

fn memory_bytes() -> Option<u64> {
    if let Ok(table) = std::fs::read_to_string("/proc/meminfo") {
        let (_, total) = table.split_once("MemTotal:")?;
        let kib: u64 = total.split_whitespace().next()?.parse().ok()?;
        return Some(kib << 10);
    }
    let output = Command::new("sysctl").args(["-n", "hw.memsize"]).output();
    let printed = String::from_utf8(output.ok()?.stdout).ok()?;
    printed.trim().parse().ok()
}

pub fn connect(target: &mut Target, meter: &Meter) -> Result<Box<dyn Provider>> {
    let program = find_server().ok_or_else(|| {
        Error::new("`llama-server` is not on the PATH")
            .hint("Install llama.cpp, as `install.sh --local` does.")
    })?;
    let weights = find_weights(target.name, target.settings, meter)?;
    let port = free_port().context("cannot find a free port")?.to_string();
    let key = digest::random()?;
    let log = tempfile::NamedTempFile::new().context("cannot make a temporary file")?;
    let context_tokens = target.limits.context_tokens.to_string();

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
        extra_body: target.settings.extra_body.clone(),
        ..target.settings.without_access()
    };
    let name = text::file_name(&weights.to_string_lossy()).to_owned();
    let activity = format!("loading {name}");
    meter.progress.report(Event::Activity(&activity));
    let transport = Transport::new(Api::Chat, &settings)?;
    let health = || transport.probe("/v1/chat/completions", "/health", None);
    while health().is_none() {
        meter.time_left()?;
        let exit = server.child.try_wait();
        if exit.context("cannot watch llama-server")?.is_some() {
            return Err(did_not_load(log.path(), &name));
        }
        std::thread::sleep(Duration::from_millis(100));
    }

    let served = &mut Target {
        name: &name,
        settings: &settings,
        ..*target
    };
    let chat = api::connect(Api::Chat, served)?;
    target.limits = served.limits;
    Ok(Box::new(Local {
        chat,
        _server: server,
    }))
}

/// The GGUF file that `name` stands for, downloaded if need be.
fn find_weights(name: &str, settings: &ModelSettings, meter: &Meter) -> Result<PathBuf> {
    if !name.to_lowercase().ends_with(".gguf") && !Path::new(name).is_file() {
        return hub::fetch(name, settings, meter);
    }
    let in_home = name
        .strip_prefix("~/")
        .and_then(|rest| Some(home_dir()?.join(rest)));
    // `local/tmp/m.gguf` is what `local$PATH_TO_FILE` gives.
    let from_root = Path::new("/").join(name);
    let mut candidates = in_home.into_iter().chain([name.into(), from_root]);
    candidates.find(|path| path.is_file()).ok_or_else(|| {
        Error::new(format!("the model file {name} does not exist"))
            .hint("Write local/PATH.gguf, or local/OWNER/REPOSITORY to download one.")
    })
}

fn free_port() -> std::io::Result<u16> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    Ok(listener.local_addr()?.port())
}

fn did_not_load(log: &Path, name: &str) -> Error {
    let log = files::read_text(log, 16 << 20).unwrap_or_default();
    let first_error = log.lines().find(|it| it.to_lowercase().contains("error"));
    let said = failure::explanation(first_error.or(log.lines().last()).unwrap_or_default());
    let hint =
        "Check that it is a whole GGUF file that fits in memory, and that llama.cpp is recent.";
    Error::new(format!("llama-server could not load {name}: {said}")).hint(hint)
}
