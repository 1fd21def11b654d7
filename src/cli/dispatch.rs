//! Reads the command line and the settings, and runs one command.

use std::process::ExitCode;

use clap::CommandFactory;

use super::console::{Console, FAILED};
use super::flags::{Cli, Command, Hook};

use super::{criteria, decide, doctor, eval, hooks, init, inspect, install, mcp, parse, review};
use crate::config::{Format, Sources};
use crate::error::{Context, Error, Result};

use crate::review::Report;

/// Runs the program with this process's arguments.
pub fn run() -> ExitCode {
    let cli = match parse::command_line() {
        Ok(cli) => cli,
        Err(error) => return usage_error(&error).into(),
    };
    let mut sources = Sources::from_flags_and_environment(cli.settings());
    let mut loaded = load(&cli, &mut sources);
    if let Some(error) = cli
        .arguments
        .range
        .as_deref()
        .and_then(parse::mistyped_command)
    {
        return usage_error(&error).into();
    }
    let presentation = match sources.presentation() {
        Ok(presentation) => presentation,
        Err(error) => {
            loaded = loaded.and(Err(error));
            sources.format_alone()
        }
    };
    let mut console = Console::new(presentation);
    console.is_at_push = matches!(cli.command, Some(Command::Hook(Hook::PrePush(_))));
    match run_command(cli.command, &console, sources, loaded) {
        Ok(code) => code.into(),
        Err(error) => {
            console.error(&error);
            FAILED.into()
        }
    }
}

fn load(cli: &Cli, sources: &mut Sources) -> Result<()> {
    if let Some(folder) = &cli.common.directory {
        std::env::set_current_dir(folder)
            .context(format_args!("cannot enter {}", folder.display()))?;
    }
    sources.add_user_file()
}

/// `loaded` says whether the settings could be read.
fn run_command(
    command: Option<Command>,
    console: &Console,
    sources: Sources,
    loaded: Result<()>,
) -> Result<u8> {
    let Some(command) = command else {
        return review::by_hand(console, sources, loaded);
    };
    match (command, loaded) {
        // These report broken settings in their own way.
        (Command::Hook(Hook::PrePush(arguments)), loaded) => {
            hooks::pre_push(console, &sources, loaded, &arguments)
        }
        (Command::Review(_), loaded) => review::by_hand(console, sources, loaded),
        (Command::Post(_), loaded) => review::post(console, sources, loaded),
        (Command::Doctor(_), loaded) => doctor::run(console, sources, loaded),
        // These must work even when the settings are broken.
        (Command::Uninstall(places), _) => install::uninstall(console, &sources, &places),
        (Command::McpRelay { address_file }, _) => crate::model::relay(&address_file).map(|()| 0),
        (Command::Completions { shell }, _) => completions(console, shell),
        (Command::Hook(Hook::Ahead { hook }), _) => {
            Ok(hooks::after_commit(console, &sources, hook))
        }
        (Command::Hook(Hook::Worker), _) => crate::hook::ahead::work().map(|()| 0),
        (Command::Hook(Hook::Claude), _) => hooks::guard_push(console),

        (_, Err(error)) => Err(error),
        (Command::Init(arguments), _) => init::run(console, &sources, &arguments),
        (Command::Eval(command), _) => eval::run(console, sources, *command),
        (Command::Mcp(_), _) => mcp::run(console, &sources),
        (Command::Install(arguments), _) => install::install(console, &sources, &arguments),
        (Command::Criteria(arguments), _) => criteria::run(console, sources, &arguments),
        (Command::Stats { since }, _) => inspect::stats(console, &sources, since.as_deref()),
        (Command::Status, _) => inspect::status(console, sources),
        (Command::Show { id: None }, _) => inspect::last_report(console, sources),
        (Command::Show { id: Some(id) }, _) => inspect::show_finding(console, &sources, &id),
        (Command::Signoff { reason }, _) => decide::sign_off(console, sources, &reason),
        (Command::Dismiss(arguments), _) => decide::dismiss(console, sources, &arguments),
        (Command::Reset { reason }, _) => {
            decide::reset(console, sources, &reason.unwrap_or_default())
        }
    }
}

/// A program that asked for JSON gets its object even now.
fn usage_error(error: &clap::Error) -> u8 {
    drop(error.print());
    if !error.use_stderr() {
        return 0;
    }
    let flags = match format_asked_for() {
        Some(format) => serde_json::json!({"format": format}),
        None => serde_json::Value::Null,
    };
    let presentation = Sources::from_flags_and_environment(flags).format_alone();
    if presentation.format != Format::Text {
        let text = error.to_string();
        let cause = text
            .lines()
            .next()
            .unwrap_or_default()
            .trim_start_matches("error: ");
        let report = Report::failure(Error::new(cause).hint("See `diff-review --help`."));
        drop(Console::new(presentation).print_report(&report));
    }
    FAILED
}

/// Read from the raw arguments, since they could not be parsed.
fn format_asked_for() -> Option<String> {
    let words: Vec<_> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    if let Some(pair) = words.windows(2).rfind(|pair| pair[0] == "--format") {
        return Some(pair[1].clone());
    }
    let attached = words.iter().find_map(|word| word.strip_prefix("--format="));
    attached.map(String::from)
}

fn completions(console: &Console, shell: clap_complete::Shell) -> Result<u8> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "diff-review", &mut script);
    console.print(&String::from_utf8_lossy(&script))?;
    Ok(0)
}
