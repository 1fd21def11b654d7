//! Keeps the replies of an unfinished context, so that the next run goes on where this one stopped.
//!
//! A reply is replayed only for the very request that it answered, and the tools run anew. So once
//! a tool's result differs, the model is asked again.

use std::cell::RefCell;

use serde_json::Value;

use super::plan::Reviewer;
use crate::error::{Kind, Result};
use crate::model::KeptReplies;
use crate::state::{Key, Results};

pub struct Replies<'a> {
    results: &'a Results,
    /// Who answers. The reviewer's name keeps the seats of a panel apart.
    speaker: Key,
    /// Every request of this context so far.
    requests: RefCell<Vec<Key>>,
}

impl<'a> Replies<'a> {
    pub fn of(reviewer: &Reviewer, results: &'a Results) -> Result<Self> {
        let model = &reviewer.model;
        let name = &reviewer.definition.name;
        let mut speaker = vec![name.clone(), model.id.to_string(), model.destination()?];
        speaker.extend(model.tuning(reviewer.definition.effort));
        Ok(Self {
            results,
            speaker: Key::new(speaker),
            requests: RefCell::default(),
        })
    }

    /// Drops the replies, unless another run could get further with them.
    pub fn settle<T>(&self, outcome: &Result<T>) {
        if let Err(error) = outcome
            && is_interruption(error.kind)
        {
            return;
        }
        for key in self.requests.take() {
            self.results.remove_reply(&key);
        }
    }
}

impl KeptReplies for Replies<'_> {
    fn get(&self, request: &str) -> Option<Value> {
        let key = self.speaker.and([request]);
        let reply = self.results.get_reply(&key);
        self.requests.borrow_mut().push(key);
        reply
    }

    fn keep(&self, request: &str, reply: &Value) {
        self.results.put_reply(&self.speaker.and([request]), reply);
    }
}

/// Any other failure may come from what was said, and a replay would only lead to it again.
fn is_interruption(kind: Kind) -> bool {
    kind.is_lasting() || matches!(kind, Kind::TimedOut | Kind::OverBudget | Kind::Passing)
}
