//! `Glob`: paths by pattern.

use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output, capped};
use super::path_filter::PathFilter;
use crate::text::loose;

pub const DESCRIPTION: &str = "List files that match a pattern such as **/*.py.";

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    pattern: String,
    /// Folder
    path: Option<String>,
}

pub fn run(call: &Call, arguments: &Value) -> Output {
    let pattern = loose::text(arguments, &["pattern", "glob"]).ok_or("Glob needs `pattern`.")?;
    let folders = Vec::from_iter(loose::text(arguments, &["path"]));
    let listing = PathFilter::new(call.workspace, &folders, &[pattern])?.list(call)?;
    if listing.is_empty() {
        return Ok("No files match.".into());
    }
    Ok(capped(listing, call.cap, |_| {
        "Narrow the pattern or the path.".into()
    }))
}
