//! Says where each blocker comes from, and so whether it stops this push or is already out.

use super::plan::Plan;
use super::view::View;
use crate::domain::{Judged, Mark, Side, extend_distinct};
use crate::error::Result;
use crate::gate::History;
use crate::git::{Commits, Oid};

/// Any one of them stops the blocker, so the newest few are enough.
const MOST_BLOCKED_COMMITS: usize = 20;

pub fn trace_blockers(plan: &Plan, history: &History, findings: &mut [Judged]) -> Result<()> {
    if findings.iter().all(|finding| !finding.blocking) {
        return Ok(());
    }
    let request = plan.request;
    let unpushed = Commits::new(request.repo, request.range.unpushed_commits(request.repo)?);
    for finding in findings.iter_mut().filter(|finding| finding.blocking) {
        if is_already_out(plan, history, finding, &unpushed)? {
            finding.blocking = false;
            finding.is_already_out = true;
            continue;
        }
        if !finding.has_blocked() && request.occasion.has_journal() {
            let newest = unpushed.ids.iter().take(MOST_BLOCKED_COMMITS);
            finding.origin.blocked_commits = newest.map(|id| Mark::of_commit(id, None)).collect();
        }
        finding.origin.is_new_code = plan.scope.writes_code_of(finding);
        let writer = plan.scope.writer_of(finding)?;
        extend_distinct(&mut finding.origin.marks, [writer]);
    }
    Ok(())
}

/// Only a push has an old tip, so outside the hook everything blocks.
fn is_already_out(
    plan: &Plan,
    history: &History,
    finding: &Judged,
    unpushed: &Commits,
) -> Result<bool> {
    let request = plan.request;
    let Some(pushed) = &request.range.pushed else {
        return Ok(false);
    };
    if is_other_peoples(plan, finding) {
        return Ok(true);
    }
    // The new commits may be what breaks the quoted code, so a new blocker always stops them.
    let is_new = !finding.has_blocked() && !finding.is_secret;
    if is_new || brings_blocked_commit(plan, finding, pushed.old_tip, unpushed) {
        return Ok(false);
    }
    for tip in pushed.old_tip.into_iter().chain(request.range.rules) {
        if is_open_at(plan, history, finding, tip)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// In a file that you and others both changed, their lines are sent with yours.
fn is_other_peoples(plan: &Plan, finding: &Judged) -> bool {
    let range = &plan.request.range;
    let (Some(pushed), Some(head)) = (&range.pushed, range.head) else {
        return false;
    };
    if pushed.others.is_empty() || !plan.scope.writes_code_of(finding) {
        return false;
    }
    let repo = plan.request.repo;
    let is_theirs = |id: &str| {
        repo.known_commit(id)
            .is_some_and(|it| pushed.others.contains(&it))
    };
    let since = range
        .base
        .map_or("--root".to_owned(), |start| format!("^{start}"));
    let mut blamed = Vec::new();
    for quote in &finding.evidence {
        if quote.side == Side::Old {
            return false;
        }
        let lines = Vec::from_iter(quote.line..=quote.end_line);
        blamed.extend(repo.blame(&head.to_string(), &quote.file, &lines, &since));
    }
    !blamed.is_empty() && blamed.iter().all(|line| is_theirs(&line.commit))
}

fn brings_blocked_commit(
    plan: &Plan,
    finding: &Judged,
    old_tip: Option<Oid>,
    unpushed: &Commits,
) -> bool {
    let repo = plan.request.repo;
    let marks = finding.origin.blocked_commits.iter();
    let mut blocked = marks.filter_map(|mark| repo.known_commit(mark.commit()?.0));
    blocked.any(|commit| {
        let is_on_ref = old_tip.is_some_and(|tip| repo.is_ancestor(commit, tip));
        !is_on_ref && unpushed.has_form_of(commit, None)
    })
}

/// A blocker is open at a commit when its code is there, and no refutation counts there.
fn is_open_at(plan: &Plan, history: &History, finding: &Judged, commit: Oid) -> Result<bool> {
    let request = plan.request;
    if finding.is_secret {
        let held = request.repo.secrets_in(commit, &finding.file)?;
        let file = plan.scope.view.change().file(&finding.file);
        let leaks = file.into_iter().flat_map(|file| &file.leaks);
        let on_its_line: Vec<_> = leaks.filter(|leak| leak.line == finding.line).collect();
        let is_held = on_its_line.iter().all(|leak| held.contains(leak));
        return Ok(is_held && !on_its_line.is_empty() && !finding.is_only_in_history());
    }
    let code = View::code_at(request, commit)?;
    let mut refutations = history
        .refutations
        .iter()
        .filter(|it| it.finding == finding.id);
    let is_refuted = refutations.any(|it| it.evidence.iter().all(|quote| code.still_stands(quote)));
    Ok(code.has_code_of(finding, Side::New) && !is_refuted)
}
