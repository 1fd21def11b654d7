//! Plain data that every other module shares. It depends on none of them.

mod evidence;
mod finding;
mod mark;
mod model;
mod outcome;

pub use evidence::{Evidence, Lookup, Passage, Reproduction, Script, ScriptFile, Shown, Side};
pub use finding::{
    Challenge, DiscardCause, Discarded, Finding, HISTORY_SCAN, Severity, extend_distinct,
    merge_findings,
};
pub use mark::{ChangeMark, Mark};
pub use model::{Effort, Share, ToolSpec, Usage};
pub use outcome::{
    Answer, Criterion, FailOn, FileStatus, Ruling, Status, Strictness, Submission, Verdict,
    merge_criteria,
};
