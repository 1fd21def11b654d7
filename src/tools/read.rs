//! `Read`: a file of the reviewed commit, with line numbers.

use std::fmt::Write;

use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output};
use super::symbol;
use crate::domain::Side;
use crate::git::Mode;
use crate::text;
use crate::text::loose;

const DEFAULT_LIMIT: u32 = 1000;
const LONGEST_LINE: usize = 2000;

pub const DESCRIPTION: &str = "Read a file as it is after the change, or one definition by name.";

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    /// From the repository root
    file_path: Option<String>,
    /// A function, type or Class.method; file_path may then be left out
    symbol: Option<String>,
    /// First line
    offset: Option<usize>,
    /// Number of lines
    limit: Option<usize>,
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    let written = loose::text(arguments, &["file_path", "path", "file", "filename"]);
    if let Some(name) = loose::text(arguments, &["symbol"]) {
        return symbol::read(call, &name, written.as_deref());
    }
    let written = written.ok_or("Read needs `file_path` or `symbol`.")?;
    // Not offered to models. We set it for the code around a quote of removed lines.
    let side = match arguments["side"].as_str() {
        Some("old") => Side::Old,
        _ => Side::New,
    };
    let (path, content) = call.open(&written, side)?;
    let (_, entry) = call.workspace.resolve(&path, side)?;
    if entry.mode == Mode::Symlink {
        return Ok(format!(
            "{} is a symlink to {}",
            text::quote_path(&path),
            text::quote_path(&content)
        ));
    }
    let first = loose::number(arguments, &["offset", "start_line"])
        .unwrap_or(1)
        .max(1) as usize;
    let limit = loose::number(arguments, &["limit"])
        .filter(|limit| *limit > 0)
        .unwrap_or(DEFAULT_LIMIT) as usize;
    let total = content.lines().count();
    if first > total {
        return Ok(format!(
            "[{} has {}]",
            text::quote_path(&path),
            text::count(total, "line")
        ));
    }
    let mut output = if path == written {
        String::new()
    } else {
        format!("[{}]\n", text::quote_path(&path))
    };
    let mut next = first;
    for line in content.lines().skip(first - 1).take(limit) {
        let line = text::shorten(line, LONGEST_LINE);
        if next > first && output.len() + line.len() > call.cap {
            break;
        }
        _ = writeln!(output, "{next}\t{line}");
        next += 1;
    }
    let shown: Vec<_> = content.lines().take(next - 1).skip(first - 1).collect();
    call.showed(&shown);
    if next <= total {
        _ = write!(
            output,
            "[{total} lines in all. Read on with offset={next}.]"
        );
    }
    Ok(output)
}
