//! The one error type: its kind, what failed and why, and what to do about it.

use std::fmt;
use std::sync::Arc;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The failures that a caller treats differently from the rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Other,
    /// The conversation does not fit the model's context, so a smaller one may work.
    Overflow,
    /// The server refuses native tool calls, so action mode may work.
    NoNativeTools,
    /// There is no model or no key, or the key was refused.
    NoAccess,
    /// The model cannot be used for another lasting reason, such as a spend cap or no server.
    Final,
    /// A fault of the server or the network that outlasted the retries.
    Passing,
    /// The model, or its vendor's filter, declined this request.
    Refused,
    TimedOut,
    /// The user's own cost cap.
    OverBudget,
    /// The diff is past `max_diff_bytes`.
    DiffTooLarge,
    /// The push does not wait for a model, so a background review is to ask it.
    Deferred,
}

impl Kind {
    /// Whether another model might answer where this one did not.
    pub fn is_models_own(self) -> bool {
        self.is_lasting() || matches!(self, Self::Passing | Self::Refused)
    }

    /// Whether every further request to the same model would fail alike.
    pub fn is_lasting(self) -> bool {
        matches!(self, Self::NoAccess | Self::Final)
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", self.message_and_hint())]
pub struct Error {
    pub kind: Kind,
    /// What failed and why. It is all that a user needs to see of the source.
    pub message: String,
    pub hint: Option<String>,
    /// Shared, because one failure can end several batches.
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self {
            kind: Kind::Other,
            message: message.into(),
            hint: None,
            source: None,
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    pub fn kind(mut self, kind: Kind) -> Self {
        self.kind = kind;
        self
    }

    pub fn caused_by(mut self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        self.source = Some(Arc::new(source));
        self
    }

    /// Puts what was being done in front of the message.
    pub fn during(mut self, action: impl fmt::Display) -> Self {
        self.message = format!("{action}: {}", self.message);
        self
    }

    fn message_and_hint(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}. {hint}", self.message.trim_end_matches('.')),
            None => self.message.clone(),
        }
    }
}

/// Turns a library's error into ours, and keeps it as the source.
pub trait Context<T> {
    fn context(self, action: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> Context<T> for Result<T, E> {
    fn context(self, action: impl fmt::Display) -> Result<T> {
        self.map_err(|cause| Error::new(format!("{action}: {cause}")).caused_by(cause))
    }
}
