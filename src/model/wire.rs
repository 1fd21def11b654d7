//! What the HTTP providers share: a history that only grows, sent whole with each request.

use std::borrow::Cow;
use std::sync::Mutex;

use serde_json::Value;

use super::backend::Target;
use super::conversation::{Conversation, KeptReplies, Limits, Provider, Reply, Setup, Turn};
use super::failure::{self, Failure};
use super::fallback::Fallback;
use super::meter::Meter;
use super::prices::Price;
use super::tokens::{Tokens, tokens_in};
use super::transport::Transport;
use super::{retry, sse};
use crate::error::Result;
use crate::progress::Event;
use crate::system::parallel::lock;
use crate::text::digest::Digest;

pub struct Request<'a> {
    pub setup: &'a Setup,
    pub history: &'a [Value],
    pub must_submit: bool,
    /// The size of the setup and the history together.
    pub bytes: usize,
}

/// One protocol.
pub trait Wire: Send + Sync {
    fn limits(&self) -> Limits;

    /// Our turn, as items of the history.
    fn items(&self, turn: &Turn) -> Vec<Value>;

    fn body(&self, request: &Request) -> Value;

    /// What to try when the server rejects a body.
    fn fallbacks(&self) -> &'static [Fallback];

    /// The whole answer, from a stream or from a server that does not stream.
    fn parse(&self, body: &str) -> Result<Value, Failure>;

    fn tokens(&self, answer: &Value) -> Tokens;

    /// The reply, and the items that repeat it in the history.
    fn read(&self, answer: &Value) -> Result<(Reply, Vec<Value>), Failure>;
}

/// `assemble` puts a stream of server-sent events together.
pub fn parse_json_or_stream(
    body: &str,
    assemble: fn(&str) -> Result<Value, Failure>,
) -> Result<Value, Failure> {
    if sse::is_stream(body) {
        assemble(body)
    } else {
        parse_json(body)
    }
}

pub fn parse_json(body: &str) -> Result<Value, Failure> {
    match serde_json::from_str::<Value>(sse::without_end_marker(body)) {
        Ok(answer) if !answer["error"].is_null() => Err(Failure::embedded(&answer)),
        Ok(answer) if answer.is_object() => Ok(answer),
        Err(cause) if cause.is_eof() => Err(Failure::cut_short()),
        _ => Err(failure::not_the_protocol(body)),
    }
}

pub struct HttpProvider<W> {
    wire: W,
    transport: Transport,
    price: Option<Price>,
    extra_body: Option<Value>,
    /// Those that this server has proved to need, in the order in which they apply.
    fallbacks: Mutex<Vec<&'static Fallback>>,
}

impl<W> HttpProvider<W> {
    pub fn new(wire: W, transport: Transport, target: &Target) -> Self {
        let extra_body = &target.settings.extra_body;
        Self {
            wire,
            transport,
            price: target.price,
            extra_body: (!extra_body.is_empty()).then(|| extra_body.clone().into()),
            fallbacks: Mutex::default(),
        }
    }
}

impl<W: Wire> Provider for HttpProvider<W> {
    fn limits(&self) -> Limits {
        self.wire.limits()
    }

    fn converse<'a>(&'a self, setup: Setup, meter: &'a Meter<'a>) -> Box<dyn Conversation + 'a> {
        Box::new(HttpConversation {
            provider: self,
            meter,
            bytes: setup.bytes(),
            unpaid_bytes: setup.bytes(),
            digest: digest_of(&setup),
            setup,
            history: Vec::new(),
        })
    }
}

struct HttpConversation<'a, W> {
    provider: &'a HttpProvider<W>,
    meter: &'a Meter<'a>,
    setup: Setup,
    history: Vec<Value>,
    bytes: usize,
    /// What the next request adds to the bill: after a replay, the whole history.
    unpaid_bytes: usize,
    /// Of the setup and the history. A body can also hold what varies between runs, such as
    /// Ollama's context size.
    digest: Digest,
}

/// One finished turn of the model.
struct Answered {
    answer: Value,
    reply: Reply,
    echo: Vec<Value>,
}

impl<W: Wire> Conversation for HttpConversation<'_, W> {
    fn send(&mut self, turn: Turn) -> Result<Reply> {
        self.add_turn(&turn);
        let answered = self.ask(turn.must_submit)?;
        Ok(self.add_reply(answered))
    }

    fn replay_or_send(&mut self, turn: Turn, kept: &dyn KeptReplies) -> Result<Reply> {
        self.add_turn(&turn);
        let request = self.digest.finish();
        let answer = kept.get(&request);
        if let Some(answered) = answer.and_then(|answer| self.read(answer).ok()) {
            let reply = self.add_reply(answered);
            self.unpaid_bytes = self.bytes;
            return Ok(reply);
        }
        let answered = self.ask(turn.must_submit)?;
        kept.keep(&request, &answered.answer);
        Ok(self.add_reply(answered))
    }
}

impl<W: Wire> HttpConversation<'_, W> {
    fn add_turn(&mut self, turn: &Turn) {
        self.bytes += turn.bytes();
        self.unpaid_bytes += turn.bytes();
        self.digest.add([u8::from(turn.must_submit)]);
        for item in self.provider.wire.items(turn) {
            self.digest.add(item.to_string());
            self.history.push(item);
        }
    }

    fn add_reply(&mut self, answered: Answered) -> Reply {
        for item in answered.echo {
            let text = item.to_string();
            self.bytes += text.len();
            self.digest.add(text);
            self.history.push(item);
        }
        answered.reply
    }

    fn ask(&mut self, must_submit: bool) -> Result<Answered> {
        let provider = self.provider;
        self.meter.admit(provider.price, self.unpaid_bytes)?;
        self.unpaid_bytes = 0;
        let mut body = provider.wire.body(&Request {
            setup: &self.setup,
            history: &self.history,
            must_submit,
            bytes: self.bytes,
        });
        for fallback in lock(&provider.fallbacks).iter() {
            (fallback.apply)(&mut body);
        }
        let mut tried = Vec::new();
        loop {
            let failure = match self.post(&body) {
                Ok(answered) => {
                    self.adopt(tried);
                    return Ok(answered);
                }
                Err(failure) => failure,
            };
            let choose = |said| Fallback::choose(provider.wire.fallbacks(), &body, said);
            let Some(fallback) = failure.rejection.as_deref().and_then(choose) else {
                return Err(failure.error);
            };
            (fallback.apply)(&mut body);
            tried.push(fallback);
        }
    }

    /// Later requests to this server start in the form that it has accepted.
    fn adopt(&self, tried: Vec<&'static Fallback>) {
        let mut adopted = lock(&self.provider.fallbacks);
        for fallback in tried {
            let part = fallback.part;
            if adopted.iter().all(|known| known.part != part) {
                adopted.push(fallback);
                let note = format!("the server does not take {part}; going on without");
                self.meter.progress.report(Event::Note(&note));
            }
        }
    }

    fn post(&self, body: &Value) -> Result<Answered, Failure> {
        let provider = self.provider;
        // The body holds the whole history, so it is copied only if there is something to merge.
        let mut body = Cow::Borrowed(body);
        if let Some(extra_body) = &provider.extra_body {
            json_patch::merge(body.to_mut(), extra_body);
        }
        retry::post(&provider.transport, &body, self.meter, |received| {
            // A stream can split a key over two events, so the whole is scrubbed again.
            let whole = provider.wire.parse(received)?.to_string();
            let answer_bytes = whole.len();
            let answer = parse_json(&provider.transport.scrub(whole))?;
            let mut tokens = provider.wire.tokens(&answer);
            let answered = self.read(answer);
            // Some streams have no counts, and they are not free.
            if answered.is_ok() && tokens.input == 0 && tokens.output == 0 {
                tokens.input = tokens_in(self.bytes) as u64;
                tokens.output = tokens_in(answer_bytes) as u64;
            }
            let cost = provider.price.map(|price| price.cost(&tokens));
            self.meter.charge(tokens, cost);
            answered
        })
    }

    fn read(&self, answer: Value) -> Result<Answered, Failure> {
        let (reply, echo) = self.provider.wire.read(&answer)?;
        Ok(Answered {
            answer,
            reply,
            echo,
        })
    }
}

fn digest_of(setup: &Setup) -> Digest {
    let mut digest = Digest::default();
    digest.add(&setup.system);
    digest.add([u8::from(setup.action_mode)]);
    for tool in &setup.tools {
        digest.add(tool.name);
        digest.add(&tool.description);
        digest.add(tool.schema.to_string());
    }
    digest
}
