//! `diff-review [RANGE]` and `post`: runs a review, and shows it.

use super::console::Console;
use super::decide;
use super::request::request;
use crate::ci;
use crate::config::Sources;
use crate::domain::{Strictness, Verdict};
use crate::error::{Error, Result};
use crate::gate::Trigger;
use crate::git::Repo;
use crate::model::Models;
use crate::output::{self, Audience};
use crate::review::{self, Report, Request};
use crate::system::files;

const UNCOMMITTED: &str = "uncommitted changes were not reviewed; --worktree includes them";

/// `loaded` says whether the settings could be read.
pub fn by_hand(console: &Console, mut sources: Sources, loaded: Result<()>) -> Result<u8> {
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
        return by_hand(console, sources, loaded);
    }
    match loaded.and_then(|()| ci::post(&Repo::open()?, &mut sources, console)) {
        Ok(report) => {
            console.show(&report)?;
            Ok(exit_code(&report, &sources))
        }
        Err(error) => failed(console, &sources, error),
    }
}

const RESET_OFFER: &str =
    "This branch was handed off, and has changed since. Reset it and review the new code?";

/// A failure before the review could start is a report like any other.
pub fn failed(console: &Console, sources: &Sources, error: Error) -> Result<u8> {
    let mut report = Report::failure(error);
    report.warnings = sources.warnings.clone();
    console.show(&report)?;
    Ok(exit_code(&report, sources))
}

fn exit_code(report: &Report, sources: &Sources) -> u8 {
    report
        .verdict
        .exit_code(sources.on_error().unwrap_or(Strictness::Block))
}

/// After a hand-off, the easy way out is a review of the new code and not a bypass.
pub fn review_or_offer_reset(
    console: &Console,
    request: &Request,
    models: &Models,
) -> Result<Report> {
    let mut report = review::review(request, models);
    if report.changed_since_hand_off
        && console.audience() == Audience::Person
        && console.ask(RESET_OFFER, request.trigger == Trigger::Push) == Some(true)
    {
        decide::reset_for_review(request)?;
        report = review::review(request, models);
    }
    store_hand_off_page(request, &mut report);
    Ok(report)
}

/// A page that cannot be written is only a warning.
pub fn store_hand_off_page(request: &Request, report: &mut Report) {
    let Some(branch) = &request.range.branch else {
        return;
    };
    if report.verdict != Verdict::HandedOff {
        return;
    }
    let path = request.store().hand_off_page(branch);
    let page = output::markdown(report, Audience::Person);
    if let Err(error) = files::write_atomically(&path, page.as_bytes(), 0o666) {
        report.warnings.push(error.message);
    }
}
