//! Has a second context try to refute each claim that matters.

use std::collections::BTreeSet;

use super::ask::Reply;
use super::challenger::Challenger;
use super::opponent::opponent;
use super::plan::Plan;
use super::recall::{claim_digest, refutation_of};
use super::reproduce::mark_outdated;
use super::run::Run;
use crate::domain::{Finding, Ruling};
use crate::error::Result;
use crate::gate::{self, Challenged, Claims, History, Subject};
use crate::progress::Event;
use crate::{parallel, text};

pub fn challenge(
    run: &Run,
    claims: &mut Claims,
    history: &History,
    replies: &[Reply],
) -> Result<Vec<Challenged>> {
    let plan = run.plan;
    mark_outdated(run, claims);
    let sent: BTreeSet<_> = replies.iter().flat_map(|reply| &reply.sent).collect();
    let mut challengers = Vec::new();
    for subject in gate::subjects(claims, &plan.earlier, &plan.policy) {
        if let Some(reviewer) = opponent(plan, &subject)? {
            run.note_model(&reviewer.model);
            challengers.push(Challenger {
                run,
                reviewer,
                subject,
                history,
                sent: &sent,
            });
        }
    }

    run.report(Event::Planned(challengers.len()));
    let activity = format!("challenging {}", text::count(challengers.len(), "claim"));
    let rulings = parallel::map(&challengers, plan.request.settings.jobs, |challenger| {
        let ruling = match challenger.stored().or_else(|| challenger.remembered()) {
            Some(ruling) => Ok(ruling),
            None => {
                run.report(Event::Activity(&activity));
                challenger.ask()
            }
        };
        run.report(Event::StepDone);
        ruling
    });

    let mut challenged = Vec::new();
    for (Challenger { subject, .. }, ruling) in challengers.into_iter().zip(rulings) {
        if let Err(error) = &ruling {
            run.fail(error.clone().during("a challenge failed"));
        }
        let ruling = ruling.ok();
        let new_place = match (&subject, &ruling) {
            (Subject::Moved(blocker), Some(ruling)) => at_new_place(plan, blocker, ruling),
            _ => None,
        };
        let finding = subject.finding();
        challenged.push(Challenged {
            claim: finding.map(|it| claim_digest(it)).unwrap_or_default(),
            was_refuted: finding
                .is_some_and(|it| refutation_of(it, history, &plan.scope.view).is_some()),
            subject,
            ruling,
            new_place,
        });
    }
    claims.has_failure = run.has_failed();
    Ok(challenged)
}

/// A moved blocker at the code that the challenger quoted, preferring its own file.
fn at_new_place(plan: &Plan, blocker: &Finding, ruling: &Ruling) -> Option<Finding> {
    let view = &plan.scope.view;
    let mut evidence = ruling.evidence.clone();
    evidence.sort_by_key(|quote| {
        (
            quote.file != blocker.file,
            view.change().file(&quote.file).is_none(),
        )
    });
    view.code.with_evidence(blocker, evidence, 0)
}
