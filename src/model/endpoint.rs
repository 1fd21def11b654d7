//! The address and key of an HTTP back end. A vendor's variable goes only to that vendor.

use reqwest::Url;

use super::key_command;
use super::settings::ModelSettings;
use super::transport::Transport;
use crate::error::{Error, Kind, Result};
use crate::system::environment::env_text;
use crate::system::http;

/// A name and a value.
pub type Header = (String, String);

pub struct Endpoint {
    /// The back end's name, for messages.
    pub provider: &'static str,
    /// The address to use when the user gives none.
    pub usual_address: fn() -> Result<String>,
    /// Turns the path of an address into what comes before `path`.
    pub prefix: fn(&str) -> String,
    /// How the path of a request ends.
    pub path: &'static str,
    /// Sent with every request.
    pub headers: &'static [(&'static str, &'static str)],
    /// The vendor's own variables, strongest first. A back end that has any needs a key.
    pub key_variables: &'static [&'static str],
    /// `source` is what `key_source` gives.
    pub key_header: fn(key: &str, source: &str) -> Header,
    /// At a loopback address its server runs the model, and is no gateway.
    pub may_run_locally: bool,
    /// A variable with further headers, one `Name: value` a line.
    pub headers_variable: Option<&'static str>,
}

impl Endpoint {
    pub fn url(&self, settings: &ModelSettings) -> Result<Url> {
        let address = match &settings.base_url {
            Some(address) => address.clone(),
            None => (self.usual_address)()?,
        };
        let mut url = http::parse_url(&address)?;
        let given = url.path().trim_end_matches('/').trim_end_matches(self.path);
        let prefix = (self.prefix)(given);
        url.set_path(&format!("{prefix}{}", self.path));
        Ok(url)
    }

    pub fn transport(&self, settings: &ModelSettings) -> Result<Transport> {
        let url = self.url(settings)?;
        let mut headers = Vec::new();
        for (name, value) in self.headers {
            headers.push((name.to_string(), value.to_string()));
        }
        if let Some(key) = self.key(settings)? {
            let source = self.key_source(settings).unwrap_or_default();
            headers.push((self.key_header)(&key, source));
        }
        headers.extend(parse_headers(
            &self.headers_variable.and_then(env_text).unwrap_or_default(),
        ));
        headers.extend(settings.headers.clone());
        let is_local_model = self.may_run_locally && http::is_loopback(&url);
        Transport::new(url, headers, is_local_model, settings)
    }

    /// Says which of the vendor's variables is set, for people.
    pub fn key_evidence(&self) -> Option<String> {
        let variable = self.key_variable()?;
        Some(format!("{variable} is set"))
    }

    /// The name of the variable or setting that the key would come from.
    pub fn key_source(&self, settings: &ModelSettings) -> Option<&'static str> {
        if settings.api_key.is_some() {
            if env_text("DIFF_REVIEW_API_KEY").is_some() {
                return Some("DIFF_REVIEW_API_KEY");
            }
            return Some("api_key");
        }
        if let Some(variable) = self.key_variable() {
            return Some(variable);
        }
        if settings.api_key_command.is_some() {
            return Some("api_key_command");
        }
        None
    }

    /// The first of the vendor's variables that is set.
    fn key_variable(&self) -> Option<&'static str> {
        let mut variables = self.key_variables.iter().copied();
        variables.find(|name| env_text(name).is_some())
    }

    fn key(&self, settings: &ModelSettings) -> Result<Option<String>> {
        if let Some(key) = &settings.api_key {
            return Ok(Some(key.clone()));
        }
        if let Some(variable) = self.key_variable() {
            return Ok(env_text(variable));
        }
        if let Some(command) = &settings.api_key_command {
            return key_command::run(command, settings.key_timeout).map(Some);
        }
        let Some(variable) = self.key_variables.first() else {
            return Ok(None);
        };
        let hint = format!(
            "Set {variable} or DIFF_REVIEW_API_KEY, or put `api_key_command` in the user file."
        );
        Err(Error::new(format!("no API key for {}", self.provider))
            .kind(Kind::NoAccess)
            .hint(hint))
    }
}

/// One `Name: value` a line.
pub fn parse_headers(lines: &str) -> Vec<Header> {
    let pairs = lines.lines().filter_map(|line| line.split_once(':'));
    pairs
        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
        .collect()
}

pub fn bearer(key: &str) -> Header {
    ("authorization".to_owned(), format!("Bearer {key}"))
}

/// Adds `/v1`, unless the path has a version already or names an Azure deployment.
pub fn with_version(path: &str) -> String {
    let mut parts = path.split('/');
    if parts.any(|part| is_version(part) || part == "deployments") {
        path.to_owned()
    } else {
        format!("{path}/v1")
    }
}

fn is_version(part: &str) -> bool {
    part.strip_prefix('v')
        .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}
