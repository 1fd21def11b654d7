//! The report for a terminal, or for a coding agent that reads git's output.

use owo_colors::Style;

use super::markdown::{Audience, markdown};
use super::page::{Look, Page};
use super::quotes::{Quote, quotes};
use super::{recap, words};
use crate::domain::{Criterion, Finding, Severity, Status, Verdict};
use crate::review::Report;
use crate::text::count;

const FIX_OR_DISMISS: &str =
    "Fix it and commit. If a finding is wrong: diff-review dismiss ID --reason TEXT";
const CHANGED_SINCE: &str = "The code has changed since, and no model has seen that change. \
    Line numbers are those of round 2.";
const WAYS_ON: [&str; 3] = [
    "diff-review reset                      grant two new rounds, review the fix",
    "diff-review dismiss ID --reason TEXT   drop one wrong finding or criterion",
    "diff-review signoff --reason TEXT      accept the change as it is",
];
const MOST_CHECKED: usize = 6;

pub fn text(report: &Report, look: Look) -> String {
    let mut page = Page::new(look);
    if report.verdict == Verdict::HandedOff && look.audience() == Audience::Agent {
        page.push_line(&markdown(report, Audience::Agent));
    } else {
        page.findings(report);
        page.lists(report);
    }
    page.notes(report);
    recap::blockers(&mut page, report);
    page.verdict(report);
    if look.audience() == Audience::Person {
        page.next_steps(report);
    }
    page.finish()
}

impl Page<'_> {
    fn findings(&mut self, report: &Report) {
        let (repeated, new): (Vec<_>, Vec<_>) = report
            .findings
            .iter()
            .partition(|it| report.is_repeated(it));
        for finding in new {
            self.finding(finding, &quotes(finding), words::brief);
            self.byline(finding, report.is_still_open(finding));
        }
        recap::repeated(self, &repeated);
    }

    /// `worded` may shorten the challenger's reason.
    pub fn finding(&mut self, finding: &Finding, quotes: &[Quote], worded: fn(&str) -> String) {
        let style = match finding.severity {
            Severity::Blocker => Style::new().red().bold(),
            Severity::ShouldFix => Style::new().yellow().bold(),
            Severity::Nit => Style::new().cyan(),
        };
        let severity = self.paint(&format!("[{}]", finding.severity.word()), style);
        let place = self.place(&finding.file, finding.line);
        self.line(&format!("{severity} {place} "), 4, &finding.title);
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
        if report.verdict != Verdict::NotReviewed {
            self.section("Criteria", report.criteria.iter().map(criterion_line));
        }
        let fixed = report
            .fixed
            .iter()
            .map(|it| format!("{} ({})", it.title, it.file));
        self.section("Cleared since the last round", fixed);
        let discarded = report.discarded.iter().map(words::discarded);
        self.section("Discarded claims", discarded);
        if matches!(report.verdict, Verdict::Approved | Verdict::Commented) {
            let mut checked = report.checked.clone();
            if checked.len() > MOST_CHECKED {
                let rest = checked.split_off(MOST_CHECKED);
                checked.push(format!("and {} more", rest.len()));
            }
            self.section("Checked", checked);
        }
        if !matches!(report.verdict, Verdict::SignedOff | Verdict::HandedOff) {
            self.section("Skipped", words::skipped(report));
        }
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
        let mut sentences = vec![format!("{}.", words::outcome(report).trim_end_matches('.'))];
        if self.look.audience() == Audience::Agent {
            sentences.extend(words::advice(report).map(String::from));
        }
        sentences.extend(words::last_round_warning(report).map(String::from));
        let verdict = self.paint(report.verdict.word(), style);
        self.line(&format!("{verdict}: "), 2, &sentences.join(" "));
    }

    /// Only for a person: an agent is told of no way around the gate.
    fn next_steps(&mut self, report: &Report) {
        if report.verdict == Verdict::ChangesRequested {
            self.line("", 2, FIX_OR_DISMISS);
        }
        if report.verdict != Verdict::HandedOff {
            return;
        }
        self.line("", 0, &words::hand_off(&report.label));
        if report.changed_since_hand_off {
            self.line("", 0, CHANGED_SINCE);
        }
        self.gap();
        self.heading("What you can do");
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
