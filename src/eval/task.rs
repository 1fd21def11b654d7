//! A task in SWE-bench's instance format.

use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Context, Error, Result};
use crate::git::Repo;
use crate::system::files;
use crate::text::loose;

/// The gold `patch` is not read, so nothing can leak it.
#[derive(Deserialize)]
pub struct Task {
    pub instance_id: String,
    #[serde(default)]
    repo: String,
    pub base_commit: String,
    pub problem_statement: String,
    #[serde(default)]
    pub test_patch: String,
    #[serde(default, rename = "FAIL_TO_PASS")]
    fail_to_pass: Value,
    #[serde(default, rename = "PASS_TO_PASS")]
    pass_to_pass: Value,
}

/// A JSON list, or one object a line.
pub fn read_tasks(path: &Path) -> Result<Vec<Task>> {
    let text = files::read_text(path, 256 << 20)?;
    let tasks: serde_json::Result<Vec<Task>> = if text.trim_start().starts_with('[') {
        serde_json::from_str(&text)
    } else {
        serde_json::Deserializer::from_str(&text)
            .into_iter()
            .collect()
    };
    let path = path.display();
    let tasks = tasks.context(format_args!("{path} is not a file of SWE-bench instances"))?;
    if tasks.is_empty() {
        return Err(Error::new(format!("{path} holds no tasks")));
    }
    Ok(tasks)
}

impl Task {
    /// Its clone under `clones`, or else the present repository.
    pub fn open(&self, clones: Option<&Path>) -> Result<Repo> {
        let Some(clones) = clones else {
            return Repo::open();
        };
        let names = [
            self.repo.replace('/', "__"),
            self.repo.clone(),
            crate::text::file_name(&self.repo).to_owned(),
        ];
        for name in &names {
            let folder = clones.join(name);
            if folder.is_dir() {
                return Repo::open_at(&folder);
            }
        }
        let message = format!("{} has no clone of {}", clones.display(), self.repo);
        Err(Error::new(message).hint(format!("Clone it there as {}.", names[0])))
    }

    /// For the test command: one test a line.
    pub fn test_lists(&self) -> [(&'static str, String); 2] {
        [
            ("FAIL_TO_PASS", &self.fail_to_pass),
            ("PASS_TO_PASS", &self.pass_to_pass),
        ]
        .map(|(name, list)| (name, loose::as_text(&loose::decoded(list.clone()))))
    }
}
