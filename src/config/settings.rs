//! The settings as the program reads them: each one's type and default, and the rules between them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use globset::{Glob, GlobSet};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::sources::{Origin, Sources};
use super::values::{
    Color, Format, HookMode, HookScope, Reader, body_fields, bytes, choice, count, delay, dollars,
    language, lines, names, names_or_none, path, prose, seconds, switch, table, text,
};
use crate::domain::{FailOn, Strictness};
use crate::error::{Context, Error, Result};
use crate::git::{BaseSetting, RangeSpec, Repo, Snapshot, Uncommitted};
use crate::model::{ModelSettings, Price};
use crate::system::environment::expand_home;
use crate::tools::sandbox::{CommandSettings, Sandbox};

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
        let of_files = self.outputs.iter().map(|(format, _)| *format);
        of_files.chain([self.format])
    }
}

#[derive(Clone)]
pub struct Settings {
    pub range: RangeSpec,
    /// The user's own. `base_setting` adds the repository's.
    base: Option<String>,
    base_origin: Option<Origin>,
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
    max_turns: Option<usize>,
    pub batch_tokens: usize,
    pub max_diff_bytes: usize,
    pub max_file_bytes: usize,
    pub models: ModelSettings,
    pub commands: CommandSettings,
}

impl Settings {
    /// `wish` is a definition's `maxTurns`. Where both are set, the lower holds.
    pub fn max_turns(&self, wish: Option<usize>) -> usize {
        self.max_turns.into_iter().chain(wish).min().unwrap_or(40)
    }

    pub fn base_setting(&self, repo: &Repo) -> BaseSetting {
        // A broken file is reported when it is read for its other settings.
        let of_team = self.team_base(repo).unwrap_or_default();
        let is_outranked = self.base_origin == Some(Origin::User) && of_team.is_some();
        let of_user = self.base.clone().filter(|_| !is_outranked);
        BaseSetting { of_user, of_team }
    }

    /// A push has its own range, so there `--base` only replaces the detected base.
    pub fn hook_base(&self, repo: &Repo) -> BaseSetting {
        let mut setting = self.base_setting(repo);
        setting.of_user = self.range.base.clone().or(setting.of_user);
        setting
    }

    /// It must be known before the base is, so it is read from the default branch.
    fn team_base(&self, repo: &Repo) -> Result<Option<String>> {
        let mut sources = Sources::default();
        sources.set_flag("max_file_bytes", self.max_file_bytes.into());
        sources.add_repository_file(&Snapshot::of_commit(repo, repo.default_tip())?)?;
        sources.get("base", text)
    }
}

impl Sources {
    pub fn settings(&self) -> Result<Settings> {
        // These two are used elsewhere. Here a bad value is refused.
        self.allows_self_sign_off()?;
        self.get_from(Origin::Repository, "base", text)?;

        let (mut base, base_origin) = self.users_own("base", text)?;
        // The flag chooses this run's range. Any other source only replaces the detected base.
        let base_of_range = base.take_if(|_| base_origin == Some(Origin::Flag));

        let (max_cost, is_cap_only_the_teams) = self.max_cost()?;
        let agents = self.get("agent", names)?.filter(|names| !names.is_empty());
        let users_sources = [Origin::Flag, Origin::Environment, Origin::User];
        Ok(Settings {
            range: self.range_spec(base_of_range)?,
            base,
            base_origin,
            guidance: self.get("guidance", names_or_none)?,
            language: self.get("language", language)?,
            agents: agents.zip(self.origin("agent")),
            criteria: self.joined(&users_sources, "criteria", prose)?,
            repository_criteria: self.joined(&[Origin::Repository], "criteria", prose)?,
            criteria_file: self.get("criteria_file", text)?,
            ignore: self.ignore_rules()?,
            skip_branches: self.skip_branches()?,
            fail_on: self.get_or("fail_on", choice, FailOn::Blocker)?,
            on_error: self.on_error()?,
            on_unsure: self.get_or("on_unsure", choice, Strictness::Warn)?,
            hook_criteria: self.get_or("hook_criteria", choice, Strictness::Warn)?,
            hook_scope: self.get_or("hook_scope", choice, HookScope::Own)?,
            hook_mode: self.hook_mode()?,
            ahead_delay: self.get_or("ahead_delay", delay, Duration::from_secs(10))?,
            ahead_budget: self.get("ahead_budget", dollars)?,
            secrets: self.get_or("secrets", choice, Strictness::Block)?,
            no_cache: self.get_or("no_cache", switch, false)?,
            no_challenge: self.get_or("no_challenge", switch, false)?,
            dry_run: self.get_or("dry_run", switch, false)?,
            state_dir: self.get("state_dir", path)?,
            timeout: self.get("timeout", seconds)?,
            max_cost,
            is_cap_only_the_teams,
            trace: self.get("trace", path)?,
            state_secret: self.get("state_secret", text)?,
            forge_account: self.get("forge_account", text)?,
            jobs: self.get_or("jobs", count(1), 4)?,
            max_turns: self.get("max_turns", count(1))?,
            batch_tokens: self.get_or("batch_tokens", count(100), 120_000)?,
            max_diff_bytes: self.get_or("max_diff_bytes", bytes, 4 << 20)?,
            max_file_bytes: self.max_file_bytes()?,
            models: self.model_settings()?,
            commands: self.command_settings()?,
        })
    }

    pub fn presentation(&self) -> Result<Presentation> {
        let outputs = self.get_or("output", names, Vec::new())?.into_iter();
        Ok(Presentation {
            format: self.get("format", choice)?.unwrap_or_default(),
            outputs: outputs.map(parse_output).collect::<Result<_>>()?,
            color: self.get("color", choice)?.unwrap_or_default(),
        })
    }

    fn model_settings(&self) -> Result<ModelSettings> {
        const LONGEST_KEY_COMMAND: Duration = Duration::from_secs(120);
        const HEADERS: &str = "a table of header names and values";
        const PRICES: &str =
            "a table such as {chat/NAME: {input: 0.5, output: 2}}, in dollars per million tokens";
        let prices = self.get_or("prices", table(PRICES), BTreeMap::new())?;
        if !prices.values().all(Price::is_valid) {
            let error = Error::new("`prices` holds a price below zero");
            return Err(error.hint(format!("Use {PRICES}.")));
        }
        let timeout = self.get_or("timeout", seconds, Duration::MAX)?;
        let is_for_this_run =
            |name| matches!(self.origin(name), Some(Origin::Flag | Origin::Environment));
        Ok(ModelSettings {
            prices,
            key_timeout: timeout.min(LONGEST_KEY_COMMAND),
            api_key_command: self.get("api_key_command", text)?,
            providers: self.get("providers", names)?.unwrap_or_default(),
            ca_file: self.get("ca_file", path)?,
            allow_download: self.get_or("allow_download", switch, false)?,
            model: self.get("model", text)?,
            is_named_for_this_run: is_for_this_run("model"),
            challenge_model: self.get("challenge_model", text)?,
            fallback_model: self.get("fallback_model", text)?,
            effort: self.get("effort", choice)?,
            is_effort_for_this_run: is_for_this_run("effort"),
            base_url: self.get("base_url", text)?,
            api_key: self.get("api_key", text)?,
            headers: self.get("headers", table(HEADERS))?.unwrap_or_default(),
            extra_body: self.get("extra_body", body_fields)?.unwrap_or_default(),
            context_tokens: self.get("context_tokens", count(2048))?,
            max_output_tokens: self.get("max_output_tokens", count(1))?,
            max_reply_bytes: self.get_or("max_reply_bytes", bytes, 64 << 20)?,
            retries: self.get_or("retries", count(0), 4)?.min(100) as u32,
            stall_timeout: self.get("stall_timeout", seconds)?,
        })
    }

    fn command_settings(&self) -> Result<CommandSettings> {
        let paths = self.get("sandbox_paths", names)?.unwrap_or_default();
        Ok(CommandSettings {
            allowed: self.get("allow_commands", lines)?.unwrap_or_default(),
            allows_scripts: self.get_or("allow_scripts", switch, false)?,
            sandbox: self.get_or("sandbox", choice, Sandbox::Auto)?,
            paths: paths.into_iter().map(expand_home).collect(),
            timeout: self.get_or("command_timeout", seconds, Duration::from_secs(120))?,
        })
    }

    fn range_spec(&self, base: Option<String>) -> Result<RangeSpec> {
        let staged = self.get_or("staged", switch, false)?;
        let uncommitted = match (staged, self.get_or("worktree", switch, false)?) {
            (false, false) => None,
            (true, false) => Some(Uncommitted::Staged),
            (false, true) => Some(Uncommitted::Worktree),
            (true, true) => {
                return Err(Error::new("`staged` and `worktree` are both set").hint("Choose one."));
            }
        };
        Ok(RangeSpec {
            range: self.get("range", text)?,
            base,
            head: self.get("head", text)?,
            uncommitted,
        })
    }

    /// The cap, and whether only the repository sets one. Only the flag can exceed the repository's.
    fn max_cost(&self) -> Result<(Option<f64>, bool)> {
        let of_team = self.get_from(Origin::Repository, "max_cost", dollars)?;
        let (of_user, origin) = self.users_own("max_cost", dollars)?;
        if origin == Some(Origin::Flag) {
            return Ok((of_user, false));
        }
        let lowest = of_user.into_iter().chain(of_team).reduce(f64::min);
        Ok((lowest, of_team.is_some() && of_user.is_none()))
    }

    fn skip_branches(&self) -> Result<GlobSet> {
        const BAD_PATTERN: &str = "the `skip_branches` setting has a bad pattern";
        let mut globs = Vec::new();
        for pattern in self.patterns("skip_branches")? {
            globs.push(Glob::new(&pattern).context(BAD_PATTERN)?);
        }
        GlobSet::new(globs).context(BAD_PATTERN)
    }

    fn ignore_rules(&self) -> Result<Gitignore> {
        const BAD_PATTERN: &str = "the `ignore` setting has a bad pattern";
        let mut builder = GitignoreBuilder::new("");
        for pattern in self.patterns("ignore")? {
            builder.add_line(None, &pattern).context(BAD_PATTERN)?;
        }
        builder.build().context(BAD_PATTERN)
    }

    /// Patterns have no flag. The strongest source comes last, since the last match wins.
    fn patterns(&self, name: &str) -> Result<Vec<String>> {
        let weakest_first = [Origin::User, Origin::Repository, Origin::Environment];
        self.joined(&weakest_first, name, names)
    }

    fn get_or<T>(&self, name: &str, read: impl Reader<T>, default: T) -> Result<T> {
        Ok(self.get(name, read)?.unwrap_or(default))
    }

    /// The value from the strongest source but the repository, with that source.
    fn users_own<T>(
        &self,
        name: &str,
        read: impl Reader<T>,
    ) -> Result<(Option<T>, Option<Origin>)> {
        match self.origins(name).find(|it| *it != Origin::Repository) {
            Some(origin) => Ok((self.get_from(origin, name, read)?, Some(origin))),
            None => Ok((None, None)),
        }
    }

    /// The lists from several sources, one after another.
    fn joined<T>(&self, from: &[Origin], name: &str, read: impl Reader<Vec<T>>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        for origin in from {
            items.extend(self.get_from(*origin, name, &read)?.unwrap_or_default());
        }
        Ok(items)
    }
}

/// What is still needed when another setting is wrong: how the failure is shown, recorded and ended.
impl Sources {
    /// If a setting is wrong, the defaults stand in for all but these few.
    pub fn usable_settings(&self) -> Result<Settings> {
        self.settings().or_else(|_| {
            let mut settings = Self::default().settings()?;
            settings.state_dir = self.state_dir();
            settings.on_error = self.on_error().unwrap_or(settings.on_error);
            settings.hook_mode = self.hook_mode().unwrap_or(settings.hook_mode);
            Ok(settings)
        })
    }

    pub fn format_alone(&self) -> Presentation {
        let format = self.get("format", choice).unwrap_or_default();
        Presentation {
            format: format.unwrap_or_default(),
            ..Presentation::default()
        }
    }

    pub fn on_error(&self) -> Result<Strictness> {
        self.get_or("on_error", choice, Strictness::Block)
    }

    fn hook_mode(&self) -> Result<HookMode> {
        self.get_or("hook_mode", choice, HookMode::Block)
    }

    pub fn only_advises(&self) -> bool {
        matches!(self.hook_mode(), Ok(HookMode::Advise))
    }

    pub fn state_dir(&self) -> Option<PathBuf> {
        self.get("state_dir", path).unwrap_or_default()
    }

    pub fn allows_self_sign_off(&self) -> Result<bool> {
        self.get_or("allow_self_signoff", switch, false)
    }
}

/// Reads `FORMAT=FILE`.
fn parse_output(text: String) -> Result<(Format, PathBuf)> {
    let (format, path) = text.split_once('=').unwrap_or_default();
    if path.is_empty() {
        return Err(Error::new(format!("`{text}` is not a valid output"))
            .hint("Write FORMAT=FILE, as in json=review.json."));
    }
    match choice(&format.into()) {
        Ok(format) => Ok((format, PathBuf::from(path))),
        Err(expected) => Err(Error::new(format!("`{format}` is not {expected}"))),
    }
}
