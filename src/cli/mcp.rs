//! `mcp`: the review as tools for a coding agent. There is no field to argue in, and no person's command.

use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::time::Duration;

use serde_json::{Value, json};

use super::console::Console;
use crate::config::{Format, Sources};
use crate::domain::{ToolSpec, Verdict};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::mcp::{self, Step};
use crate::model::Models;
use crate::output::{self, Look};
use crate::progress::Silent;
use crate::review::{self, Report};

/// JSON-RPC's error code.
const INVALID_PARAMS: i32 = -32602;
const PROGRESS_SECONDS: u64 = 10;
const REVIEW_FIELDS: [&str; 3] = ["base", "head", "criteria"];

fn tools() -> [ToolSpec; 2] {
    let properties = json!({
        "base": {"type": "string", "description": "Default: the default branch"},
        "head": {"type": "string", "description": "Default: HEAD"},
        "criteria": {"type": "array", "items": {"type": "string"}, "description": "The task's acceptance criteria, as they were given to you"},
    });
    let spec = |name, description: &str, properties: Value| ToolSpec {
        name,
        description: description.into(),
        schema: json!({"type": "object", "properties": properties, "additionalProperties": false}),
    };
    let about = "Has the branch's committed change reviewed by a fresh model that sees only the diff and the criteria. Commit first. \
                 Findings are claims to verify before editing. After two blocking rounds a person decides.";
    [
        spec("review", about, properties),
        spec(
            "status",
            "Shows the branch's rounds and open findings.",
            json!({}),
        ),
    ]
}

pub fn run(console: &Console, sources: &Sources) -> Result<u8> {
    let tools = tools();
    let mut input = std::io::stdin().lock();
    // A client that has gone also closes our input, which ends the loop.
    let send = |message: Value| drop(console.print(&format!("{message}\n")));
    std::thread::scope(|scope| {
        while let Some(line) = mcp::next_line(&mut input) {
            match mcp::read(&line, &tools) {
                Step::Ignore => {}
                Step::Respond(response) => send(response),
                // On a thread, so that a ping is answered during a long review.
                Step::Call {
                    id,
                    name,
                    arguments,
                    progress_token,
                } => {
                    let (sender, answered) = channel();
                    scope.spawn(move || {
                        sender.send(answer(sources.clone(), &id, &name, &arguments))
                    });
                    scope.spawn(move || send_when_answered(&answered, &progress_token, send));
                }
            }
        }
    });
    Ok(0)
}

/// Many clients give up after a minute without news.
fn send_when_answered(answered: &Receiver<Value>, progress_token: &Value, send: impl Fn(Value)) {
    for seconds in (0..).step_by(PROGRESS_SECONDS as usize) {
        if !progress_token.is_null() {
            send(mcp::progress(progress_token, seconds));
        }
        match answered.recv_timeout(Duration::from_secs(PROGRESS_SECONDS)) {
            Ok(answer) => return send(answer),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

fn answer(sources: Sources, id: &Value, tool: &str, arguments: &Value) -> Value {
    match tool {
        "review" => {
            let report = run_review(sources, arguments).unwrap_or_else(Report::failure);
            mcp::tool_result(
                id,
                &output::compact(&report),
                report.verdict == Verdict::NotReviewed,
            )
        }
        "status" => match super::inspect::describe_status(sources, Format::Text, Look::default()) {
            Ok(text) => mcp::tool_result(id, &text, false),
            Err(error) => mcp::tool_result(id, &error.to_string(), true),
        },
        _ => mcp::error(id, INVALID_PARAMS, "the tools are review and status"),
    }
}

fn run_review(mut sources: Sources, arguments: &Value) -> Result<Report> {
    for (name, value) in arguments.as_object().into_iter().flatten() {
        if value.is_null() || value == "" {
            continue;
        }
        if !REVIEW_FIELDS.contains(&name.as_str()) {
            return Err(Error::new(format!("`review` has no field `{name}`"))
                .hint("It takes only base, head and criteria."));
        }
        sources.set_flag(name, value.clone());
    }
    let repo = Repo::open()?;
    let request = super::request::request(&repo, &mut sources, &Silent)?;
    let mut report = review::review(&request, &Models::new(&request.settings.models));
    super::review::store_hand_off_page(&request, &mut report);
    if repo.has_uncommitted_changes() {
        report
            .warnings
            .insert(0, "uncommitted changes are not part of this review".into());
    }
    Ok(report)
}
