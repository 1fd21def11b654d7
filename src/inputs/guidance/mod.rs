//! The team's own rules for a review, as the base has them: found for the changed paths, and cut
//! down to what a prompt has room for.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};
use serde::Serialize;

use crate::config::Settings;
use crate::error::{Error, Result};
use crate::git::{ChangeSet, FileChange, Range, Repo, Snapshot, is_dismissals_file, normalize};
use crate::secrets;
use crate::text::{self, digest, file_name, is_among};

/// This file is used whole. Of the others, only the sections on review are.
const REVIEW_FILE: &str = "REVIEW.md";
const USUAL_NAMES: [&str; 3] = [REVIEW_FILE, "AGENTS.md", "CLAUDE.md"];
const REVIEW_WORDS: &str = "review reviews reviewing reviewer reviewers codereview";
/// What else the title of a file on review may hold.
const TITLE_WORDS: &str = "a agent agents ai and changes checklist code for guidance guide \
    guidelines how instructions notes policy pr prs pull request requests rules standards to";
const MOST_BYTES: usize = 32 << 10;
const MOST_READABLE: usize = 20;
/// For the words and tags around one excerpt, besides its path and folder.
const FRAME_BYTES: usize = 60;

/// What is sent of one file.
#[derive(Clone, Serialize)]
pub struct Excerpt {
    pub path: String,
    /// It applies below this folder; empty for the root.
    pub folder: String,
    pub bytes: usize,
    pub cut_bytes: usize,
    /// Masked.
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Guidance {
    /// Root first, then by depth.
    pub excerpts: Vec<Excerpt>,
    /// Files that say more than their rules, and that the branch has just as the base does.
    pub readable: Vec<String>,
    warnings: Vec<String>,
}

impl Guidance {
    /// The rules that apply to one file. A file that moves is held to those of both places.
    pub fn rules_for(&self, file: &FileChange) -> Vec<&str> {
        let paths = [Path::new(&file.path), Path::new(file.source_path())];
        let applies = |it: &&Excerpt| paths.iter().any(|path| path.starts_with(&it.folder));
        let excerpts = self.excerpts.iter().filter(applies);
        excerpts.map(|it| it.text.as_str()).collect()
    }

    /// Identifies the rules. Empty when there are none.
    pub fn digest(&self) -> String {
        if self.excerpts.is_empty() {
            return String::new();
        }
        digest::of(self.excerpts.iter().flat_map(|it| [&it.folder, &it.text]))
    }

    /// Cuts the rules down to `room` bytes, and adds all that was left out to `warnings`.
    pub fn fit(mut self, room: usize, warnings: &mut Vec<String>) -> Self {
        let cap = room.min(MOST_BYTES);
        let mut left = cap;
        let mut losses = Vec::new();
        for excerpt in &mut self.excerpts {
            let frame = FRAME_BYTES + excerpt.path.len() + excerpt.folder.len();
            excerpt.bytes = start_of(&excerpt.text, left.saturating_sub(frame)).len();
            excerpt.cut_bytes = excerpt.text.len() - excerpt.bytes;
            excerpt.text.truncate(excerpt.bytes);
            if excerpt.bytes == 0 {
                losses.push(format!("all of {}", excerpt.path));
            } else if excerpt.cut_bytes > 0 {
                let size = text::size(excerpt.cut_bytes);
                losses.push(format!("the last {size} of {}", excerpt.path));
                // The few bytes that are left would give the next file a scrap of a line.
                left = 0;
            } else {
                left -= frame + excerpt.bytes;
            }
        }

        warnings.append(&mut self.warnings);
        if !losses.is_empty() {
            let (cap, losses) = (text::size(cap), losses.join(", "));
            warnings.push(format!(
                "the guidance is over {cap}, so this is left out: {losses}"
            ));
        }
        self.readable.truncate(MOST_READABLE);
        self
    }

    fn add(&mut self, path: &str, folder: &str, text: &str) {
        let text = secrets::mask(text.trim()).into_owned();
        let is_repeat = |other: &Excerpt| other.folder == folder && other.text == text;
        if !text.is_empty() && !self.excerpts.iter().any(is_repeat) {
            self.excerpts.push(Excerpt {
                path: path.to_owned(),
                folder: folder.to_owned(),
                bytes: text.len(),
                cut_bytes: 0,
                text,
            });
        }
    }

    fn warn_unused(&mut self, path: &str, error: Error) {
        let warning = format!("the guidance in {path} is not used: {}", error.message);
        self.warnings.push(warning);
    }
}

/// Ends at the end of a line, unless the first line is too long.
fn start_of(text: &str, most_bytes: usize) -> &str {
    if text.len() <= most_bytes {
        return text;
    }
    let start = &text[..text.floor_char_boundary(most_bytes)];
    start.rsplit_once('\n').map_or(start, |(lines, _)| lines)
}

/// Where guidance comes from: the base's files, and the setting that picks among them.
pub struct Shelf<'a> {
    base: Snapshot<'a>,
    head: Snapshot<'a>,
    settings: &'a Settings,
}

impl<'a> Shelf<'a> {
    pub fn new(repo: &'a Repo, range: &Range, settings: &'a Settings) -> Result<Self> {
        Ok(Self {
            base: Snapshot::of_commit(repo, range.rules)?,
            head: range.new_side(repo),
            settings,
        })
    }

    pub fn for_change(&self, change: &ChangeSet) -> Result<Guidance> {
        let mut found = Guidance::default();
        let named = &self.settings.guidance;
        for name in named.iter().flatten() {
            let path = normalize(&name.replace('\\', "/")).unwrap_or_default();
            match self.read(&path, "the base has no such file") {
                Ok((_, text)) => found.add(&path, "", &text),
                Err(error) => found.warn_unused(name, error),
            }
        }
        if named.is_none() {
            for (_, folder) in folders_above(change) {
                self.add_usual_files(folder, &mut found)?;
            }
        }

        for path in change.files.iter().map(|file| &file.path) {
            let is_in_use = found.excerpts.iter().any(|it| it.path == *path);
            if is_in_use || (named.is_none() && is_named(path, REVIEW_FILE)) {
                found.warnings.push(format!(
                    "this change edits {path}, but the base's guidance is used; it applies once merged"
                ));
            }
        }
        Ok(found)
    }

    fn add_usual_files(&self, folder: &str, found: &mut Guidance) -> Result<()> {
        let present = self.base.paths_in(folder)?;
        let spellings = |name| present.iter().filter(move |path| is_named(path, name));
        let mut seen = Vec::new();
        for path in USUAL_NAMES.into_iter().flat_map(spellings) {
            match self.read(path, "it leads to no file of the base") {
                Err(error) => found.warn_unused(path, error),
                Ok((_, text)) if seen.contains(&text) => {}
                Ok((_, text)) if is_named(path, REVIEW_FILE) => {
                    found.add(path, folder, &text);
                    seen.push(text);
                }
                Ok((target, text)) => {
                    let sections = sections_on_review(&text);
                    found.add(path, folder, &sections);
                    // The tools show the branch's files, and a branch must not write its own rules.
                    let is_same = self.head.entry(&target)? == self.base.entry(&target)?;
                    if is_same && sections != text.trim() && !found.readable.contains(&target) {
                        found.readable.push(target);
                    }
                    seen.push(text);
                }
            }
        }
        Ok(())
    }

    /// The path that any links lead to, and the text there.
    fn read(&self, path: &str, if_missing: &str) -> Result<(String, String)> {
        let file = self.base.linked_text(path, self.settings.max_file_bytes)?;
        let (target, text) = file.ok_or_else(|| Error::new(if_missing))?;
        if secrets::is_secret_file(&target) || is_dismissals_file(&target) {
            return Err(Error::new(format!("{target} is never sent to a model")));
        }
        Ok((target, text))
    }
}

fn is_named(path: &str, name: &str) -> bool {
    file_name(path).eq_ignore_ascii_case(name)
}

/// Each folder above a file's old or new path, with its depth, which puts the root first.
fn folders_above(change: &ChangeSet) -> BTreeSet<(usize, &str)> {
    let mut folders = BTreeSet::from([(0, "")]);
    let files = change.reviewable();
    for path in files.flat_map(|it| it.old_path.iter().chain([&it.path])) {
        let above = path.match_indices('/').map(|(end, _)| &path[..end]);
        folders.extend((1..).zip(above));
    }
    folders
}

/// Each section whose heading names review, with its subsections. Empty if there is none.
fn sections_on_review(markdown: &str) -> String {
    let headings = headings(markdown);
    let mut sections = Vec::new();
    let mut taken_until = 0;
    for (index, (level, start, name)) in headings.iter().enumerate() {
        let next = headings[index + 1..].iter().find(|next| next.0 <= *level);
        let words = name.split(|c: char| !c.is_alphanumeric());
        let (on_review, others): (Vec<_>, Vec<_>) =
            words.partition(|it| is_among(it, REVIEW_WORDS));
        // A file's title is often a project's name, such as "Review Board", so it must say no more.
        let is_title = index == 0 && *level == HeadingLevel::H1 && next.is_none();
        let says_more = others
            .iter()
            .any(|it| !it.is_empty() && !is_among(it, TITLE_WORDS));
        if *start < taken_until || on_review.is_empty() || (is_title && says_more) {
            continue;
        }
        taken_until = next.map_or(markdown.len(), |next| next.1);
        sections.push(markdown[*start..taken_until].trim());
    }
    sections.join("\n\n")
}

/// The level, offset and lower-case text of each heading outside quotations and lists.
fn headings(markdown: &str) -> Vec<(HeadingLevel, usize, String)> {
    let parser = Parser::new_ext(markdown, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    let mut headings = Vec::new();
    let mut heading_end = 0;
    let mut block_end = 0;
    for (event, span) in parser.into_offset_iter() {
        match event {
            Event::Start(tag) if span.start >= block_end => {
                block_end = span.end;
                if let Tag::Heading { level, .. } = tag {
                    heading_end = span.end;
                    headings.push((level, span.start, String::new()));
                }
            }
            Event::Text(text) | Event::Code(text) if span.start < heading_end => {
                if let Some((.., name)) = headings.last_mut() {
                    name.extend([&text.to_lowercase(), " "]);
                }
            }
            _ => {}
        }
    }
    headings
}
