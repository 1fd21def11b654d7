//! Finds definitions and the blocks around a line, by indentation and brackets alone.
//! Lines count from 0.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex, regex};

use crate::text::is_among;

/// These bound the work on odd files, such as one whose brackets never close.
const MOST_BLOCK_LINES: usize = 5000;
const MOST_DECORATOR_LINES: usize = 200;
const MOST_SIGNATURE_LINES: usize = 60;
const LONGEST_HEADING: usize = 1000;

const TAB_WIDTH: usize = 8;
const HASH_COMMENT_EXTENSIONS: &str = "py pyi rb rake sh bash zsh pl ex exs r yml yaml toml";
/// These may stand before a bracket and a block, as a function's name does.
const STATEMENT_WORDS: &str = "if else for foreach while do switch case try catch return new \
    throw await with using when synchronized function";
/// Starts a line that starts inside a string.
const IN_STRING: &str = "\0";

/// The forms that the first line of a definition can take.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Function,
    /// `name = (`: a function if an arrow follows the parameters.
    Arrow,
    /// `int name(`: a function if a brace follows the parameters.
    Braced,
    /// A type, a module or a macro.
    Type,
    /// `name = …`, which counts only at the left margin.
    Constant,
    /// Rust's `impl`: it names the owner of its methods, and defines nothing itself.
    Impl,
}

/// Each form with its pattern. The first that fits a line counts.
static HEADINGS: LazyLock<Vec<(Form, Regex)>> = LazyLock::new(|| {
    let modifiers = r#"(?:(?:\w+(?:\([\w: ]*\))?|"")\s+)*?"#;
    let name = r"(?:(?<owner>[\w$]+)(?:\.prototype\.|\.|::))*(?<name>[\w$]+[?!]?)";
    let go_method = r"func\s*\((?:\w+\s+)?\*?(?<owner>\w+)[^)]*\)\s*(?<name>\w+)\s*\(";
    let function = r"(?:def|defp|fn|func|fun|sub|macro_rules!|function\s*\*?)";
    let container = "(?:class|trait|interface|module|mod|namespace|type|record|object)";
    // In C these words also start a variable or a return type, so what follows matters.
    let record = format!(r"(?:struct|enum|union)\s+{name}\s*");
    let after_record = r"(?:$|[{<(:;]|where\b|implements\b|extends\b)";
    let rust_impl = r"(?:unsafe )?impl\b(?:.* for |<.*?> | )&?(?:\w+::)*(?<name>\w+)";
    let equals = r"(?:\s*:[^=]+)?\s*=";
    let assigned = format!(r"{modifiers}#?{name}(?:{equals}|:)\s*(?:async\s*)?");
    let closure = r"(?:function\b|lambda\b|[\w$]+\s*=>)";
    let constant = format!(r"\**{name}(?:\[\w*\])*{equals}(?:[^=]|$)");
    let result = r"(?:[\w$@*<][\w$@\s*&<>,.:?\[\]]*?[\s*&]|[*#])??";

    let patterns = [
        (Form::Function, go_method.to_owned()),
        (Form::Function, format!(r"{modifiers}{function}\s+{name}")),
        (Form::Type, format!(r"{modifiers}{container}\s+{name}")),
        (Form::Type, format!("{modifiers}{record}{after_record}")),
        (Form::Impl, rust_impl.to_owned()),
        (Form::Type, format!(r"#\s*define\s+{name}")),
        (Form::Function, format!("{assigned}{closure}")),
        (Form::Arrow, format!(r"{assigned}(?:<.*>)?\(")),
        (Form::Constant, format!("{modifiers}{constant}")),
        (Form::Braced, format!(r"{result}{name}\s*(?:<[^(]*>)?\(")),
    ];
    let compile = |(form, pattern): (Form, String)| {
        // Unicode's class of letters is slow to compile, so all beyond ASCII counts as a letter.
        let pattern = pattern.replace(r"\w", "[0-9A-Za-z_[:^ascii:]]");
        Some((form, Regex::new(&format!("^{pattern}")).ok()?))
    };
    patterns.into_iter().filter_map(compile).collect()
});

struct Line {
    /// The greatest possible inside a string, whose lines always belong to the block above.
    indent: usize,
    /// Trimmed, without comments, and with `""` for each string.
    code: String,
    is_comment: bool,
    /// How many brackets are open at its start.
    depth: isize,
    depth_after: isize,
}

pub struct Outline {
    lines: Vec<Line>,
    /// In this language, `name(…) {` may be a definition.
    has_braced_functions: bool,
}

impl Outline {
    pub fn of(path: &str, text: &str) -> Self {
        let mut extension = path.rsplit('.').next().unwrap_or_default().to_lowercase();
        if text.starts_with("#!/") && !path.contains('.') {
            extension = "sh".into();
        }
        let only_code = without_comments_and_strings(text, &extension);

        let mut lines = Vec::new();
        let mut depth = 0;
        for (line, code) in text.lines().zip(only_code.split('\n').map(str::trim)) {
            let opened = code.matches(['(', '[', '{']).count() as isize;
            let closed = code.matches([')', ']', '}']).count() as isize;
            let is_in_string = code.starts_with(IN_STRING);
            lines.push(Line {
                indent: if is_in_string {
                    usize::MAX
                } else {
                    indent_of(line)
                },
                code: code.to_owned(),
                is_comment: code.is_empty() && !line.trim().is_empty(),
                depth,
                depth_after: depth + opened - closed,
            });
            depth += opened - closed;
        }
        Self {
            lines,
            has_braced_functions: !is_among(&extension, "rs go py rb"),
        }
    }

    /// Each definition of `name`, with its decorators and comment. `owner` is its type or module.
    pub fn definitions(&self, name: &str, owner: Option<&str>) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for at in (0..self.lines.len()).filter(|at| self.lines[*at].code.contains(name)) {
            let Some((form, heading)) = self.heading(at) else {
                // C's `typedef` names a type in its last line.
                if self.lines[at].code.replace(' ', "") == format!("}}{name};") {
                    found.push(self.statement_around(at));
                }
                continue;
            };
            let belongs_to = |owner: &str| {
                let mut outer = self.headings_around(at).filter(|(line, ..)| *line < at);
                heading.name("owner").is_some_and(|it| it.as_str() == owner)
                    || outer.any(|(.., it)| &it["name"] == owner)
            };
            if &heading["name"] == name && form != Form::Impl && owner.is_none_or(belongs_to) {
                found.push(self.block(at));
            }
        }
        // `typedef struct name { … } name;` names itself twice.
        found.dedup();
        found
    }

    /// The names that the file defines, in order.
    pub fn names(&self) -> impl Iterator<Item = String> {
        (0..self.lines.len()).filter_map(|at| Some(self.heading(at)?.1["name"].to_owned()))
    }

    /// The functions that hold `line`, outermost first. Failing that, its type or statement.
    pub fn around(&self, line: usize) -> Vec<Range<usize>> {
        let mut blocks = Vec::new();
        let mut innermost = None;
        for (at, form, _) in self.headings_around(line) {
            innermost = Some(self.block(at));
            if matches!(form, Form::Function | Form::Arrow | Form::Braced) {
                blocks.push(self.block(at));
            }
        }
        if blocks.is_empty() && line < self.lines.len() {
            blocks.push(innermost.unwrap_or_else(|| self.statement_around(line)));
        }
        blocks
    }

    /// If the line starts a definition: its form, and its `name` and `owner`.
    fn heading(&self, at: usize) -> Option<(Form, Captures<'_>)> {
        let Line { code, indent, .. } = &self.lines[at];
        let first_word = code.split([' ', '(']).next().unwrap_or_default();
        if code.len() > LONGEST_HEADING || is_among(first_word, "import from use if for while") {
            return None;
        }
        HEADINGS.iter().find_map(|(form, pattern)| {
            let found = pattern.captures(code)?;
            let is_followed_by = |next: &Regex| next.is_match(&self.after_parameters(at, &found));
            let fits = match form {
                Form::Constant => *indent == 0,
                Form::Arrow => is_followed_by(regex!(r"^\s*(:[^=]+)?=>")),
                Form::Braced => {
                    let name = &found["name"];
                    let is_statement = is_among(first_word, "return new else throw case")
                        || (is_among(name, STATEMENT_WORDS) && code.starts_with(name));
                    let body = regex!(r"^\s*(([[:alpha:]:]|->)[^;={]*)?\{");
                    self.has_braced_functions && !is_statement && is_followed_by(body)
                }
                _ => true,
            };
            fits.then_some((*form, found))
        })
    }

    /// The block's code after the parameters, whose opening bracket is the end of `heading`.
    fn after_parameters(&self, at: usize, heading: &Captures) -> String {
        let lines = self.lines[at..self.end(at)].iter();
        let signature = lines.take(MOST_SIGNATURE_LINES).map(|line| &*line.code);
        let signature = Vec::from_iter(signature).join(" ");
        let mut depth = 1;
        let is_in_parameters = |c: &char| {
            depth += i32::from(*c == '(') - i32::from(*c == ')');
            depth > 0
        };
        let rest = signature[heading[0].len()..].chars();
        rest.skip_while(is_in_parameters).skip(1).collect()
    }

    /// The headings whose blocks hold `line`, outermost first, each with its line.
    fn headings_around(&self, line: usize) -> impl Iterator<Item = (usize, Form, Captures<'_>)> {
        // A decorator or a return type belongs to a heading further down.
        let end = self.lines.len().min(line + MOST_DECORATOR_LINES + 1);
        (line.saturating_sub(MOST_BLOCK_LINES)..end)
            .filter(|at| !self.lines[*at].code.is_empty() && self.lines[*at].indent < usize::MAX)
            .filter(move |at| self.end(*at) > line && self.start(*at) <= line)
            .filter_map(|at| self.heading(at).map(|(form, found)| (at, form, found)))
    }

    /// The top-level statement that holds `line`, or else the line alone.
    fn statement_around(&self, line: usize) -> Range<usize> {
        let starts_statement = |it: &Line| {
            let is_code = !it.code.is_empty() && !it.code.starts_with('#');
            it.indent == 0 && is_code && !is_closer(it) && !continues(it)
        };
        match self.lines[..=line].iter().rposition(starts_statement) {
            Some(head) if self.end(head) > line => self.block(head),
            _ => line..line + 1,
        }
    }

    fn block(&self, head: usize) -> Range<usize> {
        self.start(head)..self.end(head)
    }

    /// The first line of the return type, decorators and comment above `head`.
    fn start(&self, head: usize) -> usize {
        let mut start = head;
        if head > 0 && self.has_braced_functions && is_return_type(&self.lines[head - 1]) {
            start -= 1;
        }
        while start > 0 && head - start < MOST_DECORATOR_LINES {
            if self.lines[start - 1].is_comment {
                start -= 1;
            } else if let Some(decorator) = self.decorator_ending_at(start - 1) {
                start = decorator;
            } else {
                break;
            }
        }
        start
    }

    fn decorator_ending_at(&self, last: usize) -> Option<usize> {
        let depth = self.lines[last].depth_after;
        let mut above = (0..=last).rev().take(MOST_DECORATOR_LINES);
        let first = above.find(|at| self.lines[*at].depth <= depth)?;
        let line = &self.lines[first];
        let is_decorator = regex!(r"^(@|#\[|template)").is_match(&line.code);
        // Ruby's `@count = 0` is a statement.
        let is_assignment = regex!("^@[^(]* = ").is_match(&line.code);
        (is_decorator && !is_assignment && line.depth == depth).then_some(first)
    }

    /// The line after the block that `head` opens.
    fn end(&self, head: usize) -> usize {
        let first = &self.lines[head];
        let later = (head + 1..self.lines.len()).take(MOST_BLOCK_LINES);
        let mut last = head;
        for at in later.filter(|at| !self.lines[*at].code.is_empty()) {
            let line = &self.lines[at];
            if line.indent > first.indent {
                last = at;
                continue;
            }
            let has_ended = self.lines[last].code.ends_with([';', '}']);
            let goes_on = line.code == "end" || (continues(line) && !has_ended);
            if line.depth <= first.depth && !(goes_on && line.indent == first.indent) {
                break;
            }
            last = at;
            // A brace this far left ends the block even if `#if` has left brackets unbalanced.
            let is_last_brace = line.code.starts_with('}') && !line.code.ends_with('{');
            if (is_last_brace && line.depth_after < line.depth) || line.code == "end" {
                break;
            }
        }
        last + 1
    }
}

/// Line for line, so that only real brackets count.
fn without_comments_and_strings(text: &str, extension: &str) -> String {
    // Each finds comments, then strings. A slash after `(`, `=` or `~` starts a regular expression.
    let not_code = if extension == "rs" {
        regex!(r#"//.*|/\*(?s:.*?)(\*/|\z)|"(\\.|[^"\n])*"?|'(\\.[^'\n]*|.)'"#)
    } else if is_among(extension, HASH_COMMENT_EXTENSIONS) {
        regex!(
            r#"(?x) [${]\# | \#.*
            | """(?s:\\.|.)*?("""|\z) | '''(?s:\\.|.)*?('''|\z)
            | "(\\.|[^"\n])*"? | '(\\.|[^'\n])*'? | [(=~]\ */(\\.|[^/\n])*/"#
        )
    } else {
        regex!(
            r#"(?x) //.* | /\*(?s:.*?)(\*/|\z)
            | """(?s:\\.|.)*?("""|\z) | '''(?s:\\.|.)*?('''|\z)
            | (?m:`[^`\n]*\\`\r?$) | `(\\.|[^`])*`
            | "(\\.|[^"\n])*"? | '(\\.|[^'\n])*'? | [(=~]\ */(\\.|[^/*\n])(\\.|[^/\n])*/"#
        )
    };
    let mut code = String::new();
    let mut copied = 0;
    for found in not_code.find_iter(text) {
        let line_ends = found.as_str().matches('\n').count();
        code += &text[copied..found.start()];
        code += &match &found.as_str()[..1] {
            "/" | "#" => format!(" {}", "\n".repeat(line_ends)),
            "\"" | "'" | "`" => format!("\"\"{}", format!("\n{IN_STRING}").repeat(line_ends)),
            // The mark before a regular expression, or before the `#` in a shell's `$#`.
            mark => format!("{mark}\"\""),
        };
        copied = found.end();
    }
    code + &text[copied..]
}

fn indent_of(line: &str) -> usize {
    let margin = line.chars().take_while(|c| matches!(c, ' ' | '\t'));
    margin.fold(0, |width, c| match c {
        ' ' => width + 1,
        _ => (width + 1).next_multiple_of(TAB_WIDTH),
    })
}

fn is_closer(line: &Line) -> bool {
    line.code.starts_with([')', ']', '}']) || line.code == "end"
}

/// Whether it goes on with the statement above, at the same indentation.
fn continues(line: &Line) -> bool {
    let word = line.code.split([' ', ':']).next().unwrap_or_default();
    line.code.starts_with(['{', '>', ':'])
        || is_among(word, "where throws rescue ensure else elif except")
}

/// Nothing but words and the marks of a type, as in `static struct node *`.
fn is_return_type(line: &Line) -> bool {
    regex!("^[[:word:] *&<>:]*[[:word:]*&>]$").is_match(&line.code) && !is_closer(line)
}
