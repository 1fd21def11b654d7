//! The second reader: has every claim checked, some neighbours at a time, and stores the rulings.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::batch::Batch;
use super::dialogue::{Opening, Reader, Record, converse};
use super::earlier::{claim_digest, refutation_of};
use super::prompt;
use super::reviewer::Reviewer;
use super::run::Run;
use super::verdicts::VerdictInbox;
use crate::domain::{Answer, Ruling, extend_distinct};
use crate::error::{Kind, Result};
use crate::gate::{self, Challenged, Claims, Subject};
use crate::inputs::agent;
use crate::model::Model;
use crate::progress::Event;
use crate::state::Key;
use crate::system::parallel;
use crate::text;
use crate::tools;

const MOST_CLAIMS_IN_A_CONTEXT: usize = 10;
const MOST_OVERFLOWS: u32 = 4;

/// `sent` are the files that the reviewers were sent in this run.
pub fn challenge(
    run: &Run,
    claims: &mut Claims,
    sent: &BTreeSet<String>,
) -> Result<Vec<Challenged>> {
    // The result of an earlier blocker's script says nothing of other code.
    let tree = run.request.range.head_tree.to_string();
    for finding in claims.findings.iter_mut().chain(&mut claims.moved) {
        if let Some(reproduction) = &mut finding.reproduction {
            reproduction.is_outdated = reproduction.tree != tree;
        }
    }

    let subjects = gate::subjects(claims, &run.earlier, &run.policy);
    let by_model = by_model(run, &subjects)?;
    let mut challenged = Vec::new();
    let mut contexts = Vec::new();
    for (reviewer, subjects) in &by_model {
        run.note_model(&reviewer.model);
        let mut challenger = Challenger {
            run,
            reviewer,
            sent,
            contexts: 0,
        };
        let mut open = Vec::new();
        for &subject in subjects {
            match challenger.known_ruling(subject) {
                ruling @ Some(_) => challenged.push(outcome(run, subject, ruling)),
                None => open.push(subject),
            }
        }
        // Even groups, in the order of the code.
        open.sort_by_key(|it| it.finding().map(|it| (&it.file, it.line)));
        challenger.contexts = open.len().div_ceil(MOST_CLAIMS_IN_A_CONTEXT).max(1);
        let size = open.len().div_ceil(challenger.contexts).max(1);
        contexts.extend(open.chunks(size).map(|group| (challenger, group.to_vec())));
    }

    run.report(Event::Planned(contexts.len()));
    let count = text::count(subjects.len() - challenged.len(), "claim");
    let jobs = run.request.settings.jobs;
    let answers = parallel::map(&contexts, jobs, |(challenger, group)| {
        run.report(Event::Activity(&format!("challenging {count}")));
        let mut answers: Vec<_> = group.iter().map(|subject| (*subject, None)).collect();
        if let Err(error) = challenger.ask(&mut answers) {
            run.fail(error.during("a challenge failed"));
        }
        run.report(Event::StepDone);
        answers
    });
    for (subject, ruling) in answers.into_iter().flatten() {
        challenged.push(outcome(run, subject, ruling));
    }
    Ok(challenged)
}

/// The built-in challenger, once for each model that has claims to check.
fn by_model<'s>(run: &Run, subjects: &'s [Subject]) -> Result<Vec<(Reviewer, Vec<&'s Subject>)>> {
    let mut groups: Vec<(Reviewer, Vec<&Subject>)> = Vec::new();
    for subject in subjects {
        let Some(model) = model_against(run, subject).cloned() else {
            continue;
        };
        match groups.iter_mut().find(|(it, _)| it.model.id == model.id) {
            Some((_, group)) => group.push(subject),
            None => {
                let definition = agent::challenger()?;
                groups.push((Reviewer { definition, model }, vec![subject]));
            }
        }
    }
    Ok(groups)
}

/// The user's choice, or else a model of the panel that did not make the claim.
fn model_against<'a>(run: &'a Run, subject: &Subject) -> Option<&'a Arc<Model>> {
    let claimants = subject.finding().map_or(&[][..], |it| &it.reviewers);
    let made_claim = |model: &Model| {
        let mut on_model = run.reviewers.iter().filter(|it| it.model.id == model.id);
        on_model.any(|reviewer| claimants.contains(&reviewer.definition.name))
    };
    let other = run.reviewers.iter().find(|it| !made_claim(&it.model));
    let of_panel = other.or(run.reviewers.last()).map(|it| &it.model);
    run.challenge_model.as_ref().or(of_panel)
}

fn outcome(run: &Run, subject: &Subject, ruling: Option<Ruling>) -> Challenged {
    let scope = &run.scope;
    let mut new_place = None;
    if let (Subject::Moved(blocker), Some(ruling)) = (subject, &ruling) {
        // It goes to the code that the challenger quoted, in its own file if possible.
        let is_unchanged = |path: &str| scope.change().file(path).is_none();
        let mut evidence = ruling.evidence.clone();
        evidence.sort_by_key(|quote| (quote.file != blocker.file, is_unchanged(&quote.file)));
        new_place = scope.code.with_evidence(blocker, evidence, 0);
    }
    let finding = subject.finding();
    let refutation = finding.and_then(|it| refutation_of(scope, &run.earlier.refutations, it));
    Challenged {
        subject: subject.clone(),
        claim: finding.map(claim_digest).unwrap_or_default(),
        was_refuted: refutation.is_some(),
        ruling,
        new_place,
    }
}

/// The built-in challenger on one model.
#[derive(Clone, Copy)]
struct Challenger<'a> {
    run: &'a Run<'a>,
    reviewer: &'a Reviewer,
    sent: &'a BTreeSet<String>,
    /// How many contexts share its claims.
    contexts: usize,
}

/// Each subject of one context, with its ruling once there is one.
type Answers<'a> = [(&'a Subject, Option<Ruling>)];

impl Challenger<'_> {
    /// The rulings that were given before a failure stand.
    fn ask(&self, answers: &mut Answers) -> Result<()> {
        self.run.may_ask()?;
        let _lock = self
            .run
            .wait_for_other_run(&self.change_key(answers[0].0))?;
        // The run that we waited for may have stored them.
        for (subject, ruling) in answers.iter_mut() {
            *ruling = self.known_ruling(subject);
        }
        let mut overflows = 0;
        while answers.iter().any(|(_, ruling)| ruling.is_none()) {
            match self.ask_the_rest(answers, overflows) {
                Err(error) if error.kind == Kind::Overflow && overflows < MOST_OVERFLOWS => {}
                outcome => return outcome,
            }
            overflows += 1;
        }
        Ok(())
    }

    fn ask_the_rest(&self, answers: &mut Answers, overflows: u32) -> Result<()> {
        let Self { run, reviewer, .. } = *self;
        let open: Vec<_> = answers.iter_mut().filter(|it| it.1.is_none()).collect();
        let subjects: Vec<_> = open.iter().map(|(subject, _)| *subject).collect();
        let mut inbox = VerdictInbox::new(run, &subjects);
        let mut record = Record::default();
        let budget = run.diff_budget(reviewer, run.limits_of(&reviewer.model));
        let diff = self.diff(&subjects, budget, overflows);
        let opening = Opening {
            run,
            reviewer,
            reader: Reader::Second,
            messages: vec![diff, inbox.questions(budget, overflows, &mut record)?],
            overflows,
        };
        let outcome = converse(opening, &mut |call| Ok(inbox.receive(call)), &mut record);
        if outcome.is_ok() {
            run.warn(record.notes);
        }

        for ((subject, answer), ruling) in open.into_iter().zip(inbox.into_rulings()) {
            let Some(mut ruling) = ruling else { continue };
            ruling.lines_read.trees = run.scope.trees.clone();
            ruling.lines_read.lookups = record.lookups.clone();
            if ruling.reproduction.is_some() {
                extend_distinct(&mut ruling.lines_read.lookups, [tools::script_lookup()]);
            }
            // A challenger that was unsure for lack of time is asked again by the next run.
            if !record.was_hurried || ruling.answer != Answer::Unsure {
                run.results.put(&self.change_key(subject), &ruling);
                if self.outlasts_change(subject, &ruling) {
                    run.results.put(&self.lasting_key(subject), &ruling);
                }
            }
            *answer = Some(ruling);
        }
        outcome
    }

    /// What the reviewers were sent, and the files that the claims quote.
    /// Several contexts share it out, so that the bytes grow in line with the claims.
    fn diff(&self, subjects: &[&Subject], budget: usize, overflows: u32) -> String {
        let change = self.run.scope.change();
        let quotes: Vec<_> = subjects.iter().flat_map(|it| it.quotes()).collect();
        let has_criterion = subjects.iter().any(|it| it.finding().is_none());
        let diff = Batch::of(change.reviewable().filter(|file| {
            let is_quoted = || quotes.iter().any(|it| it.file == file.path);
            has_criterion || self.sent.contains(&file.path) || is_quoted()
        }));
        let share = diff.bytes().min(diff.bytes() * 2 / self.contexts);
        let shrunk = |bytes: usize| bytes >> (2 * overflows);
        let shown = diff.excerpt(shrunk(budget.min(share)), &quotes);
        let list_budget = shrunk(budget / 4 / self.contexts);
        let lead = prompt::UNSHOWN_FILES;
        let message = prompt::diff(change, &shown, &|_| true, lead, list_budget);
        message + &prompt::criteria(&self.run.criteria, prompt::CRITERIA)
    }

    /// For a ruling that counts for this change only.
    fn change_key(&self, subject: &Subject) -> Key {
        self.lasting_key(subject).and([&self.run.scope.change().id])
    }

    /// For a ruling that outlasts edits to code which it did not read.
    fn lasting_key(&self, subject: &Subject) -> Key {
        let claim = match subject {
            Subject::Finding(it) => ["finding", &it.id, &claim_digest(it)].join(" "),
            Subject::Moved(it) => ["moved", &it.id, &claim_digest(it)].join(" "),
            Subject::Criterion(it) => ["criterion", &it.text].join(" "),
        };
        self.run.key_of(self.reviewer).and([claim])
    }

    /// Any edit may fix a blocker, so a ruling that lets a claim block is for one change only.
    fn outlasts_change(&self, subject: &Subject, ruling: &Ruling) -> bool {
        subject.new_claim().is_some_and(|claim| {
            let severity = ruling.severity.unwrap_or(claim.severity);
            !self.run.policy.fail_on.covers(severity)
        })
    }

    /// A ruling that still counts, so that the claim need not be put again.
    fn known_ruling(&self, subject: &Subject) -> Option<Ruling> {
        let run = self.run;
        if let Some(ruling) = self.stored_ruling(subject) {
            return Some(ruling);
        }
        // The journal keeps a refutation for longer than the cache does.
        let claim = subject.new_claim().filter(|_| run.policy.replays)?;
        let known = refutation_of(&run.scope, &run.earlier.refutations, claim)?;
        let mut ruling = Ruling::new(
            Answer::Refuted,
            known.reason.clone(),
            known.evidence.clone(),
        );
        ruling.lines_read.lookups = known.lookups.clone();
        Some(ruling)
    }

    /// With its quotes at their present lines, if all that it read is unchanged.
    fn stored_ruling(&self, subject: &Subject) -> Option<Ruling> {
        let Run { scope, results, .. } = self.run;
        let mut ruling: Ruling = results.get(&self.change_key(subject)).or_else(|| {
            let lasting = results.get(&self.lasting_key(subject));
            lasting.filter(|ruling| self.outlasts_change(subject, ruling))
        })?;
        if ruling.lines_read.trees == scope.trees {
            return Some(ruling);
        }
        for evidence in &mut ruling.evidence {
            *evidence = scope.code.find_again(evidence)?;
        }
        scope.all_hold(&ruling.lines_read.lookups).then_some(ruling)
    }
}
