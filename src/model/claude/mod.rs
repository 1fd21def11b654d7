//! `claude-cli`: the user's own login, through a `claude -p` with no memory or tools of its own.

mod exchange;
mod replies;
mod settings;

use std::path::PathBuf;

use serde_json::{Value, json};

use self::exchange::ClaudeExchange;
use self::settings::{ClaudeSettings, Variables};
use super::conversation::{Provider, Setup, Target};
use super::keys::Secrets;
use super::meter::Meter;
use super::program::bridge::SERVER;
use super::program::process::Launch;
use super::program::{Program, Running};
use crate::domain::Effort;
use crate::error::{Error, Result};
use crate::system::{environment, files};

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

struct Claude {
    path: PathBuf,
    model: String,
    settings: ClaudeSettings,
    has_gateway: bool,
    secrets: Secrets,
}

pub fn find() -> Option<PathBuf> {
    environment::find_program("claude")
}

/// The gateway or cloud that the user's own `claude` goes to, if any.
pub fn gateway() -> Result<Option<String>> {
    ClaudeSettings::load()?.gateway()
}

/// Where the code goes, for people.
pub fn destination() -> Result<String> {
    Ok(match gateway()? {
        Some(gateway) => format!("{gateway}, through the `claude` program"),
        None => "the `claude` program, under your own login".to_owned(),
    })
}

pub fn connect(target: &Target, meter: &Meter) -> Result<Box<dyn Provider>> {
    let path = find().ok_or_else(|| {
        Error::new("`claude` is not on the PATH")
            .hint("Install Claude Code and log in, or choose another provider with --model.")
    })?;
    let mut settings = ClaudeSettings::load()?;
    settings.run_headers_helper(target.settings.key_timeout)?;
    let gateway = settings.gateway()?;

    let in_use = gateway.as_deref().unwrap_or("Anthropic");
    let warn_of = |source: &str| {
        meter.note(&format!(
            "the address in {source} does not apply to claude-cli, whose requests go to \
             {in_use}; to change that, set it in your own Claude Code settings"
        ));
    };
    if let Some(file) = settings.ignored_repository_file() {
        warn_of(&file.to_string_lossy());
    }
    if target.settings.base_url.is_some() {
        warn_of("`base_url`");
    }
    Ok(Box::new(Claude {
        path,
        model: target.name.to_owned(),
        secrets: settings.secrets(target.settings.key_timeout),
        settings,
        has_gateway: gateway.is_some(),
    }))
}

impl Program for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn start<'a>(&'a self, setup: &Setup, prompt: &str, meter: &'a Meter) -> Result<Running<'a>> {
        let process = self.launch(setup, meter)?.start(setup, prompt)?;
        let exchange = ClaudeExchange::new(process, setup, &self.secrets, meter);
        Ok(Box::new(exchange))
    }
}

impl Claude {
    fn launch(&self, setup: &Setup, meter: &Meter) -> Result<Launch> {
        let mut launch = Launch::new("claude", &self.path, is_withheld)?;
        let mut relay = launch.relay_server()?;
        relay["type"] = "stdio".into();
        relay["alwaysLoad"] = true.into();
        let (command, folder) = (&mut launch.command, launch.folder.path());
        command.args(["-p", "--output-format", "stream-json"]);
        command.args(["--verbose", "--include-partial-messages"]);
        command.args(["--tools", "", "--setting-sources", ""]);
        command.args(["--strict-mcp-config", "--allowedTools", "mcp__review__*"]);
        command.args(["--permission-mode", "dontAsk", "--disable-slash-commands"]);
        command.args(["--no-session-persistence", "--no-chrome"]);
        command.args(["--model", &self.model]);
        if let Some(dollars) = meter.budget_left()? {
            command.arg("--max-budget-usd").arg(dollars.to_string());
        }

        let fixed = FIXED_VARIABLES.map(|(name, value)| (name.into(), value.into()));
        let mut fixed = Variables::from(fixed);
        // So that its temporary files go with ours.
        fixed.insert("CLAUDE_CODE_TMPDIR".into(), folder.to_string_lossy().into());
        if let Some(effort) = setup.effort {
            // `claude` has no level below `low`, and its variable would beat the flag.
            let level = effort.max(Effort::Low).name();
            command.args(["--effort", level]);
            fixed.insert("CLAUDE_CODE_EFFORT_LEVEL".into(), level.into());
        }
        command.envs(&fixed);
        if let Some(folder) = &self.settings.named_folder {
            command.env("CLAUDE_CONFIG_DIR", folder);
        }
        // Anthropic would bill this key in place of the subscription. At a gateway it is the login,
        // and without it the subscription's token would be sent there.
        if !self.has_gateway {
            command.env_remove("ANTHROPIC_API_KEY");
        }

        let servers = json!({"mcpServers": {SERVER: relay}});
        for (flag, content) in [
            ("mcp-config", servers.to_string()),
            ("system-prompt-file", setup.system.clone()),
            ("settings", self.settings_with(fixed).to_string()),
        ] {
            let file = folder.join(flag);
            // The settings may hold a key, so only the user can read these.
            files::write_atomically(&file, content.as_bytes(), 0o600)?;
            command.arg(format!("--{flag}")).arg(file);
        }
        Ok(launch)
    }

    /// `env` here beats the process's environment, so the fixed variables are in both.
    fn settings_with(&self, fixed: Variables) -> Value {
        let mut env = self.settings.env.clone();
        env.retain(|name, _| !is_withheld(name));
        env.extend(fixed);
        let mut settings = self.settings.carried.clone();
        settings.insert("env".to_owned(), json!(env));
        Value::Object(settings)
    }
}

fn is_withheld(variable: &str) -> bool {
    WITHHELD_VARIABLES.contains(&variable)
        || variable.starts_with("GIT_")
        || variable.starts_with("DIFF_REVIEW_")
}
