//! The resolved settings, as the rest of the program reads them.

use std::path::PathBuf;
use std::time::Duration;

use globset::GlobSet;
use ignore::gitignore::Gitignore;

use super::choices::{Color, Format, HookMode, HookScope};
use super::sources::Origin;
use crate::domain::{FailOn, Strictness};
use crate::git::RangeSpec;
use crate::model::ModelSettings;
use crate::tools::sandbox::CommandSettings;

/// How a result is shown. It is resolved apart, so that other failures are shown as asked.
#[derive(Clone, Default)]
pub struct Presentation {
    pub format: Format,
    pub outputs: Vec<(Format, PathBuf)>,
    pub color: Color,
}

impl Presentation {
    /// The formats of the output files, and the one that is printed.
    pub fn formats(&self) -> impl Iterator<Item = Format> {
        self.outputs
            .iter()
            .map(|(format, _)| *format)
            .chain([self.format])
    }
}

#[derive(Clone)]
pub struct Settings {
    pub range: RangeSpec,
    /// The user's own. `base_setting` adds the repository's.
    pub(super) base: Option<String>,
    pub(super) base_origin: Option<Origin>,
    /// The files that hold the team's rules; `None` for the usual ones.
    pub guidance: Option<Vec<String>>,
    pub language: Option<String>,
    pub agents: Option<(Vec<String>, Origin)>,
    pub criteria: Vec<String>,
    pub repository_criteria: Vec<String>,
    pub criteria_file: Option<String>,
    pub ignore: Gitignore,
    pub skip_branches: GlobSet,
    pub fail_on: FailOn,
    pub on_error: Strictness,
    pub on_unsure: Strictness,
    pub hook_criteria: Strictness,
    pub hook_scope: HookScope,
    pub hook_mode: HookMode,
    pub ahead_delay: Duration,
    /// For one day: dollars, or reviews where the price is unknown.
    pub ahead_budget: Option<f64>,
    pub secrets: Strictness,
    pub allow_self_signoff: bool,
    pub no_cache: bool,
    pub no_challenge: bool,
    pub dry_run: bool,
    pub state_dir: Option<PathBuf>,
    pub timeout: Option<Duration>,
    pub max_cost: Option<f64>,
    /// Such a cap does not stop a model whose price is unknown.
    pub is_cap_only_the_teams: bool,
    pub trace: Option<PathBuf>,
    /// The account whose summary comment is trusted, where the token cannot tell.
    pub forge_account: Option<String>,
    /// Signs the state in that comment.
    pub state_secret: Option<String>,
    pub jobs: usize,
    pub(super) max_turns: Option<usize>,
    pub batch_tokens: usize,
    pub max_diff_bytes: usize,
    pub max_file_bytes: usize,
    pub models: ModelSettings,
    pub commands: CommandSettings,
}

impl Settings {
    /// `wish` is a definition's `maxTurns`. Where both are set, the lower holds.
    pub fn max_turns(&self, wish: Option<usize>) -> usize {
        const USUAL: usize = 40;
        self.max_turns
            .into_iter()
            .chain(wish)
            .min()
            .unwrap_or(USUAL)
    }
}
