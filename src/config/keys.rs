//! The name of every setting, and who may set it.
//!
//! An entry here gives a setting its variable and its key in the files. Its type and its default
//! are in `settings.rs`.

use crate::text::fold;

pub const KEYS: &[Key] = &[
    // What is reviewed and how strictly. A repository may set these.
    shared("agent"),
    shared("criteria"),
    shared("guidance"),
    shared("language"),
    shared("base"),
    shared("max_cost"),
    shared("ignore"),
    shared("skip_branches"),
    shared("fail_on"),
    shared("on_error"),
    shared("on_unsure"),
    shared("hook_criteria"),
    shared("hook_scope"),
    shared("hook_mode"),
    shared("secrets"),
    shared("no_challenge"),
    shared("allow_self_signoff"),
    shared("timeout"),
    shared("jobs"),
    shared("max_turns"),
    shared("batch_tokens"),
    shared("max_diff_bytes"),
    // The model, and how to reach it.
    personal("model"),
    personal("challenge_model"),
    personal("fallback_model"),
    personal("effort"),
    personal("providers"),
    personal("base_url").for_one_provider(),
    personal("api_key").for_one_provider().private(),
    personal("api_key_command").for_one_provider().private(),
    personal("headers").for_one_provider().private(),
    personal("extra_body").for_one_provider().private(),
    personal("ca_file"),
    personal("context_tokens"),
    personal("max_output_tokens"),
    personal("max_reply_bytes"),
    personal("retries"),
    personal("stall_timeout"),
    personal("allow_download"),
    personal("prices"),
    // Reviewing ahead.
    personal("ahead_delay"),
    personal("ahead_budget"),
    // The range.
    Key::new("range", Scope::CommandLine),
    personal("head"),
    personal("staged"),
    personal("worktree"),
    // What is read, written and shown.
    personal("criteria_file"),
    personal("max_file_bytes"),
    personal("format"),
    personal("output"),
    personal("color"),
    personal("dry_run"),
    personal("no_cache"),
    personal("state_dir"),
    personal("trace"),
    // The summary comment in CI.
    personal("forge_account"),
    personal("state_secret").private(),
    // Commands that a reviewer may run.
    personal("allow_commands"),
    personal("allow_scripts"),
    personal("sandbox"),
    personal("sandbox_paths"),
    personal("command_timeout"),
];

pub struct Key {
    pub name: &'static str,
    pub scope: Scope,
    /// An error must not show the value.
    pub is_private: bool,
    /// The value was meant for one provider, and must not be used with another's model.
    pub is_for_one_provider: bool,
}

/// Who may set a key.
#[derive(PartialEq)]
pub enum Scope {
    /// The user or the repository.
    Shared,
    /// Only the user.
    Personal,
    /// Only the command line: no variable and no file.
    CommandLine,
}

const fn shared(name: &'static str) -> Key {
    Key::new(name, Scope::Shared)
}

const fn personal(name: &'static str) -> Key {
    Key::new(name, Scope::Personal)
}

impl Key {
    const fn new(name: &'static str, scope: Scope) -> Self {
        Self {
            name,
            scope,
            is_private: false,
            is_for_one_provider: false,
        }
    }

    const fn private(mut self) -> Self {
        self.is_private = true;
        self
    }

    const fn for_one_provider(mut self) -> Self {
        self.is_for_one_provider = true;
        self
    }

    /// Whether `written` means this key. Case, separators and a final `s` do not matter.
    pub fn is_spelled(&self, written: &str) -> bool {
        let (name, written) = (fold(self.name), fold(written));
        name == written || format!("{name}s") == written || name == format!("{written}s")
    }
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
    fn every_setting_is_read_and_a_bad_value_names_it() {
        let has_no_flag = ["ignore", "skip_branches"];
        for key in KEYS.iter().filter(|key| !has_no_flag.contains(&key.name)) {
            let mut sources = crate::config::Sources::default();
            sources.set_flag(key.name, serde_json::json!([[]]));
            let error = sources.settings().and(sources.presentation()).err();
            let message = error.expect(key.name).message;
            assert!(message.contains(&format!("`{}`", key.name)), "{message}");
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
