//! Puts claims to the challenger, and reads its answers: `submit_verdict`, once for each claim.

use serde_json::Value;

use super::dialogue::{Record, Step};
use super::grounding::{is_document, quotes_in, severity_in, tidy};
use super::prompt;
use super::run::Run;
use crate::domain::{
    Answer, Criterion, Evidence, Finding, Reproduction, Ruling, Script, Severity, Side,
};
use crate::error::Result;
use crate::gate::Subject;
use crate::progress::Event;
use crate::text::{fold, inert_line, loose, quote_path};
use crate::tools::{self, Deadline, Surroundings};

const CODE_BYTES_FOR_A_CLAIM: usize = 8000;
const MOST_SCRIPT_OUTPUT: usize = 4000;
/// Words that show that a criterion is about documents.
const DOCUMENT_WORDS: &str =
    "doc docs document documents documented documentation readme changelog manual guide md txt";

/// One claim in a challenger's context.
struct Question<'a> {
    subject: &'a Subject,
    /// The script that came with an earlier blocker, run on the present code.
    rerun: Option<Reproduction>,
    /// Its verdict has been sent back for lack of evidence.
    was_sent_back: bool,
    /// It stays `None` if the challenger skips the claim.
    ruling: Option<Ruling>,
}

pub struct VerdictInbox<'a> {
    run: &'a Run<'a>,
    questions: Vec<Question<'a>>,
}

impl<'a> VerdictInbox<'a> {
    pub fn new(run: &'a Run, subjects: &[&'a Subject]) -> Self {
        let mut questions = Vec::new();
        for &subject in subjects {
            let earlier = subject.finding().and_then(|it| it.reproduction.as_ref());
            questions.push(Question {
                subject,
                rerun: earlier.and_then(|it| reproduce(run, || Ok(it.script.clone()))),
                was_sent_back: false,
                ruling: None,
            });
        }
        Self { run, questions }
    }

    /// The message with the claims. The code in it joins `record`, like what the challenger reads.
    pub fn questions(&self, budget: usize, overflows: u32, record: &mut Record) -> Result<String> {
        let total = self.questions.len();
        let code_budget = (budget / 4).min(CODE_BYTES_FOR_A_CLAIM * total);
        let code = self.code_around_quotes(code_budget >> (2 * overflows))?;
        record.lookups = code.lookups;
        let mut message = String::new();
        if !code.text.is_empty() {
            message += &format!("{}\n", prompt::SURROUNDINGS);
            message += &prompt::framed("code", &code.text);
        }
        for (number, Question { subject, rerun, .. }) in (1..).zip(&self.questions) {
            let (lead, claim) = match subject {
                Subject::Finding(finding) => ("", describe(finding)),
                Subject::Moved(finding) => (prompt::MOVED_CLAIM, describe(finding)),
                Subject::Criterion(criterion) => (prompt::UNMET_CLAIM, describe_unmet(criterion)),
            };
            message += format!("\nClaim {number} of {total}. {lead}").trim_end();
            message += &format!("\n{}", prompt::framed("claim", &claim));

            let quotes = self.quotes_of_earlier_refutation(subject);
            if !quotes.is_empty() {
                message += "This code bore on an earlier claim about that line. \
                    It may not bear on this one:\n";
                message += &prompt::framed("code", &describe_quotes(&quotes));
            }
            // After an overflow the script is left out, so that it cannot fail the challenge.
            if let Some(rerun) = rerun.as_ref().filter(|_| overflows == 0) {
                message += &format!("{}\n", prompt::RERUN);
                message += &prompt::framed("reproduction", &describe_script(rerun));
            }
        }
        Ok(message)
    }

    fn code_around_quotes(&self, budget: usize) -> Result<Surroundings> {
        let Run { scope, meter, .. } = self.run;
        if scope.request.experiment.without_tools {
            return Ok(Surroundings::default());
        }
        // Each claim's own quote comes before any claim's further ones.
        let of_claims = self.questions.iter().map(|it| it.subject.quotes());
        let own = of_claims.clone().flat_map(|quotes| quotes.first());
        let all = own.chain(of_claims.flat_map(|quotes| quotes.iter().skip(1)));
        let quotes: Vec<_> = all.filter_map(|it| scope.code.find_again(it)).collect();
        let deadline = Deadline::after(meter.time_left()?);
        let code = tools::surroundings(&scope.code.workspace, &quotes, budget, deadline);
        code.ok_or_else(|| meter.timed_out())
    }

    /// What refuted the last claim on the same line, as far as that code stands.
    fn quotes_of_earlier_refutation(&self, subject: &Subject) -> Vec<Evidence> {
        let Run { scope, earlier, .. } = self.run;
        let id = subject.new_claim().map(|claim| &claim.id);
        let mut refutations = earlier.refutations.iter();
        let last = refutations.rfind(|it| Some(&it.finding) == id);
        let quotes = last.iter().flat_map(|it| &it.evidence);
        quotes.filter_map(|it| scope.code.find_again(it)).collect()
    }

    pub fn receive(&mut self, call: &Value) -> Step {
        let total = self.questions.len();
        let only = (total == 1).then_some(0);
        let Some(index) = only.or(self.claim_named(call, "claim")) else {
            return Step::SendBack(format!("`claim` must be a number from 1 to {total}."));
        };
        let ruling = match self.read(index, call) {
            Ok(ruling) => ruling,
            Err(problem) => return Step::SendBack(problem),
        };
        // Of two verdicts on one claim, the one that is harder on the change stands.
        let mildness = |it: &Ruling| (it.answer, it.severity);
        let known = &mut self.questions[index].ruling;
        if known.iter().all(|it| mildness(&ruling) < mildness(it)) {
            *known = Some(ruling);
        }

        let numbered = (1..).zip(&self.questions);
        let open = numbered.filter(|(_, question)| question.ruling.is_none());
        let open: Vec<_> = open.map(|(number, _)| number.to_string()).collect();
        if open.is_empty() {
            return Step::Accept;
        }
        Step::Continue(format!("Recorded. Still to settle: {}.", open.join(", ")))
    }

    /// One for each claim. A ruling that brings no script keeps the one that was run again.
    pub fn into_rulings(self) -> impl Iterator<Item = Option<Ruling>> {
        self.questions.into_iter().map(|question| {
            let mut ruling = question.ruling?;
            ruling.reproduction = ruling.reproduction.or(question.rerun);
            Some(ruling)
        })
    }

    fn claim_named(&self, call: &Value, field: &str) -> Option<usize> {
        let index = (loose::number(call, &[field])? as usize).checked_sub(1)?;
        (index < self.questions.len()).then_some(index)
    }

    /// The error goes back to the model.
    fn read(&mut self, index: usize, call: &Value) -> Result<Ruling, String> {
        let subject = self.questions[index].subject;
        let word = fold(&loose::text(call, &["verdict"]).unwrap_or_default());
        let answer = match word.as_str() {
            "confirmed" | "confirm" => Answer::Confirmed,
            "refuted" | "refute" | "intended" => Answer::Refuted,
            "unsure" | "unknown" | "uncertain" => Answer::Unsure,
            _ => return Err("`verdict` must be confirmed, refuted, intended or unsure.".into()),
        };
        let reason = tidy(&loose::text(call, &["reason"]).unwrap_or_default());
        let (evidence, problems) = self.verified_quotes(subject, call, word == "intended");
        let mut ruling = Ruling::new(answer, reason, evidence);

        // The answer that changes a claim's fate must show code.
        let needs_evidence = match subject {
            Subject::Moved(_) => answer == Answer::Confirmed,
            Subject::Finding(_) | Subject::Criterion(_) => answer == Answer::Refuted,
        };
        if needs_evidence && ruling.evidence.is_empty() {
            if !std::mem::replace(&mut self.questions[index].was_sent_back, true) {
                let advice =
                    "This verdict needs `evidence`: an exact quote of the code that shows it.";
                return Err(format!("{advice} {}", problems.join("; ")));
            }
            ruling.answer = Answer::Unsure;
            ruling.reason = format!("no code was quoted to support this: {}", ruling.reason);
        }

        if ruling.answer == Answer::Confirmed {
            let twin = self.claim_named(call, "same_as");
            let twin = twin.and_then(|index| self.questions[index].subject.finding());
            ruling.same_as = twin.map(|finding| finding.id.clone());
            ruling.severity = severity_in(call);
        }
        if ruling.answer != Answer::Refuted
            && subject.finding().is_some()
            && let Some(written) = loose::field(call, &["reproduction"])
        {
            let script = || tools::read_script(&loose::decoded(written.clone()));
            ruling.reproduction = reproduce(self.run, script);
        }
        Ok(ruling)
    }

    /// The quotes that count, and what is wrong with the others.
    fn verified_quotes(
        &self,
        subject: &Subject,
        call: &Value,
        is_intended: bool,
    ) -> (Vec<Evidence>, Vec<String>) {
        let code = &self.run.scope.code;
        let finding = subject.finding();
        // The change's own words can show what it means to do, but they cannot clear a blocker.
        let is_lesser = finding.is_some_and(|it| it.severity != Severity::Blocker);
        let counts = |found: &Evidence, quote| {
            (is_about_documents(subject) && is_document(&found.file))
                || (is_intended && is_lesser && code.is_on_changed_line(found))
                || code.is_code(found, quote)
        };
        let (mut evidence, mut problems) = (Vec::new(), Vec::new());
        let own_file = finding.map_or("", |it| &it.file);
        let quotes = quotes_in(call, own_file, finding.map(|it| it.line));
        for quote in &quotes {
            match code.verify(quote) {
                Ok(found) if counts(&found, quote) => evidence.push(found),
                Ok(Evidence { file, line, .. }) => {
                    let problem = "is a comment or document, which proves nothing here";
                    problems.push(format!("{file}:{line} {problem}"));
                }
                Err(problem) => problems.push(problem),
            }
        }
        (evidence, problems)
    }
}

/// A document is evidence for a claim about documents.
fn is_about_documents(subject: &Subject) -> bool {
    match subject {
        Subject::Finding(finding) | Subject::Moved(finding) => is_document(&finding.file),
        Subject::Criterion(criterion) => {
            let mut words = criterion.text.split(|c: char| !c.is_alphanumeric());
            words.any(|word| DOCUMENT_WORDS.split(' ').any(|it| it == fold(word)))
        }
    }
}

/// Runs a script on both sides of the change, if `allow_scripts` is on. A failure is only noted.
fn reproduce(run: &Run, script: impl FnOnce() -> Result<Script, String>) -> Option<Reproduction> {
    if !run.offers_scripts() {
        return None;
    }
    let note =
        |why: &String| run.report(Event::Note(&format!("a reproduction is left out: {why}")));
    let script = script().inspect_err(note).ok()?;
    run.report(Event::Activity("running a reproduction"));
    let run_on = |side| {
        let time_left = run.meter.time_left().map_err(|error| error.message)?;
        // A script that hangs must leave time for the review.
        let deadline = Deadline::after(time_left / 4);
        let ran = tools::run_script(&run.scope.code.workspace, &script, side, deadline)?;
        match ran.altered {
            Some(path) => Err(format!("it alters {}", quote_path(&path))),
            None => Ok(ran.finished),
        }
    };
    let head = run_on(Side::New).inspect_err(note).ok()?;
    let base = run_on(Side::Old).inspect_err(note).ok()?;
    Some(Reproduction {
        script,
        head_exit: head.code,
        base_exit: base.code,
        output: tools::without_middle(head.output, MOST_SCRIPT_OUTPUT),
        tree: run.request.range.head_tree.to_string(),
        is_outdated: false,
    })
}

fn describe(finding: &Finding) -> String {
    let file = quote_path(&finding.file);
    let mut text = format!("{file}:{}: {}\n", finding.line, finding.title);
    text += &format!("What breaks: {}\n", finding.breaks);
    text += &format!("Trigger: {}\n", finding.trigger);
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
    for quote in quotes {
        text += &format!("Quoted from {}:{}", quote_path(&quote.file), quote.line);
        if quote.side == Side::Old {
            text += ", removed by the change";
        }
        text += &format!(":\n{}\n", quote.quote);
    }
    text
}

fn describe_unmet(criterion: &Criterion) -> String {
    let (id, text) = (&criterion.id, inert_line(&criterion.text));
    let reason = inert_line(&criterion.reason);
    format!("Criterion {id} is unmet: {text}\nWhy: {reason}\n")
}

fn describe_script(reproduction: &Reproduction) -> String {
    let mut text = String::new();
    for file in &reproduction.script.files {
        text += &format!("File {}:\n{}\n", quote_path(&file.path), file.content);
    }
    text += &format!("Command: {}\n", reproduction.script.command);
    text += &format!("Result: it {}.\n", reproduction.exits());
    text + &format!("Output here:\n{}\n", reproduction.output)
}
