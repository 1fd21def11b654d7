//! What the journal adds up to: reviews, pushes, blockers and money. Start at `tally`.

mod blockers;
mod pushes;
mod spending;
mod tally;
mod time;

pub use blockers::Fates;
pub use spending::Spending;
pub use tally::{Row, Stats, tally};
pub use time::{parse_since, timestamp};
