//! `install` and `uninstall`.

use super::console::Console;
use super::places::{Places, in_each_place};
use crate::config::{Origin, Sources};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::hook;
use crate::model::Models;
use crate::state::Store;

const AHEAD_COSTS: &str = "Commits are now reviewed in the background. That spends money even on \
    work that you never push; `ahead_budget` limits it for each day.";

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
            console.say(AHEAD_COSTS)?;
        }
        name_the_model(console, sources)?;
    }
    tally.exit_code()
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

pub fn add_hooks(console: &Console, repo: &Repo, ahead: bool) -> Result<()> {
    write_hooks(console, repo, ahead)?;
    if ahead {
        console.say(AHEAD_COSTS)?;
    }
    Ok(())
}

fn write_hooks(console: &Console, repo: &Repo, ahead: bool) -> Result<()> {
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
