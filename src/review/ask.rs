//! Gets each reviewer's opinion of the range: what it said earlier, and what it says of the rest.

use std::collections::{BTreeMap, BTreeSet};

use super::batch::Batch;
use super::dialogue::{Record, converse};
use super::file_reviews::FileReviews;
use super::plan::{Plan, Reviewer};
use super::reading::Reading;
use super::run::Run;
use super::submission::Submission;
use super::task::{Duty, Task};
use crate::domain::Opinion;
use crate::error::{Error, Kind, Result};
use crate::progress::Event;
use crate::state::Key;
use crate::system::parallel;
use crate::text;

/// One reviewer's.
#[derive(Default)]
pub struct Reply {
    pub opinion: Opinion,
    /// The files that had no review that counts.
    pub sent: BTreeSet<String>,
    /// Those of them that a failure left unread, in whole or in part.
    pub unread: BTreeSet<String>,
    pub failures: Vec<Error>,
}

/// What came of one context.
struct Outcome {
    task: Task,
    reading: Result<(Key, Reading)>,
}

/// The reviewers work side by side, each blind to the others. The replies are in the plan's order.
pub fn ask(run: &Run) -> Vec<Reply> {
    let plan = run.plan;
    parallel::map(&plan.reviewers, plan.request.settings.jobs, |reviewer| {
        reply_of(run, reviewer).unwrap_or_else(|error| {
            let files = plan.scope.view.change().reviewable();
            Reply {
                unread: files.map(|file| file.path.clone()).collect(),
                failures: vec![error],
                ..Reply::default()
            }
        })
    })
}

fn reply_of(run: &Run, reviewer: &Reviewer) -> Result<Reply> {
    let plan = run.plan;
    let branch_key = FileReviews::branch_key(plan, reviewer);
    let _lock = run.wait_for_other_run(&branch_key)?;
    let stored = FileReviews::find(plan, &run.results, reviewer)?;
    let mut reply = Reply {
        sent: stored.to_send.iter().map(|it| it.path.clone()).collect(),
        ..Reply::default()
    };
    let outcomes = read_the_rest(run, reviewer, &stored).unwrap_or_else(|error| {
        reply.unread = reply.sent.clone();
        reply.failures.push(error);
        Vec::new()
    });

    let mut covering: BTreeMap<String, Vec<Key>> = BTreeMap::new();
    for Outcome { task, reading } in outcomes {
        match reading {
            Ok((key, reading)) => {
                if task.duty != Duty::Faults && stored.needs_criteria {
                    stored.keep_criteria(&reading);
                }
                for path in task.paths() {
                    covering.entry(path).or_default().push(key.clone());
                }
                reply.opinion.absorb(reading.opinion);
            }
            Err(error) => {
                reply.unread.extend(task.paths());
                reply.failures.push(error);
            }
        }
    }
    for (path, readings) in covering {
        if !reply.unread.contains(&path) {
            stored.keep_file(&path, readings);
        }
    }
    stored.add_earlier(&mut reply.opinion);
    if reply.failures.is_empty() {
        stored.keep_version(&branch_key, &reply.opinion.findings);
    }
    Ok(reply)
}

fn read_the_rest(run: &Run, reviewer: &Reviewer, stored: &FileReviews) -> Result<Vec<Outcome>> {
    let plan = run.plan;
    if stored.to_send.is_empty() && !stored.needs_criteria {
        return Ok(Vec::new());
    }
    run.may_ask()?;
    run.report(Event::Started(&announcement(
        plan,
        reviewer,
        stored.to_send.len(),
    )));
    let limits = run.limits_of(&reviewer.model);
    let tasks = Task::all(plan, reviewer, Batch::of(stored.to_send.iter()), limits);
    run.report(Event::Planned(tasks.len()));
    let outcomes = parallel::map(&tasks, plan.request.settings.jobs, |task| {
        let outcomes = work_through(run, reviewer, task.clone());
        run.report(Event::StepDone);
        outcomes
    });
    Ok(outcomes.into_iter().flatten().collect())
}

fn announcement(plan: &Plan, Reviewer { definition, model }: &Reviewer, files: usize) -> String {
    format!(
        "reviewing {}, {}, with {} ({}) on {}",
        plan.request.range.label(),
        text::count(files, "file"),
        definition.name,
        definition.source,
        model.id
    )
}

/// A task that the server finds too long is cut up and sent again.
fn work_through(run: &Run, reviewer: &Reviewer, task: Task) -> Vec<Outcome> {
    let reading = read(run, reviewer, &task);
    let pieces = overflow_in(&reading).and_then(|_| task.smaller(run.plan));
    let Some(pieces) = pieces else {
        return vec![Outcome { task, reading }];
    };
    let mut outcomes: Vec<Outcome> = Vec::new();
    for task in pieces {
        // If one piece cannot be made to fit, cutting up the others only costs requests.
        match outcomes.last().and_then(|last| overflow_in(&last.reading)) {
            Some(error) => outcomes.push(Outcome {
                task,
                reading: Err(error),
            }),
            None => outcomes.extend(work_through(run, reviewer, task)),
        }
    }
    outcomes
}

fn overflow_in<T>(result: &Result<T>) -> Option<Error> {
    let error = result.as_ref().err();
    error.filter(|error| error.kind == Kind::Overflow).cloned()
}

/// Each reading is stored as it ends, so that a run which is stopped loses only what was under way.
fn read(run: &Run, reviewer: &Reviewer, task: &Task) -> Result<(Key, Reading)> {
    let plan = run.plan;
    let view = &plan.scope.view;
    let opening = task.opening(plan, reviewer);
    let key = plan
        .key_of(reviewer)
        .and([&view.change().id])
        .and(&opening.messages);
    let stored: Option<Reading> = run.results.get(&key);
    if let Some(reading) = stored.filter(|it| it.is_current(view) && !it.lacked_time(view)) {
        return Ok((key, reading));
    }

    let mut submission = Submission::new(plan, &reviewer.definition.name);
    let mut record = Record::default();
    let mut opinion = converse(run, opening, &mut submission, &mut record)?;
    if task.duty == Duty::Faults {
        opinion.criteria.clear();
    }
    let reading = Reading::new(opinion, record, view);
    run.results.put(&key, &reading);
    Ok((key, reading))
}
