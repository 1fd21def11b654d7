//! What all the model contexts of one review share: reviewers, criteria, limits and the bill.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::prompt;
use super::request::Request;
use super::reviewer::{Reviewer, definitions};
use super::scope::Scope;
use crate::domain::{Criterion, extend_distinct};
use crate::error::{Error, Kind, Result};
use crate::gate::{Earlier, Policy};
use crate::inputs::criteria;
use crate::inputs::guidance::Guidance;
use crate::model::{self, Limits, Meter, Model, ModelId, Models};
use crate::progress::Event;
use crate::state::{Key, Reservation, Results};
use crate::system::parallel::lock;

/// The size of the protocol and the tools' descriptions.
const OUR_PROMPT_BYTES: usize = 4500;
const SMALLEST_DIFF_BUDGET: usize = 1500;

pub struct Run<'a> {
    pub request: &'a Request<'a>,
    pub policy: Policy,
    pub scope: Scope<'a>,
    pub earlier: Earlier,
    /// Empty when no file can be reviewed, or after a failure. The secret scan still runs.
    pub reviewers: Vec<Reviewer>,
    pub challenge_model: Option<Arc<Model>>,
    pub fallback_model: Option<Arc<Model>>,
    pub criteria: Vec<Criterion>,
    /// For the whole of the scope, so that reviewers and challengers get the same.
    pub guidance: Guidance,
    /// The guidance as it is added to their instructions.
    pub team_rules: String,
    pub meter: &'a Meter<'a>,
    pub results: Results,
    log: Mutex<Log>,
    /// How many more contexts may talk to a model now.
    free_slots: Mutex<usize>,
    slot_freed: Condvar,
}

/// What the contexts note as they go.
#[derive(Default)]
pub struct Log {
    pub models: Vec<String>,
    pub warnings: Vec<String>,
    pub failures: Vec<Error>,
    /// Models that no request can reach, so that a bad key is found once and not for each batch.
    pub unusable: Vec<(ModelId, Error)>,
}

/// One of the `jobs` contexts that may talk at a time. It is free again when dropped.
pub struct Slot<'a>(&'a Run<'a>);

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free_slots) += 1;
        self.0.slot_freed.notify_one();
    }
}

impl<'a> Run<'a> {
    /// In place of the `models` there may be the reason why none is asked.
    pub fn new(
        scope: Scope<'a>,
        earlier: Earlier,
        branch_criteria: &[String],
        models: Result<&Models>,
        meter: &'a Meter<'a>,
    ) -> Self {
        let request = scope.request;
        let policy = request.policy();
        let results = if policy.keeps_state {
            request.store().results(policy.replays)
        } else {
            Results::new(None, false)
        };
        let mut warnings = scope.change().warnings.clone();
        let of_team = criteria::from_values(&request.settings.repository_criteria, &mut warnings);
        let given = request.given_criteria.iter();

        let mut run = Self {
            request,
            policy,
            scope,
            earlier,
            reviewers: Vec::new(),
            challenge_model: None,
            fallback_model: None,
            criteria: criteria::numbered(given.chain(branch_criteria).chain(&of_team)),
            guidance: Guidance::default(),
            team_rules: String::new(),
            meter,
            results,
            log: Mutex::default(),
            free_slots: Mutex::new(request.settings.jobs),
            slot_freed: Condvar::new(),
        };
        if let Err(error) = models.and_then(|models| run.load_reviewers(models, &mut warnings)) {
            run.fail(error);
        }
        run.warn(warnings);
        run
    }

    fn load_reviewers(&mut self, models: &Models, warnings: &mut Vec<String>) -> Result<()> {
        if let Some(error) = &self.scope.failure {
            return Err(error.clone());
        }
        if !self.scope.has_reviewable_files() {
            return Ok(());
        }
        let change = self.scope.change();
        let mut reviewers = Vec::new();
        for definition in definitions(self.request, Some(change), warnings)? {
            let own_model = definition.model.as_deref();
            let (model, warning) = models.for_reviewer(&definition.name, own_model)?;
            warnings.extend(warning);
            reviewers.push(Reviewer { definition, model });
        }
        self.challenge_model = models.challenger()?;
        self.fallback_model = models.fallback()?;

        // Guidance may take a quarter of the smallest context.
        let models = reviewers.iter().map(|it| &it.model);
        let models = models.chain(&self.challenge_model);
        let smallest = models.map(|it| input_bytes(it.assumed_limits())).min();
        let guidance = self.request.guidance()?.for_change(change)?;
        self.guidance = guidance.fit(smallest.unwrap_or_default() / 4, warnings);
        self.team_rules = prompt::team_rules(&self.guidance);

        for reviewer in &reviewers {
            self.note_model(&reviewer.model);
        }
        self.reviewers = reviewers;
        Ok(())
    }

    pub fn offers_scripts(&self) -> bool {
        self.request.settings.commands.allows_scripts && !self.request.experiment.without_tools
    }

    /// Names all that shapes this reviewer's answers, besides the code.
    pub fn key_of(&self, reviewer: &Reviewer) -> Key {
        let key = reviewer.key(self.request, &self.criteria);
        if self.team_rules.is_empty() {
            return key;
        }
        key.and([&self.team_rules])
    }

    /// The bytes of diff for one context: half of what the prompt leaves. The rest is for reading.
    pub fn diff_budget(&self, reviewer: &Reviewer, limits: Limits) -> usize {
        let criteria: usize = self.criteria.iter().map(|it| it.text.len()).sum();
        let instructions = reviewer.definition.prompt.len() + self.team_rules.len();
        let room = input_bytes(limits).saturating_sub(OUR_PROMPT_BYTES + instructions + criteria);
        let most = model::bytes_in(self.request.settings.batch_tokens);
        (room / 2).max(SMALLEST_DIFF_BUDGET).min(most)
    }

    /// An unreachable model fails later, in its context, where the fallback can take over.
    pub fn limits_of(&self, model: &Model) -> Limits {
        let limits = model.limits(self.meter);
        limits.unwrap_or_else(|_| model.assumed_limits())
    }

    /// Fails if the push leaves all questions to a background review.
    pub fn may_ask(&self) -> Result<()> {
        if self.policy.defers {
            return Err(Error::new("left to a background review").kind(Kind::Deferred));
        }
        Ok(())
    }

    /// Waits for any other run that is making this result, unless the push must not wait.
    pub fn wait_for_other_run(&self, key: &Key) -> Result<Option<Reservation>> {
        if self.policy.defers {
            return Ok(None);
        }
        let time_left = self.meter.time_left()?;
        self.results.reserve(key, time_left, self.meter.progress)
    }

    /// Its holder must wait for nothing but the model and its tools.
    pub fn take_slot(&self) -> Slot<'_> {
        let free = lock(&self.free_slots);
        let waited = self.slot_freed.wait_while(free, |free| *free == 0);
        *waited.unwrap_or_else(PoisonError::into_inner) -= 1;
        Slot(self)
    }

    pub fn report(&self, event: Event) {
        self.meter.progress.report(event);
    }

    pub fn log(&self) -> MutexGuard<'_, Log> {
        lock(&self.log)
    }

    pub fn warn(&self, warnings: Vec<String>) {
        extend_distinct(&mut self.log().warnings, warnings);
    }

    pub fn note_model(&self, model: &Model) {
        extend_distinct(&mut self.log().models, [model.id.to_string()]);
    }

    /// The review goes on, but can no longer approve.
    pub fn fail(&self, error: Error) {
        self.log().failures.push(error);
    }

    pub fn has_failed(&self) -> bool {
        !self.log().failures.is_empty()
    }
}

/// How much a request to such a model may hold.
pub fn input_bytes(limits: Limits) -> usize {
    model::bytes_in(limits.context_tokens.saturating_sub(limits.output_tokens))
}
