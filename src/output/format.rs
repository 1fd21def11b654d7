//! Chooses the renderer for a format.

use super::json::{self, pretty};
use super::markdown::{Audience, markdown};
use super::page::Look;
use super::{github, gitlab, rdjson, sarif, short, text};
use crate::config::Format;
use crate::review::Report;

pub fn render(report: &Report, format: Format, look: Look) -> String {
    match format {
        Format::Text => text::text(report, look),
        Format::Short => short::short(report),
        Format::Json => pretty(&json::report(report)),
        Format::Markdown => crate::text::without_log_commands(&markdown(report, Audience::Forge)),
        Format::Sarif => pretty(&sarif::sarif(report)),
        Format::Github => github::github(report),
        Format::Gitlab => pretty(&gitlab::gitlab(report)),
        Format::Rdjson => pretty(&rdjson::rdjson(report)),
    }
}
