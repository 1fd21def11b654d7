//! The base's `.gitattributes`, as far as they say whether and how a file is read.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::text;
use encoding_rs::Encoding;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::skip::Skip;
use super::snapshot::Snapshot;
use crate::error::Result;

const LARGEST_FILE: usize = 4 << 20;

/// The attributes file of each folder, if it has one.
#[derive(Default)]
pub struct Attributes(HashMap<String, Option<Marks>>);

/// The paths that one attributes file marks.
struct Marks {
    generated: Gitignore,
    no_diff: Gitignore,
    encodings: Vec<(&'static Encoding, Gitignore)>,
}

/// The folders that hold `path`, deepest first, each with its trailing slash.
fn folders(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/')
        .map(|(at, _)| &path[..=at])
        .chain([""])
}

impl Attributes {
    pub fn load<'p>(base: &Snapshot, paths: impl Iterator<Item = &'p str>) -> Result<Self> {
        let mut by_folder = HashMap::new();
        for folder in paths.flat_map(folders) {
            if !by_folder.contains_key(folder) {
                let text = base.settings_text(&format!("{folder}.gitattributes"), LARGEST_FILE)?;
                let marks = text.map(|text| Marks {
                    generated: matcher(&text, sets_generated),
                    no_diff: matcher(&text, sets_no_diff),
                    encodings: encodings(&text),
                });
                by_folder.insert(folder.to_owned(), marks);
            }
        }
        Ok(Self(by_folder))
    }

    pub fn skip(&self, path: &str) -> Option<Skip> {
        if self.is_marked(path, |marks| &marks.generated) {
            Some(Skip::MarkedGenerated)
        } else if self.is_marked(path, |marks| &marks.no_diff) {
            Some(Skip::MarkedNoDiff)
        } else {
            None
        }
    }

    /// A file's text, in the encoding that the attributes name. `None` for binary content.
    pub fn decode<'b>(&self, path: &str, bytes: &'b [u8]) -> Option<Cow<'b, str>> {
        for folder in folders(path) {
            let encodings = self
                .0
                .get(folder)
                .into_iter()
                .flatten()
                .flat_map(|it| &it.encodings);
            for (encoding, paths) in encodings {
                if paths.matched(&path[folder.len()..], false).is_ignore()
                    && !text::is_binary(bytes)
                {
                    return Some(encoding.decode(bytes).0);
                }
            }
        }
        text::decode(bytes)
    }

    /// The deepest file that mentions `path` decides.
    fn is_marked(&self, path: &str, attribute: fn(&Marks) -> &Gitignore) -> bool {
        for folder in folders(path) {
            let Some(Some(marks)) = self.0.get(folder) else {
                continue;
            };
            let verdict = attribute(marks).matched(&path[folder.len()..], false);
            if !verdict.is_none() {
                return verdict.is_ignore();
            }
        }
        false
    }
}

/// Each encoding that the file names, with its paths. One that would hide ASCII code is left out.
fn encodings(text: &str) -> Vec<(&'static Encoding, Gitignore)> {
    let mut found = Vec::new();
    for label in text
        .split_whitespace()
        .filter_map(|it| it.strip_prefix("encoding="))
    {
        if let Some(encoding) =
            Encoding::for_label(label.as_bytes()).filter(|it| it.is_ascii_compatible())
        {
            let sets = |attribute: &str| Some(attribute.strip_prefix("encoding=")? == label);
            found.push((encoding, matcher(text, sets)));
        }
    }
    found
}

fn sets_generated(attribute: &str) -> Option<bool> {
    match attribute {
        "linguist-generated" | "linguist-generated=true" | "gitlab-generated" => Some(true),
        _ if attribute.contains("linguist-generated") => Some(false),
        _ => None,
    }
}

fn sets_no_diff(attribute: &str) -> Option<bool> {
    match attribute {
        "-diff" | "binary" => Some(true),
        "diff" | "!diff" => Some(false),
        _ if attribute.starts_with("diff=") => Some(false),
        _ => None,
    }
}

/// Attribute patterns match like ignore patterns, and the last line wins in both.
fn matcher(text: &str, sets: impl Fn(&str) -> Option<bool>) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for line in text
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with(['#', '!']))
    {
        let quoted = line.strip_prefix('"').and_then(|rest| rest.split_once('"'));
        let Some((pattern, attributes)) = quoted.or_else(|| line.split_once([' ', '\t'])) else {
            continue;
        };
        if let Some(set) = attributes.split_whitespace().filter_map(&sets).next_back() {
            let negation = if set { "" } else { "!" };
            // Git passes over a pattern that it cannot read, and the file is then reviewed.
            _ = builder.add_line(None, &format!("{negation}{pattern}"));
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
