//! Before the challenge: earlier blockers join the reviewers' claims, and dismissed ones go.

use serde::{Deserialize, Serialize};

use super::event::{Action, HumanDecision, Refutation};
use super::policy::Policy;
use crate::domain::{
    Challenge, ChangeMark, Criterion, DiscardCause, Discarded, FileStatus, Finding, Status,
    extend_distinct,
};

/// All that is said about one change. The gate's steps sort it into what stands and what does not.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Claims {
    pub findings: Vec<Finding>,
    pub criteria: Vec<Criterion>,
    pub discarded: Vec<Discarded>,
    /// What the reviewers say that they verified.
    pub checked: Vec<String>,
    /// Earlier blockers whose quoted code has changed. A challenge says whether each still holds.
    #[serde(skip)]
    pub moved: Vec<Finding>,
    /// Earlier blockers that this change cleared.
    pub fixed: Vec<Finding>,
    pub files: Vec<FileStatus>,
    /// The change has a file that a model can read.
    #[serde(skip)]
    pub has_reviewable_files: bool,
    /// Some part of the review failed.
    #[serde(skip)]
    pub has_failure: bool,
    pub warnings: Vec<String>,
}

impl Claims {
    /// Puts the worst first.
    pub(super) fn sort(&mut self) {
        let order = |it: &Finding| (it.severity, it.file.clone(), it.line);
        self.findings.sort_by_key(order);
    }

    /// Removes the finding with this id, and returns it.
    pub(super) fn take_finding(&mut self, id: &str) -> Option<Finding> {
        let position = self.findings.iter().position(|finding| finding.id == id)?;
        Some(self.findings.remove(position))
    }
}

/// What earlier reviews and decisions say about the present code. The caller looks that code up,
/// so that the gate reads no file.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    pub blockers: Vec<OpenBlocker>,
    /// Only those whose code stands.
    pub dismissals: Vec<Dismissal>,
    /// Each criterion's text, and the reason.
    pub dismissed_criteria: Vec<(String, String)>,
    /// All that the state has, whether or not their code stands.
    pub refutations: Vec<Refutation>,
    /// The criteria that blocked and have not been met since.
    pub unmet: Vec<String>,
    /// The change against which the blockers were last checked. For it, their challenges hold.
    pub checked_in: String,
}

impl Earlier {
    pub(super) fn is_dismissed(&self, criterion: &Criterion) -> bool {
        let mut dismissals = self.dismissed_criteria.iter();
        dismissals.any(|(text, _)| *text == criterion.text)
    }
}

#[derive(Clone, Debug)]
pub struct OpenBlocker {
    pub recorded: Finding,
    /// The finding at its present place, or `None` when its quoted code has changed.
    pub present: Option<Finding>,
    /// A refutation of it counts in the present code.
    pub is_refuted: bool,
}

#[derive(Clone, Debug)]
pub struct Dismissal {
    /// At its present place.
    pub dismissed: Finding,
    /// The ids of the findings that were shown beside it, which it therefore does not cover.
    pub spared: Vec<String>,
    /// What was decided, by whom, when and why.
    pub reason: String,
}

impl Dismissal {
    /// A graver claim on the same code is not what the person dismissed.
    pub fn covers(&self, finding: &Finding) -> bool {
        self.dismissed.coincides_with(finding)
            && finding.severity >= self.dismissed.severity
            && !self.spared.contains(&finding.id)
    }
}

/// Accounts for every earlier blocker, as a finding, as moved or as fixed, and drops what a person
/// has dismissed.
pub fn weigh(claims: &mut Claims, earlier: &Earlier, change: &ChangeMark, policy: &Policy) {
    // An author must not be able to pass unnoticed by deleting the criterion that blocked.
    if policy.counts_rounds && policy.criteria_block && claims.has_reviewable_files {
        for text in &earlier.unmet {
            if claims.criteria.iter().all(|it| it.text != *text) {
                let warning = "a criterion that was found unmet is no longer listed";
                claims.warnings.push(format!("{warning}: {text}"));
            }
        }
    }

    let is_same_change = earlier.checked_in == change.name() && policy.replays;
    for blocker in &earlier.blockers {
        let recorded = &blocker.recorded;
        if blocker.is_refuted {
            // The stored review of its file still has the claim.
            let is_repeat = |it: &Finding| it.id == recorded.id && it.title == recorded.title;
            claims.findings.retain(|it| !is_repeat(it));
        } else if claims.has_failure && !policy.blocks_despite_failure {
            if let Some(it) = &blocker.present {
                let blocker = format!("{}:{} {}", it.file, it.line, it.title);
                let warning = format!("an earlier blocker is still open: {blocker}");
                claims.warnings.push(warning);
            }
        } else if !claims.has_failure || blocker.present.is_some() || recorded.is_secret {
            // A failed review can show that a blocker is there, but not that it is fixed.
            carry(claims, blocker, is_same_change, policy);
        }
    }
    apply_dismissals(claims, earlier);
}

/// `is_same_change` says that the blocker was last checked against this very change.
fn carry(claims: &mut Claims, blocker: &OpenBlocker, is_same_change: bool, policy: &Policy) {
    let recorded = &blocker.recorded;
    let present_id = &blocker.present.as_ref().unwrap_or(recorded).id;
    let finding = match (claims.take_finding(present_id), &blocker.present) {
        (Some(reported), _) => with_recorded_claim(reported, recorded),
        (None, Some(present)) => present.clone(),
        (None, None) if claims.has_failure => return,
        // The scan is exact, so a secret that it no longer finds is gone.
        (None, None) if recorded.is_secret => return claims.fixed.push(recorded.clone()),
        (None, None) => return claims.moved.push(recorded.clone()),
    };
    let is_replay = is_same_change && recorded.blocking && policy.fail_on.covers(finding.severity);
    let mut carried = finding.with_outcome_of(&Finding::default());
    carried.origin = recorded.origin.clone();
    carried.reproduction = recorded.reproduction.clone();
    if is_replay && !claims.has_failure {
        carried.carried_from = recorded.carried_from.clone();
    } else {
        carried.carried_from = Some(recorded.first_id().to_owned());
    }
    let is_answered = is_same_change && recorded.challenge != Some(Challenge::Unchallenged);
    if is_answered || claims.has_failure {
        carried.keep_challenge_of(recorded);
    }
    claims.findings.push(carried);
}

/// Joins a new claim on a blocker's line to the old one, so that both must be refuted.
fn with_recorded_claim(reported: Finding, recorded: &Finding) -> Finding {
    if recorded.is_secret {
        return reported;
    }
    let mut both = Finding {
        id: reported.id.clone(),
        file: reported.file.clone(),
        line: reported.line,
        evidence: reported.evidence.clone(),
        line_in_quote: reported.line_in_quote,
        ..recorded.clone()
    };
    both.absorb(reported);
    both
}

pub fn apply_dismissals(claims: &mut Claims, earlier: &Earlier) {
    for dismissal in &earlier.dismissals {
        discard(claims, &dismissal.reason, |it| dismissal.covers(it));
    }
    for (text, reason) in &earlier.dismissed_criteria {
        for criterion in &claims.criteria {
            if criterion.text == *text && criterion.status == Status::Unmet {
                let cause = DiscardCause::Dismissed;
                let discarded = Discarded::criterion(&criterion.id, text, cause, reason.clone());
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
