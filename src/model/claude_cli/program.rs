//! The installed `claude`, and what every process of it is started with.

use std::path::PathBuf;

use super::settings::ClaudeSettings;
use super::{destination, headers};
use crate::error::{Error, Result};
use crate::model::backend::Target;
use crate::model::meter::Meter;
use crate::model::transport::{secrets_among, without_secrets};
use crate::progress::Event;

const KEY_VARIABLES: [&str; 5] = [
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "CLAUDE_CODE_OAUTH_TOKEN",
];

pub struct Program {
    pub path: PathBuf,
    pub model: String,
    pub settings: ClaudeSettings,
    pub has_gateway: bool,
    secrets: Vec<String>,
}

pub fn find_claude() -> Option<PathBuf> {
    crate::system::environment::find_program("claude")
}

impl Program {
    pub fn find(target: &Target, meter: &Meter) -> Result<Self> {
        let path = find_claude().ok_or_else(|| {
            Error::new("`claude` is not on the PATH")
                .hint("Install Claude Code and log in, or choose another provider with --model.")
        })?;
        let mut settings = ClaudeSettings::load()?;
        headers::resolve_helper(&mut settings, target.settings.key_timeout)?;
        let gateway = destination::gateway(&settings)?;
        let warn_of = |source: &str| {
            let in_use = gateway.as_deref().unwrap_or("Anthropic");
            let note = format!(
                "the address in {source} does not apply to claude-cli, whose requests go to \
                 {in_use}; to change that, set it in your own Claude Code settings"
            );
            meter.progress.report(Event::Note(&note));
        };
        if let Some(file) = destination::unheeded_file(&settings) {
            warn_of(&file.to_string_lossy());
        }
        if target.settings.base_url.is_some() {
            warn_of("`base_url`");
        }
        Ok(Self {
            path,
            model: target.name.to_owned(),
            secrets: known_secrets(&settings, target),
            settings,
            has_gateway: gateway.is_some(),
        })
    }

    /// `claude` passes on a server's words, which may echo the key.
    pub fn scrub(&self, text: String) -> String {
        crate::secrets::mask(&without_secrets(text, &self.secrets)).into_owned()
    }
}

/// Those that we can know. A stored login, and a key that a helper makes anew each time, have their shape.
fn known_secrets(settings: &ClaudeSettings, target: &Target) -> Vec<String> {
    let mut named = headers::custom(settings);
    for name in KEY_VARIABLES {
        named.extend(settings.variable(name).map(|key| (name.to_owned(), key)));
    }
    let helpers_key = headers::helpers_key(settings, target.settings.key_timeout);
    named.extend(helpers_key.map(|key| ("key".to_owned(), key)));
    secrets_among(&named)
}
