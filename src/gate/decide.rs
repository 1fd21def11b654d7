//! The gate's steps, in the order in which a review takes them.

use super::blocking::{mark_blocking, verdict};
use super::carry::{carry_over, join_repeats, warn_of_dropped_criteria};
use super::claims::Claims;
use super::dismiss::apply_dismissals;
use super::earlier::Earlier;
use super::event::Event;
use super::history::{CaseState, Review};
use super::human::HumanDecision;
use super::policy::Policy;
use super::rounds;
use super::rulings::{Challenged, apply_rulings};
use crate::domain::{ChangeMark, Mark, Verdict, extend_distinct};

/// A verdict that needs no model.
pub enum Settled<'a> {
    SignedOff(&'a HumanDecision),
    /// Holds the review that spent the last round.
    HandedOff(&'a Review),
}

/// One review's claims, once it is known which of them block.
pub struct Judgement {
    pub change: ChangeMark,
    pub claims: Claims,
    /// What is to be remembered about refutations.
    pub refutations: Vec<Event>,
    /// The newest commit, which answers for the criteria.
    pub tip: Mark,
    /// The same for all the refs of one push.
    pub push: Option<String>,
}

pub struct Decision {
    pub verdict: Verdict,
    /// 0 for a review outside the rounds.
    pub round: usize,
    pub claims: Claims,
    /// What is to be recorded.
    pub events: Vec<Event>,
}

/// Before a review: no model is asked about a change that is signed off or handed off.
pub fn settled<'a>(
    history: &'a CaseState,
    change: &ChangeMark,
    is_empty: bool,
    policy: &Policy,
) -> Option<Settled<'a>> {
    if let Some(sign_off) = history.sign_off_for(change) {
        return Some(Settled::SignedOff(sign_off));
    }
    if is_empty || !policy.is_held_by_history {
        return None;
    }
    history.hand_off().map(Settled::HandedOff)
}

/// Before the challenges: earlier blockers join the reviewers' claims, and dismissed ones go.
pub fn weigh(claims: &mut Claims, earlier: &Earlier, change: &ChangeMark, policy: &Policy) {
    warn_of_dropped_criteria(claims, &earlier.unmet, policy);
    carry_over(claims, earlier, change, policy);
    apply_dismissals(claims, earlier);
}

/// After the challenges: which claims stand, and which block. Returns the refutations to remember.
pub fn judge(
    claims: &mut Claims,
    challenged: Vec<Challenged>,
    earlier: &Earlier,
    policy: &Policy,
) -> Vec<Event> {
    let refutations = apply_rulings(claims, challenged);
    // A blocker that has moved may have moved onto dismissed code.
    apply_dismissals(claims, earlier);
    join_repeats(claims, &earlier.blockers);
    mark_blocking(claims, earlier, policy);
    claims.sort();
    refutations
}

/// Last: the round, the verdict, and the events to record.
pub fn decide(
    history: &CaseState,
    earlier: &Earlier,
    judged: Judgement,
    policy: &Policy,
) -> Decision {
    let review = record_of(&judged);
    let claims = judged.claims;
    let mut events = judged.refutations;
    let mut round = 0;
    let mut is_handed_off = false;
    // Work that was reverted has nothing left to review, and that closes its case.
    let is_idle = review.verdict == Verdict::NothingToReview && claims.fixed.is_empty();
    if policy.counts_rounds && !is_idle {
        let count = rounds::count(history, review, &earlier.blockers, policy);
        if policy.spends_rounds {
            round = count.round;
        }
        is_handed_off = count.is_handed_off;
        events.extend(count.events);
    } else if policy.is_held_by_history && review.blocks() {
        events = vec![
            rounds::leave_open(history, &review),
            Event::Reviewed(review),
        ];
    } else if policy.counts_rounds || !review.findings.is_empty() {
        // Any other range is kept only so that `dismiss` can find its findings.
        events = vec![Event::Reviewed(review)];
    } else {
        events.clear();
    }
    Decision {
        verdict: verdict(&claims, is_handed_off),
        round,
        claims,
        events,
    }
}

fn record_of(judged: &Judgement) -> Review {
    let claims = &judged.claims;
    let mut marks = Vec::new();
    for finding in claims.findings.iter().filter(|finding| finding.blocking) {
        extend_distinct(&mut marks, finding.origin.marks.clone());
    }
    if claims.criteria.iter().any(|criterion| criterion.blocking) {
        extend_distinct(&mut marks, [judged.tip.clone()]);
    }
    // Only a hand-off shows the files again.
    let mut files = Vec::new();
    if !marks.is_empty() {
        files = claims.files.clone();
    }
    Review {
        change: judged.change.clone(),
        verdict: verdict(claims, false),
        is_complete: !claims.has_failure,
        findings: claims.findings.clone(),
        fixed: claims.fixed.clone(),
        criteria: claims.criteria.clone(),
        files,
        marks,
        push: judged.push.clone(),
    }
}
