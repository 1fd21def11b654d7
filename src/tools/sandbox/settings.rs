//! What the user has set about commands.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Sandbox {
    Auto,
    Bubblewrap,
    Landlock,
    Seatbelt,
    None,
}

/// Only the user can set these.
#[derive(Clone)]
pub struct CommandSettings {
    pub allowed: Vec<String>,
    /// Whether models may run scripts of their own.
    pub allows_scripts: bool,
    pub sandbox: Sandbox,
    /// Readable besides the system and the programs on the PATH.
    pub paths: Vec<PathBuf>,
    pub timeout: Duration,
}
