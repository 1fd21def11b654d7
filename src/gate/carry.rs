//! Carry-over: every earlier blocker is accounted for, by its own claim.

use super::claims::Claims;
use super::earlier::{Earlier, OpenBlocker};
use super::policy::Policy;
use crate::domain::{Challenge, ChangeMark, Finding};

/// Adds each earlier blocker to the findings, to the moved ones or to the fixed ones.
pub fn carry_over(claims: &mut Claims, earlier: &Earlier, change: &ChangeMark, policy: &Policy) {
    let is_same_change = earlier.checked_in == change.name() && policy.replays;
    for blocker in &earlier.blockers {
        if blocker.is_refuted {
            // The reviewer's stored opinion still has the claim.
            let is_repeat =
                |it: &Finding| it.id == blocker.recorded.id && it.title == blocker.recorded.title;
            claims.findings.retain(|it| !is_repeat(it));
        } else if claims.has_failure && !policy.blocks_despite_failure {
            warn_of(claims, blocker);
        } else if !claims.has_failure || blocker.standing.is_some() || blocker.recorded.is_secret {
            // A failed review can show that a blocker is there, but not that it is fixed.
            carry(claims, blocker, is_same_change, policy);
        }
    }
}

/// An author must not be able to pass unnoticed by deleting the criterion that blocked.
pub fn warn_of_dropped_criteria(claims: &mut Claims, unmet: &[String], policy: &Policy) {
    if !policy.counts_rounds || !policy.criteria_block || !claims.has_reviewable_files {
        return;
    }
    for text in unmet {
        if claims
            .criteria
            .iter()
            .all(|criterion| criterion.text != *text)
        {
            claims.warnings.push(format!(
                "a criterion that was found unmet is no longer listed: {text}"
            ));
        }
    }
}

fn warn_of(claims: &mut Claims, blocker: &OpenBlocker) {
    if let Some(Finding {
        file, line, title, ..
    }) = &blocker.standing
    {
        let warning = format!("an earlier blocker is still open: {file}:{line} {title}");
        claims.warnings.push(warning);
    }
}

fn carry(claims: &mut Claims, blocker: &OpenBlocker, is_same_change: bool, policy: &Policy) {
    let recorded = &blocker.recorded;
    let present_id = match &blocker.standing {
        Some(standing) => &standing.id,
        None => &recorded.id,
    };
    let finding = match (claims.take_finding(present_id), &blocker.standing) {
        (Some(reported), _) => with_recorded_claim(reported, recorded),
        (None, Some(standing)) => standing.clone(),
        (None, None) if claims.has_failure => return,
        // The scan is exact, so a secret that it no longer finds is gone.
        (None, None) if recorded.is_secret => return claims.fixed.push(recorded.clone()),
        (None, None) => return claims.moved.push(recorded.clone()),
    };
    let is_replay = is_same_change && recorded.blocking && policy.fail_on.covers(finding.severity);
    let mut carried = finding.unjudged();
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

/// What is said of a line now may be another claim, whose refutation must not clear the old one.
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

/// Once each has had its challenge, a fault reported again on a neighbouring line is shown once.
pub fn join_repeats(claims: &mut Claims, blockers: &[OpenBlocker]) {
    let all = std::mem::take(&mut claims.findings);
    let (mut kept, fresh): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|finding| finding.carried_from.is_some());
    for finding in fresh {
        let is_new = blockers
            .iter()
            .all(|blocker| blocker.recorded.id != finding.id);
        match kept.iter_mut().find(|carried| is_repeat(&finding, carried)) {
            Some(carried) if is_new => carried.absorb(finding),
            _ => kept.push(finding),
        }
    }
    claims.findings = kept;
}

fn is_repeat(fresh: &Finding, carried: &Finding) -> bool {
    carried.carried_from.is_some()
        && carried.challenge == Some(Challenge::Confirmed)
        && fresh.challenge == Some(Challenge::Confirmed)
        && carried.severity <= fresh.severity
        && carried.coincides_with(fresh)
}
