//! Carries a program's tool calls to this process, and their results back.
//!
//! The program starts its MCP servers itself. The one that we give it is `diff-review mcp-relay`,
//! which only copies to and from a loopback port, so its calls take the same path as any model's.

use std::io::{BufReader, Write};
use std::mem::take;
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::domain::ToolSpec;
use crate::error::{Context, Error, Result};
use crate::mcp::{self, Step};
use crate::model::conversation::{ToolCall, ToolResult, Turn};
use crate::system::files;
use crate::system::parallel::lock;
use crate::text::digest;

/// The name of our MCP server.
pub const SERVER: &str = "review";
/// The programs put this before the name of each of our tools.
pub const TOOL_PREFIX: &str = "mcp__review__";

/// What a process does, on its standard output or over the bridge.
pub enum Heard {
    Printed(Value),
    Call(Request),
    Ended,
}

/// A call that came over MCP, and where its result goes.
pub struct Request {
    pub call: ToolCall,
    id: Value,
    stream: Arc<Mutex<TcpStream>>,
}

/// Matches results to requests. Either may come first.
#[derive(Default)]
pub struct Handover {
    /// Requests that have no result yet.
    pub waiting: Vec<Request>,
    /// Results that the program has not asked for yet.
    ready: Vec<(ToolCall, ToolResult)>,
    /// What we say besides the results. MCP has no place for it, so it goes with the next of them.
    texts: Vec<String>,
}

impl Handover {
    pub fn supply(&mut self, calls: Vec<ToolCall>, turn: Turn) {
        self.ready.extend(calls.into_iter().zip(turn.results));
        self.texts = turn.texts;
        for request in take(&mut self.waiting) {
            self.receive(request);
        }
    }

    pub fn receive(&mut self, request: Request) {
        // An MCP request's id is not the model's, so calls are matched by what they ask.
        let found = self.ready.iter().position(|(call, _)| {
            call.name == request.call.name && call.arguments == request.call.arguments
        });
        let Some(index) = found else {
            self.waiting.push(request);
            return;
        };
        let (_, result) = self.ready.remove(index);
        let mut paragraphs = vec![result.text()];
        paragraphs.append(&mut self.texts);
        let text = paragraphs.join("\n\n");
        let response = mcp::tool_result(&request.id, &text, result.output.is_err());
        send(&request.stream, &response);
    }
}

/// If the relay has gone, so has the program, whose exit is reported by itself.
fn send(stream: &Mutex<TcpStream>, message: &Value) {
    drop(lock(stream).write_all(format!("{message}\n").as_bytes()));
}

/// A loopback port that serves each connection on a thread, until this is dropped.
pub struct Listener {
    pub address: SocketAddr,
    is_closed: Arc<AtomicBool>,
}

impl Listener {
    pub fn open(serve: impl Fn(TcpStream) -> Option<()> + Send + Sync + 'static) -> Result<Self> {
        let failed = "cannot listen on loopback";
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context(failed)?;
        let address = listener.local_addr().context(failed)?;
        let is_closed = Arc::new(AtomicBool::new(false));
        let (serve, has_closed) = (Arc::new(serve), is_closed.clone());
        std::thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for stream in streams.take_while(|_| !has_closed.load(Ordering::SeqCst)) {
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        Ok(Self { address, is_closed })
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        // Wakes the listener, which then sees that it is closed.
        drop(TcpStream::connect(self.address));
    }
}

/// Writes the port and a password to `address_file`, since any local user can reach a loopback port.
pub fn open(address_file: &Path, tools: Vec<ToolSpec>, events: Sender<Heard>) -> Result<Listener> {
    let password = digest::random()?;
    let expected = password.clone();
    let listener = Listener::open(move |stream| serve(stream, &expected, &tools, &events))?;
    let address = format!("{} {password}", listener.address.port());
    files::write_atomically(address_file, address.as_bytes(), 0o600)?;
    Ok(listener)
}

fn serve(stream: TcpStream, password: &str, tools: &[ToolSpec], to: &Sender<Heard>) -> Option<()> {
    let mut input = BufReader::new(stream.try_clone().ok()?);
    let output = Arc::new(Mutex::new(stream));
    if mcp::next_line(&mut input)? != password {
        return None;
    }
    loop {
        match mcp::read(&mcp::next_line(&mut input)?, tools) {
            Step::Ignore => {}
            Step::Respond(response) => send(&output, &response),
            Step::Call {
                id,
                name,
                arguments,
                ..
            } => {
                let call = ToolCall::new(&id, &name.into(), &arguments);
                let stream = output.clone();
                to.send(Heard::Call(Request { call, id, stream })).ok()?;
            }
        }
    }
}

/// The `mcp-relay` command: copies between the standard streams and the review.
pub fn relay(address_file: &Path) -> Result<()> {
    let address = files::read_text(address_file, 1024)?;
    if let Some((port, password)) = address.split_once(' ')
        && let Ok(port) = port.parse()
    {
        return copy_both_ways(port, password).context("cannot reach the review");
    }
    Err(Error::new("the address file is damaged"))
}

fn copy_both_ways(port: u16, password: &str) -> std::io::Result<()> {
    let mut from_review = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
    let mut to_review = from_review.try_clone()?;
    to_review.write_all(format!("{password}\n").as_bytes())?;
    std::thread::spawn(move || {
        std::io::copy(&mut std::io::stdin(), &mut to_review)?;
        to_review.shutdown(Shutdown::Write)
    });
    std::io::copy(&mut from_review, &mut std::io::stdout())?;
    Ok(())
}
