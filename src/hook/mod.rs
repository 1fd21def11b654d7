//! The git hooks: putting them in place, and reading what git gives them.

pub mod ahead;
mod callers;
mod chain;
pub mod claude_guard;
pub mod claude_settings;
mod global;
mod health;
mod input;
mod install;
mod place;
mod script;
mod shim;
mod slot;
mod state;
mod template;

pub use chain::run_earlier_hook;
pub use global::{global_warnings, install_globally, uninstall_globally};
pub use health::{Health, health};
pub use input::pushed_refs;
pub use install::{install, uninstall};
pub use shim::{AHEAD, PRE_PUSH};
pub use state::{missing_ahead, worktree_warning};
