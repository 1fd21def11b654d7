//! `status`, `show` and `stats`: they print what is stored, and call no model.

use std::time::SystemTime;

use super::console::Console;
use super::request::request;
use crate::config::{Format, Sources};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::hook::ahead;
use crate::output::{self, AheadStatus, Look};
use crate::progress::Silent;
use crate::review::{self, Status};
use crate::state::{Store, stats};
use crate::text;

pub fn status(console: &Console, sources: Sources) -> Result<u8> {
    console.print(&describe_status(
        sources,
        console.presentation.format,
        console.look(),
    )?)?;
    Ok(0)
}

/// Works even where no base can be found.
pub fn describe_status(mut sources: Sources, format: Format, look: Look) -> Result<String> {
    let repo = Repo::open()?;
    let settings = sources.settings()?;
    let store = Store::open(&repo, settings.state_dir.clone());
    let day = store.ahead().today();
    let ahead = AheadStatus {
        is_running: store.ahead().has_workers(),
        unreviewed_pushes: store.ahead().queue().len(),
        is_over_budget: ahead::is_over_budget(&day, &settings),
        day,
    };
    let Ok(request) = request(&repo, &mut sources, &Silent) else {
        let status = Status::without_range(&repo, &store)?;
        return Ok(output::status(&status, None, &ahead, format, look));
    };
    let status = Status::of(&request)?;
    Ok(output::status(
        &status,
        Some(&request.mark()?),
        &ahead,
        format,
        look,
    ))
}

pub fn last_report(console: &Console, mut sources: Sources) -> Result<u8> {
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
    let history = review::finding_history(&repo, &store, id)?;
    let format = console.presentation.format;
    console.print(&output::one_finding(&history, format, console.look()))?;
    Ok(0)
}

pub fn stats(console: &Console, sources: &Sources, since: Option<&str>) -> Result<u8> {
    let since = match since {
        Some(text) => Some(stats::parse_since(text, SystemTime::now())?),
        None => None,
    };
    let repo = Repo::open()?;
    let stats = stats::tally(&Store::open(&repo, sources.state_dir()), since)?;
    if stats.unreadable_lines > 0 {
        let lines = text::count(stats.unreadable_lines, "unreadable line");
        console.warn(&format!("these figures leave out {lines} of the journal"));
    }
    let page = match console.presentation.format {
        Format::Json => output::stats_json(&stats),
        _ => output::stats_text(&stats, console.look()),
    };
    console.print(&page)?;
    Ok(0)
}
