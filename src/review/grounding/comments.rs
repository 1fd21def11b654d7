//! Tells code from words about code, which prove nothing.

use crate::text::{file_name, has_any};

const DOCUMENTS: &[&str] = &["md", "markdown", "txt", "rst", "adoc"];
/// In the path of a `.txt` file that a program obeys.
const PROGRAM_TEXTS: &[&str] = &[
    "cmakelists",
    "requirements",
    "constraints",
    "meson_options",
    "conanfile",
    "robots",
    "runtime.txt",
];
const SLASH_LANGUAGES: &[&str] = &[
    "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", "cu", "m", "mm", "cs", "java", "kt", "kts",
    "scala", "swift", "go", "rs", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "dart",
    "zig", "proto", "groovy", "gradle", "sol", "glsl",
];
const HASH_LANGUAGES: &[&str] = &["py", "pyi", "rb", "r", "ex", "exs", "toml", "nix", "jl"];
const SHELL_LIKE_LANGUAGES: &[&str] = &[
    "sh", "bash", "zsh", "pl", "yml", "yaml", "mk", "cmake", "txt",
];

/// Where a mark opens a comment. Elsewhere it is code, as in `src/*.c` or `$#`.
#[derive(Clone, Copy)]
enum Place {
    Anywhere,
    WordStart,
    LineStart,
}

use Place::{Anywhere, LineStart, WordStart};

impl Place {
    fn follows(self, before: &str) -> bool {
        match self {
            Anywhere => !before.ends_with('\\'),
            WordStart => before.chars().next_back().is_none_or(char::is_whitespace),
            LineStart => {
                let before = before.trim_end_matches([' ', '\t']);
                before.is_empty() || before.ends_with('\n')
            }
        }
    }
}

fn extension(path: &str) -> String {
    let (_, ending) = file_name(path).rsplit_once('.').unwrap_or_default();
    ending.to_lowercase()
}

pub fn is_document(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_obeyed = path.ends_with(".txt") && has_any(&path, PROGRAM_TEXTS);
    DOCUMENTS.contains(&extension(&path).as_str()) && !is_obeyed
}

/// Each comment's opening mark, where that counts, and its closing mark.
fn markers(path: &str) -> &'static [(&'static str, Place, &'static str)] {
    match extension(path).as_str() {
        ending if SLASH_LANGUAGES.contains(&ending) => {
            &[("//", Anywhere, "\n"), ("/*", Anywhere, "*/")]
        }
        ending if HASH_LANGUAGES.contains(&ending) => &[
            ("#", Anywhere, "\n"),
            ("\"\"\"", Anywhere, "\"\"\""),
            ("'''", Anywhere, "'''"),
            ("=begin", LineStart, "=end"),
        ],
        ending if SHELL_LIKE_LANGUAGES.contains(&ending) => &[("#", WordStart, "\n")],
        "css" | "scss" | "less" => &[("//", WordStart, "\n"), ("/*", Anywhere, "*/")],
        "sql" | "lua" | "hs" | "elm" => &[
            ("--[[", Anywhere, "]]"),
            ("--", Anywhere, "\n"),
            ("/*", Anywhere, "*/"),
            ("{-", Anywhere, "-}"),
        ],
        "lisp" | "clj" | "el" => &[(";", Anywhere, "\n")],
        "ini" => &[(";", WordStart, "\n"), ("#", WordStart, "\n")],
        "gitignore" | "dockerignore" => &[("#", LineStart, "\n")],
        _ => &[
            ("//", WordStart, "\n"),
            ("#", WordStart, "\n"),
            ("/*", LineStart, "*/"),
            ("<!--", Anywhere, "-->"),
        ],
    }
}

/// Without comments and docstrings, and with every line where it was.
pub fn code_only(path: &str, text: &str) -> String {
    let markers = markers(path);
    let text = text.trim_start_matches('\u{feff}');
    let mut rest = text;
    let mut code = String::new();
    while let Some(first) = rest.chars().next() {
        let before = &text[..text.len() - rest.len()];
        let mut markers = markers.iter();
        let opened =
            markers.find(|(open, place, _)| rest.starts_with(open) && place.follows(before));
        let length = match opened {
            Some((open, _, close)) => {
                let inside = rest[open.len()..].find(close);
                let length = inside.map_or(rest.len(), |at| open.len() + at + close.len());
                // Triple quotes in the middle of a statement hold a value, such as a query.
                let line_so_far = code.rsplit('\n').next().unwrap_or_default();
                let is_value = open == close && !line_so_far.trim().is_empty();
                code.extend(rest[..length].chars().filter(|c| is_value || *c == '\n'));
                length
            }
            None => {
                let length = string_length(rest, first).unwrap_or(first.len_utf8());
                code.push_str(&rest[..length]);
                length
            }
        };
        rest = &rest[length..];
    }
    code
}

/// Of a string that closes on its own line, so that the `//` of a URL starts no comment.
fn string_length(text: &str, quote: char) -> Option<usize> {
    if !matches!(quote, '"' | '\'' | '`') {
        return None;
    }
    let mut is_escaped = false;
    for (at, character) in text.char_indices().skip(1) {
        if character == '\n' {
            break;
        }
        if character == quote && !is_escaped {
            return Some(at + 1);
        }
        is_escaped = !is_escaped && character == '\\';
    }
    None
}
