//! Gathers the calls of one reply of the model into one turn.
//!
//! Over MCP `claude` makes them one at a time, each after the result of the last. But it also
//! prints them all, under the id of their reply.

use std::mem::take;

use serde_json::Value;

use super::message::{Message, ModelMessage, TOOL_PREFIX};
use crate::error::Result;
use crate::model::conversation::ToolCall;
use crate::model::ending;

#[derive(Default)]
pub struct Turns {
    reply_id: String,
    calls: Vec<ToolCall>,
    stop_reason: String,
    is_streaming: bool,
}

impl Turns {
    /// Returns the calls of a reply that `message` shows to be complete. Mostly there are none.
    pub fn hear(&mut self, message: &Message) -> Result<Vec<ToolCall>> {
        match message {
            Message::ReplyStart(part) => {
                self.is_streaming = true;
                return self.add(part);
            }
            Message::ReplyPart(part) => return self.add(part),
            Message::ReplyStop { reason, .. } => self.stop_reason.clone_from(reason),
            Message::ReplyEnd => {
                self.is_streaming = false;
                return self.take_calls();
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    /// The end of a reply that is not streamed is not announced.
    pub fn is_streaming(&self) -> bool {
        self.is_streaming
    }

    /// The calls so far. As on other providers, those of a reply that broke off are not trusted.
    pub fn take_calls(&mut self) -> Result<Vec<ToolCall>> {
        let calls = take(&mut self.calls);
        match take(&mut self.stop_reason).as_str() {
            _ if calls.is_empty() => Ok(calls),
            "max_tokens" => Err(ending::truncated().error.hint(
                "Raise Claude Code's CLAUDE_CODE_MAX_OUTPUT_TOKENS, or choose another model with --model.",
            )),
            "refusal" => Err(ending::refused("refusal").error),
            _ => Ok(calls),
        }
    }

    fn add(&mut self, part: &ModelMessage) -> Result<Vec<ToolCall>> {
        let mut earlier_calls = Vec::new();
        if part.id != self.reply_id {
            earlier_calls = self.take_calls()?;
            self.reply_id.clone_from(&part.id);
        }
        if let Some(reason) = &part.stop_reason {
            self.stop_reason.clone_from(reason);
        }
        for block in &part.content {
            if block["type"] == "tool_use" {
                self.calls.push(read_call(block));
            }
        }
        Ok(earlier_calls)
    }
}

/// `claude` itself refuses a name without our prefix. The call uses up a turn, but must not run.
fn read_call(block: &Value) -> ToolCall {
    let mut call = ToolCall::new(&block["id"], &block["name"], &block["input"]);
    let written = block["name"].as_str().unwrap_or_default();
    match written.strip_prefix(TOOL_PREFIX) {
        Some(name) => call.name = name.to_owned(),
        None => {
            call.name = "unknown".to_owned();
            call.arguments = Err("There is no such tool.".to_owned());
        }
    }
    call
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::{Message, Turns};

    /// What `claude` prints for a reply with calls of these ids.
    fn printed(reply: usize, ids: &[String], is_streamed: bool) -> Vec<Value> {
        let reply_id = format!("msg_{reply}");
        let event = |event: Value| json!({"type": "stream_event", "event": event});
        let mut lines = Vec::new();
        if is_streamed {
            lines.push(event(
                json!({"type": "message_start", "message": {"id": reply_id}}),
            ));
        }
        for id in ids {
            let call = json!({"type": "tool_use", "id": id, "name": "mcp__review__Read"});
            for block in [json!({"type": "text", "text": "Next."}), call] {
                let message = json!({"id": reply_id, "content": [block]});
                lines.push(json!({"type": "assistant", "message": message}));
                lines.push(json!({"type": "rate_limit_event"}));
            }
        }
        if is_streamed {
            lines.push(event(json!({"type": "message_stop"})));
        }
        lines
    }

    #[test]
    fn each_reply_with_calls_is_one_turn_with_all_of_them() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut expected = Vec::new();
            let mut lines = Vec::new();
            for reply in 0..random.usize(1..8) {
                let calls = 0..random.usize(0..7);
                let ids: Vec<_> = calls.map(|call| format!("{reply}.{call}")).collect();
                lines.extend(printed(reply, &ids, random.bool()));
                expected.push(ids);
            }
            expected.retain(|ids| !ids.is_empty());

            let mut turns = Turns::default();
            let mut gathered = Vec::new();
            for line in &lines {
                gathered.push(turns.hear(&Message::read(line)).unwrap());
            }
            gathered.push(turns.take_calls().unwrap());
            gathered.retain(|calls| !calls.is_empty());
            let ids: Vec<Vec<_>> = gathered
                .into_iter()
                .map(|calls| calls.into_iter().map(|call| call.id).collect())
                .collect();
            assert_eq!(ids, expected, "seed {seed}");
        }
    }
}
