//! `openai`: the Responses API, with nothing stored on the server.

use serde::Deserialize;
use serde_json::{Value, json};

use super::conversation::{Limits, Reply, Turn};
use super::echo::{Arguments, Calls, NO_REPLY};
use super::failure::{self, Failure};
use super::fallback::{self, FORMAT_WORDS, Fallback, ROLE_ORDER_WORDS};
use super::tokens::Tokens;
use super::wire::{Request, Wire, parse_json, parse_json_or_stream};
use super::{action_schema, chat, ending, sse};
use crate::domain::ToolSpec;
use crate::text::digest;
use crate::text::loose::{self, each, or_default};

const FALLBACKS: &[Fallback] = &[
    fallback::NO_STREAM,
    Fallback {
        part: "so long a reply",
        words: &["max_output_tokens", "max_tokens"],
        is_usual_suspect: false,
        apply: |body| fallback::halve_output(&mut body["max_output_tokens"]),
    },
    Fallback {
        part: "a cache breakpoint",
        words: &["prompt_cache_breakpoint"],
        is_usual_suspect: true,
        apply: remove_breakpoint,
    },
    Fallback {
        part: "that effort for this model",
        words: &["effort"],
        is_usual_suspect: false,
        apply: |body| fallback::remove(body, "reasoning"),
    },
    Fallback {
        part: "a JSON schema",
        words: FORMAT_WORDS,
        is_usual_suspect: true,
        // JSON mode would need the word "JSON" in the input, and not only in the instructions.
        apply: |body| fallback::remove(body, "text"),
    },
    Fallback {
        part: "`prompt_cache_key`",
        words: &["prompt_cache_key"],
        is_usual_suspect: false,
        apply: |body| fallback::remove(body, "prompt_cache_key"),
    },
    Fallback {
        part: "encrypted reasoning",
        words: &["encrypted content is not supported", "include"],
        is_usual_suspect: false,
        apply: |body| fallback::remove(body, "include"),
    },
    Fallback {
        part: "text after a tool's result",
        words: ROLE_ORDER_WORDS,
        is_usual_suspect: false,
        apply: join_texts_to_results,
    },
];

pub struct OpenAi {
    pub model: String,
    pub limits: Limits,
}

/// How a response ended.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Ending {
    #[serde(deserialize_with = "or_default")]
    status: Option<String>,
    #[serde(deserialize_with = "or_default")]
    incomplete_details: IncompleteDetails,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct IncompleteDetails {
    #[serde(deserialize_with = "or_default")]
    reason: Option<String>,
}

/// One item of a response's output. Each kind fills only some of the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item {
    #[serde(rename = "type", deserialize_with = "or_default")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    phase: String,
    #[serde(deserialize_with = "each")]
    content: Vec<Part>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Part {
    #[serde(deserialize_with = "or_default")]
    text: String,
    #[serde(deserialize_with = "or_default")]
    refusal: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(deserialize_with = "or_default")]
    input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    input_tokens_details: InputDetails,
    #[serde(deserialize_with = "or_default")]
    output_tokens: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct InputDetails {
    #[serde(deserialize_with = "or_default")]
    cached_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_write_tokens: u64,
}

impl Wire for OpenAi {
    fn limits(&self) -> Limits {
        self.limits
    }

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
            "model": self.model,
            "store": false,
            "stream": true,
            "include": ["reasoning.encrypted_content"],
            "max_output_tokens": self.limits.output_tokens,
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

    fn fallbacks(&self) -> &'static [Fallback] {
        FALLBACKS
    }

    fn parse(&self, body: &str) -> Result<Value, Failure> {
        parse_json_or_stream(body, assemble)
    }

    fn tokens(&self, answer: &Value) -> Tokens {
        let usage: Usage = loose::typed(&answer["usage"]);
        Tokens {
            input: usage.input_tokens,
            cache_read: usage.input_tokens_details.cached_tokens,
            cache_write: usage.input_tokens_details.cache_write_tokens,
            output: usage.output_tokens,
        }
    }

    fn read(&self, answer: &Value) -> Result<(Reply, Vec<Value>), Failure> {
        let Some(output) = answer["output"].as_array() else {
            return Err(failure::not_the_protocol(&answer.to_string()));
        };
        let end: Ending = loose::typed(answer);
        ending::check(end.incomplete_details.reason.or(end.status).as_deref())?;
        // llama.cpp calls a reply completed even when the cap cut it.
        if self.tokens(answer).output == self.limits.output_tokens as u64 {
            return Err(ending::truncated());
        }
        let mut text = String::new();
        let mut calls = Calls::new(answer, Arguments::Text);
        let mut echo = Vec::new();
        for received in output {
            let Some(mut fields) = received.as_object().cloned() else {
                continue;
            };
            // Gateways write absent fields as null, which the API does not take back.
            fields.retain(|_, value| !value.is_null());
            let mut echoed = Value::Object(fields);
            let item: Item = loose::typed(received);
            if item.kind == "function_call" {
                calls.mend_id(&mut echoed["call_id"]);
                let id = echoed["call_id"].clone();
                calls.add(&id, &mut echoed, "arguments");
            } else if item.kind == "message" {
                text.push_str(&text_of(&item)?);
            }
            echo.push(echoed);
        }
        // The API rejects reasoning that led to nothing.
        if echo.last().is_none_or(|item| item["type"] == "reasoning") && calls.found.is_empty() {
            echo.push(json!({"role": "assistant", "content": NO_REPLY}));
        }
        let calls = calls.found;
        Ok((Reply { text, calls }, echo))
    }
}

/// The response that the same request would have given unstreamed.
fn assemble(body: &str) -> Result<Value, Failure> {
    let mut items = Vec::new();
    for data in sse::events(body) {
        let event = sse::read(&data)?;
        match event["type"].as_str().unwrap_or_default() {
            "response.output_item.done" => items.push(event["item"].clone()),
            "response.completed" | "response.incomplete" | "response.failed" => {
                let mut response = parse_json(&event["response"].to_string())?;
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

fn remove_breakpoint(body: &mut Value) {
    for item in fallback::items(body, "input") {
        for part in fallback::items(item, "content") {
            fallback::remove(part, "prompt_cache_breakpoint");
        }
    }
}

fn join_texts_to_results(body: &mut Value) {
    let Some(Value::Array(items)) = body.get_mut("input") else {
        return;
    };
    items.dedup_by(|item, before| {
        let follows_result = item["role"] == "user" && before["type"] == "function_call_output";
        if follows_result {
            fallback::append(&mut before["output"], &item["content"]);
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
fn text_of(message: &Item) -> Result<String, Failure> {
    let mut text = String::new();
    for part in &message.content {
        if let Some(refusal) = &part.refusal {
            return Err(ending::refused(&format!("refusal: {refusal}")));
        }
        if message.phase != "commentary" {
            text.push_str(&part.text);
        }
    }
    Ok(text)
}
