//! Puts the team's guidance into words for a model.

use super::prompt::framed;
use super::protocol;
use crate::inputs::guidance::Guidance;
use crate::text::quote_path;

/// What follows a reviewer's own prompt. Empty when the team has no rules.
pub fn instructions(guidance: &Guidance) -> String {
    let mut rules = String::new();
    for excerpt in guidance.excerpts.iter().filter(|it| it.bytes > 0) {
        let reach = match excerpt.folder.as_str() {
            "" => "every file".to_owned(),
            folder => format!("files under {}/", quote_path(folder)),
        };
        rules += &format!("\nFrom {}, for {reach}:\n", quote_path(&excerpt.path));
        rules += &framed("guidance", &format!("{}\n", excerpt.text));
    }
    let mut text = String::new();
    if !rules.is_empty() {
        text += &format!("\n\n{}\n{}", protocol::GUIDANCE, rules.trim_end());
    }
    if !guidance.readable.is_empty() {
        let paths: Vec<_> = guidance.readable.iter().map(|it| quote_path(it)).collect();
        text += &format!("\n\n{} {}", protocol::READABLE, paths.join(", "));
    }
    if text.is_empty() {
        return text;
    }
    format!("\n\n## The team's rules{text}")
}
