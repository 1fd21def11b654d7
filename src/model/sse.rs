//! Server-sent events, from a body that has been read to its end.

use serde_json::Value;

use super::failure::Failure;

/// The data of the last event of Chat Completions. Gateways add it to other answers too.
pub const END_MARKER: &str = "[DONE]";

pub fn is_stream(body: &str) -> bool {
    ["event:", "data:", "id:", "retry:", ":"]
        .iter()
        .any(|start| body.trim_start().starts_with(start))
}

pub fn without_end_marker(body: &str) -> &str {
    let before = body.trim_end().strip_suffix(END_MARKER);
    let before = before.and_then(|text| text.trim_end().strip_suffix("data:"));
    before.unwrap_or(body)
}

/// The data of each event.
pub fn events(body: &str) -> Vec<String> {
    let mut events = Vec::new();
    let mut data = Vec::new();
    // The added blank line ends a last event that has none.
    for line in body.lines().chain([""]) {
        if let Some(part) = line.strip_prefix("data:") {
            data.push(part.strip_prefix(' ').unwrap_or(part));
        } else if line.is_empty() && !data.is_empty() {
            events.push(data.join("\n"));
            data.clear();
        }
    }
    events
}

/// One event's data. An error, in any protocol's shape, is a failure.
pub fn read(data: &str) -> Result<Value, Failure> {
    if data.trim().is_empty() {
        return Ok(Value::Null);
    }
    let event: Value = serde_json::from_str(data).map_err(|_| Failure::cut_short())?;
    if !event["error"].is_null() || event["type"] == "error" || event["object"] == "error" {
        return Err(Failure::embedded(&event));
    }
    Ok(event)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn framing_never_changes_the_data(
            sent in prop::collection::vec("[!-~][ -~]{0,20}(\n[!-~]{1,5})?", 0..5), end in "\r?\n", gap in " ?",
        ) {
            let frame = |data: &String| {
                let lines: String = data.lines().map(|line| format!("data:{gap}{line}{end}")).collect();
                format!(": ping{end}event: x{end}{lines}{end}")
            };
            prop_assert_eq!(super::events(&sent.iter().map(frame).collect::<String>()), sent);
        }
    }
}
