//! The first reader: each reviewer reads the files that it has not reviewed yet, a batch at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::batch::Batch;
use super::dialogue::{Opening, Reader, Record, converse};
use super::file_reviews::{FileReviews, Reading};
use super::prompt;
use super::reviewer::Reviewer;
use super::run::Run;
use super::submission::ReviewInbox;
use crate::domain::{FileStatus, Submission};
use crate::error::{Error, Kind, Result};
use crate::gate::Claims;
use crate::model::Limits;
use crate::progress::Event;
use crate::state::Key;
use crate::system::parallel;
use crate::text;

const MOST_HALVINGS: u32 = 10;
/// A diff too small to cut is tried this often with shorter tool results.
const MOST_SHORTENINGS: u32 = 2;
const SMALLEST_FILE_LIST: usize = 2000;

/// What one reviewer says of the range, now and in earlier reviews.
#[derive(Default)]
struct Part {
    submission: Submission,
    /// The files that had no review that counts.
    sent: BTreeSet<String>,
    /// Those of them that a failure left unread, in whole or in part.
    unread: BTreeSet<String>,
    failures: Vec<Error>,
}

/// The reviewers work side by side, each blind to the others. Also returns the files sent.
pub fn find_claims(run: &Run) -> (Claims, BTreeSet<String>) {
    let parts = parallel::map(&run.reviewers, run.request.settings.jobs, |reviewer| {
        let mut part = Part::default();
        if let Err(error) = ask(run, reviewer, &mut part) {
            part.unread = run.scope.patches.keys().cloned().collect();
            part.failures.push(error);
        }
        part
    });

    let has_reviewable_files = run.scope.has_reviewable_files();
    let mut all = Submission::default();
    let (mut sent, mut unread) = (BTreeSet::new(), BTreeSet::new());
    if has_reviewable_files {
        all.criteria = run.criteria.clone();
    }
    for (reviewer, part) in run.reviewers.iter().zip(parts) {
        all.absorb(part.submission);
        sent.extend(part.sent);
        unread.extend(part.unread);
        for mut error in part.failures {
            if run.reviewers.len() > 1 {
                error = error.during(&reviewer.definition.name);
            }
            run.fail(error);
        }
    }
    run.warn(all.notes);
    let claims = Claims {
        findings: all.findings,
        criteria: all.criteria,
        discarded: all.discarded,
        checked: all.checked,
        files: file_statuses(run, &sent, &unread),
        has_reviewable_files,
        ..Claims::default()
    };
    (claims, sent)
}

/// A file counts as reviewed only if every reviewer has read all of it, now or earlier.
fn file_statuses(run: &Run, sent: &BTreeSet<String>, unread: &BTreeSet<String>) -> Vec<FileStatus> {
    let mut statuses = if run.policy.defers {
        run.scope.unread_files("not reviewed yet")
    } else {
        run.scope.unread_files("not reviewed: the review failed")
    };
    for (status, file) in statuses.iter_mut().zip(&run.scope.change().files) {
        if file.skip.is_none() && !run.reviewers.is_empty() && !unread.contains(&file.path) {
            status.is_reviewed = true;
            status.left_out = file.left_out.clone();
            status.reason = (!sent.contains(&file.path)).then(|| "reviewed earlier".to_owned());
        }
    }
    statuses
}

/// Sends what the reviewer's stored reviews do not cover, and stores what comes back.
fn ask(run: &Run, reviewer: &Reviewer, part: &mut Part) -> Result<()> {
    let stored = FileReviews::new(run, reviewer);
    let _lock = run.wait_for_other_run(&stored.branch_key())?;
    let stored = stored.load()?;
    part.sent = stored.to_send.iter().map(|it| it.path.clone()).collect();
    let outcomes = read_the_rest(run, reviewer, &stored).unwrap_or_else(|error| {
        part.unread = part.sent.clone();
        part.failures.push(error);
        Vec::new()
    });

    let mut covering: BTreeMap<String, Vec<Key>> = BTreeMap::new();
    for (task, outcome) in outcomes {
        match outcome {
            Ok((key, reading)) => {
                if task.duty != Duty::Faults && stored.needs_criteria() {
                    stored.keep_criteria(&reading);
                }
                for path in task.paths() {
                    covering.entry(path).or_default().push(key.clone());
                }
                part.submission.absorb(reading.submission);
            }
            Err(error) => {
                part.unread.extend(task.paths());
                part.failures.push(error);
            }
        }
    }
    for (path, readings) in covering {
        if !part.unread.contains(&path) {
            stored.keep_file(&path, readings);
        }
    }
    stored.add_earlier(&mut part.submission);
    if part.failures.is_empty() {
        stored.keep_version(&part.submission.findings);
    }
    Ok(())
}

/// A task, and its reading with the key that it is stored under.
type Outcome<'a> = (Task<'a>, Result<(Key, Reading)>);

fn read_the_rest<'a>(
    run: &'a Run,
    reviewer: &'a Reviewer,
    stored: &FileReviews,
) -> Result<Vec<Outcome<'a>>> {
    if stored.to_send.is_empty() && !stored.needs_criteria() {
        return Ok(Vec::new());
    }
    run.may_ask()?;
    let Reviewer { definition, model } = reviewer;
    let range = run.request.range.label();
    let files = text::count(stored.to_send.len(), "file");
    let who = format!(
        "{} ({}) on {}",
        definition.name, definition.source, model.id
    );
    let announcement = format!("reviewing {range}, {files}, with {who}");
    run.report(Event::Started(&announcement));

    let diff = Batch::of(stored.to_send.iter());
    let tasks = Task::all(run, reviewer, diff, run.limits_of(model));
    run.report(Event::Planned(tasks.len()));
    let outcomes = parallel::map(&tasks, run.request.settings.jobs, |task| {
        let outcomes = task.clone().work_through();
        run.report(Event::StepDone);
        outcomes
    });
    Ok(outcomes.into_iter().flatten().collect())
}

/// What a context is asked to look at.
#[derive(Clone, Copy, PartialEq)]
enum Duty {
    Both,
    Faults,
    Criteria,
}

/// The work of one reviewer's context.
#[derive(Clone)]
pub struct Task<'a> {
    run: &'a Run<'a>,
    reviewer: &'a Reviewer,
    batch: Batch,
    duty: Duty,
    budget: usize,
    overflows: u32,
    /// The files of this task and of the reviewer's others.
    sent: Arc<BTreeSet<String>>,
}

impl<'a> Task<'a> {
    /// The tasks that cover `diff`. With an empty one, only the criteria are left to judge.
    pub fn all(run: &'a Run, reviewer: &'a Reviewer, diff: Batch, limits: Limits) -> Vec<Self> {
        let budget = run.diff_budget(reviewer, limits);
        let mut whole = Self {
            run,
            reviewer,
            sent: Arc::new(diff.paths().cloned().collect()),
            batch: diff,
            duty: Duty::Both,
            budget,
            overflows: 0,
        };
        if whole.batch.is_empty() {
            whole.batch = Batch::of(run.scope.change().reviewable()).excerpt(budget, &[]);
            whole.duty = Duty::Criteria;
        }
        if whole.batch.bytes() <= budget {
            return vec![whole];
        }
        whole.divided(whole.batch.split(budget))
    }

    /// With several batches the criteria get a context of their own, which judges the whole change.
    fn divided(&self, batches: Vec<Batch>) -> Vec<Self> {
        let duty = match batches.len() {
            1 => self.duty,
            _ => Duty::Faults,
        };
        let task = |batch, duty| Self {
            batch,
            duty,
            sent: self.sent.clone(),
            ..*self
        };
        let mut tasks: Vec<_> = batches.into_iter().map(|it| task(it, duty)).collect();
        if duty != self.duty && !self.run.criteria.is_empty() {
            tasks.push(task(self.batch.excerpt(self.budget, &[]), Duty::Criteria));
        }
        tasks
    }

    /// What to try after this task overflowed the model's context. Empty if nothing is left to try.
    fn smaller(&self) -> Vec<Self> {
        let mut next = self.clone();
        next.budget = self.batch.bytes() / 2;
        next.overflows += 1;
        match self.batch.halves() {
            Some(_) if next.overflows > MOST_HALVINGS => return Vec::new(),
            None if next.overflows > MOST_SHORTENINGS => return Vec::new(),
            _ if self.duty == Duty::Criteria => next.batch = self.batch.excerpt(next.budget, &[]),
            Some(halves) => return next.divided(halves),
            None => {}
        }
        vec![next]
    }

    /// A task that the server finds too long is cut up and sent again.
    fn work_through(self) -> Vec<Outcome<'a>> {
        let overflow_in = |outcome: &Outcome| {
            let error = outcome.1.as_ref().err();
            error.filter(|error| error.kind == Kind::Overflow).cloned()
        };
        let reading = self.read();
        let outcome = (self, reading);
        let mut outcomes = Vec::new();
        if overflow_in(&outcome).is_some() {
            for task in outcome.0.smaller() {
                // If one piece cannot be made to fit, cutting up the others only costs requests.
                match outcomes.last().and_then(overflow_in) {
                    Some(error) => outcomes.push((task, Err(error))),
                    None => outcomes.extend(task.work_through()),
                }
            }
        }
        if outcomes.is_empty() {
            outcomes.push(outcome);
        }
        outcomes
    }

    /// Each reading is stored as it ends, so that a stopped run loses only what was under way.
    fn read(&self) -> Result<(Key, Reading)> {
        let Self { run, reviewer, .. } = *self;
        let scope = &run.scope;
        let opening = self.opening();
        let key = run.key_of(reviewer).and([&scope.change().id]);
        let key = key.and(&opening.messages);
        let stored: Option<Reading> = run.results.get(&key);
        if let Some(reading) = stored.filter(|it| it.is_current(scope) && !it.lacked_time(scope)) {
            return Ok((key, reading));
        }

        let mut inbox = ReviewInbox::new(run, &reviewer.definition.name);
        let mut record = Record::default();
        converse(opening, &mut |call| inbox.receive(call), &mut record)?;
        let mut submission = inbox.submission.unwrap_or_default();
        if self.duty == Duty::Faults {
            submission.criteria.clear();
        }
        let reading = Reading::new(submission, record, scope);
        run.results.put(&key, &reading);
        Ok((key, reading))
    }

    /// The files that go unread if this task fails.
    fn paths(&self) -> Vec<String> {
        if self.duty == Duty::Criteria {
            return Vec::new();
        }
        self.batch.paths().cloned().collect()
    }

    pub fn opening(&self) -> Opening<'a> {
        let run = self.run;
        let (others, criteria) = match self.duty {
            Duty::Both => (prompt::OTHERS_FILES, prompt::CRITERIA_TO_JUDGE),
            Duty::Faults => (prompt::OTHERS_FILES, prompt::CRITERIA_AS_BACKGROUND),
            Duty::Criteria => (prompt::UNSHOWN_FILES, prompt::CRITERIA_ALONE),
        };
        let change = run.scope.change();
        let is_sent = |path: &str| self.sent.contains(path);
        let list_budget = (self.budget / 4).max(SMALLEST_FILE_LIST) >> self.overflows;
        let mut message = prompt::diff(change, &self.batch, &is_sent, others, list_budget);
        message += &prompt::criteria(&run.criteria, criteria);
        if let Some(messages) = &run.request.experiment.author_messages {
            message += "\nThe author's commit messages:\n";
            message += &prompt::framed("messages", messages);
        }
        Opening {
            run,
            reviewer: self.reviewer,
            reader: Reader::First,
            messages: vec![message],
            overflows: self.overflows,
        }
    }
}
