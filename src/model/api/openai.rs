//! `openai`: the Responses API, with nothing stored on the server.

use serde_json::{Value, json};

use super::echo::{self, Arguments, NO_REPLY};
use super::protocol::{self, Fallback, Protocol, ROLE_ORDER_WORDS, Request, remove};
use super::{action_schema, chat};
use crate::domain::ToolSpec;
use crate::model::conversation::{Limits, Reply, Turn};
use crate::model::failure::{self, Failure};
use crate::model::prices::{Tokens, count};
use crate::text::digest;

pub struct OpenAi;

impl Protocol for OpenAi {
    fn items(&self, turn: &Turn) -> Vec<Value> {
        if let (true, [shared, own @ ..]) = (turn.shares_prefix, turn.texts.as_slice()) {
            // Unasked, the API caches only up to the end of a message.
            let content = json!([
                {"type": "input_text", "text": shared, "prompt_cache_breakpoint": {"mode": "explicit"}},
                {"type": "input_text", "text": own.join("\n")},
            ]);
            return vec![json!({"role": "user", "content": content})];
        }
        let results = turn.results.iter().map(|result| {
            json!({
                "type": "function_call_output",
                "call_id": result.id,
                "output": result.text(),
            })
        });
        results.chain(chat::user_text(turn)).collect()
    }

    fn body(&self, request: &Request) -> Value {
        let mut body = json!({
            "model": request.model,
            "store": false,
            "stream": true,
            "include": ["reasoning.encrypted_content"],
            "max_output_tokens": request.limits.output_tokens,
            "prompt_cache_key": digest::of([&request.setup.system]),
            "instructions": request.setup.system,
        });
        if request.setup.action_mode {
            body["text"] = json!({
                "format": {
                    "type": "json_schema",
                    "name": "action",
                    "strict": true,
                    "schema": action_schema::rooted(request, true),
                },
            });
        } else {
            body["tools"] = request.setup.tools.iter().map(function).collect();
        }
        if let Some(effort) = request.setup.effort {
            body["reasoning"] = json!({"effort": effort.name()});
        }
        body["input"] = request.history.into();
        body
    }

    fn fallbacks(&self) -> Vec<Fallback> {
        let cap_words = "max_output_tokens|max_tokens";
        let breakpoint_words = "prompt_cache_breakpoint";
        let include_words = "encrypted content is not supported|include";
        vec![
            Fallback::no_stream(),
            Fallback::new("so long a reply", cap_words, |body| {
                protocol::halve_output(&mut body["max_output_tokens"]);
            }),
            Fallback::new("a cache breakpoint", breakpoint_words, remove_breakpoint)
                .usual_suspect(),
            Fallback::new("that effort for this model", "effort", |body| {
                remove(body, "reasoning");
            }),
            // JSON mode would need the word "JSON" in the input, and not only in the instructions.
            Fallback::format("a JSON schema", |body| remove(body, "text")),
            Fallback::new("`prompt_cache_key`", "prompt_cache_key", |body| {
                remove(body, "prompt_cache_key");
            }),
            Fallback::new("encrypted reasoning", include_words, |body| {
                remove(body, "include");
            }),
            Fallback::new("text after a tool's result", ROLE_ORDER_WORDS, join_texts),
        ]
    }

    fn assemble(&self, stream: &str) -> Result<Value, Failure> {
        let mut items = Vec::new();
        for data in protocol::events(stream) {
            let event = protocol::read_event(&data)?;
            match event["type"].as_str().unwrap_or_default() {
                "response.output_item.done" => items.push(event["item"].clone()),
                "response.completed" | "response.incomplete" | "response.failed" => {
                    let mut response = protocol::parse_json(&event["response"].to_string())?;
                    // Some servers do not repeat the items at the end.
                    if response["output"].as_array().is_none_or(Vec::is_empty) {
                        response["output"] = items.into();
                    }
                    return Ok(response);
                }
                _ => {}
            }
        }
        Err(Failure::cut_short())
    }

    fn tokens(&self, answer: &Value) -> Tokens {
        let usage = &answer["usage"];
        Tokens {
            input: count(&usage["input_tokens"]),
            cache_read: count(&usage["input_tokens_details"]["cached_tokens"]),
            cache_write: count(&usage["input_tokens_details"]["cache_write_tokens"]),
            output: count(&usage["output_tokens"]),
        }
    }

    fn read(&self, answer: &Value, limits: Limits) -> Result<(Reply, Vec<Value>), Failure> {
        let Some(output) = answer["output"].as_array() else {
            return Err(Failure::not_a_reply(&answer.to_string()));
        };
        let reason = answer["incomplete_details"]["reason"].as_str();
        failure::check_ending(reason.or(answer["status"].as_str()))?;
        // llama.cpp calls a reply completed even when the cap cut it.
        if self.tokens(answer).output == limits.output_tokens as u64 {
            return Err(failure::truncated());
        }

        let mut reply = Reply::default();
        let mut echoed = Vec::new();
        for mut item in output.iter().filter(|item| item.is_object()).cloned() {
            // Gateways write absent fields as null, which the API does not take back.
            protocol::retain(&mut item, |_, value| !value.is_null());
            if item["type"] == "function_call" {
                let id = echo::mend_id(&mut item["call_id"], &reply.calls, answer);
                let call = echo::mend_call(&id, &mut item, Arguments::Text);
                reply.calls.push(call);
            } else if item["type"] == "message" {
                reply.text.push_str(&text_of(&item)?);
            }
            echoed.push(item);
        }
        // The API rejects reasoning that led to nothing.
        if echoed.last().is_none_or(|item| item["type"] == "reasoning") && reply.calls.is_empty() {
            echoed.push(json!({"role": "assistant", "content": NO_REPLY}));
        }
        Ok((reply, echoed))
    }
}

fn remove_breakpoint(body: &mut Value) {
    for item in protocol::items(body, "input") {
        for part in protocol::items(item, "content") {
            remove(part, "prompt_cache_breakpoint");
        }
    }
}

/// Joins each text to the tool's result before it.
fn join_texts(body: &mut Value) {
    let Some(Value::Array(items)) = body.get_mut("input") else {
        return;
    };
    items.dedup_by(|item, before| {
        let follows_result = item["role"] == "user" && before["type"] == "function_call_output";
        if follows_result {
            protocol::append(&mut before["output"], &item["content"]);
        }
        follows_result
    });
}

fn function(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.schema,
        // Strict is the default here, and would make every optional argument required.
        "strict": false,
    })
}

/// A message's text, unless it is commentary. A refusal is a failure.
fn text_of(message: &Value) -> Result<String, Failure> {
    let mut text = String::new();
    for part in message["content"].as_array().into_iter().flatten() {
        if let Some(refusal) = part["refusal"].as_str() {
            return Err(failure::refused(&format!("refusal: {refusal}")));
        }
        if message["phase"] != "commentary" {
            text.push_str(part["text"].as_str().unwrap_or_default());
        }
    }
    Ok(text)
}
