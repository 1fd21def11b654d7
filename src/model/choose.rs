//! Decides which model each reviewer gets. Only the user ever picks a provider.

use std::sync::{Arc, Mutex, OnceLock};

use super::backend::{self, ANTHROPIC, Backend, CLAUDE_CLI, ModelId, Route, is_claude_name};
use super::claude;
use super::connection::Model;
use super::settings::ModelSettings;
use crate::error::{Error, Kind, Result};
use crate::system::parallel::lock;

const WAYS_TO_GET_A_MODEL: &str = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY; or log in to the \
    `claude` CLI; or log in to `codex` and give --model codex-cli; \
    or run Ollama with a model; or install llama.cpp (`install.sh --local`); or give \
    --model chat/NAME and --base-url, with DIFF_REVIEW_API_KEY if that server needs a key. \
    `diff-review init` saves the choice.";

/// The models of one run. Each is made once, and shared.
pub struct Models {
    settings: ModelSettings,
    default: OnceLock<Result<ModelId>>,
    in_use: Mutex<Vec<Arc<Model>>>,
}

impl Models {
    pub fn new(settings: &ModelSettings) -> Self {
        Self {
            settings: settings.clone(),
            default: OnceLock::new(),
            in_use: Mutex::default(),
        }
    }

    pub fn default(&self) -> Result<Arc<Model>> {
        self.get(self.default_id()?)
    }

    fn default_id(&self) -> Result<ModelId> {
        self.default.get_or_init(|| self.choose_default()).clone()
    }

    fn choose_default(&self) -> Result<ModelId> {
        if let Some(written) = &self.settings.model {
            return self.parse(written);
        }
        // Having installed `codex` is not yet a wish to send it every push.
        let mut candidates = backend::ALL.iter().filter(|it| it.route != Route::Codex);
        if let Some((id, _)) = candidates.find_map(|it| it.detect(&self.settings)) {
            return self.without_bypass(id);
        }
        if self.settings.base_url.is_some() {
            return Err(Error::new("an address is set, but no model")
                .hint("Name one, as in --model chat/NAME."));
        }
        Err(Error::new("found no model to review with")
            .kind(Kind::NoAccess)
            .hint(WAYS_TO_GET_A_MODEL))
    }

    /// A key that was merely found must not take the code around a company's gateway.
    fn without_bypass(&self, found: ModelId) -> Result<ModelId> {
        let found_key = found.backend.key_source(&self.settings.without_access());
        if found_key.is_none() || self.settings.base_url.is_some() {
            return Ok(found);
        }
        let destination = Model::new(found.clone(), self.settings.clone()).destination()?;
        let Some(gateway) = claude::gateway()?.filter(|it| !destination.starts_with(it)) else {
            return Ok(found);
        };
        if claude::find().is_some() {
            return CLAUDE_CLI.usual_model(&self.settings);
        }
        let message = format!("Claude Code's settings name {gateway}, which {found} would bypass");
        let hint =
            "Choose with `diff-review init --model PROVIDER/NAME`, and --base-url for the gateway.";
        Err(Error::new(message).hint(hint).kind(Kind::NoAccess))
    }

    /// The models that this machine offers, each with a phrase that says how it was found.
    pub fn available(&self) -> impl Iterator<Item = (ModelId, String)> {
        backend::ALL
            .iter()
            .filter_map(|it| it.detect(&self.settings))
    }

    fn parse(&self, written: &str) -> Result<ModelId> {
        let (prefix, name) = written.split_once('/').unwrap_or((written, ""));
        match Backend::named(prefix) {
            Some(backend) if name.is_empty() => backend.usual_model(&self.settings),
            Some(backend) => Ok(ModelId::new(*backend, name)),
            None if name.is_empty() && is_claude_name(written) => {
                Ok(ModelId::new(self.backend_for_claude(), written))
            }
            None => {
                let hint = "Write PROVIDER/NAME, with anthropic, openai, chat, ollama, \
                    claude-cli, codex-cli or local.";
                Err(Error::new(format!("the model `{written}` names no known provider")).hint(hint))
            }
        }
    }

    /// A bare Claude name means the API, unless only the `claude` program could serve it.
    fn backend_for_claude(&self) -> Backend {
        let has_key = ANTHROPIC.key_source(&self.settings).is_some();
        if !has_key && self.settings.base_url.is_none() && claude::find().is_some() {
            return CLAUDE_CLI;
        }
        ANTHROPIC
    }

    /// `wish` is the definition's `model:`. If it is not granted, a warning says so.
    pub fn for_reviewer(
        &self,
        reviewer: &str,
        wish: Option<&str>,
    ) -> Result<(Arc<Model>, Option<String>)> {
        let default = self.default_id()?;
        let Some(wish) = wish.filter(|_| !self.settings.is_named_for_this_run) else {
            return Ok((self.get(default)?, None));
        };
        if let Some(wanted) = parse_wish(wish, &default)
            && self.may_grant(&wanted, &default)
        {
            return Ok((self.get(wanted)?, None));
        }
        let warning = format!(
            "{reviewer} asks for the model `{wish}`, outside the provider that you chose; using {default}"
        );
        Ok((self.get(default)?, Some(warning)))
    }

    fn may_grant(&self, wanted: &ModelId, default: &ModelId) -> bool {
        // A local model's name is a download or a path, which is not a repository's to choose.
        if wanted.backend.route == Route::Local {
            return wanted == default;
        }
        let is_wanted = |name: &String| Backend::named(name) == Some(&wanted.backend);
        wanted.backend == default.backend || self.settings.providers.iter().any(is_wanted)
    }

    pub fn challenger(&self) -> Result<Option<Arc<Model>>> {
        self.named(&self.settings.challenge_model)
    }

    /// Only ever the user's choice, since it sends the code somewhere else.
    pub fn fallback(&self) -> Result<Option<Arc<Model>>> {
        self.named(&self.settings.fallback_model)
    }

    fn named(&self, written: &Option<String>) -> Result<Option<Arc<Model>>> {
        let model = written.as_ref().map(|it| self.get(self.parse(it)?));
        model.transpose()
    }

    fn get(&self, id: ModelId) -> Result<Arc<Model>> {
        let has_access = id.backend.is_always_addressed || id.backend == self.default_id()?.backend;
        let mut in_use = lock(&self.in_use);
        if let Some(model) = in_use.iter().find(|model| model.id == id) {
            return Ok(model.clone());
        }
        let mut settings = self.settings.clone();
        if !has_access {
            settings = settings.without_access();
        }
        // Nothing takes over from the fallback itself.
        let is_this_model = |written: &mut String| self.parse(written).is_ok_and(|it| it == id);
        settings.fallback_model.take_if(is_this_model);
        let model = Arc::new(Model::new(id, settings));
        in_use.push(model.clone());
        Ok(model)
    }
}

/// The model that a definition's `model:` names, if it names one.
fn parse_wish(wish: &str, default: &ModelId) -> Option<ModelId> {
    let (backend, name) = match wish.split_once('/') {
        Some((provider, name)) => (*Backend::named(provider)?, name),
        None if !is_claude_name(wish) => return None,
        None if default.backend == CLAUDE_CLI => (CLAUDE_CLI, wish),
        None => (ANTHROPIC, wish),
    };
    (!name.is_empty()).then(|| ModelId::new(backend, name))
}
