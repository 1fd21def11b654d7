//! What is to be reviewed, why, and under which settings.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use crate::config::{HookMode, HookScope, Settings, Sources};
use crate::domain::{ChangeMark, Strictness};
use crate::error::Result;
use crate::gate::{Policy, Rules, Trigger};
use crate::git::{ChangeRules, ChangeSet, Oid, Range, Repo, Snapshot};
use crate::inputs::criteria;
use crate::inputs::guidance::Shelf;
use crate::model::Meter;
use crate::progress::Progress;
use crate::state::{DETACHED, Store};

/// SSH hosts drop the connection that git holds open during the hook after about six minutes.
const HOOK_TIMEOUT: Duration = Duration::from_secs(240);
const TIMEOUT: Duration = Duration::from_secs(1800);

/// Ways to weaken a review on purpose. Only `eval` sets them.
#[derive(Clone, Default)]
pub struct Experiment {
    pub without_tools: bool,
    pub author_messages: Option<String>,
}

pub struct Request<'a> {
    pub repo: &'a Repo,
    pub trigger: Trigger,
    pub range: Range,
    pub settings: Settings,
    /// The criteria for this run, besides the branch's and the repository's.
    pub given_criteria: Vec<String>,
    pub warnings: Vec<String>,
    pub experiment: Experiment,
    /// What to do if there is no key, where a CI job knows why.
    pub no_key_hint: Option<String>,
    pub progress: &'a dyn Progress,
    /// When the timeout began to run.
    pub started: Instant,
    /// The same for all the refs of one push.
    pub push_id: Option<String>,
    change: OnceLock<Result<Arc<ChangeSet>>>,
}

impl<'a> Request<'a> {
    /// Adds the repository's file to `sources`, as it is on the base.
    pub fn new(
        repo: &'a Repo,
        trigger: Trigger,
        range: Range,
        sources: &mut Sources,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        sources.add_repository_file(&Snapshot::of_commit(repo, range.rules)?)?;
        let mut request = Self::under(repo, trigger, range, sources.settings()?, progress);
        request.warnings.splice(0..0, sources.warnings.clone());
        request.given_criteria = criteria::given(&request.settings, &mut request.warnings)?;
        Ok(request)
    }

    /// With the settings as they are, and no criteria for this run.
    pub fn under(
        repo: &'a Repo,
        trigger: Trigger,
        range: Range,
        mut settings: Settings,
        progress: &'a dyn Progress,
    ) -> Self {
        if trigger == Trigger::Push && settings.hook_mode == HookMode::Advise {
            settings.on_error = Strictness::Warn;
        }
        let mut request = Self {
            repo,
            trigger,
            given_criteria: Vec::new(),
            warnings: range.notes.clone(),
            range,
            settings,
            experiment: Experiment::default(),
            no_key_hint: None,
            progress,
            started: Instant::now(),
            push_id: None,
            change: OnceLock::new(),
        };
        let takes_all = request.policy().takes_whole_branch;
        request.range.settle_start(takes_all);
        request
    }

    pub fn policy(&self) -> Policy {
        let settings = &self.settings;
        let rules = Rules {
            fail_on: settings.fail_on,
            on_unsure: settings.on_unsure,
            hook_criteria: settings.hook_criteria,
            secrets: settings.secrets,
            on_error: settings.on_error,
            no_challenge: settings.no_challenge,
            no_cache: settings.no_cache,
            hook_takes_branch: settings.hook_scope == HookScope::Branch,
            hook_only_advises: settings.hook_mode == HookMode::Advise,
        };
        Policy::new(self.trigger, self.range.own, rules)
    }

    pub fn timeout(&self) -> Duration {
        let usual = match self.trigger {
            Trigger::Push => HOOK_TIMEOUT,
            Trigger::ByHand | Trigger::Ahead | Trigger::Ci | Trigger::Eval => TIMEOUT,
        };
        self.settings.timeout.unwrap_or(usual)
    }

    pub fn meter(&self) -> Result<Meter<'a>> {
        let mut meter = Meter::new(self.progress, self.timeout(), self.settings.max_cost)
            .admitting_unpriced(self.settings.is_cap_only_the_teams);
        match self.trigger {
            Trigger::Push => meter.start_clock_at(self.started),
            // A push may come to wait for it, so it retries a stalled request as soon as the hook would.
            Trigger::Ahead => meter = meter.awaited(self.settings.timeout.unwrap_or(HOOK_TIMEOUT)),
            Trigger::ByHand | Trigger::Ci | Trigger::Eval => {}
        }
        meter.tracing_to(self.settings.trace.as_deref())
    }

    pub fn guidance(&self) -> Result<Shelf<'_>> {
        Shelf::new(self.repo, &self.range, &self.settings)
    }

    pub fn store(&self) -> Store<'a> {
        Store::open(self.repo, self.settings.state_dir.clone())
    }

    /// The base, if this range shows whether the branch's earlier work has been merged.
    pub(super) fn own_base(&self) -> Option<Oid> {
        self.range.base.filter(|_| self.range.own)
    }

    pub fn branch_name(&self) -> &str {
        self.range.branch.as_deref().unwrap_or(DETACHED)
    }

    pub(super) fn change_rules(&self) -> ChangeRules<'_> {
        ChangeRules {
            ignore: &self.settings.ignore,
            max_diff_bytes: self.settings.max_diff_bytes,
        }
    }

    /// The change set of the whole range is built once, when it is first needed.
    pub fn change(&self) -> Result<Arc<ChangeSet>> {
        let build = || ChangeSet::build(self.repo, &self.range, &self.change_rules()).map(Arc::new);
        self.change.get_or_init(build).clone()
    }

    /// Takes the change that `other` built. Both must have the same range and change rules.
    pub fn reuse_change_of(&mut self, other: &Request) {
        self.change = other.change.clone();
    }

    pub(super) fn trees(&self) -> Result<String> {
        let old = self.range.old_side(self.repo)?.tree;
        Ok(format!("{}..{}", hex(old), self.range.head_tree))
    }

    /// Names the change, even one that is too large to build, so that a person can sign it off.
    pub fn mark(&self) -> Result<ChangeMark> {
        let id = self.change().map(|change| change.id.clone());
        Ok(ChangeMark {
            id: id.unwrap_or_default(),
            trees: self.trees()?,
            head: hex(self.range.head),
        })
    }
}

pub(super) fn hex(id: Option<Oid>) -> String {
    id.map(|id| id.to_string()).unwrap_or_default()
}
