//! Why a changed file is not shown to the model.

use std::fmt;

use crate::text::{file_name, has_any};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    Secrets,
    Dismissals,
    Ignored,
    MarkedGenerated,
    MarkedNoDiff,
    LockFile,
    Minified,
    Generated,
    Binary,
    LfsPointer,
    Submodule,
    NotebookOutputs,
    DiffTooLarge,
    OtherPeoples,
}

impl fmt::Display for Skip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Secrets => "holds secrets, never sent",
            Self::Dismissals => "shared dismissals, never sent",
            Self::Ignored => "ignored by the `ignore` setting",
            Self::MarkedGenerated => "generated, by the base's attributes",
            Self::MarkedNoDiff => "binary or -diff, by the base's attributes",
            Self::OtherPeoples => "other people's",
            Self::LockFile => "lock file",
            Self::Minified => "minified",
            Self::Generated => "generated",
            Self::Binary => "binary",
            Self::LfsPointer => "Git LFS pointer",
            Self::Submodule => "a submodule, whose code was not read",
            Self::NotebookOutputs => "only a notebook's outputs",
            Self::DiffTooLarge => "the diff is larger than `max_diff_bytes`",
        })
    }
}

const LOCK_FILES: &[&str] = &[
    "Cargo.lock",
    "package-lock.json",
    "npm-shrinkwrap.json",
    "yarn.lock",
    "pnpm-lock.yaml",
    "bun.lock",
    "deno.lock",
    "poetry.lock",
    "Pipfile.lock",
    "uv.lock",
    "pdm.lock",
    "pixi.lock",
    "conda-lock.yml",
    "Gemfile.lock",
    "go.sum",
    "go.work.sum",
    "composer.lock",
    "mix.lock",
    "pubspec.lock",
    "Podfile.lock",
    "Package.resolved",
    "flake.lock",
    "packages.lock.json",
    "gradle.lockfile",
    ".terraform.lock.hcl",
    "MODULE.bazel.lock",
];
const MINIFIED_ENDINGS: &[&str] = &[".min.js", ".min.mjs", ".min.css", ".js.map", ".css.map"];
const GENERATED_ENDINGS: &[&str] = &[
    ".pb.go",
    ".pb.cc",
    ".pb.h",
    "_pb2.py",
    "_pb2.pyi",
    "_pb2_grpc.py",
    ".g.dart",
    ".freezed.dart",
];
const GENERATOR_NAMES: &[&str] = &["gen", "generate", "generator", "codegen"];
const TEMPLATE_WORDS: &[&str] = &[
    "template",
    "templates",
    "tmpl",
    "gotmpl",
    "tpl",
    "in",
    "j2",
    "jinja",
    "jinja2",
    "mako",
    "erb",
    "ejs",
    "hbs",
    "mustache",
    "ftl",
    "tt",
];
/// A new file this small is cheap to review, whatever its header claims.
const SMALL_FILE: usize = 16 << 10;

/// A model that read what people have dismissed, and why, would no longer review blind.
pub const DISMISSALS_FILE: &str = ".diff-review/dismissed.yml";

pub fn is_dismissals_file(path: &str) -> bool {
    path.eq_ignore_ascii_case(DISMISSALS_FILE)
}

pub fn by_name(path: &str) -> Option<Skip> {
    let name = file_name(path);
    let ends_with_any = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
    if LOCK_FILES.contains(&name) {
        Some(Skip::LockFile)
    } else if ends_with_any(MINIFIED_ENDINGS) {
        Some(Skip::Minified)
    } else if ends_with_any(GENERATED_ENDINGS) {
        Some(Skip::Generated)
    } else {
        None
    }
}

/// Every version must qualify, so that a branch cannot exempt a file by giving it a header or a long line.
pub fn by_content(path: &str, old: Option<&str>, new: Option<&str>) -> Option<Skip> {
    let all = |test: &dyn Fn(&str) -> bool| old.into_iter().chain(new).all(test);
    let is_web_asset = [".js", ".mjs", ".cjs", ".css"]
        .iter()
        .any(|ending| path.ends_with(ending));
    let named_generated = path
        .split(['/', '.', '_', '-'])
        .any(|word| matches!(word, "gen" | "generated"));
    let header_is_credible = !is_generator(path)
        && (old.is_some() || named_generated || all(&|text| text.len() > SMALL_FILE));
    if all(&is_lfs_pointer) {
        Some(Skip::LfsPointer)
    } else if is_web_asset && all(&looks_minified) {
        Some(Skip::Minified)
    } else if header_is_credible && all(&has_generated_header) {
        Some(Skip::Generated)
    } else {
        None
    }
}

/// A generator and its templates carry the header of their output, and a person wrote them.
fn is_generator(path: &str) -> bool {
    let (stem, _) = file_name(path).split_once('.').unwrap_or_default();
    let mut words = path.split(['/', '.']);
    GENERATOR_NAMES.contains(&stem) || words.any(|word| TEMPLATE_WORDS.contains(&word))
}

fn is_lfs_pointer(text: &str) -> bool {
    let is_field = |line: &str| {
        ["oid ", "size ", "ext-"]
            .iter()
            .any(|it| line.starts_with(it))
    };
    text.len() < 1024
        && text.starts_with("version https://git-lfs.github.com/spec/")
        && text.lines().skip(1).all(is_field)
}

/// One line that a person may have written is enough to have the file reviewed.
fn looks_minified(text: &str) -> bool {
    let mut code = text
        .lines()
        .filter(|line| !is_blank_or_comment(line))
        .peekable();
    text.len() > 2048 && code.peek().is_some() && code.all(is_packed_code)
}

/// Long, and full of blocks, which a line that holds an image or a text is not.
fn is_packed_code(line: &str) -> bool {
    line.len() > 400 && line.matches('{').count() >= line.len().div_ceil(500)
}

/// A minifier keeps licences and the address of the source map.
fn is_blank_or_comment(line: &str) -> bool {
    let line = line.trim();
    let goes_on = line
        .split_once("*/")
        .is_some_and(|(_, rest)| !rest.is_empty());
    let is_in_block = line.starts_with("/*") || (line.starts_with('*') && !line.contains('{'));
    line.is_empty() || line.starts_with("//") || (is_in_block && !goes_on)
}

fn has_generated_header(text: &str) -> bool {
    text.lines().take(5).any(is_generated_notice)
}

fn is_generated_notice(line: &str) -> bool {
    let is_comment = line
        .trim_start()
        .starts_with(['/', '#', '*', '-', '<', ';']);
    if line.len() >= 300 || !is_comment {
        return false;
    }
    // "The files in out/ are generated" is a person's remark about other files.
    let words = line
        .trim_start_matches(|c: char| !c.is_alphabetic())
        .to_lowercase();
    let starts = [
        "generated",
        "code generated",
        "auto-generated",
        "autogenerated",
        "automatically generated",
    ];
    let is_about_itself = starts.iter().any(|it| words.starts_with(it))
        || has_any(
            &words,
            &["this file is", "this file was", "this file has been"],
        );
    is_about_itself
        && (line.contains("@generated")
            || (words.contains("generated") && line.contains("DO NOT EDIT")))
}
