//! Runs many reviews: in parallel, within a cost cap and a time limit, and keeping what is finished.

use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

use super::arm::Arm;
use crate::domain::Usage;
use crate::error::{Error, Kind, Result};
use crate::progress::{Event, Progress};
use crate::review::{self, Report, Request};
use crate::state::Results;
use crate::system::parallel::{self, lock};

pub struct Limits {
    pub jobs: usize,
    /// For the whole run.
    pub max_cost: Option<f64>,
    /// After it, nothing new is started.
    pub time: Option<Duration>,
}

pub struct Harness<'a> {
    pub cache: Results,
    limits: Limits,
    progress: &'a dyn Progress,
    started: Instant,
    spent: Mutex<Usage>,
    /// Each review holds this for reading; one that must run alone, for writing.
    running: RwLock<()>,
    stopped: Mutex<Option<Error>>,
}

impl<'a> Harness<'a> {
    pub fn new(cache: Results, limits: Limits, progress: &'a dyn Progress) -> Self {
        Self {
            cache,
            limits,
            progress,
            started: Instant::now(),
            spent: Mutex::default(),
            running: RwLock::default(),
            stopped: Mutex::default(),
        }
    }

    /// The results of the items that `work` finished. Its first error stops the run.
    pub fn each<T: Sync, R: Send>(
        &self,
        items: &[T],
        name: fn(&T) -> &str,
        work: impl Fn(&T) -> Result<R> + Sync,
    ) -> Vec<R> {
        self.progress.report(Event::Planned(items.len()));
        let results = parallel::map(items, self.limits.jobs, |item| {
            self.progress.report(Event::Activity(name(item)));
            let result = work(item);
            if let Err(error) = &result {
                lock(&self.stopped).get_or_insert_with(|| error.clone());
            }
            self.progress.report(Event::StepDone);
            result.ok()
        });
        if let Some(warning) = self.cache.take_warnings().first() {
            self.progress.report(Event::Note(warning));
        }
        results.into_iter().flatten().collect()
    }

    /// Why some items have no result.
    pub fn stopped(&self) -> Option<Error> {
        lock(&self.stopped).clone()
    }

    pub fn may_start(&self) -> Result<()> {
        if let Some(limit) = self.limits.time
            && self.started.elapsed() >= limit
        {
            return Err(Error::new("the time limit was reached")
                .hint("Finished cases are kept: run the same command to go on."));
        }
        match self.stopped() {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// An error says nothing about the reviewer: a bad key, a dead server, or the cap.
    pub fn review(&self, arm: &Arm, request: &mut Request) -> Result<Report> {
        self.may_start()?;
        request.settings.jobs = 1;
        // Reviews that run together share what is left of the cap.
        // One that needs more runs again alone.
        let together = self.running.read();
        let mut report = self.review_within(arm, request, self.limits.jobs);
        drop(together);
        if is_over_budget(&report) && self.limits.jobs > 1 {
            let _alone = self.running.write();
            self.may_start()?;
            report = self.review_within(arm, request, 1);
        }
        if is_over_budget(&report) {
            let spent = self.dollars_spent();
            let message =
                format!("the next review would pass the cost cap, with ${spent:.4} spent");
            let hint = "Finished cases are kept: run again with a higher --max-cost.";
            return Err(Error::new(message).hint(hint));
        }
        if let Some(error) = &report.error {
            if error.kind.is_lasting() {
                return Err(error.clone());
            }
            let note = format!("a review failed: {}", error.message);
            self.progress.report(Event::Note(&note));
        }
        Ok(report)
    }

    /// Reviews with one of `shares` equal parts of what is left of the cost cap.
    fn review_within(&self, arm: &Arm, request: &mut Request, shares: usize) -> Report {
        request.settings.max_cost = self.limits.max_cost.map(|cap| {
            let left = (cap - self.dollars_spent()).max(0.0);
            left / shares as f64
        });
        let report = review::review(request, &arm.models);
        let mut spent = lock(&self.spent);
        spent.add(report.usage);
        self.progress.report(Event::Used(*spent));
        report
    }

    fn dollars_spent(&self) -> f64 {
        lock(&self.spent).cost_usd.unwrap_or(0.0)
    }
}

fn is_over_budget(report: &Report) -> bool {
    matches!(&report.error, Some(error) if error.kind == Kind::OverBudget)
}
