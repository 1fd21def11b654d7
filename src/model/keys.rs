//! API keys: running the commands that print them, and masking them where a server echoes them.

use std::io::Read;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::error::{Context, Error, Result};
use crate::system::process;
use crate::text::has_any;

const MAX_OUTPUT_BYTES: u64 = 1 << 16;
/// Masking a shorter text, such as the key `x` of a local server, would mangle replies.
const SHORTEST_SECRET: usize = 8;

/// A name and a value.
pub type Header = (String, String);

/// Runs `api_key_command`. The key is the first line that is not blank.
pub fn run_key_command(command: &str, timeout: Duration) -> Result<String> {
    // The shell stays in our process group, so that it can ask for a passphrase on the terminal.
    let (printed, status) =
        capture(&mut process::shell(command), timeout).context("cannot run `api_key_command`")?;
    let key = printed.lines().map(str::trim).find(|line| !line.is_empty());
    let Some(key) = key.filter(|_| status.success()) else {
        let error = Error::new(format!("`api_key_command` gave no key ({status})"));
        return Err(error.hint("Run it by hand: it must print the key, without waiting."));
    };
    Ok(key.to_owned())
}

/// What a command prints, and how it ends. Never show the output: even a failure may print a key.
pub fn capture(command: &mut Command, timeout: Duration) -> std::io::Result<(String, ExitStatus)> {
    command.stdin(Stdio::null()).stderr(Stdio::null());
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let (sender, receiver) = channel();
    if let Some(stdout) = child.stdout.take() {
        let output = stdout.take(MAX_OUTPUT_BYTES);
        std::thread::spawn(move || sender.send(std::io::read_to_string(output)));
    }
    let Ok(printed) = receiver.recv_timeout(timeout) else {
        drop(child.kill());
        return Ok((String::new(), child.wait()?));
    };
    Ok((printed.unwrap_or_default(), child.wait()?))
}

/// One `Name: value` a line.
pub fn parse_headers(lines: &str) -> Vec<Header> {
    let pairs = lines.lines().filter_map(|line| line.split_once(':'));
    pairs
        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
        .collect()
}

/// The credentials that go with a request.
#[derive(Clone, Default)]
pub struct Secrets(Vec<String>);

impl Secrets {
    pub fn add(&mut self, secret: &str) {
        if secret.len() >= SHORTEST_SECRET {
            self.0.push(secret.to_owned());
        }
    }

    /// Adds the value of a header, variable or query parameter, if its name suggests a credential.
    pub fn add_named(&mut self, name: &str, value: &str) {
        if has_any(&name.to_lowercase(), &["key", "auth", "token", "secret"]) {
            self.add(value);
            // The key may follow a scheme such as `Bearer`.
            let last_word = value.rsplit(' ').next().unwrap_or_default();
            self.add(last_word);
        }
    }

    pub fn mask(&self, mut text: String) -> String {
        for secret in &self.0 {
            if text.contains(secret) {
                text = text.replace(secret, "[masked key]");
            }
        }
        text
    }
}
