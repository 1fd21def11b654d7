//! Servers that bend their protocol, or reject a part of it. Each review must still complete.

use std::sync::atomic::{AtomicUsize, Ordering};

use crate::support::protocols::edited;
use crate::support::*;

fn rejects(said: &str) -> Answer {
    Answer::Error(400, "invalid_request_error", said.into())
}

fn read_cart() -> Answer {
    call("Read", json!({"file_path": "cart.py"}))
}

fn reader(ask: &Ask) -> Answer {
    if ask.turn == 0 {
        read_cart()
    } else {
        approve()
    }
}

#[test]
fn another_vendors_word_for_a_finished_turn_is_understood() {
    for protocol in PROTOCOLS {
        for reason in ["tool_use", "tool_calls", "end_turn", "STOP", ""] {
            let model = Model::start(protocol, move |_| Answer::Ends(reason));
            Project::changed(&model).expect("approved", &[]);
        }
    }
}

#[test]
fn another_vendors_word_for_an_unfinished_turn_is_no_approval() {
    for (reason, hint) in [
        ("MAX_TOKENS", "`max_output_tokens`"),
        ("model_length", "`batch_tokens`"),
        ("SAFETY", "declined"),
        ("novel", "does not know this reason"),
    ] {
        let model = Model::start(Protocol::Chat, move |_| Answer::Ends(reason));
        let error = Project::changed(&model).expect("not_reviewed", &[])["error"].to_string();
        has(&error, hint);
    }
}

#[test]
fn a_reply_that_the_server_could_not_form_is_asked_for_again_and_not_used() {
    for (protocol, reason) in [
        (Protocol::Anthropic, "schema_enforcement_failed"),
        (
            Protocol::Chat,
            "function_call_filter: MALFORMED_FUNCTION_CALL",
        ),
        (Protocol::Chat, "insufficient_system_resource"),
    ] {
        let tries = AtomicUsize::new(0);
        let model = Model::start(protocol, move |ask| {
            match tries.fetch_add(1, Ordering::SeqCst) {
                0 => Answer::Ends(reason),
                _ => bug_finder(ask),
            }
        });
        let project = Project::new(&model);
        project.set_cart("bug_one(amount)");
        project.run(&[]).exits(1).says("retrying in");
        assert_eq!(model.asks()[0].body, model.asks()[1].body);
    }
}

/// Whether a gateway to Mistral would make a user's message follow a tool's.
fn has_text_after_result(ask: &Ask) -> bool {
    !ask.results.is_empty() && ask.texts.len() > 1
}

#[test]
fn the_call_to_submit_reaches_a_server_that_takes_no_text_after_a_result() {
    for protocol in PROTOCOLS {
        let model = Model::start(protocol, |ask| {
            if has_text_after_result(ask) {
                rejects("Unexpected role 'user' after role 'tool'")
            } else if ask.results.concat().contains("Call submit_review now") {
                approve()
            } else {
                read_cart()
            }
        });
        let project = Project::changed(&model).var("DIFF_REVIEW_MAX_TURNS", "5");
        project.expect("approved", &[]);
    }
}

/// The kind of reply that a request demands, in any protocol.
fn format_of(ask: &Ask) -> String {
    let places = [
        "/response_format",
        "/text/format",
        "/output_config/format",
        "/format",
    ];
    match places.iter().find_map(|place| ask.body.pointer(place)) {
        None => "none".into(),
        Some(format) if format == "json" || format["type"] == "json_object" => "json".into(),
        Some(_) => "schema".into(),
    }
}

#[test]
fn a_rejected_schema_gives_way_to_what_the_server_takes_and_is_not_sent_again() {
    for (protocol, taken, expected) in [
        (Protocol::Chat, "json", "schema json json"),
        (Protocol::Chat, "none", "schema json none none"),
        (Protocol::Ollama, "json", "schema json json"),
        (Protocol::OpenAi, "none", "schema none none"),
        (Protocol::Anthropic, "none", "schema none none"),
    ] {
        let model = Model::start(protocol, move |ask| {
            if !ask.is_action_mode {
                rejects("m does not support tools")
            } else if format_of(ask) == taken {
                reader(ask)
            } else {
                rejects("Request contains an invalid argument.")
            }
        });
        let run = Project::changed(&model).run(&[]);
        run.exits(0).says("does not take a JSON schema");
        let formats: Vec<_> = model.asks()[1..].iter().map(format_of).collect();
        assert_eq!(formats.join(" "), expected);
    }
}

#[test]
fn other_parts_that_a_review_can_do_without_are_left_out_when_named() {
    for (protocol, part, said) in [
        (
            Protocol::Anthropic,
            "/cache_control",
            "cache_control: Extra inputs are not permitted",
        ),
        (
            Protocol::OpenAi,
            "/prompt_cache_key",
            "Unknown parameter: 'prompt_cache_key'",
        ),
        (
            Protocol::OpenAi,
            "/include",
            "Encrypted content is not supported with this model.",
        ),
        (
            Protocol::Chat,
            "/max_tokens",
            "Use 'max_completion_tokens' instead.",
        ),
        (
            Protocol::Anthropic,
            "/output_config",
            "This model does not support the effort parameter.",
        ),
        (
            Protocol::OpenAi,
            "/reasoning",
            "Unsupported parameter: 'reasoning.effort'",
        ),
        (
            Protocol::Chat,
            "/reasoning_effort",
            "Unrecognized request argument: reasoning_effort",
        ),
        (
            Protocol::Ollama,
            "/think",
            "\"m\" does not support thinking",
        ),
    ] {
        let model = Model::start(protocol, move |ask| match ask.body.pointer(part) {
            Some(_) => rejects(said),
            None => reader(ask),
        });
        let project = Project::changed(&model).var("DIFF_REVIEW_MAX_OUTPUT_TOKENS", "900");
        project.expect("approved", &["--effort", "low"]);
        assert_eq!(model.asks().len(), 3, "{part}");
        has(&model.asks()[2].body.to_string(), ":900");
    }
}

#[test]
fn a_server_without_a_system_role_gets_the_instructions_from_the_user() {
    let model = Model::start(Protocol::Chat, |ask| match ask.system.as_str() {
        "" => reader(ask),
        _ => rejects("System role not supported"),
    });
    Project::changed(&model).expect("approved", &[]);
    let asks = model.asks();
    assert_eq!(
        asks[2].said(),
        format!("{}\n\n{}", asks[0].system, asks[0].said())
    );
}

#[test]
fn a_server_that_rejects_its_own_reasoning_gets_none_back() {
    let server = server::Server::start(|request| {
        let messages = request.json()["messages"].take();
        let ask = Ask::default();
        let answer = if messages[2].get("reasoning_content").is_some() {
            rejects("property 'messages.2.assistant.reasoning_content' is unsupported")
        } else if messages[2]["tool_calls"].is_array() {
            approve()
        } else {
            read_cart()
        };
        protocols::write(Protocol::Chat, &ask, answer)
    });
    let project = Project::changed(&Model::new(bug_finder));
    project.expect(
        "approved",
        &["--model", "chat/m", "--base-url", &server.url],
    );
}

#[test]
fn a_rejection_is_told_in_the_servers_words_with_a_hint_about_its_cause() {
    let passed_on = json!({"message": "max_tokens is too large"}).to_string();
    let wrapped =
        json!({"error": {"message": "Provider returned error", "metadata": {"raw": passed_on}}});
    for (answer, said, hint) in [
        (rejects("odd field"), "odd field", "--trace"),
        (
            rejects("x is not a valid model ID"),
            "valid model",
            "model's name",
        ),
        (
            rejects("API key not valid"),
            "not valid",
            "diff-review doctor",
        ),
        (
            rejects("Unsupported: reasoning_effort"),
            "Unsupported",
            "`effort`",
        ),
        (
            Answer::Raw(server::Response::new(400, wrapped)),
            "max_tokens is too large",
            "`max_output_tokens`",
        ),
    ] {
        let model = Model::start(Protocol::Chat, move |_| answer.clone());
        let error = Project::changed(&model).expect("not_reviewed", &[])["error"].to_string();
        has(&error, said);
        has(&error, hint);
        lacks(&error, "--model");
        assert_eq!(model.asks().len(), 1);
    }
}

#[test]
fn template_tokens_on_a_tools_name_are_neither_in_the_way_nor_echoed() {
    for protocol in PROTOCOLS {
        let model = Model::start(protocol, |ask| match ask.turn {
            0 => call(
                "functions.Read<|channel|>commentary",
                json!({"file_path": "cart.py"}),
            ),
            _ => call(
                "submit_review<|channel|>commentary",
                json!({"findings": [], "checked": ["it"]}),
            ),
        });
        Project::changed(&model).expect("approved", &[]);
        has(&model.asks()[1].results[0], "def total");
    }
}

#[test]
fn empty_replies_and_broken_calls_are_echoed_as_strict_servers_need() {
    for protocol in PROTOCOLS {
        let model = Model::start(protocol, |ask| match ask.turn {
            0 => Answer::Prose(String::new()),
            1 => Answer::Calls(vec![
                ("Read".into(), json!("{\"file_path\": ")),
                ("Read".into(), json!("")),
                ("Read".into(), json!(["cart.py"])),
                (String::new(), json!({})),
            ]),
            _ => approve(),
        });
        Project::changed(&model).expect("approved", &[]);
        assert_eq!(model.asks()[2].results.len(), 4);
    }
}

#[test]
fn calls_get_the_ids_and_types_that_they_lack() {
    for (protocol, message) in [
        (Protocol::Chat, "/choices/0/message"),
        (Protocol::Ollama, "/message"),
    ] {
        let model = Model::start(protocol, move |ask| {
            edited(protocol, ask, reader(ask), |body| {
                if ask.turn > 0 {
                    return;
                }
                let function = json!({"name": "Read", "arguments": {"file_path": "cart.py"}});
                body.pointer_mut(message).unwrap()["tool_calls"] = json!([
                    {"function": function, "index": 0},
                    {"function": function, "id": "same"},
                    {"function": function, "id": "same"},
                    {"function": function, "id": 7},
                    null,
                ]);
            })
        });
        Project::changed(&model).expect("approved", &[]);
        assert_eq!(model.asks()[1].results.len(), 4);
    }
}

/// `model` must overflow on a diff that `is_long`.
fn check_that_the_diff_is_split(model: &Model) {
    let project = Project::new(model);
    let long: String = (0..200).map(|number| format!("v{number} = 1\n")).collect();
    project.commit(&[("long.py", &(long + "bug_last(1)\n"))]);
    project.expect("changes_requested", &[]);
    assert!(model.reviews().len() > 2);
}

fn is_long(ask: &Ask) -> bool {
    ask.added_lines().len() > 150
}

#[test]
fn an_overflow_without_a_code_splits_the_diff() {
    for protocol in PROTOCOLS {
        check_that_the_diff_is_split(&Model::start(protocol, |ask| match is_long(ask) {
            true => rejects("Input tokens exceed the configured limit of 12000 tokens"),
            false => bug_finder(ask),
        }));
    }
}

#[test]
fn a_context_that_fills_while_the_model_writes_splits_the_diff() {
    for protocol in [Protocol::Ollama, Protocol::Chat] {
        let model = Model::start(protocol, move |ask| {
            if !is_long(ask) {
                return bug_finder(ask);
            }
            edited(protocol, ask, Answer::Truncated, |body| {
                body["eval_count"] = 384.into();
                body["usage"] = json!({"prompt_tokens": 16_000, "completion_tokens": 384});
            })
        });
        *model.properties.lock().unwrap() =
            json!({"default_generation_settings": {"n_ctx": 16_384}});
        check_that_the_diff_is_split(&model);
    }
}

#[test]
fn a_lower_output_cap_in_extra_body_is_no_overflow() {
    let model = Model::start(Protocol::Ollama, |_| Answer::Truncated);
    let project = Project::changed(&model);
    project.user_file("extra_body: {options: {num_predict: 50}}");
    has(
        &project.expect("not_reviewed", &[])["error"].to_string(),
        "truncated",
    );
}
