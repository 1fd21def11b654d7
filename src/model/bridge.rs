//! A program such as `claude` starts its MCP servers itself. The one that we give it only relays
//! to this process, so its tool calls take the same path as any other model's.

use std::io::{BufReader, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::Child;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::domain::ToolSpec;
use crate::error::{Context, Error, Result};
use crate::mcp::{self, Step};
use crate::model::conversation::{ToolCall, ToolResult};
use crate::system::files;
use crate::system::parallel::lock;
use crate::text::digest;

/// What its process does, on its standard output or over the bridge.
pub enum Heard {
    Printed(Value),
    /// With the MCP request's id, and where its result goes.
    Call(ToolCall, Value, Peer),
    Ended,
}

#[derive(Clone)]
pub struct Peer(Arc<Mutex<TcpStream>>);

impl Peer {
    /// MCP has no place for what we say besides a result, so `texts` go with it.
    pub fn answer(&self, id: &Value, result: &ToolResult, texts: Vec<String>) {
        let mut paragraphs = vec![result.text()];
        paragraphs.extend(texts);
        let text = paragraphs.join("\n\n");
        self.send(&mcp::tool_result(id, &text, result.output.is_err()));
    }

    /// If it has gone, so has the program, whose exit is reported by itself.
    pub fn send(&self, message: &Value) {
        drop(lock(&self.0).write_all(format!("{message}\n").as_bytes()));
    }
}

/// Stops listening when dropped.
pub struct Bridge {
    port: u16,
    is_closed: Arc<AtomicBool>,
}

impl Bridge {
    /// Writes the port and a password to `address_file`, since any local user can reach a loopback port.
    pub fn open(address_file: &Path, tools: Vec<ToolSpec>, events: Sender<Heard>) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
        let port = listener
            .local_addr()
            .context("cannot listen on loopback")?
            .port();
        let password = digest::random()?;
        let address = format!("{port} {password}");
        files::write_atomically(address_file, address.as_bytes(), 0o600)?;
        let bridge = Self {
            port,
            is_closed: Arc::default(),
        };
        let is_closed = bridge.is_closed.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                if is_closed.load(Ordering::SeqCst) {
                    break;
                }
                let password = password.clone();
                let tools = tools.clone();
                let events = events.clone();
                std::thread::spawn(move || serve(stream, &password, &tools, &events));
            }
        });
        Ok(bridge)
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        self.is_closed.store(true, Ordering::SeqCst);
        // Wakes the listener, which then sees that it is closed.
        drop(TcpStream::connect((Ipv4Addr::LOCALHOST, self.port)));
    }
}

fn serve(
    stream: TcpStream,
    password: &str,
    tools: &[ToolSpec],
    events: &Sender<Heard>,
) -> Option<()> {
    let peer = Peer(Arc::new(Mutex::new(stream.try_clone().ok()?)));
    let mut input = BufReader::new(stream);
    if mcp::next_line(&mut input)? != password {
        return None;
    }
    loop {
        match mcp::read(&mcp::next_line(&mut input)?, tools) {
            Step::Ignore => {}
            Step::Respond(response) => peer.send(&response),
            Step::Call {
                id,
                name,
                arguments,
                ..
            } => {
                let call = ToolCall::new(&id, &name.into(), &arguments);
                events.send(Heard::Call(call, id, peer.clone())).ok()?;
            }
        }
    }
}

/// The `command` and `args` that have a program start our own as its MCP server.
pub fn relay_server(address_file: &Path) -> Result<Value> {
    let ourselves = std::env::current_exe().context("cannot find our own program")?;
    Ok(json!({
        "command": ourselves.to_string_lossy(),
        "args": ["mcp-relay", address_file.to_string_lossy()],
    }))
}

/// Writes `prompt` to the program, and passes on each line of JSON that it prints.
pub fn attach(program: &mut Child, prompt: String, events: Sender<Heard>) {
    if let Some(mut stdin) = program.stdin.take() {
        std::thread::spawn(move || stdin.write_all(prompt.as_bytes()));
    }
    let Some(stdout) = program.stdout.take() else {
        return;
    };
    std::thread::spawn(move || {
        let mut output = BufReader::new(stdout);
        while let Some(line) = mcp::next_line(&mut output) {
            if let Ok(message) = serde_json::from_str(&line) {
                events.send(Heard::Printed(message)).ok()?;
            }
        }
        events.send(Heard::Ended).ok()
    });
}

/// The child's end: copies between the standard streams and the review.
pub fn relay(address_file: &Path) -> Result<()> {
    let address = files::read_text(address_file, 1024)?;
    let Some((port, password)) = parse_address(&address) else {
        return Err(Error::new("the address file is damaged"));
    };
    copy_both_ways(port, password).context("cannot reach the review")
}

fn parse_address(address: &str) -> Option<(u16, &str)> {
    let (port, password) = address.split_once(' ')?;
    Some((port.parse().ok()?, password))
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
