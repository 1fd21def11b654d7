//! Reviews in the background: ahead of a push, or behind one under `hook_mode: advise`.

mod budget;
mod job;
mod news;
mod tracker;
mod worker;

pub use budget::{USUAL_DOLLARS, is_over_budget};
pub use job::{after_commit, behind_push};
pub use news::waiting_blockers;
pub use worker::work;
