//! Which of the claims that stand block, and the verdict that follows.

use super::claims::Claims;
use super::earlier::Earlier;
use super::policy::Policy;
use crate::domain::{Challenge, Finding, Status, Verdict};

pub fn mark_blocking(claims: &mut Claims, earlier: &Earlier, policy: &Policy) {
    for finding in &mut claims.findings {
        finding.blocking = blocks(finding, policy);
        if policy.fail_on.covers(finding.severity) && !finding.is_secret {
            finding.challenge.get_or_insert(Challenge::Unchallenged);
        }
    }
    for criterion in &mut claims.criteria {
        criterion.blocking = criterion.status == Status::Unmet
            && policy.criteria_block
            && !earlier.is_dismissed(&criterion.text)
            && survived(criterion.challenge, policy);
    }
}

fn blocks(finding: &Finding, policy: &Policy) -> bool {
    if !policy.fail_on.covers(finding.severity) {
        return false;
    }
    if finding.is_secret {
        return policy.secrets_block;
    }
    // Neither doubt nor a failure clears what has blocked before; only a refutation does.
    let is_in_doubt = finding.challenge == Some(Challenge::Unsure);
    if finding.carried_from.is_some() && (is_in_doubt || policy.blocks_despite_failure) {
        return true;
    }
    // With no challenge to settle it, the reviewer's own doubt stands.
    if !policy.challenges && finding.unconfirmed.is_some() && finding.carried_from.is_none() {
        return policy.unsure_blocks;
    }
    survived(finding.challenge, policy)
}

fn survived(challenge: Option<Challenge>, policy: &Policy) -> bool {
    match challenge {
        Some(Challenge::Confirmed) => true,
        Some(Challenge::Unsure) => policy.unsure_blocks,
        Some(Challenge::Unchallenged) | None => !policy.challenges,
    }
}

/// The one place where a verdict is made. A block outranks a failure, and a failure is never an approval.
pub fn verdict(claims: &Claims, is_handed_off: bool) -> Verdict {
    let has_blocker = claims.findings.iter().any(|finding| finding.blocking)
        || claims.criteria.iter().any(|criterion| criterion.blocking);
    let has_no_claim = claims.findings.is_empty() && claims.discarded.is_empty();
    let all_met = claims
        .criteria
        .iter()
        .all(|criterion| criterion.status == Status::Met);
    if is_handed_off {
        Verdict::HandedOff
    } else if has_blocker {
        Verdict::ChangesRequested
    } else if claims.has_failure {
        Verdict::NotReviewed
    } else if has_no_claim && !claims.has_reviewable_files {
        Verdict::NothingToReview
    } else if has_no_claim && all_met && !claims.checked.is_empty() {
        Verdict::Approved
    } else {
        Verdict::Commented
    }
}
