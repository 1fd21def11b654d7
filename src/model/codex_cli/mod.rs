//! `codex-cli`: the user's own ChatGPT login, through `codex exec` with our tools served over MCP.

mod check;
mod config;
mod event;
mod exchange;
mod login;
mod program;
mod request;
mod run;
mod session;
mod stub;

pub use login::describe_destination;
pub use program::find_codex;
pub use session::CodexCli;
