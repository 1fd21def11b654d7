//! What passes between us and one process: its replies, our results, and its bill.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::bill::Bill;
use super::errors;
use super::handover::{Handover, Request};
use super::message::{Message, Outcome};
use super::program::Program;
use super::run::Run;
use super::turns::Turns;
use crate::error::{Error, Result};
use crate::model::bridge::Heard;
use crate::model::conversation::{Reply, Setup, ToolCall, Turn};
use crate::model::meter::Meter;
use crate::model::program_conversation::Process;
use crate::progress::Event;

/// While `claude` waits for a result, this much silence ends a reply whose end was not announced.
const SILENCE_AFTER_REPLY: Duration = Duration::from_secs(1);
const SILENCE_IN_STREAM: Duration = Duration::from_secs(60);
const WAIT_FOR_EXIT: Duration = Duration::from_secs(3);

/// When this is dropped, the process gets a moment to give its bill and exit by itself.
pub struct Exchange<'a> {
    program: &'a Program,
    meter: &'a Meter<'a>,
    run: Run,
    bill: Bill<'a>,
    turns: Turns,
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

impl<'a> Exchange<'a> {
    pub fn start(
        program: &'a Program,
        meter: &'a Meter<'a>,
        setup: &Setup,
        prompt: String,
    ) -> Result<Self> {
        let run = Run::start(program, setup, prompt, meter.budget_left()?)?;
        Ok(Self {
            program,
            meter,
            run,
            bill: Bill::open(meter),
            turns: Turns::default(),
            handover: Handover::default(),
            is_checked: false,
            has_ended: false,
            failure_cause: String::new(),
            retry_cause: None,
        })
    }

    /// Also books and traces it.
    fn read(&mut self, printed: &Value) -> Result<Message> {
        let message = Message::read(printed);
        self.bill.hear(&message);
        self.has_ended |= matches!(message, Message::Result(_));
        // Each block is printed again when it is whole.
        if printed["type"] != "stream_event" {
            self.meter.trace(|| {
                let scrubbed = self.program.scrub(printed.to_string());
                let response: Value = serde_json::from_str(&scrubbed).unwrap_or(scrubbed.into());
                json!({"program": "claude", "response": response})
            })?;
        }
        Ok(message)
    }

    fn hear(&mut self, message: Message) -> Result<Vec<ToolCall>> {
        let calls = self.turns.hear(&message)?;
        match message {
            Message::Started(report) => {
                self.run.check_start(&report)?;
                self.is_checked = true;
            }
            Message::Retrying(retry) => {
                let note = errors::retry_note(&retry);
                self.meter.progress.report(Event::Note(&note));
                self.retry_cause = Some(errors::retry_cause(&retry));
            }
            Message::ReplyStart(_) | Message::ReplyPart(_) => {
                self.retry_cause = None;
                self.failure_cause.clear();
            }
            Message::RequestFailed(cause) => self.failure_cause = cause,
            _ => {}
        }
        Ok(calls)
    }

    /// The printed calls or, should what `claude` waits for not be among them, that itself.
    fn awaited_calls(&mut self) -> Result<Vec<ToolCall>> {
        let printed = self.turns.take_calls()?;
        if printed.is_empty() {
            return Ok(self.handover.waiting_calls());
        }
        Ok(printed)
    }

    fn last_reply(&self, mut outcome: Outcome) -> Result<Reply> {
        if !outcome.is_success() {
            outcome.text = self.program.scrub(outcome.text);
            return Err(errors::failed(&outcome, &self.failure_cause));
        }
        self.require_start_report()?;
        Ok(Reply {
            text: outcome.text,
            calls: Vec::new(),
        })
    }

    fn require_start_report(&self) -> Result<()> {
        if self.is_checked {
            return Ok(());
        }
        let message = "`claude` gave no start-up report, so its tools are unknown";
        Err(Error::new(message).hint(errors::UPDATE_IT))
    }

    fn timed_out(&self) -> Error {
        let mut error = self.meter.timed_out();
        if let Some(cause) = &self.retry_cause {
            error.message += &format!(", while {cause}");
        }
        error
    }

    fn wait_for_result(&mut self, deadline: Instant) {
        while !self.has_ended
            && let Some(left) = deadline.checked_duration_since(Instant::now())
        {
            match self.run.events.recv_timeout(left) {
                Ok(Heard::Printed(printed)) => drop(self.read(&printed)),
                Ok(Heard::Call(..)) => {}
                Ok(Heard::Ended) | Err(_) => return,
            }
        }
    }
}

impl Process for Exchange<'_> {
    fn supply(&mut self, turn: Turn) -> Result<()> {
        self.handover.supply(turn);
        Ok(())
    }

    fn supply_all(&mut self, text: &str) {
        self.handover.supply_all(text);
    }

    fn next_reply(&mut self, longest_wait: Duration) -> Result<Reply> {
        let started = Instant::now();
        loop {
            let review_time = self.meter.time_left().unwrap_or_default();
            let left = review_time.min(longest_wait.saturating_sub(started.elapsed()));
            if left.is_zero() {
                return Err(self.timed_out());
            }
            let silence = if self.turns.is_streaming() {
                SILENCE_IN_STREAM
            } else {
                SILENCE_AFTER_REPLY
            };
            let calls = match self.run.events.recv_timeout(left.min(silence)) {
                Ok(Heard::Printed(printed)) => match self.read(&printed)? {
                    Message::Result(outcome) => return self.last_reply(outcome),
                    message => self.hear(message)?,
                },
                Ok(Heard::Call(call, id, peer)) => {
                    self.handover.receive(Request { call, id, peer });
                    continue;
                }
                Ok(Heard::Ended) => {
                    self.has_ended = true;
                    return Err(self.run.ended_early(self.program));
                }
                Err(_) if left > silence && self.handover.is_awaited() => self.awaited_calls()?,
                Err(_) => continue,
            };
            if !calls.is_empty() {
                self.require_start_report()?;
                self.handover.expect_results_of(&calls);
                let text = String::new();
                return Ok(Reply { text, calls });
            }
        }
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        let deadline = Instant::now() + WAIT_FOR_EXIT;
        if self.has_ended || self.run.interrupt() {
            self.wait_for_result(deadline);
            self.run.wait_for_exit(deadline);
        }
    }
}
