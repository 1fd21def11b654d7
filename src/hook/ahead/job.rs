//! Hands a job to a detached worker, and returns at once.

use std::io::Seek;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::Sources;
use crate::error::{Context, Result};
use crate::git::{Repo, SentRange};
use crate::state::{Ahead, Store};

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The settings that the hook was given as flags.
    pub flags: Value,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Review what a push of the branch would send, unless a newer ticket is issued first.
    Ahead { branch: String, ticket: u64 },
    /// Review the pushes in the queue.
    Behind,
}

pub fn after_commit(repo: &Repo, sources: &Sources, branch: String) -> Result<()> {
    let ahead = Store::open(repo, sources.state_dir()).ahead();
    let ticket = ahead.new_ticket(&branch)?;
    start(&ahead, sources, Task::Ahead { branch, ticket })
}

pub fn behind_push(repo: &Repo, sources: &Sources, ranges: Vec<SentRange>) -> Result<()> {
    let ahead = Store::open(repo, sources.state_dir()).ahead();
    for range in ranges {
        ahead.enqueue(serde_json::json!(range))?;
    }
    start(&ahead, sources, Task::Behind)
}

fn start(ahead: &Ahead, sources: &Sources, task: Task) -> Result<()> {
    const FAILED: &str = "cannot start the background review";
    let job = Job {
        flags: sources.flags(),
        task,
    };
    let mut input = tempfile::tempfile().context(FAILED)?;
    let text = serde_json::to_vec(&job).context(FAILED)?;
    std::io::Write::write_all(&mut input, &text).context(FAILED)?;
    input.rewind().context(FAILED)?;

    let mut worker = Command::new(std::env::current_exe().context(FAILED)?);
    worker.args(["hook", "worker"]).stdin(input);
    // The worker prints nothing. As its output, the file is held from its very first moment.
    worker.stdout(ahead.presence()?).stderr(Stdio::null());
    // Reaching a remote could ask for a password.
    worker.env("GIT_ALLOW_PROTOCOL", "file");
    detach(&mut worker);
    worker.spawn().map(drop).context(FAILED)
}

/// Git may have left its connection open for the hook, and would wait for whoever still held it.
#[cfg(unix)]
fn detach(_: &mut Command) {
    close_fds::set_fds_cloexec_threadsafe(3, &[]);
}

/// A child inherits git's pipes even when it is given other streams.
#[cfg(windows)]
#[expect(
    unsafe_code,
    reason = "std has no stable way to keep handles from a child"
)]
fn detach(worker: &mut Command) {
    use std::io::{stderr, stdin, stdout};
    use std::os::windows::io::AsRawHandle;
    use std::os::windows::process::CommandExt;
    use windows_sys::Win32::Foundation::{HANDLE_FLAG_INHERIT, SetHandleInformation};
    const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
    const CREATE_NO_WINDOW: u32 = 0x0800_0000;

    for handle in [
        stdin().as_raw_handle(),
        stdout().as_raw_handle(),
        stderr().as_raw_handle(),
    ] {
        // SAFETY: the call only clears a flag, and fails harmlessly for a handle that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
    worker.creation_flags(CREATE_NEW_PROCESS_GROUP | CREATE_NO_WINDOW);
}
