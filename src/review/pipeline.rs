//! A review, top to bottom.

use std::time::Instant;

use super::advice::advise;
use super::ask::ask;
use super::challenge::challenge;
use super::last_report;
use super::merge::merge;
use super::origin::trace_blockers;
use super::plan::prepare;
use super::recall::recall;
use super::report::Report;
use super::request::Request;
use super::run::Run;
use super::scope::Scope;
use super::shared::Shared;
use super::stored;
use crate::error::{Error, Result};
use crate::gate::{self, Judgement};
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
    report.error = report.error.map(|error| advise(request, error));
    let mut report = report.with_cost(request, meter.usage(), started.elapsed());
    if let Err(error) = stored::record_bill(request, &report, meter) {
        report.warnings.push(error.message);
    }
    if let Err(error) = last_report::save(request, &mut report) {
        report.warnings.push(error.message);
    }
    report
}

/// Whatever else has failed, secrets and open blockers stop a push. This asks no model and records nothing.
pub fn after_failure(request: &Request, error: Error) -> Report {
    if request.range.pushed.is_none() {
        return Report::of_failure(request, error);
    }
    let meter = Meter::new(request.progress, request.timeout(), None);
    let checked = run_steps(request, Err(error.clone()), &meter);
    checked.unwrap_or_else(|_| Report::of_failure(request, error))
}

/// In place of the `models` there may be the reason why none is asked.
fn run_steps<'a>(
    request: &'a Request,
    models: Result<&Models>,
    meter: &'a Meter<'a>,
) -> Result<Report> {
    let policy = request.policy();
    let is_recorded = models.is_ok();
    let mut stored = if is_recorded {
        stored::read(request)?
    } else {
        stored::salvage(request)?
    };

    // What the range holds, and what is remembered of it.
    let mut scope = Scope::of(request, &stored.state)?;
    let shared = Shared::read(request)?;
    if is_recorded {
        shared.close_blockers(request, &mut scope, &mut stored)?;
    }
    let history = stored.state.history_for(&scope.work);
    let change = request.mark()?;
    let is_empty = scope.view.change().files.is_empty();
    if let Some(settled) = gate::settled(&history, &change, is_empty, &policy) {
        let mut report = Report::of_settled(request, &scope, settled, &change);
        shared.note_requests(&scope, &mut report.findings);
        report.warn_of_damage(stored.state.damage);
        return Ok(report);
    }
    let earlier = recall(&scope, &history, &shared.on_base, policy.replays);

    // Find, then check.
    let plan = prepare(request, models, scope, earlier, &stored.criteria);
    let run = Run::new(&plan, meter);
    let replies = ask(&run);
    let mut claims = merge(&run, &replies);
    gate::weigh(&mut claims, &plan.earlier, &change, &policy);
    let challenged = challenge(&run, &mut claims, &history, &replies)?;
    let refutations = gate::judge(&mut claims, challenged, &plan.earlier, &policy);
    trace_blockers(&plan, &history, &mut claims.findings)?;
    let judgement = Judgement {
        change: change.clone(),
        claims,
        refutations,
        tip: plan.scope.tip(),
        push: request.push_id.clone(),
    };

    // Another run may have recorded something while the models answered, so read again.
    let latest = if is_recorded {
        stored::lock(request)?
    } else {
        stored::Latest::Unkept(stored.state.clone())
    };
    let work = plan.scope.work_in(latest.state());
    let decision = gate::decide(
        &latest.state().history_for(&work),
        &plan.earlier,
        judgement,
        &policy,
    );
    if let Err(error) = stored::record(request, &plan.scope.view, latest, &work, &decision) {
        run.fail(error);
    }

    let mut report = Report::of(&run, &history, change, decision);
    shared.note_requests(&plan.scope, &mut report.findings);
    report.warnings.extend(shared.warnings);
    report.warn_of_damage(stored.state.damage);
    Ok(report)
}
