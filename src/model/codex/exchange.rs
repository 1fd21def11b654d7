//! What passes between us and one `codex` process: its replies, our results, and its bill.

use std::time::Duration;

use serde_json::{Value, json};

use super::launch::complaint;
use super::login::not_logged_in;
use crate::error::{Error, Kind, Result};
use crate::model::conversation::{Reply, ToolCall, Turn};
use crate::model::failure::{self, Failure, mentions};
use crate::model::meter::Meter;
use crate::model::prices::{Price, Tokens, count};
use crate::model::program::Exchange;
use crate::model::program::bridge::{Handover, Heard, SERVER};
use crate::model::program::process::Process;
use crate::text::loose::as_text;

/// `codex` does not say where a reply ends, so calls that come this close together count as one turn.
const WAIT_FOR_MORE_CALLS: Duration = Duration::from_millis(100);
/// A model writes its calls more slowly than that. The rest of a reply must not use up the last
/// turns before the model has seen the warning.
const WAIT_NEAR_THE_LIMIT: Duration = Duration::from_secs(2);
/// Tools that cannot be turned off. They reach only MCP servers, and ours has no resources.
pub const RESOURCE_READERS: [&str; 3] = [
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
];
const NO_LOGIN: &str = "sign in again|status 401|not logged in";
const USAGE_LIMIT: &str = "usage limit|quota exceeded|out of credits|spend cap";
const OUTAGE: &str = "status 5|stream disconnected|connection failed|high demand|at capacity|\
    retry limit";

/// Dropping this kills the process. It would linger for seconds, and has only our folder to tidy.
pub struct CodexExchange<'a> {
    process: Process,
    meter: &'a Meter<'a>,
    price: Option<Price>,
    handover: Handover,
    /// What `wait_for_login` heard, for the first reply.
    first: Option<Heard>,
    /// Each call comes twice, in either order: over the bridge, and printed.
    calls_received: usize,
    calls_printed: usize,
    wait_for_more_calls: Duration,
    /// Known only when the process has finished.
    used: Option<Tokens>,
}

impl<'a> CodexExchange<'a> {
    pub fn new(process: Process, meter: &'a Meter<'a>, price: Option<Price>) -> Self {
        Self {
            process,
            meter,
            price,
            handover: Handover::default(),
            first: None,
            calls_received: 0,
            calls_printed: 0,
            wait_for_more_calls: WAIT_FOR_MORE_CALLS,
            used: None,
        }
    }

    /// `codex` prints nothing until it has renewed a login that was due.
    pub fn wait_for_login(&mut self) -> Result<()> {
        self.first = listen(&self.process, Duration::MAX, self.meter)?;
        Ok(())
    }

    fn read(&mut self, printed: &Value, reply: &mut Reply) -> Result<()> {
        let line = || json!({"program": "codex", "response": printed});
        self.meter.trace(line)?;
        match printed["type"].as_str().unwrap_or_default() {
            "turn.completed" => {
                let usage = &printed["usage"];
                self.used = Some(Tokens {
                    input: count(&usage["input_tokens"]),
                    cache_read: count(&usage["cached_input_tokens"]),
                    cache_write: count(&usage["cache_write_input_tokens"]),
                    output: count(&usage["output_tokens"]),
                });
                reply.calls.clear();
            }
            "turn.failed" => return Err(failed(&as_text(&printed["error"]["message"]))),
            // A request failed, and `codex` may try again.
            "error" => {
                let what = failure::explanation(&as_text(&printed["message"]));
                self.meter.note(&format!("`codex`: {what}"));
            }
            stage if stage.starts_with("item.") => {
                let item = &printed["item"];
                if let Some(tool) = foreign_tool(item) {
                    return Err(not_blind(&tool));
                } else if item["type"] == "agent_message" {
                    reply.text = as_text(&item["text"]);
                } else if stage == "item.started" && item["server"] == SERVER && !is_reader(item) {
                    self.calls_printed += 1;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Exchange for CodexExchange<'_> {
    fn supply(&mut self, calls: Vec<ToolCall>, turn: Turn) {
        if turn.must_submit {
            self.wait_for_more_calls = WAIT_NEAR_THE_LIMIT;
        }
        self.handover.supply(calls, turn);
    }

    fn next_reply(&mut self, longest_wait: Duration) -> Result<Reply> {
        self.meter.count_request();
        let mut reply = Reply::default();
        while self.used.is_none() {
            // A call counts once it is printed too: by then, so is any other tool that came before it.
            let has_reply = !reply.calls.is_empty() && self.calls_printed >= self.calls_received;
            let wait = if has_reply {
                self.wait_for_more_calls
            } else {
                longest_wait
            };
            let heard = match self.first.take() {
                None => listen(&self.process, wait, self.meter)?,
                first => first,
            };
            match heard {
                None => break,
                Some(Heard::Ended) => return Err(ended_early(&self.process)),
                Some(Heard::Printed(printed)) => self.read(&printed, &mut reply)?,
                Some(Heard::Call(request)) => {
                    self.calls_received += 1;
                    reply.calls.push(request.call.clone());
                    self.handover.waiting.push(request);
                }
            }
        }
        Ok(reply)
    }
}

impl Drop for CodexExchange<'_> {
    fn drop(&mut self) {
        let priced = self.used.zip(self.price);
        let cost = priced.map(|(tokens, price)| price.cost(&tokens));
        self.meter.charge(self.used.unwrap_or_default(), cost);
    }
}

/// `None` after `longest_wait` of silence. Fails at the review's deadline.
pub fn listen(process: &Process, longest_wait: Duration, meter: &Meter) -> Result<Option<Heard>> {
    let wait = meter.time_left()?.min(longest_wait);
    let heard = process.events.recv_timeout(wait).ok();
    if heard.is_none() && wait < longest_wait {
        return Err(meter.timed_out());
    }
    Ok(heard)
}

/// Names the tool that `item` used, unless it is ours. An item of an unknown kind counts as a tool.
pub fn foreign_tool(item: &Value) -> Option<String> {
    match item["type"].as_str().unwrap_or("an unnamed one") {
        "agent_message" | "reasoning" | "error" => None,
        "mcp_tool_call" => {
            let server = as_text(&item["server"]);
            // A list of every server's resources is booked to `codex`, and a model may make up a server.
            let is_harmless =
                is_reader(item) && (server == "codex" || item["status"] != "completed");
            let tool = as_text(&item["tool"]);
            (server != SERVER && !is_harmless).then(|| format!("{tool} of {server}"))
        }
        kind => Some(kind.to_owned()),
    }
}

fn is_reader(call: &Value) -> bool {
    RESOURCE_READERS.iter().any(|name| call["tool"] == *name)
}

fn not_blind(tool: &str) -> Error {
    let tool = failure::explanation(tool);
    Error::new(format!(
        "`codex` used a tool that we did not give it ({tool}), so it was not blind"
    ))
    .hint("Look at your workspace's policies for it, or choose another provider with --model.")
    .kind(Kind::Final)
}

pub fn ended_early(process: &Process) -> Error {
    let complaint = complaint(&process.errors());
    Error::new(format!("`codex` ended without a result: {complaint}"))
        .hint("Check that `codex exec hello` works, or choose another provider with --model.")
}

/// `codex` gives only words, and no code.
pub fn failed(said: &str) -> Error {
    let lower = said.to_lowercase();
    let explanation = failure::explanation(said);
    if mentions(&lower, NO_LOGIN) {
        return not_logged_in(&explanation);
    }
    let error = Error::new(format!("`codex` failed: {explanation}"));
    if mentions(&lower, USAGE_LIMIT) {
        let hint = "Wait until the limit resets, or choose another provider with --model.";
        return error.hint(hint).kind(Kind::Final);
    }
    if Failure::of_status(400, said).error.kind == Kind::Overflow {
        return error.hint(failure::SEND_LESS).kind(Kind::Overflow);
    }
    if mentions(&lower, OUTAGE) {
        return error.hint(failure::TRY_LATER).kind(Kind::Passing);
    }
    error.hint("Choose another model with --model.")
}
