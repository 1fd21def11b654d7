//! How a review ended, for the change and for each file.

use serde::{Deserialize, Serialize};

use super::strictness::Strictness;

/// Mildest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    NothingToReview,
    SignedOff,
    Approved,
    Commented,
    #[default]
    NotReviewed,
    ChangesRequested,
    HandedOff,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileStatus {
    pub path: String,
    pub is_reviewed: bool,
    pub reason: Option<String>,
    /// The part of a reviewed file that no model was shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub left_out: Option<String>,
}

impl Verdict {
    pub fn word(self) -> &'static str {
        match self {
            Self::NothingToReview => "nothing_to_review",
            Self::SignedOff => "signed_off",
            Self::Approved => "approved",
            Self::Commented => "commented",
            Self::NotReviewed => "not_reviewed",
            Self::ChangesRequested => "changes_requested",
            Self::HandedOff => "handed_off",
        }
    }

    pub fn exit_code(self, on_error: Strictness) -> u8 {
        match self {
            Self::ChangesRequested => 1,
            Self::NotReviewed if on_error == Strictness::Block => 2,
            Self::HandedOff => 3,
            _ => 0,
        }
    }
}
