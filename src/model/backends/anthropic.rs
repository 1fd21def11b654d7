//! `anthropic`: the Messages API.

use crate::error::Result;
use crate::model::anthropic::Anthropic;
use crate::model::backend::{Backend, Detection, Route, Target};
use crate::model::conversation::Provider;
use crate::model::endpoint::{self, Endpoint, Header};
use crate::model::meter::Meter;
use crate::model::prices::{LongContext, Price};
use crate::model::wire::HttpProvider;
use crate::system::environment::env_text;

const NAME: &str = "anthropic";
const TOKEN_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";

pub static ANTHROPIC: Backend = Backend {
    name: NAME,
    aliases: &[
        ("sonnet", "claude-sonnet-5-6"),
        ("opus", "claude-opus-5-6"),
        ("haiku", "claude-haiku-5-5"),
        ("fable", "claude-fable-5-2"),
    ],
    usual_model: |_| Ok("sonnet".to_owned()),
    context_tokens: 400_000,
    output_tokens: 64_000,
    price,
    route: Route::Http(&ENDPOINT),
    detection: Some(Detection {
        order: 1,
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
    prefix: |path| format!("{}/v1", path.trim_end_matches("/v1")),
    path: "/messages",
    headers: &[("anthropic-version", "2023-06-01")],
    key_variables: &["ANTHROPIC_API_KEY", TOKEN_VARIABLE],
    key_header,
    may_run_locally: false,
    headers_variable: Some("ANTHROPIC_CUSTOM_HEADERS"),
};

pub fn is_claude_name(name: &str) -> bool {
    name.starts_with("claude-") || ANTHROPIC.expand_alias(name).is_some()
}

fn price(model: &str) -> Option<Price> {
    let price = match model {
        "claude-opus-5-6" => Price::new(4.0, 20.0).with_cache(0.2),
        "claude-sonnet-5-6" => Price::new(2.0, 10.0).with_cache(0.1),
        "claude-fable-5-2" => Price::new(8.0, 40.0).with_cache(0.2),
        "claude-haiku-5-5" => {
            Price::new(0.1, 0.5)
                .with_cache(0.01)
                .with_long_context(LongContext {
                    above_tokens: 100_000,
                    input_factor: 5.0,
                    output_factor: 5.0,
                })
        }
        _ => return None,
    };
    Some(price)
}

fn usual_address() -> Result<String> {
    Ok(env_text("ANTHROPIC_BASE_URL").unwrap_or_else(|| "https://api.anthropic.com".into()))
}

fn key_header(key: &str, source: &str) -> Header {
    if source == TOKEN_VARIABLE {
        endpoint::bearer(key)
    } else {
        ("x-api-key".to_owned(), key.to_owned())
    }
}

fn connect(target: Target, _: &Meter) -> Result<Box<dyn Provider>> {
    let wire = Anthropic {
        model: target.name.to_owned(),
        limits: target.assumed_limits,
    };
    let transport = ENDPOINT.transport(target.settings)?;
    Ok(Box::new(HttpProvider::new(wire, transport, &target)))
}
