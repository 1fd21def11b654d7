//! The detached process: it waits its turn, reviews once within the day's budget, and ends.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Mutex, Once};
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::config::{Settings, Sources};
use crate::domain::Usage;
use crate::error::{Context, Error, Result};
use crate::gate::Trigger;
use crate::git::{Oid, Range, Repo, SentRange, Snapshot};
use crate::model::{Meter, Models};
use crate::progress::{Event, Progress, Silent};
use crate::review::{self, Request};
use crate::state::{Ahead, Day, Queued, Store};
use crate::system::parallel::lock;

const POLL_EVERY: Duration = Duration::from_millis(25);
/// Git runs `post-rewrite` a moment before it clears a rebase away.
const REBASE_ENDS_WITHIN: Duration = Duration::from_secs(2);
const MOST_TRIES: u32 = 5;
pub const DEFAULT_DOLLARS: f64 = 5.0;
const DEFAULT_REVIEWS: f64 = 50.0;

#[derive(Serialize, Deserialize)]
pub struct Job {
    /// The settings that the hook was given as flags.
    pub flags: Value,
    pub task: Task,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Review what a push of the branch would send, unless a newer ticket is issued first.
    Ahead { branch: String, ticket: u64 },
    /// Review the pushes in the queue.
    Behind,
}

struct Worker<'a> {
    repo: &'a Repo,
    sources: &'a Sources,
    ahead: &'a Ahead,
}

/// Reads its job from standard input. A failure is kept for `status`.
pub fn work() -> Result<()> {
    // Without a terminal nothing can ask a question, and closing one does not end the review.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let job: Job = serde_json::from_reader(std::io::stdin().lock())
        .context("this command is for diff-review's own use")?;
    let repo = &Repo::open()?;
    exit_when_gone(repo.common_dir.join("HEAD"));

    let sources = &mut Sources::from_flags_and_environment(job.flags);
    let loaded = sources.add_user_file();
    let ahead = &Store::open(repo, sources.state_dir()).ahead();
    let _presence = ahead.presence()?;
    let worker = Worker {
        repo,
        sources,
        ahead,
    };
    let done = loaded.and_then(|()| match (job.task, sources.settings()?) {
        (Task::Ahead { branch, ticket }, settings) => {
            worker.ahead_of_push(&branch, ticket, &settings)
        }
        (Task::Behind, _) => worker.work_through_queue(),
    });
    done.or_else(|error| worker.note_outcome(Some(error)))
}

impl Worker<'_> {
    fn ahead_of_push(&self, branch: &str, ticket: u64, settings: &Settings) -> Result<()> {
        let Self { repo, ahead, .. } = *self;
        let is_wanted = || ahead.is_good(branch, ticket);
        wait_while(settings.ahead_delay, is_wanted);
        wait_while(REBASE_ENDS_WITHIN, || {
            is_wanted() && repo.is_mid_operation()
        });
        if !is_wanted() || repo.is_mid_operation() || is_over_budget(&ahead.today(), settings) {
            return Ok(());
        }
        match repo.upcoming_push(branch, &settings.hook_base(repo))? {
            Some(range) if !range.unpushed_commits(repo)?.is_empty() => {
                self.review_ahead(branch, range)
            }
            _ => Ok(()),
        }
    }

    fn review_ahead(&self, branch: &str, range: Range) -> Result<()> {
        let spending = Spending {
            ahead: self.ahead,
            is_priced: AtomicBool::new(false),
            used: Mutex::default(),
            count_review: Once::new(),
        };
        let (request, models) = self.request(range, &spending)?;
        let settings = &request.settings;
        // In each of these cases the push would not use the answer.
        if settings.skip_branches.is_match(branch) || settings.dry_run || settings.no_cache {
            return Ok(());
        }
        let upcoming = review::upcoming(&request, &models)?;
        spending
            .is_priced
            .store(upcoming.is_priced, Ordering::SeqCst);

        let meter = request.meter()?;
        let (running, ended) = mpsc::channel::<()>();

        let report = thread::scope(|scope| {
            scope.spawn(|| self.stop_when_useless(&request, &upcoming.paths, &meter, ended));
            let report = review::review_on(&request, &models, &meter);
            drop(running);
            report
        });
        self.note_outcome(report.error)
    }

    /// Ends the process. Each finished turn, batch and challenge is already stored.
    fn stop_when_useless(
        &self,
        request: &Request,
        sent: &[String],
        meter: &Meter,
        ended: Receiver<()>,
    ) {
        let branch = request.branch_name();
        let mut seen = request.range.head;
        while ended.recv_timeout(4 * POLL_EVERY) == Err(RecvTimeoutError::Timeout) {
            let tip = self.repo.branch_tip(branch);
            if tip == seen {
                continue;
            }
            seen = tip;
            if !self
                .is_still_useful(&request.range, sent, tip)
                .unwrap_or(true)
            {
                review::record_stopped(request, meter);
                std::process::exit(0);
            }
        }
    }

    /// Whether the branch is still there, and most of the files that are being read are unchanged in it.
    fn is_still_useful(&self, range: &Range, sent: &[String], tip: Option<Oid>) -> Result<bool> {
        let reviewed = range.new_side(self.repo);
        let now = Snapshot::of_commit(self.repo, tip)?;
        let mut unchanged = 0;
        for path in sent {
            unchanged += usize::from(reviewed.entry(path)? == now.entry(path)?);
        }
        Ok(tip.is_some() && (sent.is_empty() || 2 * unchanged > sent.len()))
    }

    /// The commits have been pushed, so no later review would cover them. A failure is tried again.
    fn work_through_queue(&self) -> Result<()> {
        let _lock = self.ahead.lock_queue()?;
        let mut failure = None;
        for (path, mut queued) in self.ahead.queue() {
            queued.tries += 1;
            self.ahead.requeue(&path, Some(&queued))?;
            match self.behind_push(&queued) {
                Ok(()) => self.ahead.requeue(&path, None)?,
                Err(error) if queued.tries < MOST_TRIES => failure = Some(error),
                Err(error) => {
                    self.ahead.requeue(&path, None)?;
                    failure = Some(error.during("gave up on a push, which stays unreviewed"));
                }
            }
        }
        self.note_outcome(failure)
    }

    fn behind_push(&self, queued: &Queued) -> Result<()> {
        let sent = SentRange::deserialize(&queued.range).context("cannot read the queue")?;
        let range = sent.open(self.repo)?;
        let (request, models) = self.request(range, &Silent)?;
        review::review(&request, &models).error.map_or(Ok(()), Err)
    }

    fn request<'r>(
        &'r self,
        range: Range,
        progress: &'r dyn Progress,
    ) -> Result<(Request<'r>, Models)> {
        let mut sources = self.sources.clone();
        let request = Request::new(self.repo, Trigger::Ahead, range, &mut sources, progress)?;
        let mut model_settings = request.settings.models.clone();
        model_settings.allow_download = false;
        Ok((request, Models::new(&model_settings)))
    }

    fn note_outcome(&self, error: Option<Error>) -> Result<()> {
        let failure = error.map(|error| error.to_string());
        self.ahead.update_today(|day| day.failure = failure)
    }
}

/// `ahead_budget` counts dollars, and reviews where the price is unknown.
pub fn is_over_budget(day: &Day, settings: &Settings) -> bool {
    let budget = settings.ahead_budget;
    day.spent_usd >= budget.unwrap_or(DEFAULT_DOLLARS)
        || day.unpriced_reviews as f64 >= budget.unwrap_or(DEFAULT_REVIEWS)
}

/// Books a review against the day's budget as it goes, so that one that is killed has counted too.
struct Spending<'a> {
    ahead: &'a Ahead,
    /// Set once the models are known.
    is_priced: AtomicBool,
    used: Mutex<Usage>,
    count_review: Once,
}

impl Progress for Spending<'_> {
    fn report(&self, event: Event) {
        match event {
            Event::Used(total) => {
                let before = std::mem::replace(&mut *lock(&self.used), total);
                if let (Some(before), Some(now)) = (before.cost_usd, total.cost_usd) {
                    _ = self.ahead.update_today(|day| day.spent_usd += now - before);
                }
            }
            // A review counts from its first request, which may be billed even if it is never answered.
            Event::Planned(1..) => self.count_review.call_once(|| {
                _ = self.ahead.update_today(|day| {
                    day.reviews += 1;
                    day.unpriced_reviews += u64::from(!self.is_priced.load(Ordering::SeqCst));
                });
            }),
            _ => {}
        }
    }
}

/// Storing a result in a repository that has been deleted would make its folders again.
fn exit_when_gone(file: PathBuf) {
    thread::spawn(move || {
        wait_while(Duration::MAX, || file.exists());
        std::process::exit(0);
    });
}

fn wait_while(longest: Duration, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while started.elapsed() < longest && condition() {
        thread::sleep(POLL_EVERY.min(longest));
    }
}
