//! Which claims are challenged, and what each ruling does.

use super::claims::Claims;
use super::earlier::{Earlier, Refutation};
use super::event::Event;
use super::policy::Policy;
use crate::domain::{
    Answer, Challenge, Criterion, DiscardCause, Discarded, Finding, Ruling, Severity, Status,
};

#[derive(Clone, Debug)]
pub enum Subject {
    Finding(Finding),
    /// An earlier blocker whose quoted code has changed.
    Moved(Finding),
    /// One that a reviewer found unmet.
    Criterion(Criterion),
}

#[derive(Clone, Debug)]
pub struct Challenged {
    pub subject: Subject,
    /// A digest of what it claims.
    pub claim: String,
    /// An earlier refutation of it counted in the present code.
    pub was_refuted: bool,
    /// `None` when the challenge failed.
    pub ruling: Option<Ruling>,
    /// For a moved blocker: the same claim at the code that the challenger quoted.
    pub new_place: Option<Finding>,
}

impl Subject {
    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) | Self::Moved(finding) => Some(finding),
            Self::Criterion(_) => None,
        }
    }
}

/// Every claim is challenged, whatever its severity, since the challenge may raise it.
pub fn subjects(claims: &Claims, earlier: &Earlier, policy: &Policy) -> Vec<Subject> {
    let mut subjects = Vec::new();
    if !policy.challenges {
        return subjects;
    }
    for finding in &claims.findings {
        if !finding.is_secret && finding.challenge.is_none() {
            subjects.push(Subject::Finding(finding.clone()));
        }
    }
    subjects.extend(claims.moved.iter().cloned().map(Subject::Moved));
    for criterion in &claims.criteria {
        let may_block = policy.criteria_block && !earlier.is_dismissed(&criterion.text);
        if may_block && criterion.status == Status::Unmet {
            subjects.push(Subject::Criterion(criterion.clone()));
        }
    }
    subjects
}

/// Returns what is to be remembered about refutations.
pub fn apply_rulings(claims: &mut Claims, challenged: Vec<Challenged>) -> Vec<Event> {
    let mut events = Vec::new();
    let mut twins = Vec::new();
    for Challenged {
        subject,
        claim,
        was_refuted,
        ruling,
        new_place,
    } in challenged
    {
        match subject {
            Subject::Finding(finding) => {
                let twin = ruling.as_ref().and_then(|it| it.same_as.clone());
                twins.extend(twin.map(|twin| (finding.id.clone(), twin)));
                let event = settle_finding(claims, &finding.id, claim, ruling);
                // A refutation of other code stays, since it says where the fault is not open.
                let is_news = |event: &Event| match event {
                    Event::Refuted(_) => !was_refuted,
                    _ => was_refuted,
                };
                events.extend(event.filter(is_news));
            }
            Subject::Moved(blocker) => settle_moved(claims, blocker, ruling, new_place),
            Subject::Criterion(criterion) => settle_criterion(claims, &criterion.id, ruling),
        }
    }
    for (one, other) in twins {
        join_twins(claims, &one, &other);
    }
    // Where nobody challenges, a blocker is fixed once its code has changed.
    claims.fixed.append(&mut claims.moved);
    events
}

fn settle_finding(
    claims: &mut Claims,
    id: &str,
    claim: String,
    ruling: Option<Ruling>,
) -> Option<Event> {
    let is_waiting = |finding: &Finding| finding.id == id && finding.challenge.is_none();
    let position = claims.findings.iter().position(is_waiting)?;
    let finding = &mut claims.findings[position];
    finding.challenge = Some(challenge_of(ruling.as_ref()));
    let ruling = ruling?;
    finding.challenge_reason = Some(ruling.reason.clone());
    take_reproduction(finding, &ruling);
    // Asking again must not be a way past a blocker whose code has not changed.
    if finding.carried_from.is_none() {
        rate(finding, ruling.severity);
    }
    if ruling.answer != Answer::Refuted {
        return Some(Event::NotRefuted(id.to_owned()));
    }
    let mut refuted = claims.findings.remove(position);
    if refuted.carried_from.is_some() {
        refuted.challenge = None;
        claims.fixed.push(refuted);
    } else {
        let reason = refutation_text(&ruling);
        claims
            .discarded
            .push(Discarded::finding(refuted, DiscardCause::Refuted, reason));
    }
    Some(Event::Refuted(Refutation {
        finding: id.to_owned(),
        reason: ruling.reason,
        claim,
        evidence: ruling.evidence,
        lookups: ruling.basis.lookups,
    }))
}

/// A blocker whose code has changed goes on only if it is confirmed in the present code.
fn settle_moved(
    claims: &mut Claims,
    mut blocker: Finding,
    ruling: Option<Ruling>,
    new_place: Option<Finding>,
) {
    claims.moved.retain(|moved| *moved != blocker);
    let Some(ruling) = ruling else { return };
    take_reproduction(&mut blocker, &ruling);
    blocker.challenge_reason = Some(ruling.reason);
    match new_place {
        Some(mut finding) if ruling.answer == Answer::Confirmed => {
            while let Some(reported) = claims.take_finding(&finding.id) {
                finding.absorb(reported);
            }
            let mut confirmed = finding.judged_like(&blocker);
            confirmed.challenge = Some(Challenge::Confirmed);
            confirmed.carried_from = Some(blocker.first_id().to_owned());
            rate(&mut confirmed, ruling.severity);
            claims.findings.push(confirmed);
        }
        _ => claims.fixed.push(blocker),
    }
}

/// A ruling without one leaves the earlier script, for a later round to run.
fn take_reproduction(finding: &mut Finding, ruling: &Ruling) {
    if ruling.reproduction.is_some() {
        finding.reproduction = ruling.reproduction.clone();
    }
}

/// A lowered finding starts afresh: it is no longer the blocker that it may once have been.
fn rate(finding: &mut Finding, rating: Option<Severity>) {
    let Some(severity) = rating else { return };
    if severity > finding.severity {
        finding.lowered_from = Some(finding.severity);
        finding.carried_from = None;
    } else if severity < finding.severity {
        finding.raised_from = Some(finding.severity);
    }
    finding.severity = severity;
}

/// Shows two confirmed findings of one fault once. The graver leads, and no open blocker is lost.
fn join_twins(claims: &mut Claims, repeat: &str, first: &str) {
    let confirmed = |id: &str| {
        let is_it = |it: &Finding| it.id == id && it.challenge == Some(Challenge::Confirmed);
        claims.findings.iter().position(is_it)
    };
    let (Some(mut kept), Some(mut dropped)) = (confirmed(first), confirmed(repeat)) else {
        return;
    };
    let rank = |at: usize| {
        (
            claims.findings[at].severity,
            claims.findings[at].carried_from.is_none(),
        )
    };
    if rank(dropped) < rank(kept) {
        std::mem::swap(&mut kept, &mut dropped);
    }
    if kept != dropped && claims.findings[dropped].carried_from.is_none() {
        let repeated = claims.findings[dropped].clone();
        claims.findings[kept].absorb(repeated);
        claims.findings.remove(dropped);
    }
}

fn settle_criterion(claims: &mut Claims, id: &str, ruling: Option<Ruling>) {
    let Some(criterion) = claims
        .criteria
        .iter_mut()
        .find(|criterion| criterion.id == id)
    else {
        return;
    };
    match ruling {
        Some(ruling) if ruling.answer == Answer::Refuted => {
            let reason = refutation_text(&ruling);
            let discarded =
                Discarded::criterion(id, &criterion.reason, DiscardCause::Refuted, reason);
            claims.discarded.push(discarded);
            criterion.status = Status::Met;
            criterion.reason = ruling.reason;
        }
        ruling => criterion.challenge = Some(challenge_of(ruling.as_ref())),
    }
}

fn challenge_of(ruling: Option<&Ruling>) -> Challenge {
    match ruling {
        None => Challenge::Unchallenged,
        Some(ruling) if ruling.answer == Answer::Confirmed => Challenge::Confirmed,
        Some(_) => Challenge::Unsure,
    }
}

fn refutation_text(ruling: &Ruling) -> String {
    let mut places = Vec::new();
    for evidence in &ruling.evidence {
        places.push(format!("{}:{}", evidence.file, evidence.line));
    }
    format!("refuted: {} ({})", ruling.reason, places.join(", "))
}
