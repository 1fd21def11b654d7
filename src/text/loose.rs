//! Reads a model's JSON leniently: a wrong spelling or type is accepted if its meaning is clear.

use serde::de::{Deserialize, DeserializeOwned, Deserializer};
use serde_json::Value;

use crate::text::fold;

/// Reads `value` as a struct or a scalar. A value of another shape reads as the default.
pub fn typed<T: DeserializeOwned + Default>(value: &Value) -> T {
    // Serde would fill a struct's fields from a list, by position.
    if value.is_array() {
        return T::default();
    }
    T::deserialize(value).unwrap_or_default()
}

/// For `deserialize_with`: a null or mistyped field reads as absent, and spoils no other field.
pub fn or_default<'de, D, T>(field: D) -> Result<T, D::Error>
where
    D: Deserializer<'de>,
    T: DeserializeOwned + Default,
{
    Ok(typed(&Value::deserialize(field)?))
}

/// The first of `names` that is present and not null, in any case and with any separators.
pub fn field<'v>(object: &'v Value, names: &[&str]) -> Option<&'v Value> {
    let object = object.as_object()?;
    let exact = names.iter().filter_map(|name| object.get(*name));
    let is_named = |key: &str| names.iter().any(|name| is_spelling_of(key, name));
    let respelled = object.iter().filter(|(key, _)| is_named(key));
    let mut values = exact.chain(respelled.map(|(_, value)| value));
    values.find(|value| !value.is_null())
}

fn is_spelling_of(key: &str, name: &str) -> bool {
    // The case of a one-letter flag matters: `-A` is not `-a`.
    fold(name) == fold(key) && (name.len() > 2 || name[1..] == *key)
}

/// `None` when absent or blank. A list of strings reads as its lines.
pub fn text(object: &Value, names: &[&str]) -> Option<String> {
    let text = as_text(field(object, names)?);
    (!text.trim().is_empty()).then_some(text)
}

pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Null => String::new(),
        Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join("\n"),
        other => other.to_string(),
    }
}

/// The first whole number in it: `12`, `12.0`, `"L12"`, `"12-14"`, `[12, 14]`.
pub fn number(object: &Value, names: &[&str]) -> Option<u32> {
    text(object, names)?
        .split(|c: char| !c.is_ascii_digit())
        .find(|digits| !digits.is_empty())?
        .parse()
        .ok()
}

pub fn is_on(object: &Value, names: &[&str]) -> bool {
    text(object, names).is_some_and(|text| matches!(fold(&text).as_str(), "true" | "1" | "yes"))
}

/// A list; one item standing for a list of it; or either, encoded in a string.
pub fn list(object: &Value, names: &[&str]) -> Vec<Value> {
    match field(object, names).cloned().map(decoded) {
        Some(Value::Array(items)) => items.into_iter().map(decoded).collect(),
        Some(Value::String(text)) if text.trim().is_empty() => Vec::new(),
        Some(Value::Object(fields)) if fields.is_empty() => Vec::new(),
        other => Vec::from_iter(other),
    }
}

/// Undoes one needless layer of JSON encoding.
pub fn decoded(value: Value) -> Value {
    if let Some(text) = value.as_str()
        && let Ok(inner) = serde_json::from_str::<Value>(text)
        && (inner.is_object() || inner.is_array())
    {
        return inner;
    }
    value
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;
    use serde_json::json;

    use super::{or_default, typed};

    #[derive(Debug, Default, Deserialize, PartialEq)]
    #[serde(default)]
    struct Sample {
        #[serde(deserialize_with = "or_default")]
        count: u64,
        #[serde(deserialize_with = "or_default")]
        name: String,
    }

    #[test]
    fn an_odd_field_spoils_no_other() {
        for odd in [json!(null), json!(-1), json!(1.5), json!({})] {
            let sample: Sample = typed(&json!({"count": odd, "name": "a"}));
            assert_eq!((sample.count, sample.name.as_str()), (0, "a"));
            let sample: Sample = typed(&json!({"count": 3, "name": odd}));
            assert_eq!((sample.count, sample.name.as_str()), (3, ""));
        }
    }

    #[test]
    fn a_list_is_not_read_as_a_struct() {
        assert_eq!(typed::<Sample>(&json!([3, "a"])), Sample::default());
    }
}
