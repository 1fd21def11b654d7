//! What a review cost.

use serde::{Deserialize, Serialize};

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
