//! Reads other people's hooks, and hook managers' settings, for a call to us. Nothing is run.

use std::mem;
use std::path::{Path, PathBuf};

use super::shim::{GitHook, PRE_PUSH, content, is_shim};
use crate::git::Repo;
use crate::text::has_any;

const CALLS: [&str; 3] = ["diff-review hook", "id: diff-review", "diff-review.sh"];
/// What comes before the hook's name in a call that starts a review ahead.
const AHEAD_CALLS: [&str; 2] = ["diff-review hook ahead ", "diff-review-ahead-"];

/// A hook manager whose settings call us.
pub struct Manager {
    pub settings: PathBuf,
    pub install_command: String,
    /// Whether the hook that git runs is this manager's.
    is_installed: bool,
}

/// Someone else's hook that calls us, or the settings of the installed hook manager that do.
pub fn caller(repo: &Repo, hook: GitHook) -> Option<PathBuf> {
    let path = hook.path(repo);
    if is_shim(&path) {
        return None;
    }
    if calls_us(&path, hook) {
        return Some(path);
    }
    let mut managers = managers(repo, hook).into_iter();
    Some(managers.find(|manager| manager.is_installed)?.settings)
}

/// A hook manager that would call us, if it were installed.
pub fn idle_manager(repo: &Repo, hook: GitHook) -> Option<Manager> {
    managers(repo, hook).into_iter().find(|it| !it.is_installed)
}

fn managers(repo: &Repo, hook: GitHook) -> Vec<Manager> {
    let (name, script) = (hook.0, hook.path(repo));
    let mut found = Vec::new();
    let mut add = |file: &str, is_installed: bool, install_command: &str| {
        if let Some(settings) = repo.work_dir.as_ref().map(|root| root.join(file))
            && calls_us(&settings, hook)
        {
            let install_command = install_command.to_owned();
            found.push(Manager {
                settings,
                install_command,
                is_installed,
            });
        }
    };
    let is_husky = script.ends_with(format!(".husky/_/{name}")) && script.is_file();
    add(&format!(".husky/{name}"), is_husky, "npx husky");
    let is_lefthook = runs(&script, &["lefthook"]);
    for stem in ["lefthook", ".lefthook", "lefthook-local", ".lefthook-local"] {
        add(&format!("{stem}.yml"), is_lefthook, "lefthook install");
        add(&format!("{stem}.yaml"), is_lefthook, "lefthook install");
    }
    let command = format!("pre-commit install -t {name}");
    add(".pre-commit-config.yaml", is_pre_commit(&script), &command);
    found
}

/// Whether pre-commit or prek wrote this hook.
pub fn is_pre_commit(script: &Path) -> bool {
    runs(script, &["hook-impl", "pre-commit run", "prek run"])
}

fn calls_us(file: &Path, hook: GitHook) -> bool {
    let mut calls = commands_of(file)
        .into_iter()
        .filter(|it| has_any(it, &CALLS));
    calls.any(
        |call| match AHEAD_CALLS.iter().find_map(|it| call.split_once(it)) {
            Some((_, rest)) => rest.starts_with(hook.0),
            None => hook == PRE_PUSH,
        },
    )
}

/// Whether a command in the file holds one of `texts`.
pub fn runs(file: &Path, texts: &[&str]) -> bool {
    commands_of(file).iter().any(|it| has_any(it, texts))
}

/// Each command, with one space before each word. Comments and printed text are left out.
fn commands_of(file: &Path) -> Vec<String> {
    content(file)
        .lines()
        .flat_map(|line| commands_in(without_comment(line)))
        .filter(|words| !words.iter().any(|word| word == "echo" || word == "printf"))
        .map(|words| format!(" {}", words.join(" ")))
        .collect()
}

fn without_comment(line: &str) -> &str {
    let mut before_hashes = line.match_indices('#').map(|(at, _)| &line[..at]);
    let code = before_hashes.find(|it| it.is_empty() || it.ends_with(char::is_whitespace));
    code.unwrap_or(line)
}

/// Splits a shell script into commands and words, roughly.
/// What is in `$(...)` or backticks is a command of its own.
pub fn commands_in(script: &str) -> Vec<Vec<String>> {
    let mut finished = Vec::new();
    // The commands that wait for an inner one to end.
    let mut outer = Vec::new();
    let mut command = Vec::new();
    let mut word = String::new();
    let mut quote = None;
    let mut in_backticks = false;

    let mut characters = script.chars();
    while let Some(c) = characters.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => word.extend(characters.next().filter(|it| *it != '\n')),
            (None, '"' | '\'') => quote = Some(c),
            (None, _) if c.is_whitespace() || ";&|()`".contains(c) => {
                if !word.is_empty() {
                    command.push(mem::take(&mut word));
                }
                in_backticks ^= c == '`';
                if c == '(' || (c == '`' && in_backticks) {
                    outer.push(mem::take(&mut command));
                } else if c == ')' || c == '`' {
                    finished.push(mem::replace(&mut command, outer.pop().unwrap_or_default()));
                } else if ";&|\n".contains(c) {
                    finished.push(mem::take(&mut command));
                }
            }
            _ => word.push(c),
        }
    }
    command.push(word);
    [finished, outer, vec![command]].concat()
}
