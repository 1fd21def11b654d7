//! The `diff-review` program. Its public contract is the command line; see the README.

mod ci;
mod cli;
mod config;
mod domain;
mod error;
mod eval;
mod gate;
mod git;
mod hook;
mod inputs;
mod mcp;
mod model;
mod output;
mod progress;
mod review;
mod secrets;
mod state;
mod system;
#[cfg(test)]
mod testing;
mod text;
mod tools;

pub use cli::run;
