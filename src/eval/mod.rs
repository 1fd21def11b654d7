//! Measures a reviewer against ground truth, with no judge model.

mod cases;
mod harness;
mod mine;
mod revise;
mod run;
mod table;
mod workspace;

pub use cases::{CaseFile, commit_cases};
pub use harness::{Arm, Harness, Limits};
pub use mine::mine;
pub use revise::{Commands, revise};
pub use run::run;
pub use table::{evaluation_table, revision_table};
pub use workspace::read_tasks;
