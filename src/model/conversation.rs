//! What every provider offers: a conversation of turns and replies.

use serde_json::Value;

use super::meter::Meter;
use super::settings::ModelSettings;
use super::tool_name;
use crate::domain::{Effort, ToolSpec};
use crate::error::Result;
use crate::text::loose;

/// What stays the same through a conversation.
#[derive(Clone)]
pub struct Setup {
    pub system: String,
    /// The last one ends the conversation.
    pub tools: Vec<ToolSpec>,
    /// Each reply is one JSON call held to a schema, in place of native tool calls.
    pub action_mode: bool,
    /// `None` leaves it to the provider.
    pub effort: Option<Effort>,
}

#[derive(Clone)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The error says why they cannot be read.
    pub arguments: Result<Value, String>,
}

pub struct ToolResult {
    pub id: String,
    pub name: String,
    pub output: Result<String, String>,
}

/// What we say next.
#[derive(Default)]
pub struct Turn {
    pub results: Vec<ToolResult>,
    pub texts: Vec<String>,
    /// Other conversations start with the same first text.
    pub shares_prefix: bool,
    pub must_submit: bool,
}

#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub context_tokens: usize,
    pub output_tokens: usize,
    pub has_native_tools: bool,
}

/// Whole replies as the server gave them, each under a digest of the request that it answered.
pub trait KeptReplies {
    fn get(&self, request: &str) -> Option<Value>;

    fn keep(&self, request: &str, reply: &Value);
}

pub trait Conversation {
    fn send(&mut self, turn: Turn) -> Result<Reply>;

    /// Like `send`, but a kept reply takes the place of the request, and a new one is kept.
    /// That works only where we hold the history.
    fn replay_or_send(&mut self, turn: Turn, _kept: &dyn KeptReplies) -> Result<Reply> {
        self.send(turn)
    }

    /// The submission was accepted.
    fn finish(&mut self) {}
}

pub trait Provider: Send + Sync {
    fn limits(&self) -> Limits;

    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a>;
}

impl ToolCall {
    /// `arguments` is an object, or one written out in a string.
    pub fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::Null => Ok(Value::Object(Default::default())),
            Value::String(text) if text.trim().is_empty() => Ok(Value::Object(Default::default())),
            Value::String(text) => serde_json::from_str(text)
                .map(loose::decoded)
                .map_err(|cause| format!("The arguments are not valid JSON: {cause}.")),
            other => Ok(other.clone()),
        };
        Self {
            id: loose::as_text(id),
            name: tool_name::clean(&loose::as_text(name)),
            arguments,
        }
    }
}

impl ToolResult {
    /// For protocols that have no error flag.
    pub fn text(&self) -> String {
        match &self.output {
            Ok(text) => text.clone(),
            Err(problem) => format!("Error: {problem}"),
        }
    }
}

impl Turn {
    pub fn bytes(&self) -> usize {
        let mut bytes = self.texts.iter().map(String::len).sum();
        for result in &self.results {
            let (Ok(text) | Err(text)) = &result.output;
            bytes += text.len();
        }
        bytes
    }
}

impl Setup {
    /// In action mode, the instructions describe the tools instead.
    pub fn native_tools(&self) -> &[ToolSpec] {
        if self.action_mode { &[] } else { &self.tools }
    }

    pub fn bytes(&self) -> usize {
        let mut bytes = self.system.len();
        for tool in self.native_tools() {
            bytes += tool.description.len() + tool.schema.to_string().len();
        }
        bytes
    }
}

impl Limits {
    /// A reply gets at most a quarter of a small context, unless the user says otherwise.
    pub(super) fn within(
        context_tokens: usize,
        usual_output: usize,
        settings: &ModelSettings,
    ) -> Self {
        let output_tokens = settings
            .max_output_tokens
            .unwrap_or(usual_output.min(context_tokens / 4));
        Self {
            context_tokens,
            output_tokens,
            has_native_tools: true,
        }
    }
}
