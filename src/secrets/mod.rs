//! Finds secrets in text and masks them without moving a line.

mod argument;
mod assignment;
mod command;
#[cfg(test)]
mod corpus;
mod cursor;
mod entry;
mod fingerprint;
mod guess;
mod harmless;
mod key_block;
mod leak;
#[cfg(test)]
mod leak_tests;
mod literal;
mod name;
mod paths;
mod random;
mod rules;
mod scan;
mod secret;
mod secret_file;
#[cfg(test)]
mod tests;
mod token;
mod url;
mod value;

pub use leak::{HeldSecrets, Leak, added_leaks};
pub use paths::is_secret_file;
pub use scan::{LINES_TO_NAME, mask, needs_whole_file, with_plain_masks};
