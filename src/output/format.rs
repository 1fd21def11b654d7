//! Chooses the renderer for a format.

use super::json::{self, pretty};
use super::markdown::markdown;
use super::page::Look;
use super::words::Audience;
use super::{diagnostics, text};
use crate::config::Format;
use crate::review::Report;

pub fn render(report: &Report, format: Format, look: Look) -> String {
    match format {
        Format::Text => text::text(report, look),
        Format::Short => diagnostics::short(report),
        Format::Json => pretty(&json::report(report)),
        Format::Markdown => crate::text::without_log_commands(&markdown(report, Audience::Forge)),
        Format::Sarif => pretty(&diagnostics::sarif(report)),
        Format::Github => diagnostics::github(report),
        Format::Gitlab => pretty(&diagnostics::gitlab(report)),
        Format::Rdjson => pretty(&diagnostics::rdjson(report)),
    }
}
