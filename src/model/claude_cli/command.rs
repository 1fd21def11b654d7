//! The command line, environment and files that leave `claude` no memory or tools of its own.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::message::SERVER;
use super::program::Program;
use super::settings::Variables;
use crate::domain::Effort;
use crate::error::{Context, Result};
use crate::model::bridge::relay_server;
use crate::model::conversation::Setup;
use crate::system::files;

const FLAGS: [&str; 17] = [
    "-p",
    "--output-format",
    "stream-json",
    "--verbose",
    "--include-partial-messages",
    "--tools",
    "",
    "--setting-sources",
    "",
    "--strict-mcp-config",
    "--allowedTools",
    "mcp__review__*",
    "--permission-mode",
    "dontAsk",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--no-chrome",
];
/// These win over the user's environment and settings.
const FIXED_VARIABLES: [(&str, &str); 8] = [
    ("CLAUDE_CODE_DISABLE_CLAUDE_MDS", "1"),
    ("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "1"),
    // Or `@path` in a diff pulls that file in.
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    ("CLAUDE_CODE_PLUGIN_DIRS", ""),
    ("CLAUDE_CODE_PLUGIN_SEED_DIR", ""),
    // Safe mode would turn our tools off.
    ("CLAUDE_CODE_SAFE_MODE", ""),
    // A summary must never take the place of the diff. On an overflow we split it.
    ("DISABLE_COMPACT", "1"),
    // We cap each result ourselves, and say so in it.
    ("MAX_MCP_OUTPUT_TOKENS", "100000"),
];
const WITHHELD_VARIABLES: [&str; 7] = [
    "OPENAI_API_KEY",
    // These lead back to the repository.
    "CLAUDE_PROJECT_DIR",
    "PWD",
    "OLDPWD",
    // These tell of a Claude Code that runs us. Under its desktop app, a gateway in the settings
    // would be ignored.
    "CLAUDECODE",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST",
];
const WITHHELD_PREFIXES: [&str; 2] = ["GIT_", "DIFF_REVIEW_"];

/// Writes the files that the command names into `folder`.
pub fn isolated(
    program: &Program,
    setup: &Setup,
    folder: &Path,
    address_file: &Path,
) -> Result<Command> {
    let fixed = fixed_variables(setup, folder);
    let mut command = Command::new(&program.path);
    command.args(FLAGS).args(["--model", &program.model]);
    if let Some(effort) = setup.effort {
        command.args(["--effort", effort_level(effort)]);
    }

    let contents = [
        ("mcp-config", mcp_config(address_file)?.to_string()),
        ("system-prompt-file", setup.system.clone()),
        ("settings", settings(program, &fixed).to_string()),
    ];
    for (flag, content) in contents {
        let file = folder.join(flag);
        // The settings may hold a key, so only the user can read these.
        files::write_atomically(&file, content.as_bytes(), 0o600)?;
        command.arg(format!("--{flag}")).arg(file);
    }

    let empty_folder = folder.join("empty");
    std::fs::create_dir(&empty_folder).context("cannot make a temporary folder")?;
    command.current_dir(empty_folder);
    withhold_variables(&mut command, program);
    command.envs(fixed);
    if let Some(folder) = &program.settings.named_folder {
        command.env("CLAUDE_CONFIG_DIR", folder);
    }
    Ok(command)
}

fn fixed_variables(setup: &Setup, folder: &Path) -> Variables {
    let mut variables = Variables::new();
    for (name, value) in FIXED_VARIABLES {
        variables.insert(name.to_owned(), value.to_owned());
    }
    // So that its temporary files go with ours.
    let folder = folder.to_string_lossy().into_owned();
    variables.insert("CLAUDE_CODE_TMPDIR".to_owned(), folder);
    // This variable would beat `--effort`.
    if let Some(effort) = setup.effort {
        let level = effort_level(effort).to_owned();
        variables.insert("CLAUDE_CODE_EFFORT_LEVEL".to_owned(), level);
    }
    variables
}

/// `claude` has no level below `low`.
fn effort_level(effort: Effort) -> &'static str {
    effort.max(Effort::Low).name()
}

/// `env` here beats the process's environment, so the fixed variables are in both.
fn settings(program: &Program, fixed: &Variables) -> Value {
    let mut env = program.settings.env.clone();
    env.retain(|name, _| !is_withheld(name));
    env.extend(fixed.clone());
    let mut settings = program.settings.carried.clone();
    settings.insert("env".to_owned(), json!(env));
    Value::Object(settings)
}

fn withhold_variables(command: &mut Command, program: &Program) {
    for (name, _) in std::env::vars_os() {
        if is_withheld(&name.to_string_lossy()) {
            command.env_remove(name);
        }
    }
    // Anthropic would bill this key in place of the subscription. At a gateway it is the login,
    // and without it the subscription's token would be sent there.
    if !program.has_gateway {
        command.env_remove("ANTHROPIC_API_KEY");
    }
}

fn is_withheld(variable: &str) -> bool {
    WITHHELD_VARIABLES.contains(&variable)
        || WITHHELD_PREFIXES
            .iter()
            .any(|prefix| variable.starts_with(prefix))
}

/// Has `claude` start our own program as its one MCP server.
fn mcp_config(address_file: &Path) -> Result<Value> {
    let mut relay = relay_server(address_file)?;
    relay["type"] = "stdio".into();
    relay["alwaysLoad"] = true.into();
    Ok(json!({"mcpServers": {SERVER: relay}}))
}
