//! A PreToolUse hook for Claude Code that denies a push around the review.
//! It stops accidents, not intent.

use serde_json::{Value, json};

use super::callers::commands_in;
use crate::text::{file_name, is_among};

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
    let is_shell = |word: &String| is_among(file_name(word), "sh bash zsh eval");
    for words in commands.clone() {
        if words.iter().any(is_shell) {
            commands.extend(words.iter().flat_map(|word| commands_in(word)));
        }
    }
    let sets_skip = commands.iter().flatten().any(|word| {
        word.starts_with("DIFF_REVIEW_SKIP=")
            || word.to_uppercase().starts_with("$ENV:DIFF_REVIEW_SKIP")
    });
    let mut pushes = commands.iter().filter(|words| is_push(words));
    pushes.any(|words| sets_skip || words.iter().any(|word| turns_hook_off(word)))
}

fn turns_hook_off(word: &str) -> bool {
    // Git accepts any abbreviation that is not ambiguous.
    let is_no_verify = word.starts_with("--no-veri") && "--no-verify".starts_with(word);
    is_no_verify || word.to_lowercase().contains("core.hookspath")
}

fn is_push(words: &[String]) -> bool {
    if words.first().is_some_and(|it| is_among(it, "echo printf")) {
        return false;
    }
    let is_git = |word: &String| is_among(file_name(word), "git git.exe");
    let mut after_git = words.iter().skip_while(|word| !is_git(word)).skip(1);
    while let Some(word) = after_git.next() {
        if is_among(word, "-C -c --git-dir --work-tree --namespace") {
            // The option's value.
            after_git.next();
        } else if !word.starts_with('-') {
            return word == "push";
        }
    }
    false
}
