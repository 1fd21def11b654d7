//! `Read` with `symbol`: the definitions of one name.

use std::fmt::Write;
use std::ops::Range;
use std::sync::Arc;

use super::blocks::Outline;
use super::call::{Call, Output};
use super::grep::Search;
use crate::domain::{Side, extend_distinct};
use crate::text::digest::{self, Digest};
use crate::text::{self, quote_path};

const MOST_DEFINITIONS: usize = 20;
const MOST_SUGGESTIONS: usize = 40;
const LONGEST_LINE: usize = 2000;

struct Symbol<'a> {
    name: &'a str,
    owner: Option<&'a str>,
}

struct Definition {
    path: String,
    content: Arc<str>,
    lines: Range<usize>,
}

impl<'a> Symbol<'a> {
    /// Reads `name`, `Class.name`, `Type::name`, `Class#name`, `(*Type).name` and `def name()`.
    fn parse(written: &'a str) -> Option<Self> {
        let last_word = written.split_whitespace().last()?;
        let is_of_name = |c: char| c.is_alphanumeric() || "_$?!".contains(c);
        let mut parts = last_word
            .rsplit(|c| !is_of_name(c))
            .filter(|it| !it.is_empty());
        Some(Self {
            name: parts.next()?,
            owner: parts.next(),
        })
    }

    fn find_in(&self, path: &str, content: &Arc<str>) -> Vec<Definition> {
        let outline = Outline::of(path, content);
        let mut found = outline.definitions(self.name, self.owner);
        // In `cart.total`, the owner may be the file or its folder.
        if found.is_empty() && path.split(['/', '.']).any(|part| Some(part) == self.owner) {
            found = outline.definitions(self.name, None);
        }
        let definition = |lines| Definition {
            path: path.to_owned(),
            content: Arc::clone(content),
            lines,
        };
        found.into_iter().map(definition).collect()
    }

    fn find_anywhere(&self, call: &Call) -> Result<Vec<Definition>, String> {
        let search = Search {
            pattern: regex::escape(self.name),
            ..Search::default()
        };
        let files = call.workspace.files(Side::New)?;
        let mut found = Vec::new();
        for index in search.candidates(call, &search.matcher(call)?)?.matching {
            call.deadline.check()?;
            let content = call
                .workspace
                .text_at(Side::New, index)?
                .unwrap_or_default();
            found.extend(self.find_in(&files[index].0, &content));
            if found.len() > MOST_DEFINITIONS {
                break;
            }
        }
        Ok(found)
    }
}

/// The answer rests on the definitions as a search does: a line added to one undoes it.
pub fn read(call: &mut Call, written: &str, file: Option<&str>) -> Output {
    let mut unnumbered = Digest::default();
    let output = find(call, written, file).map(|found| show(&found, call.cap, &mut unnumbered));
    call.basis.push(digest::of(&output));
    call.searches.push(unnumbered.finish());
    output
}

fn find(call: &Call, written: &str, file: Option<&str>) -> Result<Vec<Definition>, String> {
    let symbol = Symbol::parse(written).ok_or("`symbol` must be a name, such as Class.method.")?;
    let written = text::shorten(written, 80);
    let Some(file) = file else {
        let found = symbol.find_anywhere(call)?;
        if found.is_empty() {
            return Err(format!("No definition of {written} was found. Try Grep."));
        }
        return Ok(found);
    };
    let (path, content) = call.workspace.open_shared(file, Side::New)?;
    let found = symbol.find_in(&path, &content);
    if !found.is_empty() {
        return Ok(found);
    }
    let mut problem = format!(
        "No definition of {written} was found in {}. Leave out file_path to look in all files, or try Grep.",
        quote_path(&path)
    );
    let mut names = Vec::new();
    extend_distinct(
        &mut names,
        Outline::of(&path, &content).names().take(MOST_SUGGESTIONS),
    );
    if !names.is_empty() {
        problem += &format!(" It defines, among others: {}", names.join(", "));
    }
    Err(text::shorten(&problem, call.cap).into_owned())
}

/// A definition that no longer fits is only named, with its place.
fn show(found: &[Definition], cap: usize, unnumbered: &mut Digest) -> String {
    let mut output = String::new();
    for Definition {
        path,
        content,
        lines,
    } in found.iter().take(MOST_DEFINITIONS)
    {
        let (first, last) = (lines.start + 1, lines.end);
        _ = writeln!(output, "[{}, lines {first} to {last}]", quote_path(path));
        unnumbered.add(path);
        for (line, number) in content.lines().skip(lines.start).zip(first..=last) {
            let line = text::shorten(line, LONGEST_LINE);
            if output.len() + line.len() > cap {
                _ = writeln!(output, "[cut: read on with offset={number} and no symbol.]");
                break;
            }
            _ = writeln!(output, "{number}\t{line}");
            unnumbered.add(&*line);
        }
    }
    if found.len() > MOST_DEFINITIONS {
        output += "[cut: there are more definitions. Give file_path, or Class.method.]\n";
    }
    output
}
