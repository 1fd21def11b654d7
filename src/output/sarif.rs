//! `sarif`: SARIF 2.1.0, as GitHub code scanning reads it.

use serde_json::{Value, json};

use super::diagnostics::{Diagnostic, Level, RULES, diagnostics};
use crate::review::Report;

pub fn sarif(report: &Report) -> Value {
    let driver = json!({
        "name": "diff-review",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": RULES.map(|(id, meaning)| rule(id, meaning)),
    });
    let mut notifications = Vec::new();
    if let Some(error) = &report.error {
        notifications.push(json!({"level": "error", "message": message(&error.to_string())}));
    }
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": driver},
            "invocations": [{
                "executionSuccessful": report.error.is_none(),
                "toolExecutionNotifications": notifications,
            }],
            "results": diagnostics(report).iter().map(result).collect::<Value>(),
            "properties": {"verdict": report.verdict},
        }],
    })
}

fn rule(id: &str, meaning: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": meaning},
        "help": {"text": meaning},
    })
}

/// In SARIF's plain text, brackets make a link and braces a placeholder.
fn message(text: &str) -> Value {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({"text": escaped})
}

fn result(diagnostic: &Diagnostic) -> Value {
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let uri: String = diagnostic.file.bytes().map(escape).collect();
    let level = match diagnostic.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "note",
    };
    json!({
        "ruleId": diagnostic.rule,
        "level": level,
        "message": message(&diagnostic.message),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": diagnostic.line, "endLine": diagnostic.line},
            },
        }],
        "partialFingerprints": {"primaryLocationLineHash": diagnostic.fingerprint},
    })
}
