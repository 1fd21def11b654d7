//! For a coding agent, which pays for each token and can read the code itself.

use super::words::{self, Audience};
use crate::domain::{Challenge, Status};
use crate::review::Report;
use crate::text::{count, inert_line, shorten};

pub fn compact(report: &Report) -> String {
    let mut lines = Vec::new();
    for finding in &report.findings {
        let weight = match finding.challenge {
            _ if finding.blocking => "blocks",
            Some(Challenge::Unsure) => "unsure, does not block",
            _ => "does not block",
        };
        lines.push(format!(
            "[{}] {}:{} {} ({weight}; id {})",
            finding.severity.word(),
            finding.file,
            finding.line,
            shorten(&finding.title, 100),
            finding.id
        ));
        lines.push(format!(
            "Breaks: {} When: {}",
            shorten(&finding.breaks, 240),
            shorten(&finding.trigger, 160)
        ));
    }
    if report.error.is_none() {
        for criterion in report.criteria.iter().filter(|it| it.status != Status::Met) {
            lines.push(format!(
                "{} {}: {} ({})",
                criterion.id,
                criterion.status.word(),
                shorten(&criterion.text, 100),
                shorten(&criterion.reason, 200)
            ));
        }
    }
    if !report.discarded.is_empty() {
        let claims = count(report.discarded.len(), "claim");
        lines.push(format!("{claims} discarded; nothing to do there."));
    }
    for warning in report.warnings.iter().take(3) {
        lines.push(format!("Warning: {}", shorten(warning, 200)));
    }
    if let Some(error) = &report.error {
        lines.push(format!("Error: {error}"));
    }
    lines.push(format!(
        "{}: {}.",
        report.verdict.word(),
        words::outcome(report).trim_end_matches('.')
    ));
    if let Some(advice) = words::advice(report) {
        lines.push(advice.into());
    }
    if let Some(warning) = words::last_round_warning(report, Audience::Agent) {
        lines.push(warning.into());
    }
    lines.iter().map(|line| inert_line(line) + "\n").collect()
}
