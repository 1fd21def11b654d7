//! Reports as text, one file for each format.

mod compact;
mod diagnostics;
mod format;
mod github;
mod gitlab;
mod json;
mod markdown;
mod markup;
mod page;
mod preview;
mod quotes;
mod rdjson;
mod recap;
mod sarif;
mod short;
mod stats_json;
mod stats_text;
mod status;
mod story;
mod text;
mod words;

pub use compact::compact;
pub use format::render;
pub use json::pretty;
pub use markdown::{Audience, comment_ending, cut_markdown, finding as finding_markdown, markdown};
pub use page::Look;
pub use preview::preview;
pub use stats_json::stats_json;
pub use stats_text::stats_text;
pub use status::{AheadStatus, status};
pub use story::one_finding;
