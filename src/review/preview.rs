//! `--dry-run`: what would be sent, where, and what it would cost. Nothing is sent or stored.

use serde::Serialize;

use super::batch::Batch;
use super::dialogue::Opening;
use super::file_reviews::FileReviews;
use super::first_reader::Task;
use super::report::Report;
use super::request::Request;
use super::reviewer::Reviewer;
use super::run::Run;
use super::scope::Scope;
use super::stored::{self, Stored};
use crate::error::Result;
use crate::gate::Earlier;
use crate::inputs::guidance::Guidance;
use crate::model::{self, Meter, Models};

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

/// For a background review, before it starts.
pub struct Upcoming {
    pub paths: Vec<String>,
    pub is_priced: bool,
}

fn prepare<'a>(request: &'a Request, models: &Models, meter: &'a Meter) -> Result<Run<'a>> {
    let Stored { state, criteria } = stored::peek(request)?;
    let scope = Scope::of(request, &state)?;
    let earlier = Earlier::default();
    Ok(Run::new(scope, earlier, &criteria, Ok(models), meter))
}

pub fn upcoming(request: &Request, models: &Models) -> Result<Upcoming> {
    let meter = Meter::new(request.progress, request.timeout(), None);
    let run = prepare(request, models, &meter)?;
    let mut paths = Vec::new();
    for reviewer in &run.reviewers {
        let stored = FileReviews::new(&run, reviewer).load()?;
        paths.extend(stored.to_send.into_iter().map(|file| file.path));
    }
    let is_priced = run.reviewers.iter().all(|it| it.model.price().is_some());
    Ok(Upcoming { paths, is_priced })
}

/// Shows the whole range as a first review would send it, whatever has been reviewed.
pub fn preview(request: &Request, models: &Models) -> Result<Preview> {
    let meter = Meter::new(request.progress, request.timeout(), None);
    let run = prepare(request, models, &meter)?;
    run.scope.code.workspace.check_sandbox()?;
    let mut log = std::mem::take(&mut *run.log());
    if let Some(error) = log.failures.pop() {
        return Err(error);
    }

    let mut requests = Vec::new();
    for reviewer in &run.reviewers {
        let diff = Batch::of(run.scope.change().reviewable());
        for task in Task::all(&run, reviewer, diff, reviewer.model.assumed_limits()) {
            requests.push(first_request(task.opening())?);
        }
    }
    let mut report = Report::about(request);
    report.warnings.extend(log.warnings);
    report.files = run.scope.unread_files("dry run");
    report.models = log.models;
    Ok(Preview {
        requests,
        guidance: run.guidance,
        report,
    })
}

fn first_request(opening: Opening) -> Result<PlannedRequest> {
    let Reviewer { definition, model } = opening.reviewer;
    let setup = opening.setup(false);
    let message = opening.messages.concat();
    let bytes = setup.bytes() + message.len();
    let input_tokens = model::tokens_in(bytes);
    Ok(PlannedRequest {
        reviewer: definition.name.clone(),
        model: model.id.to_string(),
        destination: model.destination()?,
        bytes,
        input_tokens,
        cost_usd: model.price().map(|price| price.of_input(input_tokens)),
        tools: setup.tools.iter().map(|tool| tool.name).collect(),
        system: setup.system,
        message,
    })
}
