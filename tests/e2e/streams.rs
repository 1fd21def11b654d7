//! Servers that stream although they were told not to.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::server::Response;
use crate::support::*;

const UNSTREAMED: [Protocol; 3] = [Protocol::OpenAi, Protocol::Chat, Protocol::Ollama];

fn pieces(text: &Value) -> Vec<String> {
    let characters: Vec<_> = text.as_str().unwrap().chars().collect();
    characters.chunks(7).map(String::from_iter).collect()
}

fn chat_events(whole: &Value) -> Vec<Value> {
    let choice = &whole["choices"][0];
    let message = &choice["message"];
    let mut deltas = vec![json!({"role": "assistant", "content": null})];
    for field in ["reasoning_content", "content"] {
        for piece in pieces(&message[field]) {
            deltas.push(json!({field: piece}));
        }
    }
    for (index, call) in message["tool_calls"].as_array().unwrap().iter().enumerate() {
        let name = json!({"name": call["function"]["name"]});
        deltas.push(json!({"tool_calls": [{"index": index, "id": call["id"], "function": name}]}));
        for piece in pieces(&call["function"]["arguments"]) {
            deltas
                .push(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}));
        }
    }
    let event = |delta| json!({"choices": [{"delta": delta}]});
    let mut events: Vec<_> = deltas.into_iter().map(event).collect();
    let ending = json!({"delta": {}, "finish_reason": choice["finish_reason"]});
    events.push(json!({"choices": [ending], "usage": whole["usage"]}));
    events
}

fn responses_events(mut whole: Value) -> Vec<Value> {
    let mut events = vec![json!({"type": "response.created", "response": {"output": []}})];
    for item in whole["output"].as_array_mut().unwrap().drain(..) {
        events.push(json!({"type": "response.output_item.done", "item": item}));
    }
    events.push(json!({"type": "response.completed", "response": whole}));
    events
}

fn ollama_events(mut whole: Value) -> Vec<Value> {
    let message = whole["message"].take();
    let line = |field: &str, piece: Value| json!({"message": {"role": "assistant", field: piece}, "done": false});
    let mut events = Vec::new();
    for field in ["reasoning_content", "content"] {
        for piece in pieces(&message[field]) {
            events.push(line(field, piece.into()));
        }
    }
    for call in message["tool_calls"].as_array().unwrap() {
        events.push(line("tool_calls", json!([call])));
    }
    whole["message"] = json!({"role": "assistant", "content": ""});
    events.push(whole);
    events
}

fn events(protocol: Protocol, ask: &Ask, answer: Answer) -> Vec<Value> {
    let whole = serde_json::from_str(&protocols::write(protocol, ask, answer).body).unwrap();
    match protocol {
        Protocol::Chat => chat_events(&whole),
        Protocol::Ollama => ollama_events(whole),
        _ => responses_events(whole),
    }
}

fn stream(protocol: Protocol, events: &[Value]) -> Answer {
    let frame = |event: &Value| match protocol {
        Protocol::Ollama => format!("{event}\n"),
        _ => format!("data: {event}\n\n"),
    };
    let frames: Vec<_> = events.iter().map(frame).collect();
    Answer::Raw(Response::new(200, frames.concat()))
}

#[test]
fn a_stream_gives_the_same_review_and_bill_and_its_reasoning_goes_back() {
    for protocol in UNSTREAMED {
        let model = Model::start(protocol, move |ask| {
            let answer = match ask.turn {
                0 => Answer::Prose("Let me look at this.".into()),
                1 => Answer::Calls(vec![
                    ("Read".into(), json!({"file_path": "cart.py"})),
                    ("Grep".into(), json!({"pattern": "bug_ö?one"})),
                ]),
                _ => bug_finder(ask),
            };
            stream(protocol, &events(protocol, ask, answer))
        });
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        let report = project.expect("changes_requested", &[]);
        assert_eq!(report["findings"][0]["challenge"], "confirmed");
        assert_eq!(report["usage"]["input_tokens"], 6000);
        assert_eq!(report["usage"]["output_tokens"], 600);
        let last = &model.asks()[2];
        has(&last.body.to_string(), "Let me look at this.");
        has(&last.results[0], "5\t    bug_one");
        has(&last.results[1], "cart.py\n5:");
    }
}

#[test]
fn a_stream_that_is_cut_or_ends_in_an_error_is_no_approval_and_is_tried_again() {
    let error = json!({"error": {"message": "upstream is busy", "code": 502}});
    for protocol in UNSTREAMED {
        for (ending, cause) in [(None, "cut off"), (Some(error.clone()), "upstream is busy")] {
            let tries = AtomicUsize::new(0);
            let model = Model::start(protocol, move |ask| {
                if tries.fetch_add(1, Ordering::SeqCst) > 0 {
                    return bug_finder(ask);
                }
                let mut events = events(protocol, ask, approve());
                events.pop();
                events.extend(ending.clone());
                stream(protocol, &events)
            });
            let project = Project::new(&model);
            project.set_cart("bug_one(amount)");
            project.run(&[]).exits(1).says(cause).says("retrying in");
        }
    }
}

#[test]
fn a_stream_without_counts_is_estimated_so_that_the_cost_cap_holds() {
    let model = Model::start(Protocol::Chat, |ask| {
        let mut events = events(Protocol::Chat, ask, call("Glob", json!({"pattern": "*"})));
        events.last_mut().unwrap()["usage"].take();
        stream(Protocol::Chat, &events)
    });
    let project = Project::changed(&model);
    project.user_file("prices:\n  chat/scripted: {input: 1, output: 1}\n");
    let report = project.expect("not_reviewed", &["--max-cost", "0.02"]);
    has(&report["error"].to_string(), "--max-cost");
    assert!((2..20).contains(&model.asks().len()));
}

#[test]
fn a_whole_answer_may_be_followed_by_a_streams_end_marker() {
    let model = Model::start(Protocol::Chat, |ask| {
        let mut response = protocols::write(Protocol::Chat, ask, approve());
        response.body += "\ndata: [DONE]\n\n";
        Answer::Raw(response)
    });
    Project::changed(&model).expect("approved", &[]);
}
