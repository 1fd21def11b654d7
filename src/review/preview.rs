//! `--dry-run`: what would be sent, where, and what it would cost. Nothing is sent or stored.

use serde::Serialize;

use super::batch::Batch;
use super::file_reviews::FileReviews;
use super::merge::unread;
use super::plan::{Plan, Reviewer, prepare};
use super::report::Report;
use super::request::Request;
use super::scope::Scope;
use super::stored;
use super::task::Task;
use crate::error::Result;
use crate::gate::Earlier;
use crate::inputs::guidance::Guidance;
use crate::model::{self, Models};

/// The first request of one context.
#[derive(Serialize)]
pub struct PlannedRequest {
    pub reviewer: String,
    pub model: String,
    pub destination: String,
    pub bytes: usize,
    pub input_tokens: usize,
    pub cost_usd: Option<f64>,
    pub tools: Vec<&'static str>,
    pub system: String,
    pub message: String,
}

pub struct Preview {
    pub requests: Vec<PlannedRequest>,
    pub guidance: Guidance,
    /// The range, the files and the warnings.
    pub report: Report,
}

/// What a review would send, by the plan alone.
pub struct Upcoming {
    pub paths: Vec<String>,
    pub is_priced: bool,
}

fn plan_of<'a>(request: &'a Request, models: &Models) -> Result<Plan<'a>> {
    let stored = stored::peek(request)?;
    let scope = Scope::of(request, &stored.state)?;
    Ok(prepare(
        request,
        Ok(models),
        scope,
        Earlier::default(),
        &stored.criteria,
    ))
}

pub fn upcoming(request: &Request, models: &Models) -> Result<Upcoming> {
    let plan = plan_of(request, models)?;
    let results = request.store().results(true);
    let mut paths = Vec::new();
    for reviewer in &plan.reviewers {
        let stored = FileReviews::find(&plan, &results, reviewer)?;
        paths.extend(stored.to_send.into_iter().map(|file| file.path));
    }
    let is_priced = plan.reviewers.iter().all(|it| it.model.price().is_some());
    Ok(Upcoming { paths, is_priced })
}

/// Shows the whole range as a first review would send it, whatever has been reviewed.
pub fn preview(request: &Request, models: &Models) -> Result<Preview> {
    let plan = plan_of(request, models)?;
    let view = &plan.scope.view;
    view.code.workspace.check_sandbox()?;
    if let Some(error) = plan.failure {
        return Err(error);
    }
    let mut requests = Vec::new();
    for reviewer in &plan.reviewers {
        let diff = Batch::of(view.change().reviewable());
        for task in Task::all(&plan, reviewer, diff, reviewer.model.assumed_limits()) {
            requests.push(first_request(&plan, reviewer, &task)?);
        }
    }
    let mut report = Report::about(request);
    report.warnings.extend_from_slice(&plan.warnings);
    report.files = unread(view.change(), "dry run");
    let models = plan
        .reviewers
        .iter()
        .map(|reviewer| reviewer.model.id.to_string());
    crate::domain::extend_distinct(&mut report.models, models);
    Ok(Preview {
        requests,
        guidance: plan.guidance,
        report,
    })
}

fn first_request(plan: &Plan, reviewer: &Reviewer, task: &Task) -> Result<PlannedRequest> {
    let opening = task.opening(plan, reviewer);
    let setup = opening.setup(plan, false);
    let message = opening.messages.concat();
    let bytes = setup.bytes() + message.len();
    let input_tokens = model::tokens_in(bytes);
    Ok(PlannedRequest {
        reviewer: reviewer.definition.name.clone(),
        model: reviewer.model.id.to_string(),
        destination: reviewer.model.destination()?,
        bytes,
        input_tokens,
        cost_usd: reviewer
            .model
            .price()
            .map(|price| price.of_input(input_tokens)),
        tools: setup.tools.iter().map(|tool| tool.name).collect(),
        system: setup.system,
        message,
    })
}
