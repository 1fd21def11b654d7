//! However a server cuts an answer into events, it reads as the whole.

use fastrand::Rng;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::assemble;

/// How a server labels the pieces of its calls.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Labels {
    /// An index on each piece, so the calls may interleave.
    Indexed,
    /// The id and the name too.
    Repeated,
    AllIndexZero,
    NoIndex,
}

fn message() -> impl Strategy<Value = Value> {
    let text = || "(?s)(.|a){1,20}";
    let call = ("Read|Grep|submit_review", text());
    let calls = prop::collection::vec(call, 1..4);
    (text(), text(), prop::collection::vec(text(), 1..3), calls).prop_map(
        |(content, reasoning, thoughts, calls)| {
            let mut message = json!({
                "role": "assistant",
                "content": content,
                "reasoning_content": reasoning,
            });
            let detail = |text| json!({"type": "reasoning.text", "text": text, "signature": "s"});
            message["reasoning_details"] = thoughts.into_iter().map(detail).collect();
            let call = |(number, (name, value))| {
                json!({
                    "id": format!("call_{number}"),
                    "function": {"name": name, "arguments": json!({"x": value}).to_string()},
                    "extra_content": {"google": {"thought_signature": "g"}},
                })
            };
            message["tool_calls"] = calls.into_iter().enumerate().map(call).collect();
            message
        },
    )
}

fn pieces(text: &Value, random: &mut Rng) -> Vec<String> {
    let mut pieces = vec![String::new()];
    for character in text.as_str().unwrap().chars() {
        while random.u8(..3) == 0 {
            pieces.push(String::new());
        }
        pieces.last_mut().unwrap().push(character);
    }
    pieces
}

fn call_deltas(call: &Value, number: usize, labels: Labels, random: &mut Rng) -> Vec<Value> {
    let mut first = call.clone();
    first["function"]["arguments"] = "".into();
    let mut parts = vec![first];
    for piece in pieces(&call["function"]["arguments"], random) {
        let mut part = json!({"id": null, "function": {"name": "", "arguments": piece}});
        if labels == Labels::Repeated {
            part["id"] = call["id"].clone();
            part["function"]["name"] = call["function"]["name"].clone();
        }
        parts.push(part);
    }
    let delta = |mut part: Value| {
        match labels {
            Labels::Indexed | Labels::Repeated => part["index"] = number.into(),
            Labels::AllIndexZero => part["index"] = 0.into(),
            Labels::NoIndex => {}
        }
        json!({"tool_calls": [part]})
    };
    parts.into_iter().map(delta).collect()
}

/// Each lane keeps its order, and the lanes are shuffled together.
fn deltas(message: &Value, labels: Labels, random: &mut Rng) -> Vec<Value> {
    let mut lanes = Vec::new();
    for field in ["content", "reasoning_content"] {
        let delta = |piece| json!({"role": "assistant", field: piece, "refusal": null});
        let lane: Vec<_> = pieces(&message[field], random);
        lanes.push(lane.into_iter().map(delta).collect());
    }
    let mut thoughts = Vec::new();
    for detail in message["reasoning_details"].as_array().unwrap() {
        for piece in pieces(&detail["text"], random) {
            thoughts
                .push(json!({"reasoning_details": [{"type": "reasoning.text", "text": piece}]}));
        }
        thoughts.push(json!({"reasoning_details": [{"type": "reasoning.text", "signature": "s"}]}));
    }
    lanes.push(thoughts);
    let mut in_order = Vec::new();
    let mut deltas = Vec::new();
    for (number, call) in message["tool_calls"].as_array().unwrap().iter().enumerate() {
        let mut lane = call_deltas(call, number, labels, random);
        if labels == Labels::Indexed {
            deltas.push(lane.remove(0));
            lanes.push(lane);
        } else {
            in_order.append(&mut lane);
        }
    }
    lanes.push(in_order);
    while !lanes.is_empty() {
        let lane = random.usize(..lanes.len());
        if lanes[lane].is_empty() {
            lanes.remove(lane);
        } else {
            deltas.push(lanes[lane].remove(0));
        }
    }
    deltas
}

fn events(deltas: &[Value]) -> String {
    let event =
        |delta| json!({"choices": [{"delta": delta, "finish_reason": null}], "usage": null});
    let lines: Vec<_> = deltas
        .iter()
        .map(|delta| format!(": ping\r\ndata: {}\r\n\r\n", event(delta)))
        .collect();
    lines.concat()
}

const ENDING: &str = "data: {\"choices\": [{\"delta\": {}, \"finish_reason\": \"tool_calls\"}]}\n\n\
    data: {\"choices\": [], \"usage\": {\"prompt_tokens\": 7}}\n\n\
    data: [DONE]\n\n";

fn message_of(deltas: &[Value]) -> Value {
    assemble(&(events(deltas) + ENDING)).ok().unwrap()["choices"][0]["message"].take()
}

proptest! {
    #![proptest_config(crate::testing::seeded(256))]

    #[test]
    fn any_chunking_equals_the_whole_answer(
        message in message(),
        labels in prop::sample::select(
            vec![Labels::Indexed, Labels::Repeated, Labels::AllIndexZero, Labels::NoIndex]
        ),
        seed: u64,
    ) {
        let deltas = deltas(&message, labels, &mut Rng::with_seed(seed));
        let mut answer = assemble(&(events(&deltas) + ENDING)).ok().unwrap();
        for call in answer["choices"][0]["message"]["tool_calls"].as_array_mut().unwrap() {
            call.as_object_mut().unwrap().shift_remove("index");
        }
        let choice = json!({"message": message, "finish_reason": "tool_calls"});
        prop_assert_eq!(answer, json!({"choices": [choice], "usage": {"prompt_tokens": 7}}));
    }

    #[test]
    fn a_stream_that_is_cut_anywhere_is_asked_for_again(message in message(), seed: u64) {
        let mut random = Rng::with_seed(seed);
        let stream = events(&deltas(&message, Labels::Indexed, &mut random));
        let end = stream.floor_char_boundary(random.usize(..=stream.len()));
        prop_assert!(assemble(&stream[..end]).is_err_and(|failure| failure.most_retries > 0));
    }
}

#[test]
fn the_end_marker_alone_ends_only_whole_calls() {
    let stream = |arguments: &str| {
        let call = json!({"function": {"name": "Read", "arguments": arguments}});
        events(&[json!({"tool_calls": [call]})]) + "data: [DONE]\n\n"
    };
    assert!(assemble(&stream("{}")).is_ok());
    assert!(assemble(&stream("{")).is_err());
    assert!(assemble("data: [DONE]\n\n").is_err());
}

#[test]
fn calls_without_ids_or_indexes_stay_apart() {
    let call = json!({"function": {"name": "Read", "arguments": "{}"}});
    let delta = json!({"tool_calls": [call]});
    let message = message_of(&[delta.clone(), delta]);
    assert_eq!(message["tool_calls"], json!([call, call]));
}

#[test]
fn signed_thinking_is_kept_once_and_encrypted_blocks_stay_apart() {
    let block = |text: &str, signature: &str| json!({"type": "thinking", "thinking": text, "signature": signature});
    let hidden = json!({"type": "redacted_thinking", "data": "x"});
    let sent = [
        block("a", ""),
        block("a", ""),
        block("aa", "s"),
        hidden.clone(),
        hidden.clone(),
    ];
    let message = message_of(&sent.map(|piece| json!({"thinking_blocks": [piece]})));
    let expected = json!([block("aa", "s"), hidden, hidden]);
    assert_eq!(message["thinking_blocks"], expected);
}

#[test]
fn content_may_change_from_parts_to_text() {
    let thought = json!({"type": "thinking", "thinking": "hm"});
    let sent = [json!(""), json!([thought]), json!("a"), json!("b")];
    let message = message_of(&sent.map(|piece| json!({"content": piece})));
    let expected = json!([thought, {"type": "text", "text": "ab"}]);
    assert_eq!(message["content"], expected);
}
