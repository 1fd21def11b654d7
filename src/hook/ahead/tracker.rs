//! Takes a background review's progress to the day's budget.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::domain::Usage;
use crate::progress::{Event, Progress};
use crate::state::Ahead;
use crate::system::parallel::lock;

pub struct Tracker {
    ahead: Ahead,
    /// Set once the models are known.
    pub is_priced: AtomicBool,
    used: Mutex<Usage>,
    is_counted: AtomicBool,
}

impl Tracker {
    pub fn new(ahead: Ahead) -> Self {
        Self {
            ahead,
            is_priced: AtomicBool::new(false),
            used: Mutex::default(),
            is_counted: AtomicBool::new(false),
        }
    }

    /// A review counts from its first request, which may be billed even if it is never answered.
    fn count_review(&self) {
        if !self.is_counted.swap(true, Ordering::SeqCst) {
            let is_priced = self.is_priced.load(Ordering::SeqCst);
            drop(self.ahead.update_today(|day| {
                day.reviews += 1;
                day.unpriced_reviews += u64::from(!is_priced);
            }));
        }
    }

    /// Each reply is booked as it comes, so that a review that is killed has counted too.
    fn book(&self, total: Usage) {
        let before = std::mem::replace(&mut *lock(&self.used), total);
        if let (Some(before), Some(now)) = (before.cost_usd, total.cost_usd) {
            drop(self.ahead.update_today(|day| day.spent_usd += now - before));
        }
    }
}

impl Progress for Tracker {
    fn report(&self, event: Event) {
        match event {
            Event::Used(total) => self.book(total),
            Event::Planned(1..) => self.count_review(),
            Event::Started(_)
            | Event::Note(_)
            | Event::Activity(_)
            | Event::Planned(0)
            | Event::StepDone => {}
        }
    }
}
