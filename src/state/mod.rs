//! What is on disk. The fixtures in `tests/fixtures` hold the stored names still.

mod ahead;
mod branch;
mod branches;
pub mod stats;

mod file;
mod folder;

mod identity;
mod journal;
mod key;
mod lock;
mod log;
mod migrate;
mod reports;
mod results;
mod shared;
mod shared_entry;

pub use ahead::{Ahead, Day, Queued};
pub use branch::Branch;
pub use branches::{DETACHED, LockedBranch};
pub use folder::Store;
pub use journal::LockedJournal;
pub use key::{Key, ModelInputs};
pub use log::Logged;

pub use results::{Reservation, Results};
pub use shared::{SHARED_FILE, read_shared, share};
