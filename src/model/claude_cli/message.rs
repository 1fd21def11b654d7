//! The lines of JSON that `claude -p` prints.

use serde::Deserialize;
use serde_json::Value;

use crate::text::loose::{self, each, or_default};

/// The name of our MCP server.
pub const SERVER: &str = "review";
/// `claude` puts this before the name of each of our tools.
pub const TOOL_PREFIX: &str = "mcp__review__";

pub enum Message {
    Started(StartReport),
    Retrying(Retry),
    /// A reply of the model begins to stream.
    ReplyStart(ModelMessage),
    /// One finished block of a reply, whether that is streamed or not.
    ReplyPart(ModelMessage),
    /// Why the streamed reply stops, and its final usage.
    ReplyStop {
        reason: String,
        usage: Value,
    },
    /// The stream has closed, even if it was cut.
    ReplyEnd,
    /// A request has failed for good. Holds `claude`'s name for the cause.
    RequestFailed(String),
    Result(Outcome),
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StartReport {
    /// Names, but kept as values so that an entry of any other shape counts as a foreign tool.
    #[serde(deserialize_with = "each")]
    pub tools: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Retry {
    #[serde(deserialize_with = "or_default")]
    pub attempt: u32,
    #[serde(deserialize_with = "or_default")]
    pub max_retries: u32,
    #[serde(deserialize_with = "or_default")]
    pub retry_delay_ms: f64,
    /// `None` when no answer came.
    #[serde(deserialize_with = "or_default")]
    pub error_status: Option<u16>,
}

/// As the Messages API writes it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ModelMessage {
    #[serde(deserialize_with = "or_default")]
    pub id: String,
    #[serde(deserialize_with = "each")]
    pub content: Vec<Value>,
    #[serde(deserialize_with = "or_default")]
    pub stop_reason: Option<String>,
    pub usage: Value,
}

/// The last message of a process.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Outcome {
    #[serde(deserialize_with = "or_default")]
    pub subtype: String,
    #[serde(deserialize_with = "or_default")]
    is_error: bool,
    /// The model's last words, or why the process failed.
    #[serde(skip)]
    pub text: String,
    #[serde(deserialize_with = "or_default")]
    pub terminal_reason: String,
    #[serde(deserialize_with = "or_default")]
    pub api_error_status: Option<u16>,
    /// As the Messages API writes it. After a failure it may lack the last reply.
    pub usage: Value,
    #[serde(deserialize_with = "or_default")]
    pub total_cost_usd: Option<f64>,
}

impl Message {
    pub fn read(printed: &Value) -> Self {
        match (printed["type"].as_str(), printed["subtype"].as_str()) {
            (Some("system"), Some("init")) => Self::Started(loose::typed(printed)),
            (Some("system"), Some("api_retry")) => Self::Retrying(loose::typed(printed)),
            (Some("stream_event"), _) => Self::read_event(&printed["event"]),
            (Some("assistant"), _) => match printed["error"].as_str() {
                Some(cause) => Self::RequestFailed(cause.to_owned()),
                None => Self::ReplyPart(loose::typed(&printed["message"])),
            },
            (Some("result"), _) => Self::Result(Outcome {
                text: loose::text(printed, &["result", "errors", "subtype"]).unwrap_or_default(),
                ..loose::typed(printed)
            }),
            _ => Self::Other,
        }
    }

    fn read_event(event: &Value) -> Self {
        match event["type"].as_str() {
            Some("message_start") => Self::ReplyStart(loose::typed(&event["message"])),
            Some("message_delta") => Self::ReplyStop {
                reason: loose::as_text(&event["delta"]["stop_reason"]),
                usage: event["usage"].clone(),
            },
            Some("message_stop") => Self::ReplyEnd,
            _ => Self::Other,
        }
    }
}

impl Outcome {
    pub fn is_success(&self) -> bool {
        self.subtype == "success" && !self.is_error
    }
}
