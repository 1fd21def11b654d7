//! Keeps `-h` to daily use, and a subcommand's help to the flags that matter to it. The others stay accepted.

use clap::{Command, Id};

/// Which of the bare command's flags a subcommand lists, by field name. Its own are always listed.
#[derive(Clone, Copy)]
enum Listed {
    Only(&'static [&'static str]),
    AllBut(&'static [&'static str]),
}

use Listed::{AllBut, Only};

const DAILY_COMMANDS: [&str; 10] = [
    "init", "install", "criteria", "status", "show", "stats", "signoff", "dismiss", "reset",
    "doctor",
];
const DAILY_FLAGS: [&str; 8] = [
    "range", "base", "worktree", "criteria", "model", "fail_on", "format", "dry_run",
];

const DEFAULT: Listed = AllBut(&["base"]);
const DECIDING: Listed = Only(&["directory", "base", "state_dir", "color"]);

/// A subcommand with no row takes its parent's, or else the default.
#[rustfmt::skip]
const TABLE: &[(&str, Listed)] = &[
    ("review", AllBut(&[])),
    ("status", AllBut(&[])),
    ("show", AllBut(&[])),
    ("install", Only(&["directory"])),
    ("uninstall", Only(&["directory"])),
    ("init", Only(&["directory", "model", "base_url"])),
    ("doctor", Only(&["directory", "base", "format", "agent", "model", "effort", "base_url", "timeout", "trace"])),
    ("criteria", DECIDING),
    ("signoff", DECIDING),
    ("dismiss", DECIDING),
    ("reset", DECIDING),
    ("post", AllBut(&["staged", "worktree"])),
    ("mcp", AllBut(&["head", "staged", "worktree", "dry_run", "output", "format", "color"])),
    ("eval", AllBut(&["base", "head", "staged", "worktree", "dry_run"])),
    ("completions", Only(&[])),
    ("hook", Only(&[])),
    ("hook pre-push", AllBut(&["head", "staged", "worktree"])),
];

/// Only for printing help: it builds every subcommand, which a run has no need of.
pub fn trimmed(mut root: Command) -> Command {
    let flags = root.get_arguments().filter(|flag| !flag.is_positional());
    let shared: Vec<_> = flags.map(|flag| flag.get_id().clone()).collect();
    // Hands the global flags down to the subcommands.
    root.build();
    root.mut_subcommands(|command| trim(command, "", DEFAULT, &shared))
}

/// What `-h` lists for the bare command.
pub fn for_daily_use(root: Command) -> Command {
    let root = root.mut_subcommands(|command| {
        let is_daily = DAILY_COMMANDS.contains(&command.get_name());
        command.hide(!is_daily)
    });
    let root = root.mut_args(|flag| {
        let is_daily = DAILY_FLAGS.contains(&flag.get_id().as_str());
        flag.hide(!is_daily).help_heading(None)
    });
    root.after_help("`diff-review --help` lists every command and flag.")
}

fn trim(command: Command, parent: &str, inherited: Listed, shared: &[Id]) -> Command {
    let name = format!("{parent} {}", command.get_name());
    let row = TABLE.iter().find(|(row, _)| *row == name.trim_start());
    let listed = row.map_or(inherited, |(_, listed)| *listed);
    let command = command.mut_args(|flag| {
        let id = flag.get_id();
        let matters = match listed {
            Only(names) => names.contains(&id.as_str()),
            AllBut(names) => !names.contains(&id.as_str()),
        };
        if matters || !shared.contains(id) {
            return flag;
        }
        flag.hide(true)
    });
    command.mut_subcommands(|inner| trim(inner, &name, listed, shared))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;
    use crate::cli::flags::Cli;

    #[test]
    fn the_table_names_real_subcommands_and_flags() {
        let root = Cli::command();
        for (name, Only(flags) | AllBut(flags)) in TABLE {
            let mut words = name.split(' ');
            let command = words.try_fold(&root, |command, word| command.find_subcommand(word));
            assert!(command.is_some(), "{name}");
            for flag in *flags {
                assert!(root.get_arguments().any(|it| it.get_id() == flag), "{flag}");
            }
        }
    }

    #[test]
    fn a_subcommand_with_no_row_lists_its_own_flags_and_no_range() {
        let new = Command::new("new").arg(clap::Arg::new("since").long("since"));
        let mut root = trimmed(Cli::command().subcommand(new));
        let help = root.find_subcommand_mut("new").map(Command::render_help);
        let help = help.unwrap_or_default().to_string();
        assert!(help.contains("--since") && help.contains("--format"));
        assert!(!help.contains("--base"));
    }
}
