//! Runs `api_key_command`. Its output is never shown, since even a failing command may print the key.

use std::io::Read;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::channel;
use std::time::Duration;

use crate::error::{Context, Error, Result};
use crate::system::process;

const MAX_OUTPUT_BYTES: u64 = 1 << 16;

/// The key is the first line that is not blank.
pub fn run(command: &str, timeout: Duration) -> Result<String> {
    // The shell stays in our process group, so that it can ask for a passphrase on the terminal.
    let (printed, status) =
        capture(&mut process::shell(command), timeout).context("cannot run `api_key_command`")?;
    let key = printed.lines().map(str::trim).find(|line| !line.is_empty());
    if let Some(key) = key
        && status.success()
    {
        return Ok(key.to_owned());
    }
    Err(
        Error::new(format!("`api_key_command` gave no key ({status})"))
            .hint("Run it by hand: it must print the key, without waiting."),
    )
}

/// What a command that gives a credential prints, and how it ends. Its errors are not shown.
pub fn capture(command: &mut Command, timeout: Duration) -> std::io::Result<(String, ExitStatus)> {
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let printed = output_within(&mut child, timeout).unwrap_or_default();
    Ok((printed, child.wait()?))
}

/// Kills a child that takes too long.
fn output_within(child: &mut Child, timeout: Duration) -> Option<String> {
    let stdout = child.stdout.take()?;
    let (sender, receiver) = channel();
    std::thread::spawn(move || {
        let printed = std::io::read_to_string(stdout.take(MAX_OUTPUT_BYTES));
        sender.send(printed.ok())
    });
    match receiver.recv_timeout(timeout) {
        Ok(printed) => printed,
        Err(_) => {
            drop(child.kill());
            None
        }
    }
}
