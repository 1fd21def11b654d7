//! `submit_review`: what a reviewer hands in, and what is sent back.

use serde_json::Value;

use super::dialogue::Step;
use super::grounding::{Claim, quotes_in, tidy};
use super::run::Run;
use crate::domain::{
    Criterion, Finding, Status, Submission, extend_distinct, merge_criteria, merge_findings,
};
use crate::error::{Error, Result};
use crate::text::{fold, loose};

const MOST_FINDINGS: usize = 100;

pub struct ReviewInbox<'a> {
    run: &'a Run<'a>,
    reviewer: &'a str,
    /// The accepted submission, or the first try while that is sent back.
    pub submission: Option<Submission>,
}

impl<'a> ReviewInbox<'a> {
    pub fn new(run: &'a Run, reviewer: &'a str) -> Self {
        Self {
            run,
            reviewer,
            submission: None,
        }
    }

    /// What cannot be read always goes back. Claims without ground go back once.
    pub fn receive(&mut self, call: &Value) -> Result<Step> {
        let items = loose::list(call, &["findings"]);
        if let Some(problem) = unreadable_part(call, &items) {
            return Ok(Step::SendBack(problem));
        }
        let mut submission = self.read(call, &items);
        let Some(mut first) = self.submission.take() else {
            let step = objection(&submission).map_or(Step::Accept, Step::SendBack);
            self.submission = Some(submission);
            return Ok(step);
        };

        // Models often send again only what was objected to, so the rest of the first try is kept.
        let is_repeated =
            |old: &Finding| submission.findings.iter().any(|it| it.coincides_with(old));
        first.findings.retain(|old| !is_repeated(old));
        submission.findings.extend(first.findings);
        if items.is_empty() {
            submission.discarded.extend(first.discarded);
        }
        if submission.checked.is_empty() {
            submission.checked = first.checked;
        }
        merge_criteria(&mut submission.criteria, first.criteria);

        if items.is_empty() && submission.findings.is_empty() && submission.checked.is_empty() {
            let error = Error::new("the model approved without saying what it checked");
            return Err(error.hint("Run again, or choose another model with --model."));
        }
        self.submission = Some(submission);
        Ok(Step::Accept)
    }

    fn read(&self, call: &Value, items: &[Value]) -> Submission {
        let mut submission = Submission::default();
        for item in items {
            let claim = Claim::read(item, self.reviewer);
            match self.run.scope.code.ground(&claim) {
                Ok(finding) => merge_findings(&mut submission.findings, [finding]),
                Err(reason) => submission.discarded.push(claim.discarded(reason)),
            }
        }
        for item in loose::list(call, &["checked"]) {
            let text = tidy(&loose::as_text(&item));
            let is_prose = item.is_string() || item.is_object();
            let has_room = submission.checked.len() < MOST_FINDINGS;
            if is_prose && has_room && text.contains(char::is_alphanumeric) {
                extend_distinct(&mut submission.checked, [text]);
            }
        }
        for item in loose::list(call, &["criteria"]) {
            merge_criteria(&mut submission.criteria, self.read_criterion(&item));
        }
        submission
    }

    fn read_criterion(&self, item: &Value) -> Option<Criterion> {
        let index = loose::number(item, &["id", "criterion"])?.checked_sub(1)?;
        let mut criterion = self.run.criteria.get(index as usize)?.clone();
        criterion.status = match fold(&loose::text(item, &["status", "met"])?).as_str() {
            "met" | "pass" | "passed" | "satisfied" | "true" => Status::Met,
            "unmet" | "notmet" | "fail" | "failed" | "false" => Status::Unmet,
            _ => Status::Unknown,
        };
        criterion.reason = tidy(&loose::text(item, &["reason"]).unwrap_or_default());
        Some(criterion)
    }
}

/// What may be a fault, but cannot be read as one. Dropping it could turn a block into a pass.
fn unreadable_part(call: &Value, items: &[Value]) -> Option<String> {
    if loose::field(call, &["findings"]).is_none() || items.len() > MOST_FINDINGS {
        return Some(format!(
            "Give `findings`: a list of at most {MOST_FINDINGS}, empty if you found nothing."
        ));
    }
    let quotes_code = |item: &Value| item.is_object() && !quotes_in(item, "", None).is_empty();
    if !items.iter().all(quotes_code) {
        let problem = "Each of `findings` must be an object whose `evidence` quotes code. \
            Submit the whole review again.";
        return Some(problem.to_owned());
    }
    let (name, _) = call.as_object()?.iter().find(|(name, value)| {
        let is_ours = ["findings", "checked", "criteria"].contains(&fold(name).as_str());
        !is_ours && value.as_array().is_some_and(|items| !items.is_empty())
    })?;
    let advice = "Put every fault in `findings`, and submit again.";
    Some(format!("`{name}` is not read. {advice}"))
}

fn objection(submission: &Submission) -> Option<String> {
    if submission.discarded.is_empty() {
        let says_nothing = submission.findings.is_empty() && submission.checked.is_empty();
        let problem = "An approval needs `checked`: list what you verified, and submit again.";
        return says_nothing.then(|| problem.to_owned());
    }
    let mut text = "These findings are not grounded:\n".to_owned();
    for claim in &submission.discarded {
        text += &format!("- \"{}\": {}\n", claim.title, claim.reason);
    }
    text += "Read the code, correct each quote or drop the finding, \
             and submit the whole review again.";
    Some(text)
}
