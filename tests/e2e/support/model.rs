//! A scripted model. It proves plumbing, never review quality.

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::protocols;
use super::server::{Response, Server};

pub const KEY: &str = "test-key-0123456789";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Protocol {
    Anthropic,
    OpenAi,
    Chat,
    Ollama,
}

pub const PROTOCOLS: [Protocol; 4] = [
    Protocol::Anthropic,
    Protocol::OpenAi,
    Protocol::Chat,
    Protocol::Ollama,
];

/// A request, whatever its protocol.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    pub model: String,
    pub system: String,
    /// The user's texts, in order.
    pub texts: Vec<String>,
    /// Every tool result so far; a failed one starts with `Error: `.
    pub results: Vec<String>,
    /// Replies so far.
    pub turn: usize,
    pub tools: Vec<String>,
    pub is_action_mode: bool,
    pub body: Value,
}

#[derive(Clone)]
pub enum Answer {
    Calls(Vec<(String, Value)>),
    Prose(String),
    /// An approval that ran into the output cap.
    Truncated,
    Refusal,
    /// An approval that ends for this reason.
    Ends(&'static str),
    /// Half of an approval.
    Cut,
    /// An error in the protocol's own shape: status, type, message.
    Error(u16, &'static str, String),
    Overflow,
    Raw(Response),
}

pub struct Model {
    pub protocol: Protocol,
    pub server: Server,
    asks: Arc<Mutex<Vec<Ask>>>,
    rejections: Arc<Mutex<Vec<String>>>,
    /// What `/props` or `/api/show` answers.
    pub properties: Arc<Mutex<Value>>,
}

impl Ask {
    pub fn is_challenge(&self) -> bool {
        self.system.contains("submit_verdict")
    }

    pub fn said(&self) -> String {
        self.texts.join("\n")
    }

    pub fn claim(&self) -> String {
        self.said()
            .split_once("<claim")
            .map(|(_, claim)| claim.to_owned())
            .unwrap_or_default()
    }

    /// Each added line of the diff: file, number and text.
    pub fn added_lines(&self) -> Vec<(String, u32, String)> {
        let (mut file, mut added) = (String::new(), Vec::new());
        for line in self.texts[0].lines() {
            if let Some(header) = line.strip_prefix("=== ") {
                file = header
                    .rsplit_once(" (")
                    .map_or(header, |(path, _)| path)
                    .to_owned();
            } else if let Some((number, text)) = line
                .split_once(" +")
                .and_then(|(number, text)| Some((number.parse().ok()?, text)))
            {
                added.push((file.clone(), number, text.to_owned()));
            }
        }
        added
    }
}

impl Model {
    pub fn start(
        protocol: Protocol,
        script: impl Fn(&Ask) -> Answer + Send + Sync + 'static,
    ) -> Self {
        let (asks, rejections, properties) = <(
            Arc<Mutex<Vec<Ask>>>,
            Arc<Mutex<Vec<String>>>,
            Arc<Mutex<Value>>,
        )>::default();
        let shared = (asks.clone(), rejections.clone(), properties.clone());
        let server = Server::start(move |request| {
            if ["/props", "/api/show", "/api/tags"].contains(&request.path.as_str()) {
                let properties = shared.2.lock().unwrap().clone();
                return Response::new(if properties.is_null() { 404 } else { 200 }, properties);
            }
            match protocols::read(protocol, request) {
                Ok(ask) => {
                    shared.0.lock().unwrap().push(ask.clone());
                    protocols::write(protocol, &ask, claim_by_claim(&ask, &script))
                }
                Err(why) => {
                    shared.1.lock().unwrap().push(why.clone());
                    protocols::write(
                        protocol,
                        &Ask::default(),
                        Answer::Error(400, "invalid_request_error", why),
                    )
                }
            }
        });
        Self {
            protocol,
            server,
            asks,
            rejections,
            properties,
        }
    }

    pub fn new(script: impl Fn(&Ask) -> Answer + Send + Sync + 'static) -> Self {
        Self::start(Protocol::Anthropic, script)
    }

    pub fn asks(&self) -> Vec<Ask> {
        self.asks.lock().unwrap().clone()
    }

    pub fn reviews(&self) -> Vec<Ask> {
        self.asks()
            .into_iter()
            .filter(|ask| !ask.is_challenge() && ask.turn == 0)
            .collect()
    }

    pub fn challenges(&self) -> Vec<Ask> {
        self.asks()
            .into_iter()
            .filter(|ask| ask.is_challenge() && ask.turn == 0)
            .collect()
    }

    pub fn everything_sent(&self) -> String {
        self.server
            .requests()
            .iter()
            .map(|request| request.body.as_str())
            .collect()
    }

    pub fn name(&self) -> &'static str {
        [
            "anthropic/claude-sonnet-5-6",
            "openai/gpt-6.2-sol",
            "chat/scripted",
            "ollama/scripted",
        ][self.protocol as usize]
    }
}

/// A script rules on one claim. Of several, each is put to it alone, and the calls are numbered.
pub fn claim_by_claim(ask: &Ask, script: &impl Fn(&Ask) -> Answer) -> Answer {
    // A script that only reviews has its claims confirmed.
    let script = |ask: &Ask| match script(ask) {
        Answer::Calls(calls)
            if ask.is_challenge() && calls.iter().any(|it| it.0 == "submit_review") =>
        {
            verdict("confirmed", &[])
        }
        answer => answer,
    };
    let said = ask.said();
    let (shared, claims) = match said.split("\nClaim ").collect::<Vec<_>>().split_first() {
        Some((shared, claims)) if ask.is_challenge() && claims.len() > 1 => {
            (*shared, claims.to_vec())
        }
        _ => return script(ask),
    };
    let mut all = Vec::new();
    for (number, claim) in (1..).zip(claims) {
        let texts = vec![shared.to_owned(), claim.to_owned()];
        let calls = match script(&Ask {
            texts,
            ..ask.clone()
        }) {
            Answer::Calls(calls) => calls,
            other => return other,
        };
        for (name, mut arguments) in calls {
            arguments["claim"] = number.into();
            all.push((name, arguments));
        }
    }
    Answer::Calls(all)
}

impl Drop for Model {
    fn drop(&mut self) {
        let rejections = self.rejections.lock().unwrap().clone();
        assert!(
            std::thread::panicking() || rejections.is_empty(),
            "the real API would reject: {rejections:?}"
        );
    }
}

pub fn call(name: &str, arguments: Value) -> Answer {
    Answer::Calls(vec![(name.into(), arguments)])
}

pub fn approve() -> Answer {
    submit(vec![])
}

pub fn submit(findings: Vec<Value>) -> Answer {
    call(
        "submit_review",
        json!({"findings": findings, "checked": ["the changed code"]}),
    )
}

pub fn finding(severity: &str, file: &str, line: u32, quote: &str) -> Value {
    json!({
        "severity": severity, "file": file, "line": line, "title": format!("Fault in {}", quote.trim()),
        "breaks": "The total is wrong.", "trigger": "An empty cart.", "evidence": [{"file": file, "line": line, "quote": quote}],
    })
}

pub fn verdict(word: &str, evidence: &[(&str, &str)]) -> Answer {
    let evidence: Vec<_> = evidence
        .iter()
        .map(|(file, quote)| json!({"file": file, "line": 1, "quote": quote}))
        .collect();
    call(
        "submit_verdict",
        json!({"verdict": word, "reason": format!("I traced it: {word}."), "evidence": evidence}),
    )
}

pub fn fails(status: u16) -> Answer {
    Answer::Error(status, "api_error", "scripted failure".into())
}

pub fn hangs() -> Answer {
    Answer::Raw(Response {
        hangs: true,
        ..Response::default()
    })
}

/// Calls each added line with `bug_` a blocker, and confirms the claim. Of code that has gone it is unsure.
pub fn bug_finder(ask: &Ask) -> Answer {
    if ask.is_challenge() {
        return verdict(
            if ask.said().contains("earlier version") {
                "unsure"
            } else {
                "confirmed"
            },
            &[],
        );
    }
    let bugs = ask
        .added_lines()
        .into_iter()
        .filter(|(_, _, text)| text.contains("bug_"));
    submit(
        bugs.map(|(file, line, text)| finding("blocker", &file, line, &text))
            .collect(),
    )
}

/// Makes `calls` in its first turn, and then approves.
pub fn caller(calls: Vec<(&'static str, Value)>) -> Model {
    let calls: Vec<_> = calls
        .into_iter()
        .map(|(name, arguments)| (name.to_owned(), arguments))
        .collect();
    Model::new(move |ask| {
        if ask.turn == 0 {
            Answer::Calls(calls.clone())
        } else {
            approve()
        }
    })
}
