//! Action mode, for a model without native tool calls: each reply is one call, written as JSON.

use serde_json::Value;

use crate::domain::ToolSpec;
use crate::model::{ToolCall, ToolResult};
use crate::text::fold;
use crate::text::loose;

pub const REMINDER: &str =
    r#"Reply with exactly one JSON object, {"tool": NAME, "arguments": {...}}, and nothing else."#;

pub fn instructions(tools: &[ToolSpec]) -> String {
    let mut text = format!("{REMINDER} The result comes in the next message. The tools:");
    for tool in tools {
        let arguments = outline(&tool.schema);
        text += &format!("\n- {}({arguments}): {}", tool.name, tool.description);
    }
    text
}

/// A schema in a fraction of its size; such models have small contexts.
fn outline(schema: &Value) -> String {
    let Some(properties) = schema["properties"].as_object() else {
        return String::new();
    };
    let mut outlines = Vec::new();
    for (name, property) in properties {
        outlines.push(outline_property(name, property));
    }
    outlines.join(", ")
}

fn outline_property(name: &str, property: &Value) -> String {
    let items = &property["items"];
    if let Some(choices) = property["enum"].as_array() {
        let words: Vec<_> = choices.iter().map(loose::as_text).collect();
        format!("{name}: {}", words.join("|"))
    } else if items["properties"].is_object() {
        format!("{name}: [{{{}}}]", outline(items))
    } else if property["properties"].is_object() {
        format!("{name}: {{{}}}", outline(property))
    } else if items.is_object() {
        format!("{name}: [text]")
    } else {
        name.to_owned()
    }
}

/// Also reads a call inside a code fence or after a model's thinking, and a bare submission.
pub fn parse(reply: &str, submit: &ToolSpec) -> Option<ToolCall> {
    let answer = reply.rsplit("</think>").next()?;
    let (start, end) = (answer.find('{')?, answer.rfind('}')?);
    let object = serde_json::from_str(answer.get(start..=end)?).ok()?;
    let call = call_in(&object, submit)?;

    // Words beside a submission may say the opposite of it.
    let around = [&answer[..start], &answer[end + 1..]].concat();
    let has_words = !matches!(
        fold(&around.replace(['`', '\n', '\r'], "")).as_str(),
        "" | "json"
    );
    if has_words && fold(&call.name) == fold(submit.name) {
        return None;
    }
    Some(call)
}

fn call_in(object: &Value, submit: &ToolSpec) -> Option<ToolCall> {
    if let Some(name) = loose::field(object, &["tool", "name", "action"])
        && name.is_string()
    {
        let arguments = loose::field(object, &["arguments", "input", "parameters", "args"]);
        return Some(ToolCall::new(
            &Value::Null,
            name,
            arguments.unwrap_or(object),
        ));
    }
    // An object that names no tool is a submission if it has a submission's first required field.
    object.get(submit.schema["required"][0].as_str()?)?;
    Some(ToolCall::new(&Value::Null, &submit.name.into(), object))
}

pub fn result_text(result: &ToolResult) -> String {
    let name = crate::text::inert_line(&result.name);
    let content = super::prompt::framed("result", &(result.text() + "\n"));
    format!("Result of {name}:\n{content}")
}
