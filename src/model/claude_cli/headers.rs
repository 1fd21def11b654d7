//! Runs the user's `customHeadersHelper`, which `claude` ignores in `--settings`.
//! Its output is never shown, since headers may hold a key.

use crate::model::endpoint::parse_headers;
use std::collections::BTreeMap;
use std::process::ExitStatus;
use std::time::Duration;

use super::settings::ClaudeSettings;
use crate::error::{Context, Error, Result};
use crate::model::key_command::capture;
use crate::system::files;
use crate::system::process;

const HELPER: &str = "customHeadersHelper";
/// One `Name: value` a line.
const VARIABLE: &str = "ANTHROPIC_CUSTOM_HEADERS";

/// Replaces the helper, if there is one, by the headers that it prints.
pub fn resolve_helper(settings: &mut ClaudeSettings, timeout: Duration) -> Result<()> {
    let helper = settings.carried.remove(HELPER).unwrap_or_default();
    let Some(command) = helper.as_str().filter(|it| !it.trim().is_empty()) else {
        return Ok(());
    };
    let printed = run(command, settings, timeout)?;
    let mut headers = custom(settings);
    headers.retain(|(name, _)| !printed.keys().any(|it| it.eq_ignore_ascii_case(name)));
    headers.extend(printed);
    let mut lines = Vec::new();
    for (name, value) in headers {
        lines.push(format!("{name}: {value}"));
    }
    settings.set_variable(VARIABLE, lines.join("\n"));
    Ok(())
}

/// The names and values that `claude` adds to each request.
pub fn custom(settings: &ClaudeSettings) -> Vec<(String, String)> {
    parse_headers(&settings.variable(VARIABLE).unwrap_or_default())
}

/// What `apiKeyHelper` prints, so that an echo of it can be masked. `claude` reports a failure itself.
pub fn helpers_key(settings: &ClaudeSettings, timeout: Duration) -> Option<String> {
    let command = settings.carried.get("apiKeyHelper")?.as_str()?;
    let (printed, _) = run_helper(command, settings, timeout).ok()?;
    Some(printed.trim().to_owned())
}

fn run_helper(
    command: &str,
    settings: &ClaudeSettings,
    timeout: Duration,
) -> Result<(String, ExitStatus)> {
    // Not in the repository, whose files a relative path would run.
    let empty_folder = files::scratch_folder()?;
    let mut shell = process::shell(command);
    shell.envs(&settings.env).current_dir(empty_folder.path());
    capture(&mut shell, timeout).context("cannot run a helper of Claude Code's settings")
}

fn run(
    command: &str,
    settings: &ClaudeSettings,
    timeout: Duration,
) -> Result<BTreeMap<String, String>> {
    let (printed, status) = run_helper(command, settings, timeout)?;
    if let Ok(headers) = serde_json::from_str(&printed)
        && status.success()
    {
        return Ok(headers);
    }
    let message = format!("Claude Code's `{HELPER}` gave no headers ({status})");
    Err(Error::new(message).hint("Run it by hand: it must print a JSON object of strings."))
}
