//! The tool itself: runs an allowed command, or answers a line and lays out what came of it.

use schemars::JsonSchema;
use serde_json::Value;

use super::lists::{self, Outcome};
use super::refusal::quoted;
use super::shell::Shell;
use super::syntax;
use crate::domain::Side;
use crate::loose;
use crate::sandbox::Runner;
use crate::tools::call::{Call, Output, capped, without_middle};
use crate::tools::workspace::Workspace;

pub const DESCRIPTION: &str = "No shell runs. Answers git diff main...HEAD [--stat] [-- PATH], \
    git show main:PATH (the old version), git grep, git ls-files, cat, head, tail and ls. \
    There is no history.";

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    command: String,
}

pub fn allowed_command<'w>(
    workspace: &'w Workspace,
    arguments: &Value,
) -> Option<(&'w Runner, &'w str)> {
    let runner = workspace.runner.as_ref()?;
    Some((
        runner,
        runner.find(&loose::text(arguments, &["command", "cmd"])?)?,
    ))
}

fn run_allowed(call: &mut Call, runner: &Runner, script: &str) -> Output {
    let workspace = call.workspace;
    call.basis.push(script.to_owned());
    let keeps = |path: &str| !workspace.is_withheld(path);
    let time_left = || call.deadline.time_left();
    let output = runner
        .run(script, workspace.side(Side::New), keeps, time_left)
        .map_err(|error| error.message)?;
    Ok(without_middle(output, call.cap))
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    if let Some((runner, script)) = allowed_command(call.workspace, arguments) {
        return run_allowed(call, runner, script);
    }
    let command = loose::text(arguments, &["command", "cmd"]).ok_or("Bash needs `command`.")?;
    let list = syntax::parse(&command).map_err(|why| format!("Nothing was run. {why}"))?;
    let mut shell = Shell::new(call);
    let outcomes = lists::run(&mut shell, &list, true);
    lay_out(shell, outcomes, (list.len() == 1).then_some(&command))
}

/// The output, capped only here, and then the remarks. An error if no part was answered.
fn lay_out(shell: Shell, outcomes: Vec<Outcome>, pipeline: Option<&String>) -> Output {
    let mut output = String::new();
    let mut remarks = Vec::new();
    let is_answered = outcomes.iter().any(|it| matches!(it, Outcome::Printed(_)));
    for outcome in outcomes {
        match outcome {
            Outcome::Printed(text) => output += &text,
            Outcome::NotRun { source, why } => {
                let source = quoted(&source);
                end_line(&mut output);
                output += &format!("[not run: {source}]\n");
                remarks.push(format!("{source} was not run. {why}"));
            }
        }
    }
    if !is_answered && !remarks.is_empty() {
        return Err(capped(remarks.join("\n"), shell.call.cap, |_| {
            String::new()
        }));
    }
    if let Some(status @ 1..) = shell.last_status {
        remarks.insert(0, format!("exit status {status}"));
    }
    remarks.extend(shell.remarks);
    if output.is_empty() {
        output += "[no output]";
    }
    let remarks: String = remarks.iter().map(|it| format!("[{it}]\n")).collect();
    let remarks = capped(remarks, shell.call.cap / 2, |_| "They are remarks.".into());
    let room = shell.call.cap.saturating_sub(remarks.len());
    let mut output = capped(output, room, |kept| match pipeline {
        Some(command) => format!(
            "For the rest: `{} | tail -n +{}`",
            command.trim_end_matches([';', ' ', '\n']),
            kept + 1
        ),
        None => "Run one command at a time.".to_owned(),
    });
    if !remarks.is_empty() {
        end_line(&mut output);
    }
    Ok(output + &remarks)
}

fn end_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}
