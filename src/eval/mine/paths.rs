//! Tells a program's source from the tests, docs, CI, build and dependency files around it.

use crate::review::grounding::is_document;
use crate::text::file_name;

const FOLDERS: &[&str] = &[
    "ci",
    "doc",
    "docs",
    "documentation",
    "example",
    "examples",
    "testdata",
    "testsuite",
    "fixtures",
    "e2e",
    "benches",
    "benchmarks",
    "requirements",
    "vendor",
    "third_party",
    "node_modules",
    "cmake",
    "debian",
];
const TEST_WORDS: &[&str] = &["test", "tests", "spec", "conftest", "unittest", "unittests"];
/// Settings, manifests, build scripts and translations.
const ENDINGS: &[&str] = &[
    "yml",
    "yaml",
    "toml",
    "json",
    "xml",
    "ini",
    "cfg",
    "conf",
    "properties",
    "lock",
    "mod",
    "in",
    "ac",
    "am",
    "m4",
    "mk",
    "cmake",
    "build",
    "options",
    "wrap",
    "gradle",
    "kts",
    "sbt",
    "bazel",
    "bzl",
    "nix",
    "gemspec",
    "podspec",
    "cabal",
    "csproj",
    "vcxproj",
    "sln",
    "props",
    "po",
    "pot",
];
const BUILD_SCRIPTS: &[&str] = &[
    "setup.py",
    "noxfile.py",
    "build.rs",
    "build.zig",
    "build.sh",
    "mix.exs",
    "package.swift",
    "gulpfile.js",
    "gruntfile.js",
];
/// Whatever follows them, as in `Dockerfile.dev`.
const BUILD_STEMS: &[&str] = &[
    "makefile",
    "dockerfile",
    "justfile",
    "configure",
    "wscript",
    "wscript_build",
    "gradlew",
];

pub fn is_source(path: &str) -> bool {
    !is_document(path) && !is_test(path) && !is_set_apart(path) && !is_tooling(file_name(path))
}

fn is_test(path: &str) -> bool {
    path.split(['/', '.', '_', '-']).any(|word| {
        TEST_WORDS.contains(&word.to_lowercase().as_str())
            || word.ends_with("Test")
            || word.ends_with("Tests")
    })
}

/// Hidden, as `.github` is, or in a folder for something other than the program.
fn is_set_apart(path: &str) -> bool {
    // In a Java package such as `com/example`, the name means nothing.
    let path = path.to_lowercase().replace("com/example/", "");
    path.split('/')
        .any(|part| part.starts_with('.') || FOLDERS.contains(&part))
}

fn is_tooling(name: &str) -> bool {
    // Such as Gemfile, Jenkinsfile, BUILD and CHANGES.
    if !name.contains('.') && name.starts_with(char::is_uppercase) {
        return true;
    }
    let name = name.to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    BUILD_SCRIPTS.contains(&name.as_str())
        || BUILD_STEMS.contains(&stem)
        || ENDINGS.contains(&ending)
        || name.contains(".config.")
}
