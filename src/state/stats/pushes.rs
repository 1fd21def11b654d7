//! Joins what the journal says of each pushed ref into pushes.

use std::collections::HashMap;
use std::time::SystemTime;

use crate::domain::Verdict;
use crate::gate::Bill;
use crate::state::Logged;

/// Best first. A push has the worst outcome of its refs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outcome {
    Passed,
    Skipped,
    /// Let through, though its review had failed or was left to the background.
    Unreviewed,
    /// Stopped, because its review had failed.
    Failed,
    Blocked,
}

pub struct Push {
    pub time: SystemTime,
    /// In seconds. A push that was skipped as a whole has none.
    pub wait: Option<f64>,
    refs: Vec<(String, Outcome)>,
}

#[derive(Default)]
pub struct Pushes {
    pub all: Vec<Push>,
    by_run: HashMap<String, usize>,
}

impl Push {
    pub fn outcome(&self) -> Outcome {
        let outcomes = self.refs.iter().map(|(_, outcome)| *outcome);
        outcomes.max().unwrap_or(Outcome::Passed)
    }
}

impl Pushes {
    pub fn add_review(&mut self, logged: &Logged, bill: &Bill) {
        let outcome = match bill.verdict {
            Verdict::ChangesRequested | Verdict::HandedOff => Outcome::Blocked,
            Verdict::NotReviewed if bill.lets_through => Outcome::Unreviewed,
            Verdict::NotReviewed => Outcome::Failed,
            _ => Outcome::Passed,
        };
        let push = self.push_of(logged);
        push.wait = Some(bill.push_seconds.unwrap_or(bill.seconds));
        push.refs.push((logged.work.branch.clone(), outcome));
    }

    pub fn add_skip(&mut self, logged: &Logged) {
        let branch = logged.work.branch.clone();
        self.push_of(logged).refs.push((branch, Outcome::Skipped));
    }

    /// A person who resets a hand-off at the hook's question gets another review in the same push.
    pub fn note_reset(&mut self, logged: &Logged) {
        if let Some(index) = self.index_of(logged) {
            let refs = &mut self.all[index].refs;
            refs.retain(|(branch, _)| *branch != logged.work.branch);
        }
    }

    fn index_of(&self, logged: &Logged) -> Option<usize> {
        self.by_run.get(logged.run.as_ref()?).copied()
    }

    /// A line that names no run is a push of its own.
    fn push_of(&mut self, logged: &Logged) -> &mut Push {
        let index = self.index_of(logged).unwrap_or(self.all.len());
        if index == self.all.len() {
            self.by_run
                .extend(logged.run.clone().map(|run| (run, index)));
            self.all.push(Push {
                time: logged.time,
                wait: None,
                refs: Vec::new(),
            });
        }
        &mut self.all[index]
    }
}

#[derive(Default)]
pub struct Outcomes {
    pub total: usize,
    pub passed: usize,
    pub skipped: usize,
    pub unreviewed: usize,
    pub failed: usize,
    pub blocked: usize,
}

impl Outcomes {
    pub(super) fn add(&mut self, outcome: Outcome) {
        self.total += 1;
        match outcome {
            Outcome::Passed => self.passed += 1,
            Outcome::Skipped => self.skipped += 1,
            Outcome::Unreviewed => self.unreviewed += 1,
            Outcome::Failed => self.failed += 1,
            Outcome::Blocked => self.blocked += 1,
        }
    }
}

/// In seconds.
#[derive(Default)]
pub struct Waits {
    pub total: f64,
    pub median: f64,
    pub longest: f64,
}

impl Waits {
    pub(super) fn of(pushes: &[Push]) -> Self {
        let mut waits: Vec<_> = pushes.iter().filter_map(|push| push.wait).collect();
        waits.sort_by(f64::total_cmp);
        let Some(&longest) = waits.last() else {
            return Self::default();
        };
        Self {
            total: waits.iter().sum(),
            median: waits[(waits.len() - 1) / 2].midpoint(waits[waits.len() / 2]),
            longest,
        }
    }
}
