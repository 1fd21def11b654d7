//! The team's own rules for a review, as the base has them.

mod find;
mod fit;
mod section;

pub use find::Shelf;
pub use fit::{Excerpt, Guidance};
