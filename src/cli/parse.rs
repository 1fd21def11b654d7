//! Turns the process's arguments into flags.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, Parser};

use super::flags::{Cli, Command, CommonFlags, ReviewArguments};
use super::help;
use crate::git::Repo;

// The bare command, with no subcommands.
#[derive(Parser)]
#[command(name = "diff-review", args_override_self = true)]
struct Bare {
    #[command(flatten)]
    arguments: ReviewArguments,
    #[command(flatten)]
    _common: CommonFlags,
}

pub fn command_line() -> Result<Cli, clap::Error> {
    let mut words: Vec<_> = std::env::args_os().collect();
    let mut cli = Cli::try_parse_from(&words).map_err(|error| improved(error, &words))?;
    if let Some(Command::Review(arguments)) = &mut cli.command
        && let Some(index) = place_of_review(&words)
    {
        // Without the word, the flags on its two sides add up and conflict as in the bare command.
        words.remove(index);
        **arguments = Bare::try_parse_from(words)?.arguments;
    }
    Ok(cli)
}

/// An earlier `review` may be the value of a flag.
fn place_of_review(words: &[OsString]) -> Option<usize> {
    (1..words.len()).find(|&index| {
        words[index] == "review"
            && Cli::try_parse_from(&words[..=index]).is_ok_and(|cli| cli.command.is_some())
    })
}

/// clap's answer, with the help trimmed or a mistyped command named.
fn improved(error: clap::Error, words: &[OsString]) -> clap::Error {
    let help_kinds = [
        ErrorKind::DisplayHelp,
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand,
    ];
    let first_word = words
        .get(1)
        .and_then(|word| word.to_str())
        .unwrap_or_default();
    if !help_kinds.contains(&error.kind()) {
        return mistyped_command(first_word).unwrap_or(error);
    }
    let command = match first_word {
        "-h" => help::for_daily_use(Cli::command()),
        _ => help::trimmed(Cli::command()),
    };
    command.try_get_matches_from(words).err().unwrap_or(error)
}

/// Any word parses as a range, so clap suggests a command only where no range is on offer.
pub fn mistyped_command(word: &str) -> Option<clap::Error> {
    let commands = Cli::command().mut_arg("range", |range| range.long("range"));
    let error = commands.try_get_matches_from(["diff-review", word]).err()?;
    error.get(ContextKind::SuggestedSubcommand)?;
    let is_revision =
        word.contains("..") || Repo::open().is_ok_and(|repo| repo.resolve(word).is_ok());
    (!is_revision).then_some(error)
}
