//! `Bash` without a shell: splits a command line and answers its commands in process.

mod commands;

use regex::regex;
use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output, capped};
use super::script;
use super::workspace::Workspace;
use crate::text::{self, is_among, loose};

pub const DESCRIPTION: &str = "No shell runs. Answers git diff main...HEAD [--stat] [-- PATH], \
    git show main:PATH (the old version), git grep, git ls-files, cat, head, tail and ls. \
    There is no history.";

/// After one of these, what follows would read other files than the model thinks.
const CHANGE_THE_FILES: &str = "cd pushd checkout switch restore reset stash";
const LONGEST_LINE: usize = 8 << 10;

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    command: String,
}

/// The user's own wording of the command, if `allow_commands` lists it.
pub fn allowed_command<'w>(workspace: &'w Workspace, arguments: &Value) -> Option<&'w String> {
    let line = loose::text(arguments, &["command", "cmd"])?;
    let mut allowed = workspace.allowed_commands().iter();
    allowed.find(|it| it.split_whitespace().eq(line.split_whitespace()))
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    if let Some(command) = allowed_command(call.workspace, arguments) {
        return script::run_allowed(call, command);
    }
    let line = loose::text(arguments, &["command", "cmd"]).ok_or("Bash needs `command`.")?;
    let pipelines = parse(&line).ok_or_else(|| commands::refusal(&line))?;

    let mut output = String::new();
    let mut refusals = String::new();
    for pipeline in &pipelines {
        match commands::run_pipeline(call, pipeline) {
            Ok(printed) => output += &printed,
            Err(why) => {
                refusals += &format!("[{why}]\n");
                let mut first_words = pipeline.iter().flat_map(|words| words.iter().take(2));
                if first_words.any(|word| is_among(word, CHANGE_THE_FILES)) {
                    refusals += "[Nothing after it was run.]\n";
                    break;
                }
            }
        }
    }

    let refusals = text::shorten(&refusals, 1000);
    let line = line.trim_end_matches([';', ' ', '\n']);
    let advice = |kept: usize| match pipelines.len() {
        1 => format!("For the rest: `{line} | tail -n +{}`", kept + 1),
        _ => "Run one command at a time.".to_owned(),
    };
    match (output.is_empty(), refusals.is_empty()) {
        (true, true) => Ok("[no output]".into()),
        (true, false) => Err(refusals.into()),
        (false, _) => Ok(capped(output, call.cap, advice) + &refusals),
    }
}

/// Splits a line into pipelines, their commands and their words. Nothing is expanded.
/// `None` for a line that writes, branches or leaves a quote open.
fn parse(line: &str) -> Option<Vec<Vec<Vec<String>>>> {
    if line.len() > LONGEST_LINE {
        return None;
    }
    let line = regex!(r" 2>&1| 2>/dev/null|\\\n").replace_all(line, " ");
    // `$(git merge-base …)` stays one word, which can only stand for a revision.
    let tokens = regex!(
        r#"(?xs) [\ \t\r]+ | \#[^\n]*
        | (?<word>( '[^']*' | "[^"]*" | \$\([^)]*\) | \\. | [^\ \t\r\n'"\\;&|<>()`] )+)
        | (?<operator> && | \|\| | . )"#
    );
    let quoting = regex!(r#"(?s)'([^']*)'|"([^"]*)"|\\(.)"#);

    let mut pipelines = vec![vec![Vec::new()]];
    for token in tokens.captures_iter(&line) {
        if let Some(word) = token.name("word") {
            let word = quoting.replace_all(word.as_str(), "$1$2$3").into_owned();
            pipelines.last_mut()?.last_mut()?.push(word);
        }
        match token.name("operator").map(|it| it.as_str()) {
            Some("|") => pipelines.last_mut()?.push(Vec::new()),
            Some(";" | "\n" | "&&") => pipelines.push(vec![Vec::new()]),
            Some(_) => return None,
            None => {}
        }
    }
    for pipeline in &mut pipelines {
        pipeline.retain(|words| !words.is_empty());
    }
    pipelines.retain(|pipeline| !pipeline.is_empty());
    Some(pipelines)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(512))]

        #[test]
        fn quoted_words_come_back_as_they_were(words in prop::collection::vec("[a-zé|;&<$#( ]{0,6}", 1..5)) {
            let line: String = words.iter().map(|word| format!("'{word}' ")).collect();
            prop_assert_eq!(parse(&line), Some(vec![vec![words]]));
        }

        #[test]
        fn no_line_gives_an_empty_command(line in "[aé|;&'\"\\\\$()# \n]{0,20}") {
            let pipelines = parse(&line).unwrap_or_default();
            prop_assert!(pipelines.iter().all(|it| !it.is_empty() && !it.contains(&Vec::new())));
        }
    }
}
