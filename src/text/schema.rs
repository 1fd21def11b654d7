//! JSON schemas for a model's tools, in the small subset that every back end accepts.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

/// The keywords that are sent, in the order that they are sent in.
const KEYWORDS: [&str; 6] = [
    "type",
    "enum",
    "properties",
    "items",
    "required",
    "description",
];

/// The schema of `T`, with every subschema inline. An `Option` is a field that may be left out.
///
/// The model reads doc comments: a field's, or else that of the field's type, is its description.
/// An enum's variants must have none, or schemars writes a `oneOf`, which is not sent.
pub fn schema_of<T: JsonSchema>() -> Value {
    let mut settings = SchemaSettings::default();
    settings.inline_subschemas = true;
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // The tool has a description of its own.
    schema.remove("description");
    simplify(schema.as_value())
}

fn simplify(schema: &Value) -> Value {
    let mut simple = Map::new();
    for keyword in KEYWORDS {
        let Some(value) = schema.get(keyword) else {
            continue;
        };
        let value = match (keyword, value) {
            ("type", Value::Array(types)) => {
                let not_null = types.iter().find(|name| *name != "null");
                not_null.cloned().unwrap_or_default()
            }
            ("enum", Value::Array(choices)) => {
                let not_null = choices.iter().filter(|choice| !choice.is_null());
                not_null.cloned().collect()
            }
            ("properties", Value::Object(fields)) => fields
                .iter()
                .map(|(name, field)| (name, simplify(field)))
                .collect(),
            ("items", item) => simplify(item),
            _ => value.clone(),
        };
        simple.insert(keyword.to_owned(), value);
    }
    Value::Object(simple)
}

#[cfg(test)]
#[expect(dead_code, reason = "only the types' schemas are used")]
mod tests {
    use serde_json::json;

    use super::*;

    /// Not sent.
    #[derive(JsonSchema)]
    struct Outer {
        /// The places
        places: Vec<Place>,
        format: Option<String>,
    }

    #[derive(JsonSchema)]
    struct Place {
        line: u32,
        /// Which side
        side: Option<Side>,
    }

    #[derive(JsonSchema)]
    #[schemars(rename_all = "lowercase")]
    enum Side {
        New,
        Old,
    }

    #[test]
    fn a_schema_has_only_the_common_keywords_in_a_fixed_order() {
        let side = json!({"type": "string", "enum": ["new", "old"], "description": "Which side"});
        let place = json!({
            "type": "object",
            "properties": {"line": {"type": "integer"}, "side": side},
            "required": ["line"],
        });
        let expected = json!({
            "type": "object",
            "properties": {
                "places": {"type": "array", "items": place, "description": "The places"},
                "format": {"type": "string"},
            },
            "required": ["places"],
        });
        assert_eq!(schema_of::<Outer>().to_string(), expected.to_string());
    }
}
