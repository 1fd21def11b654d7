//! The table of commands. An option that is not listed is refused, never passed over.

use std::collections::BTreeSet;

use super::syntax::Pipeline;
use crate::domain::Side;
use crate::text::{self, is_among, quote_path};
use crate::tools::call::{Call, Output};
use crate::tools::diff_text::{file_header, file_hunks};
use crate::tools::grep::{CUT_NOTICE, Search, Show};
use crate::tools::matcher::Matcher;
use crate::tools::path_filter::PathFilter;

const LONGEST_OUTPUT: usize = 16 << 20;

/// These change nothing here.
const PLAIN_DIFF_OPTIONS: &str =
    "--staged --cached --merge-base --no-color --no-ext-diff -M -p --patch";
const LIST_OPTIONS: &str = "--stat --numstat --name-status --short -s --porcelain";

/// A command's words after its name.
#[derive(Default)]
struct Words<'w> {
    options: Vec<&'w str>,
    operands: Vec<&'w str>,
    /// What follows `--`.
    paths: Vec<&'w str>,
}

pub fn refusal(what: &str) -> String {
    let what = text::inert_line(what);
    format!(
        "`{}` is not available: no shell runs here and there is no history. \
         Use Read, Grep, Glob or `git diff main...HEAD`.",
        text::shorten(&what, 80)
    )
}

pub fn run_pipeline(call: &mut Call, pipeline: &Pipeline) -> Output {
    let has_filter = pipeline
        .iter()
        .skip(1)
        .any(|words| words[0].ends_with("grep"));
    let reads_before = call.basis.len();
    let mut piped: Option<String> = None;
    for words in pipeline {
        call.deadline.check()?;
        if piped
            .as_ref()
            .is_some_and(|it| it.len() > LONGEST_OUTPUT || it.contains(CUT_NOTICE))
        {
            return Err("It prints too much. Narrow the pattern or name fewer paths.".into());
        }
        let words = words
            .iter()
            .map(String::as_str)
            .filter(|word| *word != "--no-pager");
        piped = Some(run_command(
            call,
            &Vec::from_iter(words),
            piped,
            has_filter,
        )?);
    }
    let output = piped.unwrap_or_default();
    // A review that saw only a range of one file rests on that range alone.
    if !has_filter && call.basis.len() == reads_before + 1 {
        call.showed(&Vec::from_iter(output.lines()));
    }
    Ok(output)
}

fn run_command(call: &mut Call, words: &[&str], input: Option<String>, has_filter: bool) -> Output {
    match words {
        ["git", "diff", rest @ ..] => diff(call, rest, has_filter),
        ["git", "status", rest @ ..] => diff(call, &[&["--stat"], rest].concat(), has_filter),
        ["git", "show", file] if let Some((revision, path)) = file.split_once(':') => {
            let side = if matches!(revision, "" | "@" | "HEAD") {
                Side::New
            } else {
                Side::Old
            };
            open(call, path, side)
        }
        ["git", "grep", rest @ ..] => grep(call, rest, None),
        ["grep", rest @ ..] => grep(call, rest, input),
        ["egrep" | "rg", rest @ ..] => grep(call, &[&["-E"], rest].concat(), input),
        ["git", "ls-files", rest @ ..] => {
            let words = Words::read(rest, "")?;
            filter_of(call, &[words.operands, words.paths].concat())?.list(call)
        }
        ["ls", rest @ ..] => ls(call, rest),
        ["cat", rest @ ..] => text_of(call, &Words::read(rest, "")?.operands, input),
        [name @ ("head" | "tail"), rest @ ..] => head_or_tail(call, name, rest, input),
        ["echo", rest @ ..] => Ok(rest.join(" ") + "\n"),
        // Models invent an absolute path for the root.
        ["cd", folder] if is_root(call, folder) => Ok(String::new()),
        _ => Err(refusal(&words.join(" "))),
    }
}

impl<'w> Words<'w> {
    /// `known` lists the options, with spaces between. A word of single letters holds several.
    fn read(words: &[&'w str], known: &'w str) -> Result<Self, String> {
        let mut halves = words.splitn(2, |word| *word == "--");
        let mut read = Self::default();
        for word in halves.next().unwrap_or_default() {
            let letter = |letter| known.split(' ').find(|it| *it == format!("-{letter}"));
            if !word.starts_with('-') {
                read.operands.push(word);
            } else if is_among(word, known) {
                read.options.push(word);
            } else {
                let letters: Option<Vec<_>> = word.chars().skip(1).map(letter).collect();
                read.options.extend(letters.ok_or_else(|| refusal(word))?);
            }
        }
        read.paths = halves.next().unwrap_or_default().to_vec();
        Ok(read)
    }

    fn has_any(&self, options: &str) -> bool {
        self.options.iter().any(|option| is_among(option, options))
    }
}

fn filter_of(call: &Call, paths: &[&str]) -> Result<PathFilter, String> {
    PathFilter::new(
        call.workspace,
        &Vec::from_iter(paths.iter().map(|it| it.to_string())),
        &[],
    )
}

fn is_root(call: &Call, folder: &str) -> bool {
    let resolved = call.workspace.resolve(folder, Side::New);
    resolved.map_or(folder.starts_with('/'), |(path, _)| path.is_empty())
}

/// Whatever revisions are named, there is only the change under review.
fn diff(call: &Call, words: &[&str], has_filter: bool) -> Output {
    let is_context = |word: &&str| word.starts_with("-U") || word.starts_with("--unified");
    let (context, words): (Vec<&str>, Vec<&str>) = words.iter().copied().partition(is_context);
    let known = format!("{PLAIN_DIFF_OPTIONS} {LIST_OPTIONS} --name-only");
    let mut words = Words::read(&words, &known)?;
    let is_path = |word: &&&str| {
        !matches!(**word, "main" | "HEAD")
            && !word.contains("..")
            && filter_of(call, &[word]).is_ok()
    };
    words.paths.extend(words.operands.iter().filter(is_path));
    let filter = filter_of(call, &words.paths)?;

    let mut output = String::new();
    if !context.is_empty() {
        output += "[A diff has three lines of context here. Read gives more.]\n";
    }
    let files = call.workspace.change.files.iter();
    for file in files.filter(|it| filter.keeps(&it.path) || filter.keeps(it.source_path())) {
        if words.has_any("--name-only") {
            output += &format!("{}\n", quote_path(&file.path));
        } else if words.has_any(LIST_OPTIONS) {
            output += &format!("{} +{} -{}\n", file_header(file), file.added, file.removed);
        } else {
            output += &format!("=== {}\n{}", file_header(file), file_hunks(file));
        }
    }
    if has_filter && !words.has_any(LIST_OPTIONS) && !words.has_any("--name-only") {
        // `grep '^+'` expects no line numbers.
        return Ok(output.split_inclusive('\n').map(without_number).collect());
    }
    Ok(output)
}

fn without_number(line: &str) -> &str {
    let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(' ').unwrap_or(rest)
}

/// Says so if the path was read as another one.
fn open(call: &mut Call, written: &str, side: Side) -> Output {
    let (path, text) = call.open(written, side)?;
    if path == written.trim_start_matches("./") {
        return Ok(text.to_string());
    }
    Ok(format!("[{}]\n{text}", quote_path(&path)))
}

fn text_of(call: &mut Call, files: &[&str], input: Option<String>) -> Output {
    if files.is_empty() {
        return input.ok_or_else(|| "It needs a file.".to_owned());
    }
    let mut text = String::new();
    for file in files {
        if text.len() <= LONGEST_OUTPUT {
            text += &open(call, file, Side::New)?;
        }
    }
    Ok(text)
}

fn head_or_tail(call: &mut Call, name: &str, words: &[&str], input: Option<String>) -> Output {
    let (written, files) = match words {
        ["-n", count, files @ ..] => (*count, files),
        [option, files @ ..] if let Some(count) = option.strip_prefix('-') => {
            (count.trim_start_matches('n'), files)
        }
        files => ("10", files),
    };
    let count: usize = written.parse().map_err(|_| refusal(&words.join(" ")))?;
    if files.len() > 1 {
        return Err("Name one file at a time.".into());
    }
    let text = text_of(call, files, input)?;
    let lines = text.split_inclusive('\n');
    Ok(match name {
        "head" => lines.take(count).collect(),
        _ if written.starts_with('+') => lines.skip(count.saturating_sub(1)).collect(),
        _ => lines
            .skip(text.lines().count().saturating_sub(count))
            .collect(),
    })
}

fn ls(call: &Call, words: &[&str]) -> Output {
    let words = Words::read(words, "-1 -a -A -h -l")?;
    let folder = match words.operands[..] {
        [] => String::new(),
        [folder] if is_root(call, folder) => String::new(),
        [folder] => call.workspace.resolve(folder, Side::New)?.0,
        _ => return Err("Name one folder at a time.".into()),
    };
    let mut names = BTreeSet::new();
    for (path, _) in call.workspace.files(Side::New)? {
        if let Ok(inside) = std::path::Path::new(path).strip_prefix(&folder) {
            let name = inside.iter().next().and_then(|it| it.to_str());
            names.insert(format!("{}\n", quote_path(name.unwrap_or(path))));
        }
    }
    Ok(names.into_iter().collect())
}

/// Filters `input` if there is any, and else searches the files after the change.
fn grep(call: &mut Call, words: &[&str], input: Option<String>) -> Output {
    let words = Words::read(words, "-E -F -P -I -R -c -i -l -n -r -v -w")?;
    let Some((written, paths)) = words.operands.split_first() else {
        return Err("It needs a pattern.".into());
    };
    let mut pattern = if words.has_any("-F") {
        regex::escape(written)
    } else if words.has_any("-E -P") {
        written.to_string()
    } else {
        from_basic_syntax(written)
    };
    if words.has_any("-w") {
        pattern = format!(r"\b(?:{pattern})\b");
    }
    if let (Some(input), []) = (input, paths) {
        let lines = Vec::from_iter(input.lines());
        let matcher = Matcher::new(&pattern, words.has_any("-i"), call.deadline)?;
        let hits = matcher.hits(&lines, words.has_any("-v"))?;
        let number = |at: usize| {
            if words.has_any("-n") {
                format!("{}:", at + 1)
            } else {
                String::new()
            }
        };
        if words.has_any("-c") {
            return Ok(format!("{}\n", hits.len()));
        }
        return Ok(hits
            .into_iter()
            .map(|at| format!("{}{}\n", number(at), lines[at]))
            .collect());
    }
    if words.has_any("-v") {
        return Err(refusal("-v"));
    }
    let mut paths = [paths, &words.paths].concat();
    paths.retain(|path| *path != "HEAD");
    let show = if words.has_any("-l") {
        Show::Paths
    } else if words.has_any("-c") {
        Show::Counts
    } else {
        Show::Lines
    };
    let search = Search {
        pattern,
        ignore_case: words.has_any("-i"),
        filter: filter_of(call, &paths)?,
        show,
        limit: Some(usize::MAX),
        names_each_line: true,
        ..Search::default()
    };
    search.run(call)
}

/// In grep's basic syntax these characters are literal unless they are escaped: the reverse of ours.
fn from_basic_syntax(pattern: &str) -> String {
    let mut ours = String::new();
    let mut characters = pattern.chars();
    while let Some(first) = characters.next() {
        let is_escaped = first == '\\';
        let character = if is_escaped {
            characters.next().unwrap_or(first)
        } else {
            first
        };
        if is_escaped != "(){}|+?".contains(character) {
            ours.push('\\');
        }
        ours.push(character);
    }
    ours
}
