use proptest::prelude::*;
use serde_json::{Value, json};

use super::check::{SYSTEM, request_fault};
use super::exchange::{failed, foreign_tool};
use crate::error::Kind;

fn message(text: &str) -> Value {
    json!({"type": "message", "content": [{"type": "input_text", "text": text}]})
}

/// In the form that has its tools and instructions among the input, and in the older one.
fn clean_requests() -> [Value; 2] {
    let reader = json!({"type": "function", "name": "read_mcp_resource"});
    let check = json!({"type": "function", "name": "check"});
    let tools = json!([
        {"type": "namespace", "name": "functions", "tools": [reader]},
        {"type": "namespace", "name": "mcp__review", "tools": [check]},
    ]);
    let listed = json!({"type": "additional_tools", "tools": tools});
    let system = SYSTEM;
    [
        json!({"tools": [], "input": [listed, message(system), message("prompt")]}),
        json!({"tools": tools, "instructions": system, "input": [message("prompt")]}),
    ]
}

fn fault(request: &Value) -> Option<String> {
    request_fault(request, "prompt")
}

#[test]
fn a_request_passes_only_if_it_holds_all_that_is_ours() {
    assert!(fault(&Value::Null).is_some());
    for mut request in clean_requests() {
        assert_eq!(fault(&request), None);
        request["input"].as_array_mut().unwrap().pop();
        assert_eq!(fault(&request).unwrap(), "leaves out our instructions");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded(128))]

    #[test]
    fn whatever_is_added_is_named(name in "x[a-z_]{3,12}", form in 0..2usize, way in 0..8usize) {
        let tool = json!({"type": "function", "name": name});
        let (list, added) = [
            ("tools", tool.clone()),
            ("tools", json!({"type": name})),
            ("tools", json!({"type": "namespace", "name": "mcp__review", "tools": [tool]})),
            ("tools", json!({"type": "namespace", "name": name, "tools": [{"name": "check"}]})),
            ("input", json!({"type": "additional_tools", "tools": tool})),
            ("input", json!({"type": name})),
            ("input", json!({"type": "message", "content": name})),
            ("input", message(&format!("prompt {name}"))),
        ][way].clone();
        let mut request = clean_requests()[form].clone();
        request[list].as_array_mut().unwrap().push(added);
        prop_assert!(fault(&request).is_some_and(|fault| fault.contains(&name)));
    }
}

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
        assert_eq!(foreign_tool(&item).is_some(), is_foreign, "{item}");
    }
}
