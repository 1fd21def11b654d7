//! `show`: the last report again, or one finding in full, with no model call.

use super::console::Console;
use super::request::request;
use crate::config::Sources;
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::hook::ahead;
use crate::output;
use crate::progress::Silent;
use crate::review;
use crate::review::Status;
use crate::state::Store;

pub fn run(console: &Console, mut sources: Sources) -> Result<u8> {
    let repo = Repo::open()?;
    let store = Store::open(&repo, sources.settings()?.state_dir);
    if store.ahead().has_workers() {
        console.note("a background review is waiting or under way");
    }
    let status = match request(&repo, &mut sources, &Silent) {
        Ok(request) => Status::of(&request)?,
        Err(_) => Status::without_range(&repo, &store)?,
    };
    let report = status.last?.ok_or_else(|| {
        Error::new("there is no report of this branch or commit")
            .hint("Run `diff-review` to review it.")
    })?;
    if let (Some(reviewed), Ok(head)) = (&report.head, repo.resolve("HEAD"))
        && *reviewed != head.to_string()
    {
        console.note(&format!(
            "this report is of an earlier commit, {reviewed:.7}, and not of HEAD"
        ));
    }
    // One that was found behind an earlier push is in no later report.
    if report.blocking_count() == 0
        && let Some(branch) = repo.current_branch()
        && let Some(line) = ahead::waiting_blockers(&repo, &store, &branch)?
    {
        console.warn(&line);
    }
    console.show(&report)?;
    Ok(0)
}

pub fn show_finding(console: &Console, sources: &Sources, id: &str) -> Result<u8> {
    let repo = Repo::open()?;
    let store = Store::open(&repo, sources.settings()?.state_dir);
    let story = review::story(&repo, &store, id)?;
    let format = console.presentation.format;
    console.print(&output::one_finding(&story, format, console.look()))?;
    Ok(0)
}
