//! Checks that `codex` is blind, before it gets a login or any code.
//!
//! It does not list its tools. So it first runs against a stub with a made-up login, and we look at
//! what it sends and at where it saves the renewed login.

use std::io::{BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::sync::mpsc::{Sender, channel};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::exchange::{RESOURCE_READERS, ended_early, failed, listen};
use super::launch::{ARGUMENTS, Config, RENEWAL_ADDRESS, system_folder};
use super::login::{LOGIN_FILE, Login};
use crate::domain::ToolSpec;
use crate::error::{Error, Kind, Result};
use crate::mcp::next_line;
use crate::model::conversation::Setup;
use crate::model::failure;
use crate::model::meter::Meter;
use crate::model::program::bridge::{Heard, Listener};
use crate::system::{environment, files};
use crate::text::digest::{self, Digest};
use crate::text::loose::as_text;

pub const SYSTEM: &str = "These are the instructions.";
/// Our one tool, as the model sees it.
const TOOL: &str = "mcp__review__check";
const RENEWED: &str = "made-up-and-renewed";
const YEAR_2100: u64 = 4_102_444_800;

/// A pass is remembered until something changes. A failure is not.
pub fn once(config: &Config, meter: &Meter) -> Result<()> {
    let pass = environment::cache_dir().map(|it| it.join("codex-checks").join(cache_key(config)));
    if pass.as_deref().is_some_and(Path::is_file) {
        return Ok(());
    }
    let version = &config.installed.version;
    if let Some(fault) = find_fault(config, meter)? {
        let refusal = format!("`codex` ({version}) {fault}");
        let hint = "It was sent no code. Try another version of it, look at an administrator's \
            settings for it, or choose another provider with --model.";
        let error = Error::new(failure::explanation(&refusal));
        return Err(error.hint(hint).kind(Kind::Final));
    }
    if let Some(pass) = pass {
        // Without a cache, the next review checks again.
        drop(files::write_unsynced(&pass, version.as_bytes()));
    }
    Ok(())
}

/// A digest of all that is known to change its tools or its instructions.
fn cache_key(config: &Config) -> String {
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION"));
    digest.add(&config.installed.version);
    let path = files::real_path(&config.installed.path);
    digest.add(path.as_os_str().as_encoded_bytes());
    // A wrapper script can change while the version stays.
    let modified = path.metadata().and_then(|file| file.modified());
    digest.add(format!("{:?}", modified.ok()));
    digest.add(ARGUMENTS.join(" "));
    digest.add(config.settings.to_string());
    digest.add(config.catalogue.to_string());
    for name in ["config.toml", "managed_config.toml", "requirements.toml"] {
        digest.add(std::fs::read(system_folder().join(name)).unwrap_or_default());
    }
    digest.finish()
}

/// Completes the sentence "`codex` ...", unless it passes.
fn find_fault(config: &Config, meter: &Meter) -> Result<Option<String>> {
    // The path is random, since any local user can reach a loopback port.
    let root = format!("/{}", digest::random()?);
    let (sender, requests) = channel();
    let own_root = root.clone();
    let stub = Listener::open(move |stream| play_chatgpt(stream, &own_root, &sender))?;
    let origin = format!("http://{}", stub.address);

    let folder = files::scratch_folder()?;
    let login_file = folder.path().join(LOGIN_FILE);
    let expired = json!({"tokens": tokens(1, "made-up"), "last_refresh": "2020-01-01T00:00:00Z"});
    files::write_unsynced(&login_file, expired.to_string().as_bytes())?;
    let login = Login {
        folder: folder.path().to_owned(),
        openai_base_url: Some(format!("{origin}{root}")),
        chatgpt_base_url: Some(format!("{origin}{root}")),
        ..Login::default()
    };

    // The prompt mentions every skill, as a diff might.
    let mut prompt = "This is the prompt.".to_owned();
    for skill in &config.skills {
        prompt += &format!(" [$skill]({})", skill.display());
    }
    let setup = setup();
    let mut launch = config.launch(&login, &setup)?;
    let command = &mut launch.command;
    command.env(RENEWAL_ADDRESS, format!("{origin}{root}/token"));
    // Whatever else it asks for ends at the stub too.
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        command.env(name, &origin).env(name.to_lowercase(), &origin);
    }
    command.envs([("NO_PROXY", "127.0.0.1"), ("no_proxy", "127.0.0.1")]);
    let process = launch.start(&setup, &prompt)?;
    let ending = loop {
        match listen(&process, Duration::MAX, meter)? {
            Some(Heard::Printed(printed)) if printed["type"] == "turn.failed" => {
                break failed(&as_text(&printed["error"]["message"]));
            }
            Some(Heard::Ended) => break ended_early(&process),
            _ => {}
        }
    };

    let requests: Vec<_> = requests.try_iter().collect();
    if requests.is_empty() {
        let why = ending.message;
        return Ok(Some(format!("made no request that we could check: {why}")));
    }
    if let Some(fault) = requests.iter().find_map(|it| request_fault(it, &prompt)) {
        return Ok(Some(fault));
    }
    let saved = files::read_text(&login_file, 1 << 20).unwrap_or_default();
    let fault = "does not save a renewed login through a link, so it could log you out";
    Ok((!saved.contains(RENEWED)).then(|| fault.to_owned()))
}

fn setup() -> Setup {
    let tool = ToolSpec {
        name: "check",
        description: "Does nothing.".to_owned(),
        schema: json!({"type": "object", "properties": {}}),
    };
    Setup {
        system: SYSTEM.to_owned(),
        tools: vec![tool],
        action_mode: false,
        effort: None,
    }
}

/// Whatever a request shows to the model besides our tool, `SYSTEM` and `prompt` is a fault.
pub fn request_fault(request: &Value, prompt: &str) -> Option<String> {
    let mut tools = tool_names(&request["tools"], "");
    let mut shown = vec![&request["instructions"]];
    for item in items(&request["input"]) {
        match item["type"].as_str() {
            Some("additional_tools" | "configuration_update") => {
                tools.extend(tool_names(&item["tools"], ""));
            }
            Some("message") => {
                let parts = items(&item["content"]).iter();
                shown.extend(parts.map(|part| part.get("text").unwrap_or(part)));
            }
            _ => shown.push(item),
        }
    }
    let texts: Vec<_> = shown.into_iter().filter_map(written_out).collect();

    let mut foreign = tools.clone();
    foreign.retain(|tool| tool != TOOL && !RESOURCE_READERS.contains(&tool.as_str()));
    if !foreign.is_empty() {
        let foreign = foreign.join(", ");
        return Some(format!("has tools that we did not give it ({foreign})"));
    }
    let our_texts = [SYSTEM.to_owned(), prompt.to_owned()];
    if let Some(added) = texts.iter().find(|it| !our_texts.contains(it)) {
        let start = crate::text::shorten(added, 80);
        return Some(format!("adds instructions that are not ours ({start})"));
    }
    if !tools.contains(&TOOL.to_owned()) {
        return Some(format!("did not load our tool {TOOL}"));
    }
    let is_whole = our_texts.iter().all(|it| texts.contains(it));
    (!is_whole).then(|| "leaves out our instructions".to_owned())
}

/// Each name has its namespaces in front.
fn tool_names(tools: &Value, prefix: &str) -> Vec<String> {
    let mut names = Vec::new();
    for tool in items(tools) {
        let name = as_text(tool.get("name").or(tool.get("type")).unwrap_or(tool));
        if tool["type"] != "namespace" {
            names.push(format!("{prefix}{name}"));
        } else if name == "functions" {
            names.extend(tool_names(&tool["tools"], prefix));
        } else {
            names.extend(tool_names(&tool["tools"], &format!("{prefix}{name}__")));
        }
    }
    names
}

/// `None` if it is blank.
fn written_out(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
        other => Some(other.to_string()),
    }
}

/// Anything but a list counts as one item, so that no shape hides what it holds.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        other => std::slice::from_ref(other),
    }
}

/// The stub: renews the made-up login, and passes each request for the model on to `requests`.
fn play_chatgpt(mut stream: TcpStream, root: &str, requests: &Sender<Value>) -> Option<()> {
    let (line, body) = read_request(&stream)?;
    let mut words = line.split(' ');
    let (status, answer) = match (words.next()?, words.next()?.strip_prefix(root)) {
        ("POST", Some("/token")) => (200, tokens(YEAR_2100, RENEWED)),
        // Has it fall back from a WebSocket at once.
        ("GET", Some("/responses")) => (426, json!({})),
        ("POST", Some("/responses")) => {
            let request = serde_json::from_slice(&body).unwrap_or_default();
            requests.send(request).ok()?;
            (400, json!({}))
        }
        _ => (404, json!({})),
    };
    let answer = answer.to_string();
    let head = format!("connection: close\r\ncontent-length: {}", answer.len());
    let response = format!("HTTP/1.1 {status} Stub\r\n{head}\r\n\r\n{answer}");
    stream.write_all(response.as_bytes()).ok()
}

/// Its first line and its body.
fn read_request(stream: &TcpStream) -> Option<(String, Vec<u8>)> {
    let mut input = BufReader::new(stream.take(16 << 20));
    let first_line = next_line(&mut input)?;
    let mut length = 0;
    while let Some((name, value)) = next_line(&mut input)?.split_once(':') {
        if name.eq_ignore_ascii_case("content-length") {
            length = value.trim().parse().ok()?;
        }
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some((first_line, body))
}

/// The tokens of a made-up login, as `auth.json` holds them.
fn tokens(expiry: u64, refresh_token: &str) -> Value {
    let account = json!({"chatgpt_plan_type": "plus", "chatgpt_account_id": "made-up"});
    let claims = json!({"exp": expiry, "https://api.openai.com/auth": account});
    let claims = URL_SAFE_NO_PAD.encode(claims.to_string());
    let token = format!("e30.{claims}.unsigned");
    json!({
        "id_token": token,
        "access_token": token,
        "refresh_token": refresh_token,
        "account_id": "made-up",
    })
}
