//! Reports and `stats` as JSON. Written out field by field, so that a change to a type cannot alter it.

use serde_json::{Map, Value, json};

use crate::domain::{Criterion, Discarded, Evidence, Finding, Reproduction};
use crate::review::Report;
use crate::state::stats::{Row, Stats, timestamp};

fn evidence(evidence: &Evidence) -> Value {
    json!({
        "file": evidence.file,
        "line": evidence.line,
        "end_line": evidence.end_line,
        "quote": evidence.quote,
        "side": evidence.side,
    })
}

fn criterion(criterion: &Criterion) -> Value {
    json!({
        "id": criterion.id,
        "text": criterion.text,
        "status": criterion.status,
        "reason": criterion.reason,
        "blocking": criterion.blocking,
        "challenge": criterion.challenge,
    })
}

fn reproduction(reproduction: &Reproduction) -> Value {
    let files = reproduction.script.files.iter();
    let files = files.map(|it| json!({"path": it.path, "content": it.content}));
    json!({
        "files": files.collect::<Value>(),
        "command": reproduction.script.command,
        "head_exit": reproduction.head_exit,
        "base_exit": reproduction.base_exit,
        "output": reproduction.output,
    })
}

pub fn finding(finding: &Finding) -> Value {
    json!({
        "id": finding.id,
        "severity": finding.severity,
        "file": finding.file,
        "line": finding.line,
        "title": finding.title,
        "breaks": finding.breaks,
        "trigger": finding.trigger,
        "unconfirmed": finding.unconfirmed,
        "evidence": finding.evidence.iter().map(evidence).collect::<Value>(),
        "blocking": finding.blocking,
        "already_out": finding.is_already_out,
        "challenge": finding.challenge,
        "challenge_reason": finding.challenge_reason,
        "lowered_from": finding.lowered_from,
        "raised_from": finding.raised_from,
        "reproduction": finding.current_reproduction().map(reproduction),
        "reviewers": finding.reviewers,
        "also": finding.also,
        "carried_from": finding.carried_from,
        "dismissal_request": finding.dismissal_request,
    })
}

pub fn discarded(it: &Discarded) -> Value {
    json!({
        "title": it.title,
        "reason": it.reason,
        "cause": it.cause,
        "id": it.id,
        "file": it.file,
        "line": it.line,
        "reviewers": it.reviewers,
    })
}

pub fn report(report: &Report) -> Value {
    let files = report.files.iter().map(|it| {
        let status = if it.is_reviewed {
            "reviewed"
        } else {
            "skipped"
        };
        json!({"path": it.path, "status": status, "reason": it.reason, "left_out": it.left_out})
    });
    json!({
        "schema": 1,
        "verdict": report.verdict,
        "base": report.base,
        "head": report.head,
        "round": report.round,
        "cached": report.cached,
        "error": report.error.as_ref().map(ToString::to_string),
        "findings": report.findings.iter().map(finding).collect::<Value>(),
        "fixed": report.fixed.iter().map(finding).collect::<Value>(),
        "discarded": report.discarded.iter().map(discarded).collect::<Value>(),
        "checked": report.checked,
        "criteria": report.criteria.iter().map(criterion).collect::<Value>(),
        "files": files.collect::<Value>(),
        "warnings": report.warnings,
        "models": report.models,
        "usage": {
            "requests": report.usage.requests,
            "input_tokens": report.usage.input_tokens,
            "cached_input_tokens": report.usage.cached_input_tokens,
            "output_tokens": report.usage.output_tokens,
            "cost_usd": report.usage.cost_usd,
        },
    })
}

pub fn pretty(value: &serde_json::Value) -> String {
    crate::text::inert_json(&format!("{value:#}\n"))
}

pub fn stats_json(stats: &Stats) -> String {
    let mut by_model = Vec::new();
    for (name, row) in &stats.by_model {
        by_model.push(joined([json!({"model": name}), stats_figures(row)]));
    }
    let mut by_reviewer = Vec::new();
    for (name, row) in &stats.by_reviewer {
        by_reviewer.push(joined([json!({"reviewer": name}), stats_figures(row)]));
    }
    let mut by_week = Vec::new();
    for (week, row) in &stats.by_week {
        let start = json!({"week": week.monday()});
        by_week.push(joined([start, stats_figures(row), pushes(row)]));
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
        stats_figures(&stats.all),
        pushes(&stats.all),
        details,
    ]))
}

fn stats_figures(row: &Row) -> Value {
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
