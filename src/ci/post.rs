//! One CI job: read the state and the commands from the comments, review, and write the result back.

use std::collections::BTreeSet;

use super::commands::{Rules, put_off};
use super::gitea::Gitea;
use super::github::GitHub;
use super::gitlab::{self, GitLab};
use super::interface::{Comment, Forge};
use super::job::{Ci, Host};
use super::ledger::{CommentState, SUMMARY_MARKER, Seal};
use super::threads::Threads;
use crate::config::Sources;
use crate::domain::{ChangeMark, Finding, Verdict};
use crate::error::{Error, Result};
use crate::gate::CaseState;
use crate::git::Repo;
use crate::model::Models;
use crate::output::{self, Audience};
use crate::progress::Progress;
use crate::review::grounding::Grounder;
use crate::review::{self, Report, Request};
use crate::state::{LockedBranch, Store};
use crate::system::environment::env_text;
use crate::tools::Workspace;

const NO_REQUEST_YET: &str = "this branch has no open merge request, so nothing was posted \
    and no description was read; retry the job once it has one";

struct Posting<'a> {
    store: Store<'a>,
    own_name: String,
    rules: Rules<'a>,
    seal: Seal<'a>,
}

/// An error means that the comments could not be read, so nothing is known about earlier rounds.
pub fn post(repo: &Repo, sources: &mut Sources, progress: &dyn Progress) -> Result<Report> {
    let mut ci = Ci::detect()?.unwrap_or_default();
    if ci.is_merge_queue {
        progress.report(crate::progress::Event::Note(
            "each pull request in a merge queue has passed already",
        ));
        return Ok(Report {
            verdict: Verdict::NothingToReview,
            ..Report::default()
        });
    }
    let (None, Some(branch)) = (ci.number, ci.branch.clone()) else {
        return post_on_request(ci, repo, sources, progress);
    };
    let settings = sources.settings()?;
    let default_branch = env_text("CI_DEFAULT_BRANCH").unwrap_or_default();
    let open = gitlab::requests_from(&branch, &settings)?;
    let into_default = open.iter().find(|it| it.target_branch == default_branch);
    let Some(chosen) = into_default.or(open.first()) else {
        // Opening a merge request starts no branch pipeline, so this job's result will gate it.
        if !default_branch.is_empty() && branch != default_branch {
            ci.aim_at(&default_branch);
        }
        let mut job = ci.request(repo, sources, progress)?;
        job.warnings.push(NO_REQUEST_YET.into());
        return Ok(review::review(&job, &Models::new(&settings.models)));
    };
    ci.number = Some(chosen.number);
    ci.aim_at(&chosen.target_branch);
    let mut report = post_on_request(ci, repo, sources, progress)?;
    if open.len() > 1 {
        report.warnings.push(format!(
            "this branch has several open merge requests; only !{} was reviewed",
            chosen.number
        ));
    }
    Ok(report)
}

fn post_on_request(
    mut ci: Ci,
    repo: &Repo,
    sources: &mut Sources,
    progress: &dyn Progress,
) -> Result<Report> {
    let settings = sources.settings()?;
    let (number, name) = ci.number.zip(ci.state_name()).ok_or_else(|| {
        Error::new("this is not the CI job of a pull or merge request")
            .hint("Elsewhere, run `diff-review` with no subcommand.")
    })?;
    let forge: Box<dyn Forge> = match ci.host {
        Host::GitHub => Box::new(GitHub::new(number, &settings)?),
        Host::GitLab => Box::new(GitLab::new(number, &settings)?),
        Host::Gitea => Box::new(Gitea::new(number, &settings)?),
    };
    // A repeated job has its first run's event, whose base and description may have changed since.
    let request = forge.request()?;
    let head = ci.head.get_or_insert_with(|| request.head.clone()).clone();
    let is_stale = !request.head.is_empty() && head != request.head;
    ci.base = Some(request.base)
        .filter(|base| !base.is_empty() && !is_stale)
        .or(ci.base);
    ci.target_branch = request.base_branch.or(ci.target_branch);
    (ci.description, ci.is_from_fork) = (Some(request.description), request.is_from_fork);

    let scratch = crate::system::files::scratch_folder()?;
    let state_dir = settings
        .state_dir
        .clone()
        .filter(|_| !is_stale)
        .unwrap_or_else(|| scratch.path().to_owned());
    let mut job = ci.request(repo, sources, progress);
    if let Ok(job) = &mut job {
        job.settings.state_dir = Some(state_dir.clone());
    }
    let allows_self_sign_off = match &job {
        Ok(job) => job.settings.allow_self_signoff,
        Err(_) => sources.allows_self_sign_off()?,
    };
    let posting = Posting {
        store: Store::open(repo, Some(state_dir)),
        own_name: settings
            .forge_account
            .clone()
            .map_or_else(|| forge.own_name(), Ok)?,
        rules: Rules {
            forge: &*forge,
            author: &request.author,
            head: &head,
            allows_self_sign_off,
        },
        seal: Seal {
            secret: settings.state_secret.as_deref(),
            request: &name,
        },
    };
    let (ledger, is_damaged, refusals) = posting.load()?;
    let bare_mark = ChangeMark::of_head(&head);
    let mut report = match (&job, ledger.branch.history().sign_off_for(&bare_mark)) {
        _ if is_damaged => Report::failure(damaged()),
        (Ok(job), _) => review::review(job, &Models::new(&settings.models)),
        (Err(_), Some(decision)) => Report {
            verdict: Verdict::SignedOff,
            sign_off: Some(decision.clone()),
            ..Report::default()
        },
        (Err(error), None) => Report::failure(error.clone()),
    };
    report.head.get_or_insert_with(|| head.clone());
    report.warnings.extend(refusals);
    if is_stale {
        report
            .warnings
            .push("a newer commit has been pushed, so this result was not posted".into());
        return Ok(report);
    }
    let job = job.as_ref().ok();
    let code = job.and_then(|job| code_of(job).ok());
    let shown = job.and_then(|job| job.mark().ok()).unwrap_or(bare_mark);
    let fixed = match posting.publish(ledger, shown, code.as_ref(), &mut report) {
        Ok(fixed) => fixed,
        Err(error) => {
            report.warnings.push(format!(
                "nothing was posted, and rounds are not kept in a comment: {error}"
            ));
            return Ok(report);
        }
    };
    if let Some(code) = code {
        let threads = Threads {
            forge: &*forge,
            own_name: &posting.own_name,
            head: &head,
        };
        let warnings = threads.update(present_findings(&report), &fixed, &code.workspace.change);
        report.warnings.extend(warnings);
    }
    Ok(report)
}

fn code_of<'a>(job: &Request<'a>) -> Result<Grounder<'a>> {
    Workspace::new(job.repo, &job.range, job.change()?).map(Grounder::new)
}

/// A hand-off's findings are those of an earlier commit once the branch has changed.
fn present_findings(report: &Report) -> &[Finding] {
    if report.changed_since_hand_off {
        return &[];
    }
    &report.findings
}

/// Whether the report is of the request's own change, and no part of its review failed.
fn is_complete(report: &Report, history: &CaseState, change: &ChangeMark) -> bool {
    let last = history.last.as_ref();
    report.round > 0
        && report.error.is_none()
        && last.is_some_and(|last| last.is_complete && last.change.is_same_change(change))
}

fn damaged() -> Error {
    Error::new("the state in the summary comment was damaged or edited, or `state_secret` has changed, so earlier rounds are lost")
        .hint("Run the job again to go on without them.")
}

impl Posting<'_> {
    fn hold(&self) -> Result<LockedBranch> {
        self.store.branches().lock(Some(self.seal.request), None)
    }

    /// Anyone can write the marker, so it counts only from our own account.
    fn summary<'c>(&self, comments: &'c [Comment]) -> Option<&'c Comment> {
        comments.iter().find(|comment| {
            comment.author.name == self.own_name && comment.body.starts_with(SUMMARY_MARKER)
        })
    }

    /// Puts the state, with any new commands carried out, where the review will find it.
    /// Also says whether it was damaged, and which commands were refused.
    fn load(&self) -> Result<(CommentState, bool, Vec<String>)> {
        let comments = self.rules.forge.comments()?;
        let stored = self
            .summary(&comments)
            .map(|comment| CommentState::read(&comment.body, &self.seal))
            .transpose()?;
        let is_damaged = matches!(stored, Some(None));
        let (mut ledger, mut held) = (stored.flatten().unwrap_or_default(), self.hold()?);
        if held.branch.jobs >= ledger.branch.jobs {
            ledger.branch = held.branch.clone();
        }
        if is_damaged {
            ledger.branch.state.damage = Some("an earlier version of the summary comment".into());
        }
        ledger.branch.jobs = ledger.branch.jobs.saturating_add(1);
        let refusals = self.rules.apply(&comments, &mut ledger);
        held.branch = ledger.branch.clone();
        held.save()?;
        self.store.results(true).import(&ledger.results)?;
        Ok((ledger, is_damaged, refusals))
    }

    /// Writes the summary. Returns the ids of the findings whose threads this job may close.
    fn publish(
        &self,
        mut ledger: CommentState,
        shown: ChangeMark,
        code: Option<&Grounder>,
        report: &mut Report,
    ) -> Result<BTreeSet<String>> {
        ledger.branch = self.hold()?.branch.clone();
        // A command written during the review is about what the comment showed before it.
        let comments = self.rules.forge.comments()?;
        put_off(&comments, &mut ledger);
        let mut fixed = BTreeSet::new();
        if let Some(code) = code {
            let can_close = is_complete(report, &ledger.branch.history(), &shown);
            if can_close {
                ledger.fixes.note_fixed(report, code);
            }
            ledger.fixes.note_open(present_findings(report), code);
            if can_close {
                fixed = ledger.fixes.fixed.clone();
            }
        }
        ledger.shown = Some(shown);
        if !report.cache_keys.is_empty() {
            ledger.results = self.store.results(true).export(&report.cache_keys);
        }
        let ending = output::comment_ending(report, &ledger.branch.history().decisions);
        let body = ledger.into_comment(
            &output::markdown(report, Audience::Forge),
            &ending,
            &self.seal,
        )?;
        let writer = self
            .rules
            .forge
            .write_summary(self.summary(&comments).map(|comment| comment.id), &body)?;
        let stranger = writer.filter(|name| *name != self.own_name);
        report.warnings.extend(stranger.map(|name| {
            format!("the next job will not trust this comment; set `forge_account` to {name}")
        }));
        Ok(fixed)
    }
}
