//! A reviewer: its definition from the base, its model, and the keys of what it has answered.

use std::cell::RefCell;
use std::sync::Arc;

use serde_json::Value;

use super::prompt;
use super::request::Request;
use crate::config::REPOSITORY_FILE;
use crate::domain::Criterion;
use crate::error::{Error, Kind, Result};
use crate::gate::Trigger;
use crate::git::{ChangeSet, Snapshot};
use crate::inputs::agent::{self, Definition};
use crate::model::{KeptReplies, Model};
use crate::state::{Key, ModelInputs, Results};
use crate::system::files;
use crate::text;
use crate::tools::Tool;

/// A definition, and the model that plays it.
pub struct Reviewer {
    pub definition: Definition,
    pub model: Arc<Model>,
}

impl Reviewer {
    /// Names the model with its own instructions, the criteria and the language.
    pub fn key(&self, request: &Request, criteria: &[Criterion]) -> Key {
        let Self { definition, model } = self;
        let mut tools = String::from_iter(definition.tools.iter().map(|tool| tool.name()));
        tools += &request.settings.commands.allowed.join("\n");
        if request.settings.commands.allows_scripts {
            tools += &prompt::scripts_digest();
        }
        let key = Key::of_model(&ModelInputs {
            reviewer: &definition.name,
            prompt: &definition.prompt,
            tools,
            model: model.id.to_string(),
            tuning: model.tuning(definition.effort),
            criteria: criteria.iter().map(|it| it.text.as_str()).collect(),
            protocol: prompt::protocol_digest(),
        });
        match &request.settings.language {
            Some(language) => key.and([prompt::in_language(language)]),
            None => key,
        }
    }
}

/// Loads the reviewers' definitions from the base, and warns of other versions of its rules.
pub fn definitions(
    request: &Request,
    change: Option<&ChangeSet>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Definition>> {
    let base = Snapshot::of_commit(request.repo, request.range.rules)?;
    let (definitions, watched) = agent::find_reviewers(&request.settings, &base)?;
    let allows_commands = !request.settings.commands.allowed.is_empty();
    for definition in &definitions {
        warnings.extend_from_slice(&definition.warnings);
        if allows_commands && !definition.tools.contains(&Tool::Bash) {
            let problem = "lacks the Bash tool, so it cannot run the allowed commands";
            warnings.push(format!("{} {problem}", definition.name));
        }
    }
    for path in watched.iter().map(String::as_str).chain([REPOSITORY_FILE]) {
        if change.is_some_and(|change| change.file(path).is_some()) {
            warnings.push(other_version("this change", path));
        } else if request.trigger != Trigger::Eval && differs_on_disk(request, path) {
            warnings.push(other_version("the working tree", path));
        }
    }
    for file in change.iter().flat_map(|change| &change.files) {
        if text::file_name(&file.path) == ".gitattributes" {
            let rule = "only the base's attributes can skip a file";
            warnings.push(format!("this change edits {}, but {rule}", file.path));
        }
    }
    Ok(definitions)
}

fn other_version(place: &str, path: &str) -> String {
    let advice = if path == REPOSITORY_FILE {
        "it applies once merged".to_owned()
    } else {
        format!("try it with --agent {path}")
    };
    format!("{place} has another version of {path}, but the base's rules are used; {advice}")
}

fn differs_on_disk(request: &Request, path: &str) -> bool {
    let limit = request.settings.max_file_bytes;
    let folder = request.repo.work_dir.as_ref();
    let Some(Ok(on_disk)) = folder.map(|it| files::read_text(&it.join(path), limit)) else {
        return false;
    };
    let is_in = |commit| {
        let files = Snapshot::of_commit(request.repo, commit);
        let text = files.and_then(|files| files.settings_text(path, limit));
        text.is_ok_and(|text| text.as_ref() == Some(&on_disk))
    };
    !is_in(request.range.rules) && !is_in(request.range.base)
}

/// Keeps the replies of an unfinished context, so that the next run goes on where this one stopped.
///
/// A reply is replayed only for the very request that it answered, and the tools run anew. So once
/// a tool's result differs, the model is asked again.
pub struct Replies<'a> {
    results: &'a Results,
    /// Who answers. The reviewer's name keeps the members of a panel apart.
    speaker: Key,
    /// Every request of this context so far.
    requests: RefCell<Vec<Key>>,
}

impl<'a> Replies<'a> {
    pub fn of(Reviewer { definition, model }: &Reviewer, results: &'a Results) -> Result<Self> {
        let name = definition.name.clone();
        let mut speaker = vec![name, model.id.to_string(), model.destination()?];
        speaker.extend(model.tuning(definition.effort));
        Ok(Self {
            results,
            speaker: Key::new(speaker),
            requests: RefCell::default(),
        })
    }

    /// Drops the replies, unless the context was interrupted from outside. Any other failure may
    /// come from what was said, and a replay would only lead to it again.
    pub fn settle(&self, outcome: &Result<()>) {
        let was_interrupted = outcome.as_ref().is_err_and(|Error { kind, .. }| {
            kind.is_lasting() || matches!(kind, Kind::TimedOut | Kind::OverBudget | Kind::Passing)
        });
        if !was_interrupted {
            for key in self.requests.take() {
                self.results.remove_reply(&key);
            }
        }
    }
}

impl KeptReplies for Replies<'_> {
    fn get(&self, request: &str) -> Option<Value> {
        let key = self.speaker.and([request]);
        let reply = self.results.get_reply(&key);
        self.requests.borrow_mut().push(key);
        reply
    }

    fn keep(&self, request: &str, reply: &Value) {
        self.results.put_reply(&self.speaker.and([request]), reply);
    }
}
