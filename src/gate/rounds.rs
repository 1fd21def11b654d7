//! What a review of the branch's own change does to its rounds.

use super::earlier::OpenBlocker;
use super::event::{Event, LeftOpen};
use super::history::{CaseState, ROUNDS, Review};
use super::policy::Policy;
use crate::domain::{Challenge, Finding, Severity, Status, Verdict, extend_distinct};

pub struct Count {
    /// The number of the round that the review belongs to.
    pub round: usize,
    pub is_handed_off: bool,
    pub events: Vec<Event>,
}

/// `examined` are the earlier blockers that the review knew of.
pub fn count(
    history: &CaseState,
    mut review: Review,
    examined: &[OpenBlocker],
    policy: &Policy,
) -> Count {
    // By hand and in the hook, one commit can have two bases; that is still one try.
    let is_current = history.rounds.last().is_some_and(|round| {
        round.change.name() == review.change.name() || round.change.head == review.change.head
    });
    let was_counted = history.counted.iter().any(|it| it == review.change.name());
    let is_new = !is_current && !was_counted;
    let spends_round = policy.spends_rounds && is_new && deserves_round(&review);
    // Stacked branches in one push are one try.
    let is_same_push = review.push.is_some()
        && history
            .rounds
            .last()
            .is_some_and(|it| it.push == review.push);
    let is_next = match review.verdict {
        Verdict::ChangesRequested => spends_round && !is_same_push,
        _ => !is_current,
    };
    let round = (history.rounds.len() + usize::from(is_next)).clamp(1, ROUNDS);

    let blockers = open_blockers(history, &review, examined);
    let unmet = unmet_criteria(history, &review);
    let mut is_handed_off = history.hand_off().is_some();
    let mut events = Vec::new();
    if spends_round && is_same_push {
        events.push(Event::RoundShared(review.change.name().to_owned()));
    } else if spends_round && !is_handed_off {
        is_handed_off = round == ROUNDS;
        if is_handed_off {
            review.verdict = Verdict::HandedOff;
        }
        events.push(Event::RoundSpent(review.clone()));
    } else if policy.ends_cycles && blockers.is_empty() && closes_cycle(&review, &unmet) {
        is_handed_off = false;
        if !history.rounds.is_empty() {
            events.push(Event::CycleClosed);
        }
    }
    let was_clear = history.outstanding.is_empty() && history.unmet.is_empty();
    if !was_clear || !blockers.is_empty() || !unmet.is_empty() {
        events.push(Event::LeftOpen(LeftOpen {
            cleared: cleared_blockers(&review, examined, &blockers),
            blockers,
            checked_in: checked_in(history, &review),
            unmet,
        }));
    }
    events.push(Event::Reviewed(review));
    Count {
        round,
        is_handed_off,
        events,
    }
}

/// A push of a tag, or of the start of a branch, spends no round. What blocks it still stays open.
pub fn leave_open(history: &CaseState, review: &Review) -> Event {
    Event::LeftOpen(LeftOpen {
        blockers: open_blockers(history, review, &[]),
        cleared: Vec::new(),
        checked_in: String::new(),
        unmet: history.unmet.clone(),
    })
}

/// A failed run whose only blockers are earlier ones, or our own scan's, has used no model's
/// judgement.
fn deserves_round(review: &Review) -> bool {
    let mut blockers = review.findings.iter().filter(|finding| finding.blocking);
    let is_judged =
        |it: &Finding| !it.is_secret && (review.is_complete || it.carried_from.is_none());
    let by_model = blockers.clone().any(is_judged)
        || review.criteria.iter().any(|criterion| criterion.blocking);
    let by_scan = review.is_complete && blockers.any(|finding| !finding.is_only_in_history());
    by_model || by_scan
}

fn stays_open(finding: &Finding) -> bool {
    let is_out = finding.is_already_out && finding.has_blocked();
    finding.blocking || is_out || (finding.carried_from.is_some() && !finding.is_secret)
}

/// Only a complete review that knew of a blocker can clear it.
fn open_blockers(history: &CaseState, review: &Review, examined: &[OpenBlocker]) -> Vec<Finding> {
    let mut open: Vec<_> = review
        .findings
        .iter()
        .filter(|it| stays_open(it))
        .cloned()
        .collect();
    for earlier in &history.outstanding {
        let was_examined = examined
            .iter()
            .any(|blocker| blocker.recorded.id == earlier.id);
        let is_listed = open
            .iter()
            .any(|now| now.id == earlier.id || now.first_id() == earlier.id);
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
        let is_gone = blocker.standing.is_none() || blocker.is_refuted;
        let mut listed = open.iter().chain(&cleared);
        if is_gone && listed.all(|it| it.id != blocker.recorded.id) {
            cleared.push(blocker.recorded.clone());
        }
    }
    cleared
}

/// The change that all the open blockers have been checked against, if there is one.
fn checked_in(history: &CaseState, review: &Review) -> String {
    if review.is_complete {
        return review.change.name().to_owned();
    }
    if history.outstanding_in != review.change.name() && review.findings.iter().any(stays_open) {
        return String::new();
    }
    history.outstanding_in.clone()
}

fn unmet_criteria(history: &CaseState, review: &Review) -> Vec<String> {
    let mut unmet = history.unmet.clone();
    for criterion in &review.criteria {
        if criterion.blocking {
            extend_distinct(&mut unmet, [criterion.text.clone()]);
        } else if review.is_complete && criterion.status == Status::Met {
            unmet.retain(|text| *text != criterion.text);
        }
    }
    unmet
}

/// A blocker that only `--fail-on never` let through keeps the cycle open.
fn closes_cycle(review: &Review, unmet: &[String]) -> bool {
    let was_waved_through = review.findings.iter().any(|finding| {
        let is_sure = finding.challenge != Some(Challenge::Unsure);
        finding.severity == Severity::Blocker && is_sure && !finding.is_already_out
    });
    let has_unmet = review
        .criteria
        .iter()
        .any(|criterion| unmet.contains(&criterion.text));
    review.is_complete && !has_unmet && !was_waved_through
}
