//! One fresh context: the model calls tools until it submits something that is accepted.

use std::time::{Duration, Instant};

use serde_json::Value;

use super::action;
use super::plan::{Plan, Reviewer};
use super::protocol;
use super::rejected_calls::{Attempt, RejectedCalls};
use super::resume::Replies;
use super::run::Run;

use crate::domain::{Lookup, ToolSpec, extend_distinct};
use crate::error::{Error, Kind, Result};
use crate::model::{self, Conversation, Meter, Reply, Setup, ToolCall, ToolResult, Turn};
use crate::progress::Event;
use crate::secrets;
use crate::text::loose;
use crate::text::{self, fold};
use crate::tools::{self, Deadline, Tool};

const PROSE_REMINDERS: usize = 2;
const MOST_CALLS_IN_A_TURN: usize = 32;
/// Enough for the diff of any one file of ordinary size.
const LARGEST_RESULT: usize = 120_000;
const SMALLEST_RESULT: usize = 600;
/// Leaves room for a submission that is sent back.
const TURNS_TO_SUBMIT_IN: usize = 3;

/// What a context is there to produce.
pub trait Goal {
    type Outcome;
    /// One reply may hold several submissions.
    const TAKES_SEVERAL: bool;
    /// It is due when this much of the timeout has passed.
    const SHARE_OF_TIME: f64;

    fn check(&mut self, submission: &Value) -> Result<Step<Self::Outcome>>;
}

pub enum Step<T> {
    Accept(T),
    /// It is recorded, and more are due. Holds what to tell the model.
    Continue(String),
    /// Holds what is wrong. The model may try again.
    SendBack(String),
}

/// What an answer rests on. It is filled in even when the context fails.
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
    pub reviewer: &'a Reviewer,

    pub protocol: String,
    /// The tool that ends the context.
    pub submit: ToolSpec,
    pub messages: Vec<String>,
    /// How often a request like this one has proved too long.
    pub overflows: u32,
}

impl Opening<'_> {
    fn tools(&self, plan: &Plan) -> Vec<Tool> {
        if plan.request.experiment.without_tools {
            return Vec::new();
        }
        let mut tools = self.reviewer.definition.tools.clone();
        if plan.offers_scripts() && !tools.is_empty() {
            tools.push(Tool::Run);
        }
        tools
    }

    pub fn setup(&self, plan: &Plan, action_mode: bool) -> Setup {
        let commands = plan.scope.view.code.workspace.allowed_commands();
        let mut tools: Vec<_> = self
            .tools(plan)
            .iter()
            .map(|tool| tool.spec(commands))
            .collect();
        tools.push(self.submit.clone());
        let prompt = &self.reviewer.definition.prompt;
        let rules = &plan.team_rules;
        let mut system = format!("{prompt}{rules}\n\n## Protocol\n\n{}", self.protocol);
        if let Some(language) = &plan.request.settings.language {
            system += &format!("\n\n{}", protocol::in_language(language));
        }
        if action_mode {
            system += &format!("\n\n{}", action::instructions(&tools));
        }
        Setup {
            system,
            tools,
            action_mode,
            effort: self.reviewer.model.effort(self.reviewer.definition.effort),
        }
    }
}

/// Returns the accepted outcome. If the model cannot answer, the user's fallback starts afresh.
pub fn converse<G: Goal>(
    run: &Run,
    opening: Opening,
    goal: &mut G,
    record: &mut Record,
) -> Result<G::Outcome> {
    run.plan.scope.view.code.workspace.check_sandbox()?;
    let _slot = run.slots.take();
    let first = opening.reviewer;
    let mut outcome = converse_with(run, opening.clone(), goal, record);
    if let Err(error) = &outcome
        && error.kind.is_models_own()
        && let Some(model) = run
            .plan
            .fallback_model
            .clone()
            .filter(|it| it.id != first.model.id)
    {
        let note = format!(
            "{} answered in place of {}: {}",
            model.id, first.model.id, error.message
        );
        let failure = format!("{}; and then {}", error.message, model.id);
        run.note_model(&model);
        let reviewer = &Reviewer {
            definition: first.definition.clone(),
            model,
        };
        outcome = converse_with(
            run,
            Opening {
                reviewer,
                ..opening
            },
            goal,
            record,
        );
        outcome = outcome.map_err(|error| error.during(failure));
        record.notes.push(note);
    }
    if record.was_hurried {
        let seconds = run.plan.request.timeout().as_secs_f64().ceil();
        record.notes.push(format!("the review was hurried, to end within {seconds} s; a run with more time does it in full"));
    }
    outcome
}

fn converse_with<G: Goal>(
    run: &Run,
    opening: Opening,
    goal: &mut G,
    record: &mut Record,
) -> Result<G::Outcome> {
    let model = &opening.reviewer.model;
    run.if_usable(model, || {
        let limits = model.limits(run.meter)?;
        let replies = Replies::of(opening.reviewer, &run.results)?;
        let name = &opening.reviewer.definition.name;
        let meter = run.meter.booking_to(name, &model.id.to_string());
        let mut dialogue = Dialogue {
            run,
            meter: &meter,
            goal,
            action_mode: !limits.has_native_tools,
            room: model::bytes_in(limits.context_tokens.saturating_sub(limits.output_tokens)),
            transcript: opening.messages.clone(),
            opening,
            record,
            calls_made: Vec::new(),
            has_repeated: false,
            replies_in_prose: 0,
            rejected_calls: RejectedCalls::default(),
        };
        let outcome = dialogue.talk(&replies);
        replies.settle(&outcome);
        outcome
    })
}

struct Dialogue<'a, G> {
    run: &'a Run<'a>,
    /// The run's, booking to this reviewer.
    meter: &'a Meter<'a>,
    opening: Opening<'a>,
    goal: &'a mut G,
    action_mode: bool,
    /// Bytes left in the model's context.
    room: usize,
    /// What was read so far, for the switch to action mode.
    transcript: Vec<String>,
    record: &'a mut Record,
    calls_made: Vec<String>,
    has_repeated: bool,
    /// In a row.
    replies_in_prose: usize,
    rejected_calls: RejectedCalls,
}

/// What follows a reply.
enum Next<T> {
    Done(T),
    Say(Turn),
    /// Native tool calls do not work with this model.
    RestartInActionMode,
}

impl<'a, G: Goal> Dialogue<'a, G> {
    fn talk(&mut self, replies: &Replies) -> Result<G::Outcome> {
        let own_limit = self.opening.reviewer.definition.max_turns;
        let max_turns = self.run.plan.request.settings.max_turns(own_limit);
        let submit = self.opening.submit.name;
        let (mut conversation, mut turn) = self.start()?;
        let fixed = self.opening.setup(self.run.plan, self.action_mode).bytes();
        self.room = self.room.saturating_sub(fixed + turn.bytes());
        let mut longest_turn = Duration::ZERO;
        for turns_left in (1..=max_turns).rev() {
            // The first turn is free, unless it is the only one.
            let is_free = turns_left == max_turns && max_turns > 1;
            // One more look at the code takes two turns: the one that asks, and the one that submits.
            let is_late = !self.meter.has_time_for(2 * longest_turn, G::SHARE_OF_TIME);
            self.record.was_hurried |= is_late;
            let is_near_limit = turns_left <= TURNS_TO_SUBMIT_IN || self.is_cornered();
            if is_late || (is_near_limit && !is_free) {
                turn.must_submit = true;
                turn.texts.push(format!(
                    "You are near the limit of this review. Call {submit} now."
                ));
            }
            let sent = Instant::now();
            let next = match conversation.replay_or_send(turn, replies) {
                Err(error) if error.kind == Kind::NoNativeTools && !self.action_mode => {
                    Next::RestartInActionMode
                }
                reply => self.respond(reply?)?,
            };
            longest_turn = longest_turn.max(sent.elapsed());
            match next {
                Next::Done(outcome) => {
                    conversation.finish();
                    return Ok(outcome);
                }
                Next::Say(next_turn) => turn = next_turn,
                Next::RestartInActionMode => {
                    self.action_mode = true;
                    self.replies_in_prose = 0;
                    (conversation, turn) = self.start()?;
                }
            }
        }
        let message = match self.rejected_calls.of_submissions() {
            Some(story) => format!("{max_turns} turns are used up, and {story}"),
            None => format!("the model did not call {submit} within {max_turns} turns"),
        };
        let limit = if own_limit == Some(max_turns) {
            "`maxTurns` in the definition"
        } else {
            "`max_turns`"
        };
        Err(Error::new(message).hint(format!(
            "Raise {limit}, or choose another model with --model."
        )))
    }

    fn start(&self) -> Result<(Box<dyn Conversation + 'a>, Turn)> {
        let setup = self.opening.setup(self.run.plan, self.action_mode);
        let conversation = self.opening.reviewer.model.converse(setup, self.meter)?;
        let turn = Turn {
            texts: self.transcript.clone(),
            shares_prefix: self.opening.messages.len() > 1,
            ..Turn::default()
        };
        Ok((conversation, turn))
    }

    /// The context is nearly full, or a small model has begun to go in circles.
    fn is_cornered(&self) -> bool {
        self.room < 2 * SMALLEST_RESULT || (self.action_mode && self.has_repeated)
    }

    fn respond(&mut self, reply: Reply) -> Result<Next<G::Outcome>> {
        let mut calls = reply.calls;
        if self.action_mode && calls.is_empty() {
            calls.extend(action::parse(&reply.text, &self.opening.submit));
        }
        if calls.is_empty() {
            return self.respond_to_prose();
        }
        self.replies_in_prose = 0;
        self.answer(calls)
    }

    fn respond_to_prose(&mut self) -> Result<Next<G::Outcome>> {
        self.replies_in_prose += 1;
        let submit = self.opening.submit.name;
        let reminder = if self.action_mode {
            if self.replies_in_prose > 1 {
                let message = format!("the model answered in prose and never called {submit}");
                let hint = "Choose a model that can call tools or write JSON, with --model.";
                return Err(Error::new(message).hint(hint));
            }
            action::REMINDER.to_owned()
        } else {
            if self.replies_in_prose > PROSE_REMINDERS {
                return Ok(Next::RestartInActionMode);
            }
            format!("Prose is not read. Call a tool, or finish by calling {submit}.")
        };
        Ok(Next::Say(Turn {
            texts: vec![reminder],
            ..Turn::default()
        }))
    }

    fn answer(&mut self, calls: Vec<ToolCall>) -> Result<Next<G::Outcome>> {
        let submit = fold(self.opening.submit.name);
        let submissions = calls
            .iter()
            .filter(|call| fold(&call.name) == submit)
            .count();
        let largest = LARGEST_RESULT >> (2 * self.opening.overflows).min(8);
        let cap = (self.room / 2 / calls.len())
            .min(largest)
            .max(SMALLEST_RESULT);
        let mut turn = Turn::default();
        let mut attempt = Attempt::default();
        let mut accepted = None;
        for (
            index,
            ToolCall {
                id,
                name,
                arguments,
            },
        ) in calls.into_iter().enumerate()
        {
            self.run.meter.time_left()?;
            let is_submission = fold(&name) == submit;
            let arguments_text = arguments.as_ref().map(Value::to_string).unwrap_or_default();
            let written = format!("{name} {arguments_text}");
            let output = match arguments {
                Err(problem) => Err(problem),
                Ok(_) if is_submission && submissions > 1 && !G::TAKES_SEVERAL => {
                    Err("Submit once, with everything in that one call.".into())
                }
                Ok(arguments) if is_submission => match self.goal.check(&arguments)? {
                    Step::Accept(outcome) => {
                        // The rest of the reply is still read, since it may say otherwise.
                        accepted = Some(outcome);
                        continue;
                    }
                    Step::Continue(what_is_due) => {
                        attempt.made_progress();
                        Ok(what_is_due)
                    }
                    Step::SendBack(problem) => Err(problem),
                },
                Ok(_) if index >= MOST_CALLS_IN_A_TURN => Err("Too many calls in one turn.".into()),
                Ok(arguments) => {
                    self.has_repeated |= self.calls_made.contains(&written);
                    self.calls_made.push(written.clone());
                    match self.offered_tool(&name) {
                        Ok(tool) => {
                            attempt.made_progress();
                            self.call_tool(tool, &arguments, cap)?
                        }
                        Err(problem) => Err(problem),
                    }
                }
            };
            let result = ToolResult { id, name, output };
            attempt.note(&result, is_submission);
            self.add_result(&mut turn, &written, result);
        }
        if let Some(outcome) = accepted {
            return Ok(Next::Done(outcome));
        }
        self.rejected_calls.add(attempt)?;
        Ok(Next::Say(turn))
    }

    fn add_result(&mut self, turn: &mut Turn, call: &str, result: ToolResult) {
        let as_text = action::result_text(&result);
        self.room = self.room.saturating_sub(call.len() + as_text.len());
        if self.action_mode && result.id.is_empty() {
            turn.texts.push(as_text);
        } else {
            self.transcript
                .push(format!("You called {call}\n{as_text}"));
            turn.results.push(result);
        }
    }

    /// The error tells the model which tools there are.
    fn offered_tool(&self, name: &str) -> Result<Tool, String> {
        let offered = self.opening.tools(self.run.plan);
        if let Some(tool) = Tool::named(name).filter(|tool| offered.contains(tool)) {
            return Ok(tool);
        }
        let mut names: Vec<_> = offered.iter().map(|tool| tool.name()).collect();
        names.push(self.opening.submit.name);
        let names = names.join(", ");
        Err(format!("There is no such tool. The tools are {names}."))
    }

    fn call_tool(&mut self, tool: Tool, arguments: &Value, cap: usize) -> Result<tools::Output> {
        let subject = loose::text(arguments, &["symbol", "file_path", "pattern", "command"]);
        let subject = secrets::mask(subject.as_deref().unwrap_or_default());
        let activity = format!("{} {}", tool.name(), text::shorten(&subject, 80));
        self.run.report(Event::Activity(&activity));
        let workspace = &self.run.plan.scope.view.code.workspace;
        let deadline = Deadline::after(self.run.meter.time_left()?);
        let (output, lookup) = tools::run(workspace, tool, arguments, cap, deadline)
            .ok_or_else(|| self.run.meter.timed_out())?;
        extend_distinct(&mut self.record.lookups, lookup);
        Ok(output)
    }
}
