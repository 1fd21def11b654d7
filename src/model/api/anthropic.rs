//! `anthropic`: the Messages API.

use serde_json::{Map, Value, json};

use super::action_schema;
use super::echo::{self, Arguments, NO_REPLY};
use super::protocol::{self, Fallback, Protocol, ROLE_ORDER_WORDS, Request, remove};
use crate::domain::{Effort, ToolSpec};
use crate::model::conversation::{Limits, Reply, ToolResult, Turn};
use crate::model::failure::{self, Failure};
use crate::model::prices::{Tokens, count};

type Fields = Map<String, Value>;

pub struct Anthropic;

impl Protocol for Anthropic {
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
            "model": request.model,
            "max_tokens": request.limits.output_tokens,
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

    fn fallbacks(&self) -> Vec<Fallback> {
        let effort_words = "effort|output_config: ";
        vec![
            Fallback::new("so long a reply", "max_tokens", |body| {
                protocol::halve_output(&mut body["max_tokens"]);
            }),
            Fallback::new("that effort for this model", effort_words, |body| {
                remove_output_option(body, "effort");
            }),
            Fallback::format("a JSON schema", |body| remove_output_option(body, "format")),
            Fallback::new("automatic caching", "cache_control", |body| {
                remove(body, "cache_control");
            }),
            Fallback::new("text after a tool's result", ROLE_ORDER_WORDS, join_texts),
        ]
    }

    fn assemble(&self, stream: &str) -> Result<Value, Failure> {
        let mut message = Fields::new();
        let mut usage = Fields::new();
        let mut blocks: Vec<(u64, Fields)> = Vec::new();
        for data in protocol::events(stream) {
            let event = protocol::read_event(&data)?;
            let index = count(&event["index"]);
            match event["type"].as_str().unwrap_or_default() {
                "message_start" => usage.extend(without_nulls(&event["message"]["usage"])),
                "content_block_start" => {
                    blocks.push((index, without_nulls(&event["content_block"])))
                }
                "content_block_delta" => {
                    let started = blocks.iter_mut().rfind(|(other, _)| *other == index);
                    let (_, block) = started.ok_or_else(Failure::cut_short)?;
                    append(block, &event["delta"]);
                }
                "message_delta" => {
                    message.extend(without_nulls(&event["delta"]));
                    usage.extend(without_nulls(&event["usage"]));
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

    fn tokens(&self, answer: &Value) -> Tokens {
        Tokens::of_anthropic(&answer["usage"])
    }

    fn read(&self, answer: &Value, _: Limits) -> Result<(Reply, Vec<Value>), Failure> {
        let Some(content) = answer["content"].as_array() else {
            return Err(Failure::not_a_reply(&answer.to_string()));
        };
        if answer["stop_reason"] == "refusal" {
            let explanation = answer["stop_details"]["explanation"].as_str();
            let why = explanation.unwrap_or("no reason given");
            return Err(failure::refused(&format!("refusal: {why}")));
        }
        failure::check_ending(answer["stop_reason"].as_str())?;

        let mut reply = Reply::default();
        let mut echoed = Vec::new();
        for mut block in content.iter().cloned() {
            if block["type"] == "text" {
                let text = block["text"].as_str().unwrap_or_default();
                reply.text.push_str(text);
                // The API rejects the empty text that it sometimes sends.
                if text.trim().is_empty() {
                    continue;
                }
            } else if block["type"] == "tool_use" {
                let id = echo::mend_id(&mut block["id"], &reply.calls, answer);
                let call = echo::mend_call(&id, &mut block, Arguments::Object("input"));
                reply.calls.push(call);
            }
            echoed.push(block);
        }
        // The API rejects a message that is empty, or holds only thinking.
        if reply.text.trim().is_empty() && reply.calls.is_empty() {
            echoed.push(json!({"type": "text", "text": NO_REPLY}));
        }
        Ok((reply, vec![json!({"role": "assistant", "content": echoed})]))
    }
}

fn cached_text(text: &str) -> Value {
    json!({"type": "text", "text": text, "cache_control": {"type": "ephemeral"}})
}

fn tool(tool: &ToolSpec) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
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

fn remove_output_option(body: &mut Value, option: &str) {
    if let Some(config) = body.get_mut("output_config") {
        remove(config, option);
    }
    if body["output_config"] == json!({}) {
        remove(body, "output_config");
    }
}

/// Joins each text to the tool's result before it.
fn join_texts(body: &mut Value) {
    for message in protocol::items(body, "messages") {
        let Some(Value::Array(blocks)) = message.get_mut("content") else {
            continue;
        };
        blocks.dedup_by(|block, before| {
            let follows_result = block["type"] == "text" && before["type"] == "tool_result";
            if follows_result {
                protocol::append(&mut before["content"], &block["text"]);
            }
            follows_result
        });
    }
}

fn without_nulls(object: &Value) -> Fields {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.retain(|_, value| !value.is_null());
    fields
}

fn append(block: &mut Fields, delta: &Value) {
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
