//! After the challenge: which claims block, and the verdict that follows.

use super::claims::{Claims, Earlier, apply_dismissals};
use super::event::{Event, Review};
use super::policy::Policy;
use super::rulings::{Challenged, apply_rulings, join_repeats};
use crate::domain::{Challenge, ChangeMark, Finding, Mark, Status, Verdict, extend_distinct};

/// The one place where a verdict is made.
/// A block outranks a failure, and a failure is never an approval.
pub fn verdict(claims: &Claims, is_handed_off: bool) -> Verdict {
    let has_blocker = claims.findings.iter().any(|finding| finding.blocking)
        || claims.criteria.iter().any(|criterion| criterion.blocking);
    let has_no_claim = claims.findings.is_empty() && claims.discarded.is_empty();
    let all_met = claims.criteria.iter().all(|it| it.status == Status::Met);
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

/// Applies the rulings, and marks what blocks. Returns the refutations to remember.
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

    for finding in &mut claims.findings {
        finding.blocking = blocks(finding, policy);
        if policy.fail_on.covers(finding.severity) && !finding.is_secret {
            finding.challenge.get_or_insert(Challenge::Unchallenged);
        }
    }
    for criterion in &mut claims.criteria {
        criterion.blocking = criterion.status == Status::Unmet
            && policy.criteria_block
            && !earlier.is_dismissed(criterion)
            && survived(criterion.challenge, policy);
    }
    claims.sort();
    refutations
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

/// What the state keeps of a review. An unmet criterion is tied to `tip`, the newest commit.
pub fn record_of(claims: &Claims, change: ChangeMark, tip: Mark, push: Option<String>) -> Review {
    let mut marks = Vec::new();
    for finding in claims.findings.iter().filter(|finding| finding.blocking) {
        extend_distinct(&mut marks, finding.origin.marks.clone());
    }
    if claims.criteria.iter().any(|criterion| criterion.blocking) {
        extend_distinct(&mut marks, [tip]);
    }
    // Only a hand-off shows the files again.
    let files = if marks.is_empty() {
        &[]
    } else {
        &claims.files[..]
    };
    Review {
        change,
        verdict: verdict(claims, false),
        is_complete: !claims.has_failure,
        findings: claims.findings.clone(),
        fixed: claims.fixed.clone(),
        criteria: claims.criteria.clone(),
        files: files.to_vec(),
        marks,
        push,
    }
}
