//! What the journal adds up to: reviews, pushes, blockers and money. Start at `tally`.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use super::blocker_fates::Fates;
use super::blocker_fates::{Blocker, Blockers};
use super::store::Store;
use crate::domain::{Share, Usage, Verdict};
use crate::error::{Error, Result};
use crate::gate::{Action, Bill, Event, Trigger};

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

#[derive(Clone, Copy, Default)]
pub struct Spending {
    /// Its cost is unknown as soon as any part's is.
    pub usage: Usage,
    /// The cost of the parts that have a price.
    pub known_cost_usd: f64,
}

#[derive(Default)]
pub struct Outcomes {
    pub total: usize,
    pub passed: usize,
    pub skipped: usize,
    pub unreviewed: usize,
    pub failed: usize,
    pub blocked: usize,
}

/// In seconds.
#[derive(Default)]
pub struct Waits {
    pub total: f64,
    pub median: f64,
    pub longest: f64,
}

/// What became of one pushed ref, best first. A push has the worst outcome of its refs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Outcome {
    Passed,
    Skipped,
    /// Let through, though its review had failed or was left to the background.
    Unreviewed,
    /// Stopped, because its review had failed.
    Failed,
    Blocked,
}

struct Push {
    time: SystemTime,
    /// In seconds. A push that was skipped as a whole has none.
    wait: Option<f64>,
    refs: Vec<(String, Outcome)>,
}

pub fn tally(store: &Store, since: Option<SystemTime>) -> Result<Stats> {
    // What has no time counts only when no period is asked for.
    let is_in_period = |time: Option<SystemTime>| time >= since;
    let mut stats = Stats {
        since,
        ..Stats::default()
    };
    let mut blockers = Blockers::default();
    let mut pushes: HashMap<String, Push> = HashMap::new();

    let mut entries = store.entries()?;
    for (number, entry) in entries.by_ref().enumerate() {
        let entry = entry?;
        // A line that names no run is a push of its own.
        let run = entry.run.clone().unwrap_or_else(|| number.to_string());
        for event in &entry.events {
            // Only the earlier events can tell a new blocker from one that is carried over.
            blockers.apply(&entry, event);
            if !is_in_period(Some(entry.time)) {
                continue;
            }
            if let Event::Ran(bill) = event {
                stats.add_bill(entry.time, bill);
            }
            if let Some((outcome, wait)) = outcome_at_push(event) {
                let push = pushes.entry(run.clone()).or_insert(Push {
                    time: entry.time,
                    wait,
                    refs: Vec::new(),
                });
                push.wait = wait.or(push.wait);
                push.refs.push((entry.work.branch.clone(), outcome));
            }
            // A reset at the hook's question is followed by another review in the same push.
            if matches!(event, Event::Decided(it) if it.action == Action::Reset)
                && let Some(push) = pushes.get_mut(&run)
            {
                push.refs.retain(|(branch, _)| *branch != entry.work.branch);
            }
        }
    }

    stats.unreadable_lines = entries.unreadable;
    stats.waits = waits_of(pushes.values().filter_map(|push| push.wait).collect());
    for push in pushes.values() {
        stats.all.add_push(push);
        stats.week_of(push.time).add_push(push);
    }
    for blocker in blockers.all {
        if is_in_period(blocker.raised) {
            stats.add_blocker(blocker);
        }
    }
    Ok(stats)
}

/// With the seconds that the push has waited so far. `None` unless the event is a pushed ref's.
fn outcome_at_push(event: &Event) -> Option<(Outcome, Option<f64>)> {
    let bill = match event {
        Event::Ran(bill) if bill.trigger == Trigger::Push => bill,
        Event::Skipped(_) => return Some((Outcome::Skipped, None)),
        _ => return None,
    };
    let outcome = match bill.verdict {
        Verdict::ChangesRequested | Verdict::HandedOff => Outcome::Blocked,
        Verdict::NotReviewed if bill.lets_through => Outcome::Unreviewed,
        Verdict::NotReviewed => Outcome::Failed,
        _ => Outcome::Passed,
    };
    Some((outcome, bill.push_seconds.or(Some(bill.seconds))))
}

fn waits_of(mut waits: Vec<f64>) -> Waits {
    waits.sort_by(f64::total_cmp);
    let Some(&longest) = waits.last() else {
        return Waits::default();
    };
    Waits {
        total: waits.iter().sum(),
        median: waits[(waits.len() - 1) / 2].midpoint(waits[waits.len() / 2]),
        longest,
    }
}

impl Stats {
    pub fn is_empty(&self) -> bool {
        self.all.reviews + self.all.pushes.total + self.all.blockers.total() == 0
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
            self.spending.usage.add(share.usage);
            self.spending.known_cost_usd += share.usage.cost_usd.unwrap_or(0.0);
        }
    }

    fn add_push(&mut self, push: &Push) {
        self.pushes.total += 1;
        match push.refs.iter().map(|(_, outcome)| outcome).max() {
            Some(Outcome::Passed) | None => self.pushes.passed += 1,
            Some(Outcome::Skipped) => self.pushes.skipped += 1,
            Some(Outcome::Unreviewed) => self.pushes.unreviewed += 1,
            Some(Outcome::Failed) => self.pushes.failed += 1,
            Some(Outcome::Blocked) => self.pushes.blocked += 1,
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
    const NOT_RECORDED: &str = "(not recorded)";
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

const DAY: u64 = 24 * 60 * 60;
/// The clock starts on a Thursday.
const DAYS_SINCE_MONDAY: u64 = 3;

/// Monday to Sunday, in UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Week(u64);

impl Week {
    fn of(time: SystemTime) -> Self {
        let seconds = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self((seconds.as_secs() / DAY + DAYS_SINCE_MONDAY) / 7)
    }

    /// Its date.
    pub fn monday(self) -> String {
        let days = (self.0 * 7).saturating_sub(DAYS_SINCE_MONDAY);
        let start = UNIX_EPOCH + Duration::from_secs(days * DAY);
        format!("{:.10}", timestamp(start))
    }

    /// The weeks from `first` to this one, or the last `most` of them.
    pub fn run_from(self, first: Self, most: u64) -> impl Iterator<Item = Self> {
        let start = first.0.max((self.0 + 1).saturating_sub(most));
        (start..=self.0).map(Self)
    }
}

pub fn timestamp(time: SystemTime) -> String {
    humantime::format_rfc3339_seconds(time).to_string()
}

/// Takes a date, a date with a time, or a span that ends at `now`.
pub fn parse_since(text: &str, now: SystemTime) -> Result<SystemTime> {
    let text = text.trim();
    let time = humantime::parse_rfc3339_weak(text)
        .or_else(|_| humantime::parse_rfc3339_weak(&format!("{text} 00:00:00")));
    let span = text.strip_suffix(" ago").unwrap_or(text);
    // As typed first, because `M` is a month and `m` a minute.
    let span = humantime::parse_duration(span)
        .or_else(|_| humantime::parse_duration(&span.to_lowercase()));
    let before_now = |span| now.checked_sub(span).unwrap_or(UNIX_EPOCH).max(UNIX_EPOCH);
    time.or(span.map(before_now)).map_err(|_| {
        Error::new(format!("--since `{text}` is neither a date nor a span"))
            .hint("Give a date such as 2026-12-01, or a span such as 30d, 2w or \"2 weeks\".")
    })
}

#[cfg(test)]
#[path = "stats_tests.rs"]
mod tests;
