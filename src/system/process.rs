//! Child processes that never outlive us.

use std::io::{PipeReader, Read};
use std::path::Path;
#[cfg(unix)]
use std::process::Stdio;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::secrets;
use crate::system::parallel::lock;
use crate::text;

#[cfg(not(windows))]
pub fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script]);
    command
}

/// `cmd` does not read quotes as other programs do. With `/S` it only takes off the outer pair.
#[cfg(windows)]
pub fn shell(script: &str) -> Command {
    use std::os::windows::process::CommandExt;
    let mut command = Command::new("cmd");
    command
        .args(["/D", "/S", "/C"])
        .raw_arg(format!("\"{script}\""));
    command
}

/// One word for a POSIX shell.
pub fn quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

/// A child that ends, with all that it started, when this is dropped or when we die in any way.
pub struct Supervised {
    pub child: Child,
    watchdog: Option<Child>,
}

/// Waits until its input closes. A process that is still dying can get in the way of the first `rm`.
#[cfg(unix)]
const WATCHDOG: &str = r#"read -r group; read -r _
[ -z "$group" ] || kill -s KILL -- "-$group"
[ -z "$1" ] || rm -rf -- "$1" || rm -rf -- "$1""#;

impl Supervised {
    pub fn spawn(command: &mut Command) -> std::io::Result<Self> {
        Self::start(command, None)
    }

    /// On Unix, `folder` is removed when the child is ended, so Ctrl-C does not leave it behind.
    pub fn spawn_with_scratch(command: &mut Command, folder: &TempDir) -> std::io::Result<Self> {
        Self::start(command, Some(folder.path()))
    }

    #[cfg(unix)]
    fn start(command: &mut Command, scratch: Option<&Path>) -> std::io::Result<Self> {
        use std::os::unix::process::CommandExt;
        // No handler runs on SIGKILL, but the kernel does close our end of this pipe.
        let mut watch = shell(WATCHDOG);
        watch.arg("watchdog").args(scratch);
        // The watchdog may share a sandbox with the child, which could then read its variables.
        watch.env_clear();
        let mut watchdog = watch
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        let spawned = command.process_group(0).spawn();
        if let (Ok(child), Some(pipe)) = (&spawned, &mut watchdog.stdin) {
            std::io::Write::write_all(pipe, format!("{}\n", child.id()).as_bytes())?;
        }
        Ok(Self {
            child: spawned?,
            watchdog: Some(watchdog),
        })
    }

    #[cfg(not(unix))]
    fn start(command: &mut Command, _: Option<&Path>) -> std::io::Result<Self> {
        Ok(Self {
            child: command.spawn()?,
            watchdog: None,
        })
    }
}

impl Drop for Supervised {
    fn drop(&mut self) {
        // Waiting closes the watchdog's pipe first. Each step fails only if the process has ended already.
        drop(self.watchdog.as_mut().map(Child::wait));
        drop(self.child.kill());
        drop(self.child.wait());
    }
}

pub struct Finished {
    /// `None` when a signal or the time limit ended it.
    pub code: Option<i32>,
    pub timed_out: bool,
    /// Both streams. Of a flood, only the start and the end.
    pub output: String,
}

impl Finished {
    pub fn ending(&self) -> String {
        match self.code {
            _ if self.timed_out => "was stopped at its time limit".to_owned(),
            Some(code) => format!("exited with code {code}"),
            None => "was ended by a signal".to_owned(),
        }
    }

    pub fn summary(&self) -> String {
        let last_line = self.output.trim_end().lines().last();
        let masked = secrets::mask(last_line.unwrap_or("no output"));
        format!("{}: {}", self.ending(), text::shorten(&masked, 200))
    }
}

pub fn run_captured(mut command: Command, timeout: Duration) -> std::io::Result<Finished> {
    let (reader, writer) = std::io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let mut process = Supervised::spawn(&mut command)?;
    // The command holds our copies of the writing end, which would keep the pipe open.
    drop(command);
    let output = Arc::new(Mutex::new(Vec::new()));
    let shared_output = Arc::clone(&output);
    let (still_reading, reading_ended) = mpsc::channel::<()>();
    std::thread::spawn(move || {
        collect_output(reader, &shared_output);
        drop(still_reading);
    });
    let started = Instant::now();
    let mut status = None;
    while status.is_none() && started.elapsed() < timeout {
        std::thread::sleep(Duration::from_millis(10));
        status = process.child.try_wait()?;
    }
    drop(process);
    // A daemon that left the process group could hold the pipe open for ever.
    _ = reading_ended.recv_timeout(Duration::from_secs(1));
    let output = String::from_utf8_lossy(&lock(&output)).into_owned();
    Ok(Finished {
        code: status.and_then(|status| status.code()),
        timed_out: status.is_none(),
        output,
    })
}

/// Reads until the pipe closes. Of a flood, the middle is dropped.
fn collect_output(mut reader: PipeReader, output: &Mutex<Vec<u8>>) {
    const KEPT: usize = 1 << 20;
    let mut chunk = [0; 16384];
    while let Ok(length @ 1..) = reader.read(&mut chunk) {
        let mut output = lock(output);
        output.extend(&chunk[..length]);
        if output.len() > 3 * KEPT {
            output.drain(KEPT..2 * KEPT);
        }
    }
}
