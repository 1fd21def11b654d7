//! `submit_review`: what a reviewer hands in, and what is sent back.

use serde_json::Value;

use super::dialogue::{Goal, Step};
use super::plan::Plan;
use crate::domain::{Criterion, Opinion, Status, extend_distinct, merge_criteria, merge_findings};
use crate::error::{Error, Result};
use crate::review::grounding::{Claim, tidy};
use crate::text::fold;
use crate::text::loose;

const MOST_FINDINGS: usize = 100;

pub struct Submission<'a> {
    plan: &'a Plan<'a>,
    reviewer: &'a str,
    /// The first try, once it has been sent back.
    first: Option<Opinion>,
}

impl Goal for Submission<'_> {
    type Outcome = Opinion;
    const TAKES_SEVERAL: bool = false;
    // The rest is for checking its claims.
    const SHARE_OF_TIME: f64 = 0.7;

    fn check(&mut self, submission: &Value) -> Result<Step<Opinion>> {
        let claims = loose::list(submission, &["findings"]);
        if loose::field(submission, &["findings"]).is_none() || claims.len() > MOST_FINDINGS {
            return Ok(Step::SendBack(format!(
                "Give `findings`: a list of at most {MOST_FINDINGS}, empty if you found nothing."
            )));
        }
        if let Some(problem) = ambiguity(submission, &claims) {
            return Ok(Step::SendBack(problem));
        }
        let mut opinion = self.read(submission, &claims);
        let Some(first) = self.first.take() else {
            let Some(problem) = objection(&opinion) else {
                return Ok(Step::Accept(opinion));
            };
            self.first = Some(opinion);
            return Ok(Step::SendBack(problem));
        };
        keep_from_first_try(&mut opinion, first, claims.is_empty());
        if claims.is_empty() && opinion.findings.is_empty() && opinion.checked.is_empty() {
            return Err(
                Error::new("the model approved without saying what it checked")
                    .hint("Run again, or choose another model with --model."),
            );
        }
        Ok(Step::Accept(opinion))
    }
}

/// What could be a fault that we cannot read as one. Dropping it would turn it into a pass.
fn ambiguity(submission: &Value, claims: &[Value]) -> Option<String> {
    if claims
        .iter()
        .any(|it| !it.is_object() || Claim::read(it).quotes.is_empty())
    {
        let problem = "Each of `findings` must be an object whose `evidence` quotes code. \
            Submit the whole review again.";
        return Some(problem.to_owned());
    }
    let is_stray_list = |(name, value): &(&String, &Value)| {
        let is_ours = ["findings", "checked", "criteria"].contains(&fold(name).as_str());
        !is_ours && value.as_array().is_some_and(|items| !items.is_empty())
    };
    let (name, _) = submission.as_object()?.iter().find(is_stray_list)?;
    Some(format!(
        "`{name}` is not read. Put every fault in `findings`, and submit again."
    ))
}

fn objection(opinion: &Opinion) -> Option<String> {
    if opinion.discarded.is_empty() {
        if opinion.findings.is_empty() && opinion.checked.is_empty() {
            return Some(
                "An approval needs `checked`: list what you verified, and submit again.".into(),
            );
        }
        return None;
    }
    let mut text = "These findings are not grounded:\n".to_owned();
    for claim in &opinion.discarded {
        text += &format!("- \"{}\": {}\n", claim.title, claim.reason);
    }
    text += "Read the code, correct each quote or drop the finding, \
             and submit the whole review again.";
    Some(text)
}

/// Models often send again only what was objected to.
fn keep_from_first_try(opinion: &mut Opinion, mut first: Opinion, withdrew_all: bool) {
    first
        .findings
        .retain(|old| !opinion.findings.iter().any(|new| new.coincides_with(old)));
    opinion.findings.extend(first.findings);
    if withdrew_all {
        opinion.discarded.extend(first.discarded);
    }
    if opinion.checked.is_empty() {
        opinion.checked = first.checked;
    }
    merge_criteria(&mut opinion.criteria, first.criteria);
}

impl<'a> Submission<'a> {
    pub fn new(plan: &'a Plan<'a>, reviewer: &'a str) -> Self {
        Self {
            plan,
            reviewer,
            first: None,
        }
    }

    fn read(&self, submission: &Value, claims: &[Value]) -> Opinion {
        let mut opinion = Opinion::default();
        for claim in claims.iter().map(Claim::read) {
            match self.plan.scope.view.code.ground(&claim, self.reviewer) {
                Ok(finding) => merge_findings(&mut opinion.findings, [finding]),
                Err(reason) => opinion
                    .discarded
                    .push(claim.discarded(self.reviewer, reason)),
            }
        }
        for item in loose::list(submission, &["checked"]) {
            let text = tidy(&loose::as_text(&item));
            let is_prose =
                (item.is_string() || item.is_object()) && text.contains(char::is_alphanumeric);
            if is_prose && opinion.checked.len() < MOST_FINDINGS {
                extend_distinct(&mut opinion.checked, [text]);
            }
        }
        for item in loose::list(submission, &["criteria"]) {
            merge_criteria(&mut opinion.criteria, self.read_criterion(&item));
        }
        opinion
    }

    fn read_criterion(&self, item: &Value) -> Option<Criterion> {
        let index = loose::number(item, &["id", "criterion"])?.checked_sub(1)?;
        let mut criterion = self.plan.criteria.get(index as usize)?.clone();
        criterion.status = match fold(&loose::text(item, &["status", "met"])?).as_str() {
            "met" | "pass" | "passed" | "satisfied" | "true" => Status::Met,
            "unmet" | "notmet" | "fail" | "failed" | "false" => Status::Unmet,
            _ => Status::Unknown,
        };
        criterion.reason = tidy(&loose::text(item, &["reason"]).unwrap_or_default());
        Some(criterion)
    }
}
