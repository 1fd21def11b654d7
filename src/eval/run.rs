//! `eval run`: every arm reviews every case.

use super::arm::Arm;
use super::case::{Case, Label};
use super::harness::Harness;
use super::score::{Outcome, Row, Score};
use crate::domain::{DiscardCause, Verdict};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, Sign};
use crate::review::{Report, Request};

pub struct Evaluation {
    /// From a history, where nothing proves a clean case clean.
    pub is_mined: bool,
    pub planned: usize,
    /// Over the cases that every arm finished.
    pub scores: Vec<Score>,
    pub stopped: Option<Error>,
}

pub fn run(
    harness: &Harness,
    repo: &Repo,
    rules: Option<Oid>,
    cases: &[Case],
    arms: &[Arm],
) -> Result<Evaluation> {
    for case in cases {
        if repo.resolve(&case.commit).is_err() {
            let message = format!("the commit of case {} is not in this repository", case.id);
            let hint = "Run this in the repository that was mined, or name it with -C DIR.";
            return Err(Error::new(message).hint(hint));
        }
    }
    let rows_by_case = harness.each(
        cases,
        |case| &case.id,
        |case| review_case(harness, repo, rules, case, arms),
    );
    let mut rows_by_arm = vec![Vec::new(); arms.len()];
    for case_rows in rows_by_case {
        for (arm_rows, row) in rows_by_arm.iter_mut().zip(case_rows) {
            arm_rows.push(row);
        }
    }
    let mut scores = Vec::new();
    for (arm, rows) in arms.iter().zip(&rows_by_arm) {
        scores.push(Score::of(&arm.name, rows, &rows_by_arm[0]));
    }
    Ok(Evaluation {
        is_mined: rules.is_some(),
        planned: cases.len(),
        scores,
        stopped: harness.stopped(),
    })
}

/// One row for each arm.
fn review_case(
    harness: &Harness,
    repo: &Repo,
    rules: Option<Oid>,
    case: &Case,
    arms: &[Arm],
) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    let mut previous = None;
    for arm in arms {
        let mut request = arm.request(repo, &case.commit, rules)?;
        // Arms differ in how they review, never in what, so the change is built once.
        if let Some(previous) = &previous {
            request.reuse_change_of(previous);
        }
        let outcome = stored_or_reviewed(harness, arm, case, &mut request)?;
        rows.push(Row {
            case: case.clone(),
            outcome,
            near: added_line_hits(case, &request),
        });
        previous = Some(request);
    }
    Ok(rows)
}

/// For each added line, whether flagging it would be a hit.
fn added_line_hits(case: &Case, request: &Request) -> Vec<bool> {
    let Ok(change) = request.change() else {
        return Vec::new();
    };
    let mut hits = Vec::new();
    for file in change.reviewable() {
        for line in file.lines().filter(|line| line.sign == Sign::Added) {
            hits.push(case.is_hit_by(&file.path, line.new));
        }
    }
    hits
}

fn stored_or_reviewed(
    harness: &Harness,
    arm: &Arm,
    case: &Case,
    request: &mut Request,
) -> Result<Outcome> {
    let key = arm.key(request)?.and([&case.commit]);
    if let Some(outcome) = harness.cache.get(&key) {
        return Ok(outcome);
    }
    let outcome = outcome_of(&harness.review(arm, request)?);
    // A failed review is not kept, so the next run tries it again.
    if outcome.verdict != Verdict::NotReviewed {
        harness.cache.put(&key, &outcome);
    }
    Ok(outcome)
}

fn outcome_of(report: &Report) -> Outcome {
    let discarded = |cause| {
        report
            .discarded
            .iter()
            .filter(|claim| claim.cause == cause)
            .count()
    };
    Outcome {
        verdict: report.verdict,
        error: report.error.as_ref().map(|error| error.message.clone()),
        flagged: report
            .findings
            .iter()
            .map(|finding| Label {
                file: finding.file.clone(),
                line: finding.line,
            })
            .collect(),
        ungrounded: discarded(DiscardCause::Ungrounded),
        refuted: discarded(DiscardCause::Refuted),
        models: report.models.clone(),
        usage: report.usage,
        seconds: report.seconds,
    }
}
