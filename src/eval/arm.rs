//! An arm: one way of reviewing, compared with the others on the same cases.

use crate::config::Sources;
use crate::error::{Error, Result};
use crate::gate::Trigger;
use crate::git::{Oid, Repo};
use crate::model::Models;
use crate::progress::Silent;
use crate::review::{self, Experiment, Request, Reviewer};
use crate::secrets;
use crate::state::Key;
use crate::text::fold;

const ARM_HINT: &str = "Use model=, challenge_model=, effort=, agent=A+B, \
    or tools=, challenge= or blind= with on or off.";

pub struct Arm {
    pub name: String,
    pub models: Models,
    sources: Sources,
    has_tools: bool,
    pub is_blind: bool,
}

impl Arm {
    /// The review as the settings have it, and then each of `changes`, which is `KEY=VALUE,...`.
    pub fn all(sources: &Sources, changes: &[String]) -> Result<Vec<Self>> {
        let mut arms = vec![Self::parse(sources.clone(), "")?];
        for change in changes {
            arms.push(Self::parse(sources.clone(), change)?);
        }
        Ok(arms)
    }

    fn parse(mut sources: Sources, change: &str) -> Result<Self> {
        let mut has_tools = true;
        let mut is_blind = true;
        for pair in change.split(',').filter(|pair| !pair.trim().is_empty()) {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            let value = value.trim();
            let switch = match fold(value).as_str() {
                "on" => Some(true),
                "off" => Some(false),
                _ => None,
            };
            match (fold(key).as_str(), switch) {
                ("tools", Some(is_on)) => has_tools = is_on,
                ("blind", Some(is_on)) => is_blind = is_on,
                ("challenge", Some(is_on)) => sources.set_flag("no_challenge", (!is_on).into()),
                ("agent", _) => sources.set_flag("agent", value.split('+').collect()),
                ("model", _) => sources.set_model(value)?,
                ("effort", _) => sources.set_flag("effort", value.into()),
                ("challengemodel", _) => sources.set_flag("challenge_model", value.into()),
                _ => {
                    let error = Error::new(format!("`{pair}` is not part of an arm"));
                    return Err(error.hint(ARM_HINT));
                }
            }
        }
        let name = if change.is_empty() { "default" } else { change }.to_owned();
        Ok(Self {
            name,
            models: Models::new(&sources.settings()?.models),
            sources,
            has_tools,
            is_blind,
        })
    }

    /// `rules` is the commit whose reviewer is measured. Tools see only `commit` and its parent.
    pub fn request<'a>(
        &self,
        repo: &'a Repo,
        commit: &str,
        rules: Option<Oid>,
    ) -> Result<Request<'a>> {
        let mut range = repo.commit_range(commit)?;
        range.rules = rules;
        let author_messages = match range.head {
            Some(head) if !self.is_blind => {
                let message = repo.message(head)?;
                Some(format!("{}\n", secrets::mask(message.trim())))
            }
            _ => None,
        };
        let mut sources = self.sources.clone();
        let mut request = Request::new(repo, Trigger::Eval, range, &mut sources, &Silent)?;
        // The repository's criteria were written later, perhaps because of this very bug.
        request.settings.repository_criteria.clear();
        request.experiment = Experiment {
            without_tools: !self.has_tools,
            author_messages,
        };
        Ok(request)
    }

    /// The key of a stored result. It changes with whatever could change the review.
    pub fn key(&self, request: &Request) -> Result<Key> {
        let mut parts = self.settings_for_key(request);
        let mut digests = String::new();
        if let Ok(change) = request.change() {
            for file in change.reviewable() {
                digests.push_str(file.digest.as_str());
            }
            digests += &request.guidance()?.for_change(&change)?.digest();
        }
        parts.push(digests);
        for definition in review::definitions(request, None, &mut Vec::new())? {
            let wanted = definition.model.as_deref();
            let (model, _) = self.models.for_reviewer(&definition.name, wanted)?;
            parts.push(model.destination()?);
            parts.extend(definition.max_turns.map(|turns| turns.to_string()));
            let key = Reviewer { definition, model }.key(request, &[]);
            parts.push(key.as_str().to_owned());
        }
        parts.push(crate::inputs::agent::challenger()?.prompt);
        Ok(Key::new(parts))
    }

    /// The tuples' debug text is hashed, so regrouping them would orphan stored results.
    fn settings_for_key(&self, request: &Request) -> Vec<String> {
        let settings = &request.settings;
        let judging = (
            self.has_tools,
            self.is_blind,
            settings.no_challenge,
            settings.fail_on,
            settings.on_unsure,
            settings.secrets,
        );
        let setup = (
            &settings.models.challenge_model,
            settings.batch_tokens,
            &settings.commands.allowed,
            env!("CARGO_PKG_VERSION"),
        );
        let conversation = (
            &request.given_criteria,
            settings.max_turns(None),
            settings.models.context_tokens,
            settings.models.max_output_tokens,
        );
        let sandbox = (settings.commands.sandbox, &settings.commands.paths);
        vec![
            format!("{judging:?}"),
            format!("{setup:?}"),
            format!("{conversation:?}"),
            format!("{sandbox:?}"),
        ]
    }
}
