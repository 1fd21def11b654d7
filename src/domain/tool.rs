//! Tools as a model is told of them, and the calls that a review rests on.

use serde::{Deserialize, Serialize};

use serde_json::Value;

use super::finding::Side;

#[derive(Clone)]
pub struct ToolSpec {
    pub name: &'static str,
    pub description: String,
    pub schema: Value,
}

/// A call whose answer rested on file contents. While it answers the same, the review that made it holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lookup {
    /// The tool's name.
    pub tool: String,
    pub arguments: Value,
    /// The most bytes that the answer could have.
    pub cap: usize,
    /// Of what the answer rested on.
    pub digest: String,
    /// What must last once `digest` differs. `None` if the answer rests on some file as a whole.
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
