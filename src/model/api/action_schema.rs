//! The schema of a reply in action mode: `{"tool": NAME, "arguments": {...}}`.

use serde_json::{Value, json};

use super::protocol::Request;
use crate::domain::ToolSpec;

fn offered<'r>(request: &Request<'r>) -> &'r [ToolSpec] {
    let tools = &request.setup.tools;
    if request.must_submit {
        &tools[tools.len().saturating_sub(1)..]
    } else {
        tools
    }
}

fn call(tool: Value, arguments: Value) -> Value {
    json!({
        "type": "object",
        "properties": {"tool": tool, "arguments": arguments},
        "required": ["tool", "arguments"],
        "additionalProperties": false,
    })
}

/// For servers that turn a schema into a grammar: each name is tied to its own arguments.
pub fn tied(request: &Request) -> Value {
    let one = |tool: &ToolSpec| {
        let name = json!({"type": "string", "enum": [tool.name]});
        let arguments = bounded(closed(&tool.schema, false));
        call(name, arguments)
    };
    json!({"anyOf": offered(request).iter().map(one).collect::<Vec<_>>()})
}

/// Small models repeat themselves until the output cap. Findings stay unbounded, so that none is dropped.
fn bounded(mut schema: Value) -> Value {
    let Some(Value::Object(properties)) = schema.get_mut("properties") else {
        return schema;
    };
    for (name, property) in properties {
        if let Some(items) = property.get_mut("items") {
            *items = bounded(items.take());
        }
        if ["checked", "evidence"].contains(&name.as_str()) {
            property["maxItems"] = 4.into();
        }
    }
    schema
}

/// For the hosted APIs, whose root must be one object. OpenAI also wants every property required.
pub fn rooted(request: &Request, all_required: bool) -> Value {
    let names: Vec<_> = offered(request).iter().map(|tool| tool.name).collect();
    let arguments: Vec<_> = offered(request)
        .iter()
        .map(|tool| closed(&tool.schema, all_required))
        .collect();
    call(
        json!({"type": "string", "enum": names}),
        json!({"anyOf": arguments}),
    )
}

fn is_required(schema: &Value, name: &str) -> bool {
    let required = schema["required"].as_array();
    required.is_some_and(|names| names.contains(&name.into()))
}

/// Forbids unknown properties at every depth. With `all_required`, optional ones become nullable.
fn closed(schema: &Value, all_required: bool) -> Value {
    let Some(mut fields) = schema.as_object().cloned() else {
        return schema.clone();
    };
    if let Some(items) = fields.get_mut("items") {
        *items = closed(items, all_required);
    }
    if let Some(Value::Object(properties)) = fields.get_mut("properties") {
        for (name, property) in properties.iter_mut() {
            *property = closed(property, all_required);
            if all_required && !is_required(schema, name) {
                *property = json!({"anyOf": [property.take(), {"type": "null"}]});
            }
        }
        if all_required {
            let names = properties.keys().cloned().collect();
            fields.insert("required".into(), names);
        }
        fields.insert("additionalProperties".into(), false.into());
    }
    fields.into()
}
