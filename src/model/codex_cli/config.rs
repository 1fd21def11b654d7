//! The settings that leave `codex` with no instructions and no tools but ours.

use std::path::PathBuf;

use clap::ValueEnum;
use serde_json::{Value, json};

use crate::domain::Effort;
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
pub const SERVER: &str = "review";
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

pub struct Config {
    /// `config.toml`, but for the paths and addresses of one run.
    pub settings: Value,
    /// The only models that it is to know.
    pub catalogue: Value,
    /// The user's and the machine's, all turned off.
    pub skills: Vec<PathBuf>,
}

impl Config {
    pub fn new(model: &Value, effort: Option<Effort>) -> Self {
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
        settings["skills"]["config"] = skills
            .iter()
            .map(|skill| json!({"path": skill.to_string_lossy(), "enabled": false}))
            .collect();
        settings["mcp_servers"][SERVER] = json!({
            "required": true,
            "default_tools_approval_mode": "approve",
            "supports_parallel_tool_calls": true,
            // The review's deadline is the only limit.
            "startup_timeout_sec": 86_400,
            "tool_timeout_sec": 86_400,
        });
        Self {
            settings,
            catalogue: json!({"models": [without_tools(model)]}),
            skills,
        }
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
