//! What describes a back end. The descriptions themselves are in `backends`.

use super::conversation::{Limits, Provider};
use super::endpoint::Endpoint;
use super::meter::Meter;
use super::prices::Price;
use super::settings::ModelSettings;
use crate::error::Result;
use crate::text::fold;

pub struct Backend {
    /// The `PROVIDER` of `PROVIDER/NAME`.
    pub name: &'static str,
    /// Short model names that the back end does not know itself, each with the full name.
    pub aliases: &'static [(&'static str, &'static str)],
    /// The model to use when only the provider is named.
    pub usual_model: fn(&ModelSettings) -> Result<String>,
    /// Assumed until the user or the server says otherwise.
    pub context_tokens: usize,
    pub output_tokens: usize,
    /// The list price of a model, by its full name.
    pub price: fn(&str) -> Option<Price>,
    pub route: Route,
    /// `None` for a back end that nothing on the machine gives away.
    pub detection: Option<Detection>,
    /// The user's address, key and headers apply even when the default model is another provider's.
    pub is_always_addressed: bool,
    /// A reviewer's definition may name one of its models.
    pub is_open_to_definitions: bool,
    pub connect: fn(Target, &Meter) -> Result<Box<dyn Provider>>,
}

/// Where the code under review goes.
pub enum Route {
    Http(&'static Endpoint),
    /// To a program that we start. `destination` describes it for people.
    Program {
        destination: fn() -> Result<String>,
    },
}

/// How a back end is found on this machine.
pub struct Detection {
    /// The lowest is tried first.
    pub order: u8,
    /// An address usually says that some other server is meant.
    pub allows_address: bool,
    /// Otherwise `init` lists it, but it is used only when it is named.
    pub is_used_unasked: bool,
    /// What gives the back end away, for people.
    pub evidence: fn() -> Option<String>,
}

/// The model to connect to.
pub struct Target<'a> {
    pub name: &'a str,
    pub settings: &'a ModelSettings,
    pub assumed_limits: Limits,
    pub price: Option<Price>,
}

impl Backend {
    /// The full name, if `name` is an alias.
    pub fn expand_alias(&self, name: &str) -> Option<&'static str> {
        let name = fold(name);
        let (_, full_name) = self.aliases.iter().find(|(alias, _)| *alias == name)?;
        Some(full_name)
    }

    /// The name of the variable or setting that the key would come from.
    pub fn key_source(&self, settings: &ModelSettings) -> Option<&'static str> {
        match self.route {
            Route::Http(endpoint) => endpoint.key_source(settings),
            Route::Program { .. } => None,
        }
    }
}

impl PartialEq for Backend {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Backend {}
