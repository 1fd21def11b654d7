//! The server's side of MCP: JSON-RPC, one message a line, with tools and nothing else.

use std::io::{BufRead, Read};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::domain::ToolSpec;
use crate::text::loose::{self, or_default};

/// Newest first. Tools work alike in all of them.
const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const LONGEST_MESSAGE: u64 = 16 << 20;

const PARSE_ERROR: i32 = -32700;
const INVALID_REQUEST: i32 = -32600;
const METHOD_NOT_FOUND: i32 = -32601;

pub enum Step {
    Ignore,
    Respond(Value),
    Call {
        id: Value,
        name: String,
        arguments: Value,
        /// Null unless the client wants to hear of progress.
        progress_token: Value,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: Value,
    #[serde(deserialize_with = "or_default")]
    method: Option<String>,
    #[serde(deserialize_with = "or_default")]
    params: Params,
}

/// The parameters of `initialize` and of `tools/call`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Params {
    #[serde(deserialize_with = "or_default")]
    protocol_version: String,
    #[serde(deserialize_with = "or_default")]
    name: String,
    arguments: Value,
    #[serde(rename = "_meta")]
    meta: Value,
}

/// `None` at the end of the input.
pub fn next_line(input: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let length = input
        .take(LONGEST_MESSAGE)
        .read_until(b'\n', &mut line)
        .ok()?;
    if length == 0 {
        return None;
    }
    let text = String::from_utf8_lossy(&line);
    Some(text.trim_start_matches('\u{feff}').trim().to_owned())
}

pub fn read(line: &str, tools: &[ToolSpec]) -> Step {
    if line.is_empty() {
        return Step::Ignore;
    }
    let Ok(received) = serde_json::from_str::<Value>(line) else {
        return Step::Respond(error(&Value::Null, PARSE_ERROR, "not valid JSON"));
    };
    if !received.is_object() {
        return Step::Respond(error(&Value::Null, INVALID_REQUEST, "not a request"));
    }
    let Message { id, method, params } = loose::typed(&received);
    // Neither a response, which has no method, nor a notification, which has no id, is answered.
    let Some(method) = method else {
        return Step::Ignore;
    };
    if id.is_null() {
        return Step::Ignore;
    }
    match method.as_str() {
        "initialize" => Step::Respond(success(&id, introduction(&params.protocol_version))),
        "ping" => Step::Respond(success(&id, json!({}))),
        "tools/list" => Step::Respond(success(&id, tool_list(tools))),
        "tools/call" => Step::Call {
            id,
            name: params.name,
            arguments: params.arguments,
            progress_token: params.meta["progressToken"].clone(),
        },
        _ => Step::Respond(error(&id, METHOD_NOT_FOUND, "method not found")),
    }
}

fn introduction(asked_version: &str) -> Value {
    let version = if VERSIONS.contains(&asked_version) {
        asked_version
    } else {
        VERSIONS[0]
    };
    json!({
        "protocolVersion": version,
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "diff-review", "version": env!("CARGO_PKG_VERSION")},
    })
}

fn tool_list(tools: &[ToolSpec]) -> Value {
    let mut listed = Vec::new();
    for tool in tools {
        listed.push(json!({
            "name": tool.name,
            "description": tool.description,
            "inputSchema": tool.schema,
            // Or Claude Code puts a long result in a file, which its model cannot read here.
            "_meta": {"anthropic/maxResultSizeChars": 500_000},
        }));
    }
    json!({"tools": listed})
}

pub fn tool_result(id: &Value, text: &str, is_error: bool) -> Value {
    let content = json!([{"type": "text", "text": text}]);
    success(id, json!({"content": content, "isError": is_error}))
}

pub fn progress(token: &Value, seconds: u64) -> Value {
    let params = json!({"progressToken": token, "progress": seconds, "message": "reviewing"});
    json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})
}

fn success(id: &Value, result: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "result": result})
}

pub fn error(id: &Value, code: i32, message: &str) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": message}})
}
