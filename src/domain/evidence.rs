//! What a finding or a ruling rests on: quoted code, the lines that a model read, and scripts.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Which version of a file: after the change, or before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    #[default]
    New,
    Old,
}

/// Code that was found where a model said it was. The text is the file's, not the model's.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub file: String,
    pub line: u32,
    pub end_line: u32,
    pub quote: String,
    pub side: Side,
    /// How often the file held this text. If it is fewer later, the quoted copy may be the one
    /// that went.
    pub copies: usize,
    /// Digests of the lines above and below, which tell this place from a copy elsewhere.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub neighbours: Vec<String>,
}

impl Evidence {
    /// One neighbour is enough, so that an edit beside the code does not make it another place.
    pub fn has_neighbour_of(&self, earlier: &Self) -> bool {
        let mut pairs = self.neighbours.iter().zip(&earlier.neighbours);
        earlier.neighbours.is_empty() || pairs.any(|(now, then)| now == then)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.file == other.file
            && self.side == other.side
            && self.line <= other.end_line
            && other.line <= self.end_line
    }
}

/// The code that an answer rests on, besides the diff.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LinesRead {
    /// The ids of the trees on both sides of the change.
    pub trees: String,
    pub lookups: Vec<Lookup>,
}

/// A tool call that read files. A review stays valid while the call would give the same answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// The tool's name.
    pub tool: String,
    pub arguments: Value,
    /// The most bytes that the answer could have.
    pub cap: usize,
    /// A digest of the file contents behind the answer.
    pub digest: String,
    /// If `digest` differs but these lines are unchanged, the lookup is still valid.
    /// `None` if the answer depends on some file as a whole.
    pub shown: Option<Shown>,
}

/// The lines of an answer, without their numbers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub passages: Vec<Passage>,
    /// A digest of what each search found.
    pub searches: Vec<String>,
}

/// A run of lines in a file. It holds none of their text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// As the model named it.
    pub file: String,
    pub side: Side,
    pub lines: usize,
    /// The sum of the lines' CRCs, to find them quickly.
    pub checksum: u64,
    pub digest: String,
    /// How often the file held these lines.
    pub copies: usize,
}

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

/// A model's script, and what it did on both sides of a change. It is evidence, never a verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reproduction {
    pub script: Script,
    /// `None` after a time-out or a signal.
    pub head_exit: Option<i32>,
    pub base_exit: Option<i32>,
    /// What the run on the head printed.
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
