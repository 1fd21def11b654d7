//! The flags that every command which reviews has. Each field has its setting's name.

use clap::Args;
use serde::Serialize;

use crate::domain::{Effort, FailOn, Strictness};

#[derive(Args, Serialize)]
pub struct ReviewFlags {
    /// Review REV in place of HEAD
    #[arg(long, value_name = "REV", help_heading = "What to review")]
    head: Option<String>,
    /// Review the branch with what is staged
    #[arg(long, conflicts_with_all = ["worktree", "head"], help_heading = "What to review")]
    staged: bool,
    /// Also review uncommitted changes
    #[arg(long, conflicts_with = "head", help_heading = "What to review")]
    worktree: bool,
    /// An acceptance criterion (repeatable)
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        help_heading = "What to review"
    )]
    criteria: Vec<String>,
    /// Read criteria from FILE, or from standard input with -
    #[arg(long, value_name = "FILE", help_heading = "What to review")]
    criteria_file: Option<String>,

    /// A reviewer definition; repeat it for a panel
    #[arg(long, value_name = "FILE|NAME", help_heading = "Who reviews")]
    agent: Vec<String>,
    /// The model [default: what you have]
    ///
    /// PROVIDER is anthropic, openai, chat, ollama, claude-cli, codex-cli or local.
    #[arg(long, value_name = "PROVIDER/NAME", help_heading = "Who reviews")]
    model: Option<String>,
    /// Another model for the challenges
    #[arg(long, value_name = "PROVIDER/NAME", help_heading = "Who reviews")]
    challenge_model: Option<String>,
    /// How hard the models think [default: the provider's]
    #[arg(
        long,
        value_name = "LEVEL",
        ignore_case = true,
        help_heading = "Who reviews"
    )]
    effort: Option<Effort>,
    /// The model server's address, with or without /v1
    #[arg(long, value_name = "URL", help_heading = "Who reviews")]
    base_url: Option<String>,
    /// An exact command that the reviewer may run, in a sandbox (repeatable)
    #[arg(
        long = "allow-command",
        value_name = "COMMAND",
        help_heading = "Who reviews"
    )]
    allow_commands: Vec<String>,
    /// Let the models run scripts of their own, in a sandbox
    #[arg(long, help_heading = "Who reviews")]
    allow_scripts: bool,

    /// The mildest severity that blocks [default: blocker]
    #[arg(
        long,
        value_name = "SEVERITY",
        ignore_case = true,
        help_heading = "What blocks"
    )]
    fail_on: Option<FailOn>,
    /// Whether a failed review blocks [default: block]
    #[arg(
        long,
        value_name = "WHAT",
        ignore_case = true,
        help_heading = "What blocks"
    )]
    on_error: Option<Strictness>,
    /// Whether a finding blocks when its challenge is unsure [default: warn]
    #[arg(
        long,
        value_name = "WHAT",
        ignore_case = true,
        help_heading = "What blocks"
    )]
    on_unsure: Option<Strictness>,
    /// Let findings block without a challenge
    #[arg(long, help_heading = "What blocks")]
    no_challenge: bool,

    /// Give up after this long [default: 1800, or 240 in the hook]
    #[arg(long, value_name = "SECONDS", help_heading = "Running")]
    timeout: Option<String>,
    /// Drop a request and send it again after this much silence [default: a third of the timeout]
    #[arg(long, value_name = "SECONDS", help_heading = "Running")]
    stall_timeout: Option<String>,
    /// Stop before spending more than this
    #[arg(long, value_name = "DOLLARS", help_heading = "Running")]
    max_cost: Option<String>,
    /// Model contexts at a time [default: 4]
    #[arg(long, short, value_name = "N", help_heading = "Running")]
    jobs: Option<String>,
    /// Show what would be sent, and send nothing
    #[arg(long, help_heading = "Running")]
    dry_run: bool,
    /// Ask the model again in place of replaying
    #[arg(long, help_heading = "Running")]
    no_cache: bool,
    /// Also write the report to FILE (repeatable)
    #[arg(long, value_name = "FORMAT=FILE", help_heading = "Running")]
    output: Vec<String>,
    /// Append every exchange with the model to FILE
    #[arg(long, value_name = "FILE", help_heading = "Running")]
    trace: Option<String>,
}
