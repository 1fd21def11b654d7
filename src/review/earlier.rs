//! Ties blockers and decisions to code and commits: which count in this range, and which are out.

use super::grounding::Grounder;
use super::request::Request;
use super::scope::{Scope, code_at};
use super::stored::{self, Stored};
use crate::domain::{Finding, Mark, Side, extend_distinct};
use crate::error::Result;
use crate::gate::{
    Action, CaseState, Dismissal, Earlier, Event, HumanDecision, OpenBlocker, Refutation,
};
use crate::git::{Commits, Oid, Snapshot};
use crate::state::read_shared;
use crate::text::digest;

/// Any one of them stops the blocker, so the newest few are enough.
const MOST_BLOCKED_COMMITS: usize = 20;

/// `shared` are the dismissals that the base has. Without `replays`, no refutation counts.
pub fn recall(scope: &Scope, case: &CaseState, shared: &[HumanDecision], replays: bool) -> Earlier {
    let code = &scope.code;
    let open_blocker = |recorded: &Finding, present| OpenBlocker {
        recorded: recorded.clone(),
        present,
        is_refuted: replays && refutation_of(scope, &case.refutations, recorded).is_some(),
    };
    let mut blockers = Vec::new();
    for recorded in &scope.arriving {
        if let present @ Some(_) = code.at_same_place(recorded) {
            blockers.push(open_blocker(recorded, present));
        }
    }
    let reopened = case.cleared.iter().filter(|it| is_back(scope, it));
    for recorded in case.outstanding.iter().chain(reopened) {
        let is_listed = blockers.iter().any(|it| it.recorded.id == recorded.id);
        // Code that a wider range wrote, and that this one starts from, is not this one's.
        let is_inherited = recorded.origin.is_new_code && code.has_code_of(recorded, Side::Old);
        if !is_listed && (!is_inherited || recorded.is_secret) {
            // Only the scan can say that a secret is still there.
            let present = code.relocate(recorded).filter(|_| !recorded.is_secret);
            blockers.push(open_blocker(recorded, present));
        }
    }

    let mut earlier = Earlier {
        blockers,
        refutations: case.refutations.clone(),
        unmet: case.unmet.clone(),
        checked_in: case.outstanding_in.clone(),
        ..Earlier::default()
    };
    for decision in case.decisions.iter().chain(shared) {
        let reason = format!("{} {}", decision.verb(), decision.byline());
        for dismissed in dismissed_by(decision, code) {
            earlier.dismissals.push(Dismissal {
                dismissed,
                spared: decision.spared.clone(),
                reason: reason.clone(),
            });
        }
        // A criterion has no code, so its dismissal goes with the commits.
        if let Action::DismissCriterion(text) = &decision.action
            && scope.work.shares(&decision.marks)
        {
            earlier.dismissed_criteria.push((text.clone(), reason));
        }
    }
    earlier
}

/// Whether the range has all the code of a blocker that was cleared, here or elsewhere.
fn is_back(scope: &Scope, blocker: &Finding) -> bool {
    let present = scope.code.relocate(blocker);
    let is_whole = present.is_some_and(|it| it.evidence.len() == blocker.evidence.len());
    let holds_commit = || blocker.origin.marks.iter().any(|it| scope.holds_commit(it));
    is_whole && !blocker.is_secret && (scope.writes_code_of(blocker) || holds_commit())
}

/// The findings that `decision` dismisses or accepts, at their present places.
fn dismissed_by(decision: &HumanDecision, code: &Grounder) -> Vec<Finding> {
    let mut found = Vec::new();
    for finding in decision.findings() {
        // A secret is known by its id, wherever it is.
        if finding.is_secret {
            found.push(finding.clone());
        } else {
            found.extend(code.at_same_place(finding));
        }
    }
    found
}

/// The same for the same words and quotes, wherever their lines have moved.
pub fn claim_digest(finding: &Finding) -> String {
    let words = [&finding.title, &finding.breaks, &finding.trigger];
    let quotes = finding.evidence.iter().flat_map(|it| [&it.file, &it.quote]);
    digest::of(words.into_iter().chain(&finding.also).chain(quotes))
}

/// A refutation answers its own claim, while the code that it quoted and read stands.
pub fn refutation_of<'r>(
    scope: &Scope,
    refutations: &'r [Refutation],
    finding: &Finding,
) -> Option<&'r Refutation> {
    refutations.iter().find(|known| {
        known.finding == finding.id
            && (known.claim.is_empty() || known.claim == claim_digest(finding))
            && scope.code.has_all(&known.evidence)
            && scope.all_hold(&known.lookups)
    })
}

/// The team's file of dismissals. It counts as the base has it; the branch can only ask.
#[derive(Default)]
pub struct SharedDismissals {
    pub on_base: Vec<HumanDecision>,
    on_branch: Vec<HumanDecision>,
    pub warnings: Vec<String>,
}

impl SharedDismissals {
    pub fn read(request: &Request) -> Result<Self> {
        let base = Snapshot::of_commit(request.repo, request.range.rules)?;
        let branch = request.range.new_side(request.repo);
        let mut shared = Self::default();
        shared.on_base = shared.entries(request, &base, "the base");
        if shared.warnings.is_empty() {
            shared.on_branch = shared.entries(request, &branch, "this branch");
        }
        Ok(shared)
    }

    fn entries(&mut self, request: &Request, files: &Snapshot, whose: &str) -> Vec<HumanDecision> {
        read_shared(files, request.settings.max_file_bytes).unwrap_or_else(|error| {
            let warning = format!("the dismissals of {whose} are ignored: {}", error.message);
            self.warnings.push(warning);
            Vec::new()
        })
    }

    /// Closes the open blockers that the team has dismissed, which may end a hand-off.
    pub fn close_blockers(&self, scope: &mut Scope, stored: &mut Stored) -> Result<()> {
        let dismissed = Vec::from_iter(self.on_base.iter().flat_map(HumanDecision::findings));
        let mut open = stored.state.case_for(&scope.work).outstanding;
        open.retain(|blocker| dismissed.iter().any(|it| it.stands_for(blocker)));
        if !open.is_empty() {
            let events: Vec<_> = open.into_iter().map(Event::DismissedOnBase).collect();
            stored::lock(scope.request)?.record(&scope.work, &events)?;
            *stored = stored::read(scope.request)?;
            scope.work = scope.work_in(&stored.state);
        }
        Ok(())
    }

    /// Shows an entry that only the branch has beside its finding.
    pub fn note_requests(&self, scope: &Scope, findings: &mut [Finding]) {
        for decision in &self.on_branch {
            let requested = dismissed_by(decision, &scope.code);
            for finding in findings.iter_mut() {
                if requested.iter().any(|it| it.coincides_with(finding)) {
                    finding.dismissal_request = Some(decision.byline());
                }
            }
        }
    }
}

/// Ties each blocker to its commits. One that the remote already has stops blocking.
pub fn trace_blockers(scope: &Scope, earlier: &Earlier, findings: &mut [Finding]) -> Result<()> {
    if findings.iter().all(|finding| !finding.blocking) {
        return Ok(());
    }
    let Request { repo, range, .. } = scope.request;
    let unpushed = Commits::new(repo, range.unpushed_commits(repo)?);
    for finding in findings.iter_mut().filter(|finding| finding.blocking) {
        if is_already_out(scope, earlier, finding, &unpushed)? {
            finding.blocking = false;
            finding.is_already_out = true;
            continue;
        }
        if !finding.has_blocked() && scope.request.trigger.has_journal() {
            let newest = unpushed.ids.iter().take(MOST_BLOCKED_COMMITS);
            finding.origin.blocked_commits = newest.map(|id| Mark::of_commit(id, None)).collect();
        }
        finding.origin.is_new_code = scope.writes_code_of(finding);
        let writer = scope.writer_of(finding)?;
        extend_distinct(&mut finding.origin.marks, [writer]);
    }
    Ok(())
}

/// Only a push has an old tip, so outside the hook everything blocks.
fn is_already_out(
    scope: &Scope,
    earlier: &Earlier,
    finding: &Finding,
    unpushed: &Commits,
) -> Result<bool> {
    let Request { repo, range, .. } = scope.request;
    // The new commits may be what breaks the quoted code, so a new blocker always stops them.
    let is_known = finding.has_blocked() || finding.is_secret;
    let Some(pushed) = range.pushed.as_ref().filter(|_| is_known) else {
        return Ok(false);
    };

    // The remote may have the quoted code, while this push brings the commit that makes it faulty.
    let tips = Vec::from_iter(pushed.old_tip.into_iter().chain(range.rules));
    let on_ref = repo.commits_only_in(pushed.old_tip.as_slice(), range.base.as_slice())?;
    let on_ref = Commits::new(repo, on_ref);
    let is_out = |commit: &Oid| {
        tips.iter().any(|tip| repo.is_ancestor(*commit, *tip)) || on_ref.has_patch_of(*commit)
    };
    let marks = finding.origin.blocked_commits.iter();
    let blocked = marks.filter_map(|mark| repo.known_commit(mark.commit()?.0));
    let (out, held_back): (Vec<Oid>, Vec<Oid>) = blocked.partition(is_out);
    let brings_cause = if out.is_empty() && !held_back.is_empty() {
        // A squash leaves no form of the blocked commits, but has their effect.
        !unpushed.ids.is_empty()
    } else {
        held_back.iter().any(|it| unpushed.has_form_of(*it, None))
    };

    for tip in tips {
        if !brings_cause && is_open_at(scope, earlier, finding, tip)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A blocker is open at a commit when its code is there, and no refutation counts there.
fn is_open_at(scope: &Scope, earlier: &Earlier, finding: &Finding, commit: Oid) -> Result<bool> {
    if finding.is_secret {
        let held = scope.request.repo.secrets_in(commit, &finding.file)?;
        let file = scope.change().file(&finding.file);
        let leaks = file.into_iter().flat_map(|file| &file.leaks);
        let on_its_line: Vec<_> = leaks.filter(|leak| leak.line == finding.line).collect();
        let is_held = on_its_line.iter().all(|leak| held.contains(leak));
        return Ok(is_held && !on_its_line.is_empty() && !finding.is_only_in_history());
    }
    let code = code_at(scope.request, commit)?;
    let mut refutations = earlier.refutations.iter();
    let is_refuted = refutations.any(|it| it.finding == finding.id && code.has_all(&it.evidence));
    Ok(code.has_code_of(finding, Side::New) && !is_refuted)
}
