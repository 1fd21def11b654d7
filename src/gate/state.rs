//! All that the gate remembers about a repository, and how each event changes it.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::event::{Action, CaseState, Event, HumanDecision, LeftOpen, Refutation, Review};
use crate::domain::{ChangeMark, Finding, Mark, extend_distinct};

/// The length of the lists that would otherwise grow with every push.
const MOST_REMEMBERED: usize = 300;
const MOST_LAST_REVIEWS: usize = 30;
/// Fewer blockers and cases than this are too cheap to be worth forgetting.
const FORGET_ABOVE: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    #[serde(rename = "lines")]
    pub cases: Vec<Case>,
    pub blockers: Vec<Blocker>,
    /// Blockers that were fixed or refuted. Each is open again where its code lacks the fix.
    #[serde(rename = "dormant")]
    pub cleared: Vec<Finding>,
    /// The changes that have spent a round.
    pub counted: Vec<String>,
    pub refutations: Vec<Refutation>,
    pub decisions: Vec<HumanDecision>,
    pub last_reviews: Vec<LastReview>,
    /// The files of format version 1 that are part of this.
    pub imported: Vec<String>,
    /// Where unreadable state is kept, until a person decides something.
    pub damage: Option<String>,
}

/// Commits that were blocked, and their rounds. Its blockers are those that share a mark with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    pub marks: Vec<Mark>,
    /// The blocking reviews since it was opened or reset.
    pub rounds: Vec<Review>,
    /// The criteria that blocked and have not been met since.
    pub unmet: Vec<String>,
}

impl Case {
    /// Once a person has dismissed all that blocked the last round, nothing is left to decide.
    fn end_if_unblocked(&mut self) {
        if !self.rounds.last().is_some_and(Review::blocks) {
            self.rounds.clear();
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    pub finding: Finding,
    /// The change against which it was last checked.
    pub checked_in: String,
}

impl Blocker {
    fn new(finding: Finding, checked_in: &str) -> Self {
        Self {
            finding,
            checked_in: checked_in.to_owned(),
        }
    }

    fn marks(&self) -> &[Mark] {
        &self.finding.origin.marks
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastReview {
    pub branch: String,
    pub review: Review,
}

/// A range as the state knows it. It selects the cases and decisions that concern a review.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Work {
    /// For people. No rule depends on it.
    pub branch: String,
    /// Those of the state's marks that the range holds.
    pub marks: BTreeSet<Mark>,
}

impl Work {
    pub fn named(branch: &str) -> Self {
        Self {
            branch: branch.to_owned(),
            marks: BTreeSet::from([Mark::of_name(branch)]),
        }
    }

    pub fn shares(&self, marks: &[Mark]) -> bool {
        marks.iter().any(|mark| self.marks.contains(mark))
    }
}

impl State {
    /// A state that holds this one case.
    pub fn of(work: &Work, case: CaseState) -> Self {
        let mut state = Self::default();
        state.import(work, case);
        state
    }

    /// The part that concerns `work`.
    pub fn case_for(&self, work: &Work) -> CaseState {
        let mut joined = CaseState {
            counted: self.counted.clone(),
            cleared: self.cleared.clone(),
            refutations: self.refutations.clone(),
            decisions: self.decisions.clone(),
            last: self.last_review(work).cloned(),
            ..CaseState::default()
        };
        // A range that holds two cases has spent as many rounds as the longer one.
        for case in self.cases.iter().filter(|case| work.shares(&case.marks)) {
            if case.rounds.len() >= joined.rounds.len() {
                joined.rounds = case.rounds.clone();
            }
            extend_distinct(&mut joined.unmet, case.unmet.clone());
        }
        let mut checked_in = Vec::new();
        for blocker in self.blockers.iter().filter(|it| work.shares(it.marks())) {
            joined.outstanding.push(blocker.finding.clone());
            extend_distinct(&mut checked_in, [&blocker.checked_in]);
        }
        if let [change] = checked_in[..] {
            joined.outstanding_in = change.clone();
        }
        joined
    }

    /// The branch's last review, or else the last one that blocked this work under another name.
    fn last_review(&self, work: &Work) -> Option<&Review> {
        let newest_first = || self.last_reviews.iter().rev();
        let of_branch = newest_first().find(|last| last.branch == work.branch);
        let of_work = || newest_first().find(|last| work.shares(&last.review.marks));
        Some(&of_branch.or_else(of_work)?.review)
    }

    /// The marks of the open cases and blockers, and of dismissed criteria.
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        let of_cases = self.cases.iter().flat_map(|case| &case.marks);
        let of_blockers = self.blockers.iter().flat_map(Blocker::marks);
        let of_criteria = self.decisions.iter().flat_map(|it| match it.action {
            Action::DismissCriterion(_) => &it.marks[..],
            _ => &[],
        });
        of_cases.chain(of_blockers).chain(of_criteria)
    }

    /// Drops what was abandoned, so that the state does not grow with its age.
    pub fn forget(&mut self, is_gone: impl Fn(&[Mark]) -> bool) {
        if self.cases.len() + self.blockers.len() > FORGET_ABOVE {
            self.cases.retain(|case| !is_gone(&case.marks));
            self.blockers.retain(|it| !is_gone(it.marks()));
        }
    }

    pub fn apply(&mut self, work: &Work, event: Event) {
        match event {
            Event::Reviewed(review) => self.note_last(work, review),
            Event::RoundSpent(review) => self.spend_round(work, review),
            Event::RoundShared(change) => remember(&mut self.counted, change, MOST_REMEMBERED),
            Event::CaseClosed => self.close_case(work),
            Event::LeftOpen(open) => self.leave_open(work, open),
            Event::Reopened(finding) => self.open_blocker(finding, ""),
            Event::Refuted(refutation) => {
                let Refutation { finding, claim, .. } = &refutation;
                self.refutations
                    .retain(|it| it.finding != *finding || it.claim != *claim);
                remember(&mut self.refutations, refutation, MOST_REMEMBERED);
            }
            Event::NotRefuted(id) => self.refutations.retain(|known| known.finding != id),
            Event::Decided(decision) => self.apply_decision(work, decision),
            Event::DismissedOnBase(finding) => self.drop_finding(&finding),
            Event::Imported(import) => {
                self.import(work, import.history);
                self.imported.push(import.source);
            }
            Event::Damaged(place) => self.damage = Some(place),
            Event::Ran(_) | Event::Skipped(_) => {}
        }
        self.cases
            .retain(|case| !case.rounds.is_empty() || !case.unmet.is_empty());
    }

    fn note_last(&mut self, work: &Work, review: Review) {
        let branch = work.branch.clone();
        self.last_reviews.retain(|last| last.branch != branch);
        let last = LastReview { branch, review };
        remember(&mut self.last_reviews, last, MOST_LAST_REVIEWS);
    }

    /// All the cases that the range holds become one.
    fn spend_round(&mut self, work: &Work, review: Review) {
        let CaseState { rounds, unmet, .. } = self.case_for(work);
        let mut joined = Case {
            marks: review.marks.clone(),
            rounds,
            unmet,
        };
        for case in self.cases.extract_if(.., |case| work.shares(&case.marks)) {
            extend_distinct(&mut joined.marks, case.marks);
        }
        let unmet = review.criteria.iter().filter(|it| it.blocking);
        extend_distinct(&mut joined.unmet, unmet.map(|it| it.text.clone()));
        let change = review.change.name().to_owned();
        remember(&mut self.counted, change, MOST_REMEMBERED);
        joined.rounds.push(review);
        self.cases.push(joined);
    }

    /// A case lives on in any other branch of it that still has an open blocker.
    fn close_case(&mut self, work: &Work) {
        let others = self.blockers.iter().filter(|it| !work.shares(it.marks()));
        let elsewhere: BTreeSet<_> = others.flat_map(Blocker::marks).cloned().collect();
        for case in self.cases_of(work) {
            if case.marks.iter().any(|mark| elsewhere.contains(mark)) {
                case.marks.retain(|mark| elsewhere.contains(mark));
            } else {
                case.rounds.clear();
            }
        }
    }

    fn leave_open(&mut self, work: &Work, open: LeftOpen) {
        self.blockers.retain(|it| !work.shares(it.marks()));
        for finding in open.cleared {
            self.cleared.retain(|it| it.id != finding.id);
            remember(&mut self.cleared, finding, MOST_REMEMBERED);
        }
        for finding in open.blockers {
            self.open_blocker(finding, &open.checked_in);
        }
        for case in self.cases_of(work) {
            case.unmet = open.unmet.clone();
        }
    }

    fn open_blocker(&mut self, finding: Finding, checked_in: &str) {
        self.cleared.retain(|it| it.id != finding.id);
        self.blockers.push(Blocker::new(finding, checked_in));
    }

    fn cases_of<'m>(&'m mut self, work: &'m Work) -> impl Iterator<Item = &'m mut Case> {
        self.cases.iter_mut().filter(|it| work.shares(&it.marks))
    }

    fn apply_decision(&mut self, work: &Work, mut decision: HumanDecision) {
        match &decision.action {
            // A newer commit has been reviewed since, and its rounds and blockers stay.
            Action::SignOff {
                only_this_head: true,
            } if self.has_moved_on(work, &decision.change) => decision.accepted.clear(),
            Action::SignOff { .. } => {
                self.blockers.retain(|it| !work.shares(it.marks()));
                self.close_case(work);
                for case in self.cases_of(work) {
                    case.unmet.clear();
                }
            }
            Action::Reset => self.cases.retain(|case| !work.shares(&case.marks)),
            Action::DismissFinding(dismissed) => {
                self.drop_finding(dismissed);
                let case = self.case_for(work);
                let last = case.last.iter().flat_map(|review| &review.findings);
                let shown = last.chain(&case.outstanding);
                let beside = shown.filter(|it| it.coincides_with(dismissed));
                decision.spared = beside.map(|it| it.id.clone()).collect();
            }
            Action::DismissCriterion(text) => self.drop_criterion(work, text),
            Action::Undo(undone) => self.undo(undone),
        }
        self.decisions.push(decision);
        // A person who decides has also seen the warning about damage.
        self.damage = None;
    }

    fn has_moved_on(&self, work: &Work, from: &ChangeMark) -> bool {
        self.last_review(work)
            .is_some_and(|last| last.is_complete && last.change.head != from.head)
    }

    fn undo(&mut self, undone: &Action) {
        self.decisions
            .retain(|it| !it.action.dismisses_same_as(undone));
        if let Action::DismissFinding(finding) = undone
            && finding.has_blocked()
        {
            remember(&mut self.cleared, *finding.clone(), MOST_REMEMBERED);
        }
    }

    fn drop_finding(&mut self, dismissed: &Finding) {
        let stays = |finding: &Finding| !dismissed.stands_for(finding);
        self.blockers.retain(|blocker| stays(&blocker.finding));
        self.cleared.retain(stays);
        for last in &mut self.last_reviews {
            last.review.findings.retain(stays);
        }
        for case in &mut self.cases {
            for review in &mut case.rounds {
                review.findings.retain(stays);
            }
            case.end_if_unblocked();
        }
    }

    fn drop_criterion(&mut self, work: &Work, text: &str) {
        for case in self.cases_of(work) {
            case.unmet.retain(|unmet| unmet != text);
            for criterion in case.rounds.iter_mut().flat_map(|it| &mut it.criteria) {
                if criterion.text == text {
                    criterion.blocking = false;
                }
            }
            case.end_if_unblocked();
        }
    }

    /// An imported case names no commits, so all of it gets the marks of `work`.
    fn import(&mut self, work: &Work, mut case: CaseState) {
        let marks: Vec<_> = work.marks.iter().cloned().collect();
        self.cases.push(Case {
            marks: marks.clone(),
            rounds: case.rounds,
            unmet: case.unmet,
        });
        // Two branches may have the same commits, so nothing that is already open is replaced.
        for mut finding in case.outstanding {
            finding.origin.marks = marks.clone();
            let blocker = Blocker::new(finding, &case.outstanding_in);
            extend_distinct(&mut self.blockers, [blocker]);
        }
        for decision in &mut case.decisions {
            decision.branch = work.branch.clone();
            decision.marks = marks.clone();
        }
        extend_distinct(&mut self.decisions, case.decisions);
        extend_distinct(&mut self.counted, case.counted);
        extend_distinct(&mut self.refutations, case.refutations);
        if let Some(review) = case.last {
            self.note_last(work, review);
        }
    }
}

fn remember<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
