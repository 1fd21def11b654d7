//! The message that puts claims to the challenger, with the code around their quotes.

use super::run::Run;
use super::view::View;
use super::{prompt, protocol, reproduce};
use crate::domain::{Criterion, Evidence, Finding, Lookup, Reproduction, Side};
use crate::error::Result;
use crate::gate::{Refutation, Subject};
use crate::text::{inert_line, quote_path};
use crate::tools::{self, Deadline, Surroundings};

const CODE_BYTES_FOR_A_CLAIM: usize = 8000;

/// One claim, with what earlier reviews know of it.
pub struct Question<'a> {
    pub subject: &'a Subject,
    /// Of an earlier claim on the same line.
    pub refutation: Option<&'a Refutation>,
    /// The script that came with an earlier blocker, run on the present code.
    pub rerun: Option<Reproduction>,
}

impl Question<'_> {
    pub fn quotes(&self) -> &[Evidence] {
        self.subject.finding().map_or(&[], |it| &it.evidence)
    }
}

/// Also returns the lookups for the code in it. A ruling rests on that as on what the challenger reads.
pub fn message(
    run: &Run,
    questions: &[Question],
    diff_budget: usize,
    overflows: u32,
) -> Result<(String, Vec<Lookup>)> {
    let view = &run.plan.scope.view;
    let code_budget = (diff_budget / 4).min(CODE_BYTES_FOR_A_CLAIM * questions.len());
    let code = code_around(run, questions, code_budget >> (2 * overflows))?;
    let mut message = String::new();
    if !code.text.is_empty() {
        message += &format!(
            "{}\n{}",
            protocol::SURROUNDINGS,
            prompt::framed("code", &code.text)
        );
    }
    for (number, question) in (1..).zip(questions) {
        let (lead, claim) = match question.subject {
            Subject::Finding(finding) => ("", describe(finding)),
            Subject::Moved(finding) => (protocol::MOVED_CLAIM, describe(finding)),
            Subject::Criterion(criterion) => (protocol::UNMET_CLAIM, describe_unmet(criterion)),
        };
        let heading = format!("Claim {number} of {}. {lead}", questions.len());
        message += &format!(
            "\n{}\n{}",
            heading.trim_end(),
            prompt::framed("claim", &claim)
        );

        let standing = standing(view, question.refutation.map_or(&[], |it| &it.evidence));
        if !standing.is_empty() {
            message += "This code bore on an earlier claim about that line. It may not bear on this one:\n";
            message += &prompt::framed("code", &describe_quotes(&standing));
        }
        // After an overflow the script is left out, so that it cannot fail the challenge.
        if overflows == 0
            && let Some(rerun) = &question.rerun
        {
            let result = prompt::framed("reproduction", &reproduce::describe(rerun));
            message += &format!("{}\n{result}", protocol::RERUN);
        }
    }
    Ok((message, code.lookups))
}

fn code_around(run: &Run, questions: &[Question], budget: usize) -> Result<Surroundings> {
    if run.plan.request.experiment.without_tools {
        return Ok(Surroundings::default());
    }
    // Each claim's own quote comes before any claim's further ones.
    let own = questions.iter().flat_map(|it| it.quotes().first());
    let further = questions.iter().flat_map(|it| it.quotes().iter().skip(1));
    let view = &run.plan.scope.view;
    let quotes = standing(view, &Vec::from_iter(own.chain(further).cloned()));
    let deadline = Deadline::after(run.meter.time_left()?);
    tools::surroundings(&view.code.workspace, &quotes, budget, deadline)
        .ok_or_else(|| run.meter.timed_out())
}

/// The quotes that are still in the code, at their present lines.
fn standing(view: &View, quotes: &[Evidence]) -> Vec<Evidence> {
    let found = quotes.iter().filter_map(|it| view.code.find_again(it));
    found.collect()
}

fn describe(finding: &Finding) -> String {
    let Finding {
        line,
        title,
        breaks,
        trigger,
        ..
    } = finding;
    let file = quote_path(&finding.file);
    let mut text = format!("{file}:{line}: {title}\nWhat breaks: {breaks}\nTrigger: {trigger}\n");
    if let Some(step) = &finding.unconfirmed {
        text += &format!("Not confirmed by the reviewer: {step}\n");
    }
    text += &format!("Severity: {}\n", finding.severity.word());
    for other in &finding.also {
        text += &format!("Or, on the same code: {other}\n");
    }
    text + &describe_quotes(&finding.evidence)
}

fn describe_quotes(quotes: &[Evidence]) -> String {
    let mut text = String::new();
    for Evidence {
        file,
        line,
        quote,
        side,
        ..
    } in quotes
    {
        let file = quote_path(file);
        let removed = if *side == Side::Old {
            ", removed by the change"
        } else {
            ""
        };
        text += &format!("Quoted from {file}:{line}{removed}:\n{quote}\n");
    }
    text
}

fn describe_unmet(criterion: &Criterion) -> String {
    let text = inert_line(&criterion.text);
    let reason = inert_line(&criterion.reason);
    format!(
        "Criterion {} is unmet: {text}\nWhy: {reason}\n",
        criterion.id
    )
}
