//! Random histories on several branches, two clones and two remotes, against a model of the rules.
//!
//! Git is modelled here too: a commit has a family, which its amended, rebased and cherry-picked
//! forms share. `tests/e2e/histories.rs` plays shorter histories with the real thing.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use super::tests::{RULES, Scene, finding, play};
use super::*;
use crate::domain::*;

const BRANCHES: usize = 3;
const BUGS: u32 = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Commit {
    id: u32,
    family: u32,
    /// It adds the bug that is named after its family.
    is_buggy: bool,
    /// The family whose bug it removes.
    fixes: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
enum Reviewer {
    Finds,
    Misses,
    Fails,
}

#[derive(Clone, Copy, Debug)]
enum Step {
    Commit(bool),
    Fix,
    Amend,
    Rebase,
    CherryPick(usize),
    Merge(usize),
    Reset,
    Rename,
    Fetch(usize),
    Skip(usize),
    Dismiss,
    SignOff,
    Push(usize, Reviewer),
    Tag(usize, Reviewer),
}

#[derive(Default)]
struct Checkout {
    branches: [Vec<Commit>; BRANCHES],
    renames: u32,
    fetched: BTreeSet<u32>,
    state: State,
    /// The model's view: bugs that blocked and that nothing has fixed, and bugs that were decided.
    open: BTreeSet<u32>,
    decided: BTreeSet<u32>,
    /// By a blocked family: the different changes that it blocked since its last pass or decision.
    tries: BTreeMap<u32, BTreeSet<String>>,
}

#[derive(Default)]
struct World {
    clones: [Checkout; 2],
    remotes: [[Vec<Commit>; BRANCHES]; 2],
    last_id: u32,
}

fn mark(family: u32) -> Mark {
    Mark::of_commit(format!("p:{family}"), None)
}

fn bugs_in(commits: &[Commit]) -> BTreeSet<u32> {
    let mut bugs = BTreeSet::new();
    for commit in commits {
        if commit.is_buggy {
            bugs.insert(commit.family);
        }
        bugs.remove(&commit.fixes.unwrap_or(BUGS));
    }
    bugs
}

fn bug_of(finding: &Finding) -> u32 {
    finding.id.parse().unwrap_or(BUGS)
}

fn change_of(commits: &[Commit]) -> String {
    let contents = commits.iter().map(|it| (it.family, it.is_buggy));
    format!("{:?}", contents.collect::<Vec<_>>())
}

impl Checkout {
    fn unfetched(&self, branch: usize) -> Vec<Commit> {
        let mut commits = self.branches[branch].clone();
        commits.retain(|commit| !self.fetched.contains(&commit.id));
        commits
    }

    fn work(&self, branch: usize) -> Work {
        Work {
            branch: format!("{branch}-{}", self.renames),
            marks: self
                .unfetched(branch)
                .iter()
                .map(|it| mark(it.family))
                .collect(),
        }
    }

    fn decide(&mut self, branch: usize, signs_off: bool) {
        let work = self.work(branch);
        let mut blockers = self.state.case_for(&work).outstanding;
        let present = bugs_in(&self.branches[branch]);
        blockers.retain(|blocker| present.contains(&bug_of(blocker)));
        let Some(first) = blockers.first().cloned() else {
            return;
        };
        let mut decision = HumanDecision::default();
        if signs_off {
            decision.action = Action::SignOff {
                only_this_head: false,
            };
            decision.accepted = blockers;
            // A person has also seen the fixes of the other blockers.
            self.open.retain(|bug| !work.marks.contains(&mark(*bug)));
        } else {
            decision.action = Action::DismissFinding(Box::new(first));
        }
        for finding in decision.findings() {
            assert!(self.decided.insert(bug_of(finding)), "decided twice");
            self.open.remove(&bug_of(finding));
        }
        self.tries.clear();
        self.state.apply(&work, Event::Decided(decision));
    }

    /// Whether the hook lets the branch through to a ref that has `there`, with `on_error: warn`.
    fn hook(&mut self, branch: usize, there: &[Commit], reviewer: Reviewer, is_tag: bool) -> bool {
        let mut own = self.unfetched(branch);
        own.retain(|commit| !there.contains(commit));
        let present = bugs_in(&self.branches[branch]);
        let own_bugs = &bugs_in(&own) & &present;
        let work = self.work(branch);
        let policy = Policy::new(Trigger::Push, !is_tag, RULES);
        let change = change_of(&self.branches[branch]);
        let history = self.state.case_for(&work);
        assert!(history.rounds.len() <= 2, "a third round");
        if own.is_empty() {
            return true;
        }
        if settled(&history, &ChangeMark::of_head(&change), false, &policy).is_some() {
            let was_blocked = |mark: &Mark| self.state.marks().any(|known| known == mark);
            assert!(
                work.marks.iter().any(was_blocked),
                "stopped for fetched code"
            );
            return false;
        }
        let report = |bug: &u32| finding(&bug.to_string(), Severity::Blocker);
        let found = match reviewer {
            Reviewer::Finds => Some(own_bugs.iter().map(report).collect()),
            Reviewer::Misses => Some(Vec::new()),
            Reviewer::Fails => None,
        };
        let scene = Scene {
            work: &work,
            change: &change,
            answer: found.as_ref().map(|_| Answer::Confirmed),
            found,
            stands: &|finding| present.contains(&bug_of(finding)),
            writer: &|finding| vec![mark(bug_of(finding))],
        };
        let decision = play(&mut self.state, scene, policy);
        let passes = decision.verdict <= Verdict::NotReviewed;
        assert!(
            !passes || self.open.is_disjoint(&own_bugs),
            "an open blocker got out"
        );
        for fixed in &decision.claims.fixed {
            assert!(!present.contains(&bug_of(fixed)), "cleared while it stands");
            if !is_tag {
                self.open.remove(&bug_of(fixed));
            }
        }
        let spends = decision
            .count
            .events
            .iter()
            .any(|it| matches!(it, Event::RoundSpent(_)));
        for blocker in decision.claims.findings.iter().filter(|it| it.blocking) {
            let bug = bug_of(blocker);
            assert!(
                !self.decided.contains(&bug),
                "a decision is asked for twice"
            );
            assert!(work.marks.contains(&mark(bug)), "stopped for fetched code");
            self.open.insert(bug);
            if spends {
                let tries = self.tries.entry(bug).or_default();
                tries.insert(change.clone());
                assert!(tries.len() <= 2, "a third round");
            }
        }
        self.tries.retain(|bug, _| self.open.contains(bug));
        passes
    }
}

impl World {
    fn play(&mut self, who: usize, branch: usize, step: Step) {
        self.last_id += 100;
        let id = self.last_id + BUGS;
        let clone = &mut self.clones[who];
        let mut commits = clone.branches[branch].clone();
        let fresh = Commit {
            id,
            family: id,
            is_buggy: false,
            fixes: None,
        };
        match step {
            Step::Commit(is_buggy) => commits.push(Commit { is_buggy, ..fresh }),
            Step::Fix => commits.push(Commit {
                fixes: bugs_in(&commits).pop_last(),
                ..fresh
            }),
            Step::Amend => {
                if let Some(last) = commits.pop() {
                    commits.push(Commit {
                        id,
                        is_buggy: false,
                        ..last
                    });
                }
            }
            Step::Rebase => {
                for (offset, commit) in (0..).zip(&mut commits) {
                    if !clone.fetched.contains(&commit.id) {
                        commit.id = id + offset;
                    }
                }
            }
            Step::CherryPick(other) => {
                let picked = clone.branches[other].last();
                commits.extend(picked.map(|&commit| Commit { id, ..commit }));
            }
            Step::Merge(other) => extend_distinct(&mut commits, clone.branches[other].clone()),
            Step::Reset => commits.truncate(commits.len() / 2),
            Step::Rename => clone.renames += 1,
            Step::Fetch(remote) => {
                let theirs = self.remotes[remote][branch].clone();
                let is_known =
                    |commit: &Commit| clone.branches.iter().flatten().any(|it| it == commit);
                let new: Vec<_> = theirs
                    .iter()
                    .filter(|it| !is_known(it))
                    .map(|it| it.id)
                    .collect();
                clone.fetched.extend(new);
                extend_distinct(&mut commits, theirs);
            }
            Step::Skip(remote) => self.remotes[remote][branch] = commits.clone(),
            Step::Dismiss => clone.decide(branch, false),
            Step::SignOff => clone.decide(branch, true),
            Step::Push(remote, reviewer) => {
                if clone.hook(branch, &self.remotes[remote][branch], reviewer, false) {
                    self.remotes[remote][branch] = commits.clone();
                }
            }
            Step::Tag(remote, reviewer) => {
                clone.hook(branch, &self.remotes[remote].concat(), reviewer, true);
            }
        }
        clone.branches[branch] = commits;
    }
}

fn step() -> impl Strategy<Value = Step> {
    let reviewer = || prop_oneof![3 => Just(Reviewer::Finds), 1 => Just(Reviewer::Misses), 1 => Just(Reviewer::Fails)];
    prop_oneof![
        6 => any::<bool>().prop_map(Step::Commit),
        2 => Just(Step::Fix),
        1 => Just(Step::Amend),
        1 => Just(Step::Rebase),
        1 => (0..BRANCHES).prop_map(Step::CherryPick),
        2 => (0..BRANCHES).prop_map(Step::Merge),
        1 => Just(Step::Reset),
        1 => Just(Step::Rename),
        1 => (0..2usize).prop_map(Step::Fetch),
        1 => (0..2usize).prop_map(Step::Skip),
        1 => Just(Step::Dismiss),
        1 => Just(Step::SignOff),
        8 => (0..2usize, reviewer()).prop_map(|(remote, it)| Step::Push(remote, it)),
        1 => (0..2usize, reviewer()).prop_map(|(remote, it)| Step::Tag(remote, it)),
    ]
}

proptest! {
    #![proptest_config(crate::testing::seeded(512))]

    #[test]
    fn no_history_breaks_a_rule_of_the_gate(
        steps in prop::collection::vec((0..2usize, 0..BRANCHES, step()), 1..120),
    ) {
        let mut world = World::default();
        for (who, branch, step) in steps {
            world.play(who, branch, step);
        }
    }
}
