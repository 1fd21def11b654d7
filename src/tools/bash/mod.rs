//! `Bash` without a shell: the few read-only commands that reviewers reach for, answered in process.
//! Anything else gets a refusal that names the tool to use.

mod commands;
mod syntax;

use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output, capped, without_middle};
use super::workspace::Workspace;
use crate::domain::Side;
use crate::text;
use crate::text::loose;
use crate::tools::sandbox::Runner;

pub const DESCRIPTION: &str = "No shell runs. Answers git diff main...HEAD [--stat] [-- PATH], \
    git show main:PATH (the old version), git grep, git ls-files, cat, head, tail and ls. \
    There is no history.";

/// After one of these, what follows would read other files than the model thinks.
const CHANGE_THE_FILES: [&str; 7] = [
    "cd", "pushd", "checkout", "switch", "restore", "reset", "stash",
];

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
    let output = runner.run(script, workspace.side(Side::New), keeps, time_left);
    Ok(without_middle(
        output.map_err(|error| error.message)?,
        call.cap,
    ))
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    if let Some((runner, script)) = allowed_command(call.workspace, arguments) {
        return run_allowed(call, runner, script);
    }
    let line = loose::text(arguments, &["command", "cmd"]).ok_or("Bash needs `command`.")?;
    let pipelines = syntax::parse(&line).ok_or_else(|| commands::refusal(&line))?;
    let mut output = String::new();
    let mut refusals = Vec::new();
    for pipeline in &pipelines {
        match commands::run_pipeline(call, pipeline) {
            Ok(printed) => output += &printed,
            Err(why) => {
                refusals.push(format!("[{why}]\n"));
                let mut first_words = pipeline.iter().flat_map(|words| words.iter().take(2));
                if first_words.any(|word| CHANGE_THE_FILES.contains(&word.as_str())) {
                    refusals.push("[Nothing after it was run.]\n".to_owned());
                    break;
                }
            }
        }
    }
    let refusals = text::shorten(&refusals.concat(), 1000).into_owned();
    if output.is_empty() {
        return if refusals.is_empty() {
            Ok("[no output]".to_owned())
        } else {
            Err(refusals)
        };
    }
    let line = line.trim_end_matches([';', ' ', '\n']);
    let how = |kept: usize| match pipelines.len() {
        1 => format!("For the rest: `{line} | tail -n +{}`", kept + 1),
        _ => "Run one command at a time.".to_owned(),
    };
    Ok(capped(output, call.cap, how) + &refusals)
}
