//! `ollama`: the native API, the only one of its two that can be told not to drop the start of a prompt.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::conversation::{Limits, Reply, Turn};
use super::echo::{self, Arguments, Calls};
use super::failure::{self, Failure};
use super::fallback::{self, FORMAT_WORDS, Fallback};
use super::settings::ModelSettings;
use super::tokens::{Tokens, tokens_in};
use super::transport::Transport;
use super::wire::{Request, Wire, parse_json};
use super::{action_schema, chat, ending};
use crate::domain::Effort;
use crate::text::loose::{self, each, or_default};

const CHAT_PATH: &str = "/api/chat";
/// What a laptop can hold beside the weights.
const USUAL_CONTEXT: usize = 32_768;

const FALLBACKS: &[Fallback] = &[
    Fallback {
        part: "a JSON schema",
        words: FORMAT_WORDS,
        is_usual_suspect: true,
        apply: |body| {
            if let Some(format) = body.get_mut("format") {
                *format = "json".into();
            }
        },
    },
    Fallback {
        part: "JSON mode",
        words: FORMAT_WORDS,
        is_usual_suspect: true,
        apply: |body| fallback::remove(body, "format"),
    },
    Fallback {
        part: "that effort for this model",
        words: &["does not support thinking"],
        is_usual_suspect: false,
        apply: |body| fallback::remove(body, "think"),
    },
];

pub struct Ollama {
    model: String,
    limits: Limits,
    /// The `num_predict` that the server gets, which `extra_body` may have changed or removed.
    output_cap: u64,
    /// Each change reloads the model, so it only grows, by doubling.
    context_in_use: AtomicUsize,
}

/// The answer to `/api/tags`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listing {
    #[serde(deserialize_with = "each")]
    models: Vec<Installed>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Installed {
    #[serde(deserialize_with = "or_default")]
    name: Option<String>,
    #[serde(deserialize_with = "or_default")]
    size: u64,
    #[serde(deserialize_with = "or_default")]
    details: Details,
    remote_host: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    family: Value,
}

/// The answer to `/api/show`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Shown {
    #[serde(deserialize_with = "or_default")]
    model_info: Map<String, Value>,
    capabilities: Value,
}

/// The answer to `/api/chat`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Answer {
    message: Value,
    #[serde(deserialize_with = "or_default")]
    done: bool,
    #[serde(deserialize_with = "or_default")]
    done_reason: Option<String>,
    #[serde(deserialize_with = "or_default")]
    prompt_eval_count: u64,
    #[serde(deserialize_with = "or_default")]
    eval_count: u64,
}

impl Shown {
    fn trained_context(&self) -> Option<usize> {
        let mut facts = self.model_info.iter();
        let (_, tokens) = facts.find(|(name, _)| name.ends_with(".context_length"))?;
        Some(tokens.as_u64()? as usize)
    }

    /// A server that lists no capabilities is taken to have tools.
    fn has_tools(&self) -> bool {
        match self.capabilities.as_array() {
            Some(capabilities) => capabilities.contains(&"tools".into()),
            None => true,
        }
    }
}

/// The installed model most likely to review well. One that runs in Ollama's cloud is never chosen unasked.
pub fn best_model(transport: &Transport) -> Option<String> {
    let url = transport.sibling(CHAT_PATH, "/api/tags");
    let listing: Listing = loose::typed(&transport.probe(url, None)?);
    let mut usable = Vec::new();
    for model in listing.models {
        let Some(name) = model.name else {
            continue;
        };
        let family = loose::as_text(&model.details.family);
        let is_embedder = name.contains("embed") || family.contains("bert");
        let is_remote = name.ends_with("cloud") || !model.remote_host.is_null();
        if !is_embedder && !is_remote {
            usable.push((name, model.size));
        }
    }
    // Models for code come first, and then the largest.
    usable.sort_by_key(|(name, size)| (!name.contains("code"), Reverse(*size)));
    usable.into_iter().next().map(|(name, _)| name)
}

impl Ollama {
    pub fn new(model: &str, transport: &Transport, settings: &ModelSettings) -> Self {
        let url = transport.sibling(CHAT_PATH, "/api/show");
        let answer = transport.probe(url, Some(json!({"model": model})));
        let shown: Shown = loose::typed(&answer.unwrap_or_default());
        let mut context = settings.context_tokens.unwrap_or(USUAL_CONTEXT);
        // Ollama silently caps `num_ctx` at what the model was trained for.
        if let Some(trained) = shown.trained_context() {
            context = context.min(trained);
        }
        let mut limits = Limits::within(context, 8192, settings);
        limits.has_native_tools = shown.has_tools();
        let options = settings.extra_body.get("options");
        let output_cap = match options.and_then(|options| options.get("num_predict")) {
            Some(cap) => cap.as_u64().unwrap_or(u64::MAX),
            None => limits.output_tokens as u64,
        };
        Self {
            model: model.to_owned(),
            limits,
            output_cap,
            context_in_use: AtomicUsize::new(0),
        }
    }
}

impl Wire for Ollama {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn items(&self, turn: &Turn) -> Vec<Value> {
        chat::items(turn, |result| {
            json!({
                "role": "tool",
                "tool_name": result.name,
                "tool_call_id": result.id,
                "content": result.text(),
            })
        })
    }

    fn body(&self, request: &Request) -> Value {
        let needed = (tokens_in(request.bytes) + self.limits.output_tokens)
            .next_power_of_two()
            .min(self.limits.context_tokens);
        let context = self
            .context_in_use
            .fetch_max(needed, Ordering::Relaxed)
            .max(needed);
        let mut body = json!({
            "model": self.model,
            "stream": true,
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": context, "num_predict": self.limits.output_tokens},
        });
        if request.setup.action_mode {
            body["format"] = action_schema::tied(request);
        } else {
            body["tools"] = request.setup.tools.iter().map(chat::function).collect();
        }
        match request.setup.effort {
            Some(Effort::None) => body["think"] = false.into(),
            Some(effort) => body["think"] = effort.clamp(Effort::Low, Effort::High).name().into(),
            None => {}
        }
        body["messages"] = chat::messages(request);
        body
    }

    fn fallbacks(&self) -> &'static [Fallback] {
        FALLBACKS
    }

    /// A stream has one object on each line.
    fn parse(&self, body: &str) -> Result<Value, Failure> {
        if !is_stream(body) {
            return parse_json(body);
        }
        let mut whole = Value::Null;
        for line in body.lines().filter(|line| !line.trim().is_empty()) {
            whole = joined(whole, parse_json(line)?);
        }
        Ok(whole)
    }

    fn tokens(&self, answer: &Value) -> Tokens {
        let answer: Answer = loose::typed(answer);
        Tokens {
            input: answer.prompt_eval_count,
            output: answer.eval_count,
            ..Tokens::default()
        }
    }

    fn read(&self, received: &Value) -> Result<(Reply, Vec<Value>), Failure> {
        let answer: Answer = loose::typed(received);
        if !answer.message.is_object() {
            return Err(failure::not_the_protocol(&received.to_string()));
        }
        if !answer.done {
            return Err(Failure::cut_short());
        }
        let reason = answer.done_reason.as_deref();
        // `length` is also said when the context ends before `num_predict` does.
        if reason == Some("length") && answer.eval_count < self.output_cap {
            return Err(ending::context_full());
        }
        ending::check(reason)?;
        let mut message = answer.message;
        let text = echo::text_of(&message["content"]);
        let calls = echo::mend_message(&mut message, Calls::new(received, Arguments::Object));
        Ok((Reply { text, calls }, vec![message]))
    }
}

fn is_stream(body: &str) -> bool {
    let first_line = body.trim_start().lines().next().unwrap_or_default();
    serde_json::from_str::<Map<String, Value>>(first_line).is_ok()
}

/// The later line of a stream, with the message so far in front of its own piece.
fn joined(mut earlier: Value, mut later: Value) -> Value {
    let Value::Object(mut message) = earlier["message"].take() else {
        return later;
    };
    for (name, piece) in later["message"].as_object().into_iter().flatten() {
        match (message.entry(name).or_insert(Value::Null), piece) {
            (_, Value::Null) => {}
            (Value::String(text), Value::String(more)) if name != "role" => text.push_str(more),
            (Value::Array(calls), Value::Array(more)) => calls.extend_from_slice(more),
            (field, _) => *field = piece.clone(),
        }
    }
    later["message"] = message.into();
    later
}
