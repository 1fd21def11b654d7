//! A PreToolUse hook for Claude Code that denies a push around the review.
//! It stops accidents, not intent.

use serde_json::{Value, json};

use super::script::commands_in;
use crate::text::file_name;

const REASON: &str = "This push would skip diff-review. Push without --no-verify and \
    DIFF_REVIEW_SKIP. If the review blocks wrongly or cannot run, stop and ask a person.";

/// What to print. Nothing, rather than `allow`, leaves the user's own permission prompt in place.
pub fn answer(event: &Value) -> Option<Value> {
    let script = event["tool_input"]["command"].as_str()?;
    if !skips_review(script) {
        return None;
    }
    Some(json!({
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": "deny",
            "permissionDecisionReason": REASON,
        },
    }))
}

fn skips_review(script: &str) -> bool {
    let mut commands = commands_in(script);
    // The words of `sh -c '...'` may be scripts themselves.
    let inner: Vec<_> = commands
        .iter()
        .filter(|words| runs_script(words))
        .flatten()
        .flat_map(|word| commands_in(word))
        .collect();
    commands.extend(inner);
    let sets_skip = commands.iter().flatten().any(|word| {
        word.starts_with("DIFF_REVIEW_SKIP=")
            || word.to_uppercase().starts_with("$ENV:DIFF_REVIEW_SKIP")
    });
    commands
        .iter()
        .filter(|words| is_push(words))
        .any(|words| sets_skip || words.iter().any(|word| turns_hook_off(word)))
}

fn runs_script(words: &[String]) -> bool {
    words
        .iter()
        .any(|word| matches!(file_name(word), "sh" | "bash" | "zsh" | "eval"))
}

fn turns_hook_off(word: &str) -> bool {
    // Git accepts any abbreviation that is not ambiguous.
    let is_no_verify = word.starts_with("--no-veri") && "--no-verify".starts_with(word);
    is_no_verify || word.to_lowercase().contains("core.hookspath")
}

fn is_push(words: &[String]) -> bool {
    let only_mentions_it = words
        .first()
        .is_some_and(|program| program == "echo" || program == "printf");
    if only_mentions_it {
        return false;
    }
    let mut after_git = words
        .iter()
        .skip_while(|word| !matches!(file_name(word), "git" | "git.exe"))
        .skip(1);
    while let Some(word) = after_git.next() {
        match word.as_str() {
            "-C" | "-c" | "--git-dir" | "--work-tree" | "--namespace" => {
                // The option's value.
                after_git.next();
            }
            option if option.starts_with('-') => {}
            subcommand => return subcommand == "push",
        }
    }
    false
}
