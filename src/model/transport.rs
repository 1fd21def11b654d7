//! Requests to one model server: the key, one exchange, and its line in the trace.

use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::blocking::Client;
use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::failure::Failure;
use super::settings::ModelSettings;
use crate::error::{Error, Kind, Result};
use crate::system::http;

const PROBE_TIME: Duration = Duration::from_secs(2);
/// Replacing a shorter text, such as the key `x` of a local server, would mangle replies.
const SHORTEST_SECRET: usize = 8;

#[derive(Clone)]
pub struct Transport {
    client: Client,
    pub url: Url,
    headers: HeaderMap,
    secrets: Vec<String>,
    max_reply_bytes: usize,
    pub retries: u32,
    pub has_fallback: bool,
    /// The model runs on this machine, so silence means that it is busy.
    is_local_model: bool,
    stall_timeout: Option<Duration>,
}

impl Transport {
    pub fn new(
        url: Url,
        headers: Vec<(String, String)>,
        is_local_model: bool,
        settings: &ModelSettings,
    ) -> Result<Self> {
        let header_map = header_map(&headers)?;
        Ok(Self {
            client: http::client(&url, settings.ca_file.as_deref())?,
            secrets: secrets_in(&url, &headers),
            url,
            headers: header_map,
            max_reply_bytes: settings.max_reply_bytes,
            retries: settings.retries,
            has_fallback: settings.fallback_model.is_some(),
            is_local_model,
            stall_timeout: settings.stall_timeout,
        })
    }

    /// The silence to bear in a review that is awaited for `timeout`. `None` if there is no limit.
    pub fn patience(&self, timeout: Duration) -> Option<Duration> {
        self.stall_timeout
            .or((!self.is_local_model).then_some(timeout / 3))
    }

    /// Another address of the same server: ours, with `own_path` replaced by `path`.
    pub fn sibling(&self, own_path: &str, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&self.url.path().replace(own_path, path));
        url
    }

    /// Servers echo keys in their errors.
    pub fn scrub(&self, text: String) -> String {
        without_secrets(text, &self.secrets)
    }

    /// Asks the server about itself, with a POST if there is a body. Any failure means that it does not say.
    pub fn probe(&self, url: Url, body: Option<Value>) -> Option<Value> {
        let request = match body {
            Some(body) => self.client.post(url).body(body.to_string()),
            None => self.client.get(url),
        };
        let response = request
            .headers(self.headers.clone())
            .timeout(PROBE_TIME)
            .send()
            .ok()?
            .error_for_status()
            .ok()?;
        let body = http::read_body(response, self.max_reply_bytes).ok()?;
        serde_json::from_str(&body?).ok()
    }

    /// `on_bytes` hears of each sign of life, and can end the exchange by failing.
    pub fn exchange(
        &self,
        payload: &str,
        left: Duration,
        on_bytes: impl Fn() -> std::io::Result<()>,
    ) -> Result<Received, Failure> {
        let request = self
            .client
            .post(self.url.clone())
            .headers(self.headers.clone())
            .body(payload.to_owned());
        let response = request
            .timeout(left)
            .send()
            .map_err(|cause| self.unreachable(&cause))?;
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let body = http::watch_body(response, self.max_reply_bytes, on_bytes)
            .map_err(|_| Failure::cut_short())?;
        let Some(body) = body else {
            let limit = crate::text::size(self.max_reply_bytes);
            let error = Error::new(format!("the model's reply is larger than {limit}"))
                .hint("Check --base-url, or raise `max_reply_bytes`.");
            return Err(error.into());
        };
        Ok(Received {
            status,
            headers,
            body: self.scrub(body),
        })
    }

    fn unreachable(&self, cause: &reqwest::Error) -> Failure {
        let reason = http::root_cause(cause);
        let error = Error::new(format!("cannot reach {}: {reason}", http::shown(&self.url)));
        if reason.to_lowercase().contains("certificate") {
            return error
                .hint("For a company's own authority, set `ca_file`.")
                .kind(Kind::Final)
                .into();
        }
        let error =
            error.hint("Check that the server is running, and check --base-url and the network.");
        if cause.is_connect() {
            Failure::doubtful(error.kind(Kind::Final))
        } else {
            Failure::transient(error)
        }
    }

    pub fn record(
        &self,
        payload: &str,
        received: &Result<Received, Failure>,
        started: Instant,
    ) -> Value {
        // Scrubbed once more after decoding, because JSON can spell a key in more than one way.
        let as_json = |text: String| {
            serde_json::from_str::<Value>(&text)
                .and_then(|json| serde_json::from_str(&self.scrub(json.to_string())))
                .unwrap_or(Value::String(text))
        };
        json!({
            "url": http::shown(&self.url),
            "seconds": started.elapsed().as_secs_f64(),
            "request": as_json(self.scrub(payload.to_owned())),
            "status": received.as_ref().ok().map(|received| received.status),
            "response": received.as_ref().ok().map(|received| as_json(received.body.clone())),
            "error": received.as_ref().err().map(|failure| &failure.error.message),
        })
    }
}

fn header_map(headers: &[(String, String)]) -> Result<HeaderMap> {
    let mut map = HeaderMap::new();
    map.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    for (name, value) in headers {
        let invalid = || {
            Error::new(format!(
                "the header `{name}` holds a character that HTTP does not allow"
            ))
            .hint("Check the API key and the `headers` setting.")
        };
        let name = HeaderName::try_from(name).map_err(|_| invalid())?;
        let value = HeaderValue::try_from(value).map_err(|_| invalid())?;
        map.insert(name, value);
    }
    Ok(map)
}

/// The credentials in an address and its headers.
fn secrets_in(url: &Url, headers: &[(String, String)]) -> Vec<String> {
    let mut secrets = Vec::new();
    if let Some(password) = url.password() {
        secrets.push(password.to_owned());
    }
    for (name, value) in url.query_pairs() {
        if names_a_secret(&name) {
            secrets.push(value.into_owned());
        }
    }
    secrets.retain(|secret| secret.len() >= SHORTEST_SECRET);
    secrets.extend(secrets_among(headers));
    secrets
}

pub fn without_secrets(mut text: String, secrets: &[String]) -> String {
    for secret in secrets {
        if text.contains(secret) {
            text = text.replace(secret, "[masked key]");
        }
    }
    text
}

/// The values of those headers or variables whose names tell of a credential.
pub fn secrets_among(named: &[(String, String)]) -> Vec<String> {
    let mut secrets = Vec::new();
    for (name, value) in named {
        // The key follows a scheme such as `Bearer`.
        let last_word = value.rsplit(' ').next().unwrap_or_default();
        if names_a_secret(name) && last_word.len() >= SHORTEST_SECRET {
            secrets.push(last_word.to_owned());
        }
    }
    secrets
}

fn names_a_secret(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = ["key", "auth", "token", "secret"];
    words.iter().any(|word| name.contains(word))
}

pub struct Received {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Received {
    pub fn into_body(self) -> Result<String, Failure> {
        if (200..300).contains(&self.status) {
            return Ok(self.body);
        }
        let mut failure = Failure::of_status(self.status, &self.body);
        failure.retry_after = http::retry_after(&self.headers);
        match http::header(&self.headers, "x-should-retry") {
            Some("false") => failure.most_retries = 0,
            Some("true") if failure.error.kind == Kind::Other => failure.most_retries = u32::MAX,
            _ => {}
        }
        Err(failure)
    }
}
