//! Stops a context whose calls are sent back again and again.

use crate::error::{Error, Result};
use crate::model::ToolResult;
use crate::secrets;
use crate::text;

const MOST_REJECTIONS: usize = 5;
const HINT: &str = "The model, or the server's parser of tool calls, writes them wrongly; \
    `--trace FILE` records them.";

#[derive(Default)]
pub struct RejectedCalls {
    /// The turns in which a submission was sent back.
    submissions: usize,
    /// The latest turns, in a row, in which no call could be run.
    idle_turns: usize,
    last_reason: String,
}

/// What came of the calls of one turn.
#[derive(Default)]
pub struct Attempt {
    has_made_progress: bool,
    has_submitted: bool,
    reason: String,
}

impl Attempt {
    pub fn made_progress(&mut self) {
        self.has_made_progress = true;
    }

    pub fn note(&mut self, result: &ToolResult, is_submission: bool) {
        // A submission's problem matters more than any other call's.
        if let Err(problem) = &result.output
            && (is_submission || !self.has_submitted)
        {
            self.reason = format!("{}: {problem}", result.name);
        }
        self.has_submitted |= is_submission && result.output.is_err();
    }
}

impl RejectedCalls {
    /// Fails once the model has had enough tries.
    pub fn add(&mut self, attempt: Attempt) -> Result<()> {
        if attempt.has_submitted {
            self.submissions += 1;
            self.last_reason.clone_from(&attempt.reason);
        }
        if attempt.has_made_progress {
            self.idle_turns = 0;
        } else {
            self.idle_turns += 1;
        }
        if self.submissions >= MOST_REJECTIONS {
            return Err(sent_back(
                "submission was",
                self.submissions,
                &attempt.reason,
            ));
        }
        if self.idle_turns >= MOST_REJECTIONS {
            return Err(sent_back("calls were", self.idle_turns, &attempt.reason));
        }
        Ok(())
    }

    /// What became of the model's submissions, if it made any.
    pub fn of_submissions(&self) -> Option<String> {
        if self.submissions == 0 {
            return None;
        }
        Some(sent_back("submission was", self.submissions, &self.last_reason).message)
    }
}

fn sent_back(what: &str, times: usize, reason: &str) -> Error {
    let times = text::count(times, "time");
    let masked = secrets::mask(reason);
    let line = text::inert_line(&masked);
    let reason = text::shorten(&line, 300);
    Error::new(format!(
        "the model's {what} sent back {times}, last for this: {reason}"
    ))
    .hint(HINT)
}
