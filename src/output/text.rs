//! The report for a terminal, or for a coding agent that reads git's output.

use owo_colors::Style;

use super::markdown::markdown;

use super::page::{Look, Page, start_of};
use super::quotes::{Quote, quotes};
use super::words::{self, Audience};
use crate::domain::{Criterion, Finding, Severity, Side, Status, Verdict};
use crate::review::Report;
use crate::text::{count, quote_path};

const FIX_OR_DISMISS: &str =
    "Fix it and commit. If a finding is wrong: diff-review dismiss ID --reason TEXT";
const SHOW_THE_REST: &str = "In full: diff-review show [ID]";
const CHANGED_SINCE: &str = "The code has changed since, and no model has seen that change. \
    Line numbers are those of round 2.";
const WAYS_ON: [&str; 3] = [
    "diff-review reset                      grant two new rounds, review the fix",
    "diff-review dismiss ID --reason TEXT   drop one wrong finding or criterion",
    "diff-review signoff --reason TEXT      accept the change as it is",
];
const MOST_CHECKED: usize = 6;
/// A push with more blockers than this shows each one short.
const MOST_WHOLE_BLOCKERS: usize = 2;
/// In a list, a longer file name is cut.
const LONGEST_NAME: usize = 24;

pub fn text(report: &Report, look: Look) -> String {
    let mut page = Page::new(look);
    if report.verdict == Verdict::HandedOff && look.audience() == Audience::Agent {
        page.push_line(&markdown(report, Audience::Agent));
    } else {
        page.findings(report);
        page.lists(report);
    }
    page.notes(report);
    page.summary(report);
    page.verdict(report);
    if look.audience() == Audience::Person {
        page.next_steps(report);
    }
    page.finish()
}

impl Page<'_> {
    fn findings(&mut self, report: &Report) {
        let is_crowded = report.blocking_count() > MOST_WHOLE_BLOCKERS;
        for finding in &report.findings {
            if !self.look.is_brief || (finding.blocking && !is_crowded) {
                self.finding(finding, &quotes(finding), words::brief);
                self.byline(finding, finding.carried_from.is_some());
            } else if finding.blocking {
                self.short_finding(finding);
            }
        }
    }

    /// At most five lines: where it is, what breaks, and the line itself.
    fn short_finding(&mut self, finding: &Finding) {
        self.cut_line(&self.lead(finding), &finding.title, 1);
        let label = self.paint("Breaks:", Style::new().dimmed());
        self.cut_line(&format!("  {label} "), &finding.breaks, 2);
        // Removed code has no line in the file.
        let present = finding.evidence.first().filter(|it| it.side == Side::New);
        let quote = present.map_or("", |it| &it.quote);
        if let Some(code) = quote.lines().nth(finding.line_in_quote as usize) {
            let gutter = self.paint(&format!("{} |", finding.line), Style::new().blue());
            self.cut_line(&format!("    {gutter} "), code.trim(), 1);
        }
        self.gap();
    }

    /// `[blocker] cart.py:8 `
    fn lead(&self, finding: &Finding) -> String {
        let style = match finding.severity {
            Severity::Blocker => Style::new().red().bold(),
            Severity::ShouldFix => Style::new().yellow().bold(),
            Severity::Nit => Style::new().cyan(),
        };
        let severity = self.paint(&format!("[{}]", finding.severity.word()), style);
        format!("{severity} {} ", self.place(&finding.file, finding.line))
    }

    /// The findings' titles. What blocks comes last, where it cannot scroll off the screen.
    fn summary(&mut self, report: &Report) {
        let (blockers, lesser): (Vec<_>, Vec<_>) =
            report.findings.iter().partition(|it| it.blocking);
        if self.look.is_brief && !report.findings.is_empty() {
            self.note(SHOW_THE_REST);
        }
        if self.look.is_brief && !lesser.is_empty() {
            self.heading("Not blocking");
            for finding in lesser {
                let kind = if finding.is_already_out {
                    "already published"
                } else {
                    finding.severity.word()
                };
                let lead = format!("  {} [{kind}] {} ", finding.id, self.short_place(finding));
                self.cut_line(&lead, &finding.title, 1);
            }
        }
        if report.blocking_count() > 0 {
            self.heading("Blocking");
        }
        for finding in blockers {
            let lead = format!("  {} {} ", finding.id, self.short_place(finding));
            self.cut_line(&lead, &finding.title, 2);
        }
        for criterion in report.criteria.iter().filter(|it| it.blocking) {
            self.cut_line(
                &format!("  {} is unmet: ", criterion.id),
                &criterion.text,
                2,
            );
        }
    }

    /// Without the folders, which would leave no room for the title.
    fn short_place(&self, finding: &Finding) -> String {
        let name = finding.file.rsplit('/').next().unwrap_or_default();
        let name = start_of(&quote_path(name), LONGEST_NAME);
        self.link(&finding.file, &format!("{name}:{}", finding.line))
    }

    /// `worded` may shorten the challenger's reason.
    pub fn finding(&mut self, finding: &Finding, quotes: &[Quote], worded: fn(&str) -> String) {
        self.line(&self.lead(finding), 4, &finding.title);
        for (label, prose) in words::details(finding) {
            self.fact(label, &prose);
        }
        for quote in quotes {
            self.quote(quote);
        }
        if let Some(challenge) = words::challenge_with(finding, worded) {
            self.fact("Challenge", &challenge);
        }
    }

    pub fn byline(&mut self, finding: &Finding, is_still_open: bool) {
        let mut id = format!("{}, by {}", finding.id, finding.reviewers.join(" and "));
        if is_still_open {
            id += ", still open from an earlier review";
        }
        self.fact("Id", &id);
        self.gap();
    }

    fn lists(&mut self, report: &Report) {
        let is_brief = self.look.is_brief;
        if report.verdict != Verdict::NotReviewed {
            let shown = report
                .criteria
                .iter()
                .filter(|it| !is_brief || it.status != Status::Met);
            self.section("Criteria", shown.map(criterion_line));
        }
        let fixed = report
            .fixed
            .iter()
            .map(|it| format!("{} ({})", it.title, it.file));
        self.section("Cleared since the last round", fixed);
        if !is_brief {
            self.section(
                "Discarded claims",
                report.discarded.iter().map(words::discarded),
            );
        }
        if !matches!(report.verdict, Verdict::SignedOff | Verdict::HandedOff) {
            self.section("Skipped", words::skipped(report));
        }
        if matches!(report.verdict, Verdict::Approved | Verdict::Commented) {
            self.checked(&report.checked);
        }
    }

    fn checked(&mut self, checked: &[String]) {
        if self.look.is_brief && !checked.is_empty() {
            return self.cut_line("Checked: ", &checked.join("; "), 1);
        }
        let mut lines = checked.to_vec();
        if lines.len() > MOST_CHECKED {
            let rest = lines.split_off(MOST_CHECKED);
            lines.push(format!("and {} more", rest.len()));
        }
        self.section("Checked", lines);
    }

    fn notes(&mut self, report: &Report) {
        if !self.look.has_stderr {
            for warning in &report.warnings {
                self.line("Warning: ", 2, warning);
            }
            if let Some(error) = &report.error {
                self.line("Error: ", 2, &error.to_string());
            }
        }
        if self.look.is_brief {
            return;
        }
        let reviewed = report.files.iter().filter(|file| file.is_reviewed);
        let unsent: Vec<_> = reviewed.filter(|file| file.reason.is_some()).collect();
        if !unsent.is_empty() && !report.cached {
            let files = count(unsent.len(), "file");
            self.note(&format!("Not sent again: {files} reviewed earlier."));
        }
        if let Some(cost) = words::cost(report) {
            self.note(&cost);
        }
    }

    fn verdict(&mut self, report: &Report) {
        let style = match report.verdict {
            Verdict::NotReviewed if report.is_deferred() => Style::new().yellow().bold(),
            Verdict::NotReviewed | Verdict::ChangesRequested | Verdict::HandedOff => {
                Style::new().red().bold()
            }
            Verdict::Commented => Style::new().yellow().bold(),
            _ => Style::new().green().bold(),
        };
        let mut outcome = words::outcome(report).trim_end_matches('.').to_owned();
        if self.look.is_brief && !report.models.is_empty() {
            let mut facts = report.models.clone();
            facts.extend(
                report
                    .usage
                    .cost_usd
                    .filter(|sum| *sum > 0.0)
                    .map(words::dollars),
            );
            outcome += &format!(" ({})", facts.join(", "));
        }
        let mut sentences = vec![format!("{outcome}.")];
        if self.look.audience() == Audience::Agent {
            sentences.extend(words::advice(report).map(String::from));
        }
        sentences.extend(words::last_round_warning(report, self.look.audience()).map(String::from));
        let verdict = self.paint(report.verdict.word(), style);
        let lead = format!("{verdict}: ");
        if self.look.is_brief && report.verdict == Verdict::Approved {
            self.cut_line(&lead, &sentences.join(" "), 1);
        } else {
            self.line(&lead, 2, &sentences.join(" "));
        }
    }

    /// Only for a person: an agent is told of no way around the gate.
    fn next_steps(&mut self, report: &Report) {
        if report.verdict == Verdict::ChangesRequested {
            self.line("", 2, FIX_OR_DISMISS);
        }
        if report.verdict != Verdict::HandedOff {
            return;
        }
        self.line("", 0, &words::hand_off(&report.label, Audience::Person));
        if report.changed_since_hand_off {
            self.line("", 0, CHANGED_SINCE);
        }
        self.gap();
        self.heading("What you can do, on that branch");
        for way in WAYS_ON {
            self.push_line(&format!("  {way}"));
        }
    }
}

fn criterion_line(criterion: &Criterion) -> String {
    let weight = match criterion.status {
        Status::Unmet if criterion.blocking => ", blocking",
        Status::Unmet => ", not blocking",
        _ => "",
    };
    let status = criterion.status.word();
    let mut line = format!("{} {status}{weight}: {}", criterion.id, criterion.text);
    if !criterion.reason.is_empty() {
        line += &format!(" ({})", criterion.reason);
    }
    line
}
