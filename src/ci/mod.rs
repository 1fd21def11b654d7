//! One CI job on GitHub, GitLab, Gitea or Forgejo: read the state and people's commands from the
//! pull request's comments, review, and write the result back.

mod commands;
mod forge;
mod github;
mod gitlab;
mod job;
mod summary;
mod threads;

use commands::Commands;
use forge::{Comment, Forge};
use github::GitHub;
use gitlab::GitLab;
pub use job::Ci;
use job::Host;
use summary::{CommentState, SUMMARY_MARKER, Seal};
use threads::Threads;

use crate::config::Sources;
use crate::domain::{ChangeMark, Verdict};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::model::Models;
use crate::output::{self, Audience};
use crate::progress::{Event, Progress};
use crate::review::grounding::Grounder;
use crate::review::{self, Report, Request};
use crate::state::{LockedBranch, Store};
use crate::system::environment::env_text;
use crate::system::files;
use crate::tools::Workspace;

const NO_REQUEST_YET: &str = "this branch has no open merge request, so nothing was posted \
    and no description was read; retry the job once it has one";
const DAMAGED: &str = "the state in the summary comment was damaged or edited, \
    or `state_secret` has changed, so earlier rounds are lost";

/// An error means that the comments could not be read, so nothing is known about earlier rounds.
pub fn post(repo: &Repo, sources: &mut Sources, progress: &dyn Progress) -> Result<Report> {
    let mut ci = Ci::detect()?.unwrap_or_default();
    if ci.is_merge_queue {
        let note = "each pull request in a merge queue has passed already";
        progress.report(Event::Note(note));
        return Ok(Report {
            verdict: Verdict::NothingToReview,
            ..Report::default()
        });
    }
    let (None, Some(branch)) = (ci.number, ci.branch.clone()) else {
        return post_on_request(ci, repo, sources, progress);
    };

    // A GitLab branch pipeline has to look for its merge request.
    let settings = sources.settings()?;
    let default_branch = env_text("CI_DEFAULT_BRANCH").unwrap_or_default();
    let open = gitlab::requests_from(&branch, &settings)?;
    let into_default = open.iter().find(|it| it.target_branch == default_branch);
    let Some(chosen) = into_default.or(open.first()) else {
        // Opening a merge request starts no branch pipeline, so this job's result will gate it.
        if !default_branch.is_empty() && branch != default_branch {
            ci.aim_at(&default_branch);
        }
        let mut request = ci.request(repo, sources, progress)?;
        request.warnings.push(NO_REQUEST_YET.into());
        return Ok(review::review(&request, &Models::new(&settings.models)));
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
    let forge: &dyn Forge = match ci.host {
        Host::GitLab => &GitLab::new(number, &settings)?,
        host => &GitHub::new(number, host == Host::Gitea, &settings)?,
    };

    // A repeated job has its first run's event, whose base and description may have changed since.
    let pull = forge.request()?;
    let head = ci.head.get_or_insert_with(|| pull.head.clone()).clone();
    let is_stale = !pull.head.is_empty() && head != pull.head;
    if !pull.base.is_empty() && !is_stale {
        ci.base = Some(pull.base);
    }
    ci.target_branch = pull.base_branch.or(ci.target_branch);
    ci.description = Some(pull.description);
    ci.is_description_cut = false;
    ci.is_from_fork = pull.is_from_fork;

    // The job of an outdated commit must leave no state behind.
    let scratch = files::scratch_folder()?;
    let state_dir = settings.state_dir.clone().filter(|_| !is_stale);
    let state_dir = state_dir.or(Some(scratch.path().to_owned()));
    let mut request = ci.request(repo, sources, progress);
    if let Ok(request) = &mut request {
        request.settings.state_dir = state_dir.clone();
    }
    let posting = Posting {
        forge,
        head: &head,
        store: Store::open(repo, state_dir),
        own_name: settings
            .forge_account
            .map_or_else(|| forge.own_name(), Ok)?,
        seal: Seal {
            secret: settings.state_secret.as_deref(),
            request: &name,
        },
    };
    let commands = Commands {
        forge,
        author: &pull.author,
        head: &head,
        allows_self_sign_off: sources.allows_self_sign_off()?,
    };
    let (state, is_damaged, refusals) = posting.load(&commands)?;

    let case = state.branch.case();
    let mut report = match (&request, case.sign_off_for(&ChangeMark::of_head(&head))) {
        _ if is_damaged => {
            Report::failure(Error::new(DAMAGED).hint("Run the job again to go on without them."))
        }
        (Ok(request), _) => review::review(request, &Models::new(&settings.models)),
        (Err(_), Some(decision)) => Report {
            verdict: Verdict::SignedOff,
            sign_off: Some(decision.clone()),
            ..Report::default()
        },
        (Err(error), None) => Report::failure(error.clone()),
    };
    report.head.get_or_insert_with(|| head.clone());
    report.warnings.extend(refusals);

    let warnings = if is_stale {
        vec!["a newer commit has been pushed, so this result was not posted".into()]
    } else {
        let posted = posting.publish(state, request.as_ref().ok(), &report);
        posted.unwrap_or_else(|error| {
            vec![format!(
                "nothing was posted, and rounds are not kept in a comment: {error}"
            )]
        })
    };
    report.warnings.extend(warnings);
    Ok(report)
}

/// Moves the state between the summary comment and the folder in which the review keeps it.
struct Posting<'a> {
    forge: &'a dyn Forge,
    head: &'a str,
    store: Store<'a>,
    own_name: String,
    seal: Seal<'a>,
}

impl Posting<'_> {
    fn lock(&self) -> Result<LockedBranch> {
        self.store.branches().lock(Some(self.seal.request), None)
    }

    /// Anyone can write the marker, so it counts only from our own account.
    fn summary<'c>(&self, comments: &'c [Comment]) -> Option<&'c Comment> {
        let mut ours = comments.iter().filter(|it| it.author.name == self.own_name);
        ours.find(|comment| comment.body.starts_with(SUMMARY_MARKER))
    }

    /// Puts the state, with any new commands carried out, where the review will find it.
    /// Also says whether it was damaged, and which commands were refused.
    fn load(&self, commands: &Commands) -> Result<(CommentState, bool, Vec<String>)> {
        let comments = self.forge.comments()?;
        let readable = match self.summary(&comments) {
            Some(summary) => CommentState::read(&summary.body, &self.seal)?,
            None => Some(CommentState::default()),
        };
        let is_damaged = readable.is_none();
        let mut state = readable.unwrap_or_default();

        // The folder is ahead of the comment after a job that could not post.
        let mut locked = self.lock()?;
        if locked.branch.jobs >= state.branch.jobs {
            state.branch = locked.branch.clone();
        }
        if is_damaged {
            state.branch.state.damage = Some("an earlier version of the summary comment".into());
        }
        state.branch.jobs = state.branch.jobs.saturating_add(1);
        let refusals = commands.apply(&comments, &mut state);

        locked.branch = state.branch.clone();
        locked.save()?;
        self.store.results(true).import(&state.results)?;
        Ok((state, is_damaged, refusals))
    }

    /// Writes the summary, and then the threads. Returns warnings.
    fn publish(
        &self,
        mut state: CommentState,
        request: Option<&Request>,
        report: &Report,
    ) -> Result<Vec<String>> {
        state.branch = self.lock()?.branch;
        let case = state.branch.case();
        // A command written during the review is about what the comment showed before it.
        let comments = self.forge.comments()?;
        commands::put_off(&comments, &mut state);
        let shown = request.and_then(|request| request.mark().ok());
        let shown = shown.unwrap_or_else(|| ChangeMark::of_head(self.head));

        // Only a review of this very change, of which no part failed, may close threads.
        let mut last = case.last.iter();
        let is_complete = report.round > 0
            && report.error.is_none()
            && last.any(|last| last.is_complete && last.change.is_same_change(&shown));
        // A hand-off's findings are those of an earlier commit once the branch has changed.
        let is_outdated = report.changed_since_hand_off;
        let findings: &[_] = if is_outdated { &[] } else { &report.findings };
        let code = request.and_then(|request| code_of(request).ok());
        if let Some(code) = &code {
            if is_complete {
                state.fixes.note_fixed(report, code);
            }
            state.fixes.note_open(findings, code);
        }
        let fixed = is_complete.then(|| state.fixes.fixed.clone());

        state.shown = Some(shown);
        if !report.cache_keys.is_empty() {
            state.results = self.store.results(true).export(&report.cache_keys);
        }
        let page = output::markdown(report, Audience::Forge);
        let ending = output::comment_ending(report, &case.decisions);
        let body = state.into_comment(&page, &ending, &self.seal)?;
        let id = self.summary(&comments).map(|comment| comment.id);
        let writer = self.forge.write_summary(id, &body)?;

        let mut warnings = Vec::new();
        if let Some(name) = writer.filter(|name| *name != self.own_name) {
            warnings.push(format!(
                "the next job will not trust this comment; set `forge_account` to {name}"
            ));
        }
        if let Some(code) = &code {
            let threads = Threads {
                forge: self.forge,
                own_name: &self.own_name,
                head: self.head,
                change: &code.workspace.change,
            };
            warnings.extend(threads.update(findings, &fixed.unwrap_or_default()));
        }
        Ok(warnings)
    }
}

fn code_of<'a>(request: &Request<'a>) -> Result<Grounder<'a>> {
    Workspace::new(request.repo, &request.range, request.change()?).map(Grounder::new)
}
