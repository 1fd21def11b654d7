//! How the library tells its caller what is going on, without printing.

use crate::domain::Usage;

pub enum Event<'a> {
    /// What is being reviewed, and by whom.
    Started(&'a str),
    /// Worth a line of its own.
    Note(&'a str),
    /// What is happening now; the next one replaces it.
    Activity(&'a str),
    /// What has been used so far.
    Used(Usage),
    /// More steps are planned.
    Planned(usize),
    StepDone,
}

pub trait Progress: Sync {
    fn report(&self, event: Event);

    /// `false` when there is nobody to ask.
    fn confirm(&self, _question: &str) -> bool {
        false
    }
}

pub struct Silent;

impl Progress for Silent {
    fn report(&self, _: Event) {}
}
