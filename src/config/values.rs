//! The kinds of value that a setting can have, and how each is read from any source.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::system::environment::expand_home;
use crate::text::fold;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Short,
    Json,
    Markdown,
    Sarif,
    Github,
    Gitlab,
    Rdjson,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, ValueEnum)]
pub enum Color {
    #[default]
    Auto,
    Always,
    Never,
}

/// What the hook reviews.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum HookScope {
    /// The push's own new work.
    Own,
    /// Everything since the base.
    Branch,
}

/// Whether a push waits for the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum HookMode {
    Block,
    /// Only secrets and open blockers stop the push, and the review goes on behind it.
    Advise,
}

/// The value, or else what was expected, in words that complete the hint "Use ...".
pub type Parsed<T> = Result<T, String>;

/// A function of this file, such as `text` or `count(1)`.
pub trait Reader<T>: Fn(&Value) -> Parsed<T> {}
impl<T, F: Fn(&Value) -> Parsed<T>> Reader<T> for F {}

pub fn text(value: &Value) -> Parsed<String> {
    scalar(value)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| "a single value that is not empty".into())
}

/// It goes into a prompt, so it has room for a name and no more.
pub fn language(value: &Value) -> Parsed<String> {
    let name = value.as_str().unwrap_or_default().trim();
    let breaks_line = |c: char| c.is_control() || (c.is_whitespace() && c != ' ');
    if name.is_empty() || name.chars().count() > 40 || name.contains(breaks_line) {
        let expected =
            "the name of a language, such as German, on one line of at most 40 characters";
        return Err(expected.into());
    }
    Ok(name.to_owned())
}

pub fn path(value: &Value) -> Parsed<PathBuf> {
    text(value).map(expand_home)
}

/// Ignores case and separators.
pub fn choice<T: ValueEnum>(value: &Value) -> Parsed<T> {
    let word = fold(&scalar(value).unwrap_or_default());
    let mut names = Vec::new();
    for variant in T::value_variants() {
        let Some(known) = variant.to_possible_value() else {
            continue;
        };
        if known.get_name_and_aliases().any(|name| fold(name) == word) {
            return Ok(variant.clone());
        }
        names.push(known.get_name().to_owned());
    }
    Err(format!("one of {}", names.join(", ")))
}

pub fn switch(value: &Value) -> Parsed<bool> {
    match scalar(value).unwrap_or_default().to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Ok(true),
        "0" | "false" | "no" | "off" => Ok(false),
        _ => Err("true or false".into()),
    }
}

pub fn count(least: usize) -> impl Fn(&Value) -> Parsed<usize> {
    move |value| {
        let digits = scalar(value).unwrap_or_default().replace('_', "");
        match digits.parse() {
            Ok(number) if (least..1 << 40).contains(&number) => Ok(number),
            _ => Err(format!("a whole number, {least} or more")),
        }
    }
}

pub fn dollars(value: &Value) -> Parsed<f64> {
    let text = scalar(value).unwrap_or_default();
    match text.trim_start_matches('$').parse::<f64>() {
        Ok(sum) if sum.is_finite() && sum >= 0.0 => Ok(sum),
        _ => Err("an amount in dollars, such as 0.50".into()),
    }
}

pub fn seconds(value: &Value) -> Parsed<Duration> {
    match delay(value) {
        Ok(duration) if !duration.is_zero() => Ok(duration),
        _ => Err("a number of seconds above 0".into()),
    }
}

/// A plain number, or one with a unit, as in `5m`.
pub fn delay(value: &Value) -> Parsed<Duration> {
    const LONGEST: Duration = Duration::from_secs(u32::MAX as u64);
    let text = scalar(value).unwrap_or_default();
    let duration = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => humantime::parse_duration(&text).ok(),
    };
    Ok(duration.ok_or("a number of seconds")?.min(LONGEST))
}

pub fn bytes(value: &Value) -> Parsed<usize> {
    match scalar(value).as_deref().and_then(parse_size) {
        Some(size) if size >= 1.0 => Ok(size as usize),
        _ => Err("a size such as 500000, 512 KiB or 8 MiB".into()),
    }
}

fn parse_size(text: &str) -> Option<f64> {
    let unit_start = text.find(char::is_alphabetic).unwrap_or(text.len());
    let (number, unit) = text.split_at(unit_start);
    let unit = unit.to_lowercase();
    let scale: u32 = match unit.trim_end_matches('b').trim_end_matches('i') {
        "" => 1,
        "k" => 1 << 10,
        "m" => 1 << 20,
        "g" => 1 << 30,
        _ => return None,
    };
    let number: f64 = number.trim().replace('_', "").parse().ok()?;
    Some(number * f64::from(scale))
}

/// In a variable, a table is written as inline YAML or JSON.
pub fn table<T: DeserializeOwned>(expected: &'static str) -> impl Fn(&Value) -> Parsed<T> {
    move |value| {
        let yaml = match value {
            Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        serde_yaml::from_str(&yaml).map_err(|_| expected.to_owned())
    }
}

/// Fields for a request's body. Replacing the conversation would pass code that nobody read.
pub fn body_fields(value: &Value) -> Parsed<Map<String, Value>> {
    const OURS: &str = "model system instructions messages input tools";
    let fields: Map<String, Value> = table("a table of fields, such as {temperature: 0}")(value)?;
    match OURS.split(' ').find(|name| fields.contains_key(*name)) {
        Some(name) => Err(format!("a table without `{name}`, which diff-review fills")),
        None => Ok(fields),
    }
}

/// A list, or a string that is split at line ends and commas.
pub fn names(value: &Value) -> Parsed<Vec<String>> {
    // In a pattern such as `*.{js,ts}`, a comma separates nothing.
    if value.as_str().is_some_and(|text| text.contains('{')) {
        return lines(value);
    }
    list(value, &['\n', ','])
}

/// Like `names`, where `none` or a word for "off" is the empty list.
pub fn names_or_none(value: &Value) -> Parsed<Vec<String>> {
    let mut names = names(value)?;
    if let [only] = names.as_slice()
        && (only.eq_ignore_ascii_case("none") || switch(&only.as_str().into()) == Ok(false))
    {
        names.clear();
    }
    Ok(names)
}

/// A list, or a string that is split at line ends only.
pub fn lines(value: &Value) -> Parsed<Vec<String>> {
    list(value, &['\n'])
}

/// A list, or a string that is kept whole.
pub fn prose(value: &Value) -> Parsed<Vec<String>> {
    match value {
        Value::String(text) => Ok(vec![text.clone()]),
        other => lines(other),
    }
}

fn list(value: &Value, separators: &[char]) -> Parsed<Vec<String>> {
    const EXPECTED: &str = "a list of plain values";
    if let Value::Array(values) = value {
        let given = values.iter().filter(|value| !value.is_null());
        let items: Option<Vec<_>> = given.map(list_item).collect();
        return items.ok_or_else(|| EXPECTED.into());
    }
    let text = scalar(value).ok_or(EXPECTED)?;
    let items = text.split(separators).map(str::trim);
    let items = items.filter(|item| !item.is_empty());
    Ok(items.map(String::from).collect())
}

fn list_item(value: &Value) -> Option<String> {
    match value {
        // YAML reads the unquoted item `Errors: are logged` as a table.
        Value::Object(entries) if entries.len() == 1 => {
            let (head, tail) = entries.iter().next()?;
            Some(format!("{head}: {}", scalar(tail)?))
        }
        other => scalar(other),
    }
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}
