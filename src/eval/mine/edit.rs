//! What one commit did to source code, leaving aside comments, layout and other kinds of file.

use std::collections::HashSet;

use super::{paths, tokens};
use crate::config::Settings;
use crate::eval::case::Label;
use crate::git::{ChangeRules, ChangeSet, FileChange, Repo, Sign};
use crate::review::grounding::code_only;
use crate::text::digest::Digest;
use crate::text::file_name;

const LARGEST_CASE: usize = 500;

pub struct Reader<'a> {
    pub repo: &'a Repo,
    pub settings: &'a Settings,
}

pub struct CodeLine {
    pub sign: Sign,
    pub old: u32,
    pub new: u32,
    pub tokens: Vec<String>,
}

pub struct FileEdit {
    pub path: String,
    pub old_path: String,
    /// The whole new version.
    pub text: String,
    /// Only those that change code. Blank lines and comments are left out.
    pub hunks: Vec<Vec<CodeLine>>,
}

pub struct Edit {
    pub files: Vec<FileEdit>,
    /// The changed lines in source files.
    pub size: usize,
}

fn changed_lines<'a>(files: impl Iterator<Item = &'a FileChange>) -> usize {
    files.map(|file| file.added + file.removed).sum()
}

/// A hunk's code before it, without the added lines, or after it, without the removed ones.
fn code_without(hunk: &[CodeLine], sign: Sign) -> impl Iterator<Item = &String> {
    hunk.iter()
        .filter(move |line| line.sign != sign)
        .flat_map(|line| &line.tokens)
}

impl Reader<'_> {
    /// `None` unless it changes some code, and at most [`LARGEST_CASE`] lines in all.
    pub fn small_edit(&self, commit: &str) -> Option<Edit> {
        let range = self.repo.commit_range(commit).ok()?;
        let is_root = range.base.is_none();
        if is_root {
            return None;
        }
        let rules = ChangeRules {
            ignore: &self.settings.ignore,
            max_diff_bytes: LARGEST_CASE * 1000,
        };
        let change = ChangeSet::build(self.repo, &range, &rules).ok()?;
        if changed_lines(change.reviewable()) > LARGEST_CASE {
            return None;
        }
        let sources = || {
            change
                .reviewable()
                .filter(|file| paths::is_source(&file.path))
        };
        let files: Vec<_> = sources()
            .map(|file| self.file_edit(commit, file))
            .filter(|file| !file.hunks.is_empty())
            .collect();
        if files.is_empty() {
            return None;
        }
        Some(Edit {
            files,
            size: changed_lines(sources()),
        })
    }

    fn file_edit(&self, commit: &str, file: &FileChange) -> FileEdit {
        // Whole files, because a hunk does not show that it starts inside a comment.
        let old_text = self.repo.text_at(&format!("{commit}^"), file.source_path());
        let text = self.repo.text_at(commit, &file.path);
        let old_code = code_only(&file.path, &old_text);
        let new_code = code_only(&file.path, &text);
        let old_lines: Vec<_> = old_code.lines().collect();
        let new_lines: Vec<_> = new_code.lines().collect();
        let mut hunks = Vec::new();
        for hunk in &file.hunks {
            let mut lines = Vec::new();
            for line in &hunk.lines {
                let (side, number) = match line.sign {
                    Sign::Added => (&new_lines, line.new),
                    _ => (&old_lines, line.old),
                };
                let code = side.get((number as usize).saturating_sub(1));
                let tokens = tokens::of(code.unwrap_or(&""));
                if !tokens.is_empty() {
                    lines.push(CodeLine {
                        sign: line.sign,
                        old: line.old,
                        new: line.new,
                        tokens,
                    });
                }
            }
            if code_without(&lines, Sign::Added).ne(code_without(&lines, Sign::Removed)) {
                hunks.push(lines);
            }
        }
        FileEdit {
            path: file.path.clone(),
            old_path: file.source_path().to_owned(),
            text,
            hunks,
        }
    }
}

impl FileEdit {
    pub fn lines(&self, sign: Sign) -> impl Iterator<Item = &CodeLine> {
        self.hunks
            .iter()
            .flatten()
            .filter(move |line| line.sign == sign)
    }
}

impl Edit {
    /// Equal for a commit and its back-port, even if the file has moved between them.
    pub fn patch_id(&self) -> String {
        let mut digest = Digest::default();
        for file in &self.files {
            digest.add(file_name(&file.path));
            for sign in [Sign::Removed, Sign::Added] {
                let lines: Vec<_> = file.lines(sign).map(|line| line.tokens.join(" ")).collect();
                digest.add(lines.join("\n"));
            }
        }
        digest.finish()
    }

    /// The added lines that were not just moved or reformatted.
    pub fn written_lines(&self) -> Vec<Label> {
        let removed: Vec<_> = self
            .files
            .iter()
            .flat_map(|file| file.lines(Sign::Removed))
            .map(|line| line.tokens.clone())
            .collect();
        let old_runs: HashSet<_> = tokens::runs(&removed).map(|(_, run)| run).collect();
        let mut written = Vec::new();
        for file in &self.files {
            let added: Vec<_> = file
                .lines(Sign::Added)
                .map(|line| line.tokens.clone())
                .collect();
            let carried: HashSet<_> = tokens::runs(&added)
                .filter(|(_, run)| old_runs.contains(run))
                .flat_map(|(positions, _)| positions)
                .collect();
            for (position, line) in file.lines(Sign::Added).enumerate() {
                if !carried.contains(&position) {
                    written.push(Label {
                        file: file.path.clone(),
                        line: line.new,
                    });
                }
            }
        }
        written
    }
}
