//! `claude-cli`: the user's own login, through `claude -p` with our tools served over MCP.

mod bill;
mod command;
mod destination;
mod errors;
mod exchange;
mod handover;
mod headers;
mod message;
mod program;
mod run;
mod session;
mod settings;
mod turns;

pub use destination::{describe_destination, users_gateway};
pub use program::find_claude;
pub use session::ClaudeCli;
