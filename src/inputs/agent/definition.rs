//! Reads one definition: its prompt, and the tools, model and limits in its YAML frontmatter.

use regex::regex;
use serde_json::{Map, Value};

use crate::config::{self, Parsed};
use crate::domain::Effort;
use crate::error::{Error, Result};
use crate::text::{fold, loose, shorten};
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
        let (fields, prompt) = split_frontmatter(text).ok_or_else(|| {
            broken("never closes its frontmatter").hint("End it with a line of three dashes.")
        })?;
        if prompt.trim().is_empty() {
            return Err(broken("has no prompt")
                .hint("Write the reviewer's instructions below the frontmatter."));
        }
        let name = text_field(&fields, "name").unwrap_or_else(|| fallback_name.to_owned());
        let mut warnings = Vec::new();
        let mut warn = |warning: String| warnings.push(format!("{name}: {warning}"));

        let tools = read_tools(&fields, &mut warn).ok_or_else(|| {
            broken("has no tool that can read code")
                .hint("Add Read, Grep or Bash to its `tools`, or remove that key.")
        })?;
        Ok(Self {
            source: source.to_owned(),
            prompt: prompt.trim().to_owned(),
            tools,
            model: text_field(&fields, "model").filter(|model| fold(model) != "inherit"),
            effort: optional(&fields, "effort", read_effort, &mut warn),
            max_turns: optional(&fields, "maxTurns", config::count(1), &mut warn),
            name,
            warnings,
        })
    }
}

/// The `name` in a file's frontmatter, whatever else is wrong with the file.
pub fn declared_name(text: &str) -> Option<String> {
    text_field(&split_frontmatter(text)?.0, "name")
}

/// The fields and the body. `None` when the frontmatter is opened and never closed.
fn split_frontmatter(text: &str) -> Option<(Value, &str)> {
    let text = text.trim_start();
    let mut fences = regex!(r"(?m)^---[^\S\n]*$").find_iter(text);
    let Some(opening) = fences.next().filter(|fence| fence.start() == 0) else {
        return Some((Value::Null, text));
    };
    let closing = fences.next()?;
    let yaml = &text[opening.end()..closing.start()];
    let fields = serde_yaml::from_str(yaml).unwrap_or_else(|_| read_leniently(yaml));
    Some((Value::Object(fields), &text[closing.end()..]))
}

/// For YAML that does not parse: a key starts a line, and its value runs up to the next key.
fn read_leniently(yaml: &str) -> Map<String, Value> {
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in yaml.lines().filter(|it| !it.trim_start().starts_with('#')) {
        let line = line.split(" #").next().unwrap_or(line);
        if let Some(found) = regex!(r"^([\w-]+)\s*:(.*)").captures(line) {
            let (_, [key, value]) = found.extract();
            entries.push((key, value.to_owned()));
        } else if let Some((_, value)) = entries.last_mut() {
            value.extend(["\n", line.trim().trim_start_matches("- ")]);
        }
    }
    let mut fields = Map::new();
    for (key, value) in entries {
        // As in YAML, a key with nothing after it differs from `[]`.
        let value = Some(value.trim()).filter(|value| !value.is_empty());
        fields.entry(key).or_insert(value.map(unquote).into());
    }
    fields
}

fn unquote(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'[]".contains(c))
}

fn text_field(fields: &Value, key: &str) -> Option<String> {
    let text = loose::field(fields, &[key])?.as_str()?.trim();
    (!text.is_empty()).then(|| text.to_owned())
}

/// A YAML list, a map of switches, or names split at commas and spaces outside parentheses.
fn list_field(fields: &Value, key: &str) -> Option<Vec<String>> {
    let text = match loose::field(fields, &[key])? {
        Value::Object(switches) => {
            let on = switches.iter().filter(|(_, on)| **on != false);
            on.map(|(name, _)| format!("{name},")).collect()
        }
        value @ (Value::String(_) | Value::Array(_)) => loose::as_text(value),
        _ => String::new(),
    };
    let names = regex!(r"(\(([^()]|\([^()]*\))*\)|[^,\s])+").find_iter(&text);
    let names = names.map(|name| unquote(name.as_str()).to_owned());
    Some(names.filter(|name| !name.is_empty()).collect())
}

/// `None` if no tool that can read code is left, unless an empty list asks for that.
fn read_tools(fields: &Value, warn: &mut impl FnMut(String)) -> Option<Vec<Tool>> {
    let means_all = |name: &String| name == "*" || fold(name) == "all";
    // `Bash(git diff:*)` means Bash.
    let tool_named = |name: &String| Tool::named(name.split('(').next()?);
    let denied = list_field(fields, "disallowedTools").unwrap_or_default();
    let mut tools = Tool::ALL.to_vec();
    tools.retain(|tool| !denied.iter().any(|name| Tool::named(name) == Some(*tool)));

    if let Some(mut listed) = list_field(fields, "tools")
        && !listed.iter().any(means_all)
    {
        if listed.is_empty() {
            warn("its `tools` list is empty, so it sees only the diff".into());
            return Some(Vec::new());
        }
        tools.retain(|tool| listed.iter().any(|name| tool_named(name) == Some(*tool)));
        listed.retain(|name| tool_named(name).is_none());
        if !listed.is_empty() {
            let dropped = listed.join(", ");
            warn(format!(
                "dropped the tools {dropped}; a review only has Read, Grep, Glob and Bash"
            ));
        }
    }
    tools.iter().any(|it| *it != Tool::Glob).then_some(tools)
}

/// A bad value is only a warning, since Claude Code still runs such a definition.
fn optional<T>(
    fields: &Value,
    key: &str,
    read: impl Fn(&Value) -> Parsed<T>,
    warn: &mut impl FnMut(String),
) -> Option<T> {
    let value = loose::field(fields, &[key])?;
    let written = shorten(&value.to_string(), 40).into_owned();
    read(value)
        .inspect_err(|expected| warn(format!("ignored `{key}: {written}`; use {expected}")))
        .ok()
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
