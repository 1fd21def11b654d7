//! `anthropic`: the Messages API, streamed so that a long reply does not idle out.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::conversation::{Limits, Reply, ToolResult, Turn};
use super::echo::{Arguments, Calls, NO_REPLY};
use super::failure::{self, Failure};
use super::fallback::{self, FORMAT_WORDS, Fallback, ROLE_ORDER_WORDS};
use super::tokens::Tokens;
use super::wire::{Request, Wire, parse_json_or_stream};
use super::{action_schema, ending, sse};
use crate::domain::{Effort, ToolSpec};
use crate::text::loose::{self, or_default};

const FALLBACKS: &[Fallback] = &[
    Fallback {
        part: "so long a reply",
        words: &["max_tokens"],
        is_usual_suspect: false,
        apply: |body| fallback::halve_output(&mut body["max_tokens"]),
    },
    Fallback {
        part: "that effort for this model",
        words: &["effort", "output_config: "],
        is_usual_suspect: false,
        apply: |body| remove_output_option(body, "effort"),
    },
    Fallback {
        part: "a JSON schema",
        words: FORMAT_WORDS,
        is_usual_suspect: true,
        apply: |body| remove_output_option(body, "format"),
    },
    Fallback {
        part: "automatic caching",
        words: &["cache_control"],
        is_usual_suspect: false,
        apply: |body| fallback::remove(body, "cache_control"),
    },
    Fallback {
        part: "text after a tool's result",
        words: ROLE_ORDER_WORDS,
        is_usual_suspect: false,
        apply: join_texts_to_results,
    },
];

pub struct Anthropic {
    pub model: String,
    pub limits: Limits,
}

/// How a message ended.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Ending {
    #[serde(deserialize_with = "or_default")]
    stop_reason: Option<String>,
    #[serde(deserialize_with = "or_default")]
    stop_details: StopDetails,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StopDetails {
    #[serde(deserialize_with = "or_default")]
    explanation: Option<String>,
}

/// One item of a message's content.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    #[serde(rename = "type", deserialize_with = "or_default")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    #[serde(deserialize_with = "or_default")]
    input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_read_input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    cache_creation_input_tokens: u64,
    #[serde(deserialize_with = "or_default")]
    output_tokens: u64,
}

/// One event of a stream. Each kind fills only some of the fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    #[serde(rename = "type", deserialize_with = "or_default")]
    kind: String,
    #[serde(deserialize_with = "or_default")]
    index: u64,
    #[serde(deserialize_with = "or_default")]
    message: StartedMessage,
    #[serde(deserialize_with = "or_default")]
    content_block: Fields,
    #[serde(deserialize_with = "or_default")]
    delta: Fields,
    #[serde(deserialize_with = "or_default")]
    usage: Fields,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct StartedMessage {
    #[serde(deserialize_with = "or_default")]
    usage: Fields,
}

/// An object that is kept whole, with the fields that we do not know.
type Fields = Map<String, Value>;

impl Wire for Anthropic {
    fn limits(&self) -> Limits {
        self.limits
    }

    fn items(&self, turn: &Turn) -> Vec<Value> {
        let mut content: Vec<_> = turn.results.iter().map(tool_result).collect();
        for (index, text) in turn.texts.iter().enumerate() {
            if index == 0 && turn.shares_prefix {
                content.push(cached_text(text));
            } else {
                content.push(json!({"type": "text", "text": text}));
            }
        }
        vec![json!({"role": "user", "content": content})]
    }

    fn body(&self, request: &Request) -> Value {
        let mut body = json!({
            "model": self.model,
            "max_tokens": self.limits.output_tokens,
            "stream": true,
            "cache_control": {"type": "ephemeral"},
            "system": [cached_text(&request.setup.system)],
        });
        if request.setup.action_mode {
            let schema = action_schema::rooted(request, false);
            body["output_config"] = json!({"format": {"type": "json_schema", "schema": schema}});
        } else {
            body["tools"] = request.setup.tools.iter().map(tool).collect();
        }
        if let Some(effort) = request.setup.effort {
            body["output_config"]["effort"] = effort.max(Effort::Low).name().into();
        }
        body["messages"] = request.history.into();
        body
    }

    fn fallbacks(&self) -> &'static [Fallback] {
        FALLBACKS
    }

    fn parse(&self, body: &str) -> Result<Value, Failure> {
        parse_json_or_stream(body, assemble)
    }

    fn tokens(&self, answer: &Value) -> Tokens {
        tokens(&answer["usage"])
    }

    fn read(&self, answer: &Value) -> Result<(Reply, Vec<Value>), Failure> {
        let Some(content) = answer["content"].as_array() else {
            return Err(failure::not_the_protocol(&answer.to_string()));
        };
        check_ending(loose::typed(answer))?;
        let mut text = String::new();
        let mut calls = Calls::new(answer, Arguments::Object);
        let mut echo = Vec::new();
        for received in content {
            let block: Block = loose::typed(received);
            let mut echoed = received.clone();
            if block.kind == "text" {
                text.push_str(&block.text);
                // The API rejects the empty text that it sometimes sends.
                if block.text.trim().is_empty() {
                    continue;
                }
            } else if block.kind == "tool_use" {
                calls.mend_id(&mut echoed["id"]);
                let id = echoed["id"].clone();
                calls.add(&id, &mut echoed, "input");
            }
            echo.push(echoed);
        }
        // The API rejects a message that is empty, or holds only thinking.
        if text.trim().is_empty() && calls.found.is_empty() {
            echo.push(json!({"type": "text", "text": NO_REPLY}));
        }
        let message = json!({"role": "assistant", "content": echo});
        let calls = calls.found;
        Ok((Reply { text, calls }, vec![message]))
    }
}

fn cached_text(text: &str) -> Value {
    json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}})
}

fn tool(tool: &ToolSpec) -> Value {
    json!({
        "name": tool.name,
        "description": tool.description,
        "input_schema": tool.schema,
    })
}

fn tool_result(result: &ToolResult) -> Value {
    let (Ok(content) | Err(content)) = &result.output;
    json!({
        "type": "tool_result",
        "tool_use_id": result.id,
        "content": content,
        "is_error": result.output.is_err(),
    })
}

/// Fails unless the model finished its turn.
fn check_ending(end: Ending) -> Result<(), Failure> {
    if end.stop_reason.as_deref() == Some("refusal") {
        let explanation = end.stop_details.explanation;
        let why = explanation.as_deref().unwrap_or("no reason given");
        return Err(ending::refused(&format!("refusal: {why}")));
    }
    ending::check(end.stop_reason.as_deref())
}

fn remove_output_option(body: &mut Value, option: &str) {
    if let Some(config) = body.get_mut("output_config") {
        fallback::remove(config, option);
    }
    if body["output_config"] == json!({}) {
        fallback::remove(body, "output_config");
    }
}

fn join_texts_to_results(body: &mut Value) {
    for message in fallback::items(body, "messages") {
        let Some(Value::Array(blocks)) = message.get_mut("content") else {
            continue;
        };
        blocks.dedup_by(|block, before| {
            let follows_result = block["type"] == "text" && before["type"] == "tool_result";
            if follows_result {
                fallback::append(&mut before["content"], &block["text"]);
            }
            follows_result
        });
    }
}

pub fn tokens(usage: &Value) -> Tokens {
    let usage: Usage = loose::typed(usage);
    let input = usage
        .input_tokens
        .saturating_add(usage.cache_read_input_tokens)
        .saturating_add(usage.cache_creation_input_tokens);
    Tokens {
        input,
        cache_read: usage.cache_read_input_tokens,
        cache_write: usage.cache_creation_input_tokens,
        output: usage.output_tokens,
    }
}

/// The message that the same request would have given unstreamed.
fn assemble(body: &str) -> Result<Value, Failure> {
    let mut message = Fields::new();
    let mut usage = Fields::new();
    let mut blocks: Vec<(u64, Fields)> = Vec::new();
    for data in sse::events(body) {
        let received = sse::read(&data)?;
        let event: Event = loose::typed(&received);
        match event.kind.as_str() {
            "message_start" => usage.extend(without_nulls(event.message.usage)),
            "content_block_start" => blocks.push((event.index, without_nulls(event.content_block))),
            "content_block_delta" => {
                let started = blocks.iter_mut().rfind(|(index, _)| *index == event.index);
                let (_, block) = started.ok_or_else(Failure::cut_short)?;
                append(block, &event.delta);
            }
            "message_delta" => {
                message.extend(without_nulls(event.delta));
                usage.extend(without_nulls(event.usage));
            }
            "message_stop" => {
                let content = blocks.into_iter().map(|(_, block)| finish(block)).collect();
                message.insert("content".into(), content);
                message.insert("usage".into(), usage.into());
                return Ok(message.into());
            }
            _ => {}
        }
    }
    Err(Failure::cut_short())
}

fn without_nulls(mut fields: Fields) -> Fields {
    fields.retain(|_, value| !value.is_null());
    fields
}

fn append(block: &mut Fields, delta: &Fields) {
    for field in ["text", "partial_json", "thinking", "signature"] {
        if let Some(Value::String(more)) = delta.get(field)
            && let Value::String(text) = block.entry(field).or_insert_with(|| "".into())
        {
            text.push_str(more);
        }
    }
}

/// Turns the streamed pieces of a tool's arguments into the block's `input`.
fn finish(mut block: Fields) -> Value {
    if let Some(Value::String(text)) = block.shift_remove("partial_json")
        && !text.is_empty()
    {
        let input = serde_json::from_str(&text).unwrap_or(Value::String(text));
        block.insert("input".into(), input);
    }
    block.into()
}
