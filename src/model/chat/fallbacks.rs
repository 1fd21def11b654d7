//! What a Chat Completions server may reject.

use serde_json::{Value, json};

use super::cache;
use crate::model::echo::text_of;
use crate::model::fallback::{FORMAT_WORDS, Fallback, items, remove};

pub const ALL: &[Fallback] = &[
    Fallback {
        part: "`stream_options`",
        words: &["stream_options", "include_usage"],
        is_usual_suspect: false,
        apply: |body| remove(body, "stream_options"),
    },
    crate::model::fallback::NO_STREAM,
    Fallback {
        part: "that effort for this model",
        words: &["effort", "support thinking"],
        is_usual_suspect: false,
        apply: |body| remove(body, "reasoning_effort"),
    },
    Fallback {
        part: "a JSON schema",
        words: FORMAT_WORDS,
        is_usual_suspect: true,
        apply: ask_for_any_json,
    },
    Fallback {
        part: "JSON mode",
        words: FORMAT_WORDS,
        is_usual_suspect: true,
        apply: |body| remove(body, "response_format"),
    },
    Fallback {
        part: "cache markers",
        words: &["cache"],
        is_usual_suspect: true,
        apply: cache::remove_markers,
    },
    Fallback {
        part: "`max_tokens`",
        words: &["max_completion_tokens"],
        is_usual_suspect: false,
        apply: rename_output_cap,
    },
    Fallback {
        part: "a system message",
        words: &[
            "system role",
            "system message",
            "role 'system'",
            "developer instruction",
            "must alternate",
        ],
        is_usual_suspect: false,
        apply: move_instructions_to_user,
    },
    Fallback {
        part: "its own extra fields back",
        words: &[
            "reasoning",
            "unsupported",
            "not permitted",
            "not allowed",
            "unknown",
            "unrecognized",
        ],
        is_usual_suspect: false,
        apply: keep_standard_fields,
    },
];

fn ask_for_any_json(body: &mut Value) {
    if let Some(format) = body.get_mut("response_format") {
        *format = json!({"type": "json_object"});
    }
}

fn rename_output_cap(body: &mut Value) {
    if let Some(cap) = body.get("max_tokens").cloned() {
        remove(body, "max_tokens");
        body["max_completion_tokens"] = cap;
    }
}

fn move_instructions_to_user(body: &mut Value) {
    if let Some(Value::Array(messages)) = body.get_mut("messages")
        && let [system, user, ..] = messages.as_mut_slice()
        && system["role"] == "system"
    {
        let texts = [text_of(&system["content"]), text_of(&user["content"])];
        user["content"] = texts.join("\n\n").into();
        messages.remove(0);
    }
}

fn keep_standard_fields(body: &mut Value) {
    for message in items(body, "messages") {
        if message["role"] != "assistant" {
            continue;
        }
        keep_only(message, &["role", "content", "tool_calls"]);
        for call in items(message, "tool_calls") {
            keep_only(call, &["id", "type", "function"]);
        }
    }
}

fn keep_only(object: &mut Value, names: &[&str]) {
    if let Value::Object(fields) = object {
        fields.retain(|name, _| names.contains(&name.as_str()));
    }
}
