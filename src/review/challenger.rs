//! One challenge: its message, its stored ruling, and what it may submit.

use std::collections::BTreeSet;

use serde_json::Value;

use super::batch::Batch;
use super::claim::{Claim, code_budget};
use super::dialogue::{Goal, Opening, Step, converse};
use super::plan::Reviewer;
use super::recall::{claim_digest, refutation_of};
use super::reproduce::{self, note_refusal, reproduce};
use super::run::Run;
use super::view::View;
use super::{prompt, protocol};
use crate::domain::{
    Answer, Basis, Evidence, Judged, Reproduction, Ruling, Severity, extend_distinct,
};
use crate::error::{Kind, Result};
use crate::gate::{History, Refutation, Subject};
use crate::git::FileChange;
use crate::grounding::{is_document, quotes_in, severity_in, tidy};
use crate::store::Key;
use crate::text::fold;
use crate::{loose, tools};

const MOST_OVERFLOWS: u32 = 4;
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

pub struct Challenger<'a> {
    pub run: &'a Run<'a>,
    /// The built-in challenger, on the model that was chosen for this claim.
    pub reviewer: Reviewer,
    pub subject: Subject,
    pub history: &'a History,
    /// The files that the reviewers were sent in this run.
    pub sent: &'a BTreeSet<&'a String>,
}

impl<'a> Challenger<'a> {
    fn view(&self) -> &'a View<'a> {
        &self.run.plan.scope.view
    }

    /// The claim, unless it is an earlier blocker or about a criterion.
    fn new_claim(&self) -> Option<&Judged> {
        match &self.subject {
            Subject::Finding(finding) if finding.carried_from.is_none() => Some(finding),
            _ => None,
        }
    }

    pub fn remembered(&self) -> Option<Ruling> {
        let claim = self.new_claim().filter(|_| self.run.plan.policy.replays)?;
        let known = refutation_of(claim, self.history, self.view())?;
        Some(Ruling {
            answer: Answer::Refuted,
            lowered_to: None,
            reproduction: None,
            reason: known.reason.clone(),
            evidence: known.evidence.clone(),
            basis: self.view().basis(known.lookups.clone()),
        })
    }

    /// Of an earlier claim on the same line.
    fn earlier_refutation(&self) -> Option<&Refutation> {
        let id = &self.new_claim()?.id;
        self.history
            .refutations
            .iter()
            .rfind(|known| known.finding == *id)
    }

    /// Of what was reviewed before, a claim about code needs only the files that it quotes.
    fn diff(&self) -> Batch {
        let is_needed = |file: &&FileChange| match self.subject.finding() {
            Some(finding) => {
                self.sent.contains(&file.path)
                    || finding.evidence.iter().any(|it| it.file == file.path)
            }
            None => true,
        };
        Batch::of(self.view().change().reviewable().filter(is_needed))
    }

    /// For a ruling that outlasts edits to code which it did not read.
    fn lasting_key(&self) -> Key {
        let claim = match &self.subject {
            Subject::Finding(it) => ["finding", &it.id, &claim_digest(it)].join(" "),
            Subject::Moved(it) => ["moved", &it.id, &claim_digest(it)].join(" "),
            Subject::Criterion(it) => ["criterion", &it.text].join(" "),
        };
        self.run.plan.key_of(&self.reviewer).and([claim])
    }

    fn key(&self) -> Key {
        self.lasting_key().and([&self.view().change().id])
    }

    /// Any edit may be the fix of a blocker, so a ruling that lets a claim block is for one change only.
    fn outlasts_change(&self, ruling: &Ruling) -> bool {
        self.new_claim().is_some_and(|claim| {
            let severity = ruling.lowered_to.unwrap_or(claim.severity);
            !self.run.plan.policy.fail_on.covers(severity)
        })
    }

    /// The stored ruling with its quotes at their present lines, if all that it read is unchanged.
    pub fn stored(&self) -> Option<Ruling> {
        let results = &self.run.results;
        let lasting = || {
            results
                .get(&self.lasting_key())
                .filter(|it| self.outlasts_change(it))
        };
        let mut ruling: Ruling = results.get(&self.key()).or_else(lasting)?;
        let view = self.view();
        if view.is_same_code(&ruling.basis) {
            return Some(ruling);
        }
        if !view.all_hold(&ruling.basis.lookups) {
            return None;
        }
        for evidence in &mut ruling.evidence {
            *evidence = view.code.find_again(evidence)?;
        }
        Some(ruling)
    }

    pub fn ask(&self) -> Result<Ruling> {
        let plan = self.run.plan;
        self.run.may_ask()?;
        let _lock = self.run.wait_for_other_run(&self.key())?;
        if let Some(ruling) = self.stored() {
            return Ok(ruling);
        }
        let limits = self.reviewer.model.limits(self.run.meter)?;
        let budget = plan.diff_budget(&self.reviewer.definition, limits);
        let diff = self.diff();

        let rerun = self.rerun();
        let mut overflows = 0;
        loop {
            let goal = Submission {
                challenger: self,
                was_sent_back: false,
            };
            let earlier = self.earlier_refutation();
            let room = code_budget(budget, overflows);
            let mut claim = Claim::new(self.run, self.view(), &self.subject, earlier, room)?;
            // After an overflow the script is left out, so that it cannot fail the challenge.
            if overflows == 0
                && let Some(rerun) = &rerun
            {
                let result = prompt::framed("reproduction", &reproduce::describe(rerun));
                claim.message += &format!("{}\n{result}", protocol::RERUN);
            }
            let opening = self.opening(&diff, claim.message, budget, overflows);
            match converse(self.run, opening, goal) {
                Ok((mut ruling, mut lookups)) => {
                    extend_distinct(&mut lookups, claim.lookups);
                    ruling.reproduction = ruling.reproduction.or(rerun);
                    if ruling.reproduction.is_some() {
                        extend_distinct(&mut lookups, [tools::script_lookup()]);
                    }
                    ruling.basis = self.view().basis(lookups);
                    self.run.results.put(&self.key(), &ruling);
                    if self.outlasts_change(&ruling) {
                        self.run.results.put(&self.lasting_key(), &ruling);
                    }
                    return Ok(ruling);
                }
                Err(error) if error.kind == Kind::Overflow && overflows < MOST_OVERFLOWS => {
                    overflows += 1
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// The script that came with an earlier blocker, on the present code.
    fn rerun(&self) -> Option<Reproduction> {
        let earlier = self.subject.finding()?.reproduction.as_ref()?;
        reproduce(self.run, self.view(), &earlier.script)
    }

    /// Runs the script that is attached to a verdict on a finding.
    fn attached(&self, submission: &Value) -> Option<Reproduction> {
        self.subject.finding()?;
        let written = loose::field(submission, &["reproduction"])?;
        match tools::read_script(&loose::decoded(written.clone())) {
            Ok(script) => reproduce(self.run, self.view(), &script),
            Err(why) => {
                note_refusal(self.run, &why);
                None
            }
        }
    }

    /// The diff comes first and alone, so that all the challenges of a change share a prefix.
    fn opening(&self, diff: &Batch, claim: String, budget: usize, overflows: u32) -> Opening<'_> {
        let plan = self.run.plan;
        let quotes = self
            .subject
            .finding()
            .into_iter()
            .flat_map(|finding| &finding.evidence);
        let quoted_files: Vec<_> = quotes.map(|quote| quote.file.as_str()).collect();
        let shrunk = |bytes: usize| bytes >> (2 * overflows);
        let shown = diff.excerpt(shrunk(budget.min(diff.bytes())), &quoted_files);
        let mut shared = prompt::diff(self.view().change(), &shown, &|_| true, shrunk(budget / 4));
        shared += &prompt::criteria(&plan.criteria, protocol::CRITERIA);
        Opening {
            reviewer: &self.reviewer,

            protocol: protocol::for_challenge(plan.offers_scripts()),
            submit: protocol::submit_verdict(plan.offers_scripts()),
            messages: vec![shared, claim],
            overflows,
        }
    }

    /// A document is evidence only for a claim about documents.
    fn is_about_documents(&self) -> bool {
        match &self.subject {
            Subject::Finding(finding) | Subject::Moved(finding) => is_document(&finding.file),
            Subject::Criterion(criterion) => {
                let mut words = criterion.text.split(|c: char| !c.is_alphanumeric());
                words.any(|word| DOCUMENT_WORDS.contains(&fold(word).as_str()))
            }
        }
    }
}

/// What a challenger hands in with `submit_verdict`.
struct Submission<'a> {
    challenger: &'a Challenger<'a>,
    was_sent_back: bool,
}

impl Goal for Submission<'_> {
    type Outcome = Ruling;

    fn check(&mut self, submission: &Value) -> Result<Step<Ruling>> {
        let word = loose::text(submission, &["verdict"]).unwrap_or_default();
        let mut answer = match fold(&word).as_str() {
            "confirmed" | "confirm" => Answer::Confirmed,
            "refuted" | "refute" => Answer::Refuted,
            "unsure" | "unknown" | "uncertain" => Answer::Unsure,
            _ => {
                return Ok(Step::SendBack(
                    "`verdict` must be confirmed, refuted or unsure.".into(),
                ));
            }
        };
        let mut reason = tidy(&loose::text(submission, &["reason"]).unwrap_or_default());
        let (evidence, problems) = self.verified_quotes(submission);
        // The answer that changes a claim's fate must show code.
        let needs_evidence = match self.challenger.subject {
            Subject::Moved(_) => answer == Answer::Confirmed,
            Subject::Finding(_) | Subject::Criterion(_) => answer == Answer::Refuted,
        };
        if needs_evidence && evidence.is_empty() {
            if !self.was_sent_back {
                self.was_sent_back = true;
                let advice =
                    "This verdict needs `evidence`: an exact quote of the code that shows it.";
                return Ok(Step::SendBack(format!("{advice} {}", problems.join("; "))));
            }
            answer = Answer::Unsure;
            reason = format!("no code was quoted to support this: {reason}");
        }
        let claimed = self.challenger.subject.finding().map(|it| it.severity);
        let is_milder = |severity: &Severity| claimed.is_some_and(|claimed| *severity > claimed);
        let mut lowered_to = None;
        if answer == Answer::Confirmed {
            lowered_to = severity_in(submission).filter(is_milder);
        }
        let mut reproduction = None;
        if answer != Answer::Refuted && self.challenger.run.plan.offers_scripts() {
            reproduction = self.challenger.attached(submission);
        }
        Ok(Step::Accept(Ruling {
            answer,
            lowered_to,
            reproduction,
            reason,
            evidence,
            basis: Basis::default(),
        }))
    }
}

impl Submission<'_> {
    /// The quotes that count, and what is wrong with the others.
    fn verified_quotes(&self, submission: &Value) -> (Vec<Evidence>, Vec<String>) {
        let code = &self.challenger.view().code;
        let quotes = match self.challenger.subject.finding() {
            Some(finding) => quotes_in(submission, &finding.file, Some(finding.line)),
            None => quotes_in(submission, "", None),
        };
        let documents_count = self.challenger.is_about_documents();
        let mut evidence = Vec::new();
        let mut problems = Vec::new();
        for quote in quotes {
            match code.verify(&quote) {
                Ok(found) if documents_count && is_document(&found.file) => evidence.push(found),
                Ok(found) if code.is_code(&found, &quote) => evidence.push(found),
                Ok(Evidence { file, line, .. }) => {
                    problems.push(format!(
                        "{file}:{line} is a comment or document, which proves nothing"
                    ));
                }
                Err(problem) => problems.push(problem),
            }
        }
        (evidence, problems)
    }
}
