//! All that the gate remembers about a repository, and how each event changes it.

use serde::{Deserialize, Serialize};

use super::earlier::Refutation;
use super::event::{Event, LeftOpen};
use super::history::{CaseState, Review};
use super::human::{Action, HumanDecision};
use super::work::Work;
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
    /// Blockers that were fixed or refuted. Each is open again wherever its code is, without the fix.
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

/// Work that has been blocked. Its blockers are those that share a mark with it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Case {
    /// Of the blocked commits.
    pub marks: Vec<Mark>,
    /// The blocking reviews of this cycle.
    pub rounds: Vec<Review>,
    /// The criteria that blocked and have not been met since.
    pub unmet: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    pub finding: Finding,
    /// The change against which it was last checked.
    pub checked_in: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastReview {
    pub branch: String,
    pub review: Review,
}

impl State {
    /// Remembers `history` as that of `work`, and nothing else.
    pub fn of(work: &Work, history: CaseState) -> Self {
        let mut state = Self::default();
        state.import(work, history);
        state
    }

    /// The part that concerns `work`.
    pub fn history_for(&self, work: &Work) -> CaseState {
        let mut history = CaseState {
            counted: self.counted.clone(),
            cleared: self.cleared.clone(),
            refutations: self.refutations.clone(),
            decisions: self.decisions.clone(),
            last: self.last_review(work).cloned(),
            ..CaseState::default()
        };
        // Work that joins two cases has spent what the longer one has.
        for case in self.cases.iter().filter(|case| work.shares(&case.marks)) {
            if case.rounds.len() >= history.rounds.len() {
                history.rounds = case.rounds.clone();
            }
            extend_distinct(&mut history.unmet, case.unmet.clone());
        }
        let mut checked_in = Vec::new();
        for blocker in &self.blockers {
            if work.shares(&blocker.finding.origin.marks) {
                history.outstanding.push(blocker.finding.clone());
                extend_distinct(&mut checked_in, [&blocker.checked_in]);
            }
        }
        if let [change] = checked_in[..] {
            history.outstanding_in = change.clone();
        }
        history
    }

    /// The branch's last review, or else the last one that blocked this work under another name.
    fn last_review(&self, work: &Work) -> Option<&Review> {
        let newest_first = || self.last_reviews.iter().rev();
        let of_branch = newest_first().find(|last| last.branch == work.branch);
        let of_work = || newest_first().find(|last| work.shares(&last.review.marks));
        Some(&of_branch.or_else(of_work)?.review)
    }

    /// The marks of all that goes with commits: the open cases, and dismissed criteria.
    pub fn marks(&self) -> impl Iterator<Item = &Mark> {
        let of_cases = self.cases.iter().flat_map(|case| &case.marks);
        let of_blockers = self.blockers.iter().flat_map(|it| &it.finding.origin.marks);
        let is_of_criterion =
            |it: &&HumanDecision| matches!(it.action, Action::DismissCriterion(_));
        let of_criteria = self
            .decisions
            .iter()
            .filter(is_of_criterion)
            .flat_map(|it| &it.marks);
        of_cases.chain(of_blockers).chain(of_criteria)
    }

    /// Drops what was abandoned, so that the state does not grow with its age.
    pub fn forget(&mut self, is_gone: impl Fn(&[Mark]) -> bool) {
        if self.cases.len() + self.blockers.len() > FORGET_ABOVE {
            self.cases.retain(|case| !is_gone(&case.marks));
            self.blockers
                .retain(|it| !is_gone(&it.finding.origin.marks));
        }
    }

    pub fn apply(&mut self, work: &Work, event: Event) {
        match event {
            Event::Reviewed(review) => self.note_last(work, review),
            Event::RoundSpent(review) => self.spend_round(work, review),
            Event::RoundShared(change) => remember(&mut self.counted, change, MOST_REMEMBERED),
            Event::CycleClosed => self.close_cycle(work),
            Event::LeftOpen(open) => self.leave_open(work, open),
            Event::Reopened(finding) => {
                self.cleared.retain(|it| it.id != finding.id);
                let checked_in = String::new();
                self.blockers.push(Blocker {
                    finding,
                    checked_in,
                });
            }
            Event::Refuted(refutation) => {
                self.refutations.retain(|known| {
                    known.finding != refutation.finding || known.claim != refutation.claim
                });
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

    /// All the cases that the work goes on from become one.
    fn spend_round(&mut self, work: &Work, review: Review) {
        let history = self.history_for(work);
        let mut joined = Case {
            marks: review.marks.clone(),
            rounds: history.rounds,
            unmet: history.unmet,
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
    fn close_cycle(&mut self, work: &Work) {
        let mut elsewhere = Work::default();
        for blocker in &self.blockers {
            if !work.shares(&blocker.finding.origin.marks) {
                elsewhere.marks.extend(blocker.finding.origin.marks.clone());
            }
        }
        for case in &mut self.cases {
            if !work.shares(&case.marks) {
                continue;
            }
            if elsewhere.shares(&case.marks) {
                case.marks.retain(|mark| elsewhere.marks.contains(mark));
            } else {
                case.rounds.clear();
            }
        }
    }

    fn leave_open(&mut self, work: &Work, open: LeftOpen) {
        self.blockers
            .retain(|it| !work.shares(&it.finding.origin.marks));
        for finding in open.cleared {
            self.cleared.retain(|it| it.id != finding.id);
            remember(&mut self.cleared, finding, MOST_REMEMBERED);
        }
        for finding in open.blockers {
            self.cleared.retain(|it| it.id != finding.id);
            let checked_in = open.checked_in.clone();
            self.blockers.push(Blocker {
                finding,
                checked_in,
            });
        }
        for case in self.cases_of(work) {
            case.unmet = open.unmet.clone();
        }
    }

    fn cases_of<'m>(&'m mut self, work: &'m Work) -> impl Iterator<Item = &'m mut Case> {
        self.cases
            .iter_mut()
            .filter(|case| work.shares(&case.marks))
    }

    fn apply_decision(&mut self, work: &Work, mut decision: HumanDecision) {
        match &decision.action {
            // The rounds and the blockers are a later commit's.
            Action::SignOff {
                only_this_head: true,
            } if self.has_moved_on(work, &decision.change) => decision.accepted.clear(),
            Action::SignOff { .. } => {
                self.blockers
                    .retain(|it| !work.shares(&it.finding.origin.marks));
                self.close_cycle(work);
                for case in self.cases_of(work) {
                    case.unmet.clear();
                }
            }
            Action::Reset => self.cases.retain(|case| !work.shares(&case.marks)),
            Action::DismissFinding(dismissed) => {
                self.drop_finding(dismissed);
                decision.spared = self.history_for(work).shown_beside(dismissed);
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

    /// A history knows no commits, so all of it gets the work's marks.
    fn import(&mut self, work: &Work, mut history: CaseState) {
        let marks: Vec<_> = work.marks.iter().cloned().collect();
        self.cases.push(Case {
            marks: marks.clone(),
            rounds: history.rounds,
            unmet: history.unmet,
        });
        // Two branches may have the same commits, so nothing that is already open is replaced.
        for mut finding in history.outstanding {
            finding.origin.marks = marks.clone();
            let checked_in = history.outstanding_in.clone();
            extend_distinct(
                &mut self.blockers,
                [Blocker {
                    finding,
                    checked_in,
                }],
            );
        }
        for decision in &mut history.decisions {
            decision.branch = work.branch.clone();
            decision.marks = marks.clone();
        }
        extend_distinct(&mut self.decisions, history.decisions);
        extend_distinct(&mut self.counted, history.counted);
        extend_distinct(&mut self.refutations, history.refutations);
        if let Some(review) = history.last {
            self.note_last(work, review);
        }
    }
}

impl Case {
    /// Once a person has dismissed all that blocked the last round, nothing is left to decide.
    fn end_if_unblocked(&mut self) {
        if !self.rounds.last().is_some_and(Review::blocks) {
            self.rounds.clear();
        }
    }
}

fn remember<T>(list: &mut Vec<T>, item: T, most: usize) {
    list.push(item);
    list.drain(..list.len().saturating_sub(most));
}
