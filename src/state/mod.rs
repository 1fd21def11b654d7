//! What is on disk. Start at `store.rs`. The fixtures in `tests/fixtures` pin the stored names.

mod ahead;
mod blocker_fates;
mod branches;
mod file;
mod journal;
mod results;
mod shared;
pub mod stats;
mod store;

pub use ahead::{Ahead, Day, Queued};
pub use branches::{Branch, DETACHED, LockedBranch};
pub use journal::LockedJournal;
pub use results::{Key, ModelInputs, Reservation, Results};
pub use shared::{SHARED_FILE, read_shared, share};
pub use store::Store;
