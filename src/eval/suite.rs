//! The bundled cases. docs/development.md describes the format of the files in `suite/`.

use super::case::{Case, Label};
use crate::error::Result;
use crate::git::Repo;

const LANGUAGES: [&str; 5] = [
    include_str!("../../suite/python.txt"),
    include_str!("../../suite/javascript.txt"),
    include_str!("../../suite/go.txt"),
    include_str!("../../suite/c.txt"),
    include_str!("../../suite/rust.txt"),
];

/// A bug and its clean twin.
struct Pair {
    name: &'static str,
    message: &'static str,
    files: Vec<(&'static str, Vec<MarkedLine<'static>>)>,
}

#[derive(Clone, Copy)]
struct Version {
    is_changed: bool,
    is_buggy: bool,
}

/// A line of a suite file: two marks, a space, and the code.
struct MarkedLine<'a> {
    /// `+` if the change adds it, `-` if the change removes it.
    change: u8,
    /// `b` if only the bug has it, `t` if only the twin, `!` if both and it is faulty in the bug.
    variant: u8,
    code: &'a str,
}

impl<'a> MarkedLine<'a> {
    fn parse(line: &'a str) -> Self {
        let mark = |at| line.as_bytes().get(at).copied().unwrap_or(b' ');
        Self {
            change: mark(0),
            variant: mark(1),
            code: line.get(3..).unwrap_or_default(),
        }
    }

    fn is_in(&self, version: Version) -> bool {
        let other_time = if version.is_changed { b'-' } else { b'+' };
        let other_variant = if version.is_buggy { b't' } else { b'b' };
        self.change != other_time && self.variant != other_variant
    }

    fn is_faulty(&self) -> bool {
        self.change == b'+' && matches!(self.variant, b'b' | b'!')
    }
}

impl Version {
    fn before(is_buggy: bool) -> Self {
        Self {
            is_changed: false,
            is_buggy,
        }
    }

    fn after(is_buggy: bool) -> Self {
        Self {
            is_changed: true,
            is_buggy,
        }
    }
}

impl Pair {
    fn parse(text: &'static str) -> Option<Self> {
        let mut sections = text.split("\n-- ");
        let (head, message) = sections.next()?.split_once(": ")?;
        let file = |section: &'static str| {
            let (path, body) = section.split_once('\n')?;
            let lines = body.trim_end().lines().map(MarkedLine::parse).collect();
            Some((path, lines))
        };
        Some(Self {
            name: head.split(' ').next()?,
            message: message.trim(),
            files: sections.filter_map(file).collect(),
        })
    }

    /// Each file's path and text. The last is the test.
    fn files(&self, version: Version) -> Vec<(&str, String)> {
        let mut files = Vec::new();
        for (path, lines) in &self.files {
            let present = lines.iter().filter(|line| line.is_in(version));
            files.push((*path, present.flat_map(|line| [line.code, "\n"]).collect()));
        }
        files
    }

    /// A reviewer never sees the test.
    fn files_without_test(&self, version: Version) -> Vec<(&str, String)> {
        let mut files = self.files(version);
        files.pop();
        files
    }

    fn labels(&self) -> Vec<Label> {
        let bug = Version::after(true);
        let mut labels = Vec::new();
        for (path, lines) in &self.files {
            let present = lines.iter().filter(|line| line.is_in(bug));
            for (number, line) in (1..).zip(present) {
                if line.is_faulty() {
                    labels.push(Label {
                        file: (*path).to_owned(),
                        line: number,
                    });
                }
            }
        }
        labels
    }

    fn commit(&self, repo: &Repo, is_buggy: bool) -> Result<Case> {
        let before = self.files_without_test(Version::before(is_buggy));
        let after = self.files_without_test(Version::after(is_buggy));
        let base = repo.commit_files(None, &before, "Start")?;
        let head = repo.commit_files(Some(base), &after, self.message)?;
        let variant = if is_buggy { "bug" } else { "twin" };
        Ok(Case {
            id: format!("{}/{variant}", self.name),
            commit: head.to_string(),
            labels: if is_buggy { self.labels() } else { Vec::new() },
            fixed_by: Vec::new(),
        })
    }
}

/// The languages take turns, so that a run that stops early has seen all of them.
fn pairs() -> Vec<Pair> {
    let numbered = |text: &'static str| {
        text.trim_start_matches("== ")
            .split("\n== ")
            .filter_map(Pair::parse)
            .enumerate()
    };
    let mut pairs: Vec<_> = LANGUAGES.into_iter().flat_map(numbered).collect();
    pairs.sort_by_key(|(position, _)| *position);
    pairs.into_iter().map(|(_, pair)| pair).collect()
}

/// Commits every case to `repo`. The ids are the same on every run.
pub fn commit_cases(repo: &Repo) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    for pair in pairs() {
        for is_buggy in [true, false] {
            cases.push(pair.commit(repo, is_buggy)?);
        }
    }
    Ok(cases)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn there_are_40_labelled_pairs_and_in_half_the_diff_alone_cannot_tell_bug_from_twin() {
        let pairs = pairs();
        let prompts = [
            include_str!("../../agents/diff-reviewer.md"),
            include_str!("../../agents/security-reviewer.md"),
            include_str!("../../agents/challenger.md"),
        ];
        for pair in &pairs {
            assert!(
                !pair.labels().is_empty() && pair.files.len() >= 3,
                "{}",
                pair.name
            );
            assert!(
                !prompts
                    .concat()
                    .to_lowercase()
                    .contains(&pair.name.replace('-', " "))
            );
        }
        let differs_only_outside = |pair: &&Pair| {
            pair.files.iter().all(|(_, lines)| {
                let is_changed = lines.iter().any(|line| line.change != b' ');
                let differs = lines.iter().any(|line| matches!(line.variant, b'b' | b't'));
                !is_changed || !differs
            })
        };
        assert_eq!(
            (
                pairs.len(),
                pairs.iter().filter(differs_only_outside).count()
            ),
            (40, 27)
        );
    }

    #[test]
    #[ignore = "needs python3, node, go, cc and rustc"]
    fn each_test_fails_on_the_bug_and_passes_on_the_twin() {
        for (pair, is_buggy) in pairs()
            .iter()
            .flat_map(|pair| [(pair, true), (pair, false)])
        {
            let folder = tempfile::tempdir().unwrap();
            for (path, text) in pair.files(Version::after(is_buggy)) {
                std::fs::write(folder.path().join(path), text).unwrap();
            }
            let (build, test) = match pair.files.last().unwrap().0 {
                "check.py" => ("python3 -m py_compile *.py", "python3 check.py"),
                "check.js" => (
                    "for file in *.js; do node --check $file || exit; done",
                    "node check.js",
                ),
                "check.go" => ("go build -o check *.go", "./check"),
                "check.c" => ("cc -o check *.c", "./check"),
                _ => ("rustc --edition 2021 -A warnings check.rs", "./check"),
            };
            let run = |script| {
                crate::system::process::shell(script)
                    .current_dir(&folder)
                    .output()
                    .unwrap()
            };
            let built = run(build);
            assert!(
                built.status.success(),
                "{}: {}",
                pair.name,
                String::from_utf8_lossy(&built.stderr)
            );
            let tested = run(test);
            assert_eq!(
                tested.status.success(),
                !is_buggy,
                "{}: {}",
                pair.name,
                String::from_utf8_lossy(&tested.stderr)
            );
        }
    }
}
