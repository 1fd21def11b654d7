//! Judges a request that `codex` made to its model. Whatever is not known to be harmless is a fault.

use serde_json::Value;

use super::config::SERVER;
use crate::model::conversation::Setup;
use crate::text;
use crate::text::loose::as_text;

/// They cannot be turned off. They reach only MCP servers, and ours has no resources.
pub const RESOURCE_READERS: [&str; 3] = [
    "list_mcp_resources",
    "list_mcp_resource_templates",
    "read_mcp_resource",
];

/// What a request shows to the model.
#[derive(Default)]
struct Contents {
    tools: Vec<String>,
    texts: Vec<String>,
}

/// Completes "`codex` ...", unless the request holds just `setup` and `prompt`.
pub fn fault(request: &Value, setup: &Setup, prompt: &str) -> Option<String> {
    let contents = Contents::of(request);
    let our_tools: Vec<_> = setup
        .tools
        .iter()
        .map(|tool| format!("mcp__{SERVER}__{}", tool.name))
        .collect();
    let our_texts = [setup.system.clone(), prompt.to_owned()];

    let mut foreign = contents.tools.clone();
    foreign.retain(|tool| !our_tools.contains(tool) && !RESOURCE_READERS.contains(&tool.as_str()));
    if !foreign.is_empty() {
        let foreign = foreign.join(", ");
        return Some(format!("has tools that we did not give it ({foreign})"));
    }
    if let Some(added) = contents.texts.iter().find(|it| !our_texts.contains(it)) {
        let start = text::shorten(added, 80);
        return Some(format!("adds instructions that are not ours ({start})"));
    }
    if let Some(missing) = our_tools.iter().find(|it| !contents.tools.contains(it)) {
        return Some(format!("did not load our tool {missing}"));
    }
    let is_whole = our_texts.iter().all(|it| contents.texts.contains(it));
    (!is_whole).then(|| "leaves out our instructions".to_owned())
}

impl Contents {
    fn of(request: &Value) -> Self {
        let mut contents = Self::default();
        contents.add_tools(&request["tools"], "");
        contents.add_text(&request["instructions"]);
        for item in items(&request["input"]) {
            match item["type"].as_str() {
                Some("additional_tools" | "configuration_update") => {
                    contents.add_tools(&item["tools"], "");
                }
                Some("message") => {
                    for part in items(&item["content"]) {
                        contents.add_text(part.get("text").unwrap_or(part));
                    }
                }
                _ => contents.add_text(item),
            }
        }
        contents
    }

    fn add_tools(&mut self, tools: &Value, prefix: &str) {
        for tool in items(tools) {
            let name = as_text(tool.get("name").or(tool.get("type")).unwrap_or(tool));
            if tool["type"] != "namespace" {
                self.tools.push(format!("{prefix}{name}"));
            } else if name == "functions" {
                self.add_tools(&tool["tools"], prefix);
            } else {
                self.add_tools(&tool["tools"], &format!("{prefix}{name}__"));
            }
        }
    }

    fn add_text(&mut self, text: &Value) {
        match text {
            Value::Null => {}
            Value::String(text) if text.trim().is_empty() => {}
            Value::String(text) => self.texts.push(text.trim().to_owned()),
            other => self.texts.push(other.to_string()),
        }
    }
}

/// Anything but a list counts as one item, so that no shape hides what it holds.
fn items(value: &Value) -> &[Value] {
    match value {
        Value::Null => &[],
        Value::Array(items) => items,
        other => std::slice::from_ref(other),
    }
}
