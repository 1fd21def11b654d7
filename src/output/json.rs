//! `json`, schema 1. Written out field by field, so that a change to stored types cannot alter it.

use serde_json::{Value, json};

use crate::domain::{Criterion, Discarded, Evidence, Finding, Reproduction};
use crate::review::Report;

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
