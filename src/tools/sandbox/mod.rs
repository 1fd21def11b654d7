//! Runs the commands and scripts that the user allows, in a throwaway export of the reviewed commit.

mod confine;
#[cfg(target_os = "linux")]
mod landlock;
mod readable;
mod runner;
mod script;
mod settings;
mod toolchains;

pub use runner::{Runner, ScriptRun};
pub use settings::{CommandSettings, Sandbox};
