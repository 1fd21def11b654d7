//! The second reader: has every claim checked, some neighbours at a time, by contexts of their own.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::ask::Reply;
use super::challenger::Challenger;
use super::plan::{Plan, Reviewer};
use super::recall::{claim_digest, refutation_of};
use super::reproduce::mark_outdated;
use super::rulings::Rulings;
use super::run::Run;
use crate::domain::{Finding, Ruling};
use crate::error::Result;
use crate::gate::{self, CaseState, Challenged, Claims, Subject};
use crate::inputs::agent;
use crate::model::Model;
use crate::progress::Event;
use crate::system::parallel;
use crate::text;

const MOST_CLAIMS_IN_A_CONTEXT: usize = 10;

pub fn challenge(
    run: &Run,
    claims: &mut Claims,
    history: &CaseState,
    replies: &[Reply],
) -> Result<Vec<Challenged>> {
    let plan = run.plan;
    mark_outdated(run, claims);
    let subjects = gate::subjects(claims, &plan.earlier, &plan.policy);
    let reviewers = challengers_of(plan, &subjects)?;
    let sent: BTreeSet<_> = replies.iter().flat_map(|reply| &reply.sent).collect();

    let mut challenged = Vec::new();
    let mut challengers = Vec::new();
    for reviewer in &reviewers {
        run.note_model(&reviewer.model);
        let rulings = Rulings {
            run,
            reviewer,
            history,
        };
        let is_for_it = |subject: &&Subject| {
            model_against(plan, subject).is_some_and(|it| it.id == reviewer.model.id)
        };
        let mut open = Vec::new();
        for subject in subjects.iter().filter(is_for_it) {
            match rulings.known(subject) {
                Some(ruling) => challenged.push(outcome(plan, history, subject, Some(ruling))),
                None => open.push(subject),
            }
        }
        let groups = neighbours(open);
        for subjects in &groups {
            challengers.push(Challenger {
                rulings,
                subjects: subjects.clone(),
                sent: &sent,
                contexts: groups.len(),
            });
        }
    }

    run.report(Event::Planned(challengers.len()));
    let activity = format!(
        "challenging {}",
        text::count(subjects.len() - challenged.len(), "claim")
    );
    let answers = parallel::map(&challengers, plan.request.settings.jobs, |challenger| {
        run.report(Event::Activity(&activity));
        let mut rulings = vec![None; challenger.subjects.len()];
        if let Err(error) = challenger.ask(&mut rulings) {
            run.fail(error.during("a challenge failed"));
        }
        run.report(Event::StepDone);
        rulings
    });
    for (challenger, rulings) in challengers.iter().zip(answers) {
        for (subject, ruling) in challenger.subjects.iter().zip(rulings) {
            challenged.push(outcome(plan, history, subject, ruling));
        }
    }
    claims.has_failure = run.has_failed();
    Ok(challenged)
}

/// The built-in challenger, once for each model that has a claim to check.
fn challengers_of(plan: &Plan, subjects: &[Subject]) -> Result<Vec<Reviewer>> {
    let mut reviewers: Vec<Reviewer> = Vec::new();
    for model in subjects.iter().filter_map(|it| model_against(plan, it)) {
        if reviewers.iter().all(|it| it.model.id != model.id) {
            reviewers.push(Reviewer {
                definition: agent::challenger()?,
                model: model.clone(),
            });
        }
    }
    Ok(reviewers)
}

/// The user's choice, or else a model of the panel that did not make the claim.
fn model_against<'a>(plan: &'a Plan, subject: &Subject) -> Option<&'a Arc<Model>> {
    if let Some(chosen) = &plan.challenge_model {
        return Some(chosen);
    }
    let claimants = subject
        .finding()
        .map(|it| it.reviewers.as_slice())
        .unwrap_or_default();
    let made_claim = |model: &Model| {
        let mut seats = plan.reviewers.iter().filter(|it| it.model.id == model.id);
        seats.any(|reviewer| claimants.contains(&reviewer.definition.name))
    };
    let other = plan.reviewers.iter().find(|it| !made_claim(&it.model));
    Some(&other.or(plan.reviewers.last())?.model)
}

/// Even groups, in the order of the code.
fn neighbours(mut subjects: Vec<&Subject>) -> Vec<Vec<&Subject>> {
    subjects.sort_by_key(|it| it.finding().map(|it| (&it.file, it.line)));
    let groups = subjects.len().div_ceil(MOST_CLAIMS_IN_A_CONTEXT).max(1);
    let size = subjects.len().div_ceil(groups).max(1);
    subjects.chunks(size).map(<[_]>::to_vec).collect()
}

fn outcome(
    plan: &Plan,
    history: &CaseState,
    subject: &Subject,
    ruling: Option<Ruling>,
) -> Challenged {
    let new_place = match (subject, &ruling) {
        (Subject::Moved(blocker), Some(ruling)) => at_new_place(plan, blocker, ruling),
        _ => None,
    };
    let finding = subject.finding();
    Challenged {
        claim: finding.map(claim_digest).unwrap_or_default(),
        was_refuted: finding
            .is_some_and(|it| refutation_of(it, history, &plan.scope.view).is_some()),
        subject: subject.clone(),
        ruling,
        new_place,
    }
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
