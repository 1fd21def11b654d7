//! One secret, as a rule finds it.

use std::ops::Range;

/// What tells that a value is a secret, strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    /// Its shape alone proves it a credential, so adding it may stop a push.
    Certain,
    /// Its shape suggests it.
    Likely,
    /// It is given to a name or an option that takes secrets.
    Named,
    /// Weaker signs point to it. Even in a file such as `.env` it is only masked.
    Guessed,
}

#[derive(Clone)]
pub struct Secret {
    pub span: Range<usize>,
    pub kind: &'static str,
    pub proof: Proof,
}

impl Secret {
    pub fn named(span: Range<usize>) -> Self {
        Self {
            span,
            kind: "secret",
            proof: Proof::Named,
        }
    }

    pub fn guessed(span: Range<usize>) -> Self {
        Self {
            proof: Proof::Guessed,
            ..Self::named(span)
        }
    }
}

/// In order and without overlaps. Where two overlap, the stronger proof gives the kind.
pub fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| (secret.span.start, secret.proof));
    secrets.dedup_by(|later, earlier| {
        let overlaps = later.span.start < earlier.span.end;
        if overlaps {
            earlier.span.end = earlier.span.end.max(later.span.end);
            if later.proof < earlier.proof {
                earlier.kind = later.kind;
                earlier.proof = later.proof;
            }
        }
        overlaps
    });
    secrets
}
