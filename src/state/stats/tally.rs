//! One pass over the journal.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use super::blockers::{Blocker, Blockers, Fates};
use super::pushes::{Outcomes, Pushes, Waits};
use super::spending::Spending;
use super::time::Week;
use crate::domain::{Share, Verdict};
use crate::error::Result;
use crate::gate::{Action, Bill, Event, Trigger};
use crate::state::Store;

const NOT_RECORDED: &str = "(not recorded)";

#[derive(Default)]
pub struct Stats {
    pub since: Option<SystemTime>,
    pub all: Row,
    pub reviews: Reviews,
    pub waits: Waits,
    pub by_model: BTreeMap<String, Row>,
    pub by_reviewer: BTreeMap<String, Row>,
    /// Only the weeks in which something happened.
    pub by_week: BTreeMap<Week, Row>,
    pub unreadable_lines: usize,
}

/// The figures of one model, reviewer or week, or of all.
#[derive(Default)]
pub struct Row {
    /// The runs that made a request to a model.
    pub reviews: usize,
    pub spending: Spending,
    pub blockers: Fates,
    /// Empty for a model or a reviewer.
    pub pushes: Outcomes,
}

#[derive(Default)]
pub struct Reviews {
    pub at_push: usize,
    pub ahead: usize,
    pub by_hand: usize,
    /// Those of the above that failed or were stopped.
    pub unfinished: usize,
    /// Those of the above that used a model with no price.
    pub unpriced: usize,
}

pub fn tally(store: &Store, since: Option<SystemTime>) -> Result<Stats> {
    let mut stats = Stats {
        since,
        ..Stats::default()
    };
    let mut blockers = Blockers::default();
    let mut pushes = Pushes::default();
    let mut entries = store.entries()?;
    for logged in &mut entries {
        let logged = logged?;
        for event in &logged.events {
            // Only the earlier events can tell a new blocker from one that is carried over.
            blockers.apply(&logged, event);
            if !stats.covers(Some(logged.time)) {
                continue;
            }
            match event {
                Event::Ran(bill) => {
                    stats.add_bill(logged.time, bill);
                    if bill.trigger == Trigger::Push {
                        pushes.add_review(&logged, bill);
                    }
                }
                Event::Skipped(_) => pushes.add_skip(&logged),
                Event::Decided(it) if it.action == Action::Reset => pushes.note_reset(&logged),
                _ => {}
            }
        }
    }
    stats.unreadable_lines = entries.unreadable;
    stats.waits = Waits::of(&pushes.all);
    for push in &pushes.all {
        stats.all.pushes.add(push.outcome());
        stats.week_of(push.time).pushes.add(push.outcome());
    }
    for blocker in blockers.all {
        stats.add_blocker(blocker);
    }
    Ok(stats)
}

impl Stats {
    pub fn is_empty(&self) -> bool {
        self.all.reviews + self.all.pushes.total + self.all.blockers.total() == 0
    }

    /// What has no time belongs to no period but the whole.
    fn covers(&self, time: Option<SystemTime>) -> bool {
        match self.since {
            Some(since) => time.is_some_and(|time| time >= since),
            None => true,
        }
    }

    fn week_of(&mut self, time: SystemTime) -> &mut Row {
        self.by_week.entry(Week::of(time)).or_default()
    }

    fn add_bill(&mut self, time: SystemTime, bill: &Bill) {
        if bill.usage.requests == 0 {
            return;
        }
        match bill.trigger {
            Trigger::Push => self.reviews.at_push += 1,
            Trigger::Ahead => self.reviews.ahead += 1,
            _ => self.reviews.by_hand += 1,
        }
        self.reviews.unfinished += usize::from(bill.verdict == Verdict::NotReviewed);
        self.reviews.unpriced += usize::from(bill.usage.cost_usd.is_none());
        let shares = shares_of(bill);
        self.all.add_review(&shares);
        self.week_of(time).add_review(&shares);
        add_by_name(&mut self.by_model, &shares, |share| &share.model);
        add_by_name(&mut self.by_reviewer, &shares, |share| &share.reviewer);
    }

    fn add_blocker(&mut self, blocker: Blocker) {
        if !self.covers(blocker.raised) {
            return;
        }
        let fate = blocker.fate;
        self.all.blockers.add(fate);
        if let Some(time) = blocker.raised {
            self.week_of(time).blockers.add(fate);
        }
        for model in blocker.models {
            self.by_model.entry(model).or_default().blockers.add(fate);
        }
        for name in blocker.reviewers {
            self.by_reviewer.entry(name).or_default().blockers.add(fate);
        }
    }
}

impl Row {
    fn add_review<'s>(&mut self, shares: impl IntoIterator<Item = &'s Share>) {
        self.reviews += 1;
        for share in shares {
            self.spending.add(share.usage);
        }
    }
}

fn add_by_name(rows: &mut BTreeMap<String, Row>, shares: &[Share], name_of: fn(&Share) -> &str) {
    let names: BTreeSet<_> = shares.iter().map(name_of).collect();
    for name in names {
        let own = shares.iter().filter(|share| name_of(share) == name);
        rows.entry(name.to_owned()).or_default().add_review(own);
    }
}

/// An earlier release recorded only the total.
fn shares_of(bill: &Bill) -> Vec<Share> {
    if !bill.shares.is_empty() {
        return bill.shares.clone();
    }
    let model = match &bill.models[..] {
        [] => NOT_RECORDED.to_owned(),
        models => models.join(" + "),
    };
    vec![Share {
        reviewer: NOT_RECORDED.to_owned(),
        model,
        usage: bill.usage,
    }]
}
