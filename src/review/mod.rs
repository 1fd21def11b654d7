//! One review, from a request to a report. Start at `pipeline`.

mod action;
mod advice;
mod ask;
mod batch;
mod challenge;
mod challenger;
mod claim;
mod context;
mod definitions;
mod dialogue;
mod file_reviews;
pub mod grounding;
mod last_report;
mod merge;
mod origin;
mod past;
mod pipeline;
mod plan;
mod preview;
mod prompt;
mod protocol;
mod reading;
mod recall;
mod rejected_calls;
mod report;
mod reproduce;
mod request;
mod resume;
mod rulings;
mod run;
mod scope;
mod seen;
mod shared;
mod slots;
mod status;
mod stored;
mod story;
mod submission;
mod task;
mod team_rules;
mod trial;
mod verdicts;
mod view;

pub use definitions::definitions;

pub use pipeline::{after_failure, review, review_on};
pub use plan::Reviewer;
pub use preview::{Preview, preview, upcoming};

pub use report::Report;
pub use request::{Experiment, Request};
pub use status::{Status, decided_now, find_dismissal};
pub use stored::{record_skip, record_stopped};
pub use story::{FindingHistory, KnownFinding, story};
pub use trial::try_tool_call;
