//! A review, top to bottom.

use std::time::Instant;

use super::earlier::{SharedDismissals, recall, trace_blockers};
use super::first_reader::find_claims;
use super::grounding;
use super::report::Report;
use super::request::Request;
use super::run::Run;
use super::scope::Scope;
use super::second_reader::challenge;
use super::stored::{self, Locked};
use crate::domain::{Finding, Severity};
use crate::error::{Error, Kind, Result};
use crate::gate::{self, Trigger};
use crate::model::{Meter, Models};

/// Never fails: a failure is a report too, and it still says what was paid.
pub fn review(request: &Request, models: &Models) -> Report {
    match request.meter() {
        Ok(meter) => review_on(request, models, &meter),
        Err(error) => after_failure(request, error),
    }
}

/// For a caller that reads the meter while the review runs.
pub fn review_on(request: &Request, models: &Models, meter: &Meter) -> Report {
    let started = Instant::now();
    let reviewed = run_steps(request, Ok(models), meter);
    let mut report = reviewed.unwrap_or_else(|error| after_failure(request, error));
    report.error = report.error.map(|error| with_advice(request, error));
    report.add_cost(request, meter.usage(), started.elapsed());

    if let Err(error) = stored::record_bill(request, &report, meter) {
        report.warnings.push(error.message);
    }
    if let Err(error) = stored::save_report(request, &report) {
        report.warnings.push(error.message);
    }
    report
}

/// Whatever has failed, secrets and open blockers stop a push.
/// This asks no model and records nothing.
pub fn after_failure(request: &Request, error: Error) -> Report {
    if request.range.pushed.is_none() {
        return Report::of_failure(request, error);
    }
    let meter = Meter::new(request.progress, request.timeout(), None);
    let checked = run_steps(request, Err(error.clone()), &meter);
    checked.unwrap_or_else(|_| Report::of_failure(request, error))
}

/// In place of the `models` there may be the reason why none is asked.
fn run_steps(request: &Request, models: Result<&Models>, meter: &Meter) -> Result<Report> {
    let policy = request.policy();
    let is_recorded = models.is_ok();
    let mut stored = if is_recorded {
        stored::read(request)?
    } else {
        stored::salvage(request)?
    };

    // What the range holds, and what the state knows of it.
    let mut scope = Scope::of(request, &stored.state)?;
    let shared = SharedDismissals::read(request)?;
    if is_recorded {
        shared.close_blockers(&mut scope, &mut stored)?;
    }
    let case = stored.state.case_for(&scope.work);
    let change = request.mark()?;
    let is_empty = scope.change().files.is_empty();
    if let Some(settled) = gate::settled(&case, &change, is_empty, &policy) {
        let mut report = Report::of_settled(&scope, settled, change);
        shared.note_requests(&scope, &mut report.findings);
        report.warn_of_damage(stored.state.damage);
        return Ok(report);
    }
    let earlier = recall(&scope, &case, &shared.on_base, policy.replays);
    let run = Run::new(scope, earlier, &stored.criteria, models, meter);
    if case.hand_off().is_some() && !is_empty {
        let warning = "this branch is handed off to a person; this review does not change that";
        run.log().warnings.insert(0, warning.to_owned());
    }

    // The first reader finds.
    let (mut claims, sent) = find_claims(&run);
    claims.findings.extend(scan_for_secrets(&run));
    claims.has_failure = run.has_failed();
    gate::weigh(&mut claims, &run.earlier, &change, &policy);

    // The second reader checks.
    let challenged = challenge(&run, &mut claims, &sent)?;
    claims.has_failure = run.has_failed();
    let refutations = gate::judge(&mut claims, challenged, &run.earlier, &policy);
    trace_blockers(&run.scope, &run.earlier, &mut claims.findings)?;

    // Another run may have recorded something while the models answered, so read the state again.
    let latest = if is_recorded {
        stored::lock(request)?
    } else {
        Locked::Unkept(stored.state.clone())
    };
    let work = run.scope.work_in(latest.state());
    let case = latest.state().case_for(&work);
    let tip = run.scope.tip();
    let review = gate::record_of(&claims, change.clone(), tip, request.push_id.clone());
    let count = gate::count_round(&case, &run.earlier, review, refutations, &policy);
    let verdict = gate::verdict(&claims, count.is_handed_off);
    if let Err(error) = latest.record_round(&run.scope, &work, &count) {
        run.fail(error);
    }

    let mut report = Report::of(&run, change, claims, verdict, count.round);
    shared.note_requests(&run.scope, &mut report.findings);
    report.warnings.extend(shared.warnings);
    report.warn_of_damage(stored.state.damage);
    Ok(report)
}

/// The secrets that the change adds, and those that a commit adds and a later one hides.
fn scan_for_secrets(run: &Run) -> Vec<Finding> {
    let Request { repo, range, .. } = run.request;
    let mut found = grounding::added_secrets(&run.scope.code);
    if run.policy.keeps_state {
        match repo.passing_leaks(range, run.scope.change()) {
            Ok(leaks) => found.extend(leaks.iter().map(grounding::passing_secret)),
            Err(error) => run.fail(error),
        }
    }
    if !run.policy.secrets_block {
        for secret in &mut found {
            secret.severity = Severity::ShouldFix;
        }
    }
    found
}

/// Adds what to do about a failure, where that depends on the trigger.
fn with_advice(request: &Request, error: Error) -> Error {
    let is_push = request.trigger == Trigger::Push;
    match error.kind {
        Kind::TimedOut if is_push => error.hint(
            "Finished parts are kept. Run `diff-review`, which has more time; \
             a new push after it is instant.",
        ),
        Kind::Deferred => Error::new("the review goes on in the background")
            .hint("`diff-review show` prints it.")
            .kind(Kind::Deferred),
        Kind::DiffTooLarge if is_push && request.range.base.is_none() => error.hint(
            "This first push holds the whole project, which is past `max_diff_bytes`. \
             To push it unreviewed: DIFF_REVIEW_SKIP=1 git push",
        ),
        Kind::NoAccess if let Some(hint) = &request.no_key_hint => error.hint(hint),
        _ => error,
    }
}
