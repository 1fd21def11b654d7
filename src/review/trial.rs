//! One tiny request that shows whether a model can call a tool. It holds none of the user's code.

use super::action;
use crate::error::{Error, Kind, Result};
use crate::model::{Meter, Model, Setup, Turn};
use crate::tools::Tool;

/// Returns a sentence that says in which way the model called a tool.
pub fn try_tool_call(model: &Model, meter: &Meter) -> Result<&'static str> {
    let calls_natively = || calls_tool(model, meter, false);
    let calls_in_action_mode = || calls_tool(model, meter, true);
    if model.limits(meter)?.has_native_tools {
        match calls_natively() {
            Ok(true) => return Ok("the model called a tool"),
            Err(error) if error.kind != Kind::NoNativeTools => return Err(error),
            Ok(false) | Err(_) => {}
        }
    }
    if calls_in_action_mode()? {
        return Ok("the model called a tool in action mode; it has no native tool calls");
    }
    Err(Error::new("the model answered, but called no tool")
        .hint("Choose a model that has tool calls, with --model."))
}

fn calls_tool(model: &Model, meter: &Meter, action_mode: bool) -> Result<bool> {
    let tools = vec![Tool::Read.spec(&[])];
    let how = if action_mode {
        action::instructions(&tools)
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
    if !reply.calls.is_empty() {
        return Ok(true);
    }
    Ok(action_mode && action::parse(&reply.text, &tools[0]).is_some())
}
