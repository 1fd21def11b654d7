//! Starts `codex` in a home that holds only a link to the login, and settings that leave it no
//! instructions and no tools but ours.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use serde_json::{Value, json};

use super::login::Login;
use crate::domain::Effort;
use crate::error::{Context, Error, Result};
use crate::model::conversation::Setup;
use crate::model::failure;
use crate::model::meter::Meter;
use crate::model::program::UPDATE_IT;
use crate::model::program::bridge::SERVER;
use crate::model::program::process::Launch;
use crate::system::environment::{env_text, home_dir};
use crate::system::files;
use crate::text::loose;

pub const ARGUMENTS: [&str; 8] = [
    "exec",
    "--json",
    "--ephemeral",
    "--ignore-rules",
    "--skip-git-repo-check",
    "--sandbox",
    "read-only",
    "-",
];
const FEATURES_OFF: [&str; 17] = [
    "apps",
    "browser_use",
    "computer_use",
    "daemon_auto_start",
    // The check must be able to read a request.
    "enable_request_compression",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    // An outage must end in an error that names it.
    "unbounded_connection_retries",
    "unified_exec",
    "view_image",
];
/// A key would be billed in place of the subscription, and the rest lead back to the user's work.
const WITHHELD_PREFIXES: [&str; 5] = ["OPENAI_", "CODEX_", "ANTHROPIC_", "GIT_", "DIFF_REVIEW_"];
const WITHHELD_SUFFIXES: [&str; 2] = ["API_KEY", "PWD"];
pub const RENEWAL_ADDRESS: &str = "CODEX_REFRESH_TOKEN_URL_OVERRIDE";
/// What a company's network may need.
const PASSED_ON: [&str; 2] = ["CODEX_CA_CERTIFICATE", RENEWAL_ADDRESS];

/// The `codex` on this machine.
pub struct Installed {
    pub path: PathBuf,
    pub version: String,
    /// The model's entry in the program's own catalogue.
    pub model: Value,
}

impl Installed {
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

/// What the program prints, run with no login.
fn ask(program: &Path, arguments: &[&str], meter: &Meter) -> Result<String> {
    let (mut launch, _) = with_empty_home(program)?;
    launch.command.args(arguments);
    let (printed, errors) = launch.output(meter)?;
    if printed.trim().is_empty() {
        let message = format!(
            "`codex {}` failed: {}",
            arguments.join(" "),
            complaint(&errors)
        );
        return Err(Error::new(message).hint(UPDATE_IT));
    }
    Ok(printed)
}

/// Also returns the new `CODEX_HOME`.
fn with_empty_home(program: &Path) -> Result<(Launch, PathBuf)> {
    let mut launch = Launch::new("codex", program, is_withheld)?;
    let (home, tmp) = (launch.make_folder("home")?, launch.make_folder("tmp")?);
    launch.command.env("CODEX_HOME", &home).env("TMPDIR", tmp);
    Ok((launch, home))
}

fn is_withheld(variable: &str) -> bool {
    let has_prefix = WITHHELD_PREFIXES.iter().any(|it| variable.starts_with(it));
    let has_suffix = WITHHELD_SUFFIXES.iter().any(|it| variable.ends_with(it));
    (has_prefix || has_suffix) && !PASSED_ON.contains(&variable)
}

/// The gist of a process's standard error, without the warnings that it starts with.
pub fn complaint(errors: &str) -> String {
    let lines = errors.lines().filter(|line| !line.starts_with("WARNING"));
    let lines: Vec<_> = lines.collect();
    let last_error = lines.iter().rposition(|line| line.starts_with("Error"));
    failure::explanation(&lines[last_error.unwrap_or(0)..].join(" "))
}

pub struct Config<'a> {
    pub installed: &'a Installed,
    /// `config.toml`, but for the paths and addresses of one run.
    pub settings: Value,
    /// The only models that it is to know.
    pub catalogue: Value,
    /// The user's and the machine's, all turned off.
    pub skills: Vec<PathBuf>,
}

impl<'a> Config<'a> {
    pub fn new(installed: &'a Installed, effort: Option<Effort>) -> Self {
        let model = &installed.model;
        let skills = installed_skills();
        let mut settings = json!({
            "model": model["slug"],
            "cli_auth_credentials_store": "file",
            "approval_policy": "never",
            "web_search": "disabled",
            "project_doc_max_bytes": 0,
            "project_root_markers": [],
            "include_environment_context": false,
            "include_permissions_instructions": false,
            "agents": {"enabled": false},
            "analytics": {"enabled": false},
            "skills": {"include_instructions": false, "bundled": {"enabled": false}},
            "tools": {"experimental_request_user_input": {"enabled": false}},
        });
        if let Some(effort) = effort {
            settings["model_reasoning_effort"] = within_reach(effort, model).name().into();
        }
        for feature in FEATURES_OFF {
            settings["features"][feature] = false.into();
        }
        let off = |skill: &PathBuf| json!({"path": skill.to_string_lossy(), "enabled": false});
        settings["skills"]["config"] = skills.iter().map(off).collect();
        settings["mcp_servers"][SERVER] = json!({
            "required": true,
            "default_tools_approval_mode": "approve",
            "supports_parallel_tool_calls": true,
            // The review's deadline is the only limit.
            "startup_timeout_sec": 86_400,
            "tool_timeout_sec": 86_400,
        });
        Self {
            installed,
            settings,
            catalogue: json!({"models": [without_tools(model)]}),
            skills,
        }
    }

    pub fn launch(&self, login: &Login, setup: &Setup) -> Result<Launch> {
        let (mut launch, home) = with_empty_home(&self.installed.path)?;
        launch.command.args(ARGUMENTS);
        let write = |name: &str, content: &str| -> Result<Value> {
            let path = home.join(name);
            files::write_unsynced(&path, content.as_bytes())?;
            Ok(path.to_string_lossy().into())
        };
        let mut settings = self.settings.clone();
        settings["model_instructions_file"] = write("system.md", &setup.system)?;
        settings["model_catalog_json"] = write("models.json", &self.catalogue.to_string())?;
        if let Some(address) = &login.openai_base_url {
            settings["openai_base_url"] = json!(address);
        }
        if let Some(address) = &login.chatgpt_base_url {
            settings["chatgpt_base_url"] = json!(address);
        }
        json_patch::merge(
            &mut settings["mcp_servers"][SERVER],
            &launch.relay_server()?,
        );
        let settings =
            toml::to_string(&settings).context("cannot write the settings of `codex`")?;
        write("config.toml", &settings)?;
        login.link_into(&home)?;
        Ok(launch)
    }
}

/// The nearest level that the model has.
fn within_reach(effort: Effort, model: &Value) -> Effort {
    let listed = loose::list(model, &["supported_reasoning_levels"]);
    let mut levels = Effort::value_variants().to_vec();
    levels.retain(|level| listed.iter().any(|it| it["effort"] == level.name()));
    let enough = levels.iter().find(|level| **level >= effort);
    *enough.or(levels.last()).unwrap_or(&effort)
}

/// A model's entry brings tools that no setting turns off: JavaScript, sub-agents and patches.
fn without_tools(model: &Value) -> Value {
    let mut model = model.clone();
    for key in ["tool_mode", "multi_agent_version", "apply_patch_tool_type"] {
        model[key] = Value::Null;
    }
    model["experimental_supported_tools"] = json!([]);
    model["supports_search_tool"] = false.into();
    // We cut tool results ourselves, and tell the model so.
    model["truncation_policy"] = json!({"mode": "tokens", "limit": 1_000_000});
    model
}

/// Where an administrator's settings are. They apply whatever `CODEX_HOME` is.
pub fn system_folder() -> PathBuf {
    match env_text("ProgramData") {
        Some(data) if cfg!(windows) => PathBuf::from(data).join("OpenAI").join("Codex"),
        _ => PathBuf::from("/etc/codex"),
    }
}

/// These are outside `CODEX_HOME`, and a `$deploy` in the diff would pull in the skill of that name.
fn installed_skills() -> Vec<PathBuf> {
    let mut roots = vec![system_folder()];
    roots.extend(home_dir().map(|home| home.join(".agents")));
    let mut skills = Vec::new();
    for root in roots {
        let mut walk = ignore::WalkBuilder::new(root.join("skills"));
        walk.standard_filters(false).follow_links(true);
        for entry in walk.build().flatten() {
            if entry.file_name().eq_ignore_ascii_case("SKILL.md") {
                skills.push(files::real_path(entry.path()));
            }
        }
    }
    skills.sort();
    skills
}
