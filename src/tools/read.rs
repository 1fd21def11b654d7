//! `Read`: lines of a file, or the definitions of a name, with line numbers.

use std::ops::Range;
use std::sync::Arc;

use regex::regex;
use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output};
use super::grep::Matcher;
use super::outline::Outline;
use crate::domain::{Side, extend_distinct};
use crate::git::Mode;
use crate::text::digest::{self, Digest};
use crate::text::{self, loose, quote_path};

const DEFAULT_LIMIT: usize = 1000;
const LONGEST_LINE: usize = 2000;
const MOST_DEFINITIONS: usize = 20;
const MOST_SUGGESTIONS: usize = 40;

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

/// A file's path, its text, and the lines of one definition in it.
type Definition = (String, Arc<str>, Range<usize>);

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    let file = loose::text(arguments, &["file_path", "path", "file", "filename"]);
    let Some(symbol) = loose::text(arguments, &["symbol"]) else {
        let file = file.ok_or("Read needs `file_path` or `symbol`.")?;
        return read_lines(call, &file, arguments);
    };

    // Recorded as a search, so that a line added to a definition voids the review.
    let mut unnumbered = Digest::default();
    let found = find_definitions(call, &symbol, file.as_deref());
    let output = found.map(|found| show_definitions(&found, call.cap, &mut unnumbered));
    call.reads.push(digest::of(&output));
    call.searches.push(unnumbered.finish());
    output
}

fn read_lines(call: &mut Call, written: &str, arguments: &Value) -> Output {
    let positive = |names: &[&str]| loose::number(arguments, names).filter(|number| *number > 0);
    let first = positive(&["offset", "start_line"]).map_or(1, |it| it as usize);
    let limit = positive(&["limit"]).map_or(DEFAULT_LIMIT, |it| it as usize);
    // Not offered to models. We set it for the code around a quote of removed lines.
    let side = match arguments["side"].as_str() {
        Some("old") => Side::Old,
        _ => Side::New,
    };

    let (path, content) = call.open(written, side)?;
    let name = quote_path(&path);
    let total = content.lines().count();
    if call.workspace.resolve(&path, side)?.1.mode == Mode::Symlink {
        return Ok(format!("{name} is a symlink to {}", quote_path(&content)));
    }
    if first > total {
        return Ok(format!("[{name} has {}]", text::count(total, "line")));
    }

    let mut output = String::new();
    if path != written {
        output += &format!("[{name}]\n");
    }
    let mut shown = String::new();
    let mut next = first;
    for line in content.lines().skip(first - 1).take(limit) {
        let short = text::shorten(line, LONGEST_LINE);
        if next > first && output.len() + short.len() > call.cap {
            break;
        }
        output += &format!("{next}\t{short}\n");
        shown.extend([line, "\n"]);
        next += 1;
    }
    call.showed(&shown);
    if next <= total {
        output += &format!("[{total} lines in all. Read on with offset={next}.]");
    }
    Ok(output)
}

/// Reads `name`, `Class.name`, `Type::name`, `Class#name`, `(*Type).name` and `def name()`.
fn parse_symbol(written: &str) -> Option<(&str, Option<&str>)> {
    let last_word = written.split_whitespace().last()?;
    let mut parts: Vec<_> = regex!(r"[\w$?!]+").find_iter(last_word).collect();
    Some((parts.pop()?.as_str(), parts.pop().map(|it| it.as_str())))
}

/// In `file`, or else in all files. Finding none is an error.
fn find_definitions(
    call: &Call,
    symbol: &str,
    file: Option<&str>,
) -> Result<Vec<Definition>, String> {
    let (name, owner) =
        parse_symbol(symbol).ok_or("`symbol` must be a name, such as Class.method.")?;
    let find_in = |path: &str, content: &Arc<str>| -> Vec<Definition> {
        let outline = Outline::of(path, content);
        let mut found = outline.definitions(name, owner);
        // In `cart.total`, the owner may be the file or its folder.
        if found.is_empty() && path.split(['/', '.']).any(|part| Some(part) == owner) {
            found = outline.definitions(name, None);
        }
        let definition = |lines| (path.to_owned(), content.clone(), lines);
        found.into_iter().map(definition).collect()
    };
    let not_found = format!("No definition of {} was found", text::shorten(symbol, 80));

    if let Some(file) = file {
        let (path, content) = call.workspace.open_shared(file, Side::New)?;
        let found = find_in(&path, &content);
        if found.is_empty() {
            let problem = format!("{not_found} in {}", advice_for(&path, &content));
            return Err(text::shorten(&problem, call.cap).into_owned());
        }
        return Ok(found);
    }

    let matcher = Matcher::new(&regex::escape(name), false, call.deadline)?;
    let files = Vec::from_iter(call.workspace.files(Side::New)?);
    let mut found = Vec::new();
    for file in matcher.candidates(call, &files)?.0 {
        call.deadline.check()?;
        let content = call.workspace.searchable_text(file, "").unwrap_or_default();
        found.extend(find_in(&file.0, &content));
        if found.len() > MOST_DEFINITIONS {
            break;
        }
    }
    if found.is_empty() {
        return Err(format!("{not_found}. Try Grep."));
    }
    Ok(found)
}

/// Names a file that lacks a definition, and says what to try instead.
fn advice_for(path: &str, content: &str) -> String {
    let outline = Outline::of(path, content);
    let mut names = Vec::new();
    extend_distinct(&mut names, outline.names().take(MOST_SUGGESTIONS));

    let path = quote_path(path);
    let mut advice = format!("{path}. Leave out file_path to look in all files, or try Grep.");
    if !names.is_empty() {
        advice += &format!(" It defines, among others: {}", names.join(", "));
    }
    advice
}

/// A definition that no longer fits is only named, with its place.
fn show_definitions(found: &[Definition], cap: usize, unnumbered: &mut Digest) -> String {
    let mut output = String::new();
    for (path, content, lines) in found.iter().take(MOST_DEFINITIONS) {
        let (first, last) = (lines.start + 1, lines.end);
        output += &format!("[{}, lines {first} to {last}]\n", quote_path(path));
        unnumbered.add(path);
        for (line, number) in content.lines().skip(lines.start).zip(first..=last) {
            let line = text::shorten(line, LONGEST_LINE);
            if output.len() + line.len() > cap {
                output += &format!("[cut: read on with offset={number} and no symbol.]\n");
                break;
            }
            output += &format!("{number}\t{line}\n");
            unnumbered.add(&*line);
        }
    }
    if found.len() > MOST_DEFINITIONS {
        output += "[cut: there are more definitions. Give file_path, or Class.method.]\n";
    }
    output
}
