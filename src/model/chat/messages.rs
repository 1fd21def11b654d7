//! The shapes of tools and messages, which Ollama shares.

use serde_json::{Value, json};

use crate::domain::ToolSpec;
use crate::model::conversation::{ToolResult, Turn};
use crate::model::fallback::append;
use crate::model::wire::Request;

pub fn function(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {
            "name": tool.name,
            "description": tool.description,
            "parameters": tool.schema,
        },
    })
}

pub fn user_text(turn: &Turn) -> Option<Value> {
    if turn.texts.is_empty() {
        return None;
    }
    Some(json!({"role": "user", "content": turn.texts.join("\n")}))
}

pub fn messages(request: &Request) -> Value {
    let mut messages = vec![json!({"role": "system", "content": request.setup.system})];
    messages.extend_from_slice(request.history);
    messages.into()
}

/// Our turn as messages. Its text joins the last result, because Mistral's API and many chat
/// templates reject a user's message straight after a tool's.
pub fn items(turn: &Turn, result: fn(&ToolResult) -> Value) -> Vec<Value> {
    let mut messages: Vec<_> = turn.results.iter().map(result).collect();
    match (messages.last_mut(), user_text(turn)) {
        (Some(last), Some(text)) => append(&mut last["content"], &text["content"]),
        (None, Some(text)) => messages.push(text),
        (_, None) => {}
    }
    messages
}
