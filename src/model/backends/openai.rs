//! `openai`: the Responses API.

use crate::error::Result;
use crate::model::backend::{Backend, Detection, Route, Target};
use crate::model::conversation::Provider;
use crate::model::endpoint::{self, Endpoint};
use crate::model::meter::Meter;
use crate::model::openai::OpenAi;
use crate::model::prices::{LongContext, Price};
use crate::model::wire::HttpProvider;
use crate::system::environment::env_text;

const NAME: &str = "openai";

pub static OPENAI: Backend = Backend {
    name: NAME,
    aliases: &[],
    usual_model: |_| Ok("gpt-6.2-sol".to_owned()),
    context_tokens: 400_000,
    output_tokens: 64_000,
    price,
    route: Route::Http(&ENDPOINT),
    detection: Some(Detection {
        order: 2,
        allows_address: true,
        is_used_unasked: true,
        evidence: || ENDPOINT.key_evidence(),
    }),
    is_always_addressed: false,
    is_open_to_definitions: true,
    connect,
};

static ENDPOINT: Endpoint = Endpoint {
    provider: NAME,
    usual_address,
    prefix: endpoint::with_version,
    path: "/responses",
    headers: &[],
    key_variables: &["OPENAI_API_KEY"],
    key_header: |key, _| endpoint::bearer(key),
    may_run_locally: false,
    headers_variable: None,
};

fn price(model: &str) -> Option<Price> {
    let price = match model {
        "gpt-6.2-sol" => Price::new(2.0, 10.0)
            .with_cache(0.1)
            .with_long_context(LongContext {
                above_tokens: 272_000,
                input_factor: 2.0,
                output_factor: 1.5,
            }),
        "gpt-6.1-terra" => Price::new(1.0, 5.0),
        "gpt-6-luna" => Price::new(0.1, 0.5),
        _ => return None,
    };
    Some(price)
}

fn usual_address() -> Result<String> {
    Ok(env_text("OPENAI_BASE_URL").unwrap_or_else(|| "https://api.openai.com".into()))
}

fn connect(target: Target, _: &Meter) -> Result<Box<dyn Provider>> {
    let wire = OpenAi {
        model: target.name.to_owned(),
        limits: target.assumed_limits,
    };
    let transport = ENDPOINT.transport(target.settings)?;
    Ok(Box::new(HttpProvider::new(wire, transport, &target)))
}
