//! `gitlab`: a Code Quality report.

use serde_json::{Value, json};

use super::diagnostics::{Diagnostic, Level, diagnostics};
use crate::review::Report;

pub fn gitlab(report: &Report) -> Value {
    let entry = |it: &Diagnostic| {
        let severity = match it.level {
            Level::Error => "blocker",
            Level::Warning => "major",
            Level::Note => "minor",
        };
        json!({
            "description": it.message.replace('\n', " | "),
            "check_name": format!("diff-review/{}", it.rule),
            "fingerprint": it.fingerprint,
            "severity": severity,
            "location": {"path": it.file, "lines": {"begin": it.line}},
        })
    };
    diagnostics(report).iter().map(entry).collect()
}
