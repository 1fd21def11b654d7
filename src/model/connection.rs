//! A named model, connected only when it is first needed, so that a replay needs no key.

use std::sync::OnceLock;

use super::backend::{Route, Target};
use super::conversation::{Conversation, Limits, Provider, Setup};
use super::id::ModelId;
use super::meter::Meter;
use super::prices::Price;
use super::settings::ModelSettings;
use crate::domain::Effort;
use crate::error::{Error, Kind, Result};
use crate::system::http;

pub struct Model {
    pub id: ModelId,
    settings: ModelSettings,
    /// Every context asks for it, and a program's is read from that program's settings files.
    destination: OnceLock<Result<String>>,
    provider: OnceLock<Result<Box<dyn Provider>>>,
}

impl Model {
    pub(super) fn new(id: ModelId, settings: ModelSettings) -> Self {
        Self {
            id,
            settings,
            destination: OnceLock::new(),
            provider: OnceLock::new(),
        }
    }

    /// The user's table first, by `PROVIDER/NAME` or by name.
    pub fn price(&self) -> Option<Price> {
        let table = &self.settings.prices;
        let own = table.get(&self.id.to_string()).or(table.get(&self.id.name));
        match own {
            Some(price) => Some(*price),
            None => (self.id.backend.price)(&self.id.name),
        }
    }

    /// Where the code goes, for people.
    pub fn destination(&self) -> Result<String> {
        self.destination
            .get_or_init(|| self.find_destination())
            .clone()
    }

    fn find_destination(&self) -> Result<String> {
        match self.id.backend.route {
            Route::Http(endpoint) => Ok(http::shown(&endpoint.url(&self.settings)?)),
            Route::Program { destination } => destination(),
        }
    }

    /// The name of the variable or setting that the key comes from.
    pub fn key_source(&self) -> Option<&'static str> {
        self.id.backend.key_source(&self.settings)
    }

    /// `wish` is a definition's. Like its `model:`, it beats the user file and nothing stronger.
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

    /// Without asking the server.
    pub fn assumed_limits(&self) -> Limits {
        let backend = self.id.backend;
        let context_tokens = self
            .settings
            .context_tokens
            .unwrap_or(backend.context_tokens);
        Limits::within(context_tokens, backend.output_tokens, &self.settings)
    }

    pub fn limits(&self, meter: &Meter) -> Result<Limits> {
        Ok(self.provider(meter)?.limits())
    }

    pub fn converse<'a>(
        &'a self,
        setup: Setup,
        meter: &'a Meter<'a>,
    ) -> Result<Box<dyn Conversation + 'a>> {
        Ok(self.provider(meter)?.converse(setup, meter))
    }

    fn provider(&self, meter: &Meter) -> Result<&dyn Provider> {
        let connected = self.provider.get_or_init(|| self.connect(meter));
        connected.as_deref().map_err(Error::clone)
    }

    fn connect(&self, meter: &Meter) -> Result<Box<dyn Provider>> {
        let target = Target {
            name: &self.id.name,
            settings: &self.settings,
            assumed_limits: self.assumed_limits(),
            price: self.price(),
        };
        (self.id.backend.connect)(target, meter).map_err(as_final)
    }
}

/// A failure to connect would be the same for every other request.
fn as_final(error: Error) -> Error {
    if error.kind == Kind::Other {
        error.kind(Kind::Final)
    } else {
        error
    }
}
