//! The HTTP back ends. We hold the history, and send all of it with each request.
//!
//! This file runs the conversation, `transport` gets one request answered, and each API has a
//! file that implements `protocol::Protocol`.

mod action_schema;
mod anthropic;
mod chat;
mod chat_stream;
mod echo;
pub mod endpoint;
pub mod ollama;
mod openai;
mod protocol;
pub mod transport;

use std::borrow::Cow;
use std::sync::Mutex;

use serde_json::Value;

use self::endpoint::Api;
use self::protocol::{Fallback, Protocol, Request, parse_json};
use self::transport::Transport;
use super::conversation::{
    Conversation, KeptReplies, Limits, Provider, Reply, Setup, Target, Turn,
};
use super::failure::Failure;
use super::meter::Meter;
use super::prices::{Price, tokens_in};
use crate::error::Result;
use crate::system::parallel::lock;
use crate::text::digest::Digest;

pub fn connect(api: Api, target: &mut Target) -> Result<Box<dyn Provider>> {
    let transport = Transport::new(api, target.settings)?;
    let protocol: Box<dyn Protocol> = match api {
        Api::Anthropic => Box::new(anthropic::Anthropic),
        Api::OpenAi => Box::new(openai::OpenAi),
        Api::Chat => Box::new(chat::Chat::probe(&transport, target)),
        Api::Ollama => Box::new(ollama::Ollama::probe(&transport, target)),
    };
    Ok(Box::new(HttpProvider {
        protocol,
        transport,
        model: target.name.to_owned(),
        limits: target.limits,
        price: target.price,
        fallbacks: Mutex::default(),
    }))
}

struct HttpProvider {
    protocol: Box<dyn Protocol>,
    transport: Transport,
    model: String,
    limits: Limits,
    price: Option<Price>,
    /// Those that this server has proved to need, in the order in which they apply.
    fallbacks: Mutex<Vec<Fallback>>,
}

impl Provider for HttpProvider {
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

struct HttpConversation<'a> {
    provider: &'a HttpProvider,
    meter: &'a Meter<'a>,
    setup: Setup,
    history: Vec<Value>,
    /// The size of the setup and the history.
    bytes: usize,
    /// What the next request adds to the bill: after a replay, the whole history.
    unpaid_bytes: usize,
    /// Of the setup and the history, and so the key of a kept reply. The body would not do: it can
    /// hold what varies between runs, such as Ollama's context size.
    digest: Digest,
}

/// A reply, and the items that repeat it in the history.
type Answered = (Reply, Vec<Value>);

impl Conversation for HttpConversation<'_> {
    fn send(&mut self, turn: Turn) -> Result<Reply> {
        self.add_turn(&turn);
        let (_, answered) = self.ask(turn.must_submit)?;
        Ok(self.add_reply(answered))
    }

    fn replay_or_send(&mut self, turn: Turn, kept: &dyn KeptReplies) -> Result<Reply> {
        self.add_turn(&turn);
        let request = self.digest.finish();
        if let Some(answer) = kept.get(&request)
            && let Ok(answered) = self.provider.protocol.read(&answer, self.provider.limits)
        {
            let reply = self.add_reply(answered);
            self.unpaid_bytes = self.bytes;
            return Ok(reply);
        }
        let (answer, answered) = self.ask(turn.must_submit)?;
        kept.keep(&request, &answer);
        Ok(self.add_reply(answered))
    }
}

impl HttpConversation<'_> {
    fn add_turn(&mut self, turn: &Turn) {
        self.bytes += turn.bytes();
        self.unpaid_bytes += turn.bytes();
        self.digest.add([u8::from(turn.must_submit)]);
        for item in self.provider.protocol.items(turn) {
            self.digest.add(item.to_string());
            self.history.push(item);
        }
    }

    fn add_reply(&mut self, (reply, echo): Answered) -> Reply {
        for item in echo {
            let text = item.to_string();
            self.bytes += text.len();
            self.digest.add(text);
            self.history.push(item);
        }
        reply
    }

    /// Sends the history, in ever plainer forms while the server rejects it.
    fn ask(&mut self, must_submit: bool) -> Result<(Value, Answered)> {
        let provider = self.provider;
        self.meter.admit(provider.price, self.unpaid_bytes)?;
        self.unpaid_bytes = 0;
        let mut body = provider.protocol.body(&Request {
            model: &provider.model,
            limits: provider.limits,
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
            let choose = |said| Fallback::choose(provider.protocol.fallbacks(), &body, said);
            let fallback = failure.rejection.as_deref().and_then(choose);
            let fallback = fallback.ok_or(failure.error)?;
            (fallback.apply)(&mut body);
            tried.push(fallback);
        }
    }

    /// Later requests to this server start in the form that it has accepted.
    fn adopt(&self, tried: Vec<Fallback>) {
        let mut adopted = lock(&self.provider.fallbacks);
        for fallback in tried {
            let part = fallback.part;
            if adopted.iter().all(|known| known.part != part) {
                adopted.push(fallback);
                let note = format!("the server does not take {part}; going on without");
                self.meter.note(&note);
            }
        }
    }

    /// Returns the server's whole answer, and what it says. Each attempt is billed.
    fn post(&self, body: &Value) -> Result<(Value, Answered), Failure> {
        let (provider, transport) = (self.provider, &self.provider.transport);
        // The body holds the whole history, so it is copied only if there is something to merge.
        let mut body = Cow::Borrowed(body);
        let extra_body = &transport.settings.extra_body;
        if !extra_body.is_empty() {
            json_patch::merge(body.to_mut(), &extra_body.clone().into());
        }
        transport.post(&body, self.meter, |received| {
            // A stream can split a key over two events, so the whole is masked again.
            let whole = provider.protocol.parse(received)?.to_string();
            let answer_bytes = whole.len();
            let answer = parse_json(&transport.secrets.mask(whole))?;
            let mut tokens = provider.protocol.tokens(&answer);
            let answered = provider.protocol.read(&answer, provider.limits);
            // Some streams have no counts, and they are not free.
            if answered.is_ok() && tokens.input == 0 && tokens.output == 0 {
                tokens.input = tokens_in(self.bytes) as u64;
                tokens.output = tokens_in(answer_bytes) as u64;
            }
            let cost = provider.price.map(|price| price.cost(&tokens));
            self.meter.charge(tokens, cost);
            Ok((answer, answered?))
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
