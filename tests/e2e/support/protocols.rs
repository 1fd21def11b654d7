//! The four wire protocols, with the rules by which the real servers reject a request.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};

use super::model::{Answer, Ask, Protocol, approve};
use super::server::{Request, Response};

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.to_owned()) }
}

/// Binds a reply's hidden reasoning to everything before it.
fn signature(body: &Value, history: &[Value]) -> String {
    let history: Vec<_> = history.iter().map(without_markers).collect();
    let mut hasher = DefaultHasher::new();
    json!([body["system"], body["instructions"], body["tools"], history])
        .to_string()
        .hash(&mut hasher);
    hasher.finish().to_string()
}

/// Cache markers move on with each turn of Chat Completions, and are no part of what was said.
fn without_markers(message: &Value) -> Value {
    let mut message = message.clone();
    if message["role"] != "assistant" && message["content"][0]["cache_control"].is_object() {
        message["content"] = content(&message).into();
    }
    if let Value::Object(fields) = &mut message {
        fields.shift_remove("cache_control");
    }
    message
}

/// A string, or the texts of its parts.
fn content(message: &Value) -> String {
    let Some(parts) = message["content"].as_array() else {
        return text(&message["content"]);
    };
    let texts: Vec<_> = parts.iter().map(|part| text(&part["text"])).collect();
    texts.join("\n")
}

/// What the strictest servers demand of a call that comes back to them.
fn check_call(id: &Value, name: &Value, arguments: &Value) -> Result<(), String> {
    let is_plain = |word: &Value| {
        let word = text(word);
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        (1..=64).contains(&word.len()) && word.chars().all(is_allowed)
    };
    require(is_plain(id), "a call's id is invalid")?;
    require(is_plain(name), "a call's name is invalid")?;
    require(arguments.is_object(), "a call's arguments are no object")
}

fn decoded(arguments: &Value) -> Value {
    serde_json::from_str(&text(arguments)).unwrap_or_default()
}

fn check_assistant(protocol: Protocol, message: &Value) -> Result<(), String> {
    let calls = list(&message["tool_calls"]);
    if calls.is_empty() {
        require(message.get("tool_calls").is_none(), "empty tool_calls")?;
        return require(!content(message).is_empty(), "an empty message");
    }
    for (at, call) in calls.iter().enumerate() {
        let function = &call["function"];
        let arguments = match protocol {
            Protocol::Chat => decoded(&function["arguments"]),
            _ => function["arguments"].clone(),
        };
        check_call(&call["id"], &function["name"], &arguments)?;
        require(call["type"] == "function", "a call without its type")?;
        require(call.get("index").is_none(), "an index outside a stream")?;
        let is_new = calls[..at].iter().all(|other| other["id"] != call["id"]);
        require(is_new, "two calls with one id")?;
    }
    Ok(())
}

fn is_closed(schema: &Value, all_required: bool) -> bool {
    let own = schema["properties"].as_object().is_none_or(|properties| {
        schema["additionalProperties"] == false
            && (!all_required || properties.len() == list(&schema["required"]).len())
    });
    let children = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values())
        .chain(list(&schema["anyOf"]))
        .chain(schema.get("items"));
    own && schema.get("maxLength").is_none() && { children }
        .all(|child| is_closed(child, all_required))
}

pub fn read(protocol: Protocol, request: &Request) -> Result<Ask, String> {
    let body = request.json();
    let path = [
        "/v1/messages",
        "/v1/responses",
        "/v1/chat/completions",
        "/api/chat",
    ][protocol as usize];
    require(
        request.path == path && request.method == "POST",
        &format!("no such endpoint: {}", request.path),
    )?;
    require(
        request.header("content-type") == "application/json" && body["model"].is_string(),
        "not a JSON request with a model",
    )?;
    let names = list(&body["tools"])
        .iter()
        .map(|tool| text(tool.get("name").unwrap_or(&tool["function"]["name"])));
    let mut ask = Ask {
        model: text(&body["model"]),
        tools: names.collect(),
        body: body.clone(),
        ..Ask::default()
    };
    match protocol {
        Protocol::Anthropic => read_messages(request, &body, &mut ask)?,
        Protocol::OpenAi => read_responses(request, &body, &mut ask)?,
        Protocol::Chat | Protocol::Ollama => read_chat(protocol, request, &body, &mut ask)?,
    }
    // A server that takes no schema has only the instructions to go by.
    ask.is_action_mode |= ask.system.contains("Reply with exactly one JSON object");
    Ok(ask)
}

fn read_messages(request: &Request, body: &Value, ask: &mut Ask) -> Result<(), String> {
    require(
        !(request.header("x-api-key").to_owned() + request.header("authorization")).is_empty(),
        "no key",
    )?;
    require(
        !request.header("anthropic-version").is_empty() && body["max_tokens"].is_u64(),
        "no version or max_tokens",
    )?;
    require(
        ["temperature", "top_p", "top_k", "tool_choice"]
            .iter()
            .all(|name| body.get(name).is_none()),
        "a refused parameter",
    )?;
    require(
        request.body.matches("\"cache_control\":").count() <= 4,
        "more than 4 cache marks",
    )?;
    require(
        list(&body["tools"])
            .iter()
            .all(|tool| tool["input_schema"]["type"] == "object"),
        "a tool without a schema",
    )?;
    let schema = &body["output_config"]["format"]["schema"];
    require(
        schema.is_null() || schema["type"] == "object" && is_closed(schema, false),
        "the schema is not strict",
    )?;
    (ask.system, ask.is_action_mode) = (text(&body["system"][0]["text"]), !schema.is_null());
    let (messages, mut open) = (list(&body["messages"]), Vec::new());
    require(
        messages.len() % 2 == 1,
        "the last message must be the user's",
    )?;
    for (at, message) in messages.iter().enumerate() {
        let blocks = list(&message["content"]);
        require(
            message["role"] == ["user", "assistant"][at % 2] && !blocks.is_empty(),
            "roles must alternate, with content",
        )?;
        require(blocks.iter().all(|block| block["text"] != ""), "empty text")?;
        if at % 2 == 1 {
            require(
                blocks[0]["signature"] == signature(body, &messages[..at]),
                "bound to a different conversation",
            )?;
            require(blocks.len() > 1, "nothing follows the thinking")?;
            for block in blocks.iter().filter(|block| block["type"] == "tool_use") {
                check_call(&block["id"], &block["name"], &block["input"])?;
            }
            open = blocks.iter().filter_map(|block| block.get("id")).collect();
            ask.turn += 1;
            continue;
        }
        let answered: Vec<_> = blocks
            .iter()
            .map_while(|block| block.get("tool_use_id"))
            .collect();
        require(
            answered == open,
            "every tool_use needs its tool_result, before any text",
        )?;
        let result = |block: &Value| {
            format!(
                "{}{}",
                if block["is_error"] == true {
                    "Error: "
                } else {
                    ""
                },
                text(&block["content"])
            )
        };
        ask.results
            .extend(blocks[..answered.len()].iter().map(result));
        ask.texts.extend(
            blocks[answered.len()..]
                .iter()
                .map(|block| text(&block["text"])),
        );
    }
    Ok(())
}

fn read_responses(request: &Request, body: &Value, ask: &mut Ask) -> Result<(), String> {
    require(
        request.header("authorization").starts_with("Bearer "),
        "no key",
    )?;
    require(
        body["store"] == false
            && body.get("temperature").is_none()
            && body.get("max_tokens").is_none(),
        "a refused parameter",
    )?;
    require(
        list(&body["tools"])
            .iter()
            .all(|tool| tool["strict"] == false || is_closed(&tool["parameters"], true)),
        "a loose strict tool",
    )?;
    let schema = &body["text"]["format"]["schema"];
    require(
        schema.is_null() || schema["type"] == "object" && is_closed(schema, true),
        "the schema is not strict",
    )?;
    (ask.system, ask.is_action_mode) = (text(&body["instructions"]), !schema.is_null());
    let (items, mut open) = (list(&body["input"]), Vec::new());
    for (at, item) in items.iter().enumerate() {
        match item["type"].as_str() {
            Some("reasoning") => {
                require(
                    item["encrypted_content"] == signature(body, &items[..at]),
                    "reasoning does not match",
                )?;
                let follower = items.get(at + 1);
                require(
                    follower.is_some_and(|item| item["role"] != "user"),
                    "reasoning without its following item",
                )?;
                ask.turn += 1;
            }
            Some("function_call") => {
                require(
                    items[at - 1]["type"] == "reasoning" || !open.is_empty(),
                    "a call without its reasoning item",
                )?;
                check_call(
                    &item["call_id"],
                    &item["name"],
                    &decoded(&item["arguments"]),
                )?;
                open.push(&item["call_id"]);
            }
            Some("function_call_output") => {
                require(
                    !open.is_empty() && *open.remove(0) == item["call_id"],
                    "an output without its call",
                )?;
                ask.results.push(text(&item["output"]));
            }
            _ => ask
                .texts
                .extend((item["role"] == "user").then(|| content(item))),
        }
    }
    require(open.is_empty(), "no output for a call")
}

fn read_chat(
    protocol: Protocol,
    request: &Request,
    body: &Value,
    ask: &mut Ask,
) -> Result<(), String> {
    if protocol == Protocol::Ollama {
        require(
            ["truncate", "shift"].iter().all(|name| body[name] == false),
            "would truncate",
        )?;
        require(
            body["options"]["num_ctx"].as_u64() > Some(request.body.len() as u64 / 4),
            "the context is too small",
        )?;
    }
    ask.is_action_mode = body.get("response_format").or(body.get("format")).is_some();
    let (messages, mut open) = (list(&body["messages"]), Vec::new());
    for (at, message) in messages.iter().enumerate() {
        require(
            message["role"] == "tool" || open.is_empty(),
            "no result for a call",
        )?;
        match message["role"].as_str() {
            Some("system") => ask.system = content(message),
            Some("user") => {
                require(
                    at == 0 || messages[at - 1]["role"] != "tool",
                    "Unexpected role 'user' after role 'tool'",
                )?;
                ask.texts.push(content(message));
            }
            Some("tool") => {
                require(
                    !open.is_empty() && open.remove(0) == &message["tool_call_id"],
                    "a result without its call",
                )?;
                ask.results.push(content(message));
            }
            _ => {
                require(
                    message["reasoning_content"] == signature(body, &messages[..at]),
                    "reasoning_content must be passed back",
                )?;
                check_assistant(protocol, message)?;
                open = list(&message["tool_calls"])
                    .iter()
                    .map(|call| &call["id"])
                    .collect();
                ask.turn += 1;
            }
        }
    }
    require(open.is_empty(), "no result for a call")
}

pub fn write(protocol: Protocol, ask: &Ask, answer: Answer) -> Response {
    let stopped = |stops: [&str; 4]| {
        let Answer::Calls(calls) = approve() else {
            unreachable!()
        };
        reply(protocol, ask, "", &calls, stops[protocol as usize])
    };
    match answer {
        Answer::Raw(response) => response,
        Answer::Calls(calls) if ask.is_action_mode => write(
            protocol,
            ask,
            Answer::Prose(json!({"tool": calls[0].0, "arguments": calls[0].1}).to_string()),
        ),
        Answer::Calls(calls) => reply(
            protocol,
            ask,
            "",
            &calls,
            ["tool_use", "completed", "tool_calls", "stop"][protocol as usize],
        ),
        Answer::Prose(prose) => reply(
            protocol,
            ask,
            &prose,
            &[],
            ["end_turn", "completed", "stop", "stop"][protocol as usize],
        ),
        Answer::Truncated => stopped(["max_tokens", "max_output_tokens", "length", "length"]),
        Answer::Refusal => stopped(["refusal", "content_filter", "content_filter", "unload"]),
        Answer::Ends(reason) => stopped([reason; 4]),
        Answer::Cut => {
            let mut response = write(protocol, ask, approve());
            let end = response
                .body
                .find("event: message_stop")
                .unwrap_or(response.body.len() - 10);
            response.body.truncate(end);
            response
        }
        Answer::Overflow => {
            let (kind, message) = [
                (
                    "invalid_request_error",
                    "prompt is too long: 9031 tokens > 8192 maximum",
                ),
                ("context_length_exceeded", "Your input is too long."),
                (
                    "exceed_context_size_error",
                    "request (9031 tokens) is too long",
                ),
                ("", "the input is longer than the context length"),
            ][protocol as usize];
            write(protocol, ask, Answer::Error(400, kind, message.into()))
        }
        Answer::Error(status, kind, message) => {
            let body = match protocol {
                Protocol::Anthropic => {
                    json!({"type": "error", "error": {"type": kind, "message": message}})
                }
                Protocol::Ollama => json!({"error": format!("{kind} {message}")}),
                _ => json!({"error": {"message": message, "type": kind, "code": kind}}),
            };
            let is_streamed = status == 200 && protocol == Protocol::Anthropic;
            Response::new(
                status,
                if is_streamed {
                    format!("event: error\ndata: {body}\n\n")
                } else {
                    body.to_string()
                },
            )
            .header("retry-after", 0)
        }
    }
}

/// `answer`, after `edit` has changed the JSON that the server would send. Not for Anthropic's.
pub fn edited(
    protocol: Protocol,
    ask: &Ask,
    answer: Answer,
    edit: impl FnOnce(&mut Value),
) -> Answer {
    let mut body = serde_json::from_str(&write(protocol, ask, answer).body).unwrap();
    edit(&mut body);
    Answer::Raw(Response::new(200, body))
}

/// Each reply uses 1,000 tokens in, 400 of them cached, and 100 out.
fn reply(
    protocol: Protocol,
    ask: &Ask,
    prose: &str,
    calls: &[(String, Value)],
    stop: &str,
) -> Response {
    let signed = signature(
        &ask.body,
        list(ask.body.get("messages").unwrap_or(&ask.body["input"])),
    );
    // A string stands for arguments that are sent as they are, even if they are not JSON.
    let written = |arguments: &Value| {
        arguments
            .as_str()
            .map_or_else(|| arguments.to_string(), String::from)
    };
    let calls = calls
        .iter()
        .enumerate()
        .map(|(index, (name, arguments))| (format!("call_{}_{index}", ask.turn), name, arguments));
    let body = match protocol {
        Protocol::Anthropic => {
            let mut blocks = vec![(
                json!({"type": "thinking", "thinking": ""}),
                "signature",
                signed,
            )];
            blocks.push((
                json!({"type": "text", "text": ""}),
                "text",
                prose.to_owned(),
            ));
            blocks.extend(calls.map(|(id, name, arguments)| {
                (
                    json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                    "partial_json",
                    written(arguments),
                )
            }));
            return Response::new(200, stream(&blocks, stop))
                .header("content-type", "text/event-stream");
        }
        Protocol::OpenAi => {
            let mut output = vec![
                json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": signed}),
            ];
            output.extend(calls.map(|(id, name, arguments)| json!({"type": "function_call", "call_id": id, "name": name, "arguments": written(arguments)})));
            output.extend((!prose.is_empty()).then(|| json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": prose}]})));
            let (status, details) = if stop == "completed" {
                (stop, Value::Null)
            } else {
                ("incomplete", json!({"reason": stop}))
            };
            let usage = json!({"input_tokens": 1000, "input_tokens_details": {"cached_tokens": 400}, "output_tokens": 100});
            json!({"status": status, "error": null, "incomplete_details": details, "output": output, "usage": usage})
        }
        Protocol::Chat | Protocol::Ollama => {
            let encoded = |arguments: &Value| {
                if protocol == Protocol::Chat {
                    written(arguments).into()
                } else {
                    arguments.clone()
                }
            };
            let calls: Vec<_> = calls.map(|(id, name, arguments)| json!({"id": id, "type": "function", "function": {"name": name, "arguments": encoded(arguments)}})).collect();
            let message = json!({"role": "assistant", "content": prose, "reasoning_content": signed, "tool_calls": calls});
            let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "prompt_tokens_details": {"cached_tokens": 400}});
            match protocol {
                Protocol::Chat => {
                    json!({"choices": [{"finish_reason": stop, "message": message}], "usage": usage})
                }
                _ => {
                    let written = match stop {
                        "length" => ask.body["options"]["num_predict"].clone(),
                        _ => 100.into(),
                    };
                    json!({"message": message, "done": true, "done_reason": stop, "prompt_eval_count": 1000, "eval_count": written})
                }
            }
        }
    };
    Response::new(200, body).header("content-type", "application/json")
}

fn stream(blocks: &[(Value, &str, String)], stop: &str) -> String {
    let usage = json!({"input_tokens": 600, "cache_read_input_tokens": 400, "output_tokens": 1});
    let mut events = vec![
        json!({"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}}),
        json!({"type": "ping"}),
    ];
    for (index, (block, field, content)) in blocks.iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        for piece in content.chars().collect::<Vec<_>>().chunks(11) {
            events.push(json!({"type": "content_block_delta", "index": index, "delta": {*field: String::from_iter(piece)}}));
        }
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    events.push(
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 100}}),
    );
    events.push(json!({"type": "message_stop"}));
    events
        .iter()
        .map(|event| format!("event: {}\ndata: {event}\n\n", text(&event["type"])))
        .collect()
}
