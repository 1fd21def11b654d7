//! `markdown`: the report for a pull request or a job summary, and the hand-off page.

use super::markup::{code_block, literal, prose};
use super::quotes::{Quote, quotes};
use super::words::{self, Audience};
use crate::domain::{Finding, Verdict};
use crate::gate::HumanDecision;
use crate::review::Report;
use crate::text::shorten;

pub fn finding(finding: &Finding) -> String {
    facts(finding, words::brief) + &code(&quotes(finding))
}

/// A finding without its code. `worded` may shorten the challenger's reason.
pub fn facts(finding: &Finding, worded: fn(&str) -> String) -> String {
    let mut page = format!(
        "### [{}] {}:{} {}\n\n",
        finding.severity.word(),
        literal(&finding.file),
        finding.line,
        prose(&finding.title)
    );
    let id = format!("`{}`, by {}", finding.id, finding.reviewers.join(" and "));
    let mut facts = words::details(finding);
    if let Some(challenge) = words::challenge_with(finding, worded) {
        facts.push(("Challenge", challenge));
    }
    facts.push(("Id", id));
    for (label, text) in facts {
        page += &item(label, &text);
    }
    page
}

pub fn code(quotes: &[Quote]) -> String {
    let mut page = String::new();
    for quote in quotes {
        if let Some(caption) = &quote.caption {
            page += &format!("\nCode {}:\n", literal(caption));
        }
        page += &format!("\n{}", code_block(&quote.lines));
    }
    page
}

/// The bold lead keeps an item's own first characters from being read as markup.
fn item(lead: &str, text: &str) -> String {
    format!("- **{lead}:** {}\n", prose(text))
}

pub fn list<'a>(heading: &str, items: impl Iterator<Item = (&'a str, String)>) -> String {
    let lines: String = items.map(|(lead, text)| item(lead, &text)).collect();
    if lines.is_empty() {
        lines
    } else {
        format!("\n## {heading}\n\n{lines}")
    }
}

fn findings<'a>(heading: &str, findings: impl Iterator<Item = &'a Finding>) -> String {
    let blocks: String = findings.map(|it| format!("\n{}", finding(it))).collect();
    if blocks.is_empty() {
        blocks
    } else {
        format!("\n## {heading}\n{blocks}")
    }
}

pub fn markdown(report: &Report, audience: Audience) -> String {
    let is_hand_off = report.verdict == Verdict::HandedOff;
    let mut page = format!(
        "# diff-review: {}\n\nResult: {}.\n",
        report.verdict.word(),
        literal(words::outcome(report).trim_end_matches('.'))
    );
    if is_hand_off {
        page += &format!("\n{}\n", words::hand_off(&literal(&report.label), audience));
    }
    if let Some(warning) = words::last_round_warning(report, audience) {
        page += &format!("\n{warning}\n");
    }
    if report.changed_since_hand_off {
        page += "\n**The code has changed since, and no model has seen that change.** \
                 Line numbers are those of round 2.\n";
    }
    if let Some(error) = &report.error {
        page += &format!("\n**Error:** {}\n", prose(&error.to_string()));
    }
    page += &fixed_section(report);
    page += &finding_sections(report);
    page += &criteria_section(report);
    let discarded = report
        .discarded
        .iter()
        .map(|it| ("Claim", words::discarded(it)));
    page += &list("Discarded claims", discarded);
    if !is_hand_off || audience == Audience::Forge {
        page += &background_sections(report);
    }
    page + next_steps(report, audience)
}

fn fixed_section(report: &Report) -> String {
    let items = report.fixed.iter().map(|it| {
        let why = match &it.challenge_reason {
            Some(reason) if !it.is_secret => words::brief(reason),
            _ => "Its code is gone.".to_owned(),
        };
        (it.id.as_str(), format!("{} ({}). {why}", it.title, it.file))
    });
    list("Fixed", items)
}

fn finding_sections(report: &Report) -> String {
    let carried = report
        .findings
        .iter()
        .filter(|it| it.carried_from.is_some());
    let fresh = report
        .findings
        .iter()
        .filter(|it| it.carried_from.is_none());
    let mut page = findings("Survived from an earlier round", carried);
    if report.verdict == Verdict::HandedOff {
        page += &findings("New in round 2", fresh.clone().filter(|it| it.blocking));
        page += &findings("Not blocking", fresh.filter(|it| !it.blocking));
    } else {
        page += &findings("Findings", fresh);
    }
    page
}

fn criteria_section(report: &Report) -> String {
    let items = report.criteria.iter().map(|it| {
        let weight = if it.blocking { ", blocking" } else { "" };
        let text = format!("{}{weight}. {} ({})", it.status.word(), it.text, it.reason);
        (it.id.as_str(), text)
    });
    list("Criteria", items)
}

/// What was checked and skipped, the warnings and the cost.
fn background_sections(report: &Report) -> String {
    let checked = report.checked.iter().take(20);
    let mut page = list("Checked", checked.map(|it| ("Checked", it.clone())));
    let skipped = words::skipped(report).into_iter().map(|it| ("Skipped", it));
    let warnings = report.warnings.iter().map(|it| ("Warning", it.clone()));
    page += &list("Notes", skipped.chain(warnings));
    if let Some(cost) = words::cost(report) {
        page += &format!("\nCost: {}\n", literal(&cost));
    }
    page
}

fn next_steps(report: &Report, audience: Audience) -> &'static str {
    match (audience, report.verdict) {
        (_, Verdict::HandedOff) if report.is_from_ci => {
            "\n## What happens next\n\n\
             With `diff-review post`, someone with write access comments `/diff-review reset REASON`, \
             `dismiss ID REASON` or `signoff REASON`. Without it, they delete the folder that \
             `--state-dir` names, or its cache, which grants two new rounds.\n"
        }
        (Audience::Person, Verdict::HandedOff) => {
            "\n## What you can do\n\n\
             - `diff-review reset`: grant two new rounds, and review the fix.\n\
             - `diff-review dismiss ID --reason TEXT`: drop one wrong finding or criterion.\n\
             - `diff-review signoff --reason TEXT`: accept the change as it is.\n"
        }
        (Audience::Agent, Verdict::HandedOff) => {
            "\n## What happens next\n\n\
             A person runs `diff-review status` in a terminal and decides.\n"
        }
        _ => "",
    }
}

/// At most `most` bytes, ending between two findings so that no code fence stays open.
pub fn cut_markdown(page: &str, most: usize) -> String {
    const NOTICE: &str = "\n\n**Cut to fit. The job's log has the whole report.**\n";
    if page.len() <= most {
        return page.to_owned();
    }
    let within = &page[..page.floor_char_boundary(most.saturating_sub(NOTICE.len()))];
    let end = within.rfind("\n##").or_else(|| within.rfind('\n'));
    format!("{}{NOTICE}", &within[..end.unwrap_or(0)])
}

/// What a summary comment ends with: the record, and the commands.
pub fn comment_ending(report: &Report, decisions: &[HumanDecision]) -> String {
    let latest = decisions.iter().rev().take(10).rev();
    let items = latest.map(|it| ("Recorded", shorten(&it.summary(), 400).into_owned()));
    let mut page = list("Decisions", items);
    page += &format!(
        "\nThis is about commit {}.\n",
        literal(report.head.as_deref().unwrap_or("unknown"))
    );
    if report.verdict >= Verdict::NotReviewed {
        page += "\nSomeone with write access can comment `/diff-review dismiss ID REASON`, \
                 `/diff-review reset REASON` for two new rounds, \
                 or `/diff-review signoff REASON` to accept this commit.\n";
    }
    page
}
