//! `show ID`: one finding in full, with its code in context and its history.

use owo_colors::Style;

use super::diagnostics::short_line;
use super::json::{self, pretty};
use super::markdown;
use super::markup::{code_block, literal, prose};
use super::page::{Look, Page};
use super::quotes::{Quote, in_context};
use crate::config::Format;
use crate::domain::{Discarded, Reproduction};
use crate::review::{FindingHistory, KnownFinding};
use crate::text::{inert, quote_path, without_log_commands};

const REFUTED: &str = "refuted";

/// The formats that only make sense for a whole report give text.
pub fn one_finding(found: &FindingHistory, format: Format, look: Look) -> String {
    match (format, &found.known) {
        (Format::Json, KnownFinding::Finding(finding)) => pretty(&json::finding(finding)),
        (Format::Json, KnownFinding::Refuted(claim)) => pretty(&json::discarded(claim)),
        (Format::Short, KnownFinding::Finding(it)) => {
            short_line(&it.file, it.line, it.severity.word(), &it.title)
        }
        (Format::Short, KnownFinding::Refuted(it)) => {
            let file = it.file.as_deref().unwrap_or_default();
            short_line(file, it.line.unwrap_or(1), REFUTED, &it.title)
        }
        (Format::Markdown, _) => without_log_commands(&as_markdown(found)),
        _ => as_text(found, look),
    }
}

fn as_text(found: &FindingHistory, look: Look) -> String {
    let mut page = Page::new(look);
    match &found.known {
        KnownFinding::Finding(finding) => {
            page.finding(finding, &code(found), str::to_owned);
            page.byline(finding, false);
        }
        KnownFinding::Refuted(claim) => refuted(&mut page, claim, &code(found)),
    }
    if let Some(reproduction) = reproduction(found) {
        for (heading, content) in parts(reproduction) {
            page.verbatim(&quote_path(&heading), content);
        }
        page.push_line(&origin(reproduction));
        page.gap();
    }
    let steps = found.history.iter();
    page.section(
        "History",
        steps.map(|it| format!("{} {}", it.when, it.what)),
    );
    page.finish().trim_end().to_owned() + "\n"
}

fn refuted(page: &mut Page, claim: &Discarded, code: &[Quote]) {
    let mut lead = page.paint(&format!("[{REFUTED}]"), Style::new().green());
    if let (Some(file), Some(line)) = (&claim.file, claim.line) {
        lead += &format!(" {}", page.place(file, line));
    }
    page.line(&format!("{lead} "), 4, &claim.title);
    page.fact("Challenge", &claim.reason);
    for quote in code {
        page.quote(quote);
    }
    page.fact("Id", claim.id.as_deref().unwrap_or_default());
    page.gap();
}

fn as_markdown(found: &FindingHistory) -> String {
    let mut page = match &found.known {
        KnownFinding::Finding(finding) => markdown::facts(finding, str::to_owned),
        KnownFinding::Refuted(claim) => {
            let (title, reason) = (prose(&claim.title), prose(&claim.reason));
            format!("### [{REFUTED}] {title}\n\n- **Challenge:** {reason}\n")
        }
    };
    page += &markdown::code(&code(found));
    if let Some(reproduction) = reproduction(found) {
        page += &format!("\n## Reproduction\n\n{}\n", origin(reproduction));
        for (heading, content) in parts(reproduction) {
            let mut lines = Vec::new();
            for (number, line) in (1..).zip(content.lines()) {
                lines.push((format!("{number:>3}"), inert(line).into_owned()));
            }
            page += &format!("\n{}:\n\n{}", literal(&heading), code_block(&lines));
        }
    }
    let steps = found.history.iter();
    page + &markdown::list(
        "History",
        steps.map(|it| (it.when.as_str(), it.what.clone())),
    )
}

fn code(found: &FindingHistory) -> Vec<Quote> {
    let own_file = match &found.known {
        KnownFinding::Finding(finding) => &finding.file,
        // Its quotes are the challenger's, so each says where it is from.
        KnownFinding::Refuted(_) => "",
    };
    in_context(own_file, &found.passages, &found.quoted)
}

fn reproduction(found: &FindingHistory) -> Option<&Reproduction> {
    match &found.known {
        KnownFinding::Finding(finding) => finding.current_reproduction(),
        KnownFinding::Refuted(_) => None,
    }
}

/// Each with its heading.
fn parts(reproduction: &Reproduction) -> Vec<(String, &str)> {
    let mut parts = Vec::new();
    for file in &reproduction.script.files {
        parts.push((format!("File {}", file.path), file.content.as_str()));
    }
    parts.push(("Command".to_owned(), &reproduction.script.command));
    parts.push(("Output here".to_owned(), &reproduction.output));
    parts
}

fn origin(reproduction: &Reproduction) -> String {
    format!("A model wrote this script. It {}.", reproduction.exits())
}
