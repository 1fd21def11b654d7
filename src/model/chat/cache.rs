//! Cache markers for Claude behind a gateway, which caches nothing without them.

use serde_json::{Value, json};

use crate::model::fallback::{items, remove};

/// Gateways differ in where they want the marker of a tool's result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Markers {
    /// OpenRouter reads markers only on parts of the content.
    OnParts,
    /// LiteLLM and others leave a part's marker inside the result, where Anthropic rejects it.
    OnToolMessages,
}

impl Markers {
    /// `None` for other vendors' models, and for those that were only distilled from Claude.
    pub fn for_model(model: &str, address: &str) -> Option<Self> {
        let model = model.to_lowercase();
        let mut pieces = model.split(['/', '.', ':', '@']);
        if !pieces.any(|piece| piece.starts_with("claude")) {
            return None;
        }
        if address.contains("openrouter") {
            Some(Self::OnParts)
        } else {
            Some(Self::OnToolMessages)
        }
    }

    /// Marks the instructions, and the conversation so far.
    pub fn add(self, messages: &mut [Value]) {
        if let [system, .., last] = messages {
            self.mark(system);
            self.mark(last);
        }
    }

    fn mark(self, message: &mut Value) {
        if self == Self::OnToolMessages && message["role"] == "tool" {
            message["cache_control"] = marker();
            return;
        }
        if let Some(text) = message["content"].as_str() {
            message["content"] = json!([part(text)]);
        }
        if let Some(last) = items(message, "content").last_mut() {
            last["cache_control"] = marker();
        }
    }
}

/// A first message whose first text other conversations share.
pub fn shared_opening(texts: &[String]) -> Value {
    let mut parts: Vec<_> = texts.iter().map(|text| part(text)).collect();
    if let Some(shared) = parts.first_mut() {
        shared["cache_control"] = marker();
    }
    json!({"role": "user", "content": parts})
}

/// Leaves the body as it would be for any other model.
pub fn remove_markers(body: &mut Value) {
    for message in items(body, "messages") {
        remove(message, "cache_control");
        if message["role"] != "assistant"
            && let Some(parts) = message["content"].as_array()
        {
            let texts: Vec<_> = parts.iter().filter_map(|it| it["text"].as_str()).collect();
            message["content"] = texts.join("\n").into();
        }
    }
}

fn part(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn marker() -> Value {
    json!({"type": "ephemeral"})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_claude_gets_markers() {
        for model in [
            "claude-sonnet-5-6",
            "anthropic/claude-opus-5.6",
            "bedrock/us.anthropic.claude-haiku-5-5-v1:0",
            "Claude-Team",
        ] {
            assert!(Markers::for_model(model, "").is_some(), "{model}");
        }
        for model in ["gpt-6.2-sol", "someone/Qwen3.5-27B-Claude-4.6-Distilled"] {
            assert_eq!(Markers::for_model(model, ""), None, "{model}");
        }
    }

    #[test]
    fn openrouter_gets_a_results_marker_on_its_text() {
        let mut messages = [
            json!({"role": "system", "content": "a"}),
            json!({"role": "tool", "content": "b"}),
        ];
        let markers = Markers::for_model("anthropic/claude-x", "https://openrouter.ai/api/v1");
        markers.unwrap().add(&mut messages);
        let text = json!({"type": "text", "text": "b", "cache_control": {"type": "ephemeral"}});
        assert_eq!(messages[1], json!({"role": "tool", "content": [text]}));
    }
}
