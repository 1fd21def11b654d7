//! `Grep`: a regular expression over every file of a commit.

use std::fmt::Write;

use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output};
use super::matcher::Matcher;
use super::path_filter::PathFilter;
use super::spans::spans;
use crate::domain::Side;
use crate::system::parallel;
use crate::text;
use crate::text::digest;
use crate::text::digest::Digest;
use crate::text::loose;

const DEFAULT_LIMIT: usize = 200;
pub const LONGEST_LINE: usize = 400;
const LONGEST_LIST_OF_FILES_LEFT: usize = 1500;
const FILES_PER_TASK: usize = 128;

pub const CUT_NOTICE: &str =
    "[cut: there are more matches. Narrow the pattern or the path, or raise head_limit.]\n";

pub const DESCRIPTION: &str = "Search the files after the change for a regular expression. \
    By default gives each path, then its line:text.";

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    pattern: String,
    path: Option<String>,
    glob: Option<String>,
    output_mode: Option<Show>,
    #[schemars(rename = "-i")]
    ignore_case: Option<bool>,
    #[schemars(rename = "-A")]
    after: Option<usize>,
    #[schemars(rename = "-B")]
    before: Option<usize>,
    #[schemars(rename = "-C")]
    around: Option<usize>,
    head_limit: Option<usize>,
}

#[derive(Clone, Copy, Default, PartialEq, JsonSchema)]
pub enum Show {
    #[default]
    #[schemars(rename = "content")]
    Lines,
    #[schemars(rename = "files_with_matches")]
    Paths,
    #[schemars(rename = "count")]
    Counts,
}

#[derive(Default)]
pub struct Search {
    pub pattern: String,
    pub ignore_case: bool,
    pub filter: PathFilter,
    pub show: Show,
    pub before: usize,
    pub after: usize,
    /// The most lines of output.
    pub limit: Option<usize>,
    /// As grep does, in place of one heading for each file.
    pub names_each_line: bool,
}

#[derive(Default)]
pub struct Candidates {
    /// The positions of the files whose text matches.
    pub matching: Vec<usize>,
    /// How many files a partial clone lacks.
    absent: usize,
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    let number = |names: &[&str]| loose::number(arguments, names).map(|number| number as usize);
    let texts = |names: &[&str]| Vec::from_iter(loose::text(arguments, names));
    let around = number(&["-C", "context"]).unwrap_or(0);
    let search = Search {
        pattern: loose::text(arguments, &["pattern", "query", "regex"])
            .ok_or("Grep needs `pattern`.")?,
        ignore_case: loose::is_on(arguments, &["-i", "ignore_case", "case_insensitive"]),
        filter: PathFilter::new(
            call.workspace,
            &texts(&["path"]),
            &texts(&["glob", "include"]),
        )?,
        show: match text::fold(&texts(&["output_mode"]).concat()).as_str() {
            "fileswithmatches" | "files" => Show::Paths,
            "count" => Show::Counts,
            _ => Show::Lines,
        },
        names_each_line: false,
        before: number(&["-B"]).unwrap_or(around),
        after: number(&["-A"]).unwrap_or(around),
        limit: number(&["head_limit"]).map(|limit| if limit == 0 { usize::MAX } else { limit }),
    };
    search.run(call)
}

impl Search {
    pub fn matcher(&self, call: &Call) -> Result<Matcher, String> {
        Matcher::new(&self.pattern, self.ignore_case, call.deadline)
    }

    pub fn run(&self, call: &mut Call) -> Output {
        let matcher = self.matcher(call)?;
        let files = call.workspace.files(Side::New)?;
        let Candidates { matching, absent } = self.candidates(call, &matcher)?;
        let has_headings = self.show == Show::Lines && !self.names_each_line;
        let mut output = String::new();
        let mut unnumbered = Digest::default();
        let mut room = self.limit.unwrap_or(DEFAULT_LIMIT);
        let mut left: &[usize] = &[];
        'files: for (position, &index) in matching.iter().enumerate() {
            let path = text::quote_path(&files[index].0);
            let report = self.report(call, &matcher, index, &path)?;
            for (count, line) in report.lines().enumerate() {
                if room == 0 || output.len() + line.len() > call.cap {
                    output.push_str(CUT_NOTICE);
                    unnumbered.add(CUT_NOTICE);
                    left = &matching[position..];
                    break 'files;
                }
                room -= 1;
                if has_headings && count == 0 {
                    output.extend([&path, "\n"]);
                }
                let start = if has_headings { path.len() + 1 } else { 0 };
                output.extend([&line[start..], "\n"]);
                unnumbered.add(&*path).add(self.without_place(line, &path));
            }
        }
        if output.is_empty() {
            // "No matches" would read as "no callers".
            let searched_any = files.iter().any(|(path, _)| self.filter.keeps(path));
            output.push_str(if searched_any {
                "No matches.\n"
            } else {
                "Nothing was searched: no file fits that path and glob.\n"
            });
            unnumbered.add(&output);
        }
        call.basis.push(digest::of([&output]));
        call.searches.push(unnumbered.finish());
        // A listing, so the answer does not rest on it.
        if !left.is_empty() {
            output += &self.files_left(call, &matcher, left)?;
        }
        if absent > 0 {
            _ = write!(
                output,
                "[{} not searched: absent from this partial clone]",
                text::count(absent, "file")
            );
        }
        Ok(output)
    }

    fn files_left(&self, call: &Call, matcher: &Matcher, left: &[usize]) -> Output {
        let files = call.workspace.files(Side::New)?;
        let mut room = LONGEST_LIST_OF_FILES_LEFT.min(call.cap / 4);
        let mut names = Vec::new();
        for &index in left {
            let path = text::quote_path(&files[index].0);
            if self.report(call, matcher, index, &path)?.is_empty() {
                continue;
            }
            if path.len() > room && !names.is_empty() {
                names.push("and more files".into());
                break;
            }
            room = room.saturating_sub(path.len() + 2);
            names.push(path);
        }
        Ok(format!("[matches are left in: {}]\n", names.join(", ")))
    }

    /// A line of a report without its path and line number. A count is no line number, and stays.
    fn without_place<'l>(&self, line: &'l str, path: &str) -> &'l str {
        let rest = line.strip_prefix(path).unwrap_or(line);
        if self.show != Show::Lines {
            return rest;
        }
        rest.trim_start_matches([':', '-'])
            .trim_start_matches(|c: char| c.is_ascii_digit())
    }

    pub fn candidates(&self, call: &Call, matcher: &Matcher) -> Result<Candidates, String> {
        let files = call.workspace.files(Side::New)?;
        let wanted: Vec<_> = (0..files.len())
            .filter(|index| self.filter.keeps(&files[*index].0))
            .collect();
        let tasks: Vec<_> = wanted.chunks(FILES_PER_TASK).collect();
        let search = |task: &&[usize]| -> Result<Candidates, String> {
            let mut found = Candidates::default();
            for &index in *task {
                let Some(text) = call.workspace.text_at(Side::New, index)? else {
                    found.absent += 1;
                    continue;
                };
                if matcher.may_match(&text)? {
                    found.matching.push(index);
                }
            }
            Ok(found)
        };
        let mut all = Candidates::default();
        for found in parallel::map(&tasks, parallel::cores_for(wanted.len()), search) {
            let found = found?;
            all.matching.extend(found.matching);
            all.absent += found.absent;
        }
        Ok(all)
    }

    fn report(&self, call: &Call, matcher: &Matcher, index: usize, path: &str) -> Output {
        let content = call
            .workspace
            .text_at(Side::New, index)?
            .unwrap_or_default();
        let lines: Vec<_> = content.lines().collect();
        let hits = matcher.hits(&lines, false)?;
        if hits.is_empty() {
            return Ok(String::new());
        }
        Ok(match self.show {
            Show::Paths => path.to_owned(),
            Show::Counts => format!("{path}:{}", hits.len()),
            Show::Lines => self.lines_around(&hits, path, &lines),
        })
    }

    /// Each hit with its context, and no line twice.
    fn lines_around(&self, hits: &[usize], path: &str, lines: &[&str]) -> String {
        let mut report = String::new();
        let spans = spans(hits, self.before, self.after, lines.len());
        for at in spans.into_iter().flatten() {
            let is_hit = hits.binary_search(&at).is_ok();
            let mark = if is_hit { ':' } else { '-' };
            let line = text::shorten(lines[at], LONGEST_LINE);
            _ = writeln!(report, "{path}{mark}{}{mark}{line}", at + 1);
        }
        report
    }
}
