//! YAML frontmatter, read strictly when that works and line by line when it does not.

use serde_json::{Map, Value};

use crate::text::fold;

#[derive(Default)]
pub struct Fields(Map<String, Value>);

/// The fields and the body. `None` when the frontmatter is opened and never closed.
pub fn split(text: &str) -> Option<(Fields, &str)> {
    let is_fence = |line: &str| line.trim_end() == "---";
    let text = text.trim_start();
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_fence(line)) else {
        return Some((Fields::default(), text));
    };
    let mut end = opening.len();
    for line in lines {
        if is_fence(line) {
            let yaml = &text[opening.len()..end];
            let fields = serde_yaml::from_str(yaml).unwrap_or_else(|_| read_leniently(yaml));
            return Some((Fields(fields), &text[end + line.len()..]));
        }
        end += line.len();
    }
    None
}

/// A key starts a line; what follows up to the next key is its value.
fn read_leniently(yaml: &str) -> Map<String, Value> {
    let mut entries: Vec<(&str, String)> = Vec::new();
    for line in yaml.lines() {
        if line.trim_start().starts_with('#') {
            continue;
        }
        let line = line.split(" #").next().unwrap_or(line);
        if let Some((key, value)) = line.split_once(':')
            && is_key(key.trim_end())
        {
            entries.push((key.trim_end(), value.to_owned()));
        } else if let Some((_, value)) = entries.last_mut() {
            value.push('\n');
            value.push_str(line.trim().trim_start_matches("- "));
        }
    }
    // From the end, so that the first of a repeated key overwrites the others.
    let mut fields = Map::new();
    for (key, value) in entries.into_iter().rev() {
        // As in YAML, a key with nothing after it differs from `[]`.
        let value = Some(value.trim()).filter(|value| !value.is_empty());
        fields.insert(key.to_owned(), value.map(unquote).into());
    }
    fields
}

fn is_key(text: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_alphanumeric() || "_-".contains(c))
}

fn unquote(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || "\"'[]".contains(c))
}

impl Fields {
    /// `None` for a key that is missing or blank.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.0
            .iter()
            .find(|(written, _)| fold(written) == fold(key))
            .map(|(_, value)| value)
            .filter(|value| !value.is_null())
    }

    pub fn text(&self, key: &str) -> Option<String> {
        match self.get(key)?.as_str()?.trim() {
            "" => None,
            text => Some(text.to_owned()),
        }
    }

    /// A YAML list, or names split at commas and spaces outside parentheses.
    pub fn list(&self, key: &str) -> Vec<String> {
        let text = match self.get(key) {
            Some(Value::String(text)) => text.clone(),
            Some(Value::Array(items)) => items
                .iter()
                .filter_map(Value::as_str)
                .collect::<Vec<_>>()
                .join(","),
            Some(Value::Object(switches)) => switches
                .iter()
                .filter(|(_, on)| **on != false)
                .map(|(name, _)| name.as_str())
                .collect::<Vec<_>>()
                .join(","),
            _ => String::new(),
        };
        let mut depth = 0;
        let is_separator = |c: char| {
            match c {
                '(' => depth += 1,
                ')' => depth -= 1,
                _ => {}
            }
            depth <= 0 && (c == ',' || c.is_whitespace())
        };
        text.split(is_separator)
            .map(unquote)
            .filter(|name| !name.is_empty())
            .map(String::from)
            .collect()
    }
}
