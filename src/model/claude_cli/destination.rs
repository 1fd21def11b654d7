//! Where `claude` sends its requests.

use std::path::PathBuf;

use super::settings::ClaudeSettings;
use crate::error::Result;
use crate::system::http;

const ANTHROPIC: &str = "https://api.anthropic.com";
/// The ending of the `CLAUDE_CODE_USE_` variable that chooses a cloud, its name, and the variable
/// for its address.
const CLOUDS: [(&str, &str, &str); 6] = [
    ("BEDROCK", "Amazon Bedrock", "ANTHROPIC_BEDROCK_BASE_URL"),
    ("FOUNDRY", "Microsoft Foundry", "ANTHROPIC_FOUNDRY_BASE_URL"),
    ("ANTHROPIC_AWS", "Claude on AWS", "ANTHROPIC_AWS_BASE_URL"),
    (
        "ANTHROPIC_GOOGLE_CLOUD",
        "Claude on Google Cloud",
        "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
    ),
    (
        "MANTLE",
        "Amazon Bedrock",
        "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
    ),
    ("VERTEX", "Google Vertex AI", "ANTHROPIC_VERTEX_BASE_URL"),
];

/// For people.
pub fn describe_destination() -> Result<String> {
    Ok(match gateway(&ClaudeSettings::load()?)? {
        Some(gateway) => format!("{gateway}, through the `claude` program"),
        None => "the `claude` program, under your own login".to_owned(),
    })
}

/// The gateway or cloud that the user's own `claude` goes to.
pub fn users_gateway() -> Result<Option<String>> {
    gateway(&ClaudeSettings::load()?)
}

/// Names the gateway or cloud that requests go to. `None` when they go straight to Anthropic.
pub fn gateway(settings: &ClaudeSettings) -> Result<Option<String>> {
    for (ending, cloud, address_variable) in CLOUDS {
        if is_on(settings, &format!("CLAUDE_CODE_USE_{ending}")) {
            return Ok(Some(match address(settings, address_variable)? {
                Some(address) => format!("{address} (for {cloud})"),
                None => cloud.to_owned(),
            }));
        }
    }
    let address = address(settings, "ANTHROPIC_BASE_URL")?;
    Ok(address.filter(|address| address != ANTHROPIC))
}

/// A settings file of the current repository that would send requests elsewhere. It is never
/// obeyed: a branch under review could then collect the user's login.
pub fn unheeded_file(settings: &ClaudeSettings) -> Option<PathBuf> {
    let folder = std::env::current_dir().ok()?;
    let root = folder.ancestors().find(|it| it.join(".git").exists())?;
    let in_use = gateway(settings).ok();
    for name in ["settings.local.json", "settings.json"] {
        let file = root.join(".claude").join(name);
        if gateway(&settings.with_env_of(&file)).ok() != in_use {
            return Some(file);
        }
    }
    None
}

fn is_on(settings: &ClaudeSettings, variable: &str) -> bool {
    let value = settings.variable(variable).unwrap_or_default();
    matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

/// Without any password or query that it holds.
fn address(settings: &ClaudeSettings, variable: &str) -> Result<Option<String>> {
    let Some(written) = settings.variable(variable) else {
        return Ok(None);
    };
    let url = http::parse_url(&written)
        .map_err(|error| error.during(format_args!("Claude Code's {variable}")))?;
    Ok(Some(http::shown(&url)))
}
