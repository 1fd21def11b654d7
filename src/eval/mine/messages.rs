//! What commit messages say: which commits are fixes, and which are probably clean.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use regex::Regex;

use crate::error::{Context, Result};
use crate::git::LoggedCommit;

/// How long a commit must have gone unfixed to count as probably clean, in seconds.
const CLEAN_AGE: i64 = 180 * 24 * 3600;
const TRAILER: &str = r"(?im)^\s*fixes:?\s+(?:commit\s+)?([0-9a-f]{7,64})\b";
const FIX: &str = r"(?i)\b((bug|hot)?fix(e[sd])?|bug|crash|panic|regression|revert)\b";
/// Chores that can be done in source files, so that neither path nor diff gives them away.
const CHORE: &str = r"(?ix)
    ^(docs?|ci|build|tests?|chore|style|deps|release)(\(.*\))?:
    | \b(typos?|spelling|misspel\w+|grammar|wording|docs?|docstrings?|documentation|cosmetics?
        | warnings?|lint\w*|clippy|flake8|pep8|ruff|mypy|pyright|typing|type\ (hint|annotation|check)\w*
        | ci|builds?|compil(e|ing|ation)|(code|coding)\ style|style\ cleanup|bump\w*|dependabot)\b
    | \b(update|upgrade)\ (dev\ )?(requirements|dependencies|deps|tests)\b
    | \bfix(e[sd])?\ (the\ |failing\ |flaky\ )?(tests?|style)\b";

/// A commit that says it fixes a bug.
pub struct Fix<'a> {
    pub commit: &'a LoggedCommit,
    /// The commit that its `Fixes:` line names.
    pub named: Option<&'a str>,
}

pub struct Messages<'a> {
    log: &'a [LoggedCommit],
    by_id: BTreeMap<&'a str, &'a LoggedCommit>,
    trailer: Regex,
    fix: Regex,
    chore: Regex,
    hash: Regex,
}

fn subject(commit: &LoggedCommit) -> &str {
    commit.message.lines().next().unwrap_or_default()
}

impl<'a> Messages<'a> {
    pub fn new(log: &'a [LoggedCommit]) -> Result<Self> {
        let pattern = |text: &str| Regex::new(text).context("bad pattern");
        Ok(Self {
            log,
            by_id: log.iter().map(|it| (it.id.as_str(), it)).collect(),
            trailer: pattern(TRAILER)?,
            fix: pattern(FIX)?,
            chore: pattern(CHORE)?,
            hash: pattern(r"(?i)\b[0-9a-f]{7,64}\b")?,
        })
    }

    /// Newest first, with those that name their commit before the rest.
    pub fn fixes(&self) -> Vec<Fix<'a>> {
        let mut fixes = Vec::new();
        for commit in self.log {
            let named: BTreeSet<_> = self
                .trailer
                .captures_iter(&commit.message)
                .filter_map(|found| self.full_id(&found[1].to_lowercase()))
                .collect();
            let is_fix = !named.is_empty() || self.fix.is_match(subject(commit));
            if !is_fix || self.is_chore(&commit.id) {
                continue;
            }
            let unnamed = named.is_empty().then_some(None);
            let targets = named.into_iter().map(Some).chain(unnamed);
            fixes.extend(targets.map(|named| Fix { commit, named }));
        }
        fixes.sort_by_key(|fix| fix.named.is_none());
        fixes
    }

    /// The old commits that are no fix, chore or back-port, and that no message mentions.
    pub fn unsuspected(&self) -> impl Iterator<Item = &'a str> {
        let mentioned: HashSet<_> = self
            .log
            .iter()
            .flat_map(|commit| self.hash.find_iter(&commit.message))
            .filter_map(|found| found.as_str().get(..7))
            .map(str::to_lowercase)
            .collect();
        self.old_enough()
            .iter()
            .filter(move |commit| commit.id.get(..7).is_some_and(|id| !mentioned.contains(id)))
            .filter(|commit| self.is_ordinary(commit))
            .map(|commit| commit.id.as_str())
    }

    pub fn is_chore(&self, id: &str) -> bool {
        self.by_id
            .get(id)
            .is_some_and(|commit| self.chore.is_match(subject(commit)))
    }

    fn is_ordinary(&self, commit: &LoggedCommit) -> bool {
        !self.fix.is_match(subject(commit))
            && !self.is_chore(&commit.id)
            && !self.trailer.is_match(&commit.message)
            && !commit.message.contains("(cherry picked from commit ")
    }

    /// `None` unless just one commit of this history starts so.
    fn full_id(&self, start: &str) -> Option<&'a str> {
        let later = self.by_id.range(start..).map(|(_, it)| it.id.as_str());
        let mut matching = later.take_while(|id| id.starts_with(start));
        matching.next().filter(|_| matching.next().is_none())
    }

    /// The commits of at least [`CLEAN_AGE`], or the older half if that is more.
    fn old_enough(&self) -> &'a [LoggedCommit] {
        let newest = self.log.first().map_or(0, |commit| commit.time);
        let young = self
            .log
            .iter()
            .take_while(|commit| newest - commit.time < CLEAN_AGE)
            .count();
        &self.log[young.min(self.log.len() / 2)..]
    }
}
