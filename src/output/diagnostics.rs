//! A report as located messages, for the formats that know nothing else. A failure is one too,
//! because in those formats an empty list reads as clean.

use super::markup::prose;
use super::words;
use crate::config::REPOSITORY_FILE;
use crate::domain::{Finding, Severity, Status, Verdict};
use crate::review::Report;
use crate::text::digest;
use crate::text::inert_line;

/// Each rule's id and meaning.
pub const RULES: [(&str, &str); 6] = [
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
pub enum Level {
    Error,
    Warning,
    Note,
}

pub struct Diagnostic {
    pub rule: &'static str,
    pub level: Level,
    /// False when `file` and `line` are only stand-ins, for the formats that need a place.
    pub has_place: bool,
    pub file: String,
    pub line: u32,
    pub title: String,
    pub message: String,
    pub fingerprint: String,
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

pub fn diagnostics(report: &Report) -> Vec<Diagnostic> {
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
    pub fn safe_message(&self) -> String {
        let lines: Vec<_> = self.message.lines().map(prose).collect();
        format!("{}: {}", self.rule, lines.join("\n"))
    }
}
