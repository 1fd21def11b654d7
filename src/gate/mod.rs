//! Every rule about what blocks, about rounds and about a person's decisions. No I/O happens here.
//!
//! A review takes these steps: [`settled`], [`weigh`], [`judge`], [`count_round`] and [`verdict`].
//! They return [`Event`]s, and the [`State`] is what all the events so far add up to.

mod claims;
mod event;
#[cfg(test)]
mod histories;
mod policy;
mod rounds;
mod rulings;
mod state;
#[cfg(test)]
mod tests;
mod verdict;

pub use claims::{Claims, Dismissal, Earlier, OpenBlocker, apply_later_decision, weigh};
pub use event::{
    Action, Bill, CaseState, Event, HumanDecision, Import, LeftOpen, Refutation, Review,
};
pub use policy::{Policy, Rules, Trigger};
pub use rounds::{RoundCount, Settled, count_round, settled};
pub use rulings::{Challenged, Subject, subjects};
pub use state::{Case, LastReview, State, Work};
pub use verdict::{judge, record_of, verdict};
