//! The git hooks: putting them in place, and reading what git gives them.

pub mod ahead;
mod callers;
pub mod claude_guard;
pub mod claude_settings;
mod global;
mod health;
mod install;
mod pre_push;
mod shim;

pub use global::{global_warnings, install_globally, uninstall_globally};
pub use health::{Health, health, missing_ahead, worktree_warning};
pub use install::{install, uninstall};
pub use pre_push::{pushed_refs, run_earlier_hook};
pub use shim::{AHEAD, PRE_PUSH};
