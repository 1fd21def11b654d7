//! Readers, which turn a raw value from any source into a typed one.

use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::choices;
use crate::system::environment::expand_home;

/// The value, or the words that complete "Use ...".
pub type Parsed<T> = Result<T, String>;

/// For a setting that has no default.
pub fn optional<T>(read: impl Fn(&Value) -> Parsed<T>) -> impl Fn(&Value) -> Parsed<Option<T>> {
    move |value| read(value).map(Some)
}

pub fn text(value: &Value) -> Parsed<String> {
    scalar(value)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| "a single value that is not empty".into())
}

/// It goes into a prompt, so it has room for a name and no more.
pub fn language(value: &Value) -> Parsed<String> {
    const LONGEST: usize = 40;
    let breaks_line = |c: char| c.is_control() || (c.is_whitespace() && c != ' ');
    let is_name = |name: &String| {
        (1..=LONGEST).contains(&name.chars().count()) && !name.contains(breaks_line)
    };
    let name = value.as_str().map(|name| name.trim().to_owned());
    name.filter(is_name).ok_or_else(|| {
        format!(
            "the name of a language, such as German, on one line of at most {LONGEST} characters"
        )
    })
}

pub fn path(value: &Value) -> Parsed<PathBuf> {
    text(value).map(expand_home)
}

pub fn choice<T: ValueEnum>(value: &Value) -> Parsed<T> {
    choices::parse(&scalar(value).unwrap_or_default())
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
    let number = text.parse().ok();
    let duration = number
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .or_else(|| humantime::parse_duration(&text).ok());
    match duration {
        Some(duration) => Ok(duration.min(LONGEST)),
        None => Err("a number of seconds".into()),
    }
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
    const OURS: [&str; 6] = [
        "model",
        "system",
        "instructions",
        "messages",
        "input",
        "tools",
    ];
    let fields: Map<String, Value> = table("a table of fields, such as {temperature: 0}")(value)?;
    match OURS.iter().find(|name| fields.contains_key(**name)) {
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
    Ok(items
        .filter(|item| !item.is_empty())
        .map(String::from)
        .collect())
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
