//! The read-only commands that reviewers reach for. Any other command or option gets a refusal
//! that names the tool to use.

use std::collections::BTreeSet;

use regex::{Captures, regex};

use crate::domain::Side;
use crate::text::{self, is_among, quote_path};
use crate::tools::call::{Call, Output};
use crate::tools::diff_text::{file_header, file_hunks};
use crate::tools::grep::{CUT_NOTICE, Matcher, Search, Show};
use crate::tools::paths::PathFilter;

const LONGEST_OUTPUT: usize = 16 << 20;
/// These change nothing here.
const PLAIN_DIFF_OPTIONS: &str =
    "--staged --cached --merge-base --no-color --no-ext-diff -M -p --patch";
const LIST_OPTIONS: &str = "--name-only --stat --numstat --name-status --short -s --porcelain";

pub fn refusal(what: &str) -> String {
    format!(
        "`{}` is not available: no shell runs here and there is no history. \
         Use Read, Grep, Glob or `git diff main...HEAD`.",
        text::shorten(&text::inert_line(what), 80)
    )
}

pub fn run_pipeline(call: &mut Call, pipeline: &[Vec<String>]) -> Output {
    let has_filter = pipeline.iter().skip(1).any(|it| it[0].ends_with("grep"));
    let is_cut = |text: &String| text.len() > LONGEST_OUTPUT || text.contains(CUT_NOTICE);
    let reads_before = call.reads.len();

    let mut piped = None;
    for words in pipeline {
        call.deadline.check()?;
        if piped.as_ref().is_some_and(is_cut) {
            return Err("It prints too much. Narrow the pattern or name fewer paths.".into());
        }
        let mut words: Vec<_> = words.iter().map(String::as_str).collect();
        words.retain(|word| *word != "--no-pager");
        piped = Some(run_command(call, &words, piped, has_filter)?);
    }

    let output = piped.unwrap_or_default();
    // A review that saw only a range of one file depends on that range alone.
    if !has_filter && call.reads.len() == reads_before + 1 {
        call.showed(&output);
    }
    Ok(output)
}

fn run_command(call: &mut Call, words: &[&str], input: Option<String>, has_filter: bool) -> Output {
    match words {
        ["git", "diff", rest @ ..] => diff(call, rest, has_filter),
        ["git", "status", rest @ ..] => diff(call, &[&["--stat"], rest].concat(), has_filter),
        ["git", "show", file] => match file.split_once(':') {
            Some(("" | "@" | "HEAD", path)) => open(call, path, Side::New),
            Some((_, path)) => open(call, path, Side::Old),
            None => Err(refusal(&words.join(" "))),
        },
        ["git", "grep", rest @ ..] => grep(call, rest, None),
        ["grep", rest @ ..] => grep(call, rest, input),
        ["egrep" | "rg", rest @ ..] => grep(call, &[&["-E"], rest].concat(), input),
        ["git", "ls-files", rest @ ..] => {
            let Words {
                operands, paths, ..
            } = Words::read(rest, "")?;
            PathFilter::new(call.workspace, [operands, paths].concat())?.list(call)
        }
        ["ls", rest @ ..] => ls(call, rest),
        ["cat", rest @ ..] => cat(call, &Words::read(rest, "")?.operands, input),
        [name @ ("head" | "tail"), rest @ ..] => head_or_tail(call, name, rest, input),
        ["echo", rest @ ..] => Ok(rest.join(" ") + "\n"),
        ["cd", folder] if is_root(call, folder) => Ok(String::new()),
        _ => Err(refusal(&words.join(" "))),
    }
}

/// A command's words after its name.
#[derive(Default)]
struct Words<'w> {
    options: Vec<&'w str>,
    operands: Vec<&'w str>,
    /// What follows `--`.
    paths: Vec<&'w str>,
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

/// Models invent an absolute path for the root.
fn is_root(call: &Call, folder: &str) -> bool {
    let resolved = call.workspace.resolve(folder, Side::New);
    resolved.map_or(folder.starts_with('/'), |(path, _)| path.is_empty())
}

/// Whatever revisions are named, there is only the change under review.
fn diff(call: &Call, words: &[&str], has_filter: bool) -> Output {
    let is_context = |word: &&str| word.starts_with("-U") || word.starts_with("--unified");
    let (context, words): (Vec<&str>, Vec<&str>) = words.iter().copied().partition(is_context);
    let known = format!("{PLAIN_DIFF_OPTIONS} {LIST_OPTIONS}");
    let words = Words::read(&words, &known)?;
    let is_path = |word: &&&str| {
        let is_revision = is_among(word, "main HEAD") || word.contains("..");
        !is_revision && PathFilter::new(call.workspace, [**word]).is_ok()
    };
    let paths = words.operands.iter().filter(is_path).chain(&words.paths);
    let filter = PathFilter::new(call.workspace, paths.copied())?;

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
    if has_filter && !words.has_any(LIST_OPTIONS) {
        // `grep '^+'` expects no line numbers.
        output = regex!("(?m)^[0-9]+ ").replace_all(&output, "").into_owned();
    }
    Ok(output)
}

/// Names the file above its text if the path was read as another one.
fn open(call: &mut Call, written: &str, side: Side) -> Output {
    let (path, text) = call.open(written, side)?;
    if path == written.trim_start_matches("./") {
        return Ok(text.to_string());
    }
    Ok(format!("[{}]\n{text}", quote_path(&path)))
}

fn cat(call: &mut Call, files: &[&str], input: Option<String>) -> Output {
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
    let text = cat(call, files, input)?;
    let lines = text.split_inclusive('\n');
    let skipped = match name {
        "head" => return Ok(lines.take(count).collect()),
        _ if written.starts_with('+') => count.saturating_sub(1),
        _ => text.lines().count().saturating_sub(count),
    };
    Ok(lines.skip(skipped).collect())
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
    let (written, paths) = words.operands.split_first().ok_or("It needs a pattern.")?;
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
    let matcher = Matcher::new(&pattern, words.has_any("-i"), call.deadline)?;

    if let (Some(input), []) = (input, paths) {
        let lines = Vec::from_iter(input.lines());
        let hits = matcher.hits(&lines, words.has_any("-v"))?;
        if words.has_any("-c") {
            return Ok(format!("{}\n", hits.len()));
        }
        let row = |at: usize| match words.has_any("-n") {
            true => format!("{}:{}\n", at + 1, lines[at]),
            false => format!("{}\n", lines[at]),
        };
        return Ok(hits.into_iter().map(row).collect());
    }

    if words.has_any("-v") {
        return Err(refusal("-v"));
    }
    let paths = paths.iter().chain(&words.paths).copied();
    let search = Search {
        matcher,
        filter: PathFilter::new(call.workspace, paths.filter(|path| *path != "HEAD"))?,
        show: match (words.has_any("-l"), words.has_any("-c")) {
            (true, _) => Show::Paths,
            (_, true) => Show::Counts,
            _ => Show::Lines,
        },
        context: (0, 0),
        limit: usize::MAX,
        names_each_line: true,
    };
    search.run(call)
}

/// In grep's basic syntax `(){}|+?` are literal unless they are escaped: the reverse of ours.
fn from_basic_syntax(pattern: &str) -> String {
    let swap = |found: &Captures| match (found.get(1), found.get(2)) {
        (Some(escaped), _) => escaped.as_str().to_owned(),
        (_, Some(bare)) => regex::escape(bare.as_str()),
        _ => found[0].to_owned(),
    };
    let marks = regex!(r"\\([(){}|+?])|\\.|([(){}|+?\\])");
    marks.replace_all(pattern, swap).into_owned()
}
