//! What all the requests of one review share: the deadline, the bill and the trace.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::prices::{Price, Tokens, tokens_in};
use crate::domain::{Share, Usage};
use crate::error::{Context, Error, Kind, Result};
use crate::progress::{Event, Progress};
use crate::system::parallel::lock;

pub const RAISE_THE_CAP: &str = "Finished parts are kept: run again with a higher --max-cost.";

/// A reviewer's name and a model's.
type Account = (String, String);

/// A clone shares the clock, the bill and the trace.
#[derive(Clone)]
pub struct Meter<'a> {
    pub progress: &'a dyn Progress,
    timeout: Duration,
    /// How long anyone will wait for the review. The default `stall_timeout` follows from it.
    pub(super) awaited_for: Duration,
    started: Arc<Mutex<Instant>>,
    max_cost: Option<f64>,
    admits_unpriced: bool,
    account: Account,
    accounts: Arc<Mutex<BTreeMap<Account, Usage>>>,
    trace: Option<Arc<Mutex<File>>>,
}

impl<'a> Meter<'a> {
    pub fn new(progress: &'a dyn Progress, timeout: Duration, max_cost: Option<f64>) -> Self {
        Self {
            progress,
            timeout,
            awaited_for: timeout,
            started: Arc::new(Mutex::new(Instant::now())),
            max_cost,
            admits_unpriced: false,
            account: Account::default(),
            accounts: Arc::default(),
            trace: None,
        }
    }

    /// Appends, so that the refs of one push share a file.
    pub fn tracing_to(mut self, path: Option<&Path>) -> Result<Self> {
        if let Some(path) = path {
            let mut options = File::options();
            #[cfg(unix)]
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
            let file = options.create(true).append(true).open(path);
            let file = file.context(format_args!("cannot write the trace {}", path.display()))?;
            self.trace = Some(Arc::new(Mutex::new(file)));
        }
        Ok(self)
    }

    /// Whether a model whose price is unknown may be asked in spite of the cap.
    pub fn admitting_unpriced(mut self, admits: bool) -> Self {
        self.admits_unpriced = admits;
        self
    }

    pub fn usage(&self) -> Usage {
        total(&lock(&self.accounts))
    }

    /// The same meter, booking what is used to this reviewer and model.
    pub fn booking_to(&self, reviewer: &str, model: &str) -> Self {
        Self {
            account: (reviewer.to_owned(), model.to_owned()),
            ..self.clone()
        }
    }

    /// What each reviewer has used of each model.
    pub fn shares(&self) -> Vec<Share> {
        let accounts = lock(&self.accounts).clone().into_iter();
        let shares = accounts.map(|((reviewer, model), usage)| Share {
            reviewer,
            model,
            usage,
        });
        shares.collect()
    }

    /// How long anyone will wait for this review, if that is less than its timeout.
    pub fn awaited(mut self, time: Duration) -> Self {
        self.awaited_for = time;
        self
    }

    pub fn time_left(&self) -> Result<Duration> {
        let left = self.timeout.saturating_sub(lock(&self.started).elapsed());
        if left.is_zero() {
            return Err(self.timed_out());
        }
        Ok(left)
    }

    /// Whether work that takes `duration` would end within `share` of the timeout.
    pub fn has_time_for(&self, duration: Duration, share: f64) -> bool {
        lock(&self.started).elapsed() + duration < self.timeout.mul_f64(share)
    }

    pub fn timed_out(&self) -> Error {
        let seconds = self.timeout.as_secs_f64().ceil();
        let hint =
            "Finished parts are kept: run `diff-review` again, with a longer --timeout if need be.";
        let error = Error::new(format!("the review timed out after {seconds} s"));
        error.hint(hint).kind(Kind::TimedOut)
    }

    /// Refuses a request whose new input would already pass the cap.
    pub(super) fn admit(&self, price: Option<Price>, new_bytes: usize) -> Result<()> {
        let Some(cap) = self.max_cost else {
            return Ok(());
        };
        if price.is_none() && self.admits_unpriced {
            return Ok(());
        }
        let price = price.ok_or_else(|| {
            Error::new("`max_cost` cannot be kept, because this model's price is unknown")
                .hint("Add the model to `prices` in the user file.")
                .kind(Kind::Final)
        })?;
        let spent = self.usage().cost_usd.unwrap_or(0.0);
        if spent + price.of_input(tokens_in(new_bytes)) <= cap {
            return Ok(());
        }
        Err(over_budget(cap, spent))
    }

    /// The dollars left under the cap, for a program that enforces the cap itself.
    pub(super) fn budget_left(&self) -> Result<Option<f64>> {
        let Some(cap) = self.max_cost else {
            return Ok(None);
        };
        let spent = self.usage().cost_usd.unwrap_or(0.0);
        if spent < cap {
            Ok(Some(cap - spent))
        } else {
            Err(over_budget(cap, spent))
        }
    }

    /// The refs of one push share one timeout.
    pub fn start_clock_at(&self, start: Instant) {
        *lock(&self.started) = start;
    }

    pub(super) fn count_request(&self) {
        let mut accounts = lock(&self.accounts);
        accounts.entry(self.account.clone()).or_default().requests += 1;
    }

    pub(super) fn charge(&self, tokens: Tokens, cost_usd: Option<f64>) {
        let mut accounts = lock(&self.accounts);
        let usage = accounts.entry(self.account.clone()).or_default();
        usage.add(Usage {
            requests: 0,
            input_tokens: tokens.input,
            cached_input_tokens: tokens.cache_read,
            output_tokens: tokens.output,
            cost_usd,
        });
        self.progress.report(Event::Used(total(&accounts)));
    }

    pub(super) fn note(&self, note: &str) {
        self.progress.report(Event::Note(note));
    }

    /// Adds one line of JSON to the trace, if there is one.
    pub(super) fn trace(&self, exchange: impl FnOnce() -> Value) -> Result<()> {
        let Some(file) = &self.trace else {
            return Ok(());
        };
        let line = format!("{}\n", exchange());
        let written = lock(file).write_all(line.as_bytes());
        written.context("cannot write the trace")
    }
}

fn total(accounts: &BTreeMap<Account, Usage>) -> Usage {
    let mut total = Usage::default();
    for usage in accounts.values() {
        total.add(*usage);
    }
    total
}

fn over_budget(cap: f64, spent: f64) -> Error {
    let message =
        format!("the next request would pass the cost cap of ${cap}, with ${spent:.4} spent");
    Error::new(message)
        .hint(RAISE_THE_CAP)
        .kind(Kind::OverBudget)
}
