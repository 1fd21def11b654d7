//! One task of `eval revise`: write a patch, review it, revise it and test it.

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::arm::Arm;
use super::harness::Harness;
use super::task::Task;
use super::workspace::Workspace;
use crate::config::Format;
use crate::domain::{Usage, Verdict};
use crate::error::{Error, Result};
use crate::git::Repo;
use crate::output::{self, Look};
use crate::state::Key;

/// The user's own; they run unsandboxed, in a throwaway copy.
pub struct Commands {
    pub author: String,
    pub reviser: String,
    pub test: String,
    pub timeout: Duration,
    pub clones: Option<PathBuf>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase", tag = "result", content = "error")]
pub enum Tested {
    Passed,
    Failed,
    Error(String),
}

/// Why a step gave no result.
enum StepError {
    /// Concerns this task alone, so it is counted and the run goes on.
    Task(String),
    /// Stops the whole run.
    Run(Error),
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}

impl StepError {
    fn into_tested(self) -> Result<Tested> {
        match self {
            Self::Task(why) => Ok(Tested::Error(why)),
            Self::Run(error) => Err(error),
        }
    }
}

type StepResult<T> = std::result::Result<T, StepError>;

pub struct Results {
    pub unreviewed: Tested,
    /// In the order of the arms.
    pub revised: Vec<Tested>,
}

pub struct Attempt<'a> {
    harness: &'a Harness<'a>,
    commands: &'a Commands,
    task: &'a Task,
    source: Repo,
}

impl<'a> Attempt<'a> {
    pub fn new(harness: &'a Harness<'a>, commands: &'a Commands, task: &'a Task) -> Result<Self> {
        let source = task.open(commands.clones.as_deref())?;
        source
            .resolve(&task.base_commit)
            .map_err(|error| error.during(&task.instance_id))?;
        Ok(Self {
            harness,
            commands,
            task,
            source,
        })
    }

    /// All arms start from the same patch.
    pub fn run(&self, arms: &[Arm]) -> Result<Results> {
        let patch = match self.write(&self.commands.author, &[], None) {
            Ok(patch) => patch,
            Err(error) => {
                let unreviewed = error.into_tested()?;
                let revised = vec![unreviewed.clone(); arms.len()];
                return Ok(Results {
                    unreviewed,
                    revised,
                });
            }
        };
        let unreviewed = self.test(&patch).or_else(StepError::into_tested)?;
        let mut revised = Vec::new();
        for arm in arms {
            let tested = self.revise_and_test(arm, &patch);
            revised.push(tested.or_else(StepError::into_tested)?);
        }
        Ok(Results {
            unreviewed,
            revised,
        })
    }

    fn revise_and_test(&self, arm: &Arm, patch: &[u8]) -> StepResult<Tested> {
        let Some(findings) = self.review(arm, patch)? else {
            return self.test(patch);
        };
        let revised = self.write(&self.commands.reviser, patch, Some(&findings))?;
        self.test(&revised)
    }

    /// The stored result for this task and `inputs`, or else that of `work`. Errors are not stored.
    fn cached<T: Serialize + DeserializeOwned>(
        &self,
        inputs: &[&[u8]],
        work: impl FnOnce() -> StepResult<T>,
    ) -> StepResult<T> {
        let task = [
            self.task.instance_id.as_bytes(),
            self.task.base_commit.as_bytes(),
            self.task.problem_statement.as_bytes(),
        ];
        let key = Key::new(task.iter().chain(inputs));
        if let Some(stored) = self.harness.cache.get(&key) {
            return Ok(stored);
        }
        self.harness.may_start()?;
        let value = work()?;
        self.harness.cache.put(&key, &value);
        Ok(value)
    }

    /// The patch that `script` leaves when it starts from `patch`.
    fn write(&self, script: &str, patch: &[u8], findings: Option<&str>) -> StepResult<Vec<u8>> {
        let review = findings.unwrap_or_default();
        let inputs = [b"write", script.as_bytes(), patch, review.as_bytes()];
        self.cached(&inputs, || {
            let workspace = Workspace::of(&self.source, self.task)?;
            workspace.apply(patch, "")?;
            let mut input = self.task.problem_statement.clone();
            let problem_file = workspace.write_beside("problem", &input)?;
            let mut variables = vec![
                ("INSTANCE_ID", self.task.instance_id.clone()),
                ("PROBLEM_FILE", problem_file.display().to_string()),
            ];
            if let Some(findings) = findings {
                let review_file = workspace.write_beside("review", findings)?;
                variables.push(("REVIEW_FILE", review_file.display().to_string()));
                input.push_str("\n\nYour patch is in the working tree. A review of it says:\n\n");
                input.push_str(findings);
            }
            let finished = workspace.run(script, &variables, &input, self.commands.timeout)?;
            if finished.code != Some(0) {
                let why = format!("the author's command {}", finished.summary());
                return Err(StepError::Task(why));
            }
            workspace
                .patch()
                .map_err(|error| StepError::Task(error.message))
        })
    }

    /// The findings as text, or `None` when there is nothing to revise for.
    fn review(&self, arm: &Arm, patch: &[u8]) -> StepResult<Option<String>> {
        let workspace = Workspace::of(&self.source, self.task)?;
        workspace.apply(patch, "")?;
        let commit = workspace.commit()?;
        let repo = Repo::open_at(&workspace.folder())?;
        let mut request = arm.request(&repo, &commit, None)?;
        let problem = &self.task.problem_statement;
        let criterion = format!("The change resolves this issue: {problem}");
        request.given_criteria.push(criterion);
        let key = arm.key(&request)?;
        self.cached(&[b"review", key.as_str().as_bytes(), patch], || {
            let mut report = self.harness.review(arm, &mut request)?;
            if report.verdict == Verdict::NotReviewed
                && let Some(error) = &report.error
            {
                let why = format!("the review failed: {}", error.message);
                return Err(StepError::Task(why));
            }
            if report.findings.is_empty() && report.blocking_count() == 0 {
                return Ok(None);
            }
            // The reviser is shown neither the cost nor the discarded claims.
            report.usage = Usage::default();
            report.discarded.clear();
            Ok(Some(output::render(&report, Format::Text, Look::default())))
        })
    }

    /// A hang or a crash is a failure. Exit codes 125 to 127 mean that the test could not be
    /// made, as they do to a shell and `git bisect`.
    fn test(&self, patch: &[u8]) -> StepResult<Tested> {
        let script = &self.commands.test;
        let test_patch = &self.task.test_patch;
        let lists = self.task.test_lists();
        let lists_text = format!("{lists:?}");
        let inputs = [
            b"test",
            script.as_bytes(),
            patch,
            test_patch.as_bytes(),
            lists_text.as_bytes(),
        ];
        self.cached(&inputs, || {
            let workspace = Workspace::of(&self.source, self.task)?;
            if let Err(error) = workspace.apply(patch, test_patch) {
                return Err(StepError::Task(error.message));
            }
            let mut variables = vec![("INSTANCE_ID", self.task.instance_id.clone())];
            for (name, list) in &lists {
                let file = workspace.write_beside(name, format!("{list}\n"))?;
                variables.push((name, file.display().to_string()));
            }
            let finished = workspace.run(script, &variables, "", self.commands.timeout)?;
            match finished.code {
                Some(0) => Ok(Tested::Passed),
                Some(125..=127) => {
                    let why = format!("the test command {}", finished.summary());
                    Err(StepError::Task(why))
                }
                _ => Ok(Tested::Failed),
            }
        })
    }
}
