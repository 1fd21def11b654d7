//! `chat`: any server that speaks Chat Completions, at the user's address.

use crate::error::{Error, Result};
use crate::model::backend::{Backend, Route, Target};
use crate::model::chat::Chat;
use crate::model::conversation::Provider;
use crate::model::endpoint::{self, Endpoint};
use crate::model::meter::Meter;
use crate::model::settings::ModelSettings;
use crate::model::wire::HttpProvider;

const NAME: &str = "chat";

pub static CHAT: Backend = Backend {
    name: NAME,
    aliases: &[],
    usual_model,
    context_tokens: 128_000,
    output_tokens: 8192,
    price: |_| None,
    route: Route::Http(&ENDPOINT),
    detection: None,
    is_always_addressed: true,
    is_open_to_definitions: true,
    connect,
};

pub static ENDPOINT: Endpoint = Endpoint {
    provider: NAME,
    usual_address,
    prefix: endpoint::with_version,
    path: "/chat/completions",
    headers: &[],
    key_variables: &[],
    key_header: |key, _| endpoint::bearer(key),
    may_run_locally: true,
    headers_variable: None,
};

fn usual_model(_: &ModelSettings) -> Result<String> {
    Err(Error::new("`chat` needs a model's name").hint("Write --model chat/NAME."))
}

fn usual_address() -> Result<String> {
    Err(Error::new("the `chat` provider needs an address")
        .hint("Give one with --base-url, as in http://127.0.0.1:8080/v1."))
}

fn connect(target: Target, _: &Meter) -> Result<Box<dyn Provider>> {
    let transport = ENDPOINT.transport(target.settings)?;
    let wire = Chat::new(target.name, &transport, target.settings);
    Ok(Box::new(HttpProvider::new(wire, transport, &target)))
}
