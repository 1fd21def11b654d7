//! Reviews in the background: ahead of a push, or behind one under `hook_mode: advise`.
//! This is the hooks' side, which starts the worker and returns at once.

mod worker;

use std::io::{Seek, Write};
use std::process::{Command, Stdio};

use crate::config::Sources;
use crate::domain::{Finding, Mark, Side};
use crate::error::{Context, Result};
use crate::git::{Oid, Repo, SentRange, Snapshot};
use crate::secrets;
use crate::state::{Ahead, Store};
use crate::text::quote_path;
pub use worker::{DEFAULT_DOLLARS, is_over_budget, work};
use worker::{Job, Task};

const LARGEST_FILE: usize = 4 << 20;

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
    let flags = sources.flags();
    let job = serde_json::to_vec(&Job { flags, task }).context(FAILED)?;
    let mut input = tempfile::tempfile().context(FAILED)?;
    input.write_all(&job).context(FAILED)?;
    input.rewind().context(FAILED)?;

    let mut worker = Command::new(std::env::current_exe().context(FAILED)?);
    worker.args(["hook", "worker"]).stdin(input);
    // The worker prints nothing. Its output is the locked file that shows it to be running.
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

/// The line that names a blocker before the push does. Every commit waits for it, so it is quick.
/// `None` when the branch has no open blocker whose code is still there.
pub fn waiting_blockers(repo: &Repo, store: &Store, branch: &str) -> Result<Option<String>> {
    let state = store.readable_state()?;
    let Some(head) = repo.branch_tip(branch) else {
        return Ok(None);
    };
    let last = state.last_reviews.iter().find(|it| it.branch == branch);
    let last_findings = last.map_or(&[][..], |it| &it.review.findings);
    let mut waiting = Vec::new();
    for finding in state.blockers.iter().map(|it| &it.finding) {
        // After an amend or a rebase, only the last review ties a blocker to the branch.
        let is_here = last_findings.iter().any(|it| it.id == finding.id)
            || was_found_under(finding, repo, head);
        if is_here && has_quoted_lines(&Snapshot::of_commit(repo, Some(head))?, finding) {
            waiting.push(finding);
        }
    }

    let (lead, first) = match waiting[..] {
        [] => return Ok(None),
        [only] => ("a blocker is".to_owned(), only),
        [first, ..] => (format!("{} blockers are", waiting.len()), first),
    };
    let (file, line, id) = (quote_path(&first.file), first.line, &first.id);
    Ok(Some(format!(
        "{lead} waiting at {file}:{line}; see `diff-review show {id}`"
    )))
}

/// Whether a commit that the finding blocked is `head` or one of its ancestors.
fn was_found_under(finding: &Finding, repo: &Repo, head: Oid) -> bool {
    let ids = finding.origin.marks.iter().filter_map(Mark::commit);
    let mut commits = ids.filter_map(|(id, _)| repo.known_commit(id));
    commits.any(|commit| repo.is_ancestor(commit, head))
}

/// A commit that edits the quoted lines may be the fix, which only a review can tell.
fn has_quoted_lines(files: &Snapshot, finding: &Finding) -> bool {
    let mut quotes = finding.evidence.iter().filter(|it| it.side == Side::New);
    quotes.all(|quote| {
        let Ok(Some(content)) = files.settings_text(&quote.file, LARGEST_FILE) else {
            return false;
        };
        let content = secrets::mask(&content);
        quote.quote.lines().all(|it| content.contains(it.trim()))
    })
}
