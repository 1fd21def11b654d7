//! `rdjson`: for reviewdog, which posts each message as Markdown.

use serde_json::{Value, json};

use super::diagnostics::{Diagnostic, Level, diagnostics};
use crate::review::Report;

pub fn rdjson(report: &Report) -> Value {
    let entry = |it: &Diagnostic| {
        let severity = match it.level {
            Level::Error => "ERROR",
            Level::Warning => "WARNING",
            Level::Note => "INFO",
        };
        json!({
            "message": it.safe_message(),
            "severity": severity,
            "code": {"value": it.rule},
            "location": {"path": it.file, "range": {"start": {"line": it.line}}},
        })
    };
    let entries: Value = diagnostics(report).iter().map(entry).collect();
    json!({"source": {"name": "diff-review"}, "diagnostics": entries})
}
