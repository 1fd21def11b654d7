//! `ollama`: Ollama's own API.

use crate::error::{Error, Result};
use crate::model::backend::{Backend, Detection, Route, Target};
use crate::model::conversation::Provider;
use crate::model::endpoint::{self, Endpoint};
use crate::model::meter::Meter;
use crate::model::ollama::{Ollama, best_model};
use crate::model::prices::Price;
use crate::model::settings::ModelSettings;
use crate::model::wire::HttpProvider;
use crate::system::environment::env_text;

const NAME: &str = "ollama";

pub static OLLAMA: Backend = Backend {
    name: NAME,
    aliases: &[],
    usual_model,
    context_tokens: 32_768,
    output_tokens: 8192,
    price: |_| Some(Price::FREE),
    route: Route::Http(&ENDPOINT),
    detection: Some(Detection {
        order: 4,
        allows_address: false,
        is_used_unasked: true,
        // Detection goes on to `usual_model`, which fails unless this is true.
        evidence: || Some("Ollama lists it".to_owned()),
    }),
    is_always_addressed: false,
    is_open_to_definitions: true,
    connect,
};

static ENDPOINT: Endpoint = Endpoint {
    provider: NAME,
    usual_address: || Ok(ollama_host()),
    prefix: without_api_folder,
    path: "/api/chat",
    headers: &[],
    key_variables: &[],
    key_header: |key, _| endpoint::bearer(key),
    may_run_locally: true,
    headers_variable: None,
};

fn usual_model(settings: &ModelSettings) -> Result<String> {
    let transport = ENDPOINT.transport(settings)?;
    best_model(&transport).ok_or_else(|| {
        Error::new("Ollama is not running, or lists no model")
            .hint("Start it, and `ollama pull` one.")
    })
}

/// As Ollama reads it: plain HTTP and its own port, unless the variable says otherwise.
fn ollama_host() -> String {
    let host = env_text("OLLAMA_HOST").unwrap_or_else(|| "127.0.0.1".into());
    // The variable also tells Ollama where to listen, and Windows cannot dial "everywhere".
    let host = match host
        .rsplit("//")
        .next()
        .unwrap_or_default()
        .starts_with("0.0.0.0")
    {
        true => host.replacen("0.0.0.0", "127.0.0.1", 1),
        false => host,
    };
    if host.contains("://") {
        host
    } else if host.starts_with(':') {
        format!("http://127.0.0.1{host}")
    } else if host.contains(':') {
        format!("http://{host}")
    } else {
        format!("http://{host}:11434")
    }
}

fn without_api_folder(path: &str) -> String {
    let path = path.trim_end_matches("/v1");
    path.trim_end_matches("/api").to_owned()
}

fn connect(target: Target, _: &Meter) -> Result<Box<dyn Provider>> {
    let transport = ENDPOINT.transport(target.settings)?;
    let wire = Ollama::new(target.name, &transport, target.settings);
    Ok(Box::new(HttpProvider::new(wire, transport, &target)))
}
