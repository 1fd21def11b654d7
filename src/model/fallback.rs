//! Plainer forms of a request, for a server that rejects a part that a review can do without.

use crate::text::has_any;
use serde_json::Value;

pub struct Fallback {
    /// What the server does not take, for people.
    pub part: &'static str,
    /// A rejection that holds one of these, in lower case, is about this part.
    pub words: &'static [&'static str],
    /// Worth trying also when the rejection names no part.
    pub is_usual_suspect: bool,
    /// Changes nothing in a body that lacks the part.
    pub apply: fn(&mut Value),
}

/// The words with which servers reject a format for the reply.
pub const FORMAT_WORDS: &[&str] = &["format", "schema", "json_object", "grammar", "structured"];
/// The words with which servers reject our text after a tool's result.
pub const ROLE_ORDER_WORDS: &[&str] = &["after role", "must alternate", "message_order"];

impl Fallback {
    /// The first of `all` that would change `body`. Those that `rejection` names come first.
    pub fn choose(all: &'static [Self], body: &Value, rejection: &str) -> Option<&'static Self> {
        let named = all.iter().filter(|it| has_any(rejection, it.words));
        let suspected = all.iter().filter(|it| it.is_usual_suspect);
        named.chain(suspected).find(|it| it.changes(body))
    }

    fn changes(&self, body: &Value) -> bool {
        let mut plainer = body.clone();
        (self.apply)(&mut plainer);
        plainer != *body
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

/// For a server or an account that may not stream.
pub const NO_STREAM: Fallback = Fallback {
    part: "streams",
    words: &["stream"],
    is_usual_suspect: false,
    apply: |body| {
        body["stream"] = false.into();
        remove(body, "stream_options");
    },
};
