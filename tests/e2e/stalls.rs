//! A silent request is dropped and sent again, once.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use crate::support::*;

const SOON: [&str; 2] = ["--stall-timeout", "0.3"];

/// Gives these answers in the order of the requests, and hangs after them.
fn answering(protocol: Protocol, answers: Vec<Answer>) -> Model {
    let asked = AtomicUsize::new(0);
    Model::start(protocol, move |_| {
        let number = asked.fetch_add(1, Ordering::SeqCst);
        answers.get(number).cloned().unwrap_or_else(hangs)
    })
}

/// Sends the headers of each reply at once, then a ping every 20 ms `pings` times, then nothing.
fn streaming_server(pings: usize) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            std::thread::spawn(move || {
                stream.read_exact(&mut [0])?;
                stream.write_all(b"HTTP/1.1 200 OK\r\nconnection: close\r\n\r\n")?;
                for _ in 0..pings {
                    stream.write_all(b": ping\n\n")?;
                    std::thread::sleep(Duration::from_millis(20));
                }
                stream.read_to_end(&mut Vec::new())
            });
        }
    });
    url
}

#[test]
fn the_second_request_answers_for_one_that_hangs_and_both_are_counted() {
    for protocol in [Protocol::Anthropic, Protocol::OpenAi, Protocol::Chat] {
        let model = answering(protocol, vec![hangs(), approve()]);
        let project = Project::changed(&model).var("DIFF_REVIEW_TRACE", "../trace");
        assert_eq!(project.expect("approved", &SOON)["usage"]["requests"], 2);
        assert_eq!(model.asks()[0].body, model.asks()[1].body);
        assert_eq!(project.read("../trace").lines().count(), 2);
    }
}

#[test]
fn a_second_request_that_fails_is_retried() {
    let model = answering(Protocol::Anthropic, vec![hangs(), fails(529), approve()]);
    let report = Project::changed(&model).expect("approved", &SOON);
    assert_eq!(report["usage"]["requests"], 3);
}

#[test]
fn a_request_is_dropped_only_once_and_not_unasked_at_a_model_on_this_machine() {
    for (protocol, requests) in [
        (Protocol::Anthropic, 2),
        (Protocol::Chat, 1),
        (Protocol::Ollama, 1),
    ] {
        let model = answering(protocol, vec![]);
        Project::changed(&model).expect("not_reviewed", &["--timeout", "3"]);
        assert_eq!(model.asks().len(), requests);
    }
}

#[test]
fn silence_in_mid_stream_is_a_stall_and_a_long_stream_is_none() {
    std::thread::scope(|scope| {
        for (pings, requests) in [(3, 2), (usize::MAX, 1)] {
            scope.spawn(move || {
                let model = Model::new(bug_finder);
                let report = Project::changed(&model)
                    .var("DIFF_REVIEW_BASE_URL", &streaming_server(pings))
                    .expect("not_reviewed", &["--timeout", "5", "--stall-timeout", "2"]);
                assert_eq!(report["usage"]["requests"], requests);
            });
        }
    });
}
