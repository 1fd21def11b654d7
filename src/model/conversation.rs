//! What every back end offers: a conversation of turns and replies.

use serde_json::{Value, json};

use super::meter::Meter;
use super::prices::Price;
use super::settings::ModelSettings;
use crate::domain::{Effort, ToolSpec};
use crate::error::Result;
use crate::text::loose;

/// The longest tool name that the hosted APIs accept.
const LONGEST_NAME: usize = 64;

/// The model to connect to.
pub struct Target<'a> {
    pub name: &'a str,
    pub settings: &'a ModelSettings,
    /// Assumed at first. A back end corrects them if it can ask the server.
    pub limits: Limits,
    pub price: Option<Price>,
}

/// A connected model.
pub trait Provider: Send + Sync {
    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a>;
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

/// Whole replies as the server gave them, each under a digest of the request that it answered.
pub trait KeptReplies {
    fn get(&self, request: &str) -> Option<Value>;

    fn keep(&self, request: &str, reply: &Value);
}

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

/// What we say next.
#[derive(Default)]
pub struct Turn {
    pub results: Vec<ToolResult>,
    pub texts: Vec<String>,
    /// Other conversations start with the same first text.
    pub shares_prefix: bool,
    pub must_submit: bool,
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

#[derive(Default)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
}

#[derive(Clone)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The error says why they cannot be read.
    pub arguments: Result<Value, String>,
}

impl ToolCall {
    /// `arguments` is an object, or one written out in a string.
    pub fn new(id: &Value, name: &Value, arguments: &Value) -> Self {
        let arguments = match arguments {
            Value::Null => Ok(json!({})),
            Value::String(text) if text.trim().is_empty() => Ok(json!({})),
            Value::String(text) => serde_json::from_str(text)
                .map(loose::decoded)
                .map_err(|cause| format!("The arguments are not valid JSON: {cause}.")),
            other => Ok(other.clone()),
        };
        Self {
            id: loose::as_text(id),
            name: clean_name(&loose::as_text(name)),
            arguments,
        }
    }
}

/// A tool's name without what a server's parser left on it. Every API accepts the result.
fn clean_name(written: &str) -> String {
    // Template tokens or the arguments may follow, as in `Read<|channel|>commentary`.
    let head = written
        .split(['<', '(', '{', '\n'])
        .find(|piece| !piece.trim().is_empty())
        .unwrap_or_default();
    // A namespace may come before and a number after, as in `functions.Read:0`.
    let name = head
        .rsplit(['.', ':', '/', '=', '>', '|'])
        .find(|piece| piece.contains(char::is_alphabetic))
        .unwrap_or("unnamed");
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '-';
    name.trim()
        .chars()
        .map(|c| if allowed(c) { c } else { '_' })
        .take(LONGEST_NAME)
        .collect()
}

pub struct ToolResult {
    pub id: String,
    pub name: String,
    pub output: Result<String, String>,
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

#[derive(Clone, Copy)]
pub struct Limits {
    pub context_tokens: usize,
    pub output_tokens: usize,
    pub has_native_tools: bool,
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::clean_name;

    #[test]
    fn the_name_is_found_among_template_tokens() {
        for written in [
            "submit_review",
            "submit_review<|channel|>commentary",
            "functions.submit_review<|constrain|>json",
            "functions.submit_review:0",
            "default_api:submit_review",
            "<|tool_call_begin|>submit_review",
            "<function=submit_review>",
            " submit_review\n</function",
            "submit_review()",
            "submit review",
        ] {
            assert_eq!(clean_name(written), "submit_review", "{written}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn any_name_becomes_one_that_the_apis_accept(written in "(?s).{0,100}") {
            let name = clean_name(&written);
            prop_assert!((1..=64).contains(&name.len()));
            prop_assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c)));
        }
    }
}
