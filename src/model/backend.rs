//! The back ends: their names, usual models, limits and prices, and how each is found.

use std::fmt;

use super::api::endpoint::Api;
use super::api::ollama;
use super::prices::Price;
use super::settings::ModelSettings;
use super::{claude, codex, local};
use crate::error::{Error, Result};
use crate::text::fold;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Backend {
    /// The `PROVIDER` of `PROVIDER/NAME`.
    pub(super) name: &'static str,
    pub(super) route: Route,
    /// The tokens of a context and of a reply, until the user or the server says otherwise.
    pub(super) usual_limits: (usize, usize),
    /// The user's address, key and headers apply even when the default model is another provider's.
    pub is_always_addressed: bool,
}

/// How a back end is reached.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    Api(Api),
    Claude,
    Codex,
    /// A llama.cpp server that we start.
    Local,
}

const HOSTED: (usize, usize) = (400_000, 64_000);
const SUBSCRIPTION: (usize, usize) = (200_000, 32_000);
/// What a laptop can hold beside the weights.
const LAPTOP: (usize, usize) = (32_768, 8192);

pub const ANTHROPIC: Backend = Backend::new("anthropic", Route::Api(Api::Anthropic), HOSTED);
pub const CLAUDE_CLI: Backend = Backend::new("claude-cli", Route::Claude, SUBSCRIPTION);

/// In the order in which they are tried when no model is named.
pub static ALL: [Backend; 7] = [
    ANTHROPIC,
    Backend::new("openai", Route::Api(Api::OpenAi), HOSTED),
    Backend::new("chat", Route::Api(Api::Chat), (128_000, 8192)),
    CLAUDE_CLI,
    Backend::new("ollama", Route::Api(Api::Ollama), LAPTOP),
    Backend::new("local", Route::Local, LAPTOP),
    Backend::new("codex-cli", Route::Codex, SUBSCRIPTION),
];

impl Backend {
    const fn new(name: &'static str, route: Route, usual_limits: (usize, usize)) -> Self {
        Self {
            name,
            route,
            usual_limits,
            is_always_addressed: matches!(route, Route::Api(Api::Chat)),
        }
    }

    pub(super) fn named(name: &str) -> Option<&'static Self> {
        ALL.iter().find(|it| fold(it.name) == fold(name))
    }

    /// The model to use when only the provider is named.
    pub(super) fn usual_model(self, settings: &ModelSettings) -> Result<ModelId> {
        let name = match self.route {
            Route::Api(Api::Anthropic) | Route::Claude => "sonnet",
            Route::Api(Api::OpenAi) | Route::Codex => "gpt-6.2-sol",
            Route::Api(Api::Ollama) => &ollama::best_model(settings)?,
            Route::Local => local::usual_model(),
            Route::Api(Api::Chat) => {
                let error = Error::new("`chat` needs a model's name");
                return Err(error.hint("Write --model chat/NAME."));
            }
        };
        Ok(ModelId::new(self, name))
    }

    pub(super) fn list_price(self, model: &str) -> Option<Price> {
        match self.route {
            Route::Api(Api::Anthropic) => Price::of_anthropic(model),
            Route::Api(Api::OpenAi) => Price::of_openai(model),
            Route::Api(Api::Ollama) | Route::Local => Some(Price::new(0.0, 0.0)),
            // `claude` reports each run's cost itself, and a subscription has no price per token.
            Route::Api(Api::Chat) | Route::Claude | Route::Codex => None,
        }
    }

    /// The name of the variable or setting that the key would come from.
    pub(super) fn key_source(self, settings: &ModelSettings) -> Option<&'static str> {
        match self.route {
            Route::Api(api) => api.key_source(settings),
            _ => None,
        }
    }

    /// The usual model if this machine offers the back end, with a phrase that says why we think so.
    pub(super) fn detect(self, settings: &ModelSettings) -> Option<(ModelId, String)> {
        let evidence = match self.route {
            Route::Api(api) if api != Api::Ollama => &format!("{} is set", api.key_variable()?),
            Route::Codex => codex::find()
                .map(|_| "`codex` is on the PATH, and is used only when you name it")?,
            // An address says that some other server is meant.
            _ if settings.base_url.is_some() => return None,
            Route::Claude => claude::find().map(|_| "`claude` is on the PATH")?,
            Route::Local => local::find_server().map(|_| "`llama-server` is installed")?,
            // `usual_model` fails unless this is true.
            Route::Api(_) => "Ollama lists it",
        };
        let id = self.usual_model(&settings.without_access()).ok()?;
        Some((id, evidence.to_owned()))
    }
}

/// The provider that a written model belongs to. A bare Claude name counts as `anthropic`.
pub fn provider_named_by(written: &str) -> Option<&'static Backend> {
    let (prefix, name) = written.split_once('/').unwrap_or((written, ""));
    let is_bare_claude = name.is_empty() && is_claude_name(written);
    Backend::named(prefix).or(is_bare_claude.then_some(&ANTHROPIC))
}

pub fn is_claude_name(name: &str) -> bool {
    name.starts_with("claude-") || expand_claude_alias(name).is_some()
}

fn expand_claude_alias(name: &str) -> Option<&'static str> {
    match fold(name).as_str() {
        "sonnet" => Some("claude-sonnet-5-6"),
        "opus" => Some("claude-opus-5-6"),
        "haiku" => Some("claude-haiku-5-5"),
        "fable" => Some("claude-fable-5-2"),
        _ => None,
    }
}

/// A back end, and a model's name there.
#[derive(Clone, PartialEq, Eq)]
pub struct ModelId {
    pub(super) backend: Backend,
    pub(super) name: String,
}

impl ModelId {
    pub(super) fn new(backend: Backend, name: &str) -> Self {
        // The `claude` program expands the aliases itself.
        let full_name = expand_claude_alias(name).filter(|_| backend == ANTHROPIC);
        let name = full_name.unwrap_or(name).to_owned();
        Self { backend, name }
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.backend.name, self.name)
    }
}
