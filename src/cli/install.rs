//! `install` and `uninstall`: in this repository, in others, or for future clones.

use std::path::{Path, PathBuf};

use super::console::{Console, FAILED};
use crate::config::{Origin, Sources};
use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::hook;
use crate::model::Models;
use crate::state::Store;
use crate::system::files::real_path;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    places: Places,
    /// Also set up Claude Code: the MCP server, and a guard against skipping the hook
    #[arg(long, conflicts_with = "global")]
    claude: bool,
    /// Also review in the background after each commit, so that the push does not wait (spends money)
    #[arg(long)]
    ahead: bool,
}

pub fn install(console: &Console, sources: &Sources, arguments: &Arguments) -> Result<u8> {
    let tally = in_each_place(
        console,
        &arguments.places,
        || install_globally(console, arguments.ahead),
        |repo| install_in(console, repo, arguments),
    )?;
    if tally.done > 0 {
        if arguments.ahead {
            console.say(&format!(
                "Commits are now reviewed in the background, even those that you never push. {}",
                ahead_cost(sources)?
            ))?;
        }
        name_the_model(console, sources)?;
    }
    tally.exit_code()
}

pub fn ahead_cost(sources: &Sources) -> Result<String> {
    let dollars = sources
        .settings()?
        .ahead_budget
        .unwrap_or(hook::ahead::DEFAULT_DOLLARS);
    Ok(format!(
        "That spends up to ${dollars} a day, where the model's price is known. `ahead_budget` sets the limit, which otherwise counts reviews."
    ))
}

fn install_globally(console: &Console, ahead: bool) -> Result<()> {
    console.say(&hook::install_globally(ahead)?)?;
    console.say(
        "New clones and `git init` get the hook. \
         Existing clones need `diff-review install REPOSITORY...`.",
    )?;
    for warning in hook::global_warnings() {
        console.warn(&warning);
    }
    Ok(())
}

fn install_in(console: &Console, repo: &Repo, arguments: &Arguments) -> Result<()> {
    if arguments.claude {
        let root = repo.work_dir.as_ref().ok_or_else(|| {
            Error::new("this repository has no working tree for Claude Code's settings")
        })?;
        console.say(&hook::claude_settings::add(root)?)?;
    }
    write_hooks(console, repo, arguments.ahead)
}

fn name_the_model(console: &Console, sources: &Sources) -> Result<()> {
    let settings = sources.settings()?.models;
    let model = match Models::new(&settings).default() {
        Ok(model) => model,
        Err(error) => {
            console.warn(&format!(
                "pushes will be stopped until there is a model: {error}"
            ));
            return Ok(());
        }
    };
    console.say(&format!("Pushes will be reviewed by {}.", model.id))?;
    // A git client with a window is not started from this shell.
    if let Some(variable) = model.key_source()
        && variable.starts_with(char::is_uppercase)
    {
        console.warn(&format!(
            "{variable} exists only in this shell; for a GUI git client, \
             put `model` and `api_key_command` in the user file"
        ));
    } else if sources.origin("model") != Some(Origin::User) {
        console.warn(
            "that choice rests on this shell's settings; \
             `diff-review init` saves it for every git client",
        );
    }
    Ok(())
}

pub fn write_hooks(console: &Console, repo: &Repo, ahead: bool) -> Result<()> {
    console.say(&hook::install(repo, ahead)?)?;
    if let Some(warning) = hook::worktree_warning(repo) {
        console.warn(&warning);
    }
    Ok(())
}

pub fn uninstall(console: &Console, sources: &Sources, places: &Places) -> Result<u8> {
    let tally = in_each_place(
        console,
        places,
        || uninstall_globally(console),
        |repo| uninstall_in(console, sources, repo),
    )?;
    tally.exit_code()
}

fn uninstall_globally(console: &Console) -> Result<()> {
    let done = hook::uninstall_globally()?;
    if done.is_empty() {
        return console.say("Our hook is not in git's template; nothing changed.");
    }
    console.say(&done.join("\n"))?;
    console.say("Existing clones keep theirs until `diff-review uninstall REPOSITORY...`.")
}

fn uninstall_in(console: &Console, sources: &Sources, repo: &Repo) -> Result<()> {
    console.say(&hook::uninstall(repo)?)?;
    let store = Store::open(repo, sources.state_dir());
    store.ahead().void_tickets();
    if let Some(root) = &repo.work_dir
        && let Some(done) = hook::claude_settings::remove(root)?
    {
        console.say(&done)?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct Places {
    /// The top folder of each repository [default: this one]
    #[arg(value_name = "REPOSITORY")]
    repositories: Vec<PathBuf>,
    /// For future clones and `git init`, through git's template folder
    #[arg(long)]
    global: bool,
}

#[derive(Default)]
struct Tally {
    done: usize,
    failed: usize,
}

impl Tally {
    fn add(&mut self, console: &Console, result: Result<()>) {
        match result {
            Ok(()) => self.done += 1,
            Err(error) => {
                console.error(&error);
                self.failed += 1;
            }
        }
    }

    /// Among many lines a failure is easy to miss, so the last one counts them.
    fn exit_code(&self) -> Result<u8> {
        match (self.failed, self.done + self.failed) {
            (0, _) => Ok(0),
            (_, 1) => Ok(FAILED),
            (failed, all) => Err(Error::new(format!("{failed} of {all} failed; see above"))),
        }
    }
}

/// One place that fails does not stop the others.
fn in_each_place(
    console: &Console,
    places: &Places,
    globally: impl FnOnce() -> Result<()>,
    in_repository: impl Fn(&Repo) -> Result<()>,
) -> Result<Tally> {
    let mut tally = Tally::default();
    if places.global {
        tally.add(console, globally());
    } else if places.repositories.is_empty() {
        in_repository(&Repo::open()?)?;
        tally.done += 1;
    }
    let start = std::env::current_dir().context("cannot find the current folder")?;
    for folder in &places.repositories {
        let result = enter(&start.join(folder)).and_then(|repo| in_repository(&repo));
        tally.add(
            console,
            result.map_err(|error| error.during(folder.display())),
        );
    }
    Ok(tally)
}

/// Opens it as `-C` would, but `install ~/src/*` must not reach a repository further up.
fn enter(folder: &Path) -> Result<Repo> {
    std::env::set_current_dir(folder).context("cannot enter it")?;
    let repo = Repo::open()?;
    let top = repo.work_dir.as_ref().unwrap_or(&repo.git_dir);
    if ![real_path(top), real_path(&repo.git_dir)].contains(&real_path(folder)) {
        return Err(Error::new("not the top folder of a repository")
            .hint(format!("If you mean {}, name that.", top.display())));
    }
    Ok(repo)
}
