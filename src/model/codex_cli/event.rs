//! The lines of JSON that `codex exec --json` prints.

use serde_json::Value;

use super::config::SERVER;
use super::login::not_logged_in;
use super::request::RESOURCE_READERS;
use crate::error::{Error, Kind};
use crate::model::failure::{self, Failure};
use crate::model::tokens::Tokens;
use crate::text::has_any;
use crate::text::loose::as_text;

const NO_LOGIN: &[&str] = &["sign in again", "status 401", "not logged in"];
const USAGE_LIMIT: &[&str] = &[
    "usage limit",
    "quota exceeded",
    "out of credits",
    "spend cap",
];
const OUTAGE: &[&str] = &[
    "status 5",
    "stream disconnected",
    "connection failed",
    "high demand",
    "at capacity",
    "retry limit",
];

pub enum Event {
    /// The model has begun a call to one of our tools.
    Calling,
    /// The model has used a tool that we did not give it.
    Foreign(String),
    Said(String),
    /// A request failed. `codex` may try again.
    Trouble(String),
    Completed(Tokens),
    Failed(Error),
    Other,
}

impl Event {
    pub fn read(printed: &Value) -> Self {
        match printed["type"].as_str().unwrap_or_default() {
            "turn.completed" => Self::Completed(tokens(&printed["usage"])),
            "turn.failed" => Self::Failed(failed(&as_text(&printed["error"]["message"]))),
            "error" => Self::Trouble(failure::explanation(&as_text(&printed["message"]))),
            stage if stage.starts_with("item.") => Self::of_item(stage, &printed["item"]),
            _ => Self::Other,
        }
    }

    /// An item of a kind that we do not know counts as a tool.
    fn of_item(stage: &str, item: &Value) -> Self {
        match item["type"].as_str().unwrap_or("an unnamed one") {
            "agent_message" => Self::Said(as_text(&item["text"])),
            "reasoning" | "error" => Self::Other,
            "mcp_tool_call" => Self::of_call(stage, item),
            kind => Self::Foreign(kind.to_owned()),
        }
    }

    fn of_call(stage: &str, call: &Value) -> Self {
        let server = as_text(&call["server"]);
        let tool = as_text(&call["tool"]);
        if RESOURCE_READERS.contains(&tool.as_str()) {
            // A list of every server's resources is booked to `codex`, and a model may make up a server.
            let is_elsewhere = server != SERVER && server != "codex";
            if !is_elsewhere || call["status"] != "completed" {
                return Self::Other;
            }
        }
        if server != SERVER {
            Self::Foreign(format!("{tool} of {server}"))
        } else if stage == "item.started" {
            Self::Calling
        } else {
            Self::Other
        }
    }
}

fn tokens(usage: &Value) -> Tokens {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    Tokens {
        input: count("input_tokens"),
        cache_read: count("cached_input_tokens"),
        cache_write: count("cache_write_input_tokens"),
        output: count("output_tokens"),
    }
}

/// `codex` gives only words, and no code.
fn failed(said: &str) -> Error {
    let lower = said.to_lowercase();
    let mentions = |phrases: &[&str]| has_any(&lower, phrases);
    let explanation = failure::explanation(said);
    if mentions(NO_LOGIN) {
        return not_logged_in(&explanation);
    }
    let error = Error::new(format!("`codex` failed: {explanation}"));
    if mentions(USAGE_LIMIT) {
        let hint = "Wait until the limit resets, or choose another provider with --model.";
        return error.hint(hint).kind(Kind::Final);
    }
    if Failure::of_status(400, said).error.kind == Kind::Overflow {
        return error.hint(failure::SEND_LESS).kind(Kind::Overflow);
    }
    if mentions(OUTAGE) {
        return error.hint(failure::TRY_LATER).kind(Kind::Passing);
    }
    error.hint("Choose another model with --model.")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_failure_has_its_kind() {
        for (said, kind) in [
            ("You’ve hit your usage limit. Try again at 7.", Kind::Final),
            ("Please log out and sign in again.", Kind::NoAccess),
            ("unexpected status 401 Unauthorized", Kind::NoAccess),
            ("No room in the model's context window.", Kind::Overflow),
            ("unexpected status 503 Service Unavailable", Kind::Passing),
            (r#"{"detail": "The model is not supported"}"#, Kind::Other),
        ] {
            assert_eq!(failed(said).kind, kind, "{said}");
        }
    }

    #[test]
    fn only_our_tools_and_fruitless_resource_readers_may_be_used() {
        let call = |server: &str, tool: &str, status: &str| json!({"type": "mcp_tool_call", "server": server, "tool": tool, "status": status});
        for (item, is_foreign) in [
            (call("review", "Read", "completed"), false),
            (call("codex", "list_mcp_resources", "completed"), false),
            (call("files", "read_mcp_resource", "failed"), false),
            (json!({"type": "reasoning"}), false),
            (call("files", "read_mcp_resource", "completed"), true),
            (call("files", "Read", "failed"), true),
            (json!({"type": "command_execution"}), true),
            (json!({"type": "something_new"}), true),
            (json!(7), true),
        ] {
            let event = Event::read(&json!({"type": "item.completed", "item": item}));
            assert_eq!(matches!(event, Event::Foreign(_)), is_foreign, "{item}");
        }
    }
}
