//! Picks files by folder and pattern: the `Glob` tool, and the same filter for the other tools.

use globset::{GlobBuilder, GlobMatcher};
use schemars::JsonSchema;
use serde_json::Value;

use super::call::{Call, Output, capped};
use super::workspace::Workspace;
use crate::domain::Side;
use crate::git::normalize;
use crate::text::{self, loose};

pub const DESCRIPTION: &str = "List files that match a pattern such as **/*.py.";

/// The ways in which a git pathspec leaves a path out.
const EXCLUSIONS: [&str; 3] = [":!", ":^", ":(exclude)"];

#[derive(JsonSchema)]
#[expect(dead_code, reason = "arguments are read loosely, under several names")]
pub struct Arguments {
    pattern: String,
    /// Folder
    path: Option<String>,
}

pub fn glob(call: &Call, arguments: &Value) -> Output {
    let pattern = loose::text(arguments, &["pattern", "glob"]).ok_or("Glob needs `pattern`.")?;
    let folder = loose::text(arguments, &["path"]);
    let filter = PathFilter::new(call.workspace, folder.as_deref())?;
    let listing = filter.with_glob(Some(pattern))?.list(call)?;
    if listing.is_empty() {
        return Ok("No files match.".into());
    }
    let advice = |_| "Narrow the pattern or the path.".into();
    Ok(capped(listing, call.cap, advice))
}

/// Keeps the paths that lie in one of the scopes and match the glob. With neither, it keeps all.
#[derive(Default)]
pub struct PathFilter {
    /// Files and folders. The root is empty.
    scopes: Vec<String>,
    /// Scopes with wildcards, in which `*` crosses folders as in a git pathspec.
    wild_scopes: Vec<GlobMatcher>,
    glob: Option<GlobMatcher>,
    excluded: Vec<GlobMatcher>,
}

impl PathFilter {
    pub fn new<'s>(
        workspace: &Workspace,
        scopes: impl IntoIterator<Item = &'s str>,
    ) -> Result<Self, String> {
        let mut filter = Self::default();
        for scope in scopes {
            if let Some(path) = EXCLUSIONS.iter().find_map(|it| scope.strip_prefix(it)) {
                let inside = format!("{}/**", path.trim_end_matches('/'));
                filter.excluded.push(compile(path, true)?);
                filter.excluded.push(compile(&inside, true)?);
                continue;
            }
            // A changed file counts even on the side that lacks it.
            let changed = normalize(scope).filter(|path| workspace.change.file(path).is_some());
            let resolved = || workspace.resolve(scope, Side::New).map(|(path, _)| path);
            match changed.map_or_else(resolved, Ok) {
                Ok(path) => filter.scopes.push(path),
                Err(_) if scope.contains(['*', '?', '[']) => {
                    filter.wild_scopes.push(compile(scope, true)?);
                }
                // Models invent an absolute path for the root.
                Err(_) if scope.starts_with('/') && !text::file_name(scope).contains('.') => {
                    filter.scopes.push(String::new());
                }
                Err(problem) => return Err(problem),
            }
        }
        Ok(filter)
    }

    /// A glob that starts with `!` leaves out what it matches.
    pub fn with_glob(mut self, written: Option<String>) -> Result<Self, String> {
        let Some(written) = written else {
            return Ok(self);
        };
        let glob = written.strip_prefix('!').unwrap_or(&written);
        let glob = glob.trim_start_matches("./").trim_start_matches('/');
        let starts_at_root = glob.contains('/') && self.scopes.iter().all(String::is_empty);
        let folders = if starts_at_root { "" } else { "**/" };
        let matcher = compile(&format!("{folders}{glob}"), false)?;
        if written.starts_with('!') {
            self.excluded.push(matcher);
        } else {
            self.glob = Some(matcher);
        }
        Ok(self)
    }

    pub fn keeps(&self, path: &str) -> bool {
        let matches = |glob: &GlobMatcher| glob.is_match(path);
        let is_inside = |scope: &String| match path.strip_prefix(scope) {
            Some(rest) => scope.is_empty() || rest.is_empty() || rest.starts_with('/'),
            None => false,
        };
        let is_in_scope = (self.scopes.is_empty() && self.wild_scopes.is_empty())
            || self.scopes.iter().any(is_inside)
            || self.wild_scopes.iter().any(matches);
        is_in_scope && self.glob.iter().all(matches) && !self.excluded.iter().any(matches)
    }

    /// One path a line.
    pub fn list(&self, call: &Call) -> Output {
        let mut listing = String::new();
        for (path, _) in call.workspace.files(Side::New)? {
            call.deadline.check()?;
            if self.keeps(path) {
                listing.extend([&text::quote_path(path), "\n"]);
            }
        }
        Ok(listing)
    }
}

fn compile(pattern: &str, crosses_folders: bool) -> Result<GlobMatcher, String> {
    let mut builder = GlobBuilder::new(pattern);
    match builder.literal_separator(!crosses_folders).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(format!("Bad pattern: {error}")),
    }
}
