//! What passes between us and one `claude` process, and why it failed.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::replies::{Replies, kind_of};
use crate::error::{Error, Kind, Result};
use crate::model::conversation::{Reply, Setup, ToolCall, Turn};
use crate::model::failure::{self, Failure};
use crate::model::keys::Secrets;
use crate::model::meter::{Meter, RAISE_THE_CAP};
use crate::model::prices::count;
use crate::model::program::bridge::{Handover, Heard, TOOL_PREFIX};
use crate::model::program::process::Process;
use crate::model::program::{Exchange, UPDATE_IT};
use crate::system::environment::env_text;
use crate::text::loose::{self, as_text};

/// While `claude` waits for a result, this much silence ends a reply whose end was not announced.
const SILENCE_AFTER_REPLY: Duration = Duration::from_secs(1);
const SILENCE_IN_STREAM: Duration = Duration::from_secs(60);
const WAIT_FOR_EXIT: Duration = Duration::from_secs(3);

/// When this is dropped, the process gets a moment to give its bill and exit by itself.
pub struct ClaudeExchange<'a> {
    process: Process,
    meter: &'a Meter<'a>,
    secrets: &'a Secrets,
    /// The full names of our tools.
    offered: Vec<String>,
    replies: Replies<'a>,
    handover: Handover,
    /// The process has reported its tools, and they are ours alone.
    is_checked: bool,
    /// It has given its result, or closed its output.
    has_ended: bool,
    /// `claude`'s name for the last failure of a request.
    failure_cause: String,
    /// Why the current request is being sent again.
    retry_cause: Option<String>,
}

impl<'a> ClaudeExchange<'a> {
    pub fn new(process: Process, setup: &Setup, secrets: &'a Secrets, meter: &'a Meter) -> Self {
        let tools = setup.native_tools().iter();
        Self {
            process,
            meter,
            secrets,
            offered: tools.map(|it| [TOOL_PREFIX, it.name].concat()).collect(),
            replies: Replies::new(meter),
            handover: Handover::default(),
            is_checked: false,
            has_ended: false,
            failure_cause: String::new(),
            retry_cause: None,
        }
    }

    /// `claude` passes on a server's words, which may echo the key.
    fn mask(&self, text: String) -> String {
        crate::secrets::mask(&self.secrets.mask(text)).into_owned()
    }

    /// Traces and books a printed line. Returns the calls of a reply that it completes.
    fn record(&mut self, printed: &Value) -> Result<Vec<ToolCall>> {
        self.has_ended |= kind_of(printed) == "result";
        // Each block is printed again when it is whole.
        if printed["type"] != "stream_event" {
            self.meter.trace(|| {
                let masked = self.mask(printed.to_string());
                let response: Value = serde_json::from_str(&masked).unwrap_or(masked.into());
                json!({"program": "claude", "response": response})
            })?;
        }
        self.replies.hear(printed)
    }

    /// Follows the start of the process, its retries and its failures.
    fn follow(&mut self, printed: &Value) -> Result<()> {
        match kind_of(printed) {
            "init" => self.check_tools(&printed["tools"])?,
            "api_retry" => {
                let cause = match printed["error_status"].as_u64() {
                    Some(status) => format!("the server answered `claude` with HTTP {status}"),
                    None => "`claude` got no answer from the server".to_owned(),
                };
                let seconds = printed["retry_delay_ms"].as_f64().unwrap_or(0.0) / 1000.0;
                let (attempt, most) = (count(&printed["attempt"]), count(&printed["max_retries"]));
                let note = format!("{cause}; retrying in {seconds:.1} s ({attempt} of {most})");
                self.meter.note(&note);
                self.retry_cause = Some(cause);
            }
            "message_start" | "assistant" => {
                self.retry_cause = None;
                self.failure_cause.clear();
            }
            "request_failed" => self.failure_cause = as_text(&printed["error"]),
            _ => {}
        }
        Ok(())
    }

    /// A bad MCP entry is skipped silently, and managed policy can add tools; only this list tells.
    fn check_tools(&mut self, listed: &Value) -> Result<()> {
        let present: Vec<_> = listed
            .as_array()
            .into_iter()
            .flatten()
            .map(as_text)
            .collect();
        let mut foreign = present.clone();
        foreign.retain(|tool| !self.offered.contains(tool) && tool != "EndConversation");
        let message = if !foreign.is_empty() {
            let foreign = foreign.join(", ");
            format!(
                "`claude` has tools that we did not give it ({foreign}), so it would not be blind"
            )
        } else if let Some(missing) = self.offered.iter().find(|tool| !present.contains(tool)) {
            format!("`claude` did not load our tool {missing}")
        } else {
            self.is_checked = true;
            return Ok(());
        };
        Err(Error::new(message).hint(UPDATE_IT).kind(Kind::Final))
    }

    /// No reply counts unless the tools have been checked.
    fn reply(&self, text: String, calls: Vec<ToolCall>) -> Result<Reply> {
        if !self.is_checked {
            let message = "`claude` gave no start-up report, so its tools are unknown";
            return Err(Error::new(message).hint(UPDATE_IT));
        }
        Ok(Reply { text, calls })
    }

    fn last_reply(&self, result: &Value) -> Result<Reply> {
        let text = loose::text(result, &["result", "errors", "subtype"]).unwrap_or_default();
        if result["subtype"] != "success" || result["is_error"] == true {
            return Err(failed(result, &self.mask(text), &self.failure_cause));
        }
        self.reply(text, Vec::new())
    }

    /// The printed calls or, if there are none, those that `claude` waits for.
    fn awaited_calls(&mut self) -> Result<Vec<ToolCall>> {
        let mut calls = self.replies.take_calls()?;
        if calls.is_empty() {
            calls.extend(self.handover.waiting.iter().map(|it| it.call.clone()));
        }
        Ok(calls)
    }

    fn timed_out(&self) -> Error {
        let mut error = self.meter.timed_out();
        if let Some(cause) = &self.retry_cause {
            error.message += &format!(", while {cause}");
        }
        error
    }
}

impl Exchange for ClaudeExchange<'_> {
    fn supply(&mut self, calls: Vec<ToolCall>, turn: Turn) {
        self.handover.supply(calls, turn);
    }

    fn next_reply(&mut self, longest_wait: Duration) -> Result<Reply> {
        let started = Instant::now();
        loop {
            let review_time = self.meter.time_left().unwrap_or_default();
            let left = review_time.min(longest_wait.saturating_sub(started.elapsed()));
            if left.is_zero() {
                return Err(self.timed_out());
            }
            let silence = if self.replies.is_streaming {
                SILENCE_IN_STREAM
            } else {
                SILENCE_AFTER_REPLY
            };
            let mut calls = Vec::new();
            let is_awaited = !self.handover.waiting.is_empty();
            match self.process.events.recv_timeout(left.min(silence)) {
                Ok(Heard::Printed(printed)) => {
                    calls = self.record(&printed)?;
                    if self.has_ended {
                        return self.last_reply(&printed);
                    }
                    self.follow(&printed)?;
                }
                Ok(Heard::Call(request)) => self.handover.receive(request),
                Ok(Heard::Ended) => {
                    self.has_ended = true;
                    let said = failure::explanation(&self.mask(self.process.errors()));
                    let error = Error::new(format!("`claude` ended without a result: {said}"));
                    return Err(error.hint(UPDATE_IT));
                }
                Err(_) if left > silence && is_awaited => calls = self.awaited_calls()?,
                Err(_) => {}
            }
            if !calls.is_empty() {
                return self.reply(String::new(), calls);
            }
        }
    }
}

impl Drop for ClaudeExchange<'_> {
    fn drop(&mut self) {
        if !self.has_ended && !interrupt(&self.process) {
            return;
        }
        let deadline = Instant::now() + WAIT_FOR_EXIT;
        while !self.has_ended
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            match self.process.events.recv_timeout(left) {
                Ok(Heard::Printed(printed)) => drop(self.record(&printed)),
                Ok(Heard::Call(_)) => {}
                Ok(Heard::Ended) | Err(_) => break,
            }
        }
        // Only an exit of its own removes its locks from the user's folder.
        let child = &mut self.process.supervised.child;
        while matches!(child.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

/// As Ctrl-C does: `claude` then prints its result and exits. Says whether it was sent.
#[cfg(unix)]
fn interrupt(process: &Process) -> bool {
    use rustix::process::{Pid, Signal, kill_process};
    kill_process(Pid::from_child(&process.supervised.child), Signal::INT).is_ok()
}

#[cfg(not(unix))]
fn interrupt(_: &Process) -> bool {
    false
}

/// `cause` is `claude`'s name for the last failure of a request, or empty.
fn failed(result: &Value, said: &str, cause: &str) -> Error {
    let status = result["api_error_status"].as_u64().unwrap_or(400);
    // `claude` passes on the server's words, so they read as on any other provider.
    let usual = Failure::of_status(status.try_into().unwrap_or(400), said);
    let reason = as_text(&result["terminal_reason"]);
    let is_overflow = usual.error.kind == Kind::Overflow
        || ["prompt_too_long", "blocking_limit"].contains(&reason.as_str());

    let (kind, hint) = if result["subtype"] == "error_max_budget_usd" {
        (Kind::OverBudget, RAISE_THE_CAP)
    } else if is_overflow {
        (Kind::Overflow, failure::SEND_LESS)
    } else if status == 401 || cause == "cloud_credential_error" {
        let hint = "Run `claude` and log in again, or check the key of your gateway or cloud.";
        (Kind::NoAccess, hint)
    } else if usual.error.kind == Kind::Final || cause == "billing_error" {
        let hint = "Check the model's name, and that your account may use it and has credit.";
        (Kind::Final, hint)
    } else if cause == "authentication_failed" {
        (Kind::NoAccess, how_to_log_in())
    } else if usual.most_retries > 0 || ["server_error", "rate_limit"].contains(&cause) {
        (Kind::Passing, failure::TRY_LATER)
    } else {
        let hint = "Run again, or choose another model with --model.";
        (Kind::Other, hint)
    };
    let message = format!("`claude` failed: {}", failure::explanation(said));
    Error::new(message).kind(kind).hint(hint)
}

fn how_to_log_in() -> &'static str {
    let is_run_by_claude = env_text("CLAUDECODE").is_some();
    if is_run_by_claude && env_text("CLAUDE_CODE_OAUTH_TOKEN").is_none() {
        "Claude Code strips CLAUDE_CODE_OAUTH_TOKEN from the commands that it runs, such as this \
         one, so a token alone is not enough here. Ask the user to log in with `claude auth \
         login`, or to choose another provider."
    } else {
        "Log in with `claude auth login`, or choose another provider with --model."
    }
}
