//! One fresh context: the model calls tools until it submits something that is accepted.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::reviewer::{Replies, Reviewer};
use super::run::{Run, input_bytes};
use super::{action, prompt};
use crate::domain::{Lookup, ToolSpec, extend_distinct};
use crate::error::{Error, Kind, Result};
use crate::model::{Conversation, Reply, Setup, ToolCall, ToolResult, Turn};
use crate::progress::Event;
use crate::secrets;
use crate::text::{self, fold, loose};
use crate::tools::{self, Deadline, Tool};

const PROSE_REMINDERS: usize = 2;
const MOST_CALLS_IN_A_TURN: usize = 32;
/// Enough for the diff of any one file of ordinary size.
const LARGEST_RESULT: usize = 120_000;
const SMALLEST_RESULT: usize = 600;
/// Leaves room for a submission that is sent back.
const TURNS_TO_SUBMIT_IN: usize = 3;
const MOST_REJECTIONS: usize = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// A reviewer, which submits once.
    First,
    /// The challenger, which submits once for each claim.
    Second,
}

/// What follows a submission.
pub enum Step {
    Accept,
    /// It is recorded, and more are due. Holds what to tell the model.
    Continue(String),
    /// Holds what is wrong. The model may try again.
    SendBack(String),
}

/// Takes the arguments of each call of the submit tool.
pub type Inbox<'a> = dyn FnMut(&Value) -> Result<Step> + 'a;

/// What a context read, and how it went. It is filled in even when the context fails.
#[derive(Default)]
pub struct Record {
    pub lookups: Vec<Lookup>,
    /// The model was told to submit, because time ran short.
    pub was_hurried: bool,
    /// What a report must say of this answer.
    pub notes: Vec<String>,
}

/// How a context starts.
#[derive(Clone)]
pub struct Opening<'a> {
    pub run: &'a Run<'a>,
    pub reviewer: &'a Reviewer,
    pub reader: Reader,
    pub messages: Vec<String>,
    /// How often a request like this one has proved too long.
    pub overflows: u32,
}

impl Opening<'_> {
    fn tools(&self) -> Vec<Tool> {
        let mut tools = self.reviewer.definition.tools.clone();
        if self.run.request.experiment.without_tools {
            tools.clear();
        }
        if self.run.offers_scripts() && !tools.is_empty() {
            tools.push(Tool::Run);
        }
        tools
    }

    /// The tool that ends the context.
    fn submit_tool(&self) -> ToolSpec {
        match self.reader {
            Reader::First => prompt::submit_review(!self.run.criteria.is_empty()),
            Reader::Second => prompt::submit_verdict(self.run.offers_scripts()),
        }
    }

    pub fn setup(&self, action_mode: bool) -> Setup {
        let Reviewer { definition, model } = self.reviewer;
        let commands = self.run.scope.code.workspace.allowed_commands();
        let mut tools: Vec<_> = self.tools().iter().map(|it| it.spec(commands)).collect();
        tools.push(self.submit_tool());

        let protocol = match self.reader {
            Reader::First => prompt::for_review(),
            Reader::Second => prompt::for_challenge(self.run.offers_scripts()),
        };
        let rules = &self.run.team_rules;
        let mut system = format!("{}{rules}\n\n## Protocol\n\n{protocol}", definition.prompt);
        if let Some(language) = &self.run.request.settings.language {
            system += &format!("\n\n{}", prompt::in_language(language));
        }
        if action_mode {
            system += &format!("\n\n{}", action::instructions(&tools));
        }
        Setup {
            system,
            tools,
            action_mode,
            effort: model.effort(definition.effort),
        }
    }
}

/// Ends when `inbox` accepts. If the model cannot answer, the user's fallback starts afresh.
pub fn converse(opening: Opening, inbox: &mut Inbox, record: &mut Record) -> Result<()> {
    let Opening { run, reviewer, .. } = opening;
    run.scope.code.workspace.check_sandbox()?;
    let _slot = run.take_slot();
    let mut outcome = converse_with(&opening, inbox, record);

    if let Err(error) = &outcome
        && error.kind.is_models_own()
        && let Some(model) = run.fallback_model.clone()
        && model.id != reviewer.model.id
    {
        let (first, cause) = (&reviewer.model.id, &error.message);
        let note = format!("{} answered in place of {first}: {cause}", model.id);
        let failure = format!("{cause}; and then {}", model.id);
        record.notes.push(note);
        run.note_model(&model);
        let definition = reviewer.definition.clone();
        let fallback = Reviewer { definition, model };
        let mut opening = opening.clone();
        opening.reviewer = &fallback;
        outcome = converse_with(&opening, inbox, record).map_err(|error| error.during(failure));
    }
    if record.was_hurried {
        let seconds = run.request.timeout().as_secs_f64().ceil();
        let advice = "a run with more time does it in full";
        let note = format!("the review was hurried, to end within {seconds} s; {advice}");
        record.notes.push(note);
    }
    outcome
}

fn converse_with(opening: &Opening, inbox: &mut Inbox, record: &mut Record) -> Result<()> {
    let Opening { run, reviewer, .. } = *opening;
    let model = &reviewer.model;
    if let Some((_, error)) = run.log().unusable.iter().find(|(id, _)| *id == model.id) {
        return Err(error.clone());
    }
    let outcome = model.limits(run.meter).and_then(|limits| {
        let replies = Replies::of(reviewer, &run.results)?;
        let mut dialogue = Dialogue {
            run,
            opening,
            submit: opening.submit_tool(),
            record,
            action_mode: !limits.has_native_tools,
            room: input_bytes(limits),
            transcript: opening.messages.clone(),
            tally: Tally::default(),
        };
        let outcome = dialogue.talk(inbox, &replies);
        replies.settle(&outcome);
        outcome
    });
    if let Err(error) = &outcome
        && error.kind.is_lasting()
    {
        run.log().unusable.push((model.id.clone(), error.clone()));
    }
    outcome
}

struct Dialogue<'a> {
    run: &'a Run<'a>,
    opening: &'a Opening<'a>,
    submit: ToolSpec,
    record: &'a mut Record,
    action_mode: bool,
    /// Bytes left in the model's context.
    room: usize,
    /// What was read so far, for the switch to action mode.
    transcript: Vec<String>,
    tally: Tally,
}

/// The signs that a model is getting nowhere.
#[derive(Default)]
struct Tally {
    calls_made: HashSet<String>,
    has_repeated: bool,
    /// In a row.
    replies_in_prose: usize,
    /// The latest turns, in a row, in which every call was rejected.
    idle_turns: usize,
    /// For each turn in which a submission was sent back, the reason.
    sent_back: Vec<String>,
}

impl Tally {
    /// Fails once the model has had enough tries. The reasons are those of its rejected calls.
    fn count_turn(
        &mut self,
        has_progress: bool,
        submission: Option<String>,
        other: Option<String>,
    ) -> Result<()> {
        self.sent_back.extend(submission.clone());
        self.idle_turns = if has_progress { 0 } else { self.idle_turns + 1 };
        let reason = submission.or(other).unwrap_or_default();
        if self.sent_back.len() >= MOST_REJECTIONS {
            return Err(rejected("submission was", MOST_REJECTIONS, &reason));
        }
        if self.idle_turns >= MOST_REJECTIONS {
            return Err(rejected("calls were", MOST_REJECTIONS, &reason));
        }
        Ok(())
    }
}

impl Dialogue<'_> {
    fn talk(&mut self, inbox: &mut Inbox, replies: &Replies) -> Result<()> {
        let (run, opening) = (self.run, self.opening);
        let Reviewer { definition, model } = opening.reviewer;
        let max_turns = run.request.settings.max_turns(definition.max_turns);
        let model_name = model.id.to_string();
        let meter = run.meter.booking_to(&definition.name, &model_name);
        // A reviewer leaves time for its claims to be checked.
        let share_of_time = match opening.reader {
            Reader::First => 0.7,
            Reader::Second => 0.95,
        };

        let setup = opening.setup(self.action_mode);
        let mut turn = self.first_turn();
        self.room = self.room.saturating_sub(setup.bytes() + turn.bytes());
        let mut conversation: Box<dyn Conversation> = model.converse(setup, &meter)?;
        let mut longest_turn = Duration::ZERO;
        for turns_left in (1..=max_turns).rev() {
            // One more look at the code takes two turns: one to ask, and one to submit.
            let is_late = !meter.has_time_for(2 * longest_turn, share_of_time);
            self.record.was_hurried |= is_late;
            // The first turn is never forced, unless it is the only one.
            let is_first = turns_left == max_turns && max_turns > 1;
            let is_near_limit = turns_left <= TURNS_TO_SUBMIT_IN || self.is_cornered();
            if is_late || (is_near_limit && !is_first) {
                let submit = self.submit.name;
                let order = format!("You are near the limit of this review. Call {submit} now.");
                turn.must_submit = true;
                turn.texts.push(order);
            }

            let sent = Instant::now();
            let reply = conversation.replay_or_send(turn, replies);
            let next = reply.and_then(|reply| self.respond(reply, inbox));
            longest_turn = longest_turn.max(sent.elapsed());
            turn = match next {
                Ok(Some(turn)) => turn,
                Ok(None) => {
                    conversation.finish();
                    return Ok(());
                }
                Err(error) if error.kind == Kind::NoNativeTools && !self.action_mode => {
                    self.action_mode = true;
                    self.tally.replies_in_prose = 0;
                    conversation = model.converse(opening.setup(true), &meter)?;
                    self.first_turn()
                }
                Err(error) => return Err(error),
            };
        }
        Err(self.out_of_turns(max_turns))
    }

    fn first_turn(&self) -> Turn {
        Turn {
            texts: self.transcript.clone(),
            shares_prefix: self.opening.messages.len() > 1,
            ..Turn::default()
        }
    }

    /// The context is nearly full, or a small model has begun to go in circles.
    fn is_cornered(&self) -> bool {
        self.room < 2 * SMALLEST_RESULT || (self.action_mode && self.tally.has_repeated)
    }

    fn out_of_turns(&self, max_turns: usize) -> Error {
        let (submit, sent_back) = (self.submit.name, &self.tally.sent_back);
        let message = match sent_back.last() {
            Some(reason) => {
                let cause = rejected("submission was", sent_back.len(), reason).message;
                format!("{max_turns} turns are used up, and {cause}")
            }
            None => format!("the model did not call {submit} within {max_turns} turns"),
        };
        let limit = match self.opening.reviewer.definition.max_turns {
            Some(own) if own == max_turns => "`maxTurns` in the definition",
            _ => "`max_turns`",
        };
        let hint = format!("Raise {limit}, or choose another model with --model.");
        Error::new(message).hint(hint)
    }

    /// The next turn, or `None` once a submission is accepted.
    fn respond(&mut self, reply: Reply, inbox: &mut Inbox) -> Result<Option<Turn>> {
        let mut calls = reply.calls;
        if self.action_mode && calls.is_empty() {
            calls.extend(action::parse(&reply.text, &self.submit));
        }
        if !calls.is_empty() {
            self.tally.replies_in_prose = 0;
            return self.answer(calls, inbox);
        }

        self.tally.replies_in_prose += 1;
        let submit = self.submit.name;
        let error = Error::new(format!(
            "the model answered in prose and never called {submit}"
        ));
        let reminder = match (self.action_mode, self.tally.replies_in_prose) {
            (false, ..=PROSE_REMINDERS) => {
                format!("Prose is not read. Call a tool, or finish by calling {submit}.")
            }
            // `talk` answers this by starting again in action mode.
            (false, _) => return Err(error.kind(Kind::NoNativeTools)),
            (true, 1) => action::REMINDER.to_owned(),
            (true, _) => {
                let hint = "Choose a model that can call tools or write JSON, with --model.";
                return Err(error.hint(hint));
            }
        };
        let mut turn = Turn::default();
        turn.texts.push(reminder);
        Ok(Some(turn))
    }

    /// Runs the tools that one reply calls, and hands its submissions to `inbox`.
    fn answer(&mut self, calls: Vec<ToolCall>, inbox: &mut Inbox) -> Result<Option<Turn>> {
        let submit = fold(self.submit.name);
        let submissions = calls.iter().filter(|it| fold(&it.name) == submit).count();
        let is_split_up = submissions > 1 && self.opening.reader == Reader::First;
        let largest = LARGEST_RESULT >> (2 * self.opening.overflows).min(8);
        let share = self.room / 2 / calls.len();
        let cap = share.min(largest).max(SMALLEST_RESULT);

        let mut turn = Turn::default();
        let (mut is_accepted, mut has_progress) = (false, false);
        let (mut submission_problem, mut other_problem) = (None, None);
        for (index, call) in calls.into_iter().enumerate() {
            self.run.meter.time_left()?;
            let (id, name) = (call.id, call.name);
            let is_submission = fold(&name) == submit;
            let arguments = call.arguments.as_ref().map(Value::to_string);
            let written = format!("{name} {}", arguments.unwrap_or_default());
            let output = match (call.arguments, self.offered_tool(&name)) {
                (Err(problem), _) => Err(problem),
                _ if is_submission && is_split_up => {
                    Err("Submit once, with everything in that one call.".into())
                }
                (Ok(arguments), _) if is_submission => match inbox(&arguments)? {
                    Step::Accept => {
                        // The rest of the reply is still read, since it may say otherwise.
                        is_accepted = true;
                        continue;
                    }
                    Step::Continue(what_is_due) => Ok(what_is_due),
                    Step::SendBack(problem) => Err(problem),
                },
                _ if index >= MOST_CALLS_IN_A_TURN => Err("Too many calls in one turn.".into()),
                (Ok(arguments), tool) => {
                    self.tally.has_repeated |= !self.tally.calls_made.insert(written.clone());
                    has_progress |= tool.is_ok();
                    match tool {
                        Ok(tool) => self.call_tool(tool, &arguments, cap)?,
                        Err(problem) => Err(problem),
                    }
                }
            };
            match &output {
                Ok(_) => has_progress = true,
                Err(why) if is_submission => submission_problem = Some(format!("{name}: {why}")),
                Err(why) => other_problem = Some(format!("{name}: {why}")),
            }
            self.add_result(&mut turn, &written, ToolResult { id, name, output });
        }
        if is_accepted {
            return Ok(None);
        }

        self.tally
            .count_turn(has_progress, submission_problem, other_problem)?;
        Ok(Some(turn))
    }

    fn add_result(&mut self, turn: &mut Turn, call: &str, result: ToolResult) {
        let content = prompt::framed("result", &(result.text() + "\n"));
        let as_text = format!("Result of {}:\n{content}", text::inert_line(&result.name));
        self.room = self.room.saturating_sub(call.len() + as_text.len());
        if self.action_mode && result.id.is_empty() {
            turn.texts.push(as_text);
        } else {
            let exchange = format!("You called {call}\n{as_text}");
            self.transcript.push(exchange);
            turn.results.push(result);
        }
    }

    /// The error tells the model which tools there are.
    fn offered_tool(&self, name: &str) -> Result<Tool, String> {
        let offered = self.opening.tools();
        if let Some(tool) = Tool::named(name).filter(|tool| offered.contains(tool)) {
            return Ok(tool);
        }
        let mut names: Vec<_> = offered.iter().map(|tool| tool.name()).collect();
        names.push(self.submit.name);
        let names = names.join(", ");
        Err(format!("There is no such tool. The tools are {names}."))
    }

    fn call_tool(&mut self, tool: Tool, arguments: &Value, cap: usize) -> Result<tools::Output> {
        let subject = loose::text(arguments, &["symbol", "file_path", "pattern", "command"]);
        let subject = secrets::mask(subject.as_deref().unwrap_or_default());
        let activity = format!("{} {}", tool.name(), text::shorten(&subject, 80));
        self.run.report(Event::Activity(&activity));
        let workspace = &self.run.scope.code.workspace;
        let deadline = Deadline::after(self.run.meter.time_left()?);
        let (output, lookup) = tools::run(workspace, tool, arguments, cap, deadline)
            .ok_or_else(|| self.run.meter.timed_out())?;
        extend_distinct(&mut self.record.lookups, lookup);
        Ok(output)
    }
}

fn rejected(what: &str, times: usize, reason: &str) -> Error {
    let times = text::count(times, "time");
    let masked = secrets::mask(reason);
    let line = text::inert_line(&masked);
    let reason = text::shorten(&line, 300);
    let message = format!("the model's {what} sent back {times}, last for this: {reason}");
    Error::new(message).hint(
        "The model, or the server's parser of tool calls, writes them wrongly; \
         `--trace FILE` records them.",
    )
}
