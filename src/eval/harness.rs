//! Runs many reviews: in each arm, in parallel, within a cost cap and a time limit.

use std::sync::{Mutex, RwLock};
use std::time::{Duration, Instant};

use crate::config::Sources;
use crate::domain::Usage;
use crate::error::{Error, Kind, Result};
use crate::gate::Trigger;
use crate::git::{Oid, Repo};
use crate::model::Models;
use crate::progress::{Event, Progress, Silent};
use crate::review::{self, Experiment, Report, Request, Reviewer};
use crate::secrets;
use crate::state::{Key, Results};
use crate::system::parallel::{self, lock};
use crate::text::fold;

const ARM_HINT: &str = "Use model=, challenge_model=, effort=, agent=A+B, \
    or tools=, challenge= or blind= with on or off.";

/// One way of reviewing, compared with the others on the same cases.
pub struct Arm {
    pub name: String,
    pub models: Models,
    sources: Sources,
    has_tools: bool,
    pub is_blind: bool,
}

impl Arm {
    /// The review as the settings have it, and then each of `changes`, which is `KEY=VALUE,...`.
    pub fn all(sources: &Sources, changes: &[String]) -> Result<Vec<Self>> {
        let mut arms = vec![Self::parse(sources.clone(), "")?];
        for change in changes {
            arms.push(Self::parse(sources.clone(), change)?);
        }
        Ok(arms)
    }

    fn parse(mut sources: Sources, change: &str) -> Result<Self> {
        let mut has_tools = true;
        let mut is_blind = true;
        for pair in change.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = value.trim();
            let switch = match fold(value).as_str() {
                "on" => Some(true),
                "off" => Some(false),
                _ => None,
            };
            match (fold(key).as_str(), switch) {
                ("tools", Some(is_on)) => has_tools = is_on,
                ("blind", Some(is_on)) => is_blind = is_on,
                ("challenge", Some(is_on)) => sources.set_flag("no_challenge", (!is_on).into()),
                ("agent", _) => sources.set_flag("agent", value.split('+').collect()),
                ("model", _) => sources.set_model(value)?,
                ("effort", _) => sources.set_flag("effort", value.into()),
                ("challengemodel", _) => sources.set_flag("challenge_model", value.into()),
                _ => {
                    let error = Error::new(format!("`{pair}` is not part of an arm"));
                    return Err(error.hint(ARM_HINT));
                }
            }
        }

        let name = if change.is_empty() { "default" } else { change }.to_owned();
        Ok(Self {
            name,
            models: Models::new(&sources.settings()?.models),
            sources,
            has_tools,
            is_blind,
        })
    }

    /// `rules` is the commit whose reviewer is measured. Tools see only `commit` and its parent.
    pub fn request<'a>(
        &self,
        repo: &'a Repo,
        commit: &str,
        rules: Option<Oid>,
    ) -> Result<Request<'a>> {
        let mut range = repo.commit_range(commit)?;
        range.rules = rules;
        let author_messages = match range.head {
            Some(head) if !self.is_blind => {
                let message = repo.message(head)?;
                Some(format!("{}\n", secrets::mask(message.trim())))
            }
            _ => None,
        };

        let mut sources = self.sources.clone();
        let mut request = Request::new(repo, Trigger::Eval, range, &mut sources, &Silent)?;
        // The repository's criteria were written later, perhaps because of this very bug.
        request.settings.repository_criteria.clear();
        request.experiment = Experiment {
            without_tools: !self.has_tools,
            author_messages,
        };
        Ok(request)
    }

    /// The key of a stored result. It changes with whatever could change the review.
    pub fn key(&self, request: &Request) -> Result<Key> {
        let mut parts = self.settings_for_key(request);
        let mut digests = String::new();
        if let Ok(change) = request.change() {
            for file in change.reviewable() {
                digests.push_str(file.digest.as_str());
            }
            digests += &request.guidance()?.for_change(&change)?.digest();
        }
        parts.push(digests);

        for definition in review::definitions(request, None, &mut Vec::new())? {
            let wanted = definition.model.as_deref();
            let (model, _) = self.models.for_reviewer(&definition.name, wanted)?;
            parts.push(model.destination()?);
            parts.extend(definition.max_turns.map(|turns| turns.to_string()));
            let key = Reviewer { definition, model }.key(request, &[]);
            parts.push(key.as_str().to_owned());
        }
        parts.push(crate::inputs::agent::challenger()?.prompt);
        Ok(Key::new(parts))
    }

    /// The tuples' debug text is hashed, so regrouping them would orphan stored results.
    fn settings_for_key(&self, request: &Request) -> Vec<String> {
        let settings = &request.settings;
        let policy = (
            self.has_tools,
            self.is_blind,
            settings.no_challenge,
            settings.fail_on,
            settings.on_unsure,
            settings.secrets,
        );
        let setup = (
            &settings.models.challenge_model,
            settings.batch_tokens,
            &settings.commands.allowed,
            env!("CARGO_PKG_VERSION"),
        );
        let conversation = (
            &request.given_criteria,
            settings.max_turns(None),
            settings.models.context_tokens,
            settings.models.max_output_tokens,
        );
        let sandbox = (settings.commands.sandbox, &settings.commands.paths);
        vec![
            format!("{policy:?}"),
            format!("{setup:?}"),
            format!("{conversation:?}"),
            format!("{sandbox:?}"),
        ]
    }
}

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

    /// Fails only for a cause that is not the reviewer's: a bad key, a dead server, or the cap.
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
