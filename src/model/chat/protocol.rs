//! Requests and answers.

use std::num::NonZeroUsize;

use serde::Deserialize;
use serde_json::{Value, json};

use super::cache::{self, Markers};
use super::messages::{function, items, messages};
use super::{fallbacks, stream};
use crate::model::conversation::{Limits, Reply, Turn};
use crate::model::echo::{self, Arguments, Calls};
use crate::model::failure::{self, Failure};
use crate::model::fallback::{self, Fallback};
use crate::model::settings::ModelSettings;
use crate::model::tokens::Tokens;
use crate::model::transport::Transport;
use crate::model::wire::{Request, Wire, parse_json_or_stream};
use crate::model::{action_schema, ending};
use crate::text::loose::{self, or_default};

pub struct Chat {
    model: String,
    limits: Limits,
    /// Servers differ in what cap they accept, so none is sent until something is known.
    output_cap_field: Option<&'static str>,
    markers: Option<Markers>,
}

/// llama.cpp's answer to `/props`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Properties {
    #[serde(deserialize_with = "or_default")]
    default_generation_settings: GenerationSettings,
    #[serde(deserialize_with = "or_default")]
    chat_template_caps: TemplateCapabilities,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GenerationSettings {
    #[serde(deserialize_with = "or_default")]
    n_ctx: Option<NonZeroUsize>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct TemplateCapabilities {
    #[serde(deserialize_with = "or_default")]
    supports_tools: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(deserialize_with = "or_default")]
    prompt_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    prompt_tokens_details: PromptDetails,
    #[serde(deserialize_with = "or_default")]
    prompt_cache_hit_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_read_input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_creation_input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    completion_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PromptDetails {
    #[serde(deserialize_with = "or_default")]
    cached_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_write_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice {
    message: Value,
    #[serde(deserialize_with = "or_default")]
    finish_reason: Option<String>,
    error: Value,
}

impl Chat {
    pub fn new(model: &str, transport: &Transport, settings: &ModelSettings) -> Self {
        let properties = properties(transport);
        let served = properties.default_generation_settings.n_ctx;
        let context = settings.context_tokens.or(served.map(NonZeroUsize::get));
        let mut limits = Limits::within(context.unwrap_or(128_000), 8192, settings);
        limits.has_native_tools = properties.chat_template_caps.supports_tools.unwrap_or(true);
        let host = transport.url.host_str().unwrap_or_default();
        let output_cap_field = if context.is_none() && settings.max_output_tokens.is_none() {
            None
        } else if host.ends_with(".openai.com") || host.ends_with(".azure.com") {
            Some("max_completion_tokens")
        } else {
            Some("max_tokens")
        };
        Self {
            model: model.to_owned(),
            limits,
            output_cap_field,
            markers: Markers::for_model(model, transport.url.as_str()),
        }
    }

    /// `length` is also said when the context ends before the output cap does.
    fn has_filled_context(&self, tokens: Tokens) -> bool {
        let Limits {
            context_tokens,
            output_tokens,
            ..
        } = self.limits;
        // llama.cpp stops one token short.
        let used = tokens.input.saturating_add(tokens.output).saturating_add(1);
        self.output_cap_field.is_some()
            && tokens.output < output_tokens as u64
            && used >= context_tokens as u64
    }
}

/// llama.cpp drops `tools` without a word when the model's template has none; only `/props` tells.
fn properties(transport: &Transport) -> Properties {
    let url = transport.sibling("/v1/chat/completions", "/props");
    if url == transport.url {
        return Properties::default();
    }
    loose::typed(&transport.probe(url, None).unwrap_or_default())
}

impl Wire for Chat {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn items(&self, turn: &Turn) -> Vec<Value> {
        if self.markers.is_some() && turn.shares_prefix {
            return vec![cache::shared_opening(&turn.texts)];
        }
        items(
            turn,
            |result| json!({"role": "tool", "tool_call_id": result.id, "content": result.text()}),
        )
    }

    fn body(&self, request: &Request) -> Value {
        let mut body = json!({"model": self.model, "stream": true});
        body["stream_options"] = json!({"include_usage": true});
        if let Some(field) = self.output_cap_field {
            body[field] = self.limits.output_tokens.into();
        }
        if request.setup.action_mode {
            let schema = json!({"name": "action", "schema": action_schema::tied(request)});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        } else {
            body["tools"] = request.setup.tools.iter().map(function).collect();
        }
        if let Some(effort) = request.setup.effort {
            body["reasoning_effort"] = effort.name().into();
        }
        body["messages"] = messages(request);
        if let Some(markers) = self.markers {
            markers.add(fallback::items(&mut body, "messages"));
        }
        body
    }

    fn fallbacks(&self) -> &'static [Fallback] {
        fallbacks::ALL
    }

    fn parse(&self, body: &str) -> Result<Value, Failure> {
        parse_json_or_stream(body, stream::assemble)
    }

    fn tokens(&self, answer: &Value) -> Tokens {
        let usage: Usage = loose::typed(&answer["usage"]);
        let details = usage.prompt_tokens_details;
        let cache_read = details
            .cached_tokens
            .max(usage.prompt_cache_hit_tokens)
            .max(usage.cache_read_input_tokens);
        let cache_write = details
            .cache_write_tokens
            .max(usage.cache_creation_input_tokens);
        let cached = cache_read.saturating_add(cache_write);
        let mut input = usage.prompt_tokens;
        // Some gateways count as Anthropic does, without the cached tokens.
        if input < cached {
            input = input.saturating_add(cached);
        }
        Tokens {
            input,
            cache_read,
            cache_write,
            output: usage.completion_tokens,
        }
    }

    fn read(&self, answer: &Value) -> Result<(Reply, Vec<Value>), Failure> {
        let received = &answer["choices"][0];
        let choice: Choice = loose::typed(received);
        if !choice.error.is_null() {
            return Err(Failure::embedded(&json!({"error": choice.error})));
        }
        let finish_reason = choice.finish_reason.as_deref();
        if finish_reason == Some("length") && self.has_filled_context(self.tokens(answer)) {
            return Err(ending::context_full());
        }
        ending::check(finish_reason)?;
        let mut message = choice.message;
        if !message.is_object() {
            return Err(failure::not_the_protocol(&answer.to_string()));
        }
        if let Some(refusal) = loose::text(&message, &["refusal"]) {
            return Err(ending::refused(&format!("refusal: {refusal}")));
        }
        let text = echo::text_of(&message["content"]);
        let calls = echo::mend_message(&mut message, Calls::new(answer, Arguments::Text));
        Ok((Reply { text, calls }, vec![message]))
    }
}
