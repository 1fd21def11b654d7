//! Sentences that several formats share. They are not yet escaped for any of them.

use std::collections::BTreeMap;

use crate::domain::{Challenge, DiscardCause, Discarded, Finding, Status, Verdict};
use crate::review::Report;
use crate::text::{count, shorten};

pub const VERIFY_FIRST: &str =
    "Each finding is a claim: verify it against the code before editing.";
pub const ASK_A_PERSON: &str = "Two rounds are spent: stop and ask a person.";
const BRIEF_CHARACTERS: usize = 180;
const MOST_NAMED_FILES: usize = 10;

/// Decides which ways forward the page names.
#[derive(Clone, Copy, PartialEq)]
pub enum Audience {
    Person,
    /// Is told of no way around the gate.
    Agent,
    /// A comment or a job summary; a comment adds its own commands.
    Forge,
}

/// What follows the verdict's name.
pub fn outcome(report: &Report) -> String {
    let round = if report.round > 0 {
        format!(", round {} of 2", report.round)
    } else {
        String::new()
    };
    let unread = report.files.iter().filter(|file| !file.is_reviewed).count();
    let skipped = if unread > 0 {
        format!(" ({unread} skipped)")
    } else {
        String::new()
    };
    match report.verdict {
        Verdict::NothingToReview if unread > 0 => "every changed file is skipped".to_owned(),
        Verdict::NothingToReview if report.label.is_empty() => "no new code".to_owned(),
        Verdict::NothingToReview => format!("{} holds no change", report.label),
        Verdict::SignedOff => {
            let byline = report.sign_off.as_ref().map(|it| it.byline());
            format!("accepted {}", byline.unwrap_or_default())
        }
        Verdict::Approved => {
            format!(
                "no fault found in {}{skipped}",
                count(report.files.len() - unread, "file")
            )
        }
        Verdict::Commented => format!("{}; nothing blocks", remarks(report)),
        Verdict::NotReviewed if report.is_deferred() => "the push did not wait".to_owned(),
        Verdict::NotReviewed => "the review failed, so this is no approval".to_owned(),
        Verdict::ChangesRequested | Verdict::HandedOff => {
            let incomplete = if report.error.is_some() && !report.is_deferred() {
                "; part of the review failed"
            } else {
                ""
            };
            let place = if report.verdict == Verdict::HandedOff && !report.label.is_empty() {
                format!(" in {}", report.label)
            } else {
                String::new()
            };
            format!(
                "{} blocking{place}{round}{incomplete}",
                report.blocking_count()
            )
        }
    }
}

/// Why a review that blocks nothing is still no approval.
fn remarks(report: &Report) -> String {
    let mut remarks = vec![count(report.findings.len(), "finding")];
    if !report.discarded.is_empty() {
        remarks.push(format!(
            "{} discarded",
            count(report.discarded.len(), "claim")
        ));
    }
    let not_met = report
        .criteria
        .iter()
        .filter(|it| it.status != Status::Met)
        .count();
    if not_met > 0 {
        remarks.push(format!(
            "{not_met} of {} criteria not shown to be met",
            report.criteria.len()
        ));
    }
    remarks.join(", ")
}

pub fn cost(report: &Report) -> Option<String> {
    let usage = report.usage;
    let models = report.models.join(", ");
    if usage.requests == 0 {
        if !report.cached || models.is_empty() {
            return None;
        }

        return Some(format!(
            "Replayed the stored review by {models}; no request was made."
        ));
    }
    let cached = if usage.cached_input_tokens > 0 {
        format!(" ({} cached)", usage.cached_input_tokens)
    } else {
        String::new()
    };
    let dollars = usage
        .cost_usd
        .map_or_else(|| "price unknown".to_owned(), dollars);
    let requests = count(usage.requests as usize, "request");
    Some(format!(
        "{models}: {requests}, {} tokens in{cached}, {} out, {dollars}, {:.1} s",
        usage.input_tokens, usage.output_tokens, report.seconds
    ))
}

pub fn dollars(sum: f64) -> String {
    if sum > 0.0 && sum < 0.1 {
        format!("${sum:.4}")
    } else {
        format!("${sum:.2}")
    }
}

pub fn challenge(finding: &Finding) -> Option<String> {
    challenge_with(finding, brief)
}

/// `worded` may shorten the challenger's reason.
pub fn challenge_with(finding: &Finding, worded: fn(&str) -> String) -> Option<String> {
    let mut outcome = match finding.challenge? {
        Challenge::Confirmed => "confirmed",
        Challenge::Unsure if finding.blocking => "unsure",
        Challenge::Unsure => "unsure, so it does not block",
        Challenge::Unchallenged => "unchallenged",
    }
    .to_owned();
    if let Some(severity) = finding.lowered_from {
        outcome += &format!(", and lowered from {}", severity.word());
    }
    if let Some(severity) = finding.raised_from {
        outcome += &format!(", and raised from {}", severity.word());
    }
    match finding.challenge_reason.as_deref() {
        None | Some("") => Some(outcome),
        Some(reason) => Some(format!("{outcome}. {}", worded(reason))),
    }
}

/// The sentences of a challenger's reason that fit two lines. JSON has all of it.
pub fn brief(reason: &str) -> String {
    let start = shorten(reason, BRIEF_CHARACTERS);
    if start == reason {
        return reason.to_owned();
    }
    match (start.rfind(". "), start.rfind(' ')) {
        (Some(stop), _) if stop >= BRIEF_CHARACTERS / 4 => start[..=stop].to_owned(),
        (_, Some(space)) => format!("{}…", &start[..space]),
        _ => start.into_owned(),
    }
}

pub fn discarded(claim: &Discarded) -> String {
    match claim.cause {
        DiscardCause::Refuted => format!("{}: {}", claim.title, brief(&claim.reason)),
        _ => format!("{}: {}", claim.title, claim.reason),
    }
}

/// Labelled facts below a finding's heading; empty ones are left out.
pub fn details(finding: &Finding) -> Vec<(&'static str, String)> {
    let mut facts = vec![
        ("Breaks", finding.breaks.clone()),
        ("When", finding.trigger.clone()),
    ];
    if let Some(step) = &finding.unconfirmed
        && finding.challenge != Some(Challenge::Confirmed)
    {
        facts.push(("Not confirmed", step.clone()));
    }
    for other in &finding.also {
        facts.push(("Also", other.clone()));
    }
    if let Some(reproduction) = finding.current_reproduction() {
        let outcome = reproduction.outcome();
        facts.push((
            "Reproduction",
            format!(
                "{outcome}; `diff-review show {}` prints the script",
                finding.id
            ),
        ));
    }
    if finding.is_already_out {
        facts.push((
            "Does not block",
            "this code was already published".to_owned(),
        ));
    }
    if let Some(request) = &finding.dismissal_request {
        facts.push(("Dismissal requested", request.clone()));
    }
    facts.retain(|(_, text)| !text.is_empty());
    facts
}

/// Unread files and parts of files, by their reason, with a few names for each.
pub fn skipped(report: &Report) -> Vec<String> {
    // Nothing has been passed over yet. The background review lists what it skips.
    if report.is_deferred() {
        return Vec::new();
    }
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for file in report.files.iter().filter(|file| !file.is_reviewed) {
        let reason = file.reason.as_deref().unwrap_or_default();
        groups.entry(reason).or_default().push(&file.path);
    }
    for file in &report.files {
        if let Some(part) = &file.left_out {
            groups.entry(part).or_default().push(&file.path);
        }
    }
    let mut lines = Vec::new();
    for (reason, paths) in groups {
        let (named, rest) = paths.split_at(paths.len().min(MOST_NAMED_FILES));
        let mut names = named.join(", ");
        if !rest.is_empty() {
            names += &format!(" and {} more", rest.len());
        }
        lines.push(format!("{names} ({reason})"));
    }
    lines
}

/// What a coding agent should do about the report.
pub fn advice(report: &Report) -> Option<&'static str> {
    if report.verdict == Verdict::HandedOff {
        Some(ASK_A_PERSON)
    } else if !report.findings.is_empty() || report.blocking_count() > 0 {
        Some(VERIFY_FIRST)
    } else {
        None
    }
}

/// A failed review, or a secret that only an earlier commit holds, may have spent no round.
pub fn last_round_warning(report: &Report, audience: Audience) -> Option<&'static str> {
    let in_history = report.findings.iter().filter(|it| it.is_only_in_history());
    let has_spent = report.error.is_none() && report.blocking_count() > in_history.count();
    if report.verdict != Verdict::ChangesRequested || report.round != 1 || !has_spent {
        return None;
    }
    match audience {
        Audience::Person => Some("If the fix is blocked too, you decide."),
        _ => Some("If the fix is blocked too, a person decides."),
    }
}

pub fn hand_off(label: &str, audience: Audience) -> String {
    let who = match audience {
        Audience::Person => "you decide",
        _ => "a person decides",
    };
    format!("Two rounds of review blocked {label}, so {who}. {VERIFY_FIRST}")
}
