//! What all the model contexts of one review share: the plan, the bill, results and failures.

use std::sync::Mutex;

use super::plan::Plan;
use super::slots::Slots;
use crate::domain::extend_distinct;
use crate::error::{Error, Kind, Result};
use crate::model::{Limits, Meter, Model, ModelId};
use crate::progress::Event;
use crate::state::{Key, Reservation, Results};
use crate::system::parallel::lock;

pub struct Run<'a> {
    pub plan: &'a Plan<'a>,
    pub meter: &'a Meter<'a>,
    pub results: Results,
    pub slots: Slots,
    models: Mutex<Vec<String>>,
    warnings: Mutex<Vec<String>>,
    failures: Mutex<Vec<Error>>,
    /// Models that no request can reach, each with the reason.
    unusable: Mutex<Vec<(ModelId, Error)>>,
}

impl<'a> Run<'a> {
    pub fn new(plan: &'a Plan<'a>, meter: &'a Meter<'a>) -> Self {
        let results = if plan.policy.keeps_state {
            plan.request.store().results(plan.policy.replays)
        } else {
            Results::new(None, false)
        };
        let run = Self {
            plan,
            meter,
            results,
            slots: Slots::new(plan.request.settings.jobs),
            models: Mutex::default(),
            warnings: Mutex::default(),
            failures: Mutex::new(Vec::from_iter(plan.failure.clone())),
            unusable: Mutex::default(),
        };
        for reviewer in &plan.reviewers {
            run.note_model(&reviewer.model);
        }
        run
    }

    pub fn report(&self, event: Event) {
        self.meter.progress.report(event);
    }

    /// Comes before each question to a model.
    pub fn may_ask(&self) -> Result<()> {
        if self.plan.policy.defers {
            return Err(Error::new("left to a background review").kind(Kind::Deferred));
        }
        Ok(())
    }

    /// Waits for any other run that is making this result, unless this one waits for nothing.
    pub fn wait_for_other_run(&self, key: &Key) -> Result<Option<Reservation>> {
        if self.plan.policy.defers {
            return Ok(None);
        }
        self.results
            .reserve(key, self.meter.time_left()?, self.meter.progress)
    }

    /// A model that cannot be reached fails later, in its context, where the fallback can take over.
    pub fn limits_of(&self, model: &Model) -> Limits {
        model
            .limits(self.meter)
            .unwrap_or_else(|_| model.assumed_limits())
    }

    /// For the report.
    pub fn warn(&self, warnings: Vec<String>) {
        extend_distinct(&mut lock(&self.warnings), warnings);
    }

    pub fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).clone()
    }

    pub fn note_model(&self, model: &Model) {
        extend_distinct(&mut lock(&self.models), [model.id.to_string()]);
    }

    pub fn models(&self) -> Vec<String> {
        lock(&self.models).clone()
    }

    /// The review goes on, but can no longer approve.
    pub fn fail(&self, error: Error) {
        lock(&self.failures).push(error);
    }

    pub fn failures(&self) -> Vec<Error> {
        lock(&self.failures).clone()
    }

    pub fn has_failed(&self) -> bool {
        !lock(&self.failures).is_empty()
    }

    /// Runs `talk`, unless the model has failed for good: a bad key is found once, and not once
    /// for each batch.
    pub fn if_usable<T>(&self, model: &Model, talk: impl FnOnce() -> Result<T>) -> Result<T> {
        if let Some((_, error)) = lock(&self.unusable).iter().find(|(id, _)| *id == model.id) {
            return Err(error.clone());
        }
        let result = talk();
        if let Err(error) = &result
            && error.kind.is_lasting()
        {
            lock(&self.unusable).push((model.id.clone(), error.clone()));
        }
        result
    }
}
