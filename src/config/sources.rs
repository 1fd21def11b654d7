//! The raw values of each source, and which source wins.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::keys::{self, KEYS, Scope};
use super::values::{self, Reader};
use crate::error::{Error, Result};
use crate::git::Snapshot;
use crate::model::{Backend, provider_named_by};
use crate::system::environment::{env_text, user_file};
use crate::system::files;
use crate::{secrets, text};

pub const REPOSITORY_FILE: &str = ".diff-review.yml";

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Flag,
    Environment,
    Repository,
    User,
}

impl Origin {
    /// The flag, variable or file that sets `name`.
    fn place_of(self, name: &str) -> String {
        match self {
            Self::Flag => format!("--{}", name.replace('_', "-")),
            Self::Environment => format!("DIFF_REVIEW_{}", name.to_uppercase()),
            Self::Repository => format!("{REPOSITORY_FILE} on the base"),
            Self::User => user_file().unwrap_or_default().display().to_string(),
        }
    }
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
            if let Some(text) = env_text(&Origin::Environment.place_of(key.name)) {
                sources.set(Origin::Environment, key.name, text.into());
            }
        }
        sources
    }

    pub fn add_user_file(&mut self) -> Result<()> {
        let Some(path) = user_file().filter(|path| path.exists()) else {
            return Ok(());
        };
        let yaml = files::read_text(&path, self.max_file_bytes()?)?;
        self.add_file(Origin::User, &yaml)?;

        // The saved address and key must not go to a provider that a flag or a variable names.
        let chosen_provider = self.chosen_provider()?;
        if let Some(saved) = self.layers.get_mut(&Origin::User)
            && let Some(Value::String(saved_model)) = saved.get("model")
            && provider_named_by(saved_model) != chosen_provider
        {
            drop_provider_settings(saved);
        }
        Ok(())
    }

    pub fn add_repository_file(&mut self, base: &Snapshot) -> Result<()> {
        if let Some(yaml) = base.settings_text(REPOSITORY_FILE, self.max_file_bytes()?)? {
            return self.add_file(Origin::Repository, &yaml);
        }
        if base.entry(".diff-review.yaml")?.is_some() {
            let warning = format!(".diff-review.yaml is not read; rename it to {REPOSITORY_FILE}");
            self.warnings.push(warning);
        }
        Ok(())
    }

    fn add_file(&mut self, origin: Origin, yaml: &str) -> Result<()> {
        let file = origin.place_of("");
        for (written, value) in parse_file(&file, yaml)? {
            match keys::beyond_command_line().find(|key| key.is_spelled(&written)) {
                _ if value.is_null() => {}
                None => self.warnings.push(format!(
                    "{file} has an unknown setting, `{written}`, which is ignored"
                )),
                Some(key) if origin == Origin::Repository && key.scope != Scope::Shared => {
                    self.warnings.push(format!(
                        "{file} sets `{}`, which is ignored: only the user may set it",
                        key.name
                    ));
                }
                Some(key) => self.set(origin, key.name, value),
            }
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
            self.layers.values_mut().for_each(drop_provider_settings);
        }
        self.set_flag("model", model.into());
        Ok(())
    }

    fn chosen_provider(&self) -> Result<Option<&'static Backend>> {
        let model = self.get("model", values::text)?;
        Ok(model.as_deref().and_then(provider_named_by))
    }

    pub(super) fn max_file_bytes(&self) -> Result<usize> {
        let limit = self.get("max_file_bytes", values::bytes)?;
        Ok(limit.unwrap_or(1 << 20))
    }

    /// The sources that set `name`, strongest first.
    pub(super) fn origins(&self, name: &str) -> impl Iterator<Item = Origin> {
        let origins = self.layers.keys().copied();
        origins.filter(move |origin| self.raw(*origin, name).is_some())
    }

    /// The strongest source that sets `name`.
    pub fn origin(&self, name: &str) -> Option<Origin> {
        self.origins(name).next()
    }

    /// What the user file says, unless that was meant for another provider than the chosen one.
    pub fn saved(&self, name: &str) -> Option<&Value> {
        self.raw(Origin::User, name)
    }

    fn raw(&self, origin: Origin, name: &str) -> Option<&Value> {
        self.layers.get(&origin)?.get(name)
    }

    /// The value from the strongest source.
    pub(super) fn get<T>(&self, name: &str, read: impl Reader<T>) -> Result<Option<T>> {
        self.get_from(self.origin(name).unwrap_or(Origin::Flag), name, read)
    }

    pub(super) fn get_from<T>(
        &self,
        origin: Origin,
        name: &str,
        read: impl Reader<T>,
    ) -> Result<Option<T>> {
        debug_assert!(KEYS.iter().any(|key| key.name == name), "{name}");
        let Some(value) = self.raw(origin, name) else {
            return Ok(None);
        };
        read(value).map(Some).map_err(|expected| {
            let mut shown = text::shorten(&value.to_string(), 60).into_owned();
            if KEYS.iter().any(|key| key.name == name && key.is_private) {
                shown = "the value".into();
            }
            let place = origin.place_of(name);
            Error::new(format!("{shown} is not valid for `{name}` in {place}"))
                .hint(format!("Use {expected}."))
        })
    }
}

fn parse_file(file: &str, yaml: &str) -> Result<Layer> {
    let cause = match serde_yaml::from_str(yaml) {
        Ok(Value::Null) => return Ok(Layer::new()),
        Ok(Value::Object(entries)) => return Ok(entries),
        Ok(_) => "it is not a table of settings".to_owned(),
        // The cause may quote an API key.
        Err(cause) => secrets::mask(&cause.to_string()).into_owned(),
    };
    Err(Error::new(format!("{file} is not valid: {cause}"))
        .hint("Write one `key: value` a line, and quote a value that starts with * or !."))
}

fn drop_provider_settings(layer: &mut Layer) {
    for key in KEYS.iter().filter(|key| key.is_for_one_provider) {
        layer.remove(key.name);
    }
}
