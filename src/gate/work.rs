//! Says which of the remembered cases and decisions concern a review.

use std::collections::BTreeSet;

use crate::domain::Mark;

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
