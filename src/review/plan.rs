//! The first stage: the change set, the reviewers and the criteria. `--dry-run` stops here.

use std::sync::Arc;

use super::definitions::definitions;
use super::request::Request;

use super::scope::Scope;

use super::{protocol, team_rules};
use crate::domain::Criterion;
use crate::error::{Error, Result};
use crate::gate::{Earlier, Policy};
use crate::inputs::agent::Definition;
use crate::inputs::criteria;
use crate::inputs::guidance::Guidance;
use crate::model::{self, Limits, Model, Models};
use crate::state::{Key, ModelInputs};

/// The size of the protocol and the tools' descriptions.
const OUR_PROMPT_BYTES: usize = 4500;
const SMALLEST_DIFF_BUDGET: usize = 1500;

/// A definition, and the model that plays it.
pub struct Reviewer {
    pub definition: Definition,
    pub model: Arc<Model>,
}

pub struct Plan<'a> {
    pub request: &'a Request<'a>,
    pub policy: Policy,

    pub scope: Scope<'a>,
    pub earlier: Earlier,
    /// Empty when no file can be reviewed, or when no model was found.
    pub reviewers: Vec<Reviewer>,
    pub challenge_model: Option<Arc<Model>>,
    pub fallback_model: Option<Arc<Model>>,
    pub criteria: Vec<Criterion>,
    /// For the whole of the scope, so that reviewers and challengers get the same.
    pub guidance: Guidance,
    /// The guidance as it is added to their instructions.
    pub team_rules: String,
    pub warnings: Vec<String>,
    /// Why there are no reviewers. The secret scan still runs.
    pub failure: Option<Error>,
}

/// In place of the `models` there may be the reason why none is asked.
pub fn prepare<'a>(
    request: &'a Request,
    models: Result<&Models>,
    scope: Scope<'a>,
    earlier: Earlier,
    branch_criteria: &[String],
) -> Plan<'a> {
    let mut warnings = scope.view.change().warnings.clone();
    let mut plan = Plan {
        request,
        policy: request.policy(),
        earlier,
        reviewers: Vec::new(),
        challenge_model: None,
        fallback_model: None,
        criteria: all_criteria(request, branch_criteria, &mut warnings),
        guidance: Guidance::default(),
        team_rules: String::new(),
        warnings,
        failure: None,
        scope,
    };
    if let Err(error) = models.and_then(|models| plan.seat_reviewers(models)) {
        plan.failure = Some(error);
        plan.reviewers.clear();
    }
    plan
}

fn all_criteria(
    request: &Request,
    of_branch: &[String],
    warnings: &mut Vec<String>,
) -> Vec<Criterion> {
    let of_repository = criteria::from_values(&request.settings.repository_criteria, warnings);
    criteria::numbered(
        request
            .given_criteria
            .iter()
            .chain(of_branch)
            .chain(&of_repository),
    )
}

fn input_bytes(limits: Limits) -> usize {
    model::bytes_in(limits.context_tokens.saturating_sub(limits.output_tokens))
}

impl Reviewer {
    /// Names the model with its own instructions, the criteria and the language.
    pub fn key(&self, request: &Request, criteria: &[Criterion]) -> Key {
        let mut tools: String = self
            .definition
            .tools
            .iter()
            .map(|tool| tool.name())
            .collect();
        tools += &request.settings.commands.allowed.join("\n");
        if request.settings.commands.allows_scripts {
            tools += &protocol::scripts_digest();
        }
        let key = Key::of_model(&ModelInputs {
            reviewer: &self.definition.name,
            prompt: &self.definition.prompt,
            tools,
            model: self.model.id.to_string(),
            tuning: self.model.tuning(self.definition.effort),
            criteria: criteria
                .iter()
                .map(|criterion| criterion.text.as_str())
                .collect(),
            protocol: protocol::digest(),
        });
        match &request.settings.language {
            Some(language) => key.and([protocol::in_language(language)]),
            None => key,
        }
    }
}

impl<'a> Plan<'a> {
    fn seat_reviewers(&mut self, models: &Models) -> Result<()> {
        if let Some(error) = &self.scope.view.failure {
            return Err(error.clone());
        }
        if !self.scope.view.has_reviewable_files() {
            return Ok(());
        }
        let change = self.scope.view.change();
        let mut reviewers = Vec::new();
        for definition in definitions(self.request, Some(change), &mut self.warnings)? {
            let (model, warning) =
                models.for_reviewer(&definition.name, definition.model.as_deref())?;
            self.warnings.extend(warning);
            reviewers.push(Reviewer { definition, model });
        }
        self.challenge_model = models.challenger()?;
        self.fallback_model = models.fallback()?;
        self.reviewers = reviewers;
        self.load_guidance()
    }

    /// Guidance may take a quarter of the smallest context.
    fn load_guidance(&mut self) -> Result<()> {
        let models = self.reviewers.iter().map(|it| &it.model);
        let contexts = models.chain(&self.challenge_model);
        let smallest = contexts.map(|it| input_bytes(it.assumed_limits())).min();
        let room = smallest.unwrap_or_default() / 4;
        let found = self
            .request
            .guidance()?
            .for_change(self.scope.view.change())?;
        self.guidance = found.fit(room, &mut self.warnings);
        self.team_rules = team_rules::instructions(&self.guidance);
        Ok(())
    }

    pub fn offers_scripts(&self) -> bool {
        self.request.settings.commands.allows_scripts && !self.request.experiment.without_tools
    }

    pub fn key_of(&self, reviewer: &Reviewer) -> Key {
        let key = reviewer.key(self.request, &self.criteria);
        if self.team_rules.is_empty() {
            return key;
        }
        key.and([&self.team_rules])
    }

    /// The bytes of diff for one context: half of what the prompt leaves. The rest is for reading.
    pub fn diff_budget(&self, definition: &Definition, limits: Limits) -> usize {
        let criteria: usize = self
            .criteria
            .iter()
            .map(|criterion| criterion.text.len())
            .sum();
        let instructions = definition.prompt.len() + self.team_rules.len() + OUR_PROMPT_BYTES;
        let half = input_bytes(limits).saturating_sub(instructions + criteria) / 2;
        let most = model::bytes_in(self.request.settings.batch_tokens);
        half.max(SMALLEST_DIFF_BUDGET).min(most)
    }
}
