//! `codex` does not list its tools. So before it gets a login or any code, it gets a made-up login
//! and a stub, and we look at what it sends and at where it saves the renewed login.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::config::{ARGUMENTS, Config, system_folder};
use super::event::Event;
use super::login::{LOGIN_FILE, Login, LoginSettings};
use super::program::{Program, RENEWAL_ADDRESS};
use super::request;
use super::run::Launch;
use super::stub::{self, Stub};
use crate::domain::ToolSpec;
use crate::error::{Error, Kind, Result};
use crate::model::bridge::Heard;
use crate::model::conversation::Setup;
use crate::model::failure;
use crate::model::meter::Meter;
use crate::system::environment;
use crate::system::files;
use crate::text::digest::Digest;

const SYSTEM_FILES: [&str; 3] = ["config.toml", "managed_config.toml", "requirements.toml"];

/// Only a pass is remembered.
pub fn once(program: &Program, config: &Config, meter: &Meter) -> Result<()> {
    let folder = environment::cache_dir().map(|cache| cache.join("codex-checks"));
    let pass = folder.map(|folder| folder.join(key(program, config)));
    if pass.as_deref().is_some_and(Path::is_file) {
        return Ok(());
    }
    if let Some(fault) = find_fault(program, config, meter)? {
        let refusal = format!("`codex` ({}) {fault}", program.version);
        let hint = "It was sent no code. Try another version of it, look at an administrator's \
            settings for it, or choose another provider with --model.";
        let error = Error::new(failure::explanation(&refusal));
        return Err(error.hint(hint).kind(Kind::Final));
    }
    if let Some(pass) = pass {
        // Without a cache, the next review checks again.
        drop(files::write_unsynced(&pass, program.version.as_bytes()));
    }
    Ok(())
}

/// Of all that is known to change its tools or its instructions.
fn key(program: &Program, config: &Config) -> String {
    let mut digest = Digest::default();
    digest.add(env!("CARGO_PKG_VERSION"));
    digest.add(&program.version);
    let path = files::real_path(&program.path);
    digest.add(path.as_os_str().as_encoded_bytes());
    // A wrapper script can change while the version stays.
    let modified = path.metadata().and_then(|file| file.modified());
    digest.add(format!("{:?}", modified.ok()));
    digest.add(ARGUMENTS.join(" "));
    digest.add(config.settings.to_string());
    digest.add(config.catalogue.to_string());
    for name in SYSTEM_FILES {
        digest.add(std::fs::read(system_folder().join(name)).unwrap_or_default());
    }
    digest.finish()
}

fn find_fault(program: &Program, config: &Config, meter: &Meter) -> Result<Option<String>> {
    let stub = Stub::start()?;
    let folder = files::scratch_folder()?;
    let login = made_up_login(folder.path(), &stub)?;
    let setup = setup();
    let prompt = prompt(config);

    let mut launch = Launch::prepare(program, config, &login, &setup)?;
    launch
        .command
        .env(RENEWAL_ADDRESS, format!("{}/token", stub.url));
    // Whatever else it asks for ends at the stub too.
    for name in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        let proxy = format!("http://{}", stub.address);
        launch
            .command
            .env(name, &proxy)
            .env(name.to_lowercase(), &proxy);
    }
    launch
        .command
        .env("NO_PROXY", "127.0.0.1")
        .env("no_proxy", "127.0.0.1");
    let mut run = launch.start(prompt.clone())?;
    let ending = loop {
        match run.next(Duration::MAX, meter)? {
            Some(Heard::Printed(printed)) => {
                if let Event::Failed(error) = Event::read(&printed) {
                    break error;
                }
            }
            Some(Heard::Ended) => break run.ended_early(),
            _ => {}
        }
    };

    let requests: Vec<_> = stub.requests.try_iter().collect();
    if requests.is_empty() {
        let why = ending.message;
        return Ok(Some(format!("made no request that we could check: {why}")));
    }
    for request in &requests {
        if let Some(fault) = request::fault(request, &setup, &prompt) {
            return Ok(Some(fault));
        }
    }
    let saved = files::read_text(&login.folder.join(LOGIN_FILE), 1 << 20).unwrap_or_default();
    if !saved.contains(stub::RENEWED) {
        let fault = "does not save a renewed login through a link, so it could log you out";
        return Ok(Some(fault.to_owned()));
    }
    Ok(None)
}

fn made_up_login(folder: &Path, stub: &Stub) -> Result<Login> {
    let expired = stub::expired_login().to_string();
    files::write_unsynced(&folder.join(LOGIN_FILE), expired.as_bytes())?;
    Ok(Login {
        folder: folder.to_owned(),
        settings: LoginSettings {
            openai_base_url: Some(stub.url.clone()),
            chatgpt_base_url: Some(stub.url.clone()),
            ..LoginSettings::default()
        },
    })
}

fn setup() -> Setup {
    let tool = ToolSpec {
        name: "check",
        description: "Does nothing.".to_owned(),
        schema: json!({"type": "object", "properties": {}}),
    };
    Setup {
        system: "These are the instructions.".to_owned(),
        tools: vec![tool],
        action_mode: false,
        effort: None,
    }
}

/// Mentions every skill, as a diff might.
fn prompt(config: &Config) -> String {
    let mut prompt = "This is the prompt.".to_owned();
    for skill in &config.skills {
        prompt += &format!(" [$skill]({})", skill.display());
    }
    prompt
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::Value;

    use super::*;

    fn message(text: &str) -> Value {
        json!({"type": "message", "content": [{"type": "input_text", "text": text}]})
    }

    /// In the form that has its tools and instructions among the input, and in the older one.
    fn clean_requests() -> [Value; 2] {
        let reader = json!({"type": "function", "name": "read_mcp_resource"});
        let check = json!({"type": "function", "name": "check"});
        let tools = json!([
            {"type": "namespace", "name": "functions", "tools": [reader]},
            {"type": "namespace", "name": "mcp__review", "tools": [check]},
        ]);
        let listed = json!({"type": "additional_tools", "tools": tools});
        let system = setup().system;
        [
            json!({"tools": [], "input": [listed, message(&system), message("prompt")]}),
            json!({"tools": tools, "instructions": system, "input": [message("prompt")]}),
        ]
    }

    fn fault(request: &Value) -> Option<String> {
        request::fault(request, &setup(), "prompt")
    }

    #[test]
    fn a_request_passes_only_if_it_holds_all_that_is_ours() {
        assert!(fault(&Value::Null).is_some());
        for mut request in clean_requests() {
            assert_eq!(fault(&request), None);
            request["input"].as_array_mut().unwrap().pop();
            assert_eq!(fault(&request).unwrap(), "leaves out our instructions");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn whatever_is_added_is_named(name in "x[a-z_]{3,12}", form in 0..2usize, way in 0..8usize) {
            let tool = json!({"type": "function", "name": name});
            let (list, added) = [
                ("tools", tool.clone()),
                ("tools", json!({"type": name})),
                ("tools", json!({"type": "namespace", "name": "mcp__review", "tools": [tool]})),
                ("tools", json!({"type": "namespace", "name": name, "tools": [{"name": "check"}]})),
                ("input", json!({"type": "additional_tools", "tools": tool})),
                ("input", json!({"type": name})),
                ("input", json!({"type": "message", "content": name})),
                ("input", message(&format!("prompt {name}"))),
            ][way].clone();
            let mut request = clean_requests()[form].clone();
            request[list].as_array_mut().unwrap().push(added);
            prop_assert!(fault(&request).is_some_and(|fault| fault.contains(&name)));
        }
    }
}
