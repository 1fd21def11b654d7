//! Why a review runs, and what that means for the gate.

use serde::{Deserialize, Serialize};

use crate::domain::{FailOn, Strictness};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    ByHand,
    Push,
    /// In the background: before a push, or after one that did not wait.
    Ahead,
    Ci,
    Eval,
}

impl Trigger {
    /// CI keeps its state by name, and `eval` keeps none.
    pub fn has_journal(self) -> bool {
        matches!(self, Self::ByHand | Self::Push | Self::Ahead)
    }
}

/// The settings that say what blocks.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    pub fail_on: FailOn,
    pub on_unsure: Strictness,
    pub hook_criteria: Strictness,
    pub secrets: Strictness,
    pub on_error: Strictness,
    pub no_challenge: bool,
    pub no_cache: bool,
    /// The hook is to review the whole branch.
    pub hook_takes_branch: bool,
    /// The hook is not to wait for a model.
    pub hook_only_advises: bool,
}

/// What the trigger, the range and the settings together mean for one review.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub fail_on: FailOn,
    pub unsure_blocks: bool,
    pub secrets_block: bool,
    pub criteria_block: bool,
    pub challenges: bool,
    /// Earlier answers count, and a model is not asked for them again.
    pub replays: bool,
    /// The review is of the branch's own range, so it has a round and can clear earlier blockers.
    pub counts_rounds: bool,
    /// A block spends a round. Nobody has been stopped by a review in the background.
    pub spends_rounds: bool,
    /// A pass gives the rounds back. In the background it does not, or they would depend on timing.
    pub closes_cases: bool,
    /// Whatever needs a model is left to a background review.
    pub defers: bool,
    /// A hand-off or an open blocker stops this review.
    pub is_held_by_case: bool,
    /// An open blocker blocks even when the review fails. Otherwise the failure stops the run.
    pub blocks_despite_failure: bool,
    /// The hook takes every commit as yours.
    pub takes_whole_branch: bool,
    pub keeps_state: bool,
}

impl Policy {
    /// `is_whole_branch` is false for one commit, for uncommitted work and for any other range.
    pub fn new(trigger: Trigger, is_whole_branch: bool, rules: Rules) -> Self {
        let is_push = matches!(trigger, Trigger::Push | Trigger::Ahead);
        let defers = trigger == Trigger::Push && rules.hook_only_advises;
        let keeps_state = trigger != Trigger::Eval;
        // People push unfinished work, so the hook only shows unmet criteria unless told otherwise.
        let criteria_count = !is_push || rules.hook_criteria == Strictness::Block;
        Self {
            fail_on: rules.fail_on,
            unsure_blocks: rules.on_unsure == Strictness::Block,
            secrets_block: rules.secrets == Strictness::Block,
            criteria_block: criteria_count && !defers && rules.fail_on != FailOn::Never,
            challenges: !rules.no_challenge,
            replays: keeps_state && !rules.no_cache,
            counts_rounds: keeps_state && is_whole_branch,
            spends_rounds: trigger != Trigger::Ahead,
            closes_cases: trigger != Trigger::Ahead || rules.hook_only_advises,
            defers,
            is_held_by_case: is_whole_branch || is_push,
            blocks_despite_failure: is_push || rules.on_error == Strictness::Warn,
            // Only the whole branch can show that it meets the criteria.
            takes_whole_branch: criteria_count || rules.hook_takes_branch,
            keeps_state,
        }
    }
}
