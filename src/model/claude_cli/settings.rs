//! The part of the user's Claude Code settings that decides where requests go, and how they log in.
//!
//! `claude` is told to load no settings, since they bring hooks and plugins. So we read this part
//! ourselves and hand it over.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Context, Error, Result};
use crate::system::environment::{env_text, home_dir};
use crate::system::files;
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
const CARRIED: [(&str, Shape); 10] = [
    ("apiKeyHelper", Shape::Text),
    ("customHeadersHelper", Shape::Text),
    ("proxyAuthHelper", Shape::Text),
    ("otelHeadersHelper", Shape::Text),
    ("awsAuthRefresh", Shape::Text),
    ("awsCredentialExport", Shape::Text),
    ("gcpAuthRefresh", Shape::Text),
    ("forceLoginMethod", Shape::Text),
    ("forceLoginOrgUUID", Shape::TextOrList),
    ("modelOverrides", Shape::Table),
];

#[derive(Clone, Copy)]
enum Shape {
    Text,
    TextOrList,
    Table,
}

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
        let named_folder = env_text("CLAUDE_CONFIG_DIR")
            .map(std::path::absolute)
            .transpose()
            .context("cannot find CLAUDE_CONFIG_DIR")?;
        let (file, state_file) = match (&named_folder, home_dir()) {
            (Some(folder), _) => (folder.join("settings.json"), folder.join(".claude.json")),
            (None, Some(home)) => (
                home.join(".claude").join("settings.json"),
                home.join(".claude.json"),
            ),
            (None, None) => return Ok(Self::default()),
        };
        let mut settings = Self::read(&file).map_err(|error| {
            error.hint("Mend it. It may name a gateway, so nothing is sent without it.")
        })?;
        settings.named_folder = named_folder;
        settings.combined_env = env_of(&state_file);
        settings.combined_env.extend(settings.env.clone());
        for file in managed_files() {
            settings.combined_env.extend(env_of(&file));
        }
        Ok(settings)
    }

    /// The value that `claude` will see, unless it is blank. Its settings beat the environment.
    pub fn variable(&self, name: &str) -> Option<String> {
        let Some(value) = self.combined_env.get(name) else {
            return env_text(name);
        };
        Some(value.trim().to_owned()).filter(|value| !value.is_empty())
    }

    pub fn set_variable(&mut self, name: &str, value: String) {
        self.env.insert(name.to_owned(), value.clone());
        self.combined_env.insert(name.to_owned(), value);
    }

    /// As they would be if the `env` of `file` applied too.
    pub fn with_env_of(&self, file: &Path) -> Self {
        let mut settings = self.clone();
        settings.combined_env.extend(env_of(file));
        settings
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
        for (name, shape) in CARRIED {
            let value = &document[name];
            if !value.is_null() {
                shape.check(name, value)?;
                settings.carried.insert(name.to_owned(), value.clone());
            }
        }
        Ok(settings)
    }
}

impl Shape {
    fn check(self, name: &str, value: &Value) -> Result<()> {
        let fits = match (self, value) {
            (Self::Text | Self::TextOrList, Value::String(_)) => true,
            (Self::TextOrList, Value::Array(items)) => items.iter().all(Value::is_string),
            (Self::Table, Value::Object(table)) => table.values().all(Value::is_string),
            _ => false,
        };
        if fits {
            return Ok(());
        }
        let expected = match self {
            Self::Text => "a string",
            Self::TextOrList => "a string or a list of strings",
            Self::Table => "an object of strings",
        };
        Err(Error::new(format!("`{name}` must be {expected}")))
    }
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
