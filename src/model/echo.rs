//! Mends a reply that goes back in the history. Servers reject much that they themselves send.

use serde_json::{Value, json};

use super::conversation::ToolCall;
use crate::text::digest;

/// Takes the place of an empty reply.
pub const NO_REPLY: &str = "(no reply)";

/// How a protocol writes a call's arguments.
#[derive(Clone, Copy)]
pub enum Arguments {
    Object,
    /// An object, written out in a string.
    Text,
}

/// The calls of one reply.
pub struct Calls<'a> {
    /// The same answer must give the same ids, so that an interrupted review can resume.
    answer: &'a Value,
    form: Arguments,
    pub found: Vec<ToolCall>,
}

impl<'a> Calls<'a> {
    pub fn new(answer: &'a Value, form: Arguments) -> Self {
        Self {
            answer,
            form,
            found: Vec::new(),
        }
    }

    /// Gives a call the id that it lacks, or that an earlier one has taken.
    pub fn mend_id(&self, id: &mut Value) {
        if let Some(text) = id.as_str()
            && !text.is_empty()
            && self.found.iter().all(|call| call.id != text)
        {
            return;
        }
        let place = [self.answer.to_string(), self.found.len().to_string()];
        // Mistral takes only nine letters and digits.
        *id = format!("c{}", digest::short(place)).into();
    }

    /// Reads the call that `holder` has under `name` and `arguments_field`, and mends those two.
    pub fn add(&mut self, id: &Value, holder: &mut Value, arguments_field: &str) {
        let call = ToolCall::new(id, &holder["name"], &holder[arguments_field]);
        holder["name"] = call.name.as_str().into();
        let object = match &call.arguments {
            Ok(arguments) if arguments.is_object() => arguments.clone(),
            _ => json!({}),
        };
        let written = &mut holder[arguments_field];
        match self.form {
            Arguments::Object => *written = object,
            // The model's own spacing keeps a server's prompt cache valid.
            Arguments::Text if spells(written, &object) => {}
            Arguments::Text => *written = object.to_string().into(),
        }
        self.found.push(call);
    }
}

fn spells(written: &Value, object: &Value) -> bool {
    let text = written.as_str().unwrap_or_default();
    serde_json::from_str::<Value>(text).is_ok_and(|read| read == *object)
}

/// Mends the assistant's message of Chat Completions or Ollama, an object, and returns its calls.
pub fn mend_message(message: &mut Value, mut calls: Calls) -> Vec<ToolCall> {
    let mut echoed = Vec::new();
    for received in message["tool_calls"].as_array().into_iter().flatten() {
        if !received["function"].is_object() {
            continue;
        }
        let mut call = received.clone();
        call["type"] = "function".into();
        calls.mend_id(&mut call["id"]);
        let id = call["id"].clone();
        calls.add(&id, &mut call["function"], "arguments");
        // Only streams number their calls.
        call["index"] = Value::Null;
        drop_blank_fields(&mut call);
        echoed.push(call);
    }
    let mut content = message["content"].clone();
    if echoed.is_empty() && text_of(&content).trim().is_empty() {
        content = NO_REPLY.into();
    }
    message["role"] = "assistant".into();
    message["tool_calls"] = echoed.into();
    drop_blank_fields(message);
    // Beside calls it may be null, but chat templates need it to be there.
    message["content"] = content;
    calls.found
}

/// A message's content is a string, or a list of parts.
pub fn text_of(content: &Value) -> String {
    let Some(parts) = content.as_array() else {
        return crate::text::loose::as_text(content);
    };
    parts
        .iter()
        .filter_map(|part| part["text"].as_str())
        .collect()
}

fn drop_blank_fields(object: &mut Value) {
    if let Value::Object(fields) = object {
        fields.retain(|_, value| !value.is_null() && *value != json!([]));
    }
}
