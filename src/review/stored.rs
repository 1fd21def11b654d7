//! Reads what the gate remembers before a review, and records events after it.

use std::path::PathBuf;

use super::report::Report;
use super::request::Request;
use super::view::View;
use crate::domain::Verdict;
use crate::error::Result;
use crate::gate::{Bill, Decision, Event, State, Trigger, Work};
use crate::git::Repo;
use crate::model::Meter;
use crate::state::{LockedBranch, LockedJournal, Store};

#[derive(Default)]
pub struct Stored {
    pub state: State,
    /// The branch's own.
    pub criteria: Vec<String>,
}

/// The state while a decision is made. No other process changes it meanwhile.
pub enum Latest {
    Journal(LockedJournal),
    /// CI keeps each pull request apart, by name.
    Request(Box<LockedBranch>, State),
    /// For `eval`, and for a check that records nothing.
    Unkept(State),
}

pub fn lock(request: &Request) -> Result<Latest> {
    let store = request.store();
    match request.trigger {
        Trigger::Eval => Ok(Latest::Unkept(State::default())),
        Trigger::ByHand | Trigger::Push | Trigger::Ahead => {
            Ok(Latest::Journal(store.lock_journal()?))
        }
        Trigger::Ci => {
            let name = request.range.branch.as_deref();
            let locked = store.branches().lock(name, request.own_base())?;
            let state = locked.branch.state.clone();
            Ok(Latest::Request(Box::new(locked), state))
        }
    }
}

pub fn read(request: &Request) -> Result<Stored> {
    let (state, criteria) = match lock(request)? {
        Latest::Journal(locked) => (locked.journal.state, branch_criteria(request)?),
        Latest::Request(locked, state) => (state, locked.branch.criteria),
        Latest::Unkept(state) => (state, Vec::new()),
    };
    Ok(Stored { state, criteria })
}

/// Like [`read`], for a command that only looks.
pub fn peek(request: &Request) -> Result<Stored> {
    let store = request.store();
    let name = request.range.branch.as_deref();
    if request.trigger == Trigger::Ci {
        let branch = store.branches().peek(name, request.own_base())?;
        return Ok(Stored {
            state: branch.state,
            criteria: branch.criteria,
        });
    }
    Ok(Stored {
        state: store.peek_state()?,
        criteria: store.criteria().peek(name, request.own_base())?.criteria,
    })
}

/// As much as can be read, whatever is damaged or locked.
pub fn salvage(request: &Request) -> Result<Stored> {
    Ok(Stored {
        state: request.store().readable_state()?,
        criteria: Vec::new(),
    })
}

fn branch_criteria(request: &Request) -> Result<Vec<String>> {
    let kept = request.store().criteria();
    if kept.is_unused() {
        return Ok(Vec::new());
    }
    let name = request.range.branch.as_deref();
    Ok(kept.lock(name, request.own_base())?.branch.criteria)
}

/// Notes what the branch holds, so that a namesake after its merge does not inherit from it.
fn note_reviewed(request: &Request, view: &View) -> Result<()> {
    let store = request.store();
    let kept = if request.trigger == Trigger::Ci {
        store.branches()
    } else {
        store.criteria()
    };
    let Some(head) = request.range.head else {
        return Ok(());
    };
    if kept.is_unused() {
        return Ok(());
    }
    let mut locked = kept.lock(request.range.branch.as_deref(), request.own_base())?;
    if request.trigger != Trigger::Ci && locked.branch.criteria.is_empty() {
        return Ok(());
    }
    locked.branch.identity.note_reviewed(head, view.change());
    locked.save()
}

impl Latest {
    pub fn state(&self) -> &State {
        match self {
            Self::Journal(locked) => &locked.journal.state,
            Self::Request(_, state) | Self::Unkept(state) => state,
        }
    }

    pub fn record(self, work: &Work, events: &[Event]) -> Result<()> {
        match self {
            _ if events.is_empty() => Ok(()),
            Self::Journal(mut locked) => locked.record(work, events),
            Self::Request(mut locked, _) => {
                for event in events {
                    locked.branch.record(event.clone());
                }
                locked.save()
            }
            Self::Unkept(_) => Ok(()),
        }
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

pub fn record(
    request: &Request,
    view: &View,
    latest: Latest,
    work: &Work,
    decision: &Decision,
) -> Result<()> {
    let is_kept = !matches!(latest, Latest::Unkept(_));
    latest.record(work, &decision.events)?;
    if is_kept && decision.round > 0 {
        note_reviewed(request, view)?;
    }
    Ok(())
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
