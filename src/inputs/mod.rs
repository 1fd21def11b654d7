//! What people write for a review: reviewer definitions, the team's rules and acceptance criteria.

pub mod agent;
pub mod criteria;
pub mod guidance;
