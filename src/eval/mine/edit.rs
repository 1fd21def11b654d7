//! What one commit did to source code, leaving aside comments, layout and other kinds of file.

use std::collections::HashSet;
use std::ops::Range;

use crate::config::Settings;
use crate::eval::cases::Label;
use crate::git::{ChangeRules, ChangeSet, FileChange, Repo, Sign};
use crate::review::grounding::{code_only, is_document};
use crate::text::digest::Digest;
use crate::text::{file_name, is_among};

const LARGEST_CASE: usize = 500;
/// What formatters add and take away.
const LAYOUT: &[char] = &[',', ';', '(', ')', '\\'];
/// The most lines that a formatter is taken to have split one into, or joined into one.
const LONGEST_WRAP: usize = 12;

/// Folders for something other than the program.
const FOLDERS: &str = "ci doc docs documentation example examples testdata testsuite \
    fixtures e2e benches benchmarks requirements vendor third_party node_modules cmake debian";
const TEST_WORDS: &str = "test tests spec conftest unittest unittests";
/// Settings, manifests, build scripts and translations.
const ENDINGS: &str = "yml yaml toml json xml ini cfg conf properties lock mod in ac am m4 \
    mk cmake build options wrap gradle kts sbt bazel bzl nix gemspec podspec cabal csproj \
    vcxproj sln props po pot";
const BUILD_SCRIPTS: &str = "setup.py noxfile.py build.rs build.zig build.sh mix.exs \
    package.swift gulpfile.js gruntfile.js";
/// Whatever follows them, as in `Dockerfile.dev`.
const BUILD_STEMS: &str = "makefile dockerfile justfile configure wscript wscript_build \
    gradlew";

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
    /// `None` unless it has a parent, and changes some code and at most [`LARGEST_CASE`] lines.
    pub fn small_edit(&self, commit: &str) -> Option<Edit> {
        let range = self.repo.commit_range(commit).ok();
        let range = range.filter(|it| it.base.is_some())?;
        let rules = ChangeRules {
            ignore: &self.settings.ignore,
            max_diff_bytes: LARGEST_CASE * 1000,
        };
        let change = ChangeSet::build(self.repo, &range, &rules).ok()?;
        if changed_lines(change.reviewable()) > LARGEST_CASE {
            return None;
        }

        let sources = || change.reviewable().filter(|file| is_source(&file.path));
        let mut files: Vec<_> = sources().map(|it| self.file_edit(commit, it)).collect();
        files.retain(|file| !file.hunks.is_empty());
        let size = changed_lines(sources());
        (!files.is_empty()).then_some(Edit { files, size })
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
                let tokens = tokens(code.unwrap_or(&""));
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
        let lines = self.hunks.iter().flatten();
        lines.filter(move |line| line.sign == sign)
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
        let removed = self.files.iter().flat_map(|it| it.lines(Sign::Removed));
        let removed: Vec<_> = removed.collect();
        let old_runs: HashSet<_> = runs(&removed).map(|(_, run)| run).collect();

        let mut written = Vec::new();
        for file in &self.files {
            let added: Vec<_> = file.lines(Sign::Added).collect();
            let moved = runs(&added).filter(|(_, run)| old_runs.contains(run));
            let moved: HashSet<_> = moved.flat_map(|(positions, _)| positions).collect();
            for (position, line) in added.iter().enumerate() {
                if !moved.contains(&position) {
                    written.push(Label::new(&file.path, line.new));
                }
            }
        }
        written
    }
}

/// The words and signs of one line that has no comment.
fn tokens(code: &str) -> Vec<String> {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let mut tokens = Vec::<String>::new();
    let mut in_word = false;
    for character in code.replace('\'', "\"").chars() {
        match tokens.last_mut() {
            Some(word) if in_word && is_word(character) => word.push(character),
            _ if character.is_whitespace() || LAYOUT.contains(&character) => {}
            _ => tokens.push(character.into()),
        }
        in_word = is_word(character);
    }
    tokens
}

/// The tokens of every run of lines that may be one statement, with the positions of its lines.
fn runs<'a>(lines: &[&'a CodeLine]) -> impl Iterator<Item = (Range<usize>, Vec<&'a String>)> {
    (0..lines.len()).flat_map(move |start| {
        let last_end = lines.len().min(start + LONGEST_WRAP);
        (start + 1..=last_end).map(move |end| {
            let tokens = lines[start..end].iter().flat_map(|line| &line.tokens);
            (start..end, tokens.collect())
        })
    })
}

/// Tells a program's source from the tests, docs, CI, build and dependency files around it.
fn is_source(path: &str) -> bool {
    let is_test = path.split(['/', '.', '_', '-']).any(|word| {
        is_among(&word.to_lowercase(), TEST_WORDS)
            || word.ends_with("Test")
            || word.ends_with("Tests")
    });
    // In a Java package such as `com/example`, the name means nothing.
    let folders = path.to_lowercase().replace("com/example/", "");
    let is_set_apart = |part: &str| part.starts_with('.') || is_among(part, FOLDERS);
    !is_document(path)
        && !is_test
        && !folders.split('/').any(is_set_apart)
        && !is_tooling(file_name(path))
}

fn is_tooling(name: &str) -> bool {
    // Such as Gemfile, Jenkinsfile, BUILD and CHANGES.
    if !name.contains('.') && name.starts_with(char::is_uppercase) {
        return true;
    }
    let name = name.to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    is_among(&name, BUILD_SCRIPTS)
        || is_among(stem, BUILD_STEMS)
        || is_among(ending, ENDINGS)
        || name.contains(".config.")
}
