//! What each HTTP API implements, and the parts that they share: event streams and fallbacks.

use serde_json::Value;

use crate::model::conversation::{Limits, Reply, Setup, Turn};
use crate::model::failure::{Failure, mentions};
use crate::model::prices::Tokens;

/// The data of the last event of Chat Completions. Gateways add it to other answers too.
pub const END_MARKER: &str = "[DONE]";
/// The words with which servers reject a format for the reply.
const FORMAT_WORDS: &str = "format|schema|json_object|grammar|structured";
/// The words with which servers reject our text after a tool's result.
pub const ROLE_ORDER_WORDS: &str = "after role|must alternate|message_order";

pub struct Request<'a> {
    pub model: &'a str,
    pub limits: Limits,
    pub setup: &'a Setup,
    pub history: &'a [Value],
    pub must_submit: bool,
    /// The size of the setup and the history together.
    pub bytes: usize,
}

pub trait Protocol: Send + Sync {
    /// Our turn, as items of the history.
    fn items(&self, turn: &Turn) -> Vec<Value>;

    fn body(&self, request: &Request) -> Value;

    /// What to try when the server rejects a body.
    fn fallbacks(&self) -> Vec<Fallback>;

    /// Puts a stream together into the answer that the request would have got unstreamed.
    fn assemble(&self, stream: &str) -> Result<Value, Failure>;

    /// The whole answer, from server-sent events or from a server that does not stream.
    fn parse(&self, body: &str) -> Result<Value, Failure> {
        let starts = ["event:", "data:", "id:", "retry:", ":"];
        if starts.iter().any(|it| body.trim_start().starts_with(it)) {
            return self.assemble(body);
        }
        parse_json(body)
    }

    fn tokens(&self, answer: &Value) -> Tokens;

    /// The reply, and the items that repeat it in the history.
    fn read(&self, answer: &Value, limits: Limits) -> Result<(Reply, Vec<Value>), Failure>;
}

/// Succeeds only with an object that reports no error.
pub fn parse_json(body: &str) -> Result<Value, Failure> {
    let unmarked = body.trim_end().strip_suffix(END_MARKER);
    let unmarked = unmarked.and_then(|text| text.trim_end().strip_suffix("data:"));
    match serde_json::from_str::<Value>(unmarked.unwrap_or(body)) {
        Ok(answer) if !answer["error"].is_null() => Err(Failure::embedded(&answer)),
        Ok(answer) if answer.is_object() => Ok(answer),
        Err(cause) if cause.is_eof() => Err(Failure::cut_short()),
        _ => Err(Failure::not_a_reply(body)),
    }
}

/// The data of each server-sent event.
pub fn events(body: &str) -> Vec<String> {
    let mut events = Vec::new();
    let mut data = Vec::new();
    // The added blank line ends a last event that has none.
    for line in body.lines().chain([""]) {
        if let Some(part) = line.strip_prefix("data:") {
            data.push(part.strip_prefix(' ').unwrap_or(part));
        } else if line.is_empty() && !data.is_empty() {
            events.push(data.join("\n"));
            data.clear();
        }
    }
    events
}

/// One event's data. An error, in any protocol's shape, is a failure.
pub fn read_event(data: &str) -> Result<Value, Failure> {
    if data.trim().is_empty() {
        return Ok(Value::Null);
    }
    let event: Value = serde_json::from_str(data).map_err(|_| Failure::cut_short())?;
    if !event["error"].is_null() || event["type"] == "error" || event["object"] == "error" {
        return Err(Failure::embedded(&event));
    }
    Ok(event)
}

/// A plainer form of a request, for a server that rejects a part that a review can do without.
#[derive(Clone, Copy)]
pub struct Fallback {
    /// What the server does not take, for people.
    pub part: &'static str,
    /// A rejection that mentions one of these, in lower case and separated by `|`, is about this part.
    words: &'static str,
    /// Worth trying also when the rejection names no part.
    is_usual_suspect: bool,
    /// Changes nothing in a body that lacks the part.
    pub apply: fn(&mut Value),
}

impl Fallback {
    pub fn new(part: &'static str, words: &'static str, apply: fn(&mut Value)) -> Self {
        Self {
            part,
            words,
            is_usual_suspect: false,
            apply,
        }
    }

    pub fn usual_suspect(mut self) -> Self {
        self.is_usual_suspect = true;
        self
    }

    /// For a server or an account that may not stream.
    pub fn no_stream() -> Self {
        Self::new("streams", "stream", |body| {
            body["stream"] = false.into();
            remove(body, "stream_options");
        })
    }

    /// For a server that cannot hold a reply to action mode's format.
    pub fn format(part: &'static str, apply: fn(&mut Value)) -> Self {
        Self::new(part, FORMAT_WORDS, apply).usual_suspect()
    }

    /// The first of `all` that would change `body`. Those that `rejection` names come first.
    pub fn choose(all: Vec<Self>, body: &Value, rejection: &str) -> Option<Self> {
        let named = all.iter().filter(|it| mentions(rejection, it.words));
        let suspected = all.iter().filter(|it| it.is_usual_suspect);
        let mut candidates = named.chain(suspected).copied();
        candidates.find(|fallback| {
            let mut plainer = body.clone();
            (fallback.apply)(&mut plainer);
            plainer != *body
        })
    }
}

/// Does nothing unless `object` is one, and has the field.
pub fn remove(object: &mut Value, field: &str) {
    if let Value::Object(fields) = object {
        fields.shift_remove(field);
    }
}

/// The items of a list in `object`. Unlike indexing, it adds no field.
pub fn items<'v>(object: &'v mut Value, field: &str) -> &'v mut [Value] {
    match object.get_mut(field) {
        Some(Value::Array(items)) => items,
        _ => &mut [],
    }
}

/// Adds a paragraph to a text.
pub fn append(text: &mut Value, paragraph: &Value) {
    if let (Value::String(text), Value::String(paragraph)) = (text, paragraph) {
        text.push_str("\n\n");
        text.push_str(paragraph);
    }
}

/// For a model whose replies cannot be as long as the vendor's newest.
pub fn halve_output(cap: &mut Value) {
    if *cap == 64_000 {
        *cap = 32_000.into();
    }
}

/// Keeps the fields of `object` for which `keep` holds.
pub fn retain(object: &mut Value, keep: impl Fn(&str, &Value) -> bool) {
    if let Value::Object(fields) = object {
        fields.retain(|name, value| keep(name, value));
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn framing_never_changes_the_data(
            sent in prop::collection::vec("[!-~][ -~]{0,20}(\n[!-~]{1,5})?", 0..5), end in "\r?\n", gap in " ?",
        ) {
            let frame = |data: &String| {
                let lines: String = data.lines().map(|line| format!("data:{gap}{line}{end}")).collect();
                format!(": ping{end}event: x{end}{lines}{end}")
            };
            prop_assert_eq!(super::events(&sent.iter().map(frame).collect::<String>()), sent);
        }
    }
}
