//! What goes with a request to a model: its effort, its tools and its cost.

use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How hard a model is asked to think, lowest first. No provider has every level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    /// As the vendors write it.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Minimal => "minimal",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Xhigh => "xhigh",
            Self::Max => "max",
        }
    }
}

/// A tool as it is described to a model.
#[derive(Clone)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: String,
    pub schema: Value,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Usage {
    pub requests: u64,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    /// `None` when a model's price is unknown.
    pub cost_usd: Option<f64>,
}

/// What one reviewer used of one model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Share {
    pub reviewer: String,
    pub model: String,
    pub usage: Usage,
}

impl Default for Usage {
    fn default() -> Self {
        Self {
            requests: 0,
            input_tokens: 0,
            cached_input_tokens: 0,
            output_tokens: 0,
            cost_usd: Some(0.0),
        }
    }
}

impl Usage {
    pub fn add(&mut self, other: Self) {
        self.requests = self.requests.saturating_add(other.requests);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.cached_input_tokens = self
            .cached_input_tokens
            .saturating_add(other.cached_input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cost_usd = self
            .cost_usd
            .zip(other.cost_usd)
            .map(|(one, two)| one + two);
    }
}
