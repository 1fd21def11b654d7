//! The cache that the hook, a run by hand, the background and CI share: which of a range's files
//! one reviewer has already reviewed, and what is left to send.
//!
//! A file's review is stored under its patch, context included. It lists the readings that together
//! cover the patch: one of the whole, and then one for each later edit.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::dialogue::Record;
use super::request::Request;
use super::reviewer::Reviewer;
use super::run::Run;
use super::scope::Scope;
use crate::domain::{Finding, Lookup, Mark, Side, Submission, extend_distinct};
use crate::error::Result;
use crate::git::{ChangeSet, FileChange, Oid, Snapshot};
use crate::state::Key;

/// After this many edits a file is read whole again.
const MOST_READINGS_OF_A_FILE: usize = 12;
/// How far back a branch's commits are searched for an earlier review.
const MOST_COMMITS: usize = 100;
const DIFFERENCE: &str = "only what changed since it was last reviewed";
/// Enough for a branch, its working tree and a branch or two on top of it.
const MOST_VERSIONS: usize = 4;

/// What one model context made of some files, and the ranges for which that is known to be valid.
#[derive(Clone, Serialize, Deserialize)]
pub struct Reading {
    #[serde(rename = "opinion")]
    pub submission: Submission,
    /// The timeout of the run, if it was hurried.
    hurried_within: Option<Duration>,
    /// Newest first. The last is the one that it was made for.
    versions: Vec<Version>,
}

/// A range, and what a reading's tool calls gave in it.
#[derive(Clone, Serialize, Deserialize)]
struct Version {
    start_tree: String,
    /// By path, the digest of each patch of the range.
    patches: BTreeMap<String, String>,
    lines_read: Vec<Lookup>,
}

impl Reading {
    pub fn new(mut submission: Submission, record: Record, scope: &Scope) -> Self {
        submission.notes = record.notes;
        Self {
            submission,
            hurried_within: record.was_hurried.then(|| scope.request.timeout()),
            versions: vec![Version::of(scope, record.lookups)],
        }
    }

    /// Whether it was hurried, and this run has more time.
    pub fn lacked_time(&self, scope: &Scope) -> bool {
        let timeout = scope.request.timeout();
        self.hurried_within.is_some_and(|then| then < timeout)
    }

    /// Whether it was made for this very range, or has been refreshed for it.
    pub fn is_current(&self, scope: &Scope) -> bool {
        let mut versions = self.versions.iter();
        versions.any(|it| it.start_tree == scope.start_tree && it.patches == scope.patches)
    }

    /// The reading as of the present range, if all that it read is the same or is `shown_now`.
    fn refreshed(mut self, scope: &Scope, shown_now: &BTreeSet<String>) -> Option<Self> {
        if !self.is_current(scope) && !self.lacked_time(scope) {
            let mut versions = self.versions.iter();
            let lines_read = versions.find_map(|it| it.lines_read_now(scope, shown_now))?;
            self.versions.insert(0, Version::of(scope, lines_read));
            // The version that it was made for stays.
            if self.versions.len() > MOST_VERSIONS {
                self.versions.remove(MOST_VERSIONS - 1);
            }
        }
        (!self.lacked_time(scope)).then_some(self)
    }
}

impl Version {
    fn of(scope: &Scope, lines_read: Vec<Lookup>) -> Self {
        Self {
            start_tree: scope.start_tree.clone(),
            patches: scope.patches.clone(),
            lines_read,
        }
    }

    /// `None` if the code that was read has changed, and the change is not shown now.
    fn lines_read_now(&self, scope: &Scope, shown_now: &BTreeSet<String>) -> Option<Vec<Lookup>> {
        if self.start_tree == scope.start_tree {
            let paths = self.patches.keys().chain(scope.patches.keys());
            let edited = paths.filter(|path| self.patches.get(*path) != scope.patches.get(*path));
            let unseen: Vec<_> = edited.filter(|path| !shown_now.contains(*path)).collect();
            if unseen.is_empty() {
                let refreshed = self.lines_read.iter().map(|it| scope.refreshed(it));
                return Some(refreshed.flatten().collect());
            }
            // The reviewer saw another file's patch, which has since been edited without review.
            for path in unseen {
                let skip = scope.change().file(path).and_then(|file| file.skip);
                if self.patches.contains_key(path) && skip.is_none() {
                    return None;
                }
            }
        }
        let is_unchanged = scope.all_hold(&self.lines_read);
        is_unchanged.then(|| self.lines_read.clone())
    }
}

/// The last complete review of a branch.
#[derive(Serialize, Deserialize)]
struct LastVersion {
    start: Option<String>,
    head: String,
    commits: Vec<Mark>,
    /// By path, the digest of each patch that was reviewed.
    patches: BTreeMap<String, String>,
    /// The paths of the files that were renamed, not counting copies.
    renamed: BTreeSet<String>,
    findings: Vec<Finding>,
}

pub struct FileReviews<'a> {
    run: &'a Run<'a>,
    /// Names the reviewer, its model and the criteria.
    reviewer: Key,
    last: Option<LastVersion>,
    /// Each is a whole patch, or the difference from the version that was reviewed.
    pub to_send: Vec<FileChange>,
    /// By path, the readings that cover the file, or the version that its difference starts from.
    covering: BTreeMap<String, Vec<Key>>,
    /// Those of them that are still valid.
    readings: BTreeMap<Key, Reading>,
    /// The readings that are to be stored again, once the edits that they rely on are reviewed.
    refreshed: Vec<Key>,
    /// The reading that judged the criteria for this change.
    criteria: Option<Reading>,
}

impl<'a> FileReviews<'a> {
    pub fn new(run: &'a Run, reviewer: &Reviewer) -> Self {
        Self {
            run,
            reviewer: reviewer.key(run.request, &run.criteria),
            last: None,
            to_send: Vec::new(),
            covering: BTreeMap::new(),
            readings: BTreeMap::new(),
            refreshed: Vec::new(),
            criteria: None,
        }
    }

    /// Reads what is stored, and works out what is left to send.
    pub fn load(mut self) -> Result<Self> {
        let run = self.run;
        self.last = self.last_version();
        self.find_by_patch()?;
        self.drop_lapsed();
        if !run.criteria.is_empty() && self.to_send.is_empty() {
            let stored: Option<Reading> = run.results.get(&self.criteria_key());
            self.criteria = stored.and_then(|it| it.refreshed(&run.scope, &BTreeSet::new()));
        }
        Ok(self)
    }

    pub fn needs_criteria(&self) -> bool {
        !self.run.criteria.is_empty() && self.criteria.is_none()
    }

    /// A run also locks this key while it reviews the branch, so that another run waits for it.
    pub fn branch_key(&self) -> Key {
        let branch = self.run.request.branch_name();
        self.reviewer.and(["branch", branch])
    }

    fn file_key(&self, file: &FileChange, patch: &str) -> Key {
        let rules = self.run.guidance.rules_for(file);
        self.reviewer.and(["file", patch]).and(rules)
    }

    fn criteria_key(&self) -> Key {
        let (change, rules) = (self.run.scope.change(), &self.run.team_rules);
        self.reviewer.and(["criteria", &change.id, rules])
    }

    fn commit_key(&self, commit: Oid) -> Key {
        self.reviewer.and(["commit", &commit.to_string()])
    }

    /// The branch's last review, unless that work was abandoned. Else that of its newest commit.
    fn last_version(&self) -> Option<LastVersion> {
        let Run { scope, results, .. } = self.run;
        let range = &scope.request.range;
        // Pushing HEAD~2 does not take back the two newer commits.
        if (range.own || range.uncommitted.is_some())
            && let Some(last) = results.get::<LastVersion>(&self.branch_key())
            && last.commits.iter().any(|mark| scope.holds_commit(mark))
        {
            return Some(last);
        }
        let mut commits = scope.commits.ids.iter().take(MOST_COMMITS);
        commits.find_map(|commit| results.get(&self.commit_key(*commit)))
    }

    fn find_by_patch(&mut self) -> Result<()> {
        let change = self.run.scope.change();
        for file in change.reviewable() {
            if let Some(readings) = self.run.results.get(&self.file_key(file, &file.digest)) {
                self.covering.insert(file.path.clone(), readings);
            } else if let Some(readings) = self.readings_of_last_version(file)
                && let Some(difference) = self.since_last_version(&file.path, file.source_path())?
            {
                self.covering.insert(file.path.clone(), readings);
                self.to_send.push(difference);
            } else {
                self.to_send.push(file.clone());
            }
        }
        // A file that is now as it was at the start has no patch, but other files may miss its edit.
        let earlier_paths = self.last.iter().flat_map(|last| last.patches.keys());
        for path in earlier_paths.filter(|path| change.file(path).is_none()) {
            self.to_send.extend(self.since_last_version(path, path)?);
        }
        Ok(())
    }

    /// `None` when the file is due to be read whole.
    fn readings_of_last_version(&self, file: &FileChange) -> Option<Vec<Key>> {
        let run = self.run;
        let last = self.last.as_ref()?;
        let key = self.file_key(file, last.patches.get(&file.path)?);
        let readings: Vec<Key> = run.results.get(&key)?;

        // A grave claim whose code was edited before any challenge saw it has to be found again.
        let is_lost = |claim: &Finding| {
            let mut blockers = run.earlier.blockers.iter();
            claim.file == file.path
                && run.policy.fail_on.covers(claim.severity)
                && blockers.all(|it| it.recorded.id != claim.id)
                && run.scope.code.relocate(claim).is_none()
        };
        // A difference between two versions of the new path would not show that the old one went.
        let is_same_move = last.renamed.contains(&file.path) == is_renamed(file);
        let is_due = !is_same_move
            || readings.len() >= MOST_READINGS_OF_A_FILE
            || last.findings.iter().any(is_lost);
        (!is_due).then_some(readings)
    }

    /// The difference from the reviewed version, if only the branch has edited the file since.
    /// `source` is its path at the start.
    fn since_last_version(&self, path: &str, source: &str) -> Result<Option<FileChange>> {
        let Request { repo, range, .. } = self.run.request;
        let Some(last) = &self.last else {
            return Ok(None);
        };
        let Some(head) = repo.known_commit(&last.head) else {
            return Ok(None);
        };
        let start = last.start.as_ref().and_then(|id| repo.known_commit(id));
        let at_earlier_start = Snapshot::of_commit(repo, start)?.entry(source)?;
        if at_earlier_start != range.old_side(repo)?.entry(source)? {
            return Ok(None);
        }
        let rules = self.run.request.change_rules();
        let mut difference = ChangeSet::file_since(repo, range, &rules, head, path)?;
        if let Some(file) = &mut difference {
            file.remarks.push(DIFFERENCE.to_owned());
        }
        Ok(difference)
    }

    /// Sends the whole patch of each file that has a reading which is no longer valid.
    fn drop_lapsed(&mut self) {
        let Run { scope, results, .. } = self.run;
        let shown_now: BTreeSet<_> = self.to_send.iter().map(|it| it.path.clone()).collect();
        for key in BTreeSet::from_iter(self.covering.values().flatten()) {
            let stored: Option<Reading> = results.get(key);
            let is_current = stored.as_ref().is_some_and(|it| it.is_current(scope));
            if let Some(reading) = stored.and_then(|it| it.refreshed(scope, &shown_now)) {
                self.readings.insert(key.clone(), reading);
                if !is_current {
                    self.refreshed.push(key.clone());
                }
            }
        }

        let is_valid = |key: &Key| self.readings.contains_key(key);
        let covering = &mut self.covering;
        let lapsed =
            BTreeMap::from_iter(covering.extract_if(.., |_, keys| !keys.iter().all(is_valid)));
        self.to_send.retain(|file| !lapsed.contains_key(&file.path));
        let files = scope.change().reviewable();
        let whole = files.filter(|file| lapsed.contains_key(&file.path));
        self.to_send.extend(whole.cloned());
    }

    /// Adds what the earlier readings said to a new submission, wherever its code still stands.
    pub fn add_earlier(&self, new: &mut Submission) {
        let scope = &self.run.scope;
        if let Some(last) = &self.last {
            let start = scope.request.range.base.map(|id| id.to_string());
            // A wider range may have found them in code that this one starts from.
            let is_own =
                |it: &&Finding| last.start == start || !scope.code.has_code_of(it, Side::Old);
            self.add_findings(new, last.findings.iter().filter(is_own));
        }
        let mut newest_first = Vec::new();
        for keys in self.covering.values() {
            extend_distinct(&mut newest_first, keys.iter().rev());
        }
        let readings = newest_first.iter().flat_map(|key| self.readings.get(*key));
        for reading in readings.chain(&self.criteria) {
            let old = &reading.submission;
            self.add_findings(new, old.findings.iter());
            extend_distinct(&mut new.checked, old.checked.clone());
            extend_distinct(&mut new.notes, old.notes.clone());
            // Ungrounded claims cannot be found again, so they count only for the same patches.
            if reading.versions.last().map(|it| &it.patches) == Some(&scope.patches) {
                extend_distinct(&mut new.discarded, old.discarded.clone());
            }
        }
        if let Some(reading) = &self.criteria {
            new.criteria = reading.submission.criteria.clone();
        }
    }

    /// A newer finding on the same code takes the place of an older one.
    fn add_findings<'f>(&self, new: &mut Submission, older: impl Iterator<Item = &'f Finding>) {
        let code = &self.run.scope.code;
        let mut present: Vec<_> = older.filter_map(|it| code.relocate(it)).collect();
        present.retain(|old| {
            let replaces = |it: &Finding| {
                it.id == old.id || (it.coincides_with(old) && it.severity <= old.severity)
            };
            !new.findings.iter().any(replaces)
        });
        new.findings.extend(present);
    }

    /// Stores the review of one file that was sent, all of which `readings` have read.
    pub fn keep_file(&self, path: &str, readings: Vec<Key>) {
        if let Some(file) = self.run.scope.change().file_now_at(path) {
            let earlier = self.covering.get(path).cloned().unwrap_or_default();
            let key = self.file_key(file, &file.digest);
            self.run.results.put(&key, &[earlier, readings].concat());
        }
    }

    pub fn keep_criteria(&self, reading: &Reading) {
        self.run.results.put(&self.criteria_key(), reading);
    }

    /// Once all that was sent has been read, the range is the version that later edits start from.
    pub fn keep_version(&self, findings: &[Finding]) {
        let Run { scope, results, .. } = self.run;
        for key in &self.refreshed {
            results.put(key, &self.readings.get(key));
        }
        let range = &scope.request.range;
        // A snapshot of uncommitted work is gone when this run ends.
        let (Some(head), None) = (range.head, range.uncommitted) else {
            return;
        };
        let commits = scope.commits.ids.iter().take(MOST_COMMITS);
        let files = || scope.change().reviewable();
        let patches = files().map(|it| (it.path.clone(), it.digest.clone()));
        let renamed = files().filter(|it| is_renamed(it));
        let version = LastVersion {
            start: range.base.map(|id| id.to_string()),
            head: head.to_string(),
            commits: commits.map(|id| Mark::of_commit(id, None)).collect(),
            patches: patches.collect(),
            renamed: renamed.map(|it| it.path.clone()).collect(),
            findings: findings.to_vec(),
        };
        results.put(&self.commit_key(head), &version);
        if range.own {
            results.put(&self.branch_key(), &version);
        }
    }
}

fn is_renamed(file: &FileChange) -> bool {
    file.old_path.is_some() && !file.is_copy
}
