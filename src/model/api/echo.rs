//! Mends a reply before it goes back in the history. Servers reject much that they themselves send.

use serde_json::{Value, json};

use super::protocol::retain;
use crate::model::conversation::{Reply, ToolCall};
use crate::text::{digest, loose};

/// Takes the place of an empty reply.
pub const NO_REPLY: &str = "(no reply)";

/// Gives a call an id if it has none, or if one of the `earlier` calls has taken it.
pub fn mend_id(id: &mut Value, earlier: &[ToolCall], answer: &Value) -> Value {
    let text = id.as_str().unwrap_or_default();
    if text.is_empty() || earlier.iter().any(|call| call.id == text) {
        // The same answer must give the same ids, so that an interrupted review can resume.
        let place = [answer.to_string(), earlier.len().to_string()];
        // Mistral takes only nine letters and digits.
        *id = format!("c{}", digest::short(place)).into();
    }
    id.clone()
}

/// Where in a call a protocol writes the arguments, and how.
#[derive(Clone, Copy)]
pub enum Arguments {
    /// An object, in the field of this name.
    Object(&'static str),
    /// An object written out in a string, in the field `arguments`.
    Text,
}

/// Reads the call in the object `holder`, and mends its name and its arguments there.
pub fn mend_call(id: &Value, holder: &mut Value, form: Arguments) -> ToolCall {
    let field = match form {
        Arguments::Object(field) => field,
        Arguments::Text => "arguments",
    };
    let call = ToolCall::new(id, &holder["name"], &holder[field]);
    holder["name"] = call.name.as_str().into();
    let arguments = call.arguments.clone().ok();
    let object = arguments.filter(Value::is_object).unwrap_or(json!({}));
    let written = holder[field].as_str().unwrap_or_default();
    match form {
        Arguments::Object(_) => holder[field] = object,
        // The model's own spacing keeps a server's prompt cache valid.
        _ if serde_json::from_str::<Value>(written).is_ok_and(|read| read == object) => {}
        Arguments::Text => holder[field] = object.to_string().into(),
    }
    call
}

/// Reads and mends `message`, the assistant's object in an `answer` of Chat Completions or Ollama.
pub fn mend_message(answer: &Value, mut message: Value, form: Arguments) -> (Reply, Vec<Value>) {
    let is_filled = |_: &str, value: &Value| !value.is_null() && *value != json!([]);
    let mut calls = Vec::new();
    let mut echoed = Vec::new();
    let received = message["tool_calls"].as_array().into_iter().flatten();
    for mut call in received.filter(|it| it["function"].is_object()).cloned() {
        call["type"] = "function".into();
        let id = mend_id(&mut call["id"], &calls, answer);
        calls.push(mend_call(&id, &mut call["function"], form));
        // Only streams number their calls.
        call["index"] = Value::Null;
        retain(&mut call, is_filled);
        echoed.push(call);
    }
    let mut content = message["content"].clone();
    let text = text_of(&content);
    if calls.is_empty() && text.trim().is_empty() {
        content = NO_REPLY.into();
    }
    message["role"] = "assistant".into();
    message["tool_calls"] = echoed.into();
    retain(&mut message, is_filled);
    // Beside calls it may be null, but chat templates need it to be there.
    message["content"] = content;
    (Reply { text, calls }, vec![message])
}

/// A message's content is a string, or a list of parts.
pub fn text_of(content: &Value) -> String {
    match content.as_array() {
        Some(parts) => parts.iter().filter_map(|it| it["text"].as_str()).collect(),
        None => loose::as_text(content),
    }
}
