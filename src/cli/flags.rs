//! The command line. A flag's field has its setting's name, which is how it reaches the settings.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};
use serde::Serialize;
use serde_json::{Value, json};

use super::review_flags::ReviewFlags;
use crate::config::{Color, Format};

/// Has a model review a git branch: by hand, before each push, or in CI.
#[derive(Parser)]
#[command(
    name = "diff-review",
    version,
    args_override_self = true,
    max_term_width = 110
)]
#[command(after_help = "Exit codes: 0 passed, 1 changes requested, 2 not reviewed, 3 handed off.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub arguments: ReviewArguments,
    #[command(flatten)]
    pub common: CommonFlags,
}

#[derive(Args, Serialize)]
pub struct ReviewArguments {
    /// A...B, A..B or one commit [default: BASE...HEAD]
    #[arg(conflicts_with_all = ["base", "head"])]
    pub range: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    review: ReviewFlags,
}

#[derive(Args, Serialize)]
#[command(next_help_heading = "General")]
pub struct CommonFlags {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true)]
    #[serde(skip)]
    pub directory: Option<PathBuf>,
    /// Compare with REV in place of the default branch
    #[arg(long, value_name = "REV", global = true)]
    base: Option<String>,
    /// How to print the report [default: text]
    #[arg(long, ignore_case = true, global = true)]
    format: Option<Format>,
    /// Keep rounds and results here [default: .git/diff-review; for eval, your cache folder]
    #[arg(long, value_name = "DIR", global = true)]
    state_dir: Option<String>,
    /// When to use colour [default: auto]
    #[arg(long, value_name = "WHEN", ignore_case = true, global = true)]
    color: Option<Color>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Choose a model, offer the hook, and check both
    Init(super::init::Arguments),
    /// Review this branch, or a range; the same as giving no command
    Review(Box<ReviewArguments>),
    /// Install the pre-push hook here, or in other repositories
    Install(super::install::Arguments),
    /// Undo `install`, and restore any earlier hook
    Uninstall(super::install::Places),
    /// Set, show or clear this branch's acceptance criteria
    Criteria(super::criteria::Arguments),
    /// Show this branch's rounds, open findings and decisions
    Status,
    /// Print the last report, or one finding in full
    Show {
        /// A finding's id, or the start of it
        id: Option<String>,
    },
    /// Show what the reviews found, and what they cost in time and money
    Stats {
        /// Only from this date (2026-12-01), or for this span (30d, 2w)
        #[arg(long, value_name = "WHEN")]
        since: Option<String>,
    },
    /// Accept the present change as it is (asks on a terminal)
    Signoff {
        /// Why; it is recorded
        #[arg(long, value_name = "TEXT")]
        reason: String,
    },
    /// Drop findings or criteria (asks on a terminal)
    Dismiss(super::decide::Dismissal),
    /// Grant two new rounds (asks on a terminal)
    Reset {
        /// Why; it is recorded
        #[arg(long, value_name = "TEXT")]
        reason: Option<String>,
    },

    /// Check the set-up, with one tiny request to the model
    Doctor(Box<ReviewFlags>),
    /// In CI: review the pull or merge request, and comment on it
    Post(Box<ReviewFlags>),
    /// Serve the review to a coding agent, over MCP
    Mcp(Box<ReviewFlags>),
    /// Measure a reviewer against known bugs
    #[command(subcommand)]
    Eval(Box<super::eval::Eval>),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// What the installed hooks run
    #[command(subcommand)]
    Hook(Hook),
    #[command(hide = true)]
    McpRelay { address_file: PathBuf },
}

#[derive(Subcommand)]
pub enum Hook {
    /// Review the refs that git lists on standard input
    PrePush(Box<super::hooks::PushArguments>),
    /// Start a background review of this branch, and return at once
    Ahead {
        /// The hook that runs this
        #[arg(default_value = "post-commit")]
        hook: super::hooks::CommitHook,
    },
    #[command(hide = true)]
    Worker,
    /// Claude Code's PreToolUse hook: deny a push that skips the review
    Claude,
}

impl Cli {
    /// The flags that were given, by setting name. Those after a subcommand beat those before it.
    pub fn settings(&self) -> Value {
        self.flags()
            .into_iter()
            .filter(|(_, value)| is_given(value))
            .collect()
    }

    /// Every flag that stands for a setting, whether or not it was given.
    fn flags(&self) -> Vec<(String, Value)> {
        let after_subcommand = match &self.command {
            Some(Command::Hook(Hook::PrePush(arguments))) => json!(arguments.review),
            Some(Command::Review(arguments)) => json!(arguments),
            Some(Command::Init(arguments)) => json!(arguments),
            Some(Command::Doctor(flags) | Command::Post(flags) | Command::Mcp(flags)) => {
                json!(flags)
            }
            Some(Command::Eval(command)) => json!(command.review_flags()),
            _ => Value::Null,
        };
        let groups = [json!(self.common), json!(self.arguments), after_subcommand];
        let mut flags = Vec::new();
        for group in groups {
            if let Value::Object(fields) = group {
                flags.extend(fields);
            }
        }
        flags
    }
}

fn is_given(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) => false,
        Value::Array(list) => !list.is_empty(),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::KEYS;

    #[test]
    fn every_flag_names_a_declared_setting() {
        // `init` is the one subcommand with such flags of its own.
        let flags = Cli::parse_from(["diff-review", "init"]).flags();
        assert!(flags.iter().any(|(name, _)| name == "fail_on"));
        for (name, _) in flags {
            assert!(KEYS.iter().any(|key| key.name == name), "{name}");
        }
    }
}
