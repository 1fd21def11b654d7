//! Decides which model each reviewer gets. Only the user ever picks a provider.

use std::sync::{Arc, Mutex, OnceLock};

use super::backend::{Backend, Detection};
use super::backends::{self, ANTHROPIC, CLAUDE_CLI, is_claude_name};
use super::claude_cli::{find_claude, users_gateway};
use super::connection::Model;
use super::id::ModelId;
use super::settings::ModelSettings;
use crate::error::{Error, Kind, Result};
use crate::system::parallel::lock;

const WAYS_TO_GET_A_MODEL: &str = "Set ANTHROPIC_API_KEY or OPENAI_API_KEY; or log in to the \
    `claude` CLI; or log in to `codex` and give --model codex-cli; \
    or run Ollama with a model; or install llama.cpp (`install.sh --local`); or give \
    --model chat/NAME and --base-url, with DIFF_REVIEW_API_KEY if that server needs a key. \
    `diff-review init` saves the choice.";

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
        for (backend, detection) in backends::detectable() {
            if detection.is_used_unasked
                && let Some((id, _)) = self.detect(backend, detection)
            {
                return self.without_bypass(id);
            }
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
        let has_key = found
            .backend
            .key_source(&self.settings.without_access())
            .is_some();
        if !has_key || self.settings.base_url.is_some() {
            return Ok(found);
        }
        let destination = Model::new(found.clone(), self.settings.clone()).destination()?;
        let Some(gateway) = users_gateway()?.filter(|it| !destination.starts_with(it)) else {
            return Ok(found);
        };
        if find_claude().is_some() {
            return usual_model(&CLAUDE_CLI, &self.settings);
        }
        let message = format!("Claude Code's settings name {gateway}, which {found} would bypass");
        let hint =
            "Choose with `diff-review init --model PROVIDER/NAME`, and --base-url for the gateway.";
        Err(Error::new(message).hint(hint).kind(Kind::NoAccess))
    }

    /// What this machine offers, each with what gave it away.
    pub fn available(&self) -> impl Iterator<Item = (ModelId, String)> {
        let candidates = backends::detectable().into_iter();
        candidates.filter_map(|(backend, detection)| self.detect(backend, detection))
    }

    fn detect(
        &self,
        backend: &'static Backend,
        detection: &Detection,
    ) -> Option<(ModelId, String)> {
        if self.settings.base_url.is_some() && !detection.allows_address {
            return None;
        }
        let evidence = (detection.evidence)()?;
        let id = usual_model(backend, &self.settings.without_access()).ok()?;
        Some((id, evidence))
    }

    fn parse(&self, written: &str) -> Result<ModelId> {
        let (prefix, name) = written.split_once('/').unwrap_or((written, ""));
        if let Some(backend) = backends::named(prefix) {
            if name.is_empty() {
                return usual_model(backend, &self.settings);
            }
            return Ok(ModelId::new(backend, name));
        }
        if name.is_empty() && is_claude_name(written) {
            return Ok(ModelId::new(self.backend_for_claude(), written));
        }
        let hint = format!("Write PROVIDER/NAME, with {}.", backends::listed_names());
        Err(Error::new(format!("the model `{written}` names no known provider")).hint(hint))
    }

    /// A bare Claude name means the API, unless only the `claude` program could serve it.
    fn backend_for_claude(&self) -> &'static Backend {
        let has_key = ANTHROPIC.key_source(&self.settings).is_some();
        let has_address = self.settings.base_url.is_some();
        if !has_key && !has_address && find_claude().is_some() {
            &CLAUDE_CLI
        } else {
            &ANTHROPIC
        }
    }

    /// With a warning when the definition's wish is not granted.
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
        if wanted == default {
            return true;
        }
        if !wanted.backend.is_open_to_definitions {
            return false;
        }
        if wanted.backend == default.backend {
            return true;
        }
        let mut listed = self.settings.providers.iter();
        listed.any(|name| backends::named(name) == Some(wanted.backend))
    }

    pub fn challenger(&self) -> Result<Option<Arc<Model>>> {
        self.named(&self.settings.challenge_model)
    }

    /// Only ever the user's choice, since it sends the code somewhere else.
    pub fn fallback(&self) -> Result<Option<Arc<Model>>> {
        self.named(&self.settings.fallback_model)
    }

    fn named(&self, written: &Option<String>) -> Result<Option<Arc<Model>>> {
        written
            .as_ref()
            .map(|it| self.get(self.parse(it)?))
            .transpose()
    }

    fn get(&self, id: ModelId) -> Result<Arc<Model>> {
        let is_addressed =
            id.backend.is_always_addressed || id.backend == self.default_id()?.backend;
        let mut in_use = lock(&self.in_use);
        if let Some(model) = in_use.iter().find(|model| model.id == id) {
            return Ok(model.clone());
        }
        let mut settings = if is_addressed {
            self.settings.clone()
        } else {
            self.settings.without_access()
        };
        // Nothing takes over from the fallback itself.
        settings
            .fallback_model
            .take_if(|written| self.parse(written).is_ok_and(|it| it == id));
        let model = Arc::new(Model::new(id, settings));
        in_use.push(model.clone());
        Ok(model)
    }
}

fn usual_model(backend: &'static Backend, settings: &ModelSettings) -> Result<ModelId> {
    let name = (backend.usual_model)(settings)?;
    Ok(ModelId::new(backend, &name))
}

/// The model that a definition's `model:` names, if it names one.
fn parse_wish(wish: &str, default: &ModelId) -> Option<ModelId> {
    if let Some((provider, name)) = wish.split_once('/') {
        if name.is_empty() {
            return None;
        }
        return Some(ModelId::new(backends::named(provider)?, name));
    }
    if !is_claude_name(wish) {
        return None;
    }
    if default.backend == &CLAUDE_CLI {
        Some(ModelId::new(&CLAUDE_CLI, wish))
    } else {
        Some(ModelId::new(&ANTHROPIC, wish))
    }
}
