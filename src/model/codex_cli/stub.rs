//! Plays ChatGPT on loopback for the check: it renews a made-up login, and keeps the model's requests.

use std::io::{BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Weak};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::error::{Context, Result};
use crate::mcp::next_line;
use crate::text::digest;

pub const RENEWED: &str = "made-up-and-renewed";
const YEAR_2100: u64 = 4_102_444_800;

/// Stops listening when dropped.
pub struct Stub {
    pub address: SocketAddr,
    /// With a random path, since any local user can reach a loopback port.
    pub url: String,
    pub requests: Receiver<Value>,
    sender: Option<Arc<Sender<Value>>>,
}

impl Stub {
    pub fn start() -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
        let address = listener.local_addr().context("cannot listen on loopback")?;
        let root = format!("/{}", digest::random()?);
        let url = format!("http://{address}{root}");
        let (sender, requests) = channel();
        let sender = Arc::new(sender);
        let while_open = Arc::downgrade(&sender);
        std::thread::spawn(move || listen(&listener, &root, &while_open));
        Ok(Self {
            address,
            url,
            requests,
            sender: Some(sender),
        })
    }
}

impl Drop for Stub {
    fn drop(&mut self) {
        self.sender = None;
        // Wakes the listener, which then sees that it is closed.
        drop(TcpStream::connect(self.address));
    }
}

/// As `auth.json` holds it, and due for renewal.
pub fn expired_login() -> Value {
    json!({"tokens": tokens(1, "made-up"), "last_refresh": "2020-01-01T00:00:00Z"})
}

fn tokens(expiry: u64, refresh_token: &str) -> Value {
    let account = json!({"chatgpt_plan_type": "plus", "chatgpt_account_id": "made-up"});
    let claims = json!({"exp": expiry, "https://api.openai.com/auth": account});
    let token = format!(
        "e30.{}.unsigned",
        URL_SAFE_NO_PAD.encode(claims.to_string())
    );
    json!({
        "id_token": token,
        "access_token": token,
        "refresh_token": refresh_token,
        "account_id": "made-up",
    })
}

fn listen(listener: &TcpListener, root: &str, while_open: &Weak<Sender<Value>>) {
    for stream in listener.incoming().flatten() {
        let Some(requests) = while_open.upgrade().as_deref().cloned() else {
            return;
        };
        let root = root.to_owned();
        std::thread::spawn(move || serve(stream, &root, &requests));
    }
}

fn serve(mut stream: TcpStream, root: &str, requests: &Sender<Value>) -> Option<()> {
    let (line, body) = read_request(&stream)?;
    let mut words = line.split(' ');
    let (status, answer) = match (words.next()?, words.next()?.strip_prefix(root)) {
        ("POST", Some("/token")) => (200, tokens(YEAR_2100, RENEWED)),
        // Has it fall back from a WebSocket at once.
        ("GET", Some("/responses")) => (426, json!({})),
        ("POST", Some("/responses")) => {
            let request = serde_json::from_slice(&body).unwrap_or_default();
            requests.send(request).ok()?;
            (400, json!({}))
        }
        _ => (404, json!({})),
    };
    let answer = answer.to_string();
    let head = format!("connection: close\r\ncontent-length: {}", answer.len());
    let response = format!("HTTP/1.1 {status} Stub\r\n{head}\r\n\r\n{answer}");
    stream.write_all(response.as_bytes()).ok()
}

/// Its first line and its body.
fn read_request(stream: &TcpStream) -> Option<(String, Vec<u8>)> {
    let mut input = BufReader::new(stream.take(16 << 20));
    let first_line = next_line(&mut input)?;
    let mut length = 0;
    while let Some((name, value)) = next_line(&mut input)?.split_once(':') {
        if name.eq_ignore_ascii_case("content-length") {
            length = value.trim().parse().ok()?;
        }
    }
    let mut body = Vec::new();
    input.take(length).read_to_end(&mut body).ok()?;
    Some((first_line, body))
}
