//! The raw values of each source, and which source wins.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::key::{Key, Scope, Setting};
use super::keys;
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::model::{Backend, provider_named_by};
use crate::secrets;
use crate::system::environment::{env_text, user_file};
use crate::system::files;
use crate::text;

pub const REPOSITORY_FILE: &str = ".diff-review.yml";

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Flag,
    Environment,
    Repository,
    User,
}

/// One source's values, by setting name.
type Layer = Map<String, Value>;

#[derive(Clone, Default)]
pub struct Sources {
    layers: BTreeMap<Origin, Layer>,
    pub warnings: Vec<String>,
}

impl Sources {
    /// `flags` is an object keyed by setting name.
    pub fn from_flags_and_environment(flags: Value) -> Self {
        let mut sources = Self::default();
        if let Value::Object(flags) = flags {
            sources.layers.insert(Origin::Flag, flags);
        }
        for key in keys::beyond_command_line() {
            let text = env_text(&key.variable()).or_else(|| env_text(key.other_variable?));
            if let Some(text) = text {
                sources.set(Origin::Environment, key.name, text.into());
            }
        }
        sources
    }

    pub fn add_user_file(&mut self) -> Result<()> {
        let Some(path) = user_file().filter(|path| path.exists()) else {
            return Ok(());
        };
        let text = files::read_text(&path, self.get(&keys::MAX_FILE_BYTES)?)?;
        self.add_file(Origin::User, &path.display().to_string(), &text)?;
        self.drop_access_to_saved_model()
    }

    pub fn add_repository_file(&mut self, base: &Snapshot) -> Result<()> {
        let limit = self.get(&keys::MAX_FILE_BYTES)?;
        if let Some(text) = base.settings_text(REPOSITORY_FILE, limit)? {
            return self.add_file(Origin::Repository, &repository_file_label(), &text);
        }
        if base.entry(".diff-review.yaml")?.is_some() {
            self.warnings.push(format!(
                ".diff-review.yaml is not read; rename it to {REPOSITORY_FILE}"
            ));
        }
        Ok(())
    }

    /// `file` is its name in messages.
    fn add_file(&mut self, origin: Origin, file: &str, yaml: &str) -> Result<()> {
        for (written, value) in parse_file(file, yaml)? {
            if value.is_null() {
                continue;
            }
            let Some(key) = keys::beyond_command_line().find(|key| key.is_spelled(&written)) else {
                self.warnings.push(format!(
                    "{file} has an unknown setting, `{written}`, which is ignored"
                ));
                continue;
            };
            if origin == Origin::Repository && key.scope != Scope::Shared {
                self.warnings.push(format!(
                    "{file} sets `{}`, which is ignored: only the user may set it",
                    key.name
                ));
                continue;
            }
            self.set(origin, key.name, value);
        }
        Ok(())
    }

    fn set(&mut self, origin: Origin, name: &str, value: Value) {
        let layer = self.layers.entry(origin).or_default();
        layer.insert(name.to_owned(), value);
    }

    pub fn flags(&self) -> Value {
        Value::Object(self.layers.get(&Origin::Flag).cloned().unwrap_or_default())
    }

    pub fn set_flag(&mut self, name: &str, value: Value) {
        self.set(Origin::Flag, name, value);
    }

    pub fn unset(&mut self, name: &str) {
        for layer in self.layers.values_mut() {
            layer.remove(name);
        }
    }

    /// An address and key that were set for one provider do not go with another's model.
    pub fn set_model(&mut self, model: &str) -> Result<()> {
        let old_provider = self.chosen_provider()?;
        let new_provider = provider_named_by(model);
        let is_addressed = new_provider.is_some_and(|provider| provider.is_always_addressed);
        if !is_addressed && old_provider != new_provider {
            for layer in self.layers.values_mut() {
                drop_access(layer);
            }
        }
        self.set_flag(keys::MODEL.key.name, model.into());
        Ok(())
    }

    /// Drops the user file's address and key when a flag or a variable names another provider.
    fn drop_access_to_saved_model(&mut self) -> Result<()> {
        let chosen_provider = self.chosen_provider()?;
        if let Some(saved) = self.layers.get_mut(&Origin::User)
            && let Some(Value::String(saved_model)) = saved.get(keys::MODEL.key.name)
            && provider_named_by(saved_model) != chosen_provider
        {
            drop_access(saved);
        }
        Ok(())
    }

    fn chosen_provider(&self) -> Result<Option<&'static Backend>> {
        let model = self.get(&keys::MODEL)?;
        Ok(model.as_deref().and_then(provider_named_by))
    }

    /// The strongest source that sets `name`.
    pub fn origin(&self, name: &str) -> Option<Origin> {
        self.layers
            .iter()
            .find(|(_, layer)| layer.contains_key(name))
            .map(|(origin, _)| *origin)
    }

    /// What the user file says, unless that was meant for another provider than the chosen one.
    pub fn saved(&self, name: &str) -> Option<&Value> {
        self.layers.get(&Origin::User)?.get(name)
    }

    /// The value from the strongest source, or the default.
    pub(super) fn get<T>(&self, setting: &Setting<T>) -> Result<T> {
        match self.origin(setting.key.name) {
            Some(origin) => self.get_from(origin, setting),
            None => Ok((setting.default)()),
        }
    }

    /// The value from the strongest source but the repository, with that source.
    pub(super) fn users_own<T>(&self, setting: &Setting<T>) -> Result<(T, Option<Origin>)> {
        for (origin, layer) in &self.layers {
            if *origin != Origin::Repository && layer.contains_key(setting.key.name) {
                return Ok((self.get_from(*origin, setting)?, Some(*origin)));
            }
        }
        Ok(((setting.default)(), None))
    }

    /// The value from one source, or the default.
    pub(super) fn get_from<T>(&self, origin: Origin, setting: &Setting<T>) -> Result<T> {
        let layer = self.layers.get(&origin);
        let Some(value) = layer.and_then(|layer| layer.get(setting.key.name)) else {
            return Ok((setting.default)());
        };
        (setting.read)(value).map_err(|expected| {
            invalid_value(&setting.key, origin, value).hint(format!("Use {expected}."))
        })
    }

    /// The lists from several sources, one after another.
    pub(super) fn joined(
        &self,
        setting: &Setting<Vec<String>>,
        origins: &[Origin],
    ) -> Result<Vec<String>> {
        let mut items = Vec::new();
        for origin in origins {
            items.extend(self.get_from(*origin, setting)?);
        }
        Ok(items)
    }
}

fn parse_file(file: &str, yaml: &str) -> Result<Layer> {
    let broken = |cause: &str| {
        Error::new(format!("{file} is not valid: {}", secrets::mask(cause)))
            .hint("Write one `key: value` a line, and quote a value that starts with * or !.")
    };
    match serde_yaml::from_str(yaml) {
        Ok(Value::Null) => Ok(Layer::new()),
        Ok(Value::Object(entries)) => Ok(entries),
        Ok(_) => Err(broken("it is not a table of settings")),
        // The cause may quote a key, so only its masked text is kept.
        Err(cause) => Err(broken(&cause.to_string())),
    }
}

fn invalid_value(key: &Key, origin: Origin, value: &Value) -> Error {
    let shown = if key.is_private {
        "the value".into()
    } else {
        text::shorten(&value.to_string(), 60).into_owned()
    };
    let place = match origin {
        Origin::Flag => key.flag(),
        Origin::Environment => key.variable(),
        Origin::Repository => repository_file_label(),
        Origin::User => user_file().unwrap_or_default().display().to_string(),
    };
    let name = key.name;
    Error::new(format!("{shown} is not valid for `{name}` in {place}"))
}

fn repository_file_label() -> String {
    format!("{REPOSITORY_FILE} on the base")
}

fn drop_access(layer: &mut Layer) {
    for key in keys::KEYS {
        if key.is_for_one_provider {
            layer.remove(key.name);
        }
    }
}
