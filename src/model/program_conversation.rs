//! A conversation with a program that makes its own requests, over as many processes as it takes.

use std::time::Duration;

use serde_json::{Value, json};

use super::conversation::{Conversation, Reply, Setup, Turn};
use super::meter::Meter;
use crate::error::Result;

/// After the submission only the bill is still to come.
const WAIT_FOR_BILL: Duration = Duration::from_secs(20);

/// What passes between us and one process, which ends when this is dropped.
pub trait Process {
    /// The results for the calls of the last reply.
    fn supply(&mut self, turn: Turn) -> Result<()>;

    /// Gives every call of the last reply the same result.
    fn supply_all(&mut self, text: &str);

    /// A reply without calls is the last of the process.
    fn next_reply(&mut self, longest_wait: Duration) -> Result<Reply>;
}

pub struct ProgramConversation<'a, P, S> {
    /// For the trace.
    program: &'static str,
    meter: &'a Meter<'a>,
    setup: Setup,
    /// Starts a process with a prompt.
    start: S,
    /// A process ends when it answers in prose, so the next one is told all of this again.
    said: Vec<String>,
    /// The one that waits for our results.
    process: Option<P>,
}

impl<'a, P, S: Fn(&Setup, String) -> Result<P>> ProgramConversation<'a, P, S> {
    pub fn new(program: &'static str, setup: Setup, meter: &'a Meter<'a>, start: S) -> Self {
        Self {
            program,
            meter,
            setup,
            start,
            said: Vec::new(),
            process: None,
        }
    }

    fn traced_request(&self, turn: &Turn) -> Value {
        let mut results = Vec::new();
        for result in &turn.results {
            results.push(json!({"tool": result.name, "output": result.text()}));
        }
        // Only a new process is sent the system prompt.
        let system = self.process.is_none().then_some(&self.setup.system);
        let request = json!({"system": system, "results": results, "texts": turn.texts});
        json!({"program": self.program, "request": request})
    }
}

impl<P: Process, S: Fn(&Setup, String) -> Result<P>> Conversation
    for ProgramConversation<'_, P, S>
{
    fn send(&mut self, turn: Turn) -> Result<Reply> {
        self.meter.trace(|| self.traced_request(&turn))?;
        let mut process = match self.process.take() {
            Some(mut process) => {
                process.supply(turn)?;
                process
            }
            None => {
                self.said.extend(turn.texts);
                (self.start)(&self.setup, self.said.join("\n"))?
            }
        };
        // Only the review's deadline limits this wait.
        let reply = process.next_reply(Duration::MAX)?;
        if reply.calls.is_empty() {
            self.said.push(format!("You replied:\n{}\n", reply.text));
        } else {
            self.process = Some(process);
        }
        Ok(reply)
    }

    fn finish(&mut self) {
        if let Some(mut process) = self.process.take() {
            process.supply_all("Recorded. You are done; reply with one word.");
            // The submission stands whatever follows it.
            drop(process.next_reply(WAIT_FOR_BILL));
        }
    }
}
