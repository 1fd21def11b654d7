//! `diff-review [RANGE]` and `post`.

use super::console::Console;
use super::request::request;
use super::show::{exit_code, failed, review_or_offer_reset};
use crate::ci;
use crate::config::Sources;
use crate::error::Result;
use crate::gate::Trigger;
use crate::git::Repo;
use crate::model::Models;
use crate::output;
use crate::review;
use crate::review::Request;

const UNCOMMITTED: &str = "uncommitted changes were not reviewed; --worktree includes them";

pub fn run(console: &Console, mut sources: Sources, loaded: Result<()>) -> Result<u8> {
    let repo = match loaded.and_then(|()| Repo::open()) {
        Ok(repo) => repo,
        Err(error) => return failed(console, &sources, error),
    };
    let request = match request(&repo, &mut sources, console) {
        Ok(request) => request,
        Err(error) => return failed(console, &sources, error),
    };
    let models = Models::new(&request.settings.models);
    if request.settings.dry_run {
        return match review::preview(&request, &models) {
            Ok(preview) => show_preview(console, &preview),
            Err(error) => failed(console, &sources, error),
        };
    }
    // `git status` takes a while in a large tree, so it runs beside the review.
    let (report, has_unread_edits) = std::thread::scope(|threads| {
        let edits = threads.spawn(|| is_of_checkout(&request) && repo.has_uncommitted_changes());
        let report = review_or_offer_reset(console, &request, &models);
        (report, edits.join().unwrap_or(false))
    });
    let mut report = report?;
    if has_unread_edits {
        report.warnings.push(UNCOMMITTED.to_owned());
    }
    console.show(&report)?;
    Ok(exit_code(&report, &sources))
}

/// Whether the review is of the checked-out branch as it is committed.
fn is_of_checkout(request: &Request) -> bool {
    let range = &request.range;
    request.trigger == Trigger::ByHand
        && range.uncommitted.is_none()
        && (range.own || request.settings.range.range.is_none())
        && range.head == request.repo.resolve("HEAD").ok()
}

fn show_preview(console: &Console, preview: &review::Preview) -> Result<u8> {
    for warning in &preview.report.warnings {
        console.warn(warning);
    }
    console.print(&output::preview(preview, console.presentation.format))?;
    Ok(0)
}

pub fn post(console: &Console, mut sources: Sources, loaded: Result<()>) -> Result<u8> {
    if sources.settings().is_ok_and(|settings| settings.dry_run) {
        return run(console, sources, loaded);
    }
    match loaded.and_then(|()| ci::post(&Repo::open()?, &mut sources, console)) {
        Ok(report) => {
            console.show(&report)?;
            Ok(exit_code(&report, &sources))
        }
        Err(error) => failed(console, &sources, error),
    }
}
