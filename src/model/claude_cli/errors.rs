//! Why `claude` failed, and what to do about it.

use super::message::{Outcome, Retry};
use crate::error::{Error, Kind};
use crate::model::failure::{self, Failure};
use crate::system::environment::env_text;

pub const UPDATE_IT: &str = "Update it, or choose another provider with --model.";

/// `cause` is `claude`'s name for the last failure of a request, or empty.
pub fn failed(outcome: &Outcome, cause: &str) -> Error {
    let status = outcome.api_error_status;
    // `claude` passes on the server's words, so they read as on any other provider.
    let usual = Failure::of_status(status.unwrap_or(400), &outcome.text);
    let is_overflow = usual.error.kind == Kind::Overflow
        || ["prompt_too_long", "blocking_limit"].contains(&outcome.terminal_reason.as_str());

    let (kind, hint) = if outcome.subtype == "error_max_budget_usd" {
        (
            Kind::OverBudget,
            "Finished parts are kept: run again with a higher --max-cost.",
        )
    } else if is_overflow {
        (Kind::Overflow, failure::SEND_LESS)
    } else if status == Some(401) || cause == "cloud_credential_error" {
        (
            Kind::NoAccess,
            "Run `claude` and log in again, or check the key of your gateway or cloud.",
        )
    } else if usual.error.kind == Kind::Final || cause == "billing_error" {
        (
            Kind::Final,
            "Check the model's name, and that your account may use it and has credit.",
        )
    } else if cause == "authentication_failed" {
        (Kind::NoAccess, how_to_log_in())
    } else if usual.most_retries > 0 || ["server_error", "rate_limit"].contains(&cause) {
        (Kind::Passing, failure::TRY_LATER)
    } else {
        (
            Kind::Other,
            "Run again, or choose another model with --model.",
        )
    };
    let explanation = failure::explanation(&outcome.text);
    Error::new(format!("`claude` failed: {explanation}"))
        .kind(kind)
        .hint(hint)
}

fn how_to_log_in() -> &'static str {
    let is_run_by_claude = env_text("CLAUDECODE").is_some();
    if is_run_by_claude && env_text("CLAUDE_CODE_OAUTH_TOKEN").is_none() {
        "Claude Code strips CLAUDE_CODE_OAUTH_TOKEN from the commands that it runs, such as this \
         one, so a token alone is not enough here. Ask the user to log in with `claude auth \
         login`, or to choose another provider."
    } else {
        "Log in with `claude auth login`, or choose another provider with --model."
    }
}

pub fn retry_cause(retry: &Retry) -> String {
    match retry.error_status {
        Some(status) => format!("the server answered `claude` with HTTP {status}"),
        None => "`claude` got no answer from the server".to_owned(),
    }
}

pub fn retry_note(retry: &Retry) -> String {
    format!(
        "{}; retrying in {:.1} s ({} of {})",
        retry_cause(retry),
        retry.retry_delay_ms / 1000.0,
        retry.attempt,
        retry.max_retries
    )
}
