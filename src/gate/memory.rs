//! All that the gate remembers about a repository, and how each event changes it.

use serde::{Deserialize, Serialize};

use super::earlier::Refutation;
use super::event::{Event, LeftOpen};
use super::history::{History, Review};
use super::human::{Action, HumanDecision};
use super::work::Work;
use crate::domain::{ChangeMark, Judged, extend_distinct};

/// The length of the lists that would otherwise grow with every push.
const MOST_REMEMBERED: usize = 100;
const MOST_LAST_REVIEWS: usize = 30;
/// Fewer blockers and lines than this are too cheap to be worth forgetting.
const FORGET_ABOVE: usize = 100;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub lines: Vec<Line>,
    pub blockers: Vec<Blocker>,
    /// Blockers whose code was changed. Each opens again in any work that still has that code.
    pub dormant: Vec<Judged>,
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

/// A line of work that has been blocked.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Of the blocked commits.
    pub marks: Vec<String>,
    /// The blocking reviews of this cycle.
    pub rounds: Vec<Review>,
    /// The criteria that blocked and have not been met since.
    pub unmet: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Blocker {
    pub finding: Judged,
    /// The change against which it was last checked.
    pub checked_in: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LastReview {
    pub branch: String,
    pub review: Review,
}

impl Memory {
    /// Remembers `history` as that of `work`, and nothing else.
    pub fn of(work: &Work, history: History) -> Self {
        let mut memory = Self::default();
        memory.import(work, history);
        memory
    }

    /// The part that concerns `work`.
    pub fn history_for(&self, work: &Work) -> History {
        let mut history = History {
            counted: self.counted.clone(),
            refutations: self.refutations.clone(),
            decisions: self.decisions.clone(),
            last: self.last_review(work).cloned(),
            ..History::default()
        };
        // Work that joins two lines has spent what the longer one has.
        for line in self.lines.iter().filter(|line| work.shares(&line.marks)) {
            if line.rounds.len() >= history.rounds.len() {
                history.rounds = line.rounds.clone();
            }
            extend_distinct(&mut history.unmet, line.unmet.clone());
        }
        let mut checked_in = Vec::new();
        for blocker in &self.blockers {
            if work.shares(&blocker.finding.marks) {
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

    /// The marks of everything that is open.
    pub fn marks(&self) -> impl Iterator<Item = &String> {
        let of_lines = self.lines.iter().flat_map(|line| &line.marks);
        of_lines.chain(self.blockers.iter().flat_map(|it| &it.finding.marks))
    }

    /// Whether anything here goes with commits rather than with code.
    pub fn has_marked_work(&self) -> bool {
        let is_of_criterion = |it: &HumanDecision| matches!(it.action, Action::DismissCriterion(_));
        self.marks().next().is_some() || self.decisions.iter().any(is_of_criterion)
    }

    /// Drops what was abandoned, so that the memory does not grow with its age.
    pub fn forget(&mut self, is_gone: impl Fn(&[String]) -> bool) {
        if self.lines.len() + self.blockers.len() > FORGET_ABOVE {
            self.lines.retain(|line| !is_gone(&line.marks));
            self.blockers.retain(|it| !is_gone(&it.finding.marks));
        }
    }

    pub fn apply(&mut self, work: &Work, event: Event) {
        match event {
            Event::Reviewed(review) => self.note_last(work, review),
            Event::RoundSpent(review) => self.spend_round(work, review),
            Event::CycleClosed => self.close_cycle(work),
            Event::LeftOpen(open) => self.leave_open(work, open),
            Event::Reopened(finding) => {
                self.dormant.retain(|it| it.id != finding.id);
                let checked_in = String::new();
                self.blockers.push(Blocker {
                    finding,
                    checked_in,
                });
            }
            Event::Refuted(refutation) => {
                self.refutations
                    .retain(|known| known.finding != refutation.finding);
                remember(&mut self.refutations, refutation, MOST_REMEMBERED);
            }
            Event::NotRefuted(id) => self.refutations.retain(|known| known.finding != id),
            Event::Decided(decision) => self.apply_decision(work, decision),
            Event::DismissedOnBase(finding) => self.drop_finding(&finding.id),
            Event::Imported(import) => {
                self.import(work, import.history);
                self.imported.push(import.source);
            }
            Event::Damaged(place) => self.damage = Some(place),
            Event::Ran(_) | Event::Skipped(_) => {}
        }
        self.lines
            .retain(|line| !line.rounds.is_empty() || !line.unmet.is_empty());
    }

    fn note_last(&mut self, work: &Work, review: Review) {
        let branch = work.branch.clone();
        self.last_reviews.retain(|last| last.branch != branch);
        let last = LastReview { branch, review };
        remember(&mut self.last_reviews, last, MOST_LAST_REVIEWS);
    }

    /// All the lines that the work goes on from become one.
    fn spend_round(&mut self, work: &Work, review: Review) {
        let history = self.history_for(work);
        let mut joined = Line {
            marks: review.marks.clone(),
            rounds: history.rounds,
            unmet: history.unmet,
        };
        for line in self.lines.extract_if(.., |line| work.shares(&line.marks)) {
            extend_distinct(&mut joined.marks, line.marks);
        }
        let unmet = review.criteria.iter().filter(|it| it.blocking);
        extend_distinct(&mut joined.unmet, unmet.map(|it| it.text.clone()));
        let change = review.change.name().to_owned();
        remember(&mut self.counted, change, MOST_REMEMBERED);
        joined.rounds.push(review);
        self.lines.push(joined);
    }

    /// A line lives on in any other branch of it that still has an open blocker.
    fn close_cycle(&mut self, work: &Work) {
        let mut elsewhere = Work::default();
        for blocker in &self.blockers {
            if !work.shares(&blocker.finding.marks) {
                elsewhere.marks.extend(blocker.finding.marks.clone());
            }
        }
        for line in &mut self.lines {
            if !work.shares(&line.marks) {
                continue;
            }
            if elsewhere.shares(&line.marks) {
                line.marks.retain(|mark| elsewhere.marks.contains(mark));
            } else {
                line.rounds.clear();
            }
        }
    }

    fn leave_open(&mut self, work: &Work, open: LeftOpen) {
        self.blockers.retain(|it| !work.shares(&it.finding.marks));
        for finding in open.changed {
            self.dormant.retain(|it| it.id != finding.id);
            remember(&mut self.dormant, finding, MOST_REMEMBERED);
        }
        for finding in open.blockers {
            let checked_in = open.checked_in.clone();
            self.blockers.push(Blocker {
                finding,
                checked_in,
            });
        }
        for line in self.lines_of(work) {
            line.unmet = open.unmet.clone();
        }
    }

    fn lines_of<'m>(&'m mut self, work: &'m Work) -> impl Iterator<Item = &'m mut Line> {
        self.lines
            .iter_mut()
            .filter(|line| work.shares(&line.marks))
    }

    fn apply_decision(&mut self, work: &Work, mut decision: HumanDecision) {
        match &decision.action {
            // The rounds and the blockers are a later commit's.
            Action::SignOff {
                only_this_head: true,
            } if self.has_moved_on(work, &decision.change) => decision.accepted.clear(),
            Action::SignOff { .. } => {
                self.blockers.retain(|it| !work.shares(&it.finding.marks));
                self.close_cycle(work);
                for line in self.lines_of(work) {
                    line.unmet.clear();
                }
            }
            Action::Reset => self.lines.retain(|line| !work.shares(&line.marks)),
            Action::DismissFinding(dismissed) => {
                self.drop_finding(&dismissed.id);
                decision.spared = self.history_for(work).shown_beside(dismissed);
            }
            Action::DismissCriterion(text) => self.drop_criterion(work, text),
        }
        self.decisions.push(decision);
        // A person who decides has also seen the warning about damage.
        self.damage = None;
    }

    fn has_moved_on(&self, work: &Work, from: &ChangeMark) -> bool {
        self.last_review(work)
            .is_some_and(|last| last.is_complete && last.change.head != from.head)
    }

    fn drop_finding(&mut self, id: &str) {
        self.blockers.retain(|blocker| blocker.finding.id != id);
        self.dormant.retain(|finding| finding.id != id);
        for last in &mut self.last_reviews {
            last.review.findings.retain(|finding| finding.id != id);
        }
        for line in &mut self.lines {
            for review in &mut line.rounds {
                review.findings.retain(|finding| finding.id != id);
            }
            line.end_if_unblocked();
        }
    }

    fn drop_criterion(&mut self, work: &Work, text: &str) {
        for line in self.lines_of(work) {
            line.unmet.retain(|unmet| unmet != text);
            for criterion in line.rounds.iter_mut().flat_map(|it| &mut it.criteria) {
                if criterion.text == text {
                    criterion.blocking = false;
                }
            }
            line.end_if_unblocked();
        }
    }

    /// A history knows no commits, so all of it gets the work's marks.
    fn import(&mut self, work: &Work, mut history: History) {
        let marks: Vec<_> = work.marks.iter().cloned().collect();
        self.lines.push(Line {
            marks: marks.clone(),
            rounds: history.rounds,
            unmet: history.unmet,
        });
        // Two branches may have the same commits, so nothing that is already open is replaced.
        for mut finding in history.outstanding {
            finding.marks = marks.clone();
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

impl Line {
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
