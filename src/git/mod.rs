//! The only user of git2. It turns a request or a push into a range, and a range into a change set.

mod base;
mod change;
mod commits;
mod database;
mod file_change;
mod loader;
mod log;
mod push;
mod range;
mod refs;
mod remote;
mod repo;
mod skip;
mod snapshot;
mod tree_diff;
mod worktree;

pub use base::BaseSetting;
pub use change::{ChangeSet, PassingLeak};
pub use commits::Commits;
pub use database::output;
pub use file_change::{FileChange, Sign};
pub use git2::Oid;
pub use loader::ChangeRules;
pub use log::{Blamed, LoggedCommit};
pub use push::Push;
pub use range::{Range, RangeSpec, SentRange};
pub use remote::{PushedRef, Remote};
pub use repo::Repo;
pub use skip::{DISMISSALS_FILE, is_dismissals_file};
pub use snapshot::{Entry, Mode, Snapshot, normalize};
pub use worktree::Uncommitted;
