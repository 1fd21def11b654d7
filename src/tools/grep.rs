//! `Grep`: a regular expression over every file of the reviewed commit.

use std::sync::{Arc, mpsc};

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Deadline, OUT_OF_TIME, Output};
use super::paths::PathFilter;
use super::workspace::File;
use crate::domain::Side;
use crate::system::parallel;
use crate::text::digest::{self, Digest};
use crate::text::{self, loose, quote_path};

const DEFAULT_LIMIT: usize = 200;
const LONGEST_LINE: usize = 400;
const LONGEST_LIST_OF_FILES_LEFT: usize = 1500;
const FILES_PER_TASK: usize = 128;
/// A match cannot be interrupted, so the clock is read after about this many bytes.
const PIECE: usize = 4096;
/// These have a meaning in a regular expression.
const SPECIAL: &str = r"\.+*?()|[]{}^$";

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

#[derive(Clone, Copy, PartialEq, JsonSchema)]
pub enum Show {
    #[schemars(rename = "content")]
    Lines,
    #[schemars(rename = "files_with_matches")]
    Paths,
    #[schemars(rename = "count")]
    Counts,
}

pub struct Search {
    pub matcher: Matcher,
    pub filter: PathFilter,
    pub show: Show,
    /// Lines of context before and after a match.
    pub context: (usize, usize),
    /// The most lines of output.
    pub limit: usize,
    /// As grep does, in place of one heading for each file.
    pub names_each_line: bool,
}

pub fn run(call: &mut Call, arguments: &Value) -> Output {
    let number = |names: &[&str]| loose::number(arguments, names).map(|number| number as usize);
    let text = |names: &[&str]| loose::text(arguments, names);

    let pattern = text(&["pattern", "query", "regex"]).ok_or("Grep needs `pattern`.")?;
    let ignore_case = loose::is_on(arguments, &["-i", "ignore_case", "case_insensitive"]);
    let filter = PathFilter::new(call.workspace, text(&["path"]).as_deref())?;
    let context = |name| number(&[name]).or(number(&["-C", "context"])).unwrap_or(0);
    let search = Search {
        filter: filter.with_glob(text(&["glob", "include"]))?,
        matcher: Matcher::new(&pattern, ignore_case, call.deadline)?,
        show: match text::fold(&text(&["output_mode"]).unwrap_or_default()).as_str() {
            "fileswithmatches" | "files" => Show::Paths,
            "count" => Show::Counts,
            _ => Show::Lines,
        },
        context: (context("-B"), context("-A")),
        limit: match number(&["head_limit"]) {
            Some(0) => usize::MAX,
            limit => limit.unwrap_or(DEFAULT_LIMIT),
        },
        names_each_line: false,
    };
    search.run(call)
}

impl Search {
    pub fn run(&self, call: &mut Call) -> Output {
        let all_files = call.workspace.files(Side::New)?.iter();
        let files: Vec<_> = all_files.filter(|it| self.filter.keeps(&it.0)).collect();
        let (matching, absent) = self.matcher.candidates(call, &files)?;

        let mut output = String::new();
        let mut unnumbered = Digest::default();
        let mut room = self.limit;
        let mut left: &[&File] = &[];
        'files: for (position, file) in matching.iter().enumerate() {
            let path = quote_path(&file.0);
            for (count, (place, found)) in self.rows(call, file)?.into_iter().enumerate() {
                let row = format!("{path}{place}{found}\n");
                if room == 0 || output.len() + row.len() - 1 > call.cap {
                    output += CUT_NOTICE;
                    unnumbered.add(CUT_NOTICE);
                    left = &matching[position..];
                    break 'files;
                }
                room -= 1;
                unnumbered.add(&*path).add(found);
                if self.show != Show::Lines || self.names_each_line {
                    output += &row;
                    continue;
                }
                if count == 0 {
                    output.extend([&path, "\n"]);
                }
                output += &row[path.len() + 1..];
            }
        }
        if output.is_empty() {
            // With no file searched, "No matches" would read as "no callers".
            output += match files.len() {
                0 => "Nothing was searched: no file fits that path and glob.\n",
                _ => "No matches.\n",
            };
            unnumbered.add(&output);
        }
        call.reads.push(digest::of([&output]));
        call.searches.push(unnumbered.finish());

        // The rest is a listing, so it is not recorded.
        if !left.is_empty() {
            output += &self.list_files_left(call, left)?;
        }
        if absent > 0 {
            let files = text::count(absent, "file");
            output += &format!("[{files} not searched: absent from this partial clone]");
        }
        Ok(output)
    }

    /// What follows the file's path in each row of output, as in `(":12", ":total = 0")`.
    fn rows(&self, call: &Call, file: &File) -> Result<Vec<(String, String)>, String> {
        let content = call.workspace.searchable_text(file, "").unwrap_or_default();
        let lines: Vec<_> = content.lines().collect();
        let hits = self.matcher.hits(&lines, false)?;
        match self.show {
            _ if hits.is_empty() => return Ok(Vec::new()),
            Show::Paths => return Ok(vec![Default::default()]),
            Show::Counts => return Ok(vec![(String::new(), format!(":{}", hits.len()))]),
            Show::Lines => {}
        }

        let (before, after) = self.context;
        let mut rows = Vec::new();
        let mut end = 0;
        for hit in &hits {
            let start = end.max(hit.saturating_sub(before));
            end = lines.len().min((hit + 1).saturating_add(after));
            for (line, at) in lines[start..end].iter().zip(start..) {
                let mark = hits.binary_search(&at).map_or('-', |_| ':');
                let line = text::shorten(line, LONGEST_LINE);
                rows.push((format!("{mark}{}", at + 1), format!("{mark}{line}")));
            }
        }
        Ok(rows)
    }

    fn list_files_left(&self, call: &Call, left: &[&File]) -> Output {
        let mut room = LONGEST_LIST_OF_FILES_LEFT.min(call.cap / 4);
        let mut names = Vec::new();
        for file in left {
            if self.rows(call, file)?.is_empty() {
                continue;
            }
            let path = quote_path(&file.0);
            if path.len() > room && !names.is_empty() {
                names.push("and more files".into());
                break;
            }
            room = room.saturating_sub(path.len() + 2);
            names.push(path);
        }
        Ok(format!("[matches are left in: {}]\n", names.join(", ")))
    }
}

/// A model's regular expression, which may be very slow, held to the deadline.
pub struct Matcher {
    regex: Arc<Regex>,
    /// Text that a matching file holds before it is masked too. Empty if none is known.
    required: String,
    deadline: Deadline,
}

impl Matcher {
    pub fn new(pattern: &str, ignore_case: bool, deadline: Deadline) -> Result<Self, String> {
        let mut builder = RegexBuilder::new(pattern);
        builder.case_insensitive(ignore_case);
        let built = builder.multi_line(true).crlf(true).build();
        let regex = built.map(Arc::new).map_err(|error| {
            let message = error.to_string();
            let cause = message.lines().last().unwrap_or_default();
            format!("Bad regular expression ({cause}). Escape literal brackets with \\.")
        })?;
        let literal = literal_of(pattern)
            .filter(|it| !ignore_case && !crate::secrets::could_be_part_of_mask(it));
        Ok(Self {
            regex,
            required: literal.unwrap_or_default(),
            deadline,
        })
    }

    /// The files in which a line may match, and the number that a partial clone lacks.
    pub fn candidates<'f>(
        &self,
        call: &Call,
        files: &[&'f File],
    ) -> Result<(Vec<&'f File>, usize), String> {
        let search = |file: &&File| {
            Some(self.may_match(&call.workspace.searchable_text(file, &self.required)?))
        };
        let search_all = |task: &&[&File]| -> Vec<_> {
            let in_time = task.iter().take_while(|_| self.deadline.check().is_ok());
            in_time.map(search).collect()
        };
        let tasks: Vec<_> = files.chunks(FILES_PER_TASK).collect();
        let results = parallel::map(&tasks, parallel::cores_for(files.len()), search_all);
        self.deadline.check()?;

        let (mut matching, mut absent) = (Vec::new(), 0);
        for (file, result) in files.iter().zip(results.into_iter().flatten()) {
            match result.transpose()? {
                Some(true) => matching.push(*file),
                Some(false) => {}
                None => absent += 1,
            }
        }
        Ok((matching, absent))
    }

    /// False only if no line of `text` matches.
    fn may_match(&self, mut text: &str) -> Result<bool, String> {
        while !text.is_empty() {
            let beyond = text.as_bytes().get(PIECE..).unwrap_or_default();
            let end = memchr::memchr(b'\n', beyond).map_or(text.len(), |at| PIECE + at + 1);
            let (piece, rest) = text.split_at(end);
            if self.matches(piece)? {
                return Ok(true);
            }
            text = rest;
        }
        Ok(false)
    }

    /// The positions of the lines that match, or with `is_inverted` of those that do not.
    pub fn hits(&self, lines: &[&str], is_inverted: bool) -> Result<Vec<usize>, String> {
        let mut hits = Vec::new();
        for (at, line) in lines.iter().enumerate() {
            if self.matches(line)? != is_inverted {
                hits.push(at);
            }
        }
        Ok(hits)
    }

    fn matches(&self, text: &str) -> Result<bool, String> {
        self.deadline.check()?;
        if text.len() <= 4 * PIECE {
            return Ok(self.regex.is_match(text));
        }
        // One huge line cannot be cut up, so it gets a thread that can be left behind.
        let (regex, text) = (Arc::clone(&self.regex), text.to_owned());
        let (sender, receiver) = mpsc::channel();
        std::thread::spawn(move || sender.send(regex.is_match(&text)));
        let answer = receiver.recv_timeout(self.deadline.time_left());
        answer.map_err(|_| OUT_OF_TIME.into())
    }
}

/// The text that `pattern` stands for, if it is plain text with escapes and word boundaries.
fn literal_of(pattern: &str) -> Option<String> {
    let mut literal = String::new();
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => match characters.next()? {
                'b' => {}
                escaped if SPECIAL.contains(escaped) => literal.push(escaped),
                _ => return None,
            },
            _ if SPECIAL.contains(character) => return None,
            _ => literal.push(character),
        }
    }
    Some(literal)
}
