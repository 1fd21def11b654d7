//! `github`: workflow commands that annotate the diff.

use super::diagnostics::{Diagnostic, Level, diagnostics};
use super::words;
use crate::review::Report;
use crate::text::{inert_line, quote_path, without_log_commands};

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
        .replace("##[", "## [")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

fn command(diagnostic: &Diagnostic) -> String {
    let name = match diagnostic.level {
        Level::Error => "error",
        Level::Warning => "warning",
        Level::Note => "notice",
    };
    let mut properties = String::new();
    if diagnostic.has_place {
        let file = property(&quote_path(&diagnostic.file));
        let line = diagnostic.line;
        properties += &format!("file={file},line={line},endLine={line},");
    }
    properties += &format!("title={}", property(&diagnostic.title));
    format!("::{name} {properties}::{}\n", data(&diagnostic.message))
}

pub fn github(report: &Report) -> String {
    let commands: String = diagnostics(report).iter().map(command).collect();
    let outcome = inert_line(&words::outcome(report));
    let last_line = format!("diff-review: {}: {outcome}\n", report.verdict.word());
    commands + &without_log_commands(&last_line)
}
