//! How much reviewing ahead may use in a day.

use crate::config::Settings;
use crate::state::Day;

pub const USUAL_DOLLARS: f64 = 5.0;
const USUAL_REVIEWS: f64 = 50.0;

/// `ahead_budget` counts dollars, and reviews where the price is unknown.
pub fn is_over_budget(day: &Day, settings: &Settings) -> bool {
    let budget = settings.ahead_budget;
    day.spent_usd >= budget.unwrap_or(USUAL_DOLLARS)
        || day.unpriced_reviews as f64 >= budget.unwrap_or(USUAL_REVIEWS)
}
