//! Ties what a model claims to real code, and finds that code again after it has moved.

mod check;
mod claim;
mod comments;
mod find_again;
mod grounder;
mod quote;
mod secrets;
mod source;

pub use claim::{Claim, quotes_in, severity_in, tidy};
pub use comments::{code_only, is_document};
pub use grounder::Grounder;
pub use secrets::{added_secrets, passing_secret};
