//! `eval mine`, `eval run` and `eval revise`.

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};

use super::console::Console;
use super::review_flags::ReviewFlags;
use crate::config::{self, Format, Sources};
use crate::error::{Error, Result};
use crate::eval::{self, Arm, CaseFile, Commands, Harness, Limits};
use crate::git::Repo;
use crate::output;
use crate::state::Results;

#[derive(Subcommand)]
pub enum Eval {
    /// Build cases from this repository's history
    Mine {
        /// Where to write them
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
        /// At most this many buggy cases, and as many clean ones
        #[arg(long, value_name = "N", default_value_t = 150)]
        limit: usize,
    },
    /// Measure recall and false blocks
    Run {
        /// Mined cases [default: the bundled suite]
        file: Option<PathBuf>,
        #[command(flatten)]
        shared: Shared,
    },
    /// Measure whether a review helps an author
    Revise {
        /// SWE-bench instances, as JSON or JSON Lines
        file: PathBuf,
        /// Edits the working tree to solve the problem on its standard input
        #[arg(long, value_name = "COMMAND")]
        author: String,
        /// Revises the patch; its input also holds the review [default: the author's command]
        #[arg(long, value_name = "COMMAND")]
        reviser: Option<String>,
        /// Exits with 0 when the patch is right
        #[arg(long, value_name = "COMMAND")]
        test: String,
        /// Holds a clone of each task's repository, named OWNER__NAME [default: use this repository]
        #[arg(long, value_name = "DIR")]
        clones: Option<PathBuf>,
        /// For each of those commands
        #[arg(long, value_name = "SECONDS", default_value_t = 1800)]
        step_timeout: u32,
        #[command(flatten)]
        shared: Shared,
    },
}

#[derive(Args)]
pub struct Shared {
    /// Also try this: model=P/N, agent=A+B, tools=off, challenge=off or blind=off, joined by commas (repeatable)
    #[arg(long, value_name = "CHANGES")]
    arm: Vec<String>,
    /// Only the first N
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Start nothing new after this long
    #[arg(long, value_name = "SECONDS")]
    time_limit: Option<u32>,
    #[command(flatten)]
    review: ReviewFlags,
}

impl Eval {
    pub fn review_flags(&self) -> Option<&ReviewFlags> {
        match self {
            Self::Mine { .. } => None,
            Self::Run { shared, .. } | Self::Revise { shared, .. } => Some(&shared.review),
        }
    }
}

pub fn run(console: &Console, mut sources: Sources, command: Eval) -> Result<u8> {
    let settings = sources.settings()?;
    let range = &settings.range;
    let names_range = range.uncommitted.is_some() || range.head.is_some() || range.base.is_some();
    let wants_other_format = console
        .presentation
        .formats()
        .any(|format| !matches!(format, Format::Text | Format::Json));
    if settings.dry_run || names_range || wants_other_format {
        return Err(Error::new(
            "`eval` has no dry run, takes no range, and prints only text or JSON",
        )
        .hint("To try it cheaply, use --limit or --max-cost."));
    }
    if let Some(path) = &settings.criteria_file {
        // Read once, since it may be standard input.
        let mut warnings = Vec::new();
        let given = crate::inputs::criteria::given(&settings, &mut warnings)
            .map_err(|error| error.during(path))?;
        for warning in &warnings {
            console.warn(warning);
        }
        sources.set_flag("criteria", given.into());
        sources.unset("criteria_file");
    }
    match command {
        Eval::Mine { out, limit } => mine(console, &settings, &out, limit),
        Eval::Run { file, shared } => {
            let arms = Arm::all(&sources, &shared.arm)?;
            let scratch = crate::system::files::scratch_folder()?;
            let repo;
            let mut cases;
            let mut rules = None;
            if let Some(file) = file {
                repo = Repo::open()?;
                cases = CaseFile::read(&file)?.cases;
                rules = Some(repo.resolve("HEAD")?);
            } else {
                repo = Repo::create_bare(scratch.path())?;
                cases = eval::commit_cases(&repo)?;
            }
            cases.truncate(shared.limit.unwrap_or(usize::MAX));
            let harness = harness(console, &settings, &shared);
            let evaluation = eval::run(&harness, &repo, rules, &cases, &arms)?;
            finish(
                console,
                |format| eval::evaluation_table(&evaluation, format),
                evaluation.stopped.clone(),
            )
        }
        Eval::Revise {
            file,
            author,
            reviser,
            test,
            clones,
            step_timeout,
            shared,
        } => {
            let mut tasks = eval::read_tasks(&file)?;
            tasks.truncate(shared.limit.unwrap_or(usize::MAX));
            let commands = Commands {
                reviser: reviser.unwrap_or_else(|| author.clone()),
                author,
                test,
                clones,
                timeout: Duration::from_secs(step_timeout.into()),
            };
            let arms = Arm::all(&sources, &shared.arm)?;
            if arms.iter().any(|arm| !arm.is_blind) {
                return Err(Error::new(
                    "`eval revise` reviews a bare patch, so it has no unblinded arm",
                )
                .hint("Use `blind=off` with `eval run`."));
            }
            let harness = harness(console, &settings, &shared);
            let revision = eval::revise(&harness, &tasks, &commands, &arms);
            for error in &revision.errors {
                console.warn(error);
            }
            finish(
                console,
                |format| eval::revision_table(&revision, format),
                revision.stopped.clone(),
            )
        }
    }
}

fn harness<'a>(console: &'a Console, settings: &config::Settings, shared: &Shared) -> Harness<'a> {
    let state_dir = settings
        .state_dir
        .clone()
        .or_else(crate::system::environment::cache_dir);
    let folder = state_dir.map(|folder| folder.join("eval"));
    let limits = Limits {
        jobs: settings.jobs,
        max_cost: settings.max_cost,
        time: shared
            .time_limit
            .map(|seconds| Duration::from_secs(seconds.into())),
    };
    Harness::new(Results::new(folder, !settings.no_cache), limits, console)
}

/// A run that stopped early still shows what it has.
fn finish(
    console: &Console,
    render: impl Fn(Format) -> String,
    stopped: Option<Error>,
) -> Result<u8> {
    console.print(&render(console.presentation.format))?;
    console.write_outputs(render)?;
    match stopped {
        Some(error) => Err(error),
        None => Ok(0),
    }
}

fn mine(
    console: &Console,
    settings: &config::Settings,
    out: &std::path::Path,
    limit: usize,
) -> Result<u8> {
    let file = CaseFile::new(eval::mine(&Repo::open()?, settings, limit, console)?);
    let buggy = file.cases.iter().filter(|case| case.is_buggy()).count();
    if buggy == 0 {
        let message = "found no small fix that can be tied to the commit that it fixes";
        let hint = "This needs a whole history, with `Fixes: COMMIT` lines or subjects that \
            say fix. `eval run` with no file needs none.";
        return Err(Error::new(message).hint(hint));
    }
    file.write(out)?;
    let clean = file.cases.len() - buggy;
    if console.presentation.format == Format::Json {
        let counts = serde_json::json!({"schema": 1, "buggy": buggy, "clean": clean});
        console.print(&output::pretty(&counts))?;
    } else {
        let out = out.display();
        console.say(&format!(
            "Wrote {buggy} buggy and {clean} probably clean cases to {out}."
        ))?;
    }
    Ok(0)
}
