//! Gives `claude` the results of a turn, one by one, as it asks for them over MCP.

use std::mem::take;

use serde_json::Value;

use crate::model::bridge::Peer;
use crate::model::conversation::{ToolCall, ToolResult, Turn};

/// A call that came over MCP, and where its result goes.
pub struct Request {
    pub call: ToolCall,
    pub id: Value,
    pub peer: Peer,
}

#[derive(Default)]
pub struct Handover {
    /// The calls of the last reply, in order.
    running: Vec<ToolCall>,
    /// Results that `claude` has not asked for yet.
    ready: Vec<(ToolCall, ToolResult)>,
    /// Requests that have no result yet.
    waiting: Vec<Request>,
    /// What we say besides the results. It goes with the next of them.
    texts: Vec<String>,
}

impl Handover {
    pub fn expect_results_of(&mut self, calls: &[ToolCall]) {
        self.running = calls.to_vec();
    }

    pub fn waiting_calls(&self) -> Vec<ToolCall> {
        self.waiting.iter().map(|it| it.call.clone()).collect()
    }

    pub fn is_awaited(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn supply(&mut self, turn: Turn) {
        self.ready.extend(self.running.drain(..).zip(turn.results));
        self.texts = turn.texts;
        for request in take(&mut self.waiting) {
            self.receive(request);
        }
    }

    /// Gives every call of the last reply the same result.
    pub fn supply_all(&mut self, text: &str) {
        let mut turn = Turn::default();
        for call in &self.running {
            turn.results.push(ToolResult {
                id: call.id.clone(),
                name: call.name.clone(),
                output: Ok(text.to_owned()),
            });
        }
        self.supply(turn);
    }

    pub fn receive(&mut self, request: Request) {
        // An MCP request's id is not the model's, so calls are matched by what they ask.
        let found = self.ready.iter().position(|(call, _)| {
            call.name == request.call.name && call.arguments == request.call.arguments
        });
        let Some(index) = found else {
            self.waiting.push(request);
            return;
        };
        let (_, result) = self.ready.remove(index);
        request
            .peer
            .answer(&request.id, &result, take(&mut self.texts));
    }
}
