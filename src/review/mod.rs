//! One review, from a request to a report. Start at `pipeline`.

mod action;
mod batch;
mod dialogue;
mod earlier;
mod file_reviews;
mod finding_history;
mod first_reader;
pub mod grounding;
mod pipeline;
mod preview;
mod prompt;
mod report;
mod request;
mod reviewer;
mod run;
mod scope;
mod second_reader;
mod status;
mod stored;
mod submission;
mod verdicts;

pub use action::try_tool_call;
pub use finding_history::{FindingHistory, KnownFinding, finding_history};
pub use pipeline::{after_failure, review, review_on};
pub use preview::{Preview, preview, upcoming};
pub use report::Report;
pub use request::{Experiment, Request};
pub use reviewer::{Reviewer, definitions};
pub use status::{Status, decided_now, find_dismissal};
pub use stored::{record_skip, record_stopped};
