//! One definition: its prompt, its tools, its model and its limits.

use serde_json::Value;

use super::frontmatter::{self, Fields};
use crate::config::{self, Parsed};
use crate::domain::Effort;
use crate::error::{Error, Result};
use crate::text::{fold, shorten};
use crate::tools::Tool;

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: String,
    /// Where it was found, for people.
    pub source: String,
    pub prompt: String,
    pub tools: Vec<Tool>,
    /// `None` for `inherit`.
    pub model: Option<String>,
    pub effort: Option<Effort>,
    pub max_turns: Option<usize>,
    pub warnings: Vec<String>,
}

impl Definition {
    /// `fallback_name` serves when the frontmatter gives none.
    pub fn parse(text: &str, source: &str, fallback_name: &str) -> Result<Self> {
        let broken = |cause: &str| Error::new(format!("the reviewer definition {source} {cause}"));
        let (fields, prompt) = frontmatter::split(text).ok_or_else(|| {
            broken("never closes its frontmatter").hint("End it with a line of three dashes.")
        })?;
        if prompt.trim().is_empty() {
            return Err(broken("has no prompt")
                .hint("Write the reviewer's instructions below the frontmatter."));
        }
        let listed = listed_tools(&fields);
        let tools = offered_tools(listed.as_deref(), &fields.list("disallowedTools"));
        let wants_no_tools = listed.as_ref().is_some_and(Vec::is_empty);
        if !wants_no_tools && tools.iter().all(|tool| *tool == Tool::Glob) {
            return Err(broken("has no tool that can read code")
                .hint("Add Read, Grep or Bash to its `tools`, or remove that key."));
        }
        let name = fields
            .text("name")
            .unwrap_or_else(|| fallback_name.to_owned());
        let mut dropped = listed.unwrap_or_default();
        dropped.retain(|written| tool_meant_by(written).is_none());
        let mut warnings = Vec::new();
        if !dropped.is_empty() {
            warnings.push(format!(
                "dropped the tools {}; a review only has Read, Grep, Glob and Bash",
                dropped.join(", ")
            ));
        }
        if wants_no_tools {
            warnings.push("its `tools` list is empty, so it sees only the diff".to_owned());
        }
        let effort = optional(&fields, "effort", read_effort, &mut warnings);
        let max_turns = optional(&fields, "maxTurns", config::count(1), &mut warnings);
        for warning in &mut warnings {
            *warning = format!("{name}: {warning}");
        }
        Ok(Self {
            name,
            source: source.to_owned(),
            prompt: prompt.trim().to_owned(),
            tools,
            model: fields
                .text("model")
                .filter(|model| fold(model) != "inherit"),
            effort,
            max_turns,
            warnings,
        })
    }
}

/// A bad value is only a warning, since Claude Code still runs such a definition.
fn optional<T>(
    fields: &Fields,
    key: &str,
    read: impl Fn(&Value) -> Parsed<T>,
    warnings: &mut Vec<String>,
) -> Option<T> {
    let value = fields.get(key)?;
    match read(value) {
        Ok(parsed) => Some(parsed),
        Err(expected) => {
            let written = value.to_string();
            let shown = shorten(&written, 40);
            warnings.push(format!("ignored `{key}: {shown}`; use {expected}"));
            None
        }
    }
}

/// A definition may give a number, and the providers take only levels.
fn read_effort(value: &Value) -> Parsed<Effort> {
    match config::count(0)(value) {
        Ok(0..=50) => Ok(Effort::Low),
        Ok(51..=85) => Ok(Effort::Medium),
        Ok(_) => Ok(Effort::High),
        Err(_) => config::choice(value),
    }
}

/// The `tools` key as written, or `None` when it allows every tool.
fn listed_tools(fields: &Fields) -> Option<Vec<String>> {
    fields.get("tools")?;
    let listed = fields.list("tools");
    let means_all = |name: &String| name == "*" || fold(name) == "all";
    if listed.iter().any(means_all) {
        return None;
    }
    Some(listed)
}

fn offered_tools(listed: Option<&[String]>, denied: &[String]) -> Vec<Tool> {
    let mut tools = Tool::ALL.to_vec();
    if let Some(listed) = listed {
        tools.retain(|tool| listed.iter().any(|name| tool_meant_by(name) == Some(*tool)));
    }
    tools.retain(|tool| !denied.iter().any(|name| Tool::named(name) == Some(*tool)));
    tools
}

/// `Bash(git diff:*)` means Bash.
fn tool_meant_by(written: &str) -> Option<Tool> {
    Tool::named(written.split('(').next().unwrap_or(written))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    fn parse(frontmatter: &str) -> Result<Definition> {
        Definition::parse(
            &format!("---\n{frontmatter}\n---\n\nReview it.\n"),
            "test.md",
            "test",
        )
    }

    #[test]
    fn every_way_of_listing_tools_reads_alike_in_strict_and_broken_yaml() {
        let broken =
            "description: Use it when: the user says \"review\". Example: <a>\nuser: tools: none";
        for description in ["description: |\n  Two: lines\n  model: wrong", broken] {
            for tools in [
                "tools: [Read, \"Grep\"]",
                "tools: Read, Grep",
                "Tools: read grep",
                "tools:\n  - Read\n  - 'Grep'",
                "tools:\n- Read # first\n- Grep",
                "tools: [\n  Read,\n  Grep\n]",
                "disallowedTools: Bash, Glob",
            ] {
                let definition = parse(&format!(
                    "name: strict\n{description}\n{tools}\nmodel: \"opus\""
                ))
                .unwrap();
                assert_eq!(definition.tools, [Tool::Read, Tool::Grep], "{tools}");
                assert_eq!(
                    (definition.name.as_str(), definition.model.as_deref()),
                    ("strict", Some("opus"))
                );
                assert_eq!(definition.prompt, "Review it.");
            }
        }
    }

    #[test]
    fn an_empty_list_of_tools_and_the_limits_read_alike_in_strict_and_broken_yaml() {
        for description in ["description: fine", "description: Use it: now"] {
            let read = |keys: &str| parse(&format!("{description}\n{keys}")).unwrap();
            assert_eq!(read("tools: []").tools, []);
            assert_eq!(read("tools: \"\"").tools, []);
            assert_eq!(read("tools:").tools, Tool::ALL);
            assert_eq!(read("Effort: XHigh").effort, Some(Effort::Xhigh));
            assert_eq!(read("effort: 60").effort, Some(Effort::Medium));
            assert_eq!(read("maxTurns: 7").max_turns, Some(7));
            assert_eq!(read("max_turns: '7'").max_turns, Some(7));
            let bad = read("effort: lots\nmaxTurns: 0");
            assert_eq!((bad.effort, bad.max_turns), (None, None));
            assert!(bad.warnings[0].contains("ignored `effort: \"lots\"`"));
            assert!(bad.warnings[1].contains("ignored `maxTurns: "));
        }
    }

    #[test]
    fn tools_that_write_are_dropped_and_named() {
        let definition =
            parse("tools: Bash(git diff:*, git log:*), Edit, Agent(a, b), mcp__x__y").unwrap();
        assert_eq!(definition.tools, [Tool::Bash]);
        assert!(definition.warnings[0].contains("Edit, Agent(a, b), mcp__x__y"));
    }

    #[test]
    fn a_reviewer_that_cannot_read_code_is_refused() {
        assert!(
            parse("tools: Glob, Write")
                .unwrap_err()
                .message
                .contains("no tool that can read")
        );
    }

    proptest! {
        #![proptest_config(seeded(256))]

        #[test]
        fn no_description_disturbs_the_other_fields(description in "[ -~é]{0,60}") {
            let definition = parse(&format!("name: n\ndescription: {description}\ntools: Grep")).unwrap();
            prop_assert_eq!((definition.name.as_str(), definition.tools), ("n", vec![Tool::Grep]));
        }
    }
}
