//! What a review does to the rounds and the open blockers of its case.

use super::claims::{Earlier, OpenBlocker};
use super::event::{CaseState, Event, HumanDecision, LeftOpen, ROUNDS, Review};
use super::policy::Policy;
use crate::domain::{Challenge, ChangeMark, Finding, Severity, Status, Verdict, extend_distinct};

/// A verdict that needs no model.
pub enum Settled<'a> {
    SignedOff(&'a HumanDecision),
    /// Holds the review that spent the last round.
    HandedOff(&'a Review),
}

/// Before a review: no model is asked about a change that is signed off or handed off.
pub fn settled<'a>(
    case: &'a CaseState,
    change: &ChangeMark,
    is_empty: bool,
    policy: &Policy,
) -> Option<Settled<'a>> {
    if let Some(sign_off) = case.sign_off_for(change) {
        return Some(Settled::SignedOff(sign_off));
    }
    if is_empty || !policy.is_held_by_case {
        return None;
    }
    case.hand_off().map(Settled::HandedOff)
}

#[derive(Default)]
pub struct RoundCount {
    /// The round that the review belongs to, or 0 for one outside the rounds.
    pub round: usize,
    pub is_handed_off: bool,
    /// What is to be recorded.
    pub events: Vec<Event>,
}

/// `refutations` are the events of `judge`. Only a review of the branch's own range keeps them.
pub fn count_round(
    case: &CaseState,
    earlier: &Earlier,
    mut review: Review,
    refutations: Vec<Event>,
    policy: &Policy,
) -> RoundCount {
    let mut count = RoundCount::default();
    // A branch that was reverted has nothing to review either, but it clears its blockers.
    let is_idle = review.verdict == Verdict::NothingToReview && review.fixed.is_empty();
    if policy.counts_rounds && !is_idle {
        count = count_own_range(case, &mut review, &earlier.blockers, policy);
        count.events.splice(0..0, refutations);
    } else if policy.is_held_by_case && review.blocks() {
        // A push of a tag, or of the start of a branch, spends no round. What blocks it stays open.
        count.events.push(Event::LeftOpen(LeftOpen {
            blockers: open_blockers(case, &review, &[]),
            cleared: Vec::new(),
            checked_in: String::new(),
            unmet: case.unmet.clone(),
        }));
    } else if !policy.counts_rounds && review.findings.is_empty() {
        // Any other range is kept only so that `dismiss` can find its findings.
        return count;
    }
    count.events.push(Event::Reviewed(review));
    count
}

/// `examined` are the earlier blockers that the review knew of.
fn count_own_range(
    case: &CaseState,
    review: &mut Review,
    examined: &[OpenBlocker],
    policy: &Policy,
) -> RoundCount {
    let change = review.change.name().to_owned();
    let last = case.rounds.last();
    // By hand and in the hook, one commit can have two bases; that is still one try.
    let is_current =
        last.is_some_and(|it| it.change.name() == change || it.change.head == review.change.head);
    let is_new = !is_current && !case.counted.contains(&change);
    let spends_round = policy.spends_rounds && is_new && deserves_round(review);
    // Stacked branches in one push are one try.
    let is_same_push = review.push.is_some() && last.is_some_and(|it| it.push == review.push);
    let is_next = match review.verdict {
        Verdict::ChangesRequested => spends_round && !is_same_push,
        _ => !is_current,
    };
    let round = (case.rounds.len() + usize::from(is_next)).clamp(1, ROUNDS);

    let blockers = open_blockers(case, review, examined);
    let unmet = unmet_criteria(case, review);
    let mut is_handed_off = case.hand_off().is_some();
    let mut events = Vec::new();
    if spends_round && is_same_push {
        events.push(Event::RoundShared(change));
    } else if spends_round && !is_handed_off {
        is_handed_off = round == ROUNDS;
        if is_handed_off {
            review.verdict = Verdict::HandedOff;
        }
        events.push(Event::RoundSpent(review.clone()));
    } else if policy.closes_cases && blockers.is_empty() && closes_case(review, &unmet) {
        is_handed_off = false;
        if !case.rounds.is_empty() {
            events.push(Event::CaseClosed);
        }
    }

    let was_clear = case.outstanding.is_empty() && case.unmet.is_empty();
    if !was_clear || !blockers.is_empty() || !unmet.is_empty() {
        events.push(Event::LeftOpen(LeftOpen {
            cleared: cleared_blockers(review, examined, &blockers),
            blockers,
            checked_in: checked_in(case, review),
            unmet,
        }));
    }
    RoundCount {
        round: if policy.spends_rounds { round } else { 0 },
        is_handed_off,
        events,
    }
}

/// A failed review spends no round for earlier blockers or secrets, since no model found those now.
fn deserves_round(review: &Review) -> bool {
    let mut blockers = review.findings.iter().filter(|finding| finding.blocking);
    let is_from_model =
        |it: &Finding| !it.is_secret && (review.is_complete || it.carried_from.is_none());
    let by_model = blockers.clone().any(is_from_model)
        || review.criteria.iter().any(|criterion| criterion.blocking);
    let by_scan = review.is_complete && blockers.any(|finding| !finding.is_only_in_history());
    by_model || by_scan
}

fn stays_open(finding: &Finding) -> bool {
    let is_out = finding.is_already_out && finding.has_blocked();
    finding.blocking || is_out || (finding.carried_from.is_some() && !finding.is_secret)
}

/// Only a complete review that knew of a blocker can clear it.
fn open_blockers(case: &CaseState, review: &Review, examined: &[OpenBlocker]) -> Vec<Finding> {
    let mut open = review.findings.clone();
    open.retain(stays_open);
    for earlier in &case.outstanding {
        let id = &earlier.id;
        let was_examined = examined.iter().any(|it| it.recorded.id == *id);
        let is_listed = open.iter().any(|it| it.id == *id || it.first_id() == id);
        if !(is_listed || (review.is_complete && was_examined)) {
            open.push(earlier.clone());
        }
    }
    open
}

fn cleared_blockers(review: &Review, examined: &[OpenBlocker], open: &[Finding]) -> Vec<Finding> {
    // These have the claim as it was refuted, with any other wordings.
    let mut cleared = review.fixed.clone();
    for blocker in examined {
        let is_gone = blocker.present.is_none() || blocker.is_refuted;
        let mut listed = open.iter().chain(&cleared);
        if is_gone && listed.all(|it| it.id != blocker.recorded.id) {
            cleared.push(blocker.recorded.clone());
        }
    }
    cleared
}

/// The change that all the open blockers have been checked against, if there is one.
fn checked_in(case: &CaseState, review: &Review) -> String {
    if review.is_complete {
        return review.change.name().to_owned();
    }
    if case.outstanding_in != review.change.name() && review.findings.iter().any(stays_open) {
        return String::new();
    }
    case.outstanding_in.clone()
}

fn unmet_criteria(case: &CaseState, review: &Review) -> Vec<String> {
    let mut unmet = case.unmet.clone();
    for criterion in &review.criteria {
        if criterion.blocking {
            extend_distinct(&mut unmet, [criterion.text.clone()]);
        } else if review.is_complete && criterion.status == Status::Met {
            unmet.retain(|text| *text != criterion.text);
        }
    }
    unmet
}

/// A blocker that only `--fail-on never` let through keeps the case open.
fn closes_case(review: &Review, unmet: &[String]) -> bool {
    let was_waved_through = review.findings.iter().any(|finding| {
        let is_sure = finding.challenge != Some(Challenge::Unsure);
        finding.severity == Severity::Blocker && is_sure && !finding.is_already_out
    });
    let has_unmet = review.criteria.iter().any(|it| unmet.contains(&it.text));
    review.is_complete && !has_unmet && !was_waved_through
}
