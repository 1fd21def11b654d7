//! The name of a stored result: a hash of everything that went into it.

use serde::{Deserialize, Serialize};

use crate::text::digest::{self, Digest};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Key(String);

impl TryFrom<String> for Key {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("not the name of a result")
    }
}

/// All that shapes a model's answer, besides the code.
pub struct ModelInputs<'a> {
    pub reviewer: &'a str,
    pub prompt: &'a str,
    /// The tools' names, and the commands that they may run.
    pub tools: String,
    pub model: String,
    /// The effort, and what the user adds to each request.
    pub tuning: Vec<String>,
    pub criteria: Vec<&'a str>,
    /// A digest of our own words to the model, so that a better prompt replays no old answer.
    pub protocol: &'a str,
}

impl Key {
    pub fn new<T: AsRef<[u8]>>(inputs: impl IntoIterator<Item = T>) -> Self {
        Self(digest::of(inputs))
    }

    pub fn of_model(inputs: &ModelInputs) -> Self {
        let mut fields = vec![inputs.reviewer, inputs.prompt, &inputs.tools, &inputs.model];
        fields.extend(&inputs.criteria);
        fields.push(inputs.protocol);
        fields.extend(inputs.tuning.iter().map(String::as_str));
        Self::new(fields)
    }

    /// The key of a result that has these inputs as well.
    pub fn and<T: AsRef<[u8]>>(&self, inputs: impl IntoIterator<Item = T>) -> Self {
        let mut digest = Digest::default();
        digest.add(&self.0);
        for input in inputs {
            digest.add(input);
        }
        Self(digest.finish())
    }

    /// A key becomes a file's name, so nothing else may pass for one.
    pub fn parse(text: &str) -> Option<Self> {
        if text.len() != 32 || !text.chars().all(|c| c.is_ascii_hexdigit()) {
            return None;
        }
        Some(Self(text.to_owned()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}
