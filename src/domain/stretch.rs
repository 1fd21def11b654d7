//! A run of commits that has been reviewed whole, so that the hook need not send it again.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::criterion::Criterion;
use super::judged::{Discarded, Judged};
use super::tool::Lookup;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stretch {
    /// Newest first.
    pub commits: Vec<MarkedCommit>,
    /// When it was reviewed, in milliseconds. Stretches are put together in that order.
    pub time: u64,
    /// The files that were read or accepted, under their old names too.
    pub paths: BTreeSet<String>,
    /// A digest of the team's rules for those files; empty when there were none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub guidance: String,
    pub readings: Vec<Reading>,
    pub findings: Vec<Judged>,
    pub discarded: Vec<Discarded>,
    pub checked: Vec<String>,
    pub criteria: Vec<Criterion>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MarkedCommit {
    pub id: String,
    pub marks: Vec<String>,
}

/// What a reviewer looked up while it judged some files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Reading {
    pub paths: Vec<String>,
    pub lookups: Vec<Lookup>,
}
