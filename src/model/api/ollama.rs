//! `ollama`: the native API, the only one of its two that can be told not to drop the start of a prompt.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Map, Value, json};

use super::echo::{self, Arguments};
use super::endpoint::Api;
use super::protocol::{Fallback, Protocol, Request, parse_json, remove};
use super::transport::Transport;
use super::{action_schema, chat};
use crate::domain::Effort;
use crate::error::{Error, Result};
use crate::model::conversation::{Limits, Reply, Target, Turn};
use crate::model::failure::{self, Failure};
use crate::model::prices::{Tokens, count, tokens_in};
use crate::model::settings::ModelSettings;
use crate::text::loose;

const CHAT_PATH: &str = "/api/chat";

pub struct Ollama {
    /// The `num_predict` that the server gets, which `extra_body` may have changed or removed.
    output_cap: u64,
    /// Each change reloads the model, so it only grows, by doubling.
    context_in_use: AtomicUsize,
}

/// The installed model most likely to review well. One that runs in Ollama's cloud is never chosen unasked.
pub fn best_model(settings: &ModelSettings) -> Result<String> {
    let transport = Transport::new(Api::Ollama, settings)?;
    let answer = transport.probe(CHAT_PATH, "/api/tags", None);
    let listing = answer.unwrap_or_default();
    let usable = listing["models"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(|model| {
            let name = model["name"].as_str()?;
            let family = loose::as_text(&model["details"]["family"]);
            let is_embedder = name.contains("embed") || family.contains("bert");
            let is_remote = name.ends_with("cloud") || !model["remote_host"].is_null();
            (!is_embedder && !is_remote).then_some((name, count(&model["size"])))
        });
    // Models for code come first, and then the largest.
    let best = usable.min_by_key(|(name, size)| (!name.contains("code"), Reverse(*size)));
    best.map(|(name, _)| name.to_owned()).ok_or_else(|| {
        Error::new("Ollama is not running, or lists no model")
            .hint("Start it, and `ollama pull` one.")
    })
}

impl Ollama {
    /// Asks the server about the model, and corrects the limits of `target`.
    pub(super) fn probe(transport: &Transport, target: &mut Target) -> Self {
        let question = Some(json!({"model": target.name}));
        let shown = transport.probe(CHAT_PATH, "/api/show", question);
        let shown = shown.unwrap_or_default();
        // Ollama silently caps `num_ctx` at what the model was trained for.
        let mut facts = shown["model_info"].as_object().into_iter().flatten();
        let trained = facts.find(|(name, _)| name.ends_with(".context_length"));
        let limits = &mut target.limits;
        if let Some(trained) = trained.and_then(|(_, tokens)| tokens.as_u64()) {
            let context = limits.context_tokens.min(trained as usize);
            *limits = Limits::within(context, limits.output_tokens, target.settings);
        }
        if let Some(capabilities) = shown["capabilities"].as_array() {
            limits.has_native_tools = capabilities.contains(&"tools".into());
        }
        let options = target.settings.extra_body.get("options");
        let output_cap = match options.and_then(|options| options.get("num_predict")) {
            Some(cap) => cap.as_u64().unwrap_or(u64::MAX),
            None => limits.output_tokens as u64,
        };
        Self {
            output_cap,
            context_in_use: AtomicUsize::new(0),
        }
    }
}

impl Protocol for Ollama {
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
        let needed = tokens_in(request.bytes) + request.limits.output_tokens;
        let needed = needed
            .next_power_of_two()
            .min(request.limits.context_tokens);
        let in_use = self.context_in_use.fetch_max(needed, Ordering::Relaxed);
        let context = in_use.max(needed);
        let mut body = json!({
            "model": request.model,
            "stream": true,
            "truncate": false,
            "shift": false,
            "options": {"num_ctx": context, "num_predict": request.limits.output_tokens},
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

    fn fallbacks(&self) -> Vec<Fallback> {
        let effort_words = "does not support thinking";
        vec![
            Fallback::format("a JSON schema", |body| {
                if let Some(format) = body.get_mut("format") {
                    *format = "json".into();
                }
            }),
            Fallback::format("JSON mode", |body| remove(body, "format")),
            Fallback::new("that effort for this model", effort_words, |body| {
                remove(body, "think");
            }),
        ]
    }

    fn assemble(&self, stream: &str) -> Result<Value, Failure> {
        let mut lines = stream.lines().filter(|line| !line.trim().is_empty());
        lines.try_fold(Value::Null, |whole, line| {
            Ok(joined(whole, parse_json(line)?))
        })
    }

    /// Ollama's stream has one object on each line, and no events.
    fn parse(&self, body: &str) -> Result<Value, Failure> {
        let first_line = body.trim_start().lines().next().unwrap_or_default();
        match serde_json::from_str::<Map<String, Value>>(first_line) {
            Ok(_) => self.assemble(body),
            Err(_) => parse_json(body),
        }
    }

    fn tokens(&self, answer: &Value) -> Tokens {
        Tokens {
            input: count(&answer["prompt_eval_count"]),
            output: count(&answer["eval_count"]),
            ..Tokens::default()
        }
    }

    fn read(&self, answer: &Value, _: Limits) -> Result<(Reply, Vec<Value>), Failure> {
        let message = answer["message"].clone();
        if !message.is_object() {
            return Err(Failure::not_a_reply(&answer.to_string()));
        }
        if answer["done"] != true {
            return Err(Failure::cut_short());
        }
        // `length` is also said when the context ends before `num_predict` does.
        if answer["done_reason"] == "length" && self.tokens(answer).output < self.output_cap {
            return Err(failure::context_full());
        }
        failure::check_ending(answer["done_reason"].as_str())?;
        let form = Arguments::Object("arguments");
        Ok(echo::mend_message(answer, message, form))
    }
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
