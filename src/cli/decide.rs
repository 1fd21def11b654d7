//! `signoff`, `dismiss` and `reset`: a person's commands. Each asks on a terminal and is recorded.

use super::console::Console;
use super::request::request;
use crate::config::Sources;
use crate::domain::{ChangeMark, Finding, extend_distinct};
use crate::error::{Error, Result};
use crate::gate::{Action, HumanDecision};
use crate::git::Repo;
use crate::review::{Request, Status, decided_now};
use crate::state::{self, SHARED_FILE};
use crate::system::environment::env_text;

const DECLINED: u8 = 1;
const SIGN_OFF: Action = Action::SignOff {
    only_this_head: false,
};

pub fn sign_off(console: &Console, mut sources: Sources, reason: &str) -> Result<u8> {
    require(reason)?;
    let repo = Repo::open()?;
    let request = request(&repo, &mut sources, console)?;
    let status = Status::of(&request)?;
    let case = &status.case;
    // A change too large to build is just the kind that a person must be able to accept.
    let change = request.mark()?;
    let mut reviews = case.rounds.iter().chain(&case.last);
    if !reviews.any(|review| review.change.is_same_change(&change) && review.is_complete) {
        console.warn("no model has reviewed this exact change");
    }
    for blocker in &case.outstanding {
        console.note(&format!("open: {}", describe(blocker)));
    }
    if !agrees(
        console,
        &format!("Accept {} as it is?", request.range.label()),
    )? {
        return Ok(DECLINED);
    }
    let mut decisions = Vec::new();
    // The hook compares with the remote's base, so it may have stopped this commit as a larger change.
    if let Some(review) = case.hand_off().or(case.last.as_ref())
        && request.range.own
        && review.change.head == change.head
        && !review.change.is_same_change(&change)
        && case.outstanding_in == review.change.name()
    {
        decisions.push(decision(&repo, SIGN_OFF, reason, review.change.clone()));
        console
            .note("this also covers the same commit as it was last reviewed, against another base");
    }
    decisions.push(decision(&repo, SIGN_OFF, reason, change));
    let recorded = record(&request, &status, decisions)?;
    tell(console, &recorded[recorded.len() - 1..])
}

#[derive(clap::Args)]
pub struct Dismissal {
    /// A finding's id or the start of it, or a criterion's such as C2
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Also write it to .diff-review/dismissed.yml, for the team
    #[arg(long)]
    share: bool,
    /// Take the dismissal back
    #[arg(long, conflicts_with = "share")]
    undo: bool,
    /// Why; it is recorded
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
}

pub fn dismiss(console: &Console, mut sources: Sources, arguments: &Dismissal) -> Result<u8> {
    let Dismissal { ids, share, .. } = arguments;
    let reason = arguments.reason.as_deref().unwrap_or_default();
    if arguments.undo {
        return undo(console, sources, ids, reason);
    }
    require(reason)?;
    let repo = Repo::open()?;
    let request = request(&repo, &mut sources, console)?;
    let status = Status::of(&request)?;
    let mut actions = Vec::new();
    for id in ids {
        extend_distinct(&mut actions, [status.dismissal_of(id)?]);
    }
    let mut subjects = Vec::new();
    for action in &actions {
        match action {
            Action::DismissFinding(finding) => subjects.push(describe(finding)),
            Action::DismissCriterion(_) if *share => {
                return Err(
                    Error::new("a criterion belongs to one branch, and cannot be shared")
                        .hint("Dismiss it without --share."),
                );
            }
            Action::DismissCriterion(text) => subjects.push(format!("the criterion \"{text}\"")),
            _ => {}
        }
    }
    if !agrees(console, &format!("Dismiss {}?", subjects.join(", and ")))? {
        return Ok(DECLINED);
    }
    let change = request.mark()?;
    let mut decisions = Vec::new();
    for action in actions {
        decisions.push(decision(&repo, action, reason, change.clone()));
    }
    // The file comes first: once a finding is dismissed, its id can no longer be named.
    if *share {
        let work_dir = repo.work_dir.as_deref();
        let work_dir = work_dir.ok_or_else(|| Error::new("--share needs a working tree"))?;
        state::share(work_dir, &decisions)?;
        console.note(&format!(
            "added to {SHARED_FILE}; commit it, and it counts for everyone once it is on the base"
        ));
    }
    tell(console, &record(&request, &status, decisions)?)
}

fn undo(console: &Console, mut sources: Sources, ids: &[String], reason: &str) -> Result<u8> {
    let repo = Repo::open()?;
    let request = request(&repo, &mut sources, console)?;
    let status = Status::of(&request)?;
    let mut decisions = Vec::new();
    for id in ids {
        decisions.push(decision(
            &repo,
            status.undoing_of(id)?,
            reason,
            request.mark()?,
        ));
    }
    if !agrees(
        console,
        &format!("Take back the dismissal of {}?", ids.join(" and ")),
    )? {
        return Ok(DECLINED);
    }
    if repo
        .work_dir
        .as_ref()
        .is_some_and(|it| it.join(SHARED_FILE).exists())
    {
        console.note(&format!(
            "if it was shared, also delete its entry in {SHARED_FILE}"
        ));
    }
    tell(console, &record(&request, &status, decisions)?)
}

pub fn reset(console: &Console, mut sources: Sources, reason: &str) -> Result<u8> {
    let repo = Repo::open()?;
    let request = request(&repo, &mut sources, console)?;
    let status = Status::of(&request)?;
    if !agrees(
        console,
        &format!("Grant {} two new rounds?", status.work.branch),
    )? {
        return Ok(DECLINED);
    }
    let reset = decision(&repo, Action::Reset, reason, request.mark()?);
    tell(console, &record(&request, &status, vec![reset])?)
}

pub fn reset_for_review(request: &Request) -> Result<()> {
    let reason = "to review code that changed after the hand-off";
    let reset = decision(request.repo, Action::Reset, reason, request.mark()?);
    record(request, &Status::of(request)?, vec![reset])?;
    Ok(())
}

fn require(reason: &str) -> Result<()> {
    if reason.trim().is_empty() {
        return Err(Error::new("the reason is empty").hint("Say why, with --reason TEXT."));
    }
    Ok(())
}

fn describe(finding: &Finding) -> String {
    let Finding {
        file, line, title, ..
    } = finding;
    format!("[{}] {file}:{line} {title}", finding.severity.word())
}

fn agrees(console: &Console, question: &str) -> Result<bool> {
    let agreed = console.ask(question, false).ok_or_else(|| {
        Error::new("this is a person's decision, and there is no terminal to ask on")
            .hint("Stop and ask a person to run it in a terminal.")
    })?;
    if !agreed {
        console.note("nothing changed");
    }
    Ok(agreed)
}

fn decision(repo: &Repo, action: Action, reason: &str, change: ChangeMark) -> HumanDecision {
    let who = repo.identity().or_else(|| env_text("USER"));
    decided_now(
        action,
        who.as_deref().unwrap_or("an unnamed person"),
        reason,
        change,
    )
}

fn record(
    request: &Request,
    status: &Status,
    decisions: Vec<HumanDecision>,
) -> Result<Vec<HumanDecision>> {
    let recorded = status.decide(request, decisions)?;
    if Status::of(request)?.case.hand_off().is_none() {
        let page = request.store().hand_off_page(&status.work.branch);
        // Most decisions find no page there.
        drop(std::fs::remove_file(page));
    }
    Ok(recorded)
}

fn tell(console: &Console, recorded: &[HumanDecision]) -> Result<u8> {
    for decision in recorded {
        console.say(&format!("Recorded: {}", decision.summary()))?;
    }
    Ok(0)
}
