//! Puts a streamed Chat Completions answer together, however the server cut it up.

use serde_json::{Map, Value, json};

use super::protocol;
use crate::model::failure::Failure;

/// The fields that come in pieces, at any depth. Any other field comes whole, perhaps repeatedly.
const TEXTS: [&str; 9] = [
    "content",
    "refusal",
    "arguments",
    "reasoning",
    "reasoning_content",
    "reasoning_text",
    "text",
    "summary",
    "thinking",
];

/// The answer that the same request would have given unstreamed.
pub fn assemble(body: &str) -> Result<Value, Failure> {
    let mut message = json!({});
    let mut usage = json!({});
    let mut finish_reason = Value::Null;
    let mut has_end_marker = false;
    for data in protocol::events(body) {
        if data.trim() == protocol::END_MARKER {
            has_end_marker = true;
            break;
        }
        let chunk = protocol::read_event(&data)?;
        let choice = &chunk["choices"][0];
        if !choice["error"].is_null() {
            return Err(Failure::embedded(choice));
        }
        if choice["delta"].is_object() {
            merge(&mut message, &choice["delta"]);
        } else if choice["message"].is_object() {
            message = choice["message"].clone();
        }
        if is_filled(&choice["finish_reason"]) {
            finish_reason = choice["finish_reason"].clone();
        }
        // Moonshot puts the usage in the choice, and Groq in a field of its own.
        for counts in [&choice["usage"], &chunk["x_groq"]["usage"], &chunk["usage"]] {
            merge(&mut usage, counts);
        }
    }
    // A gateway writes the marker also when its own source has broken off.
    let is_whole = is_filled(&finish_reason) || (has_end_marker && has_whole_calls(&message));
    if !is_whole {
        return Err(Failure::cut_short());
    }
    let choice = json!({"message": message, "finish_reason": finish_reason});
    Ok(json!({"choices": [choice], "usage": usage}))
}

fn merge(whole: &mut Value, piece: &Value) {
    let (Value::Object(whole), Value::Object(piece)) = (whole, piece) else {
        return;
    };
    for (name, more) in piece {
        if !more.is_null() && !repeats_thinking(whole, piece, name) {
            merge_field(name, whole.entry(name).or_insert(Value::Null), more);
        }
    }
}

/// LiteLLM sends all of a block's text again with its signature.
fn repeats_thinking(whole: &Map<String, Value>, piece: &Map<String, Value>, name: &str) -> bool {
    name == "thinking"
        && piece.get("signature").is_some_and(is_filled)
        && whole.get(name) == piece.get(name)
}

fn merge_field(name: &str, field: &mut Value, more: &Value) {
    match (&mut *field, more) {
        (Value::String(text), Value::String(more)) => {
            // Some servers send a tool's name in pieces, and others repeat it with each piece.
            if TEXTS.contains(&name) || (name == "name" && text != more) {
                text.push_str(more);
            } else if !more.is_empty() {
                text.clone_from(more);
            }
        }
        (Value::Object(_), Value::Object(_)) => merge(field, more),
        (Value::Array(_), _) | (_, Value::Array(_)) => {
            let mut items = as_list(field.take());
            for piece in as_list(more.clone()) {
                match continued(name, &mut items, &piece) {
                    Some(item) => merge(item, &piece),
                    None => items.push(piece),
                }
            }
            *field = items.into();
        }
        _ => *field = more.clone(),
    }
}

/// Mistral's content is a list of parts while the model thinks, and a string afterwards.
fn as_list(value: Value) -> Vec<Value> {
    match value {
        Value::Array(items) => items,
        Value::String(text) if !text.is_empty() => vec![json!({"type": "text", "text": text})],
        _ => Vec::new(),
    }
}

/// The item of the list `name` that `piece` belongs to, unless it starts a new one.
fn continued<'v>(name: &str, items: &'v mut [Value], piece: &Value) -> Option<&'v mut Value> {
    if name == "tool_calls" {
        let call = items.iter_mut().rfind(|call| has_place_of(call, piece))?;
        return (!starts_another_call(call, piece)).then_some(call);
    }
    let last = items.last_mut()?;
    let holds_text = TEXTS.iter().any(|name| last.get(name).is_some());
    let is_open = holds_text && !is_filled(&last["signature"]);
    let is_same = last["type"] == piece["type"] && last["index"] == piece["index"];
    (is_open && is_same).then_some(last)
}

/// Gemini leaves out the index.
fn has_place_of(call: &Value, piece: &Value) -> bool {
    piece["index"].is_null() || call["index"] == piece["index"]
}

/// Some servers give every call the same index.
fn starts_another_call(call: &Value, piece: &Value) -> bool {
    if !is_filled(&call["function"]["name"]) || !is_filled(&piece["function"]["name"]) {
        return false;
    }
    if is_filled(&call["id"]) && is_filled(&piece["id"]) {
        return call["id"] != piece["id"];
    }
    let is_bare_repeat = !is_filled(&piece["function"]["arguments"])
        && piece["function"]["name"] == call["function"]["name"]
        && !piece["index"].is_null();
    has_whole_arguments(call) && !is_bare_repeat
}

fn has_whole_calls(message: &Value) -> bool {
    let calls = message["tool_calls"].as_array();
    calls.is_some_and(|calls| !calls.is_empty() && calls.iter().all(has_whole_arguments))
}

fn has_whole_arguments(call: &Value) -> bool {
    match &call["function"]["arguments"] {
        Value::String(text) => serde_json::from_str::<Value>(text).is_ok(),
        other => other.is_object(),
    }
}

fn is_filled(value: &Value) -> bool {
    !value.is_null() && value != ""
}

#[cfg(test)]
#[path = "chat_stream_tests.rs"]
mod tests;
