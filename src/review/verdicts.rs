//! `submit_verdict`: what a challenger hands in for each claim, and what is sent back.

use std::collections::BTreeSet;

use serde_json::Value;

use super::claim::Question;
use super::dialogue::{Goal, Step};
use super::reproduce::{note_refusal, reproduce};
use super::run::Run;
use crate::domain::{Answer, Evidence, LinesRead, Reproduction, Ruling, Severity};
use crate::error::Result;
use crate::gate::Subject;
use crate::review::grounding::{is_document, quotes_in, severity_in, tidy};
use crate::text::fold;
use crate::text::loose;
use crate::tools;

const DOCUMENT_WORDS: [&str; 12] = [
    "doc",
    "docs",
    "document",
    "documents",
    "documented",
    "documentation",
    "readme",
    "changelog",
    "manual",
    "guide",
    "md",
    "txt",
];

pub struct Verdicts<'a> {
    run: &'a Run<'a>,
    questions: &'a [Question<'a>],
    /// One for each question. A claim that the challenger skips keeps `None`.
    pub rulings: Vec<Option<Ruling>>,
    /// The claims whose verdict was sent back for lack of evidence.
    sent_back: BTreeSet<usize>,
}

impl Goal for Verdicts<'_> {
    type Outcome = ();
    const TAKES_SEVERAL: bool = true;
    const SHARE_OF_TIME: f64 = 0.95;

    fn check(&mut self, submission: &Value) -> Result<Step<()>> {
        let only = (self.questions.len() == 1).then_some(0);
        let Some(index) = only.or(self.claim_named(submission, "claim")) else {
            let most = self.questions.len();
            return Ok(Step::SendBack(format!(
                "`claim` must be a number from 1 to {most}."
            )));
        };
        let ruling = match self.read(index, submission) {
            Ok(ruling) => ruling,
            Err(problem) => return Ok(Step::SendBack(problem)),
        };
        // Of two verdicts on one claim, the one that is harder on the change stands.
        let mildness = |it: &Ruling| {
            (
                it.answer != Answer::Confirmed,
                it.answer == Answer::Refuted,
                it.severity,
            )
        };
        if self.rulings[index]
            .as_ref()
            .is_none_or(|it| mildness(&ruling) < mildness(it))
        {
            self.rulings[index] = Some(ruling);
        }

        let open = (1..).zip(&self.rulings).filter(|(_, it)| it.is_none());
        let open: Vec<_> = open.map(|(number, _)| number.to_string()).collect();
        if open.is_empty() {
            return Ok(Step::Accept(()));
        }
        Ok(Step::Continue(format!(
            "Recorded. Still to settle: {}.",
            open.join(", ")
        )))
    }
}

impl<'a> Verdicts<'a> {
    pub fn new(run: &'a Run<'a>, questions: &'a [Question<'a>]) -> Self {
        Self {
            run,
            questions,
            rulings: vec![None; questions.len()],
            sent_back: BTreeSet::new(),
        }
    }

    fn claim_named(&self, submission: &Value, field: &str) -> Option<usize> {
        let index = (loose::number(submission, &[field])? as usize).checked_sub(1)?;
        (index < self.questions.len()).then_some(index)
    }

    /// The error goes back to the model.
    fn read(&mut self, index: usize, submission: &Value) -> Result<Ruling, String> {
        let subject = self.questions[index].subject;
        let word = fold(&loose::text(submission, &["verdict"]).unwrap_or_default());
        let mut answer = match word.as_str() {
            "confirmed" | "confirm" => Answer::Confirmed,
            "refuted" | "refute" | "intended" => Answer::Refuted,
            "unsure" | "unknown" | "uncertain" => Answer::Unsure,
            _ => return Err("`verdict` must be confirmed, refuted, intended or unsure.".into()),
        };
        let mut reason = tidy(&loose::text(submission, &["reason"]).unwrap_or_default());
        let (evidence, problems) = self.verified_quotes(subject, submission, word == "intended");

        // The answer that changes a claim's fate must show code.
        let needs_evidence = match subject {
            Subject::Moved(_) => answer == Answer::Confirmed,
            Subject::Finding(_) | Subject::Criterion(_) => answer == Answer::Refuted,
        };
        if needs_evidence && evidence.is_empty() {
            if self.sent_back.insert(index) {
                let advice =
                    "This verdict needs `evidence`: an exact quote of the code that shows it.";
                return Err(format!("{advice} {}", problems.join("; ")));
            }
            answer = Answer::Unsure;
            reason = format!("no code was quoted to support this: {reason}");
        }

        let is_confirmed = answer == Answer::Confirmed;
        let twin = self
            .claim_named(submission, "same_as")
            .filter(|_| is_confirmed);
        let mut reproduction = None;
        if answer != Answer::Refuted && subject.finding().is_some() {
            reproduction = self.attached_script(submission);
        }
        Ok(Ruling {
            answer,
            severity: severity_in(submission).filter(|_| is_confirmed),
            same_as: twin.and_then(|it| Some(self.questions[it].subject.finding()?.id.clone())),
            reproduction,
            reason,
            evidence,
            basis: LinesRead::default(),
        })
    }

    /// The quotes that count, and what is wrong with the others.
    fn verified_quotes(
        &self,
        subject: &Subject,
        submission: &Value,
        is_intended: bool,
    ) -> (Vec<Evidence>, Vec<String>) {
        let code = &self.run.plan.scope.view.code;
        let finding = subject.finding();
        let quotes = quotes_in(
            submission,
            finding.map_or("", |it| &it.file),
            finding.map(|it| it.line),
        );
        // The change's own words can show what it means to do, but they cannot clear a blocker.
        let own_words_count =
            is_intended && finding.is_some_and(|it| it.severity != Severity::Blocker);
        let mut evidence = Vec::new();
        let mut problems = Vec::new();
        for quote in quotes {
            match code.verify(&quote) {
                Ok(found) if is_about_documents(subject) && is_document(&found.file) => {
                    evidence.push(found)
                }
                Ok(found) if own_words_count && code.is_on_changed_line(&found) => {
                    evidence.push(found)
                }
                Ok(found) if code.is_code(&found, &quote) => evidence.push(found),
                Ok(Evidence { file, line, .. }) => {
                    problems.push(format!(
                        "{file}:{line} is a comment or document, which proves nothing here"
                    ));
                }
                Err(problem) => problems.push(problem),
            }
        }
        (evidence, problems)
    }

    /// Runs the script that came with a verdict.
    fn attached_script(&self, submission: &Value) -> Option<Reproduction> {
        let run = self.run;
        let written =
            loose::field(submission, &["reproduction"]).filter(|_| run.plan.offers_scripts())?;
        let script = tools::read_script(&loose::decoded(written.clone()));
        let script = script.inspect_err(|why| note_refusal(run, why)).ok()?;
        reproduce(run, &run.plan.scope.view, &script)
    }
}

/// A document is evidence for a claim about documents.
fn is_about_documents(subject: &Subject) -> bool {
    match subject {
        Subject::Finding(finding) | Subject::Moved(finding) => is_document(&finding.file),
        Subject::Criterion(criterion) => {
            let mut words = criterion.text.split(|c: char| !c.is_alphanumeric());
            words.any(|word| DOCUMENT_WORDS.contains(&fold(word).as_str()))
        }
    }
}
