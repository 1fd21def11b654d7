//! `chat`: any Chat Completions server.

mod cache;
mod fallbacks;
mod messages;
mod protocol;
mod stream;
#[cfg(test)]
mod stream_tests;

pub use messages::{function, items, messages, user_text};
pub use protocol::Chat;
