//! `eval revise`: does a review leave the author's patch better or worse?

use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::harness::{Arm, Harness};
use super::workspace::{Task, Workspace};
use crate::config::Format;
use crate::domain::{Usage, Verdict, extend_distinct};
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
enum Tested {
    Passed,
    Failed,
    Error(String),
}

#[derive(Default, Serialize)]
pub struct Tally {
    pub name: String,
    pub passed: usize,
    pub failed: usize,
    pub error: usize,
    /// Against the arm with no review.
    pub fixed: usize,
    pub broke: usize,
    pub net: i64,
    results: Vec<TaskResult>,
}

#[derive(Serialize)]
struct TaskResult {
    instance_id: String,
    #[serde(flatten)]
    tested: Tested,
}

pub struct Revision {
    pub arms: Vec<Tally>,
    pub errors: Vec<String>,
    pub stopped: Option<Error>,
}

pub fn revise(harness: &Harness, tasks: &[Task], commands: &Commands, arms: &[Arm]) -> Revision {
    let attempt = |task: &Task| {
        let source = task.open(commands.clones.as_deref())?;
        let base = source.resolve(&task.base_commit);
        base.map_err(|error| error.during(&task.instance_id))?;
        let attempt = Attempt {
            harness,
            commands,
            task,
            source,
        };
        Ok((task.instance_id.clone(), attempt.run(arms)?))
    };
    let finished = harness.each(tasks, |task| &task.instance_id, attempt);

    let mut tallies = vec![Tally::new("none")];
    tallies.extend(arms.iter().map(|arm| Tally::new(&arm.name)));
    let mut errors = Vec::new();
    for (id, results) in &finished {
        for (tally, tested) in tallies.iter_mut().zip(results) {
            tally.add(id, &results[0], tested);
            if let Tested::Error(why) = tested {
                extend_distinct(&mut errors, [format!("{id}: {why}")]);
            }
        }
    }
    Revision {
        arms: tallies,
        errors,
        stopped: harness.stopped(),
    }
}

impl Tally {
    fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::default()
        }
    }

    fn add(&mut self, instance_id: &str, unreviewed: &Tested, tested: &Tested) {
        match tested {
            Tested::Passed => self.passed += 1,
            Tested::Failed => self.failed += 1,
            Tested::Error(_) => self.error += 1,
        }
        match (unreviewed, tested) {
            (Tested::Failed, Tested::Passed) => self.fixed += 1,
            (Tested::Passed, Tested::Failed) => self.broke += 1,
            _ => {}
        }
        self.net = self.fixed as i64 - self.broke as i64;
        self.results.push(TaskResult {
            instance_id: instance_id.to_owned(),
            tested: tested.clone(),
        });
    }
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

/// One task: write a patch, and in each arm review it, revise it and test it.
struct Attempt<'a> {
    harness: &'a Harness<'a>,
    commands: &'a Commands,
    task: &'a Task,
    source: Repo,
}

impl Attempt<'_> {
    /// The result with no review, and then that of each arm. All start from the same patch.
    fn run(&self, arms: &[Arm]) -> Result<Vec<Tested>> {
        let patch = match self.write(&self.commands.author, &[], None) {
            Ok(patch) => patch,
            Err(error) => return Ok(vec![error.into_tested()?; arms.len() + 1]),
        };
        let unreviewed = [self.test(&patch)].into_iter();
        let revised = arms.iter().map(|arm| self.revise_and_test(arm, &patch));
        let results = unreviewed.chain(revised);
        results
            .map(|it| it.or_else(StepError::into_tested))
            .collect()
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
