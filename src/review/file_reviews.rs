//! The cache that the hook, a run by hand, the background and CI share: which of a range's files
//! one reviewer has already reviewed, and what is left to send.
//!
//! A file's review is stored under its patch, context included. It lists the readings that together
//! cover the patch: one of the whole, and then one for each later edit.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::plan::{Plan, Reviewer};
use super::reading::Reading;
use super::request::Request;
use crate::domain::{Finding, Mark, Opinion, Side, extend_distinct};
use crate::error::Result;
use crate::git::{ChangeSet, FileChange, Oid, Snapshot};
use crate::state::{Key, Results};

/// After this many edits a file is read whole again.
const MOST_READINGS_OF_A_FILE: usize = 12;
/// How far back a branch's commits are searched for an earlier review.
const MOST_COMMITS: usize = 100;
const DIFFERENCE: &str = "only what changed since it was last reviewed";

/// The last complete review of a line of commits.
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
    plan: &'a Plan<'a>,
    results: &'a Results,
    /// Names the reviewer, its model and the criteria.
    reviewer: Key,
    last: Option<LastVersion>,
    /// Each is a whole patch, or the difference from the version that was reviewed.
    pub to_send: Vec<FileChange>,
    /// No stored reading has judged the criteria for this change.
    pub needs_criteria: bool,
    /// By path, the readings that cover the file, or the version that its difference starts from.
    covering: BTreeMap<String, Vec<Key>>,
    /// Those of them that hold, as of this range.
    readings: BTreeMap<Key, Reading>,
    /// The readings that are to be stored again, once the edits that they rely on are reviewed.
    refreshed: Vec<Key>,
    criteria: Option<Reading>,
}

impl<'a> FileReviews<'a> {
    /// The key that a run holds while it reviews the branch, so that another waits and then reuses.
    pub fn branch_key(plan: &Plan, reviewer: &Reviewer) -> Key {
        let reviewer = reviewer.key(plan.request, &plan.criteria);
        reviewer.and(["branch", plan.request.branch_name()])
    }

    pub fn find(plan: &'a Plan<'a>, results: &'a Results, reviewer: &Reviewer) -> Result<Self> {
        let mut reviews = Self {
            plan,
            results,
            reviewer: reviewer.key(plan.request, &plan.criteria),
            last: None,
            to_send: Vec::new(),
            needs_criteria: false,
            covering: BTreeMap::new(),
            readings: BTreeMap::new(),
            refreshed: Vec::new(),
            criteria: None,
        };
        reviews.last = reviews.last_version(&Self::branch_key(plan, reviewer));
        reviews.find_by_patch()?;
        reviews.drop_lapsed();
        if !plan.criteria.is_empty() && reviews.to_send.is_empty() {
            let stored: Option<Reading> = results.get(&reviews.criteria_key());
            reviews.criteria = stored.and_then(|it| it.holding(&plan.scope.view, &BTreeSet::new()));
        }
        reviews.needs_criteria = !plan.criteria.is_empty() && reviews.criteria.is_none();
        Ok(reviews)
    }

    fn key_of(&self, file: &FileChange) -> Key {
        self.key_of_patch(file, &file.digest)
    }

    fn key_of_patch(&self, file: &FileChange, patch: &str) -> Key {
        let rules = self.plan.guidance.rules_for(file);
        self.reviewer.and(["file", patch]).and(rules)
    }

    fn criteria_key(&self) -> Key {
        let change = &self.plan.scope.view.change().id;
        self.reviewer
            .and(["criteria", change, &self.plan.team_rules])
    }

    fn commit_key(&self, commit: Oid) -> Key {
        self.reviewer.and(["commit", &commit.to_string()])
    }

    /// The branch's last review, unless that work was abandoned. Else that of its newest commit.
    fn last_version(&self, branch_key: &Key) -> Option<LastVersion> {
        let scope = &self.plan.scope;
        let range = &self.plan.request.range;
        // Pushing HEAD~2 does not take back the two newer commits.
        if (range.own || range.uncommitted.is_some())
            && let Some(last) = self.results.get::<LastVersion>(branch_key)
            && last.commits.iter().any(|mark| scope.holds_commit(mark))
        {
            return Some(last);
        }
        let mut commits = scope.commits.ids.iter().take(MOST_COMMITS);
        commits.find_map(|commit| self.results.get(&self.commit_key(*commit)))
    }

    fn find_by_patch(&mut self) -> Result<()> {
        let change = self.plan.scope.view.change();
        for file in change.reviewable() {
            if let Some(readings) = self.results.get(&self.key_of(file)) {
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
        let last = self.last.as_ref()?;
        let key = self.key_of_patch(file, last.patches.get(&file.path)?);
        let readings: Vec<Key> = self.results.get(&key)?;
        // A difference between two versions of the new path would not show that the old one went.
        let is_same_move = last.renamed.contains(&file.path) == is_renamed(file);
        let is_due = !is_same_move
            || readings.len() >= MOST_READINGS_OF_A_FILE
            || self.has_lost_claim(&file.path, last);
        (!is_due).then_some(readings)
    }

    /// The difference from the reviewed version, if only the branch has edited the file since.
    /// `source` is its path at the start.
    fn since_last_version(&self, path: &str, source: &str) -> Result<Option<FileChange>> {
        let Request { repo, range, .. } = self.plan.request;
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
        let rules = self.plan.request.change_rules();
        let mut difference = ChangeSet::file_since(repo, range, &rules, head, path)?;
        if let Some(file) = &mut difference {
            file.remarks.push(DIFFERENCE.to_owned());
        }
        Ok(difference)
    }

    /// A grave claim whose code was edited before any challenge saw it has to be found again.
    fn has_lost_claim(&self, path: &str, last: &LastVersion) -> bool {
        let plan = self.plan;
        last.findings.iter().any(|claim| {
            let is_followed = plan
                .earlier
                .blockers
                .iter()
                .any(|it| it.recorded.id == claim.id);
            let is_grave = plan.policy.fail_on.covers(claim.severity);
            claim.file == path
                && is_grave
                && !is_followed
                && plan.scope.view.code.relocate(claim).is_none()
        })
    }

    /// Sends the whole patch of each file that rests on a reading which no longer holds.
    fn drop_lapsed(&mut self) {
        let view = &self.plan.scope.view;
        let shown_now: BTreeSet<_> = self.to_send.iter().map(|it| it.path.clone()).collect();
        for key in BTreeSet::from_iter(self.covering.values().flatten()) {
            let Some(stored) = self.results.get::<Reading>(key) else {
                continue;
            };
            let is_current = stored.is_current(view);
            if let Some(reading) = stored.holding(view, &shown_now) {
                self.readings.insert(key.clone(), reading);
                if !is_current {
                    self.refreshed.push(key.clone());
                }
            }
        }
        let has_lapsed = |_: &String, keys: &mut Vec<Key>| {
            keys.iter().any(|key| !self.readings.contains_key(key))
        };
        let lapsed: BTreeMap<_, _> = self.covering.extract_if(.., has_lapsed).collect();
        self.to_send.retain(|file| !lapsed.contains_key(&file.path));
        let whole = view
            .change()
            .reviewable()
            .filter(|file| lapsed.contains_key(&file.path));
        self.to_send.extend(whole.cloned());
    }

    /// Adds what the earlier readings said to a new `opinion`, wherever its code still stands.
    pub fn add_earlier(&self, opinion: &mut Opinion) {
        let view = &self.plan.scope.view;
        if let Some(last) = &self.last {
            let start = self.plan.request.range.base.map(|id| id.to_string());
            // A wider range may have found them in code that this one starts from.
            let is_inherited =
                |it: &&Finding| last.start != start && view.code.has_code_of(it, Side::Old);
            self.add_standing(opinion, last.findings.iter().filter(|it| !is_inherited(it)));
        }
        let mut newest_first = Vec::new();
        for keys in self.covering.values() {
            extend_distinct(&mut newest_first, keys.iter().rev());
        }
        let readings = newest_first
            .into_iter()
            .filter_map(|key| self.readings.get(key));
        for reading in readings.chain(&self.criteria) {
            self.add_standing(opinion, reading.opinion.findings.iter());
            extend_distinct(&mut opinion.checked, reading.opinion.checked.clone());
            extend_distinct(&mut opinion.notes, reading.opinion.notes.clone());
            if reading.was_made_for(view) {
                extend_distinct(&mut opinion.discarded, reading.opinion.discarded.clone());
            }
        }
        if let Some(reading) = &self.criteria {
            opinion.criteria = reading.opinion.criteria.clone();
        }
    }

    /// A newer finding on the same code takes the place of an older one.
    fn add_standing<'f>(&self, opinion: &mut Opinion, older: impl Iterator<Item = &'f Finding>) {
        let code = &self.plan.scope.view.code;
        let mut standing: Vec<_> = older.filter_map(|it| code.relocate(it)).collect();
        standing.retain(|old| {
            let replaces = |new: &Finding| {
                new.id == old.id || (new.coincides_with(old) && new.severity <= old.severity)
            };
            !opinion.findings.iter().any(replaces)
        });
        opinion.findings.extend(standing);
    }

    /// Stores the review of one file that was sent, all of which `readings` have read.
    pub fn keep_file(&self, path: &str, readings: Vec<Key>) {
        if let Some(file) = self.plan.scope.view.change().file_now_at(path) {
            let earlier = self.covering.get(path).cloned().unwrap_or_default();
            self.results
                .put(&self.key_of(file), &[earlier, readings].concat());
        }
    }

    pub fn keep_criteria(&self, reading: &Reading) {
        self.results.put(&self.criteria_key(), reading);
    }

    /// Once all that was sent has been read, the range is the version that later edits start from.
    pub fn keep_version(&self, branch_key: &Key, findings: &[Finding]) {
        for key in &self.refreshed {
            self.results.put(key, &self.readings.get(key));
        }
        let range = &self.plan.request.range;
        // A snapshot of uncommitted work is gone when this run ends.
        let (Some(head), None) = (range.head, range.uncommitted) else {
            return;
        };
        let scope = &self.plan.scope;
        let commits = scope.commits.ids.iter().take(MOST_COMMITS);
        let files = scope.view.change().reviewable();
        let renamed = scope.view.change().reviewable().filter(|it| is_renamed(it));
        let version = LastVersion {
            start: range.base.map(|id| id.to_string()),
            head: head.to_string(),
            commits: commits.map(|id| Mark::of_commit(id, None)).collect(),
            patches: files
                .map(|it| (it.path.clone(), it.digest.clone()))
                .collect(),
            renamed: renamed.map(|it| it.path.clone()).collect(),
            findings: findings.to_vec(),
        };
        self.results.put(&self.commit_key(head), &version);
        if range.own {
            self.results.put(branch_key, &version);
        }
    }
}

fn is_renamed(file: &FileChange) -> bool {
    file.old_path.is_some() && !file.is_copy
}
