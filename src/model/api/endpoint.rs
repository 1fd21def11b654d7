//! The address and key of each HTTP API. A vendor's variable goes only to that vendor.

use reqwest::Url;

use crate::error::{Error, Kind, Result};
use crate::model::keys::{self, Header};
use crate::model::settings::ModelSettings;
use crate::system::environment::env_text;
use crate::system::http;

const ANTHROPIC_TOKEN: &str = "ANTHROPIC_AUTH_TOKEN";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    OpenAi,
    Chat,
    Ollama,
}

impl Api {
    /// Where requests go. The user's address may hold all, some or none of the usual path.
    pub fn url(self, settings: &ModelSettings) -> Result<Url> {
        let mut url = match &settings.base_url {
            Some(address) => http::parse_url(address)?,
            None => http::parse_url(&self.usual_address()?)?,
        };
        let ending = match self {
            Self::Anthropic => "/messages",
            Self::OpenAi => "/responses",
            Self::Chat => "/chat/completions",
            Self::Ollama => "/api/chat",
        };
        let given = url.path().trim_end_matches('/').trim_end_matches(ending);
        let unversioned = given.trim_end_matches("/v1");
        let path = match self {
            Self::Ollama => format!("{}{ending}", unversioned.trim_end_matches("/api")),
            Self::OpenAi | Self::Chat if has_version(given) => format!("{given}{ending}"),
            _ => format!("{unversioned}/v1{ending}"),
        };
        url.set_path(&path);
        Ok(url)
    }

    fn usual_address(self) -> Result<String> {
        let read = |variable, default: &str| env_text(variable).unwrap_or(default.to_owned());
        match self {
            Self::Anthropic => Ok(read("ANTHROPIC_BASE_URL", "https://api.anthropic.com")),
            Self::OpenAi => Ok(read("OPENAI_BASE_URL", "https://api.openai.com")),
            Self::Ollama => Ok(ollama_address(read("OLLAMA_HOST", "127.0.0.1"))),
            Self::Chat => Err(Error::new("the `chat` provider needs an address")
                .hint("Give one with --base-url, as in http://127.0.0.1:8080/v1.")),
        }
    }

    /// The headers of every request, with the key. A later one replaces an earlier one.
    pub fn headers(self, settings: &ModelSettings) -> Result<Vec<Header>> {
        let mut headers = vec![("content-type".into(), "application/json".into())];
        if let Some(key) = self.key(settings)? {
            if self == Self::Anthropic && self.key_source(settings) != Some(ANTHROPIC_TOKEN) {
                headers.push(("x-api-key".into(), key));
            } else {
                headers.push(("authorization".into(), format!("Bearer {key}")));
            }
        }
        if self == Self::Anthropic {
            headers.push(("anthropic-version".into(), "2023-06-01".into()));
            let custom = env_text("ANTHROPIC_CUSTOM_HEADERS").unwrap_or_default();
            headers.extend(keys::parse_headers(&custom));
        }
        headers.extend(settings.headers.clone());
        Ok(headers)
    }

    /// The strongest of the vendor's own variables that is set.
    pub fn key_variable(self) -> Option<&'static str> {
        let if_set = |variable| env_text(variable).map(|_| variable);
        match self {
            Self::Anthropic => if_set("ANTHROPIC_API_KEY").or(if_set(ANTHROPIC_TOKEN)),
            Self::OpenAi => if_set("OPENAI_API_KEY"),
            Self::Chat | Self::Ollama => None,
        }
    }

    /// The name of the variable or setting that the key would come from.
    pub fn key_source(self, settings: &ModelSettings) -> Option<&'static str> {
        if settings.api_key.is_some() {
            let variable = "DIFF_REVIEW_API_KEY";
            return Some(env_text(variable).map_or("api_key", |_| variable));
        }
        let command = settings.api_key_command.as_ref();
        self.key_variable().or(command.map(|_| "api_key_command"))
    }

    fn key(self, settings: &ModelSettings) -> Result<Option<String>> {
        let vendors_key = self.key_variable().and_then(env_text);
        if let Some(key) = settings.api_key.clone().or(vendors_key) {
            return Ok(Some(key));
        }
        if let Some(command) = &settings.api_key_command {
            return keys::run_key_command(command, settings.key_timeout).map(Some);
        }
        let (vendor, variable) = match self {
            Self::Anthropic => ("anthropic", "ANTHROPIC_API_KEY"),
            Self::OpenAi => ("openai", "OPENAI_API_KEY"),
            Self::Chat | Self::Ollama => return Ok(None),
        };
        let hint = format!(
            "Set {variable} or DIFF_REVIEW_API_KEY, or put `api_key_command` in the user file."
        );
        let error = Error::new(format!("no API key for {vendor}"));
        Err(error.kind(Kind::NoAccess).hint(hint))
    }
}

/// Whether a path has a part such as `v1beta`, or names an Azure deployment, which needs none.
fn has_version(path: &str) -> bool {
    let is_version = |part: &str| matches!(part.as_bytes(), [b'v', b'0'..=b'9', ..]);
    let mut parts = path.split('/');
    parts.any(|part| is_version(part) || part == "deployments")
}

/// Reads `OLLAMA_HOST` as Ollama does: plain HTTP and its own port, unless it says otherwise.
fn ollama_address(mut host: String) -> String {
    // The variable also tells Ollama where to listen, and Windows cannot dial "everywhere".
    if host.starts_with("0.0.0.0") || host.contains("//0.0.0.0") {
        host = host.replacen("0.0.0.0", "127.0.0.1", 1);
    }
    if host.contains("://") {
        host
    } else if host.starts_with(':') {
        format!("http://127.0.0.1{host}")
    } else if host.contains(':') {
        format!("http://{host}")
    } else {
        format!("http://{host}:11434")
    }
}
