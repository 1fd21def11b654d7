//! What the installed hooks run. A push reviews each pushed commit, never `HEAD` or the working tree.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::ValueEnum;

use super::console::{Console, FAILED};
use super::review::review_or_offer_reset;
use super::review_flags::ReviewFlags;
use crate::config::{Format, Origin, Sources};
use crate::domain::Verdict;
use crate::error::{Context, Error, Kind, Result};
use crate::gate::Trigger;
use crate::git::{Oid, Push, PushedRef, Range, Remote, Repo, SentRange};
use crate::hook::{self, ahead};
use crate::model::Models;
use crate::output::{self, Audience};
use crate::review::{self, Report, Request};
use crate::state::Store;
use crate::system::environment::env_text;
use crate::text::digest;

/// A confirmed blocker outranks a failure elsewhere.
const WORST_CODES_FIRST: [u8; 3] = [3, 1, FAILED];

const PUSH_ANYWAY: &str = "To push anyway, with no review: DIFF_REVIEW_SKIP=1 git push";

/// Git holds the connection open during the hook, and hosts drop an idle one soon after this.
const LIFE_OF_SSH_CONNECTION: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct PushArguments {
    /// The remote's name
    remote: Option<String>,
    /// The remote's address
    url: Option<String>,
    /// Run this hook first, with the same arguments and input
    #[arg(long, value_name = "FILE")]
    chain: Option<PathBuf>,
    #[command(flatten)]
    pub review: ReviewFlags,
}

impl PushArguments {
    /// pre-commit and prek name the remote in variables.
    fn target(&self) -> Remote {
        let name = self.remote.clone().or(env_text("PRE_COMMIT_REMOTE_NAME"));
        let name = name.unwrap_or_else(|| "origin".to_owned());
        let url = self.url.clone().or(env_text("PRE_COMMIT_REMOTE_URL"));
        let url = url.unwrap_or_else(|| name.clone());
        Remote { name, url }
    }
}

pub fn pre_push(
    console: &Console,
    sources: &Sources,
    loaded: Result<()>,
    arguments: &PushArguments,
) -> Result<u8> {
    let input = read_input()?;
    if let Some(earlier) = &arguments.chain {
        let from_git: Vec<_> = arguments.remote.iter().chain(&arguments.url).collect();
        if let Some(code) = hook::run_earlier_hook(earlier, &from_git, &input)? {
            return Ok(code);
        }
    }
    let input = String::from_utf8_lossy(&input);
    if is_skip_asked_for() {
        console.note("skipped, because DIFF_REVIEW_SKIP is set; this push was not reviewed");
        if let Ok(repo) = Repo::open() {
            let branch = repo.current_branch();
            note_skip(
                console,
                &repo,
                sources,
                branch.as_deref(),
                "DIFF_REVIEW_SKIP",
            );
        }
        return Ok(0);
    }
    review_push(console, sources, loaded, &arguments.target(), &input)
        .or_else(|error| failed(console, sources, error))
}

fn failed(console: &Console, sources: &Sources, error: Error) -> Result<u8> {
    let code = super::review::failed(console, sources, error)?;
    Ok(if sources.only_advises() { 0 } else { code })
}

/// Nothing may stop a push that is to be skipped, so a failure is only a warning.
fn note_skip(console: &Console, repo: &Repo, sources: &Sources, branch: Option<&str>, why: &str) {
    if let Err(error) = review::record_skip(repo, sources.state_dir(), branch, why) {
        console.warn(&format!("the skip was not recorded: {}", error.message));
    }
}

fn read_input() -> Result<Vec<u8>> {
    let mut input = Vec::new();
    if !std::io::stdin().is_terminal() {
        std::io::stdin()
            .read_to_end(&mut input)
            .context("cannot read the pushed refs")?;
    }
    Ok(input)
}

fn is_skip_asked_for() -> bool {
    let Some(value) = env_text("DIFF_REVIEW_SKIP") else {
        return false;
    };
    !matches!(value.to_lowercase().as_str(), "0" | "false" | "no" | "off")
}

fn review_push(
    console: &Console,
    sources: &Sources,
    loaded: Result<()>,
    remote: &Remote,
    input: &str,
) -> Result<u8> {
    let repo = Repo::open()?;
    let settings = sources.usable_settings()?;
    let refs = hook::pushed_refs(&repo, input)?;
    let updates = repo.updates(&refs);
    let mut reviews = Reviews {
        console,
        sources,
        loaded,
        repo: &repo,
        models: &Models::new(&settings.models),
        reviewed: Vec::new(),
        codes: Vec::new(),
        started: Instant::now(),
        id: digest::random()?,
        is_over_ssh: remote.is_over_ssh(),
        deferred: Vec::new(),
    };
    // A deletion must not fail for want of a base.
    if !updates.is_empty() {
        let push = Push::read(&repo, remote, &updates)?;
        let base = settings.hook_base(&repo);
        for update @ (pushed, head) in push.in_review_order(updates)? {
            let is_covered = pushed.is_tag()
                && (push.is_published(head) || reviews.is_under_a_reviewed_ref(head));
            let added = push
                .range(update, &base)
                .and_then(|range| reviews.add(pushed, range, is_covered));
            if let Err(error) = added {
                reviews.codes.push(failed(console, sources, error)?);
            }
        }
    }
    reviews.finish()
}

/// The reviews of one push.
struct Reviews<'a> {
    console: &'a Console,
    sources: &'a Sources,
    /// Whether the user's settings could be read.
    loaded: Result<()>,
    repo: &'a Repo,
    models: &'a Models,
    /// The commit of each ref that has had a review.
    reviewed: Vec<Oid>,
    codes: Vec<u8>,
    /// The timeout covers all the refs.
    started: Instant,
    id: String,
    is_over_ssh: bool,
    /// What is left to a background review.
    deferred: Vec<SentRange>,
}

impl Reviews<'_> {
    fn is_under_a_reviewed_ref(&self, commit: Oid) -> bool {
        let mut heads = self.reviewed.iter();
        heads.any(|head| *head != commit && self.repo.is_ancestor(commit, *head))
    }

    /// A tag that `is_covered` needs no review of its own.
    fn add(&mut self, pushed: &PushedRef, range: Range, is_covered: bool) -> Result<()> {
        // Each ref has the repository settings of its own base.
        let mut sources = self.sources.clone();
        let requested = self.loaded.clone().and_then(|()| {
            Request::new(
                self.repo,
                Trigger::Push,
                range.clone(),
                &mut sources,
                self.console,
            )
        });
        let mut request = match requested {
            Ok(request) => request,
            Err(error) => {
                let settings = sources.usable_settings()?;
                let request =
                    Request::under(self.repo, Trigger::Push, range, settings, self.console);
                return self.show(&request, &review::after_failure(&request, error));
            }
        };
        // A file's timeout is meant for every kind of run. A flag or a variable is meant for this one.
        if self.is_over_ssh && sources.origin("timeout") >= Some(Origin::Repository) {
            request.settings.timeout = Some(request.timeout().min(LIFE_OF_SSH_CONNECTION));
        }
        request.started = self.started;
        request.push_id = Some(self.id.clone());
        if let Some(branch) = pushed.remote_branch()
            && request.settings.skip_branches.is_match(branch)
        {
            self.console.note(&format!(
                "skipped {branch}, because it matches `skip_branches`; it was not reviewed"
            ));
            note_skip(
                self.console,
                self.repo,
                &sources,
                Some(branch),
                "skip_branches",
            );
            return Ok(());
        }
        if is_covered {
            return self.check_open_blockers(&request);
        }
        self.reviewed.extend(request.range.head);
        let code = self.review(&request)?;
        self.codes.push(code);
        Ok(())
    }

    fn show(&mut self, request: &Request, report: &Report) -> Result<()> {
        self.codes
            .push(report.verdict.exit_code(request.settings.on_error));
        self.console.show(report)
    }

    fn check_open_blockers(&mut self, request: &Request) -> Result<()> {
        let state = request.store().readable_state()?;
        if state.blockers.is_empty() && state.cleared.is_empty() {
            return Ok(());
        }
        let unneeded = Error::new("a tag needs no review of its own").kind(Kind::Deferred);
        let mut report = review::after_failure(request, unneeded);
        report.error.take_if(|error| error.kind == Kind::Deferred);
        let mut blockers = report.findings.iter().filter(|it| it.blocking);
        if blockers.any(|it| it.carried_from.is_some()) || report.verdict == Verdict::HandedOff {
            self.show(request, &report)?;
        }
        Ok(())
    }

    fn review(&mut self, request: &Request) -> Result<u8> {
        let console = self.console;
        if request.settings.dry_run {
            let preview = review::preview(request, self.models)?;
            console.print(&output::preview(&preview, console.presentation.format))?;
            console.note("a dry run reviews nothing, so the push is stopped");
            return Ok(FAILED);
        }
        // A background review that has not begun would only repeat this one.
        let ahead = request.store().ahead();
        if ahead.is_in_use() && request.range.own && !request.policy().defers {
            drop(ahead.new_ticket(request.branch_name()));
        }
        let report = review_or_offer_reset(console, request, self.models)?;
        console.show(&report)?;
        let code = report.verdict.exit_code(request.settings.on_error);
        // A diff that is too large has advice of its own. An agent would skip the review at once,
        // so only a person is told how.
        let is_too_large = report
            .error
            .as_ref()
            .is_some_and(|it| it.kind == Kind::DiffTooLarge);
        if code == FAILED && !is_too_large && console.audience() == Audience::Person {
            console.hint(PUSH_ANYWAY);
        }
        if request.policy().defers && report.blocking_count() == 0 {
            self.tell_of_pushed_blockers(request);
        }
        if report.is_deferred() {
            self.deferred.extend(SentRange::of(&request.range));
        }
        Ok(code)
    }

    /// What was found behind an earlier push stops no later one, but the author must hear of it.
    fn tell_of_pushed_blockers(&self, request: &Request) {
        let store = request.store();
        if let Ok(Some(line)) = ahead::waiting_blockers(self.repo, &store, request.branch_name()) {
            self.console.warn(&line);
        }
    }

    /// Returns the exit code of the push.
    fn finish(self) -> Result<u8> {
        let waiting = Store::open(self.repo, self.sources.state_dir()).ahead();
        let has_backlog = !waiting.has_workers() && !waiting.queue().is_empty();
        if has_backlog {
            self.console.warn(
                "the review of an earlier push failed and is tried again; see `diff-review status`",
            );
        }
        if (has_backlog || !self.deferred.is_empty())
            && let Err(error) = ahead::behind_push(self.repo, self.sources, self.deferred)
        {
            self.console.error(&error);
        }
        // A program that waits for a report gets one, even when no ref needed a review.
        let mut formats = self.console.presentation.formats();
        if self.codes.is_empty() && formats.any(|format| format != Format::Text) {
            self.console.show(&Report {
                verdict: Verdict::NothingToReview,
                ..Report::default()
            })?;
        }
        let mut worst_first = WORST_CODES_FIRST.into_iter();
        let worst = worst_first.find(|code| self.codes.contains(code));
        Ok(worst.unwrap_or(0))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CommitHook {
    #[value(name = "post-commit")]
    Commit,
    #[value(name = "post-rewrite")]
    Rewrite,
    #[value(name = "post-merge")]
    Merge,
}

/// A commit is no place for our errors. The worker meets most of them again, and tells `status`.
pub fn after_commit(console: &Console, sources: &Sources, hook: CommitHook) -> u8 {
    drop(start_background_review(console, sources, hook));
    0
}

fn start_background_review(console: &Console, sources: &Sources, hook: CommitHook) -> Result<()> {
    let repo = Repo::open()?;
    // Each step of a rebase is a commit, and `post-rewrite` follows the last.
    let is_step = hook != CommitHook::Rewrite && repo.is_mid_operation();
    let Some(branch) = repo.branch_at_work() else {
        return Ok(());
    };
    if is_step || is_skip_asked_for() {
        return Ok(());
    }
    // An amend runs two hooks, and one line is enough.
    if hook != CommitHook::Rewrite {
        let store = Store::open(&repo, sources.state_dir());
        if let Ok(Some(line)) = ahead::waiting_blockers(&repo, &store, &branch) {
            console.note(&line);
        }
    }
    ahead::after_commit(&repo, sources, branch)
}

/// Claude Code's hook. Input that cannot be read is not ours to judge, and must not stop every command.
pub fn guard_push(console: &Console) -> Result<u8> {
    let event = serde_json::from_reader(std::io::stdin().lock()).unwrap_or_default();
    if let Some(denial) = hook::claude_guard::answer(&event) {
        console.print(&format!("{denial}\n"))?;
    }
    Ok(0)
}
