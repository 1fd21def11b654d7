//! One description for each back end. A new one is a file here and an entry in `all::ALL`.

mod all;
mod anthropic;
mod chat;
mod claude_cli;
mod codex_cli;
mod local;
mod ollama;
mod openai;

pub use all::{detectable, listed_names, named, provider_named_by};
pub use anthropic::{ANTHROPIC, is_claude_name};
pub use claude_cli::CLAUDE_CLI;
