//! Reports as text: for a terminal, a coding agent, a forge or a program.

mod compact;
mod diagnostics;
mod format;
mod json;
mod markdown;
mod markup;
mod one_finding;
mod page;
mod preview;
mod quotes;
mod stats;
mod status;
mod text;
mod words;

pub use compact::compact;
pub use format::render;
pub use json::{pretty, stats_json};
pub use markdown::{comment_ending, cut_markdown, finding as finding_markdown, markdown};
pub use one_finding::one_finding;
pub use page::Look;
pub use preview::preview;
pub use stats::stats_text;
pub use status::{AheadStatus, status};
pub use words::Audience;
