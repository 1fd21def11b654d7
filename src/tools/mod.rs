//! The tools that a model may call, one file each. None writes to the repository.

mod bash;
mod blocks;
mod call;
mod deadline;
mod diff_text;
mod glob;
mod grep;
mod matcher;
mod passage;
mod path_filter;
mod read;
mod resolve;
pub mod sandbox;
mod script;
mod spans;
mod surroundings;
mod symbol;
mod tool;
mod workspace;

pub use call::{Output, without_middle};
pub use deadline::Deadline;
pub use diff_text::{file_header, file_hunks};
pub use script::{read_script, run_script};
pub use surroundings::{Surroundings, surroundings};
pub use tool::{Tool, refreshed, run, script_lookup, still_holds};
pub use workspace::Workspace;
