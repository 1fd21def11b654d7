//! The detached process: it waits its turn, reviews once, and ends.

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::budget::is_over_budget;
use super::job::{Job, Task};
use super::tracker::Tracker;
use crate::config::{Settings, Sources};
use crate::error::{Context, Error, Result};
use crate::gate::Trigger;
use crate::git::{Oid, Range, Repo, SentRange, Snapshot};
use crate::model::{Meter, Models};
use crate::progress::{Progress, Silent};
use crate::review::{self, Request};
use crate::state::{Ahead, Queued, Store};

const POLL_EVERY: Duration = Duration::from_millis(25);
/// Git runs `post-rewrite` a moment before it clears a rebase away.
const REBASE_ENDS_WITHIN: Duration = Duration::from_secs(2);
const MOST_TRIES: u32 = 5;

struct Worker<'a> {
    repo: &'a Repo,
    sources: &'a Sources,
    settings: Settings,
}

/// Reads its job from standard input. A failure is kept for `status`.
pub fn work() -> Result<()> {
    // Without a terminal nothing can ask a question, and closing one does not end the review.
    #[cfg(unix)]
    let _ = rustix::process::setsid();
    let job: Job = serde_json::from_reader(std::io::stdin().lock())
        .context("this command is for diff-review's own use")?;
    let repo = Repo::open()?;
    end_with(repo.common_dir.join("HEAD"));
    let mut sources = Sources::from_flags_and_environment(job.flags);
    let loaded = sources.add_user_file();
    let ahead = Store::open(&repo, sources.state_dir()).ahead();
    let _presence = ahead.presence()?;
    let done = loaded.and_then(|()| {
        let worker = Worker {
            repo: &repo,
            sources: &sources,
            settings: sources.settings()?,
        };
        match job.task {
            Task::Ahead { branch, ticket } => worker.ahead_of_push(&branch, ticket),
            Task::Behind => worker.work_through_queue(),
        }
    });
    match done {
        Ok(()) => Ok(()),
        Err(error) => ahead.update_today(|day| day.failure = Some(error.to_string())),
    }
}

impl Worker<'_> {
    fn files(&self) -> Ahead {
        Store::open(self.repo, self.settings.state_dir.clone()).ahead()
    }

    fn upcoming_push(&self, branch: &str) -> Result<Option<Range>> {
        self.repo
            .upcoming_push(branch, &self.settings.hook_base(self.repo))
    }

    fn ahead_of_push(&self, branch: &str, ticket: u64) -> Result<()> {
        let files = self.files();
        let is_wanted = || files.is_good(branch, ticket);
        wait_while(self.settings.ahead_delay, is_wanted);
        wait_while(REBASE_ENDS_WITHIN, || {
            is_wanted() && self.repo.is_mid_operation()
        });
        if !is_wanted()
            || self.repo.is_mid_operation()
            || is_over_budget(&files.today(), &self.settings)
        {
            return Ok(());
        }
        let Some(range) = self.upcoming_push(branch)? else {
            return Ok(());
        };
        if range.unpushed_commits(self.repo)?.is_empty() {
            return Ok(());
        }
        let tracker = Tracker::new(self.files());
        let (request, models) = self.request(range, &tracker)?;
        let settings = &request.settings;
        // In each of these cases the push would not use the answer.
        if settings.skip_branches.is_match(branch) || settings.dry_run || settings.no_cache {
            return Ok(());
        }
        let upcoming = review::upcoming(&request, &models)?;
        tracker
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

    /// The commits have been pushed, so no later review would cover them. A failure is tried again.
    fn work_through_queue(&self) -> Result<()> {
        let files = self.files();
        let _lock = files.lock_queue()?;
        let mut failure = None;
        for (path, mut queued) in files.queue() {
            queued.tries += 1;
            files.requeue(&path, Some(&queued))?;
            match self.behind_push(&queued) {
                Ok(()) => files.requeue(&path, None)?,
                Err(error) if queued.tries < MOST_TRIES => failure = Some(error),
                Err(error) => {
                    files.requeue(&path, None)?;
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
            if !self.is_still_useful(request, sent, tip).unwrap_or(true) {
                review::record_stopped(request, meter);
                std::process::exit(0);
            }
        }
    }

    /// Whether the branch is still there, and most of the files that are being read are unchanged in it.
    fn is_still_useful(
        &self,
        request: &Request,
        sent: &[String],
        tip: Option<Oid>,
    ) -> Result<bool> {
        let reviewed = request.range.new_side(self.repo);
        let now = Snapshot::of_commit(self.repo, tip)?;
        let mut unchanged = 0;
        for path in sent {
            unchanged += usize::from(reviewed.entry(path)? == now.entry(path)?);
        }
        Ok(tip.is_some() && (sent.is_empty() || 2 * unchanged > sent.len()))
    }

    fn note_outcome(&self, error: Option<Error>) -> Result<()> {
        let failure = error.map(|error| error.to_string());
        self.files().update_today(|day| day.failure = failure)
    }
}

/// Storing a result in a repository that has been deleted would make its folders again.
fn end_with(file: PathBuf) {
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
