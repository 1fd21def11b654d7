//! Looks up the code that earlier blockers and decisions quote.

use super::scope::Scope;
use super::view::View;
use crate::domain::{Finding, Side};
use crate::gate::{Action, CaseState, Dismissal, Earlier, HumanDecision, OpenBlocker, Refutation};
use crate::review::grounding::Grounder;
use crate::text::digest;

/// `shared` are the dismissals that the base has. Without `replays`, no refutation counts.
pub fn recall(
    scope: &Scope,
    history: &CaseState,
    shared: &[HumanDecision],
    replays: bool,
) -> Earlier {
    let code = &scope.view.code;
    let mut earlier = Earlier {
        unmet: history.unmet.clone(),
        checked_in: history.outstanding_in.clone(),
        ..Earlier::default()
    };
    for recorded in &scope.arriving {
        if let Some(standing) = code.at_same_place(recorded) {
            earlier.blockers.push(OpenBlocker {
                recorded: recorded.clone(),
                standing: Some(standing),
                is_refuted: replays && refutation_of(recorded, history, &scope.view).is_some(),
            });
        }
    }
    let reopened = history.cleared.iter().filter(|it| is_back(scope, it));
    for recorded in history.outstanding.iter().chain(reopened) {
        let is_listed = earlier
            .blockers
            .iter()
            .any(|it| it.recorded.id == recorded.id);
        // Code that a wider range wrote, and that this one starts from, is not this one's.
        let is_inherited = recorded.origin.is_new_code && code.has_code_of(recorded, Side::Old);
        if is_listed || (is_inherited && !recorded.is_secret) {
            continue;
        }
        earlier.blockers.push(OpenBlocker {
            recorded: recorded.clone(),
            // Only the scan can say that a secret is still there.
            standing: code.relocate(recorded).filter(|_| !recorded.is_secret),
            is_refuted: replays && refutation_of(recorded, history, &scope.view).is_some(),
        });
    }
    for decision in history.decisions.iter().chain(shared) {
        earlier.dismissals.extend(dismissals_in(code, decision));
        // A criterion has no code, so its dismissal goes with the commits.
        if let Action::DismissCriterion(text) = &decision.action
            && scope.work.shares(&decision.marks)
        {
            let dismissed = dismissal(text.clone(), decision);
            earlier.dismissed_criteria.push(dismissed);
        }
    }
    earlier
}

/// Whether the range has all the code of a blocker that was cleared, here or elsewhere.
fn is_back(scope: &Scope, blocker: &Finding) -> bool {
    let standing = scope.view.code.relocate(blocker);
    let is_whole = standing.is_some_and(|it| it.evidence.len() == blocker.evidence.len());
    let holds_commit = || blocker.origin.marks.iter().any(|it| scope.holds_commit(it));
    is_whole && !blocker.is_secret && (scope.writes_code_of(blocker) || holds_commit())
}

/// The same for the same words and quotes, wherever their lines have moved.
pub fn claim_digest(finding: &Finding) -> String {
    let words = [&finding.title, &finding.breaks, &finding.trigger];
    let quotes = finding.evidence.iter().flat_map(|it| [&it.file, &it.quote]);
    digest::of(words.into_iter().chain(&finding.also).chain(quotes))
}

/// A refutation answers its own claim, while the code that it quoted and read stands.
pub fn refutation_of<'h>(
    finding: &Finding,
    history: &'h CaseState,
    view: &View,
) -> Option<&'h Refutation> {
    let mut of_its_line = history
        .refutations
        .iter()
        .filter(|it| it.finding == finding.id);
    of_its_line.find(|known| {
        let is_same_claim = known.claim.is_empty() || known.claim == claim_digest(finding);
        let stands = known.evidence.iter().all(|it| view.code.still_stands(it));
        is_same_claim && stands && view.all_hold(&known.lookups)
    })
}

/// The findings that `decision` dismisses or accepts, where their code stands.
pub fn dismissals_in(code: &Grounder, decision: &HumanDecision) -> Vec<Dismissal<Finding>> {
    let mut dismissals = Vec::new();
    for finding in decision.findings() {
        // A secret is known by its id, wherever it is.
        let standing = if finding.is_secret {
            Some(finding.clone())
        } else {
            code.at_same_place(finding)
        };
        dismissals.extend(standing.map(|standing| dismissal(standing, decision)));
    }
    dismissals
}

fn dismissal<T>(dismissed: T, decision: &HumanDecision) -> Dismissal<T> {
    let verb = match decision.action {
        Action::SignOff { .. } => "signed off",
        _ => "dismissed",
    };
    Dismissal {
        dismissed,
        spared: decision.spared.clone(),
        reason: format!("{verb} {}", decision.byline()),
    }
}
