//! `chat`: any server that speaks Chat Completions.

use serde_json::{Value, json};

use super::echo::{self, Arguments, text_of};
use super::protocol::{self, Fallback, Protocol, Request, append, remove, retain};
use super::transport::Transport;
use super::{action_schema, chat_stream};
use crate::domain::ToolSpec;
use crate::model::conversation::{Limits, Reply, Target, ToolResult, Turn};
use crate::model::failure::{self, Failure};
use crate::model::prices::{Tokens, count};
use crate::text::loose;

const SYSTEM_ROLE_WORDS: &str = "system role|system message|role 'system'|developer instruction|\
    must alternate";
const EXTRA_FIELD_WORDS: &str = "reasoning|unsupported|not permitted|not allowed|unknown|\
    unrecognized";

pub struct Chat {
    /// Servers differ in what cap they accept, so none is sent until a limit is known.
    output_cap_field: Option<&'static str>,
    /// Claude behind a gateway caches only what is marked.
    needs_cache_markers: bool,
    is_openrouter: bool,
}

impl Chat {
    /// Asks the server about itself, and corrects the limits of `target`. Only llama.cpp answers.
    pub fn probe(transport: &Transport, target: &mut Target) -> Self {
        let properties = transport.probe("/v1/chat/completions", "/props", None);
        let properties = properties.unwrap_or_default();
        let served = count(&properties["default_generation_settings"]["n_ctx"]) as usize;
        let settings = target.settings;
        let context = settings.context_tokens.or((served > 0).then_some(served));
        target.limits = Limits::within(context.unwrap_or(128_000), 8192, settings);
        // llama.cpp silently drops `tools` when the model's template has none.
        target.limits.has_native_tools =
            properties["chat_template_caps"]["supports_tools"] != false;

        let host = transport.url.host_str().unwrap_or_default();
        let output_cap_field = if context.is_none() && settings.max_output_tokens.is_none() {
            None
        } else if host.ends_with(".openai.com") || host.ends_with(".azure.com") {
            Some("max_completion_tokens")
        } else {
            Some("max_tokens")
        };
        Self {
            output_cap_field,
            needs_cache_markers: is_claude(target.name),
            is_openrouter: transport.url.as_str().contains("openrouter"),
        }
    }

    /// `length` is also said when the context ends before the output cap does.
    fn has_filled_context(&self, tokens: Tokens, limits: Limits) -> bool {
        // llama.cpp stops one token short.
        let used = tokens.input.saturating_add(tokens.output).saturating_add(1);
        self.output_cap_field.is_some()
            && tokens.output < limits.output_tokens as u64
            && used >= limits.context_tokens as u64
    }

    fn mark_for_cache(&self, message: &mut Value) {
        // OpenRouter reads markers only on parts of the content. LiteLLM and others would leave a
        // part's marker inside a tool's result, where Anthropic rejects it.
        if message["role"] == "tool" && !self.is_openrouter {
            return add_marker(message);
        }
        if let Some(text) = message["content"].as_str() {
            message["content"] = json!([text_part(text)]);
        }
        if let Some(last) = protocol::items(message, "content").last_mut() {
            add_marker(last);
        }
    }
}

impl Protocol for Chat {
    fn items(&self, turn: &Turn) -> Vec<Value> {
        if self.needs_cache_markers && turn.shares_prefix {
            let mut parts: Vec<_> = turn.texts.iter().map(|text| text_part(text)).collect();
            if let Some(shared) = parts.first_mut() {
                add_marker(shared);
            }
            return vec![json!({"role": "user", "content": parts})];
        }
        let result =
            |it: &ToolResult| json!({"role": "tool", "tool_call_id": it.id, "content": it.text()});
        items(turn, result)
    }

    fn body(&self, request: &Request) -> Value {
        let mut body = json!({"model": request.model, "stream": true});
        body["stream_options"] = json!({"include_usage": true});
        if let Some(field) = self.output_cap_field {
            body[field] = request.limits.output_tokens.into();
        }
        if request.setup.action_mode {
            let schema = json!({"name": "action", "schema": action_schema::tied(request)});
            body["response_format"] = json!({"type": "json_schema", "json_schema": schema});
        } else {
            body["tools"] = request.setup.tools.iter().map(function).collect();
        }
        if let Some(effort) = request.setup.effort {
            body["reasoning_effort"] = effort.name().into();
        }
        body["messages"] = messages(request);
        if self.needs_cache_markers
            && let [system, .., last] = protocol::items(&mut body, "messages")
        {
            self.mark_for_cache(system);
            self.mark_for_cache(last);
        }
        body
    }

    fn fallbacks(&self) -> Vec<Fallback> {
        let usage_words = "stream_options|include_usage";
        let effort_words = "effort|support thinking";
        vec![
            Fallback::new("`stream_options`", usage_words, |body| {
                remove(body, "stream_options");
            }),
            Fallback::no_stream(),
            Fallback::new("that effort for this model", effort_words, |body| {
                remove(body, "reasoning_effort");
            }),
            Fallback::format("a JSON schema", ask_for_any_json),
            Fallback::format("JSON mode", |body| remove(body, "response_format")),
            Fallback::new("cache markers", "cache", remove_markers).usual_suspect(),
            Fallback::new("`max_tokens`", "max_completion_tokens", rename_cap),
            Fallback::new("a system message", SYSTEM_ROLE_WORDS, move_system_to_user),
            Fallback::new("its own extra fields back", EXTRA_FIELD_WORDS, drop_extras),
        ]
    }

    fn assemble(&self, stream: &str) -> Result<Value, Failure> {
        chat_stream::assemble(stream)
    }

    /// Each gateway has its own names for cached tokens.
    fn tokens(&self, answer: &Value) -> Tokens {
        let usage = &answer["usage"];
        let details = &usage["prompt_tokens_details"];
        let cache_read = count(&details["cached_tokens"])
            .max(count(&usage["prompt_cache_hit_tokens"]))
            .max(count(&usage["cache_read_input_tokens"]));
        let cache_write =
            count(&details["cache_write_tokens"]).max(count(&usage["cache_creation_input_tokens"]));
        let cached = cache_read.saturating_add(cache_write);
        let mut input = count(&usage["prompt_tokens"]);
        // Some gateways count as Anthropic does, without the cached tokens.
        if input < cached {
            input = input.saturating_add(cached);
        }
        Tokens {
            input,
            cache_read,
            cache_write,
            output: count(&usage["completion_tokens"]),
        }
    }

    fn read(&self, answer: &Value, limits: Limits) -> Result<(Reply, Vec<Value>), Failure> {
        let choice = &answer["choices"][0];
        if !choice["error"].is_null() {
            return Err(Failure::embedded(&json!({"error": choice["error"]})));
        }
        let reason = choice["finish_reason"].as_str();
        if reason == Some("length") && self.has_filled_context(self.tokens(answer), limits) {
            return Err(failure::context_full());
        }
        failure::check_ending(reason)?;
        let message = choice["message"].clone();
        if !message.is_object() {
            return Err(Failure::not_a_reply(&answer.to_string()));
        }
        if let Some(refusal) = loose::text(&message, &["refusal"]) {
            return Err(failure::refused(&format!("refusal: {refusal}")));
        }
        Ok(echo::mend_message(answer, message, Arguments::Text))
    }
}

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
    (!turn.texts.is_empty()).then(|| json!({"role": "user", "content": turn.texts.join("\n")}))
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

/// False for a model that was only distilled from Claude, such as `Qwen-Claude-Distilled`.
fn is_claude(model: &str) -> bool {
    let mut pieces = model.split(['/', '.', ':', '@']);
    pieces.any(|piece| piece.to_lowercase().starts_with("claude"))
}

fn text_part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn add_marker(object: &mut Value) {
    object["cache_control"] = json!({"type": "ephemeral"});
}

/// Leaves the body as it would be for any other model.
fn remove_markers(body: &mut Value) {
    for message in protocol::items(body, "messages") {
        remove(message, "cache_control");
        if message["role"] != "assistant"
            && let Some(parts) = message["content"].as_array()
        {
            let texts: Vec<_> = parts.iter().filter_map(|it| it["text"].as_str()).collect();
            message["content"] = texts.join("\n").into();
        }
    }
}

fn ask_for_any_json(body: &mut Value) {
    if let Some(format) = body.get_mut("response_format") {
        *format = json!({"type": "json_object"});
    }
}

fn rename_cap(body: &mut Value) {
    if let Some(cap) = body.get("max_tokens").cloned() {
        remove(body, "max_tokens");
        body["max_completion_tokens"] = cap;
    }
}

fn move_system_to_user(body: &mut Value) {
    if let Some(Value::Array(messages)) = body.get_mut("messages")
        && let [system, user, ..] = messages.as_mut_slice()
        && system["role"] == "system"
    {
        let texts = [text_of(&system["content"]), text_of(&user["content"])];
        user["content"] = texts.join("\n\n").into();
        messages.remove(0);
    }
}

/// Keeps only the standard fields of the model's earlier replies.
fn drop_extras(body: &mut Value) {
    let messages = protocol::items(body, "messages").iter_mut();
    for message in messages.filter(|message| message["role"] == "assistant") {
        retain(message, |name, _| {
            ["role", "content", "tool_calls"].contains(&name)
        });
        for call in protocol::items(message, "tool_calls") {
            retain(call, |name, _| ["id", "type", "function"].contains(&name));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_claude_gets_markers() {
        assert!(is_claude("bedrock/us.anthropic.claude-haiku-5-5-v1:0"));
        assert!(is_claude("Claude-Team"));
        assert!(!is_claude("someone/Qwen3.5-27B-Claude-4.6-Distilled"));
    }

    #[test]
    fn openrouter_gets_a_results_marker_on_its_text() {
        let chat = Chat {
            output_cap_field: None,
            needs_cache_markers: true,
            is_openrouter: true,
        };
        let mut message = json!({"role": "tool", "content": "b"});
        chat.mark_for_cache(&mut message);
        let text = json!({"type": "text", "text": "b", "cache_control": {"type": "ephemeral"}});
        assert_eq!(message, json!({"role": "tool", "content": [text]}));
    }
}
