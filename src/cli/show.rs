//! Runs a review and shows it, for the command and the hook alike.

use super::console::Console;
use super::decide;
use crate::config::Sources;
use crate::domain::{Strictness, Verdict};
use crate::error::{Error, Kind, Result};
use crate::gate::Trigger;
use crate::model::Models;
use crate::output::{self, Audience};
use crate::review::{self, Report, Request};
use crate::system::files;

pub const FAILED: u8 = 2;
const OFFER: &str =
    "This branch was handed off, and has changed since. Reset it and review the new code?";
const PUSH_ANYWAY: &str = "To push anyway, with no review: DIFF_REVIEW_SKIP=1 git push";

/// A failure before the review could start is a report like any other.
pub fn failed(console: &Console, sources: &Sources, error: Error) -> Result<u8> {
    let mut report = Report::failure(error);
    report.warnings = sources.warnings.clone();
    console.show(&report)?;
    Ok(exit_code(&report, sources))
}

pub fn exit_code(report: &Report, sources: &Sources) -> u8 {
    report
        .verdict
        .exit_code(sources.on_error().unwrap_or(Strictness::Block))
}

pub fn review_and_show(console: &Console, request: &Request, models: &Models) -> Result<Report> {
    let report = review_or_offer_reset(console, request, models)?;
    console.show(&report)?;
    // An agent would take the way round at once, so only a person hears of it.
    if console.audience() == Audience::Person && is_push_stopped_by_failure(request, &report) {
        console.hint(PUSH_ANYWAY);
    }
    Ok(report)
}

/// Each back end fails in its own way when offline, so any failure counts. A diff that is too
/// large has advice of its own.
fn is_push_stopped_by_failure(request: &Request, report: &Report) -> bool {
    let kind = report.error.as_ref().map(|error| error.kind);
    request.trigger == Trigger::Push
        && report.verdict.exit_code(request.settings.on_error) == FAILED
        && kind != Some(Kind::DiffTooLarge)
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
        && console.ask(OFFER, request.trigger == Trigger::Push) == Some(true)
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
