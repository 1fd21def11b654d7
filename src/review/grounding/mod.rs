//! Ties what a model claims to real code, and finds that code again after it has moved.

mod claim;
mod comments;
mod grounder;
mod source;
#[cfg(test)]
mod tests;

pub use claim::{Claim, added_secrets, passing_secret, quotes_in, severity_in, tidy};
pub use comments::{code_only, is_document};
pub use grounder::Grounder;
