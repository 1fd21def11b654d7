//! Makes one set of claims from the reviewers' opinions and our own secret scan.

use super::ask::Reply;
use super::plan::Plan;
use super::run::Run;
use crate::domain::{FileStatus, Finding, Opinion};
use crate::gate::Claims;
use crate::git::ChangeSet;
use crate::review::grounding;

pub fn merge(run: &Run, replies: &[Reply]) -> Claims {
    let plan = run.plan;
    let has_reviewable_files = plan.scope.view.has_reviewable_files();
    let mut all = Opinion::default();
    if has_reviewable_files {
        all.criteria = plan.criteria.clone();
    }
    for (reviewer, reply) in plan.reviewers.iter().zip(replies) {
        all.absorb(reply.opinion.clone());
        for mut error in reply.failures.iter().cloned() {
            if plan.reviewers.len() > 1 {
                error = error.during(&reviewer.definition.name);
            }
            run.fail(error);
        }
    }
    all.findings.extend(secrets(run));
    run.warn(all.notes);
    Claims {
        findings: all.findings,
        criteria: all.criteria,
        discarded: all.discarded,
        checked: all.checked,
        files: file_statuses(plan, replies),
        has_reviewable_files,
        has_failure: run.has_failed(),
        ..Claims::default()
    }
}

fn secrets(run: &Run) -> Vec<Finding> {
    let plan = run.plan;
    let request = plan.request;
    let severity = plan.policy.secret_severity();
    let mut found = grounding::added_secrets(&plan.scope.view.code, severity);
    if !plan.policy.keeps_state {
        return found;
    }
    match request
        .repo
        .passing_leaks(&request.range, plan.scope.view.change())
    {
        Ok(leaks) => found.extend(
            leaks
                .iter()
                .map(|it| grounding::passing_secret(it, severity)),
        ),
        Err(error) => run.fail(error),
    }
    found
}

/// Every file as skipped: for its own reason, or else for this one.
pub fn unread(change: &ChangeSet, reason: &str) -> Vec<FileStatus> {
    let mut files = Vec::new();
    for file in &change.files {
        let reason = match file.skip {
            Some(skip) => skip.to_string(),
            None => reason.to_owned(),
        };
        files.push(FileStatus {
            path: file.path.clone(),
            is_reviewed: false,
            reason: Some(reason),
            left_out: None,
        });
    }
    files
}

/// A file counts as reviewed only if every reviewer has read all of it, now or earlier.
fn file_statuses(plan: &Plan, replies: &[Reply]) -> Vec<FileStatus> {
    let change = plan.scope.view.change();
    let mut statuses = if plan.policy.defers {
        unread(change, "not reviewed yet")
    } else {
        unread(change, "not reviewed: the review failed")
    };
    for (status, file) in statuses.iter_mut().zip(&change.files) {
        let is_unread = replies.iter().any(|it| it.unread.contains(&file.path));
        if file.skip.is_some() || replies.is_empty() || is_unread {
            continue;
        }
        let was_sent = replies.iter().any(|it| it.sent.contains(&file.path));
        status.is_reviewed = true;
        status.left_out = file.left_out.clone();
        status.reason = (!was_sent).then(|| "reviewed earlier".to_owned());
    }
    statuses
}
