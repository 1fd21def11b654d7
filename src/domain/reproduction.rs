//! A model's script, and what it did on both sides of a change. It is evidence, never a verdict.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ScriptFile {
    pub path: String,
    pub content: String,
}

/// Already masked, so what is stored and shown is what ran.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Script {
    pub files: Vec<ScriptFile>,
    pub command: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reproduction {
    pub script: Script,
    /// `None` after a time-out or a signal.
    pub head_exit: Option<i32>,
    pub base_exit: Option<i32>,
    /// Of the run on the head.
    pub output: String,
    /// The head's tree.
    pub tree: String,
    /// The code has changed since. It is then not shown, and kept only to be run again.
    pub is_outdated: bool,
}

impl Reproduction {
    /// What was seen, in a few words.
    pub fn outcome(&self) -> String {
        match (self.head_exit, self.base_exit) {
            (Some(0), Some(0)) => "passes both here and on the base".to_owned(),
            (Some(head), Some(0)) if head != 0 => "fails here, passes on the base".to_owned(),
            _ => self.exits(),
        }
    }

    pub fn exits(&self) -> String {
        let head = ending(self.head_exit);
        let base = ending(self.base_exit);
        format!("{head} here, and {base} on the base")
    }
}

fn ending(exit: Option<i32>) -> String {
    match exit {
        Some(code) => format!("exits with {code}"),
        None => "does not finish".to_owned(),
    }
}
