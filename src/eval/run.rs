//! `eval run`: every arm reviews every case, and gets rates with 95% confidence intervals.

use serde::{Deserialize, Serialize};

use super::cases::{Case, Label};
use super::harness::{Arm, Harness};
use crate::domain::{DiscardCause, Usage, Verdict, extend_distinct};
use crate::error::{Error, Result};
use crate::git::{Oid, Repo, Sign};
use crate::review::{Report, Request};

/// Standard deviations on each side of a 95% interval.
const Z: f64 = 1.96;

pub struct Evaluation {
    /// From a history, where nothing proves a clean case clean.
    pub is_mined: bool,
    pub planned: usize,
    /// Over the cases that every arm finished.
    pub scores: Vec<Score>,
    pub stopped: Option<Error>,
}

/// A rate is `None` when no case counts towards it.
#[derive(Serialize)]
pub struct Score {
    pub name: String,
    pub models: Vec<String>,
    pub recall: Option<Interval>,
    /// The recall of flagging as many added lines as the reviewer did, at random.
    pub baseline_recall: Option<Interval>,
    pub one_line_baseline_recall: Option<Interval>,
    pub clean_block_rate: Option<Interval>,
    pub buggy_block_rate: Option<Interval>,
    pub not_reviewed_rate: Option<Interval>,
    /// Bugs that this arm found and the first did not, and the reverse.
    pub gained: usize,
    pub lost: usize,
    pub findings: usize,
    pub findings_on_clean: usize,
    pub ungrounded: usize,
    pub refuted: usize,
    pub usage: Usage,
    pub tokens_per_case: Option<Interval>,
    pub cost_usd_per_case: Option<Interval>,
    pub seconds_per_case: Option<Interval>,
    pub results: Vec<CaseResult>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Interval {
    pub value: f64,
    pub low: f64,
    pub high: f64,
    pub of: usize,
}

/// One case in one arm.
#[derive(Clone, Serialize)]
pub struct CaseResult {
    id: String,
    is_buggy: bool,
    is_hit: bool,
    #[serde(flatten)]
    outcome: Outcome,
    /// The chance of a hit from flagging as many added lines as the reviewer did, at random.
    #[serde(skip)]
    chance: f64,
    #[serde(skip)]
    chance_of_one_line: f64,
}

/// What is stored of one review of a case.
#[derive(Clone, Serialize, Deserialize)]
struct Outcome {
    verdict: Verdict,
    error: Option<String>,
    flagged: Vec<Label>,
    ungrounded: usize,
    refuted: usize,
    models: Vec<String>,
    usage: Usage,
    seconds: f64,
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

    let by_case = harness.each(
        cases,
        |case| &case.id,
        |case| review_case(harness, repo, rules, case, arms),
    );
    let results_of = |arm: usize| by_case.iter().map(|it| it[arm].clone()).collect::<Vec<_>>();
    let score =
        |(index, arm): (usize, &Arm)| Score::of(&arm.name, results_of(index), &results_of(0));
    Ok(Evaluation {
        is_mined: rules.is_some(),
        planned: cases.len(),
        scores: arms.iter().enumerate().map(score).collect(),
        stopped: harness.stopped(),
    })
}

/// One result for each arm.
fn review_case(
    harness: &Harness,
    repo: &Repo,
    rules: Option<Oid>,
    case: &Case,
    arms: &[Arm],
) -> Result<Vec<CaseResult>> {
    let mut results = Vec::new();
    let mut previous = None;
    for arm in arms {
        let mut request = arm.request(repo, &case.commit, rules)?;
        // Arms differ in how they review, never in what, so the change is built once.
        if let Some(previous) = &previous {
            request.reuse_change_of(previous);
        }

        let key = arm.key(&request)?.and([&case.commit]);
        let outcome = match harness.cache.get(&key) {
            Some(stored) => stored,
            None => {
                let outcome = Outcome::of(harness.review(arm, &mut request)?);
                // A failed review is not kept, so the next run tries it again.
                if outcome.verdict != Verdict::NotReviewed {
                    harness.cache.put(&key, &outcome);
                }
                outcome
            }
        };
        results.push(CaseResult::new(case, outcome, &request));
        previous = Some(request);
    }
    Ok(results)
}

impl Outcome {
    fn of(report: Report) -> Self {
        let discarded = |cause| {
            report
                .discarded
                .iter()
                .filter(|it| it.cause == cause)
                .count()
        };
        let findings = report.findings.iter();
        Self {
            verdict: report.verdict,
            flagged: findings.map(|it| Label::new(&it.file, it.line)).collect(),
            ungrounded: discarded(DiscardCause::Ungrounded),
            refuted: discarded(DiscardCause::Refuted),
            error: report.error.map(|error| error.message),
            models: report.models,
            usage: report.usage,
            seconds: report.seconds,
        }
    }
}

impl CaseResult {
    fn new(case: &Case, outcome: Outcome, request: &Request) -> Self {
        // For each added line, whether flagging it would be a hit.
        let mut hits = Vec::new();
        if let Ok(change) = request.change() {
            for file in change.reviewable() {
                let added = file.lines().filter(|line| line.sign == Sign::Added);
                hits.extend(added.map(|line| case.is_hit_by(&file.path, line.new)));
            }
        }

        // A review that failed is a miss, whatever it had found by then.
        let flags = match outcome.verdict {
            Verdict::NotReviewed => &[],
            _ => outcome.flagged.as_slice(),
        };
        Self {
            id: case.id.clone(),
            is_buggy: case.is_buggy(),
            is_hit: flags.iter().any(|it| case.is_hit_by(&it.file, it.line)),
            chance: chance_of_hit(&hits, flags.len()),
            chance_of_one_line: chance_of_hit(&hits, 1),
            outcome,
        }
    }
}

/// The exact chance that `draws` different lines include a hit.
fn chance_of_hit(hits: &[bool], draws: usize) -> f64 {
    let misses = hits.iter().filter(|is_hit| !**is_hit).count();
    let mut all_miss = 1.0;
    for drawn in 0..draws.min(hits.len()) {
        all_miss *= misses.saturating_sub(drawn) as f64 / (hits.len() - drawn) as f64;
    }
    1.0 - all_miss
}

impl Score {
    fn of(name: &str, results: Vec<CaseResult>, first_arm: &[CaseResult]) -> Self {
        let outcomes = || results.iter().map(|it| &it.outcome);
        let buggy = || results.iter().filter(|it| it.is_buggy);
        let clean = || results.iter().filter(|it| !it.is_buggy);
        let pairs = || {
            results
                .iter()
                .zip(first_arm)
                .map(|(own, first)| (own.is_hit, first.is_hit))
        };
        let is_blocked = |it: &CaseResult| it.outcome.verdict == Verdict::ChangesRequested;
        let is_failed = |it: &Outcome| it.verdict == Verdict::NotReviewed;
        let tokens = |it: &Outcome| it.usage.input_tokens as f64 + it.usage.output_tokens as f64;

        let mut usage = Usage::default();
        let mut models = Vec::new();
        for outcome in outcomes() {
            usage.add(outcome.usage);
            extend_distinct(&mut models, outcome.models.clone());
        }
        Self {
            name: name.to_owned(),
            models,
            recall: rate(buggy().map(|it| it.is_hit)),
            baseline_recall: rate(buggy().map(|it| it.chance)),
            one_line_baseline_recall: rate(buggy().map(|it| it.chance_of_one_line)),
            clean_block_rate: rate(clean().map(is_blocked)),
            buggy_block_rate: rate(buggy().map(is_blocked)),
            not_reviewed_rate: rate(outcomes().map(is_failed)),
            gained: pairs().filter(|(own, first)| *own && !first).count(),
            lost: pairs().filter(|(own, first)| *first && !own).count(),
            findings: outcomes().map(|it| it.flagged.len()).sum(),
            findings_on_clean: clean().map(|it| it.outcome.flagged.len()).sum(),
            ungrounded: outcomes().map(|it| it.ungrounded).sum(),
            refuted: outcomes().map(|it| it.refuted).sum(),
            usage,
            tokens_per_case: mean(outcomes().map(|it| Some(tokens(it)))),
            cost_usd_per_case: mean(outcomes().map(|it| it.usage.cost_usd)),
            seconds_per_case: mean(outcomes().map(|it| Some(it.seconds))),
            results,
        }
    }
}

/// With Wilson's interval, which stays honest for few cases and for rates of 0 and 1.
fn rate(values: impl Iterator<Item = impl Into<f64>>) -> Option<Interval> {
    let Interval { value, of, .. } = mean(values.map(|it| Some(it.into())))?;
    let count = of as f64;
    let centre = value + Z * Z / (2.0 * count);
    let spread = Z * (value * (1.0 - value) / count + Z * Z / (4.0 * count * count)).sqrt();
    let bound = |edge: f64| (edge / (1.0 + Z * Z / count)).clamp(0.0, 1.0);
    Some(Interval {
        value,
        low: bound(centre - spread).min(value),
        high: bound(centre + spread).max(value),
        of,
    })
}

/// `None` if there are no values, or if any is unknown.
fn mean(values: impl Iterator<Item = Option<f64>>) -> Option<Interval> {
    let values: Option<Vec<_>> = values.collect();
    let values = values.filter(|it| !it.is_empty())?;
    let count = values.len() as f64;
    let value = values.iter().sum::<f64>() / count;
    let squares: f64 = values.iter().map(|each| (each - value).powi(2)).sum();
    let variance = squares / (count - 1.0).max(1.0);
    let spread = Z * (variance / count).sqrt();
    Some(Interval {
        value,
        low: (value - spread).max(0.0),
        high: value + spread,
        of: values.len(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_and_the_baseline_match_values_worked_out_by_hand() {
        let half = rate([false, true].repeat(5).into_iter()).unwrap();
        assert_eq!(
            [half.low, half.high].map(|edge| (edge * 1000.0).round()),
            [237.0, 763.0]
        );
        let near = [true, false, false, false];
        assert_eq!(
            [0, 1, 2, 9].map(|draws| chance_of_hit(&near, draws)),
            [0.0, 0.25, 0.5, 1.0]
        );
    }
}
