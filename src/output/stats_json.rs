//! `stats` for a program. The field names are released.

use serde_json::{Map, Value, json};

use super::json::pretty;
use crate::state::stats::{Row, Stats, timestamp};

pub fn stats_json(stats: &Stats) -> String {
    let mut by_model = Vec::new();
    for (name, row) in &stats.by_model {
        by_model.push(joined([json!({"model": name}), figures(row)]));
    }
    let mut by_reviewer = Vec::new();
    for (name, row) in &stats.by_reviewer {
        by_reviewer.push(joined([json!({"reviewer": name}), figures(row)]));
    }
    let mut by_week = Vec::new();
    for (week, row) in &stats.by_week {
        let start = json!({"week": week.monday()});
        by_week.push(joined([start, figures(row), pushes(row)]));
    }
    let details = json!({
        "reviews_at_push": stats.reviews.at_push,
        "reviews_ahead": stats.reviews.ahead,
        "reviews_by_hand": stats.reviews.by_hand,
        "reviews_unfinished": stats.reviews.unfinished,
        "reviews_unpriced": stats.reviews.unpriced,
        "wait_seconds": {
            "total": stats.waits.total,
            "median": stats.waits.median,
            "longest": stats.waits.longest,
        },
        "by_model": by_model,
        "by_reviewer": by_reviewer,
        "by_week": by_week,
        "unreadable_lines": stats.unreadable_lines,
    });
    let period = json!({"since": stats.since.map(timestamp)});
    pretty(&joined([
        period,
        figures(&stats.all),
        pushes(&stats.all),
        details,
    ]))
}

fn figures(row: &Row) -> Value {
    let usage = row.spending.usage;
    json!({
        "reviews": row.reviews,
        "requests": usage.requests,
        "input_tokens": usage.input_tokens,
        "cached_input_tokens": usage.cached_input_tokens,
        "output_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd,
        "known_cost_usd": row.spending.known_cost_usd,
        "blockers": {
            "fixed": row.blockers.fixed,
            "dismissed": row.blockers.dismissed,
            "signed_off": row.blockers.signed_off,
            "open": row.blockers.open,
        },
        "fixed_share": row.blockers.fixed_share(),
    })
}

fn pushes(row: &Row) -> Value {
    json!({"pushes": {
        "total": row.pushes.total,
        "passed": row.pushes.passed,
        "blocked": row.pushes.blocked,
        "failed": row.pushes.failed,
        "unreviewed": row.pushes.unreviewed,
        "skipped": row.pushes.skipped,
    }})
}

/// One object with the fields of all.
fn joined(objects: impl IntoIterator<Item = Value>) -> Value {
    let mut all = Map::new();
    for object in objects {
        if let Value::Object(fields) = object {
            all.extend(fields);
        }
    }
    Value::Object(all)
}
