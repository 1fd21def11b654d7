//! `short`: `file:line: severity: title`, for an editor's error list.

use super::diagnostics::diagnostics;
use crate::review::Report;
use crate::text::{inert_line, quote_path, without_log_commands};

pub fn short(report: &Report) -> String {
    let mut page = String::new();
    for it in diagnostics(report) {
        let title = it.message.lines().next().unwrap_or_default();
        page += &line(&it.file, it.line, it.rule, title);
    }
    page
}

pub fn line(file: &str, line: u32, severity: &str, title: &str) -> String {
    let (file, title) = (quote_path(file), inert_line(title));
    without_log_commands(&format!("{file}:{line}: {severity}: {title}\n"))
}
