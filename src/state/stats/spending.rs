//! Tokens and dollars.

use crate::domain::Usage;

#[derive(Clone, Copy, Default)]
pub struct Spending {
    /// Its cost is unknown as soon as any part's is.
    pub usage: Usage,
    /// The cost of the parts that have a price.
    pub known_cost_usd: f64,
}

impl Spending {
    pub(super) fn add(&mut self, usage: Usage) {
        self.usage.add(usage);
        self.known_cost_usd += usage.cost_usd.unwrap_or(0.0);
    }
}
