//! Drops what a person has dismissed.

use super::claims::Claims;
use super::earlier::{Dismissal, Earlier};
use super::human::{Action, HumanDecision};
use crate::domain::{DiscardCause, Discarded, Finding, Status, extend_distinct};

impl Dismissal<Finding> {
    /// A graver claim on the same code is not what the person dismissed.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.dismissed.coincides_with(finding)
            && finding.severity >= self.dismissed.severity
            && !self.spared.contains(&finding.id)
    }
}

pub fn apply_dismissals(claims: &mut Claims, earlier: &Earlier) {
    for dismissal in &earlier.dismissals {
        discard(claims, &dismissal.reason, |finding| {
            dismissal.covers(finding)
        });
    }
    for dismissal in &earlier.dismissed_criteria {
        for criterion in &claims.criteria {
            if criterion.text == dismissal.dismissed && criterion.status == Status::Unmet {
                let reason = dismissal.reason.clone();
                let cause = DiscardCause::Dismissed;
                let discarded = Discarded::criterion(&criterion.id, &criterion.text, cause, reason);
                extend_distinct(&mut claims.discarded, [discarded]);
            }
        }
    }
}

/// Brings the claims of a finished review up to date with a decision that was made after it.
pub fn apply_later_decision(claims: &mut Claims, decision: &HumanDecision) {
    match &decision.action {
        Action::DismissFinding(dismissed) => {
            discard(claims, &decision.summary(), |it| dismissed.stands_for(it));
        }
        Action::DismissCriterion(text) => set_blocking(claims, text, false),
        Action::Undo(undone) => match &**undone {
            Action::DismissFinding(finding) => restore(claims, finding),
            Action::DismissCriterion(text) => set_blocking(claims, text, true),
            _ => {}
        },
        Action::SignOff { .. } | Action::Reset => {}
    }
}

fn discard(claims: &mut Claims, reason: &str, is_covered: impl Fn(&Finding) -> bool) {
    for covered in claims.findings.extract_if(.., |it| is_covered(it)) {
        let cause = DiscardCause::Dismissed;
        let discarded = Discarded::finding(covered, cause, reason.to_owned());
        claims.discarded.push(discarded);
    }
}

fn restore(claims: &mut Claims, finding: &Finding) {
    let is_it = |it: &mut Discarded| {
        it.cause == DiscardCause::Dismissed && it.id.as_ref() == Some(&finding.id)
    };
    if claims.discarded.extract_if(.., is_it).count() > 0 {
        claims.findings.push(finding.clone());
        claims.sort();
    }
}

fn set_blocking(claims: &mut Claims, text: &str, blocks: bool) {
    for criterion in claims.criteria.iter_mut().filter(|it| it.text == text) {
        criterion.blocking = blocks && criterion.status == Status::Unmet;
    }
}
