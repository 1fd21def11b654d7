//! The tables of `eval`.

use serde_json::json;

use super::revise::Revision;
use super::run::{Evaluation, Interval, Score};
use crate::config::Format;
use crate::output::pretty;
use crate::text::inert_line;

const AGAINST_FIRST_ARM: &str = "Bugs gained, lost against the first arm";
const CLEAN_CAVEAT: &str = "A mined \"clean\" commit often holds a bug that nobody has fixed. \
    Read those findings before you count them as false blocks.";

/// Pads each column to its widest cell.
fn table(rows: &[Vec<String>]) -> String {
    let mut lines = vec![String::new(); rows.len()];
    for column in 0..rows.first().map_or(0, Vec::len) {
        let cells: Vec<_> = rows.iter().map(|row| inert_line(&row[column])).collect();
        let widths = cells.iter().map(|cell| cell.chars().count());
        let width = widths.max().unwrap_or(0);
        for (line, cell) in lines.iter_mut().zip(cells) {
            *line += &format!("{cell:<width$}  ");
        }
    }
    lines.iter().flat_map(|it| [it.trim_end(), "\n"]).collect()
}

fn percent(rate: Option<Interval>) -> String {
    let Some(rate) = rate else {
        return "-".into();
    };
    let [value, low, high] = [rate.value, rate.low, rate.high].map(|share| share * 100.0);
    format!("{value:.0}% ({low:.0}-{high:.0}) of {}", rate.of)
}

fn mean(mean: Option<Interval>, digits: usize) -> String {
    let Some(mean) = mean else {
        return "-".into();
    };
    let (value, low, high) = (mean.value, mean.low, mean.high);
    format!("{value:.digits$} ({low:.digits$}-{high:.digits$})")
}

pub fn evaluation_table(evaluation: &Evaluation, format: Format) -> String {
    let (scores, planned) = (&evaluation.scores, evaluation.planned);
    let has_clean_rate = scores.iter().any(|score| score.clean_block_rate.is_some());
    let caveat = (evaluation.is_mined && has_clean_rate).then_some(CLEAN_CAVEAT);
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
            "error": evaluation.stopped.as_ref().map(ToString::to_string),
            "arms": scores,
        }));
    }

    let (clean_label, footnote) = match caveat {
        Some(caveat) => ("Clean cases blocked *", format!("* {caveat}\n")),
        None => ("Clean cases blocked", String::new()),
    };
    let mut rows = Vec::new();
    let mut row = |label: &str, cell: fn(&Score) -> String| {
        let cells = scores.iter().map(cell);
        rows.push([label.to_owned()].into_iter().chain(cells).collect());
    };
    row("Arm", |it| it.name.clone());
    row("Model", |it| it.models.join(", "));
    row("Recall", |it| percent(it.recall));
    row("Baseline: as many random lines", |it| {
        percent(it.baseline_recall)
    });
    row("Baseline: one random line", |it| {
        percent(it.one_line_baseline_recall)
    });
    if scores.len() > 1 {
        row(AGAINST_FIRST_ARM, |it| {
            format!("{}, {}", it.gained, it.lost)
        });
    }
    row("Buggy cases blocked", |it| percent(it.buggy_block_rate));
    row(clean_label, |it| percent(it.clean_block_rate));
    row("Not reviewed", |it| percent(it.not_reviewed_rate));
    row("Findings; of those, on clean cases", |it| {
        format!("{}; {}", it.findings, it.findings_on_clean)
    });
    row("Claims stopped by grounding", |it| {
        it.ungrounded.to_string()
    });
    row("Claims refuted in the challenge", |it| {
        it.refuted.to_string()
    });
    row("Tokens a case", |it| mean(it.tokens_per_case, 0));
    row("Dollars a case", |it| mean(it.cost_usd_per_case, 4));
    row("Seconds a case", |it| mean(it.seconds_per_case, 1));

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
    let heading = "Review passed failed error fixed broke net".split(' ');
    let mut rows = vec![heading.map(String::from).collect()];

    for arm in &revision.arms {
        let counts = [arm.passed, arm.failed, arm.error, arm.fixed, arm.broke];
        let mut row = vec![arm.name.clone()];
        row.extend(counts.map(|count| count.to_string()));
        row.push(format!("{:+}", arm.net));
        rows.push(row);
    }
    table(&rows)
}
