//! Reviewer definitions: Claude Code subagent files.

mod definition;
mod frontmatter;
mod lookup;

pub use definition::Definition;
pub use lookup::{DEFAULT_PATH, DEFAULT_TEXT, challenger, find_reviewers};
