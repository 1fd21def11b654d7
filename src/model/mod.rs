//! The only user of model HTTP. `backends` describes each provider, and `choose` picks among them.

mod action_schema;
mod anthropic;
mod backend;
mod backends;
mod bridge;
mod chat;
mod choose;
mod claude_cli;
mod codex_cli;
mod connection;
mod conversation;
mod echo;
mod ending;
mod endpoint;
mod failure;
mod fallback;
mod id;
mod key_command;
mod local;
mod meter;
mod ollama;
mod openai;
mod overflow;
mod prices;
mod program_conversation;
mod retry;
mod settings;
mod sse;
mod tokens;
mod tool_name;
mod transport;
mod wire;

pub use backend::Backend;
pub use backends::provider_named_by;
pub use bridge::relay;
pub use choose::Models;
pub use connection::Model;
pub use conversation::{
    Conversation, KeptReplies, Limits, Reply, Setup, ToolCall, ToolResult, Turn,
};
pub use id::ModelId;
pub use meter::Meter;
pub use prices::Price;
pub use settings::ModelSettings;
pub use tokens::{bytes_in, tokens_in};
