//! Which claims are challenged, and what each ruling does.

use super::claims::{Claims, Earlier, OpenBlocker};
use super::event::{Event, Refutation};
use super::policy::Policy;
use crate::domain::{
    Answer, Challenge, Criterion, DiscardCause, Discarded, Evidence, Finding, Ruling, Severity,
    Status,
};

/// What the challenger is asked about.
#[derive(Clone, Debug)]
pub enum Subject {
    Finding(Finding),
    /// An earlier blocker whose quoted code has changed.
    Moved(Finding),
    /// One that a reviewer found unmet.
    Criterion(Criterion),
}

impl Subject {
    pub fn finding(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) | Self::Moved(finding) => Some(finding),
            Self::Criterion(_) => None,
        }
    }

    pub fn quotes(&self) -> &[Evidence] {
        self.finding().map_or(&[], |it| &it.evidence)
    }

    /// The claim, unless it is an earlier blocker or about a criterion.
    pub fn new_claim(&self) -> Option<&Finding> {
        match self {
            Self::Finding(finding) if finding.carried_from.is_none() => Some(finding),
            _ => None,
        }
    }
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
        let may_block = policy.criteria_block && !earlier.is_dismissed(criterion);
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
    for it in challenged {
        match it.subject {
            Subject::Finding(Finding { id, .. }) => {
                let twin = it.ruling.as_ref().and_then(|it| it.same_as.clone());
                let event = settle_finding(claims, &id, it.claim, it.ruling);
                // Only a changed answer is recorded. A refutation of other code stays, since it
                // says where the fault is not open.
                let is_news = |event: &Event| matches!(event, Event::Refuted(_)) != it.was_refuted;
                events.extend(event.filter(is_news));
                twins.extend(twin.map(|twin| (id, twin)));
            }
            Subject::Moved(blocker) => settle_moved(claims, blocker, it.ruling, it.new_place),
            Subject::Criterion(criterion) => settle_criterion(claims, &criterion.id, it.ruling),
        }
    }
    for (repeat, first) in twins {
        join_twins(claims, &repeat, &first);
    }
    // With no challenge, a blocker is fixed once its code has changed.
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
    // A ruling with no script leaves the earlier one, for a later round to run.
    finding.reproduction = ruling.reproduction.clone().or(finding.reproduction.take());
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
        let discarded = Discarded::finding(refuted, DiscardCause::Refuted, reason);
        claims.discarded.push(discarded);
    }
    Some(Event::Refuted(Refutation {
        finding: id.to_owned(),
        reason: ruling.reason,
        claim,
        evidence: ruling.evidence,
        lookups: ruling.lines_read.lookups,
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
    blocker.reproduction = ruling.reproduction.or(blocker.reproduction);
    blocker.challenge_reason = Some(ruling.reason);
    match new_place {
        Some(mut finding) if ruling.answer == Answer::Confirmed => {
            while let Some(reported) = claims.take_finding(&finding.id) {
                finding.absorb(reported);
            }
            let mut confirmed = finding.with_outcome_of(&blocker);
            confirmed.challenge = Some(Challenge::Confirmed);
            confirmed.carried_from = Some(blocker.first_id().to_owned());
            rate(&mut confirmed, ruling.severity);
            claims.findings.push(confirmed);
        }
        _ => claims.fixed.push(blocker),
    }
}

/// Sets the challenger's severity. A lowered finding no longer counts as an earlier blocker.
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
    let rank = |it: &Finding| (it.severity, it.carried_from.is_none());
    if rank(&claims.findings[dropped]) < rank(&claims.findings[kept]) {
        std::mem::swap(&mut kept, &mut dropped);
    }
    if kept != dropped && claims.findings[dropped].carried_from.is_none() {
        let repeated = claims.findings[dropped].clone();
        claims.findings[kept].absorb(repeated);
        claims.findings.remove(dropped);
    }
}

/// A confirmed finding that repeats an earlier blocker on a neighbouring line is joined to it.
pub fn join_repeats(claims: &mut Claims, blockers: &[OpenBlocker]) {
    let is_confirmed = |it: &Finding| it.challenge == Some(Challenge::Confirmed);
    let is_fresh = |it: &mut Finding| it.carried_from.is_none();
    let fresh: Vec<_> = claims.findings.extract_if(.., is_fresh).collect();
    for finding in fresh {
        let is_new = blockers.iter().all(|it| it.recorded.id != finding.id);
        let is_repeated = |carried: &&mut Finding| {
            carried.carried_from.is_some()
                && is_confirmed(carried)
                && carried.severity <= finding.severity
                && carried.coincides_with(&finding)
        };
        match claims.findings.iter_mut().find(is_repeated) {
            Some(carried) if is_new && is_confirmed(&finding) => carried.absorb(finding),
            _ => claims.findings.push(finding),
        }
    }
}

fn settle_criterion(claims: &mut Claims, id: &str, ruling: Option<Ruling>) {
    let Some(criterion) = claims.criteria.iter_mut().find(|it| it.id == id) else {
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
    let place = |quote: &Evidence| format!("{}:{}", quote.file, quote.line);
    let places: Vec<_> = ruling.evidence.iter().map(place).collect();
    format!("refuted: {} ({})", ruling.reason, places.join(", "))
}
