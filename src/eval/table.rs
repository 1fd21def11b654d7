//! The tables of `eval`.

use serde_json::json;

use super::revise::Revision;
use super::run::Evaluation;
use super::score::{Interval, Score};
use crate::config::Format;
use crate::output::pretty;
use crate::text::inert_line;

const AGAINST_FIRST_ARM: &str = "Bugs gained, lost against the first arm";
const CLEAN_CAVEAT: &str = "A mined \"clean\" commit often holds a bug that nobody has fixed. \
    Read those findings before you count them as false blocks.";

fn table(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        rows.iter()
            .map(|row| inert_line(&row[column]).chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells: Vec<_> = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("{:<1$}", inert_line(cell), width(column)))
            .collect();
        format!("{}\n", cells.join("  ").trim_end())
    };
    rows.iter().map(line).collect()
}

fn percent(rate: Option<Interval>) -> String {
    let Some(rate) = rate else {
        return "-".into();
    };
    let [value, low, high] = [rate.value, rate.low, rate.high].map(|share| share * 100.0);
    format!("{value:.0}% ({low:.0}-{high:.0}) of {}", rate.of)
}

fn mean(mean: Option<Interval>, digits: usize) -> String {
    let Some(Interval {
        value, low, high, ..
    }) = mean
    else {
        return "-".into();
    };
    format!("{value:.digits$} ({low:.digits$}-{high:.digits$})")
}

pub fn evaluation_table(evaluation: &Evaluation, format: Format) -> String {
    let Evaluation {
        planned,
        scores,
        stopped,
        is_mined,
    } = evaluation;
    let has_clean_rate = scores.iter().any(|score| score.clean_block_rate.is_some());
    let caveat = (*is_mined && has_clean_rate).then_some(CLEAN_CAVEAT);
    let finished = scores.first().map_or(0, |score| score.results.len());
    if format == Format::Json {
        let headline = |rate: fn(&Score) -> Option<Interval>| {
            scores.first().and_then(rate).map(|rate| rate.value)
        };
        return pretty(&json!({
            "schema": 1,
            "recall": headline(|it| it.recall),
            "baseline_recall": headline(|it| it.baseline_recall),
            "clean_block_rate": headline(|it| it.clean_block_rate),
            "clean_block_rate_caveat": caveat,
            "not_reviewed_rate": headline(|it| it.not_reviewed_rate),
            "cases": finished,
            "planned_cases": planned,
            "error": stopped.as_ref().map(ToString::to_string),
            "arms": scores,
        }));
    }
    let (clean_label, footnote) = match caveat {
        Some(caveat) => ("Clean cases blocked *", format!("* {caveat}\n")),
        None => ("Clean cases blocked", String::new()),
    };
    type Cell = fn(&Score) -> String;
    let lines: [(&str, Cell); 15] = [
        ("Arm", |it| it.name.clone()),
        ("Model", |it| it.models.join(", ")),
        ("Recall", |it| percent(it.recall)),
        ("Baseline: as many random lines", |it| {
            percent(it.baseline_recall)
        }),
        ("Baseline: one random line", |it| {
            percent(it.one_line_baseline_recall)
        }),
        (AGAINST_FIRST_ARM, |it| {
            format!("{}, {}", it.gained, it.lost)
        }),
        ("Buggy cases blocked", |it| percent(it.buggy_block_rate)),
        (clean_label, |it| percent(it.clean_block_rate)),
        ("Not reviewed", |it| percent(it.not_reviewed_rate)),
        ("Findings; of those, on clean cases", |it| {
            format!("{}; {}", it.findings, it.findings_on_clean)
        }),
        ("Claims stopped by grounding", |it| {
            it.ungrounded.to_string()
        }),
        ("Claims refuted in the challenge", |it| {
            it.refuted.to_string()
        }),
        ("Tokens a case", |it| mean(it.tokens_per_case, 0)),
        ("Dollars a case", |it| mean(it.cost_usd_per_case, 4)),
        ("Seconds a case", |it| mean(it.seconds_per_case, 1)),
    ];
    let mut rows = Vec::new();
    for (label, cell) in lines {
        if label == AGAINST_FIRST_ARM && scores.len() < 2 {
            continue;
        }
        let mut row = vec![label.to_owned()];
        row.extend(scores.iter().map(cell));
        rows.push(row);
    }
    format!(
        "{}\n{finished} of {planned} cases. Brackets hold 95% confidence intervals.\n{footnote}",
        table(&rows)
    )
}

pub fn revision_table(revision: &Revision, format: Format) -> String {
    if format == Format::Json {
        let error = revision.stopped.as_ref().map(ToString::to_string);
        return pretty(&json!({"schema": 1, "error": error, "arms": revision.arms}));
    }
    let mut rows = vec![
        [
            "Review", "passed", "failed", "error", "fixed", "broke", "net",
        ]
        .map(String::from)
        .to_vec(),
    ];
    for arm in &revision.arms {
        let counts = [arm.passed, arm.failed, arm.error, arm.fixed, arm.broke];
        let mut row = vec![arm.name.clone()];
        row.extend(counts.map(|count| count.to_string()));
        row.push(format!("{:+}", arm.net));
        rows.push(row);
    }
    table(&rows)
}
