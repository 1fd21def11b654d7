//! `hook ahead`: what runs after a commit, an amend, a rebase or a merge.

use clap::ValueEnum;

use super::console::Console;
use super::pre_push::is_skip_asked_for;
use crate::config::Sources;
use crate::error::Result;
use crate::git::Repo;
use crate::hook::ahead;
use crate::state::Store;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum CommitHook {
    #[value(name = "post-commit")]
    Commit,
    #[value(name = "post-rewrite")]
    Rewrite,
    #[value(name = "post-merge")]
    Merge,
}

/// A commit is no place for our errors. The worker meets most of them again, and tells `status`.
pub fn run(console: &Console, sources: &Sources, trigger: CommitHook) -> u8 {
    drop(start_review(console, sources, trigger));
    0
}

fn start_review(console: &Console, sources: &Sources, trigger: CommitHook) -> Result<()> {
    let repo = Repo::open()?;
    // Each step of a rebase is a commit, and `post-rewrite` follows the last.
    let is_step = trigger != CommitHook::Rewrite && repo.is_mid_operation();
    let Some(branch) = repo.branch_at_work() else {
        return Ok(());
    };
    if is_step || is_skip_asked_for() {
        return Ok(());
    }
    // An amend runs two hooks, and one line is enough.
    if trigger != CommitHook::Rewrite {
        let store = Store::open(&repo, sources.state_dir());
        if let Ok(Some(line)) = ahead::waiting_blockers(&repo, &store, &branch) {
            console.note(&line);
        }
    }
    ahead::after_commit(&repo, sources, branch)
}
