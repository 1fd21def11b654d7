//! ChatGPT as the real `codex` sees it: a scripted model, and a made-up login whose refresh token works once.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use super::server::{Request, Response, Server};
use super::{Answer, Ask, Project, Value, json};

pub const LOGIN: &str = "../home/.codex/auth.json";

pub struct ChatGpt {
    pub server: Server,
    asks: Arc<Mutex<Vec<Ask>>>,
}

impl ChatGpt {
    pub fn start(script: impl Fn(&Ask) -> Answer + Send + Sync + 'static) -> Self {
        let asks = Arc::<Mutex<Vec<Ask>>>::default();
        let kept = asks.clone();
        let is_spent = AtomicBool::new(false);
        let server = Server::start(move |request| match request.path.as_str() {
            "/token" => renew(request, &is_spent),
            "/responses" if request.method == "GET" => Response::new(426, ""),
            "/responses" if request.header("authorization") != bearer() => Response::new(401, ""),
            "/responses" => {
                let ask = read(request.json());
                kept.lock().unwrap().push(ask.clone());
                write(&ask, super::claim_by_claim(&ask, &script))
            }
            _ => Response::new(404, ""),
        });
        Self { server, asks }
    }

    pub fn asks(&self) -> Vec<Ask> {
        self.asks.lock().unwrap().clone()
    }

    /// Gives the project a login to this server, which is due for renewal.
    pub fn log_in(&self, project: Project) -> Project {
        let url = &self.server.url;
        let login = json!({"tokens": tokens(1, "first"), "last_refresh": "2020-01-01T00:00:00Z"});
        project.write(LOGIN, login.to_string());
        let settings = format!(
            "openai_base_url = '{url}'\nchatgpt_base_url = '{url}'\n\
             developer_instructions = 'PRIVATE setting'\n"
        );
        project.write("../home/.codex/config.toml", settings);
        project.var("CODEX_REFRESH_TOKEN_URL_OVERRIDE", &format!("{url}/token"))
    }
}

fn tokens(expiry: u64, refresh_token: &str) -> Value {
    let account = json!({"chatgpt_plan_type": "pro", "chatgpt_account_id": "test"});
    let claims = json!({"exp": expiry, "https://api.openai.com/auth": account});
    let token = format!("e30.{}.test", URL_SAFE_NO_PAD.encode(claims.to_string()));
    json!({"id_token": token, "access_token": token, "refresh_token": refresh_token, "account_id": "test"})
}

fn renewed() -> Value {
    tokens(4_000_000_000, "second-refresh-token")
}

fn bearer() -> String {
    format!("Bearer {}", renewed()["access_token"].as_str().unwrap())
}

fn renew(request: &Request, is_spent: &AtomicBool) -> Response {
    if request.json()["refresh_token"] != "first" || is_spent.swap(true, Ordering::SeqCst) {
        return Response::new(401, json!({"error": {"code": "refresh_token_reused"}}));
    }
    // Long enough for a process that started at the same time to ask too.
    std::thread::sleep(std::time::Duration::from_millis(500));
    Response::new(200, renewed())
}

fn text_of(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten();
    let texts: String = parts.filter_map(|part| part["text"].as_str()).collect();
    content.as_str().map_or(texts, str::to_owned)
}

fn read(body: Value) -> Ask {
    let mut ask = Ask {
        model: text_of(&body["model"]),
        system: text_of(&body["instructions"]),
        ..Ask::default()
    };
    for item in body["input"].as_array().unwrap() {
        match item["type"].as_str().unwrap() {
            "message" if item["role"] == "user" => ask.texts.push(text_of(&item["content"])),
            "message" if item["role"] == "developer" => ask.system += &text_of(&item["content"]),
            "function_call_output" => ask.results.push(text_of(&item["output"])),
            "function_call" if text_of(&item["call_id"]).ends_with("_0") => ask.turn += 1,
            _ => {}
        }
    }
    Ask { body, ..ask }
}

pub fn write(ask: &Ask, answer: Answer) -> Response {
    let last_result = ask.results.last();
    let is_over = last_result.is_some_and(|result| result.contains("Recorded."));
    let items = match answer {
        _ if is_over => vec![message("Done.")],
        Answer::Prose(text) => vec![message(&text)],
        Answer::Calls(calls) => {
            let numbered = calls.iter().enumerate();
            numbered
                .map(|(index, (name, arguments))| call(ask.turn, index, name, arguments))
                .collect()
        }
        Answer::Error(status, kind, message) => {
            return Response::new(status, json!({"error": {"type": kind, "message": message}}));
        }
        Answer::Overflow => {
            let error = json!({"code": "context_length_exceeded", "message": "Too long."});
            return stream(&[json!({"type": "response.failed", "response": {"error": error}})]);
        }
        Answer::Raw(response) => return response,
        _ => panic!("ChatGPT is not scripted for this answer"),
    };
    let mut events: Vec<_> = items
        .iter()
        .map(|item| json!({"type": "response.output_item.done", "item": item}))
        .collect();
    let usage = json!({
        "input_tokens": 100, "input_tokens_details": {"cached_tokens": 40}, "output_tokens": 10, "total_tokens": 110,
    });
    events.push(json!({"type": "response.completed", "response": {"id": "r", "usage": usage}}));
    stream(&events)
}

fn message(text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": text}]})
}

/// `web_search` is the server's own tool.
fn call(turn: usize, index: usize, name: &str, arguments: &Value) -> Value {
    if name == "web_search" {
        return json!({"type": "web_search_call", "id": "w", "status": "completed", "action": arguments});
    }
    json!({
        "type": "function_call", "call_id": format!("call_{turn}_{index}"),
        "namespace": "mcp__review", "name": name, "arguments": arguments.to_string(),
    })
}

fn stream(events: &[Value]) -> Response {
    let lines: Vec<_> = events.iter().map(|it| format!("data: {it}\n\n")).collect();
    Response::new(200, lines.concat()).header("content-type", "text/event-stream")
}
