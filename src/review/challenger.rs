//! One context of the second reader: what it is shown of the diff, and what becomes of its rulings.

use std::collections::BTreeSet;

use super::batch::Batch;
use super::claim::{self, Question};
use super::dialogue::{Opening, Record, converse};
use super::reproduce::reproduce;
use super::rulings::Rulings;
use super::verdicts::Verdicts;
use super::{prompt, protocol};
use crate::domain::{Answer, Evidence, Ruling, extend_distinct};
use crate::error::{Kind, Result};
use crate::gate::Subject;
use crate::git::FileChange;
use crate::tools;

const MOST_OVERFLOWS: u32 = 4;

pub struct Challenger<'a> {
    pub rulings: Rulings<'a>,
    pub subjects: Vec<&'a Subject>,
    /// The files that the reviewers were sent in this run.
    pub sent: &'a BTreeSet<&'a String>,
    /// How many contexts share the claims of this review.
    pub contexts: usize,
}

impl Challenger<'_> {
    /// Fills in `answers`, one for each subject. Those that were given before a failure stand.
    pub fn ask(&self, answers: &mut [Option<Ruling>]) -> Result<()> {
        let run = self.rulings.run;
        run.may_ask()?;
        let _lock = run.wait_for_other_run(&self.rulings.key(self.subjects[0]))?;
        for (subject, answer) in self.subjects.iter().zip(&mut *answers) {
            *answer = self.rulings.known(subject);
        }
        let mut overflows = 0;
        while answers.contains(&None) {
            match self.ask_the_rest(answers, overflows) {
                Err(error) if error.kind == Kind::Overflow && overflows < MOST_OVERFLOWS => {
                    overflows += 1
                }
                outcome => return outcome,
            }
        }
        Ok(())
    }

    fn ask_the_rest(&self, answers: &mut [Option<Ruling>], overflows: u32) -> Result<()> {
        let Rulings { run, reviewer, .. } = self.rulings;
        let view = &run.plan.scope.view;
        let mut questions = Vec::new();
        for (subject, answer) in self.subjects.iter().zip(&*answers) {
            if answer.is_none() {
                questions.push(self.question(subject));
            }
        }
        let limits = run.limits_of(&reviewer.model);
        let budget = run.plan.diff_budget(&reviewer.definition, limits);
        let (message, lookups) = claim::message(run, &questions, budget, overflows)?;
        let opening = Opening {
            reviewer,
            protocol: protocol::for_challenge(run.plan.offers_scripts()),
            submit: protocol::submit_verdict(run.plan.offers_scripts()),
            messages: vec![self.diff(&questions, budget, overflows), message],
            overflows,
        };
        let mut verdicts = Verdicts::new(run, &questions);
        let mut record = Record {
            lookups,
            ..Record::default()
        };
        let outcome = converse(run, opening, &mut verdicts, &mut record);
        if outcome.is_ok() {
            run.warn(record.notes);
        }

        let open = answers.iter_mut().filter(|answer| answer.is_none());
        for ((answer, question), ruling) in open.zip(&questions).zip(verdicts.rulings) {
            let Some(mut ruling) = ruling else { continue };
            ruling.reproduction = ruling.reproduction.or(question.rerun.clone());
            ruling.basis = view.basis(record.lookups.clone());
            if ruling.reproduction.is_some() {
                extend_distinct(&mut ruling.basis.lookups, [tools::script_lookup()]);
            }
            // Doubt that comes of haste is no answer for a later run.
            if !record.was_hurried || ruling.answer != Answer::Unsure {
                self.rulings.keep(question.subject, &ruling);
            }
            *answer = Some(ruling);
        }
        outcome
    }

    fn question<'q>(&'q self, subject: &'q Subject) -> Question<'q> {
        let run = self.rulings.run;
        let earlier_script = subject.finding().and_then(|it| it.reproduction.as_ref());
        Question {
            subject,
            refutation: self.rulings.earlier_refutation(subject),
            rerun: earlier_script.and_then(|it| reproduce(run, &run.plan.scope.view, &it.script)),
        }
    }

    /// What the reviewers were sent, and the files that the claims quote.
    /// Several contexts share it out, so that the bytes grow in line with the claims.
    fn diff(&self, questions: &[Question], budget: usize, overflows: u32) -> String {
        let plan = self.rulings.run.plan;
        let change = plan.scope.view.change();
        let quotes: Vec<Evidence> = questions
            .iter()
            .flat_map(Question::quotes)
            .cloned()
            .collect();
        let has_criterion = questions.iter().any(|it| it.subject.finding().is_none());
        let is_needed = |file: &&FileChange| {
            has_criterion
                || self.sent.contains(&file.path)
                || quotes.iter().any(|it| it.file == file.path)
        };
        let diff = Batch::of(change.reviewable().filter(is_needed));
        let share = diff.bytes().min(diff.bytes() * 2 / self.contexts);
        let shrunk = |bytes: usize| bytes >> (2 * overflows);
        let shown = diff.excerpt(shrunk(budget.min(share)), &quotes);
        let list_budget = shrunk(budget / 4 / self.contexts);
        let message = prompt::diff(
            change,
            &shown,
            &|_| true,
            protocol::UNSHOWN_FILES,
            list_budget,
        );
        message + &prompt::criteria(&plan.criteria, protocol::CRITERIA)
    }
}
