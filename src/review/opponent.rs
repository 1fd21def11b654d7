//! Which model challenges a claim.

use std::sync::Arc;

use super::plan::{Plan, Reviewer};
use crate::agent;
use crate::error::Result;
use crate::gate::Subject;
use crate::llm::Model;

/// The built-in challenger on the model for this claim. `None` if the review has no model.
pub fn opponent(plan: &Plan, subject: &Subject) -> Result<Option<Reviewer>> {
    let claimants = subject
        .finding()
        .map(|finding| finding.reviewers.as_slice())
        .unwrap_or_default();
    let Some(model) = model_against(plan, claimants) else {
        return Ok(None);
    };
    Ok(Some(Reviewer {
        definition: agent::challenger()?,
        model: model.clone(),
    }))
}

/// The user's choice, or else a model of the panel that did not make the claim.
fn model_against<'a>(plan: &'a Plan, claimants: &[String]) -> Option<&'a Arc<Model>> {
    if let Some(chosen) = &plan.challenge_model {
        return Some(chosen);
    }
    let made_claim = |model: &Model| {
        let mut seats = plan
            .reviewers
            .iter()
            .filter(|reviewer| reviewer.model.id == model.id);
        seats.any(|reviewer| claimants.contains(&reviewer.definition.name))
    };
    let other = plan
        .reviewers
        .iter()
        .find(|reviewer| !made_claim(&reviewer.model));
    Some(&other.or(plan.reviewers.last())?.model)
}
