//! Builds [`Settings`] from the declared keys, with the rules that span several of them.

use std::path::PathBuf;
use std::time::Duration;

use globset::{Glob, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::choices::{self, Format, HookMode};
use super::key::Key;
use super::keys;
use super::settings::{Presentation, Settings};
use super::sources::{Origin, Sources};
use crate::domain::Strictness;
use crate::error::{Context, Error, Result};
use crate::git::{RangeSpec, Uncommitted};
use crate::model::{ModelSettings, Price};
use crate::system::environment::expand_home;
use crate::tools::sandbox::CommandSettings;

const USERS_OWN: [Origin; 3] = [Origin::Flag, Origin::Environment, Origin::User];
/// For patterns, which have no flag. As in gitignore, the last match wins.
const WEAKEST_FIRST: [Origin; 3] = [Origin::User, Origin::Repository, Origin::Environment];
const LONGEST_KEY_COMMAND: Duration = Duration::from_secs(120);
const MOST_RETRIES: usize = 100;

impl Sources {
    pub fn settings(&self) -> Result<Settings> {
        let on_error = self.on_error()?;
        let (max_cost, is_cap_only_the_teams) = self.max_cost()?;
        // The repository's base is used in `base.rs`. Here a bad value is refused.
        self.get_from(Origin::Repository, &keys::BASE)?;
        let (base, base_origin) = self.users_own(&keys::BASE)?;
        // The flag chooses this run's range. Any other source only replaces the detected base.
        let (base_of_range, base) = match base_origin {
            Some(Origin::Flag) => (base, None),
            _ => (None, base),
        };
        Ok(Settings {
            range: self.range_spec(base_of_range)?,
            base,
            base_origin,
            guidance: self.get(&keys::GUIDANCE)?,
            language: self.get(&keys::LANGUAGE)?,
            agents: self.agents()?,
            criteria: self.joined(&keys::CRITERIA, &USERS_OWN)?,
            repository_criteria: self.get_from(Origin::Repository, &keys::CRITERIA)?,
            criteria_file: self.get(&keys::CRITERIA_FILE)?,
            ignore: self.ignore_rules()?,
            skip_branches: self.skip_branches()?,
            fail_on: self.get(&keys::FAIL_ON)?,
            on_error,
            on_unsure: self.get(&keys::ON_UNSURE)?,
            hook_criteria: self.get(&keys::HOOK_CRITERIA)?,
            hook_scope: self.get(&keys::HOOK_SCOPE)?,
            hook_mode: self.get(&keys::HOOK_MODE)?,
            ahead_delay: self.get(&keys::AHEAD_DELAY)?,
            ahead_budget: self.get(&keys::AHEAD_BUDGET)?,
            secrets: self.get(&keys::SECRETS)?,
            allow_self_signoff: self.get(&keys::ALLOW_SELF_SIGNOFF)?,
            no_cache: self.get(&keys::NO_CACHE)?,
            no_challenge: self.get(&keys::NO_CHALLENGE)?,
            dry_run: self.get(&keys::DRY_RUN)?,
            state_dir: self.get(&keys::STATE_DIR)?,
            timeout: self.get(&keys::TIMEOUT)?,
            max_cost,
            is_cap_only_the_teams,
            trace: self.get(&keys::TRACE)?,
            state_secret: self.get(&keys::STATE_SECRET)?,
            forge_account: self.get(&keys::FORGE_ACCOUNT)?,
            jobs: self.get(&keys::JOBS)?,
            max_turns: self.get(&keys::MAX_TURNS)?,
            batch_tokens: self.get(&keys::BATCH_TOKENS)?,
            max_diff_bytes: self.get(&keys::MAX_DIFF_BYTES)?,
            max_file_bytes: self.get(&keys::MAX_FILE_BYTES)?,
            models: self.model_settings()?,
            commands: self.command_settings()?,
        })
    }

    pub fn presentation(&self) -> Result<Presentation> {
        let format = self.get(&keys::FORMAT)?;
        let mut outputs = Vec::new();
        for output in self.get(&keys::OUTPUT)? {
            outputs.push(parse_output(&output)?);
        }
        Ok(Presentation {
            format,
            outputs,
            color: self.get(&keys::COLOR)?,
        })
    }

    /// For reporting that the other settings are wrong.
    pub fn format_alone(&self) -> Presentation {
        Presentation {
            format: self.get(&keys::FORMAT).unwrap_or_default(),
            ..Presentation::default()
        }
    }

    /// For choosing the exit code when the other settings are wrong.
    pub fn on_error(&self) -> Result<Strictness> {
        self.get(&keys::ON_ERROR)
    }

    /// For checking a push when some setting is wrong: the defaults, but for what says how a failure ends.
    pub fn usable_settings(&self) -> Result<Settings> {
        self.settings().or_else(|_| {
            let mut settings = Self::default().settings()?;
            settings.state_dir = self.state_dir();
            settings.on_error = self.on_error().unwrap_or(settings.on_error);
            settings.hook_mode = self.get(&keys::HOOK_MODE).unwrap_or(settings.hook_mode);
            Ok(settings)
        })
    }

    /// For letting a push go when the other settings are wrong.
    pub fn only_advises(&self) -> bool {
        matches!(self.get(&keys::HOOK_MODE), Ok(HookMode::Advise))
    }

    /// For recording something when the other settings are wrong.
    pub fn state_dir(&self) -> Option<PathBuf> {
        self.get(&keys::STATE_DIR).unwrap_or_default()
    }

    /// For obeying a comment's commands when the other settings are wrong.
    pub fn allows_self_sign_off(&self) -> Result<bool> {
        self.get(&keys::ALLOW_SELF_SIGNOFF)
    }

    /// The cap, and whether only the repository asks for one. Only the flag can pass the repository's.
    fn max_cost(&self) -> Result<(Option<f64>, bool)> {
        let of_team = self.get_from(Origin::Repository, &keys::MAX_COST)?;
        let (of_user, origin) = self.users_own(&keys::MAX_COST)?;
        if origin == Some(Origin::Flag) {
            return Ok((of_user, false));
        }
        let lowest = of_user.into_iter().chain(of_team).reduce(f64::min);
        Ok((lowest, of_team.is_some() && of_user.is_none()))
    }

    fn agents(&self) -> Result<Option<(Vec<String>, Origin)>> {
        let names = self.get(&keys::AGENT)?;
        match self.origin(keys::AGENT.key.name) {
            Some(origin) if !names.is_empty() => Ok(Some((names, origin))),
            _ => Ok(None),
        }
    }

    fn model_settings(&self) -> Result<ModelSettings> {
        let prices = self.get(&keys::PRICES)?;
        if !prices.values().all(Price::is_valid) {
            return Err(Error::new("`prices` holds a price below zero")
                .hint(format!("Use {}.", keys::PRICES_SHAPE)));
        }
        let timeout = self.get(&keys::TIMEOUT)?.unwrap_or(Duration::MAX);
        let is_for_this_run = |key: Key| {
            matches!(
                self.origin(key.name),
                Some(Origin::Flag | Origin::Environment)
            )
        };
        Ok(ModelSettings {
            prices,
            key_timeout: timeout.min(LONGEST_KEY_COMMAND),
            api_key_command: self.get(&keys::API_KEY_COMMAND)?,
            providers: self.get(&keys::PROVIDERS)?,
            ca_file: self.get(&keys::CA_FILE)?,
            allow_download: self.get(&keys::ALLOW_DOWNLOAD)?,
            model: self.get(&keys::MODEL)?,
            is_named_for_this_run: is_for_this_run(keys::MODEL.key),
            challenge_model: self.get(&keys::CHALLENGE_MODEL)?,
            fallback_model: self.get(&keys::FALLBACK_MODEL)?,
            effort: self.get(&keys::EFFORT)?,
            is_effort_for_this_run: is_for_this_run(keys::EFFORT.key),
            base_url: self.get(&keys::BASE_URL)?,
            api_key: self.get(&keys::API_KEY)?,
            headers: self.get(&keys::HEADERS)?,
            extra_body: self.get(&keys::EXTRA_BODY)?,
            context_tokens: self.get(&keys::CONTEXT_TOKENS)?,
            max_output_tokens: self.get(&keys::MAX_OUTPUT_TOKENS)?,
            max_reply_bytes: self.get(&keys::MAX_REPLY_BYTES)?,
            retries: self.get(&keys::RETRIES)?.min(MOST_RETRIES) as u32,
            stall_timeout: self.get(&keys::STALL_TIMEOUT)?,
        })
    }

    fn command_settings(&self) -> Result<CommandSettings> {
        let allowed = self.get(&keys::ALLOW_COMMANDS)?;
        let sandbox = self.get(&keys::SANDBOX)?;
        let paths = self.get(&keys::SANDBOX_PATHS)?;
        Ok(CommandSettings {
            allowed,
            allows_scripts: self.get(&keys::ALLOW_SCRIPTS)?,
            sandbox,
            paths: paths.into_iter().map(expand_home).collect(),
            timeout: self.get(&keys::COMMAND_TIMEOUT)?,
        })
    }

    fn range_spec(&self, base: Option<String>) -> Result<RangeSpec> {
        let staged = self.get(&keys::STAGED)?;
        let worktree = self.get(&keys::WORKTREE)?;
        if staged && worktree {
            return Err(Error::new("`staged` and `worktree` are both set").hint("Choose one."));
        }
        let uncommitted = if staged {
            Some(Uncommitted::Staged)
        } else if worktree {
            Some(Uncommitted::Worktree)
        } else {
            None
        };
        Ok(RangeSpec {
            range: self.get(&keys::RANGE)?,
            base,
            head: self.get(&keys::HEAD)?,
            uncommitted,
        })
    }

    fn skip_branches(&self) -> Result<GlobSet> {
        const BAD_PATTERN: &str = "the `skip_branches` setting has a bad pattern";
        let mut globs = Vec::new();
        for pattern in self.joined(&keys::SKIP_BRANCHES, &WEAKEST_FIRST)? {
            globs.push(Glob::new(&pattern).context(BAD_PATTERN)?);
        }
        GlobSet::new(globs).context(BAD_PATTERN)
    }

    fn ignore_rules(&self) -> Result<Gitignore> {
        const BAD_PATTERN: &str = "the `ignore` setting has a bad pattern";
        let mut builder = GitignoreBuilder::new("");
        for pattern in self.joined(&keys::IGNORE, &WEAKEST_FIRST)? {
            builder.add_line(None, &pattern).context(BAD_PATTERN)?;
        }
        builder.build().context(BAD_PATTERN)
    }
}

/// Reads `FORMAT=FILE`.
fn parse_output(text: &str) -> Result<(Format, PathBuf)> {
    let (format, path) = text.split_once('=').unwrap_or_default();
    if path.is_empty() {
        return Err(Error::new(format!("`{text}` is not a valid output"))
            .hint("Write FORMAT=FILE, as in json=review.json."));
    }
    match choices::parse(format) {
        Ok(format) => Ok((format, PathBuf::from(path))),
        Err(expected) => Err(Error::new(format!("`{format}` is not {expected}"))),
    }
}
