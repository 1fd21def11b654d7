//! A named model, connected only when it is first needed, so that a replay needs no key.

use std::sync::OnceLock;

use super::backend::{ModelId, Route};
use super::conversation::{Conversation, Limits, Provider, Setup, Target};
use super::meter::Meter;
use super::prices::Price;
use super::settings::ModelSettings;
use super::{api, claude, codex, local};
use crate::domain::Effort;
use crate::error::{Error, Kind, Result};
use crate::system::http;

pub struct Model {
    pub id: ModelId,
    settings: ModelSettings,
    /// Cached, because finding a program's destination reads its settings files.
    destination: OnceLock<Result<String>>,
    connected: OnceLock<Result<Connected>>,
}

struct Connected {
    provider: Box<dyn Provider>,
    limits: Limits,
}

impl Model {
    pub(super) fn new(id: ModelId, settings: ModelSettings) -> Self {
        Self {
            id,
            settings,
            destination: OnceLock::new(),
            connected: OnceLock::new(),
        }
    }

    /// The user's table first, by `PROVIDER/NAME` or by name, and then the list price.
    pub fn price(&self) -> Option<Price> {
        let table = &self.settings.prices;
        let own = table.get(&self.id.to_string()).or(table.get(&self.id.name));
        own.copied().or(self.id.backend.list_price(&self.id.name))
    }

    /// Where the code goes, for people.
    pub fn destination(&self) -> Result<String> {
        let find = || match self.id.backend.route {
            Route::Api(api) => Ok(http::shown(&api.url(&self.settings)?)),
            Route::Claude => claude::destination(),
            Route::Codex => codex::destination(),
            Route::Local => Ok("a llama-server started on this machine".to_owned()),
        };
        self.destination.get_or_init(find).clone()
    }

    /// The name of the variable or setting that the key comes from.
    pub fn key_source(&self) -> Option<&'static str> {
        self.id.backend.key_source(&self.settings)
    }

    /// `wish` is a definition's `effort:`. It beats the user file, but not a flag or a variable.
    pub fn effort(&self, wish: Option<Effort>) -> Option<Effort> {
        if self.settings.is_effort_for_this_run {
            return self.settings.effort;
        }
        wish.or(self.settings.effort)
    }

    /// What the user has set that shapes this model's answers. Empty if there is nothing.
    pub fn tuning(&self, wish: Option<Effort>) -> Vec<String> {
        let mut tuning = Vec::new();
        if let Some(effort) = self.effort(wish) {
            tuning.push(effort.name().to_owned());
        }
        if !self.settings.extra_body.is_empty() {
            tuning.push(serde_json::json!(self.settings.extra_body).to_string());
        }
        tuning
    }

    /// The limits as far as they are known without asking the server.
    pub fn assumed_limits(&self) -> Limits {
        let (usual_context, usual_output) = self.id.backend.usual_limits;
        let context = self.settings.context_tokens.unwrap_or(usual_context);
        Limits::within(context, usual_output, &self.settings)
    }

    pub fn limits(&self, meter: &Meter) -> Result<Limits> {
        Ok(self.connected(meter)?.limits)
    }

    pub fn converse<'a>(
        &'a self,
        setup: Setup,
        meter: &'a Meter<'a>,
    ) -> Result<Box<dyn Conversation + 'a>> {
        Ok(self.connected(meter)?.provider.converse(setup, meter))
    }

    fn connected(&self, meter: &Meter) -> Result<&Connected> {
        let connected = self.connected.get_or_init(|| self.connect(meter));
        connected.as_ref().map_err(Error::clone)
    }

    fn connect(&self, meter: &Meter) -> Result<Connected> {
        let target = &mut Target {
            name: &self.id.name,
            settings: &self.settings,
            limits: self.assumed_limits(),
            price: self.price(),
        };
        let provider = match self.id.backend.route {
            Route::Api(api) => api::connect(api, target),
            Route::Claude => claude::connect(target, meter),
            Route::Codex => codex::connect(target, meter),
            Route::Local => local::connect(target, meter),
        };
        let provider = provider.map_err(|error| match error.kind {
            // Every other request would fail to connect in the same way.
            Kind::Other => error.kind(Kind::Final),
            _ => error,
        })?;
        let limits = target.limits;
        Ok(Connected { provider, limits })
    }
}
