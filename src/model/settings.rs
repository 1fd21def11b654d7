//! What the user has set about models.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Map, Value};

use super::prices::Price;
use crate::domain::Effort;

/// How to reach a model. None of it can come from a repository.
#[derive(Clone)]
pub struct ModelSettings {
    pub model: Option<String>,
    /// A flag or a variable named the model, so it beats a definition's `model:`.
    pub is_named_for_this_run: bool,
    pub challenge_model: Option<String>,
    pub fallback_model: Option<String>,
    pub effort: Option<Effort>,
    /// A flag or a variable set the effort, so it beats a definition's `effort:`.
    pub is_effort_for_this_run: bool,
    pub base_url: Option<String>,
    pub api_key: Option<String>,
    pub api_key_command: Option<String>,
    pub key_timeout: Duration,
    /// Further providers that a definition's `model:` may name.
    pub providers: Vec<String>,
    pub prices: BTreeMap<String, Price>,
    pub ca_file: Option<PathBuf>,
    pub allow_download: bool,
    pub headers: BTreeMap<String, String>,
    /// Merged into the body of each request.
    pub extra_body: Map<String, Value>,
    pub context_tokens: Option<usize>,
    pub max_output_tokens: Option<usize>,
    pub max_reply_bytes: usize,
    pub retries: u32,
    pub stall_timeout: Option<Duration>,
}

impl ModelSettings {
    /// Without the address, key, headers and `extra_body`, which were meant for another provider.
    pub(super) fn without_access(&self) -> Self {
        Self {
            base_url: None,
            api_key: None,
            api_key_command: None,
            headers: BTreeMap::new(),
            extra_body: Map::new(),
            ..self.clone()
        }
    }
}
