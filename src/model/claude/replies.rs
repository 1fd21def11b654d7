//! Follows the model's replies in what `claude -p` prints: the calls of each, and what they use.
//!
//! Over MCP `claude` makes a reply's calls one at a time, each after the result of the last. But it
//! also prints them all under the id of their reply, so they can be run as one turn.

use std::mem::take;

use serde_json::Value;

use crate::error::Result;
use crate::model::conversation::ToolCall;
use crate::model::failure;
use crate::model::meter::Meter;
use crate::model::prices::Tokens;
use crate::model::program::bridge::TOOL_PREFIX;
use crate::text::loose::as_text;

pub struct Replies<'a> {
    meter: &'a Meter<'a>,
    /// The id of the current reply. `None` before the first.
    id: Option<String>,
    calls: Vec<ToolCall>,
    stop_reason: String,
    /// The end of a reply is announced only if it is streamed.
    pub is_streaming: bool,
    booked_for_reply: Tokens,
    booked: Tokens,
    has_cost: bool,
}

impl<'a> Replies<'a> {
    /// Counts the first request, which may get no reply.
    pub fn new(meter: &'a Meter<'a>) -> Self {
        meter.count_request();
        Self {
            meter,
            id: None,
            calls: Vec::new(),
            stop_reason: String::new(),
            is_streaming: false,
            booked_for_reply: Tokens::default(),
            booked: Tokens::default(),
            has_cost: false,
        }
    }

    /// Returns the calls of a reply that this line shows to be complete. Mostly there are none.
    pub fn hear(&mut self, printed: &Value) -> Result<Vec<ToolCall>> {
        let event = &printed["event"];
        match kind_of(printed) {
            "message_start" => {
                self.is_streaming = true;
                return self.add(&event["message"]);
            }
            "assistant" => return self.add(&printed["message"]),
            "message_delta" => {
                self.stop_reason = as_text(&event["delta"]["stop_reason"]);
                self.book(&event["usage"]);
            }
            "message_stop" => {
                self.is_streaming = false;
                return self.take_calls();
            }
            "result" => {
                let total = Tokens::of_anthropic(&printed["usage"]);
                let rest = total.combine(self.booked, u64::saturating_sub);
                self.meter.charge(rest, printed["total_cost_usd"].as_f64());
                self.has_cost = true;
            }
            _ => {}
        }
        Ok(Vec::new())
    }

    /// The calls so far. As on other providers, those of a reply that broke off are not trusted.
    pub fn take_calls(&mut self) -> Result<Vec<ToolCall>> {
        let calls = take(&mut self.calls);
        match take(&mut self.stop_reason).as_str() {
            _ if calls.is_empty() => Ok(calls),
            "max_tokens" => Err(failure::truncated().error.hint(
                "Raise Claude Code's CLAUDE_CODE_MAX_OUTPUT_TOKENS, or choose another model with --model.",
            )),
            "refusal" => Err(failure::refused("refusal").error),
            _ => Ok(calls),
        }
    }

    /// Adds a part of a reply. If it starts a new reply, returns the calls of the one before.
    fn add(&mut self, part: &Value) -> Result<Vec<ToolCall>> {
        let earlier_id = self.id.replace(as_text(&part["id"]));
        let mut earlier_calls = Ok(Vec::new());
        if earlier_id.is_some() && earlier_id != self.id {
            earlier_calls = self.take_calls();
            self.meter.count_request();
            self.booked_for_reply = Tokens::default();
        }
        self.book(&part["usage"]);
        if let Some(reason) = part["stop_reason"].as_str() {
            self.stop_reason = reason.to_owned();
        }
        let blocks = part["content"].as_array().into_iter().flatten();
        let calls = blocks.filter(|block| block["type"] == "tool_use");
        self.calls.extend(calls.map(read_call));
        earlier_calls
    }

    /// Each mention of a reply's usage is a running total. The cost comes only with the result.
    fn book(&mut self, usage: &Value) {
        let new = Tokens::of_anthropic(usage).combine(self.booked_for_reply, u64::saturating_sub);
        self.booked_for_reply = self.booked_for_reply.combine(new, u64::saturating_add);
        self.booked = self.booked.combine(new, u64::saturating_add);
        self.meter.charge(new, Some(0.0));
    }
}

impl Drop for Replies<'_> {
    /// Without a result, what the replies cost is unknown.
    fn drop(&mut self) {
        if !self.has_cost && self.id.is_some() {
            self.meter.charge(Tokens::default(), None);
        }
    }
}

/// What a printed line is: its most specific type, or `request_failed`.
pub fn kind_of(printed: &Value) -> &str {
    match printed["type"].as_str().unwrap_or_default() {
        "system" => printed["subtype"].as_str().unwrap_or_default(),
        "stream_event" => printed["event"]["type"].as_str().unwrap_or_default(),
        "assistant" if printed["error"].is_string() => "request_failed",
        other => other,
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

    use super::*;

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

            let meter = Meter::new(&crate::progress::Silent, std::time::Duration::ZERO, None);
            let mut turns = Replies::new(&meter);
            let mut gathered = Vec::new();
            for line in &lines {
                gathered.push(turns.hear(line).unwrap());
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
