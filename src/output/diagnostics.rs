//! The formats that are lists of located messages. A failure is a message too, because in them an
//! empty list reads as clean.

use serde_json::{Value, json};

use super::markup::prose;
use super::words;
use crate::config::REPOSITORY_FILE;
use crate::domain::{Finding, Severity, Status, Verdict};
use crate::review::Report;
use crate::text::{digest, inert_line, quote_path, without_log_commands};

/// Each rule's id and meaning.
const RULES: [(&str, &str); 6] = [
    (
        "blocker",
        "A fault that a maintainer would refuse to merge.",
    ),
    (
        "should-fix",
        "A real fault that needs rare conditions or does little harm.",
    ),
    ("nit", "A real but trivial fault."),
    (
        "unmet-criterion",
        "The change does not meet an acceptance criterion.",
    ),
    ("not-reviewed", "The review failed, so this is no approval."),
    ("handed-off", "Two rounds are spent, and a person decides."),
];

#[derive(Clone, Copy)]
enum Level {
    Error,
    Warning,
    Note,
}

struct Diagnostic {
    rule: &'static str,
    level: Level,
    /// False when `file` and `line` are only stand-ins, for the formats that need a place.
    has_place: bool,
    file: String,
    line: u32,
    title: String,
    message: String,
    fingerprint: String,
}

fn of_finding(finding: &Finding) -> Diagnostic {
    let mut facts = words::details(finding);
    if let Some(challenge) = words::challenge(finding) {
        facts.push(("Challenge", challenge));
    }
    facts.push(("Id", finding.id.clone()));
    let mut lines = vec![inert_line(&finding.title)];
    for (label, text) in facts {
        lines.push(format!("{label}: {}", inert_line(&text)));
    }
    Diagnostic {
        rule: finding.severity.word(),
        level: match finding.severity {
            _ if finding.blocking => Level::Error,
            Severity::Nit => Level::Note,
            _ => Level::Warning,
        },
        has_place: true,
        file: finding.file.clone(),
        line: finding.line,
        title: format!(
            "[{}] {}",
            finding.severity.word(),
            inert_line(&finding.title)
        ),
        message: lines.join("\n"),
        fingerprint: finding.id.clone(),
    }
}

fn diagnostics(report: &Report) -> Vec<Diagnostic> {
    let stand_in = report
        .files
        .first()
        .map_or(REPOSITORY_FILE, |file| &file.path);
    let placeless = |rule: &'static str, level, about: &str, message: &str| Diagnostic {
        rule,
        level,
        has_place: false,
        file: stand_in.to_owned(),
        line: 1,
        title: format!("diff-review: {rule}"),
        message: inert_line(message),
        fingerprint: digest::short([rule, about]),
    };
    let mut all = Vec::new();
    if let Some(error) = &report.error {
        let message = format!("Not reviewed, so this is no approval: {error}");
        all.push(placeless("not-reviewed", Level::Error, "", &message));
    }
    if report.verdict == Verdict::HandedOff {
        all.push(placeless(
            "handed-off",
            Level::Error,
            "",
            words::ASK_A_PERSON,
        ));
    }
    for unmet in report
        .criteria
        .iter()
        .filter(|it| it.status == Status::Unmet)
    {
        let level = if unmet.blocking {
            Level::Error
        } else {
            Level::Warning
        };
        let message = format!("{} is unmet: {} ({})", unmet.id, unmet.text, unmet.reason);
        all.push(placeless("unmet-criterion", level, &unmet.text, &message));
    }
    all.extend(report.findings.iter().map(of_finding));
    all
}

impl Diagnostic {
    /// For readers that take the message for Markdown.
    fn safe_message(&self) -> String {
        let lines: Vec<_> = self.message.lines().map(prose).collect();
        format!("{}: {}", self.rule, lines.join("\n"))
    }
}

/// `file:line: severity: title`, for an editor's error list.
pub fn short(report: &Report) -> String {
    let mut page = String::new();
    for it in diagnostics(report) {
        let title = it.message.lines().next().unwrap_or_default();
        page += &short_line(&it.file, it.line, it.rule, title);
    }
    page
}

pub fn short_line(file: &str, line: u32, severity: &str, title: &str) -> String {
    let (file, title) = (quote_path(file), inert_line(title));
    without_log_commands(&format!("{file}:{line}: {severity}: {title}\n"))
}

fn escaped_message(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace("##[", "## [")
}

fn escaped_property(text: &str) -> String {
    escaped_message(text)
        .replace(':', "%3A")
        .replace(',', "%2C")
}

fn workflow_command(diagnostic: &Diagnostic) -> String {
    let name = match diagnostic.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let mut properties = String::new();
    if diagnostic.has_place {
        let file = escaped_property(&quote_path(&diagnostic.file));
        let line = diagnostic.line;
        properties += &format!("file={file},line={line},endLine={line},");
    }
    properties += &format!("title={}", escaped_property(&diagnostic.title));
    format!(
        "::{name} {properties}::{}\n",
        escaped_message(&diagnostic.message)
    )
}

/// Workflow commands that annotate the diff.
pub fn github(report: &Report) -> String {
    let commands: String = diagnostics(report).iter().map(workflow_command).collect();
    let outcome = inert_line(&words::outcome(report));
    let last_line = format!("diff-review: {}: {outcome}\n", report.verdict.word());
    commands + &without_log_commands(&last_line)
}

/// A Code Quality report.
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

/// For reviewdog, which posts each message as Markdown.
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

/// SARIF 2.1.0, as GitHub code scanning reads it.
pub fn sarif(report: &Report) -> Value {
    let driver = json!({
        "name": "diff-review",
        "version": env!("CARGO_PKG_VERSION"),
        "rules": RULES.map(|(id, meaning)| sarif_rule(id, meaning)),
    });
    let mut notifications = Vec::new();
    if let Some(error) = &report.error {
        notifications.push(json!({"level": "error", "message": sarif_message(&error.to_string())}));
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
            "results": diagnostics(report).iter().map(sarif_result).collect::<Value>(),
            "properties": {"verdict": report.verdict},
        }],
    })
}

fn sarif_rule(id: &str, meaning: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": meaning},
        "help": {"text": meaning},
    })
}

/// In SARIF's plain text, brackets make a link and braces a placeholder.
fn sarif_message(text: &str) -> Value {
    let escaped = text
        .replace('\\', "\\\\")
        .replace('[', "\\[")
        .replace(']', "\\]")
        .replace('{', "{{")
        .replace('}', "}}");
    json!({"text": escaped})
}

fn sarif_result(diagnostic: &Diagnostic) -> Value {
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
        "message": sarif_message(&diagnostic.message),
        "locations": [{
            "physicalLocation": {
                "artifactLocation": {"uri": uri},
                "region": {"startLine": diagnostic.line, "endLine": diagnostic.line},
            },
        }],
        "partialFingerprints": {"primaryLocationLineHash": diagnostic.fingerprint},
    })
}
