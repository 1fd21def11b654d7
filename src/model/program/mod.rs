//! A conversation with a program that makes its own requests, such as `claude` or `codex`.
//!
//! The program runs as a `process` in a folder of its own, and calls our tools over the `bridge`.

pub mod bridge;
pub mod process;

use std::mem::take;
use std::time::Duration;

use serde_json::{Value, json};

use super::conversation::{Conversation, Provider, Reply, Setup, ToolCall, ToolResult, Turn};
use super::meter::Meter;
use crate::error::Result;

pub const UPDATE_IT: &str = "Update it, or choose another provider with --model.";
/// How long to wait, after the submission, for the program to report what it used.
const WAIT_FOR_BILL: Duration = Duration::from_secs(20);

pub type Running<'a> = Box<dyn Exchange + 'a>;

pub trait Program: Send + Sync {
    fn name(&self) -> &'static str;

    /// Fails if sending so many more bytes would pass the cost cap.
    fn admit(&self, _bytes: usize, _meter: &Meter) -> Result<()> {
        Ok(())
    }

    fn start<'a>(&'a self, setup: &Setup, prompt: &str, meter: &'a Meter) -> Result<Running<'a>>;
}

/// What passes between us and one process, which ends when this is dropped.
pub trait Exchange {
    /// `turn` holds the results of `calls`, in order.
    fn supply(&mut self, calls: Vec<ToolCall>, turn: Turn);

    /// A reply without calls is the last of the process.
    fn next_reply(&mut self, longest_wait: Duration) -> Result<Reply>;
}

impl<P: Program> Provider for P {
    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a> {
        Box::new(ProgramConversation {
            program: self,
            meter,
            setup,
            transcript: Vec::new(),
            exchange: None,
            calls: Vec::new(),
        })
    }
}

struct ProgramConversation<'a> {
    program: &'a dyn Program,
    meter: &'a Meter<'a>,
    setup: Setup,
    /// A process ends when it answers in prose, so the next one is sent all of this again.
    transcript: Vec<String>,
    /// The process that waits for the results of `calls`.
    exchange: Option<Running<'a>>,
    calls: Vec<ToolCall>,
}

impl ProgramConversation<'_> {
    fn trace_line(&self, turn: &Turn) -> Value {
        let show = |result: &ToolResult| json!({"tool": result.name, "output": result.text()});
        let results: Value = turn.results.iter().map(show).collect();
        // Only a new process is sent the system prompt.
        let system = self.exchange.is_none().then_some(&self.setup.system);
        let request = json!({"system": system, "results": results, "texts": turn.texts});
        json!({"program": self.program.name(), "request": request})
    }
}

impl Conversation for ProgramConversation<'_> {
    fn send(&mut self, turn: Turn) -> Result<Reply> {
        let (program, meter) = (self.program, self.meter);
        meter.trace(|| self.trace_line(&turn))?;
        let mut exchange = if let Some(mut exchange) = self.exchange.take() {
            program.admit(turn.bytes(), meter)?;
            exchange.supply(take(&mut self.calls), turn);
            exchange
        } else {
            self.transcript.extend(turn.texts);
            let prompt = self.transcript.join("\n");
            program.admit(self.setup.bytes() + prompt.len(), meter)?;
            program.start(&self.setup, &prompt, meter)?
        };
        // Only the review's deadline limits this wait.
        let reply = exchange.next_reply(Duration::MAX)?;
        if reply.calls.is_empty() {
            let prose = format!("You replied:\n{}\n", reply.text);
            self.transcript.push(prose);
        } else {
            self.exchange = Some(exchange);
            self.calls = reply.calls.clone();
        }
        Ok(reply)
    }

    fn finish(&mut self) {
        let Some(mut exchange) = self.exchange.take() else {
            return;
        };
        let mut turn = Turn::default();
        for call in &self.calls {
            turn.results.push(ToolResult {
                id: call.id.clone(),
                name: call.name.clone(),
                output: Ok("Recorded. You are done; reply with one word.".to_owned()),
            });
        }
        exchange.supply(take(&mut self.calls), turn);
        // The submission stands whatever follows it.
        drop(exchange.next_reply(WAIT_FOR_BILL));
    }
}
