//! Acceptance criteria: what a change must do, and whether it does.
//!
//! `parse` reads a document in four steps: `lines` says what each line is, `outline` finds the
//! criteria's sections by their `title`, `items` cuts those into criteria, and `omissions` words
//! what was passed over.

mod ending;
mod gather;
mod groups;
mod items;
mod jira;
mod leads;
mod lines;
mod marks;
mod omissions;
mod outline;
mod parse;
mod piece;
mod prose;
mod scenario;
mod section;
mod table;
#[cfg(test)]
mod tests;
mod title;
mod visible;

pub use gather::{from_file, from_values, given, numbered};
pub use parse::from_description;
