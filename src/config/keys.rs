//! Every setting, declared once: its type, its name, who may set it, how it is read, its default.
//!
//! A declaration gives a setting its variable and its key in the files. `resolve.rs` hands the
//! value to the code that needs it, and the compiler warns of a setting that nothing uses.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};

use super::choices::{Color, Format, HookMode, HookScope};
use super::key::{Key, Scope, Setting};
use super::read::{
    body_fields, bytes, choice, count, delay, dollars, language, lines, names, names_or_none,
    optional, path, prose, seconds, switch, table, text,
};
use crate::domain::{Effort, FailOn, Strictness};
use crate::model::Price;
use crate::tools::sandbox::Sandbox;

/// Each `CONSTANT: Type = key, reader, default;` makes a [`Setting`] and an entry in [`KEYS`].
macro_rules! declare {
    ($($constant:ident: $type:ty = $key:expr, $read:expr, $default:expr;)*) => {
        $(pub const $constant: Setting<$type> = Setting {
            key: $key,
            read: |value| $read(value),
            default: || $default,
        };)*

        pub const KEYS: &[Key] = &[$($key),*];
    };
}

pub const PRICES_SHAPE: &str =
    "a table such as {chat/NAME: {input: 0.5, output: 2}}, in dollars per million tokens";

declare! {
    // What is reviewed and how strictly. A repository may set these.
    AGENT: Vec<String> = shared("agent"), names, Vec::new();
    CRITERIA: Vec<String> = shared("criteria"), prose, Vec::new();
    GUIDANCE: Option<Vec<String>> = shared("guidance"), optional(names_or_none), None;
    LANGUAGE: Option<String> = shared("language"), optional(language), None;
    BASE: Option<String> = shared("base"), optional(text), None;
    MAX_COST: Option<f64> = shared("max_cost"), optional(dollars), None;
    IGNORE: Vec<String> = shared("ignore"), names, Vec::new();
    SKIP_BRANCHES: Vec<String> = shared("skip_branches"), names, Vec::new();
    FAIL_ON: FailOn = shared("fail_on"), choice, FailOn::Blocker;
    ON_ERROR: Strictness = shared("on_error"), choice, Strictness::Block;
    ON_UNSURE: Strictness = shared("on_unsure"), choice, Strictness::Warn;
    HOOK_CRITERIA: Strictness = shared("hook_criteria"), choice, Strictness::Warn;
    HOOK_SCOPE: HookScope = shared("hook_scope"), choice, HookScope::Own;
    HOOK_MODE: HookMode = shared("hook_mode"), choice, HookMode::Block;
    SECRETS: Strictness = shared("secrets"), choice, Strictness::Block;
    NO_CHALLENGE: bool = shared("no_challenge"), switch, false;
    ALLOW_SELF_SIGNOFF: bool = shared("allow_self_signoff"), switch, false;
    TIMEOUT: Option<Duration> = shared("timeout"), optional(seconds), None;
    JOBS: usize = shared("jobs"), count(1), 4;
    MAX_TURNS: Option<usize> = shared("max_turns"), optional(count(1)), None;
    BATCH_TOKENS: usize = shared("batch_tokens"), count(100), 120_000;
    MAX_DIFF_BYTES: usize = shared("max_diff_bytes"), bytes, 4 << 20;

    // The model, and how to reach it.
    MODEL: Option<String> = personal("model"), optional(text), None;
    CHALLENGE_MODEL: Option<String> = personal("challenge_model"), optional(text), None;
    FALLBACK_MODEL: Option<String> = personal("fallback_model"), optional(text), None;
    EFFORT: Option<Effort> = personal("effort"), optional(choice), None;
    PROVIDERS: Vec<String> = personal("providers"), names, Vec::new();
    BASE_URL: Option<String> = personal("base_url").for_one_provider(), optional(text), None;
    API_KEY: Option<String> =
        personal("api_key").for_one_provider().private(), optional(text), None;
    API_KEY_COMMAND: Option<String> =
        personal("api_key_command").for_one_provider().private(), optional(text), None;
    HEADERS: BTreeMap<String, String> =
        personal("headers").for_one_provider().private(),
        table("a table of header names and values"),
        BTreeMap::new();
    EXTRA_BODY: Map<String, Value> =
        personal("extra_body").for_one_provider().private(), body_fields, Map::new();
    CA_FILE: Option<PathBuf> = personal("ca_file"), optional(path), None;
    CONTEXT_TOKENS: Option<usize> = personal("context_tokens"), optional(count(2048)), None;
    MAX_OUTPUT_TOKENS: Option<usize> = personal("max_output_tokens"), optional(count(1)), None;
    MAX_REPLY_BYTES: usize = personal("max_reply_bytes"), bytes, 64 << 20;
    RETRIES: usize = personal("retries"), count(0), 4;
    STALL_TIMEOUT: Option<Duration> = personal("stall_timeout"), optional(seconds), None;
    ALLOW_DOWNLOAD: bool = personal("allow_download"), switch, false;
    PRICES: BTreeMap<String, Price> = personal("prices"), table(PRICES_SHAPE), BTreeMap::new();

    // Reviewing ahead.
    AHEAD_DELAY: Duration = personal("ahead_delay"), delay, Duration::from_secs(10);
    AHEAD_BUDGET: Option<f64> = personal("ahead_budget"), optional(dollars), None;

    // The range.
    RANGE: Option<String> = Key::new("range", Scope::CommandLine), optional(text), None;
    HEAD: Option<String> = personal("head"), optional(text), None;
    STAGED: bool = personal("staged"), switch, false;
    WORKTREE: bool = personal("worktree"), switch, false;

    // What is read, written and shown.
    CRITERIA_FILE: Option<String> = personal("criteria_file"), optional(text), None;
    MAX_FILE_BYTES: usize = personal("max_file_bytes"), bytes, 1 << 20;
    FORMAT: Format = personal("format"), choice, Format::default();
    OUTPUT: Vec<String> = personal("output"), names, Vec::new();
    COLOR: Color = personal("color"), choice, Color::default();
    DRY_RUN: bool = personal("dry_run"), switch, false;
    NO_CACHE: bool = personal("no_cache"), switch, false;
    STATE_DIR: Option<PathBuf> = personal("state_dir"), optional(path), None;
    TRACE: Option<PathBuf> = personal("trace"), optional(path), None;

    // The summary comment in CI.
    FORGE_ACCOUNT: Option<String> = personal("forge_account"), optional(text), None;
    STATE_SECRET: Option<String> = personal("state_secret").private(), optional(text), None;

    // Commands that a reviewer may run. The flag's name is singular, so the variable's may be too.
    ALLOW_COMMANDS: Vec<String> =
        personal("allow_commands").or_variable("DIFF_REVIEW_ALLOW_COMMAND"), lines, Vec::new();
    ALLOW_SCRIPTS: bool = personal("allow_scripts"), switch, false;
    SANDBOX: Sandbox = personal("sandbox"), choice, Sandbox::Auto;
    SANDBOX_PATHS: Vec<String> = personal("sandbox_paths"), names, Vec::new();
    COMMAND_TIMEOUT: Duration = personal("command_timeout"), seconds, Duration::from_secs(120);
}

const fn shared(name: &'static str) -> Key {
    Key::new(name, Scope::Shared)
}

const fn personal(name: &'static str) -> Key {
    Key::new(name, Scope::Personal)
}

/// The keys that a variable or a file can set.
pub fn beyond_command_line() -> impl Iterator<Item = &'static Key> {
    KEYS.iter().filter(|key| key.scope != Scope::CommandLine)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_lists_every_setting_under_who_may_set_it() {
        let manual = include_str!("../../docs/reference.md");
        let (_, tables) = manual.split_once("## What a repository may set").unwrap();
        let (shared, personal) = tables.split_once("## What only you may set").unwrap();
        for key in beyond_command_line() {
            let section = match key.scope {
                Scope::Shared => shared,
                _ => personal,
            };
            let quoted = format!("`{}`", key.name);
            let mut first_cells = section.lines().filter_map(|row| row.split('|').nth(1));
            assert!(first_cells.any(|cell| cell.contains(&quoted)), "{quoted}");
        }
    }

    #[test]
    fn no_spelling_means_two_settings() {
        for key in KEYS {
            let meant = KEYS.iter().filter(|other| other.is_spelled(key.name));
            assert_eq!(meant.count(), 1, "{}", key.name);
        }
    }
}
