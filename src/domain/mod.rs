//! Plain data that every other module shares. It depends on none of them.

mod change_mark;
mod criterion;
mod effort;
mod finding;
mod list;
mod mark;
mod opinion;
mod reproduction;
mod strictness;
mod tool;
mod usage;
mod verdict;

pub use change_mark::ChangeMark;
pub use criterion::{Criterion, Status, merge_criteria};
pub use effort::Effort;
pub use finding::{
    Challenge, DiscardCause, Discarded, Evidence, Finding, HISTORY_SCAN, Severity, Side,
    merge_findings,
};

pub use list::extend_distinct;
pub use mark::Mark;
pub use opinion::{Answer, LinesRead, Opinion, Ruling};
pub use reproduction::{Reproduction, Script, ScriptFile};
pub use strictness::{FailOn, Strictness};
pub use tool::{Lookup, Passage, Shown, ToolSpec};
pub use usage::{Share, Usage};
pub use verdict::{FileStatus, Verdict};
