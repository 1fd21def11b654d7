//! Findings on one line each, which never wraps.

use textwrap::core::display_width;

use super::page::Page;
use crate::domain::Finding;
use crate::review::Report;
use crate::text::{inert_line, quote_path};

const WIDTH_OFF_A_TERMINAL: usize = 80;
/// A long path gives way so that this much of the title is left.
const SHORTEST_TITLE: usize = 16;

/// What blocks comes last, where it cannot scroll off the screen.
pub fn blockers(page: &mut Page, report: &Report) {
    if report.blocking_count() == 0 {
        return;
    }
    page.heading("Blocking");
    for finding in report.findings.iter().filter(|it| it.blocking) {
        one_line(page, &format!("  {} ", finding.id), finding);
    }
    for criterion in report.criteria.iter().filter(|it| it.blocking) {
        let line = inert_line(&format!("{} is unmet: {}", criterion.id, criterion.text));
        let line = start_of(&format!("  {line}"), width_of(page));
        page.push_line(&line);
    }
}

pub fn repeated(page: &mut Page, findings: &[&Finding]) {
    if findings.is_empty() {
        return;
    }
    page.heading("Shown at an earlier push (in full: diff-review show ID)");
    for finding in findings {
        let lead = format!("  {} [{}] ", finding.id, finding.severity.word());
        one_line(page, &lead, finding);
    }
    page.gap();
}

fn width_of(page: &Page) -> usize {
    page.look.width.unwrap_or(WIDTH_OFF_A_TERMINAL).max(40)
}

fn one_line(page: &mut Page, lead: &str, finding: &Finding) {
    let room = width_of(page).saturating_sub(display_width(lead) + 1);
    let place = format!("{}:{}", quote_path(&finding.file), finding.line);
    let place = end_of(&place, room.saturating_sub(SHORTEST_TITLE));
    let room = room.saturating_sub(display_width(&place));
    let title = start_of(&inert_line(&finding.title), room);
    let place = page.link(&finding.file, &place);
    page.push_line(&format!("{lead}{place} {title}"));
}

/// As much as fits in `columns`, with an ellipsis when there was more.
fn start_of(text: &str, columns: usize) -> String {
    if display_width(text) <= columns {
        return text.to_owned();
    }
    let mut start = String::new();
    for character in text.chars() {
        start.push(character);
        if display_width(&start) >= columns {
            start.pop();
            break;
        }
    }
    format!("{}…", start.trim_end())
}

fn end_of(text: &str, columns: usize) -> String {
    let reversed = |text: &str| text.chars().rev().collect::<String>();
    reversed(&start_of(&reversed(text), columns))
}
