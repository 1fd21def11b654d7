//! Every rule about what blocks, about rounds and about a person's decisions. No I/O happens here.
//!
//! Start at [`decide`]. Its steps are in `carry`, `dismiss`, `rulings`, `blocking` and `rounds`.
//! `state` holds what lasts between reviews, and `work` says which of it concerns one.

mod blocking;
mod carry;
mod claims;
mod decide;
mod dismiss;
mod earlier;
mod event;
#[cfg(test)]
mod histories;
mod history;
mod human;
mod policy;
mod rounds;
mod rulings;
mod state;
#[cfg(test)]
mod tests;
mod work;

pub use blocking::verdict;
pub use claims::Claims;
pub use decide::{Decision, Judgement, Settled, decide, judge, settled, weigh};
pub use dismiss::apply_later_decision;
pub use earlier::{Dismissal, Earlier, OpenBlocker, Refutation};
pub use event::{Bill, Event, Import, LeftOpen};
pub use history::{CaseState, Review};
pub use human::{Action, HumanDecision};
pub use policy::{Policy, Rules, Trigger};
pub use rulings::{Challenged, Subject, subjects};
pub use state::{Case, LastReview, State};
pub use work::Work;
