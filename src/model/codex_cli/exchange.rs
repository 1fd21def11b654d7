//! What passes between us and one process: its replies, our results, and its bill.

use std::mem::take;
use std::time::Duration;

use serde_json::{Value, json};

use super::event::Event;
use super::run::Run;
use crate::error::{Error, Kind, Result};
use crate::mcp::tool_result;
use crate::model::bridge::{Heard, Peer};
use crate::model::conversation::{Reply, Turn};
use crate::model::failure;
use crate::model::meter::Meter;
use crate::model::prices::Price;
use crate::model::program_conversation::Process;
use crate::model::tokens::Tokens;
use crate::progress;

/// `codex` does not say where a reply ends, so calls that come this close together count as one turn.
const WAIT_FOR_MORE_CALLS: Duration = Duration::from_millis(100);
/// A model writes its calls more slowly than that. The rest of a reply must not use up the last
/// turns before the model has seen the warning.
const WAIT_NEAR_THE_LIMIT: Duration = Duration::from_secs(2);

/// Dropping this kills the process. It would linger for seconds, and has only our folder to tidy.
pub struct Exchange<'a> {
    run: Run,
    meter: &'a Meter<'a>,
    price: Option<Price>,
    /// The calls that have no result yet, in order.
    waiting: Vec<(Value, Peer)>,
    /// Each call comes twice, in either order: over the bridge, and printed.
    calls_received: usize,
    calls_printed: usize,
    wait_for_more_calls: Duration,
    /// Told only at its end.
    used: Option<Tokens>,
}

impl<'a> Exchange<'a> {
    pub fn new(run: Run, meter: &'a Meter<'a>, price: Option<Price>) -> Self {
        Self {
            run,
            meter,
            price,
            waiting: Vec::new(),
            calls_received: 0,
            calls_printed: 0,
            wait_for_more_calls: WAIT_FOR_MORE_CALLS,
            used: None,
        }
    }

    fn read(&mut self, printed: &Value, reply: &mut Reply) -> Result<()> {
        self.meter
            .trace(|| json!({"program": "codex", "response": printed}))?;
        match Event::read(printed) {
            Event::Calling => self.calls_printed += 1,
            Event::Foreign(tool) => return Err(not_blind(&tool)),
            Event::Said(text) => reply.text = text,
            Event::Trouble(what) => {
                let note = format!("`codex`: {what}");
                self.meter.progress.report(progress::Event::Note(&note));
            }
            Event::Failed(error) => return Err(error),
            Event::Completed(tokens) => {
                self.used = Some(tokens);
                reply.calls.clear();
            }
            Event::Other => {}
        }
        Ok(())
    }
}

impl Process for Exchange<'_> {
    fn supply(&mut self, mut turn: Turn) -> Result<()> {
        self.meter.admit(self.price, turn.bytes())?;
        if turn.must_submit {
            self.wait_for_more_calls = WAIT_NEAR_THE_LIMIT;
        }
        for ((id, peer), result) in self.waiting.drain(..).zip(turn.results) {
            peer.answer(&id, &result, take(&mut turn.texts));
        }
        Ok(())
    }

    fn supply_all(&mut self, text: &str) {
        for (id, peer) in self.waiting.drain(..) {
            peer.send(&tool_result(&id, text, false));
        }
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
            match self.run.next(wait, self.meter)? {
                None => break,
                Some(Heard::Ended) => return Err(self.run.ended_early()),
                Some(Heard::Printed(printed)) => self.read(&printed, &mut reply)?,
                Some(Heard::Call(call, id, peer)) => {
                    self.calls_received += 1;
                    reply.calls.push(call);
                    self.waiting.push((id, peer));
                }
            }
        }
        Ok(reply)
    }
}

impl Drop for Exchange<'_> {
    fn drop(&mut self) {
        let priced = self.used.zip(self.price);
        let cost = priced.map(|(tokens, price)| price.cost(&tokens));
        self.meter.charge(self.used.unwrap_or_default(), cost);
    }
}

fn not_blind(tool: &str) -> Error {
    let tool = failure::explanation(tool);
    Error::new(format!(
        "`codex` used a tool that we did not give it ({tool}), so it was not blind"
    ))
    .hint("Look at your workspace's policies for it, or choose another provider with --model.")
    .kind(Kind::Final)
}
