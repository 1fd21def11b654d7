//! Follows each blocker from the review that raised it to its present fate.

use std::collections::{BTreeSet, HashMap};
use std::time::SystemTime;

use super::journal::Entry;
use crate::domain::{Finding, Mark};
use crate::gate::{Action, Bill, CaseState, Event, HumanDecision, LeftOpen, Work};

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    Open,
    Fixed,
    Dismissed,
    SignedOff,
}

pub struct Blocker {
    /// Format 1 kept no times.
    pub raised: Option<SystemTime>,
    pub fate: Fate,
    pub reviewers: Vec<String>,
    pub models: BTreeSet<String>,
    marks: Vec<Mark>,
}

#[derive(Default)]
pub struct Blockers {
    pub all: Vec<Blocker>,
    /// A blocker gets a new id when its code moves. All its ids lead to it.
    by_id: HashMap<String, usize>,
    /// Each run's new blockers, until the run's bill names the models that raised them.
    unbilled: HashMap<Option<String>, Vec<usize>>,
    /// The model that each reviewer last used. A replay's bill names none.
    models: HashMap<String, String>,
}

impl Blockers {
    pub fn apply(&mut self, entry: &Entry, event: &Event) {
        match event {
            Event::LeftOpen(open) => self.leave_open(entry, open),
            Event::Reopened(finding) => self.hold_open(entry, finding),
            Event::DismissedOnBase(finding) => self.close(finding, Fate::Dismissed),
            Event::Decided(decision) => self.decide(&entry.work, decision),
            Event::Imported(import) => self.import(&entry.work, &import.history),
            Event::Ran(bill) => self.name_models(entry, bill),
            _ => {}
        }
    }

    fn leave_open(&mut self, entry: &Entry, open: &LeftOpen) {
        for event in &entry.events {
            if let Event::Reviewed(review) = event {
                for finding in review.fixed.iter().chain(&open.cleared) {
                    self.close(finding, Fate::Fixed);
                }
            }
        }
        // What is neither fixed nor listed again was covered by a person's decision on its code.
        self.close_all_of(&entry.work, Fate::Dismissed);
        for finding in &open.blockers {
            self.hold_open(entry, finding);
        }
    }

    fn decide(&mut self, work: &Work, decision: &HumanDecision) {
        match &decision.action {
            Action::DismissFinding(finding) => self.close(finding, Fate::Dismissed),
            Action::SignOff { .. } => self.close_all_of(work, Fate::SignedOff),
            Action::Undo(undone) => {
                if let Action::DismissFinding(finding) = &**undone
                    && let Some(index) = self.find(finding)
                {
                    self.open(index, finding.origin.marks.clone());
                }
            }
            Action::DismissCriterion(_) | Action::Reset => {}
        }
    }

    /// Format 1 kept a branch's state and not its events, so this is all that is left.
    fn import(&mut self, work: &Work, case: &CaseState) {
        let mut known = Vec::new();
        for review in case.rounds.iter().chain(&case.last) {
            known.extend(review.fixed.iter().map(|it| (it, Fate::Fixed)));
        }
        for decision in &case.decisions {
            match &decision.action {
                Action::DismissFinding(finding) if finding.blocking => {
                    known.push((finding, Fate::Dismissed));
                }
                Action::SignOff { .. } => {
                    let shown = case.last.iter().flat_map(|review| &review.findings);
                    let accepted = shown.filter(|it| it.blocking).chain(&decision.accepted);
                    known.extend(accepted.map(|it| (it, Fate::SignedOff)));
                }
                _ => {}
            }
        }
        for (finding, fate) in known {
            let index = self.find_or_add(finding, None);
            self.all[index].fate = fate;
        }
        for finding in &case.outstanding {
            let index = self.find_or_add(finding, None);
            self.open(index, work.marks.iter().cloned().collect());
        }
    }

    fn name_models(&mut self, entry: &Entry, bill: &Bill) {
        for share in &bill.shares {
            let reviewer = share.reviewer.clone();
            self.models.insert(reviewer, share.model.clone());
        }
        for index in self.unbilled.remove(&entry.run).unwrap_or_default() {
            let blocker = &mut self.all[index];
            if let [model] = &bill.models[..] {
                blocker.models.insert(model.clone());
            } else {
                let models = blocker.reviewers.iter().map(|it| self.models.get(it));
                blocker.models.extend(models.flatten().cloned());
            }
        }
    }

    fn hold_open(&mut self, entry: &Entry, finding: &Finding) {
        let is_new = self.find(finding).is_none();
        let index = self.find_or_add(finding, Some(entry.time));
        // No model finds a secret.
        if is_new && !finding.is_secret {
            let unbilled = self.unbilled.entry(entry.run.clone()).or_default();
            unbilled.push(index);
        }
        self.open(index, finding.origin.marks.clone());
    }

    fn open(&mut self, index: usize, marks: Vec<Mark>) {
        self.all[index].marks = marks;
        self.all[index].fate = Fate::Open;
    }

    fn close(&mut self, finding: &Finding, fate: Fate) {
        if let Some(index) = self.find(finding)
            && self.all[index].fate == Fate::Open
        {
            self.all[index].fate = fate;
        }
    }

    fn close_all_of(&mut self, work: &Work, fate: Fate) {
        for blocker in &mut self.all {
            if blocker.fate == Fate::Open && work.shares(&blocker.marks) {
                blocker.fate = fate;
            }
        }
    }

    fn find(&self, finding: &Finding) -> Option<usize> {
        let by_first_id = self.by_id.get(finding.first_id());
        by_first_id.or(self.by_id.get(&finding.id)).copied()
    }

    fn find_or_add(&mut self, finding: &Finding, raised: Option<SystemTime>) -> usize {
        let index = self.find(finding).unwrap_or(self.all.len());
        if index == self.all.len() {
            self.all.push(Blocker {
                raised,
                fate: Fate::Open,
                reviewers: finding.reviewers.clone(),
                models: BTreeSet::new(),
                marks: Vec::new(),
            });
        }
        for id in [finding.first_id(), &finding.id] {
            self.by_id.insert(id.to_owned(), index);
        }
        index
    }
}

#[derive(Clone, Copy, Default)]
pub struct Fates {
    pub fixed: usize,
    pub dismissed: usize,
    pub signed_off: usize,
    pub open: usize,
}

impl Fates {
    pub(super) fn add(&mut self, fate: Fate) {
        match fate {
            Fate::Fixed => self.fixed += 1,
            Fate::Dismissed => self.dismissed += 1,
            Fate::SignedOff => self.signed_off += 1,
            Fate::Open => self.open += 1,
        }
    }

    pub fn settled(&self) -> usize {
        self.fixed + self.dismissed + self.signed_off
    }

    pub fn total(&self) -> usize {
        self.settled() + self.open
    }

    /// Of the settled ones, since an open blocker may yet go either way.
    pub fn fixed_share(&self) -> Option<f64> {
        (self.settled() > 0).then(|| self.fixed as f64 / self.settled() as f64)
    }
}
