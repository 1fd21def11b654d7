//! The list of back ends, and how to find one in it.

use super::anthropic::{ANTHROPIC, is_claude_name};
use super::chat::CHAT;
use super::claude_cli::CLAUDE_CLI;
use super::codex_cli::CODEX_CLI;
use super::local::LOCAL;
use super::ollama::OLLAMA;
use super::openai::OPENAI;
use crate::model::backend::{Backend, Detection};
use crate::text::fold;

/// In the order in which messages list them.
static ALL: &[&Backend] = &[
    &ANTHROPIC,
    &OPENAI,
    &CHAT,
    &OLLAMA,
    &CLAUDE_CLI,
    &CODEX_CLI,
    &LOCAL,
];

pub fn named(name: &str) -> Option<&'static Backend> {
    let name = fold(name);
    let found = ALL.iter().find(|backend| fold(backend.name) == name);
    found.copied()
}

/// The provider that a written model belongs to. A bare Claude name counts as `anthropic`.
pub fn provider_named_by(written: &str) -> Option<&'static Backend> {
    let (prefix, name) = written.split_once('/').unwrap_or((written, ""));
    if let Some(backend) = named(prefix) {
        return Some(backend);
    }
    if name.is_empty() && is_claude_name(written) {
        return Some(&ANTHROPIC);
    }
    None
}

/// In the order in which they are tried when no model is named.
pub fn detectable() -> Vec<(&'static Backend, &'static Detection)> {
    let mut found = Vec::new();
    for backend in ALL {
        if let Some(detection) = &backend.detection {
            found.push((*backend, detection));
        }
    }
    found.sort_by_key(|(_, detection)| detection.order);
    found
}

/// As in "a, b or c".
pub fn listed_names() -> String {
    let mut names: Vec<_> = ALL.iter().map(|backend| backend.name).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} or {last}", names.join(", "))
}
