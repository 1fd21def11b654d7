//! Books what one process uses: tokens as they are streamed, and the cost from its result.

use serde_json::Value;

use super::message::{Message, ModelMessage, Outcome};
use crate::model::anthropic;
use crate::model::meter::Meter;
use crate::model::tokens::Tokens;

pub struct Bill<'a> {
    meter: &'a Meter<'a>,
    /// `None` before the first reply.
    reply_id: Option<String>,
    booked_for_reply: Tokens,
    booked: Tokens,
    is_settled: bool,
}

impl<'a> Bill<'a> {
    /// Counts the first request, which may get no reply.
    pub fn open(meter: &'a Meter<'a>) -> Self {
        meter.count_request();
        Self {
            meter,
            reply_id: None,
            booked_for_reply: Tokens::default(),
            booked: Tokens::default(),
            is_settled: false,
        }
    }

    pub fn hear(&mut self, message: &Message) {
        match message {
            Message::ReplyStart(part) | Message::ReplyPart(part) => self.book_part(part),
            Message::ReplyStop { usage, .. } => self.book(usage),
            Message::Result(outcome) => self.settle(outcome),
            _ => {}
        }
    }

    fn book_part(&mut self, part: &ModelMessage) {
        let earlier_id = self.reply_id.replace(part.id.clone());
        if earlier_id.is_some_and(|id| id != part.id) {
            self.meter.count_request();
            self.booked_for_reply = Tokens::default();
        }
        self.book(&part.usage);
    }

    /// Each mention of a reply's usage is a running total.
    fn book(&mut self, usage: &Value) {
        let new = combine(
            anthropic::tokens(usage),
            self.booked_for_reply,
            u64::saturating_sub,
        );
        self.booked_for_reply = combine(self.booked_for_reply, new, u64::saturating_add);
        self.booked = combine(self.booked, new, u64::saturating_add);
        self.meter.charge(new, Some(0.0));
    }

    fn settle(&mut self, outcome: &Outcome) {
        let total = anthropic::tokens(&outcome.usage);
        let rest = combine(total, self.booked, u64::saturating_sub);
        self.meter.charge(rest, outcome.total_cost_usd);
        self.is_settled = true;
    }
}

impl Drop for Bill<'_> {
    /// Without a result, what the replies cost is unknown.
    fn drop(&mut self) {
        if !self.is_settled && self.reply_id.is_some() {
            self.meter.charge(Tokens::default(), None);
        }
    }
}

fn combine(one: Tokens, other: Tokens, operation: fn(u64, u64) -> u64) -> Tokens {
    Tokens {
        input: operation(one.input, other.input),
        cache_read: operation(one.cache_read, other.cache_read),
        cache_write: operation(one.cache_write, other.cache_write),
        output: operation(one.output, other.output),
    }
}
