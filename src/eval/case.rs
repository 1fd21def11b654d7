//! A case: a commit to review, and the lines in it that are known to be faulty.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::error::{Context, Error, Result};
use crate::system::files;

const VERSION: u32 = 1;
/// How far from a label a finding still counts.
const NEAR: u32 = 3;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Label {
    pub file: String,
    pub line: u32,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Case {
    pub id: String,
    pub commit: String,
    /// Empty for a clean case. Required, so that a misspelt key cannot make a bug look clean.
    pub labels: Vec<Label>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fixed_by: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct CaseFile {
    version: u32,
    pub cases: Vec<Case>,
}

impl Case {
    pub fn is_buggy(&self) -> bool {
        !self.labels.is_empty()
    }

    pub fn is_hit_by(&self, file: &str, line: u32) -> bool {
        self.labels
            .iter()
            .any(|label| label.file == file && label.line.abs_diff(line) <= NEAR)
    }
}

impl CaseFile {
    pub fn new(cases: Vec<Case>) -> Self {
        Self {
            version: VERSION,
            cases,
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let hint = |error: Error| error.hint("`diff-review eval mine --out FILE` writes one.");
        let shown = path.display();
        let text = files::read_text(path, 64 << 20).map_err(hint)?;
        let file: Self = serde_json::from_str(&text)
            .context(format_args!("{shown} is not a file of cases"))
            .map_err(hint)?;
        if file.version > VERSION {
            let message = format!("{shown} was written by a newer diff-review");
            return Err(Error::new(message).hint("Upgrade diff-review."));
        }
        if file.cases.is_empty() {
            return Err(hint(Error::new(format!("{shown} holds no cases"))));
        }
        Ok(file)
    }

    pub fn write(&self, path: &Path) -> Result<()> {
        let mut text = serde_json::to_string_pretty(self).context("cannot encode the cases")?;
        text.push('\n');
        files::write_atomically(path, text.as_bytes(), 0o666)
    }
}
