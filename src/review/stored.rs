//! Reads the state before a review, and records its events, its bill and its report after it.

use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::report::Report;
use super::request::Request;
use super::scope::Scope;
use crate::domain::Verdict;
use crate::error::{Error, Kind, Result};
use crate::gate::{Bill, Event, RoundCount, State, Trigger, Work};
use crate::git::Repo;
use crate::model::Meter;
use crate::state::{LockedBranch, LockedJournal, Store};

pub struct Stored {
    pub state: State,
    /// The branch's own.
    pub criteria: Vec<String>,
}

/// The state while no other process can change it.
pub enum Locked {
    Journal(LockedJournal),
    /// CI keeps each pull request apart, by name.
    PullRequest(Box<LockedBranch>),
    /// For `eval`, and for a check that records nothing.
    Unkept(State),
}

pub fn lock(request: &Request) -> Result<Locked> {
    let store = request.store();
    Ok(match request.trigger {
        Trigger::ByHand | Trigger::Push | Trigger::Ahead => Locked::Journal(store.lock_journal()?),
        Trigger::Ci => {
            let name = request.range.branch.as_deref();
            Locked::PullRequest(Box::new(store.branches().lock(name, request.own_base())?))
        }
        Trigger::Eval => Locked::Unkept(State::default()),
    })
}

pub fn read(request: &Request) -> Result<Stored> {
    let (state, criteria) = match lock(request)? {
        Locked::Journal(locked) => {
            let criteria = lock_criteria(request)?.map(|it| it.branch.criteria);
            (locked.journal.state, criteria.unwrap_or_default())
        }
        Locked::PullRequest(locked) => (locked.branch.state, locked.branch.criteria),
        Locked::Unkept(state) => (state, Vec::new()),
    };
    Ok(Stored { state, criteria })
}

/// Like [`read`], for a command that only looks.
pub fn peek(request: &Request) -> Result<Stored> {
    let store = request.store();
    let name = request.range.branch.as_deref();
    let (state, criteria) = if request.trigger == Trigger::Ci {
        let branch = store.branches().peek(name, request.own_base())?;
        (branch.state, branch.criteria)
    } else {
        let state = store.peek_state()?;
        let branch = store.criteria().peek(name, request.own_base())?;
        (state, branch.criteria)
    };
    Ok(Stored { state, criteria })
}

/// As much as can be read, whatever is damaged or locked.
pub fn salvage(request: &Request) -> Result<Stored> {
    Ok(Stored {
        state: request.store().readable_state()?,
        criteria: Vec::new(),
    })
}

/// `None` when no branch has criteria.
fn lock_criteria(request: &Request) -> Result<Option<LockedBranch>> {
    let files = request.store().criteria();
    if files.is_unused() {
        return Ok(None);
    }
    let name = request.range.branch.as_deref();
    files.lock(name, request.own_base()).map(Some)
}

impl Locked {
    pub fn state(&self) -> &State {
        match self {
            Self::Journal(locked) => &locked.journal.state,
            Self::PullRequest(locked) => &locked.branch.state,
            Self::Unkept(state) => state,
        }
    }

    pub fn record(&mut self, work: &Work, events: &[Event]) -> Result<()> {
        match self {
            Self::Journal(locked) if !events.is_empty() => locked.record(work, events),
            Self::PullRequest(locked) if !events.is_empty() => {
                for event in events {
                    locked.branch.record(event.clone());
                }
                locked.save()
            }
            _ => Ok(()),
        }
    }

    /// Also notes what the branch holds, so that a new branch of that name inherits nothing
    /// once this one is merged.
    pub fn record_round(mut self, scope: &Scope, work: &Work, count: &RoundCount) -> Result<()> {
        self.record(work, &count.events)?;
        let Some(head) = scope.request.range.head.filter(|_| count.round > 0) else {
            return Ok(());
        };
        let mut locked = match self {
            Self::PullRequest(locked) => *locked,
            Self::Journal(_) => match lock_criteria(scope.request)? {
                Some(locked) if !locked.branch.criteria.is_empty() => locked,
                _ => return Ok(()),
            },
            Self::Unkept(_) => return Ok(()),
        };
        locked.branch.identity.note_reviewed(head, scope.change());
        locked.save()
    }
}

pub fn record_skip(
    repo: &Repo,
    state_dir: Option<PathBuf>,
    branch: Option<&str>,
    reason: &str,
) -> Result<()> {
    let work = Work {
        branch: branch.unwrap_or_default().to_owned(),
        ..Work::default()
    };
    let mut locked = Store::open(repo, state_dir).lock_journal()?;
    locked.record(&work, &[Event::Skipped(reason.to_owned())])
}

/// A review that is stopped has no report, but what it used has been paid for.
pub fn record_stopped(request: &Request, meter: &Meter) {
    let report = Report {
        usage: meter.usage(),
        ..Report::default()
    };
    drop(record_bill(request, &report, meter));
}

pub fn record_bill(request: &Request, report: &Report, meter: &Meter) -> Result<()> {
    if !request.trigger.has_journal() || report.verdict == Verdict::NothingToReview {
        return Ok(());
    }
    let is_push = request.trigger == Trigger::Push;
    let bill = Bill {
        trigger: request.trigger,
        verdict: report.verdict,
        models: report.models.clone(),
        usage: report.usage,
        shares: meter.shares(),
        seconds: report.seconds,
        push_seconds: is_push.then(|| request.started.elapsed().as_secs_f64()),
        lets_through: report.verdict.exit_code(request.settings.on_error) == 0,
    };
    let work = Work::named(request.branch_name());
    lock(request)?.record(&work, &[Event::Ran(bill)])
}

/// A branch's last report, for `show` and `status`.
#[derive(Serialize, Deserialize)]
pub struct SavedReport {
    /// When the review began, written like the time of a decision.
    pub started: String,
    error: Option<String>,
    hint: Option<String>,
    #[serde(default)]
    is_deferred: bool,

    #[serde(flatten)]
    pub report: Report,
}

impl SavedReport {
    /// The report, with the parts that are stored beside it.
    pub fn into_report(self) -> Report {
        let mut report = self.report;

        report.error = self.error.map(Error::new);
        if let Some(error) = &mut report.error {
            error.hint = self.hint;
            if self.is_deferred {
                error.kind = Kind::Deferred;
            }
        }
        report
    }
}

pub fn save_report(request: &Request, report: &Report) -> Result<()> {
    if !request.trigger.has_journal() {
        return Ok(());
    }
    let reports = request.store().reports();
    // A run with nothing to say does not replace an earlier report.
    let is_empty = report.verdict == Verdict::NothingToReview && report.fixed.is_empty();
    if is_empty && let Ok(Some(_)) = reports.of_branch::<SavedReport>(request.branch_name()) {
        return Ok(());
    }

    let started = SystemTime::now() - Duration::from_secs_f64(report.seconds);
    let saved = SavedReport {
        started: humantime::format_rfc3339_seconds(started).to_string(),
        error: report.error.as_ref().map(|error| error.message.clone()),
        hint: report.error.as_ref().and_then(|error| error.hint.clone()),
        is_deferred: report.is_deferred(),

        report: report.clone(),
    };
    reports.put(request.branch_name(), &saved)
}

/// The current branch's, or else the newest of the same commit.
pub fn last_report(repo: &Repo, store: &Store) -> Result<Option<SavedReport>> {
    let reports = store.reports();
    if let Some(branch) = repo.current_branch()
        && let Some(saved) = reports.of_branch(&branch)?
    {
        return Ok(Some(saved));
    }
    let Ok(head) = repo.resolve("HEAD") else {
        return Ok(None);
    };
    let mut found = Vec::new();
    let mut unreadable = None;
    for saved in reports.all::<SavedReport>() {
        match saved {
            Ok(saved) if saved.report.head == Some(head.to_string()) => found.push(saved),
            Ok(_) => {}
            Err(error) => unreadable = Some(error),
        }
    }
    let is_review = |it: &SavedReport| it.report.verdict != Verdict::NothingToReview;
    found.sort_by_key(|it| (is_review(it), it.started.clone()));
    match (found.pop(), unreadable) {
        // The unreadable report may have been this commit's.
        (None, Some(error)) => Err(error),
        (newest, _) => Ok(newest),
    }
}
