//! Talking to models. `choose` picks a `backend` for each reviewer, and every back end offers the
//! same `conversation`: over HTTP (`api`, `local`) or through a `program` (`claude`, `codex`).

mod api;
mod backend;
mod choose;
mod claude;
mod codex;
mod connection;
mod conversation;
mod failure;
mod keys;
mod local;
mod meter;
mod prices;
mod program;
mod settings;

pub use backend::{Backend, ModelId, provider_named_by};
pub use choose::Models;
pub use connection::Model;
pub use conversation::{
    Conversation, KeptReplies, Limits, Reply, Setup, ToolCall, ToolResult, Turn,
};
pub use meter::Meter;
pub use prices::{Price, bytes_in, tokens_in};
pub use program::bridge::relay;
pub use settings::ModelSettings;
