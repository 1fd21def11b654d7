//! Says where each blocker comes from, and so whether it stops this push or is already out.

use super::plan::Plan;
use super::request::Request;
use super::view::View;
use crate::domain::{Finding, Mark, Side, extend_distinct};
use crate::error::Result;
use crate::gate::CaseState;
use crate::git::{Commits, Oid};

/// Any one of them stops the blocker, so the newest few are enough.
const MOST_BLOCKED_COMMITS: usize = 20;

pub fn trace_blockers(plan: &Plan, history: &CaseState, findings: &mut [Finding]) -> Result<()> {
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
        if !finding.has_blocked() && request.trigger.has_journal() {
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
    history: &CaseState,
    finding: &Finding,
    unpushed: &Commits,
) -> Result<bool> {
    let request = plan.request;
    let Some(pushed) = &request.range.pushed else {
        return Ok(false);
    };
    // The new commits may be what breaks the quoted code, so a new blocker always stops them.
    let is_new = !finding.has_blocked() && !finding.is_secret;
    if is_new || brings_its_cause(plan, finding, pushed.old_tip, unpushed)? {
        return Ok(false);
    }
    for tip in pushed.old_tip.into_iter().chain(request.range.rules) {
        if is_open_at(plan, history, finding, tip)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether the push brings what makes the quoted code faulty, although the ref may have that code.
fn brings_its_cause(
    plan: &Plan,
    finding: &Finding,
    old_tip: Option<Oid>,
    unpushed: &Commits,
) -> Result<bool> {
    let Request { repo, range, .. } = plan.request;
    let tips = Vec::from_iter(old_tip.into_iter().chain(range.rules));
    let on_ref = repo.commits_only_in(old_tip.as_slice(), range.base.as_slice())?;
    let on_ref = Commits::new(repo, on_ref);
    let is_out = |commit: &Oid| {
        tips.iter().any(|tip| repo.is_ancestor(*commit, *tip)) || on_ref.has_patch_of(*commit)
    };
    let marks = finding.origin.blocked_commits.iter();
    let blocked = marks.filter_map(|mark| repo.known_commit(mark.commit()?.0));
    let (out, held_back): (Vec<Oid>, Vec<Oid>) = blocked.partition(is_out);
    // A squash leaves no form of the blocked commits, but has their effect.
    if out.is_empty() && !held_back.is_empty() {
        return Ok(!unpushed.ids.is_empty());
    }
    Ok(held_back.iter().any(|it| unpushed.has_form_of(*it, None)))
}

/// A blocker is open at a commit when its code is there, and no refutation counts there.
fn is_open_at(plan: &Plan, history: &CaseState, finding: &Finding, commit: Oid) -> Result<bool> {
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
