//! The part of the user's Claude Code settings that decides where requests go, and how they log in.
//!
//! `claude` is told to load no settings, since they bring hooks and plugins. So we read this part
//! ourselves and hand it over.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Context, Error, Result};
use crate::model::keys::{self, Header, Secrets};
use crate::system::environment::{env_text, home_dir};
use crate::system::{files, http, process};
use crate::text::loose;

pub type Variables = BTreeMap<String, String>;

const LARGEST_FILE: usize = 64 << 20;
/// Where an administrator puts settings. `claude` loads those whatever it is told.
const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};
/// The settings that are handed over, besides `env`.
const CARRIED: [&str; 10] = [
    "apiKeyHelper",
    "customHeadersHelper",
    "proxyAuthHelper",
    "otelHeadersHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "modelOverrides",
];
const KEY_VARIABLES: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_OAUTH_TOKEN",
];
const HEADERS_VARIABLE: &str = "ANTHROPIC_CUSTOM_HEADERS";
/// `X` of the `CLAUDE_CODE_USE_X` that chooses a cloud, its name, and `X` of `ANTHROPIC_X_BASE_URL`.
const CLOUDS: [(&str, &str, &str); 6] = [
    ("BEDROCK", "Amazon Bedrock", "BEDROCK"),
    ("FOUNDRY", "Microsoft Foundry", "FOUNDRY"),
    ("ANTHROPIC_AWS", "Claude on AWS", "AWS"),
    (
        "ANTHROPIC_GOOGLE_CLOUD",
        "Claude on Google Cloud",
        "GOOGLE_CLOUD",
    ),
    ("MANTLE", "Amazon Bedrock", "BEDROCK_MANTLE"),
    ("VERTEX", "Google Vertex AI", "VERTEX"),
];

#[derive(Clone, Default)]
pub struct ClaudeSettings {
    /// Those of `CARRIED` that the user's file has.
    pub carried: Map<String, Value>,
    /// The `env` of the user's file.
    pub env: Variables,
    /// The `env` of every file that applies, each over the weaker ones.
    combined_env: Variables,
    /// From `CLAUDE_CONFIG_DIR`, made absolute, since `claude` runs in another folder.
    pub named_folder: Option<PathBuf>,
}

impl ClaudeSettings {
    pub fn load() -> Result<Self> {
        let named_folder = env_text("CLAUDE_CONFIG_DIR").map(std::path::absolute);
        let named_folder = named_folder
            .transpose()
            .context("cannot find CLAUDE_CONFIG_DIR")?;
        let (folder, state_folder) = match (&named_folder, home_dir()) {
            (Some(folder), _) => (folder.clone(), folder.clone()),
            (None, Some(home)) => (home.join(".claude"), home),
            (None, None) => return Ok(Self::default()),
        };
        let mut settings = Self::read(&folder.join("settings.json")).map_err(|error| {
            error.hint("Mend it. It may name a gateway, so nothing is sent without it.")
        })?;
        settings.named_folder = named_folder;
        settings.combined_env = env_of(&state_folder.join(".claude.json"));
        settings.combined_env.extend(settings.env.clone());
        for file in managed_files() {
            settings.combined_env.extend(env_of(&file));
        }
        Ok(settings)
    }

    fn read(file: &Path) -> Result<Self> {
        // A link to nowhere is not a missing file.
        if let Err(cause) = file.symlink_metadata()
            && cause.kind() == ErrorKind::NotFound
        {
            return Ok(Self::default());
        }
        let text = files::read_text(file, LARGEST_FILE)?;
        Self::parse(&text).map_err(|error| error.during(file.display()))
    }

    /// `claude` ignores a whole file in silence if one value has the wrong shape, so that is an
    /// error here. No message quotes a value, which may be a secret.
    fn parse(text: &str) -> Result<Self> {
        let mut settings = Self::default();
        if text.trim().is_empty() {
            return Ok(settings);
        }
        let document: Value = serde_json::from_str(text).context("not valid JSON")?;
        if !document.is_object() {
            return Err(Error::new("not a JSON object"));
        }
        settings.env = variables(&document["env"])?;
        for name in CARRIED.into_iter().filter(|it| !document[it].is_null()) {
            check_shape(name, &document[name])?;
            settings.carried.insert(name.into(), document[name].clone());
        }
        Ok(settings)
    }

    /// The value that `claude` will see, unless it is blank. Its settings beat the environment.
    fn variable(&self, name: &str) -> Option<String> {
        let Some(value) = self.combined_env.get(name) else {
            return env_text(name);
        };
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    /// Names the gateway or cloud that requests go to. `None` when they go straight to Anthropic.
    pub fn gateway(&self) -> Result<Option<String>> {
        for (switch, cloud, infix) in CLOUDS {
            let value = self.variable(&format!("CLAUDE_CODE_USE_{switch}"));
            if let "1" | "true" | "yes" | "on" = value.unwrap_or_default().to_lowercase().as_str() {
                let address = self.address(&format!("ANTHROPIC_{infix}_BASE_URL"))?;
                let described = address.map(|address| format!("{address} (for {cloud})"));
                return Ok(described.or(Some(cloud.to_owned())));
            }
        }
        let address = self.address("ANTHROPIC_BASE_URL")?;
        Ok(address.filter(|address| address != "https://api.anthropic.com"))
    }

    /// The address in `variable`, without any password or query.
    fn address(&self, variable: &str) -> Result<Option<String>> {
        let Some(written) = self.variable(variable) else {
            return Ok(None);
        };
        let url = http::parse_url(&written)
            .map_err(|error| error.during(format_args!("Claude Code's {variable}")))?;
        Ok(Some(http::shown(&url)))
    }

    /// A settings file of the current repository that would send requests elsewhere. It is never
    /// obeyed: a branch under review could then collect the user's login.
    pub fn ignored_repository_file(&self) -> Option<PathBuf> {
        let folder = std::env::current_dir().ok()?;
        let root = folder.ancestors().find(|it| it.join(".git").exists())?;
        let files =
            ["settings.local.json", "settings.json"].map(|it| root.join(".claude").join(it));
        files.into_iter().find(|file| {
            let mut with_file = self.clone();
            with_file.combined_env.extend(env_of(file));
            with_file.gateway().ok() != self.gateway().ok()
        })
    }

    /// Replaces `customHeadersHelper`, which `claude` ignores in `--settings`, by what it prints.
    pub fn run_headers_helper(&mut self, timeout: Duration) -> Result<()> {
        let helper = self
            .carried
            .remove("customHeadersHelper")
            .unwrap_or_default();
        let Some(command) = helper.as_str().filter(|it| !it.trim().is_empty()) else {
            return Ok(());
        };
        let (printed, status) = self.run_helper(command, timeout)?;
        let printed = serde_json::from_str::<Variables>(&printed).ok();
        let Some(printed) = printed.filter(|_| status.success()) else {
            let message = format!("Claude Code's `customHeadersHelper` gave no headers ({status})");
            let hint = "Run it by hand: it must print a JSON object of strings.";
            return Err(Error::new(message).hint(hint));
        };

        let mut headers = self.custom_headers();
        headers.retain(|(name, _)| !printed.keys().any(|it| it.eq_ignore_ascii_case(name)));
        headers.extend(printed);
        let lines = headers.iter().map(|(name, text)| format!("{name}: {text}"));
        let lines = lines.collect::<Vec<_>>().join("\n");
        self.env.insert(HEADERS_VARIABLE.into(), lines.clone());
        self.combined_env.insert(HEADERS_VARIABLE.into(), lines);
        Ok(())
    }

    fn custom_headers(&self) -> Vec<Header> {
        keys::parse_headers(&self.variable(HEADERS_VARIABLE).unwrap_or_default())
    }

    fn run_helper(&self, command: &str, timeout: Duration) -> Result<(String, ExitStatus)> {
        // Not in the repository, whose files a relative path would run.
        let empty_folder = files::scratch_folder()?;
        let mut shell = process::shell(command);
        shell.envs(&self.env).current_dir(empty_folder.path());
        keys::capture(&mut shell, timeout).context("cannot run a helper of Claude Code's settings")
    }

    /// The credentials that we can know. A stored login is masked only by its shape.
    pub fn secrets(&self, timeout: Duration) -> Secrets {
        let mut secrets = Secrets::default();
        for (name, value) in self.custom_headers() {
            secrets.add_named(&name, &value);
        }
        for name in KEY_VARIABLES {
            secrets.add_named(name, &self.variable(name).unwrap_or_default());
        }
        // If this helper fails, `claude` reports that itself.
        if let Some(Value::String(command)) = self.carried.get("apiKeyHelper")
            && let Ok((printed, _)) = self.run_helper(command, timeout)
        {
            secrets.add_named("key", printed.trim());
        }
        secrets
    }
}

fn check_shape(name: &str, value: &Value) -> Result<()> {
    let is_list = matches!(value, Value::Array(items) if items.iter().all(Value::is_string));
    let is_table = matches!(value, Value::Object(table) if table.values().all(Value::is_string));
    let (fits, expected) = match name {
        "modelOverrides" => (is_table, "an object of strings"),
        "forceLoginOrgUUID" => (value.is_string() || is_list, "a string or a list of them"),
        _ => (value.is_string(), "a string"),
    };
    if !fits {
        return Err(Error::new(format!("`{name}` must be {expected}")));
    }
    Ok(())
}

/// People write numbers and booleans without quotes, and `claude` accepts that.
fn variables(env: &Value) -> Result<Variables> {
    let mut variables = Variables::new();
    let table = match env {
        Value::Null => return Ok(variables),
        Value::Object(table) => table,
        _ => return Err(Error::new("`env` must be an object")),
    };
    for (name, value) in table {
        if value.is_array() || value.is_object() {
            return Err(Error::new(format!("`env.{name}` must be a string")));
        }
        if !value.is_null() {
            variables.insert(name.clone(), loose::as_text(value));
        }
    }
    Ok(variables)
}

/// For a file that we do not hand over. It only tells us where requests go, so any fault is ignored.
fn env_of(file: &Path) -> Variables {
    #[derive(Default, Deserialize)]
    struct OnlyEnv {
        env: Value,
    }
    let text = files::read_text(file, LARGEST_FILE).unwrap_or_default();
    let document: OnlyEnv = serde_json::from_str(&text).unwrap_or_default();
    variables(&document.env).unwrap_or_default()
}

/// The weakest first.
fn managed_files() -> Vec<PathBuf> {
    let folder = Path::new(MANAGED_FOLDER);
    let mut files = Vec::new();
    if let Ok(entries) = folder.join("managed-settings.d").read_dir() {
        files.extend(entries.flatten().map(|entry| entry.path()));
    }
    files.retain(|file| file.extension().is_some_and(|ending| ending == "json"));
    files.sort();
    files.insert(0, folder.join("managed-settings.json"));
    files
}
