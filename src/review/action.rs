//! Action mode, for a model without native tool calls: each reply is one call, written as JSON.

use serde_json::Value;

use crate::domain::ToolSpec;
use crate::error::{Error, Kind, Result};
use crate::model::{Meter, Model, Setup, ToolCall, Turn};
use crate::text::{fold, loose};
use crate::tools::Tool;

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
    let mut outlines = Vec::new();
    for (name, property) in schema["properties"].as_object().into_iter().flatten() {
        let items = &property["items"];
        outlines.push(if let Some(choices) = property["enum"].as_array() {
            let words: Vec<_> = choices.iter().map(loose::as_text).collect();
            format!("{name}: {}", words.join("|"))
        } else if items["properties"].is_object() {
            format!("{name}: [{{{}}}]", outline(items))
        } else if property["properties"].is_object() {
            format!("{name}: {{{}}}", outline(property))
        } else if items.is_object() {
            format!("{name}: [text]")
        } else {
            name.clone()
        });
    }
    outlines.join(", ")
}

/// Also reads a call inside a code fence or after a model's thinking, and a bare submission.
pub fn parse(reply: &str, submit: &ToolSpec) -> Option<ToolCall> {
    let answer = reply.rsplit("</think>").next()?;
    let (start, end) = (answer.find('{')?, answer.rfind('}')?);
    let object: Value = serde_json::from_str(answer.get(start..=end)?).ok()?;
    let call = match loose::field(&object, &["tool", "name", "action"]) {
        Some(name) if name.is_string() => {
            let arguments = loose::field(&object, &["arguments", "input", "parameters", "args"]);
            ToolCall::new(&Value::Null, name, arguments.unwrap_or(&object))
        }
        // An object that names no tool is a submission if it has that tool's first required field.
        _ => {
            object.get(submit.schema["required"][0].as_str()?)?;
            ToolCall::new(&Value::Null, &submit.name.into(), &object)
        }
    };

    // Words beside a submission may say the opposite of it.
    let around = [&answer[..start], &answer[end + 1..]].concat();
    let words = fold(&around.replace(['`', '\n', '\r'], ""));
    let is_alone = matches!(words.as_str(), "" | "json");
    (is_alone || fold(&call.name) != fold(submit.name)).then_some(call)
}

/// For `doctor`: says in which way the model can call a tool. It sends none of the user's code.
pub fn try_tool_call(model: &Model, meter: &Meter) -> Result<&'static str> {
    if model.limits(meter)?.has_native_tools {
        match calls_tool(model, meter, false) {
            Ok(true) => return Ok("the model called a tool"),
            Err(error) if error.kind != Kind::NoNativeTools => return Err(error),
            Ok(false) | Err(_) => {}
        }
    }
    if calls_tool(model, meter, true)? {
        return Ok("the model called a tool in action mode; it has no native tool calls");
    }
    Err(Error::new("the model answered, but called no tool")
        .hint("Choose a model that has tool calls, with --model."))
}

fn calls_tool(model: &Model, meter: &Meter, action_mode: bool) -> Result<bool> {
    let tools = vec![Tool::Read.spec(&[])];
    let how = if action_mode {
        instructions(&tools)
    } else {
        "Answer only with a tool call.".to_owned()
    };
    let setup = Setup {
        system: format!("This is a connection test. {how}"),
        tools: tools.clone(),
        action_mode,
        effort: model.effort(None),
    };
    let reply = model.converse(setup, meter)?.send(Turn {
        texts: vec!["Read the file README.md.".into()],
        ..Turn::default()
    })?;
    Ok(!reply.calls.is_empty() || (action_mode && parse(&reply.text, &tools[0]).is_some()))
}
