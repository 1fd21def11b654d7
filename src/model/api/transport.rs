//! Gets one HTTP request answered, through passing faults, rate limits and stalls.

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::{Duration, Instant};

use reqwest::Url;
use reqwest::blocking::Client;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Value, json};

use super::endpoint::Api;
use crate::error::{Context, Error, Kind, Result};
use crate::model::failure::Failure;
use crate::model::keys::Secrets;
use crate::model::meter::Meter;
use crate::model::settings::ModelSettings;
use crate::system::http;

const PROBE_TIME: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Transport {
    pub url: Url,
    pub settings: Arc<ModelSettings>,
    /// Servers echo keys in their errors, so these are masked in all that comes back.
    pub secrets: Secrets,
    client: Client,
    headers: HeaderMap,
    /// The model runs on this machine, so silence means that it is busy.
    is_local_model: bool,
}

impl Transport {
    pub fn new(api: Api, settings: &ModelSettings) -> Result<Self> {
        let url = api.url(settings)?;
        let mut secrets = Secrets::default();
        secrets.add(url.password().unwrap_or_default());
        for (name, value) in url.query_pairs() {
            secrets.add_named(&name, &value);
        }
        let mut headers = HeaderMap::new();
        for (name, value) in api.headers(settings)? {
            secrets.add_named(&name, &value);
            let parsed = (HeaderName::try_from(&name), HeaderValue::try_from(value));
            let (Ok(name), Ok(value)) = parsed else {
                let message =
                    format!("the header `{name}` holds a character that HTTP does not allow");
                let hint = "Check the API key and the `headers` setting.";
                return Err(Error::new(message).hint(hint));
            };
            headers.insert(name, value);
        }
        Ok(Self {
            client: http::client(&url, settings.ca_file.as_deref())?,
            // At a loopback address, the hosted APIs are taken for gateways.
            is_local_model: matches!(api, Api::Chat | Api::Ollama) && http::is_loopback(&url),
            settings: Arc::new(settings.clone()),
            url,
            secrets,
            headers,
        })
    }

    /// Asks the server about itself, at our address with `own_path` replaced by `path`. A body makes
    /// it a POST. `None` after any failure.
    pub fn probe(&self, own_path: &str, path: &str, body: Option<Value>) -> Option<Value> {
        if !self.url.path().contains(own_path) {
            return None;
        }
        let mut url = self.url.clone();
        url.set_path(&self.url.path().replace(own_path, path));
        let request = match body {
            Some(body) => self.client.post(url).body(body.to_string()),
            None => self.client.get(url),
        };
        let request = request.headers(self.headers.clone()).timeout(PROBE_TIME);
        let response = request.send().ok()?.error_for_status().ok()?;
        let body = http::read_body(response, self.settings.max_reply_bytes).ok()?;
        serde_json::from_str(&body?).ok()
    }

    /// `read` turns a successful body into the answer; its failures are retried like any other.
    pub fn post<T>(
        &self,
        body: &Value,
        meter: &Meter,
        read: impl Fn(&str) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let payload = body.to_string();
        let started = Instant::now();
        let retries = self.settings.retries;
        let usual_stall = (!self.is_local_model).then_some(meter.awaited_for / 3);
        let mut stall_timeout = self.settings.stall_timeout.or(usual_stall);
        let (mut faults, mut waits) = (0, 0);
        loop {
            let Some(received) = self.attempt(&payload, meter, stall_timeout)? else {
                // Only once, since a server that cannot stream is silent while its model thinks.
                let seconds = stall_timeout.take().unwrap_or_default().as_secs_f64();
                let note = format!("the model has been silent for {seconds:.1} s; asking again");
                meter.note(&note);
                continue;
            };
            let text = received.and_then(Received::into_body);
            let mut failure = match text.and_then(|text| read(&text)) {
                Ok(answer) => return Ok(answer),
                Err(failure) => failure,
            };
            let mut left = meter.time_left()?;
            failure.error.message = self.secrets.mask(failure.error.message);
            if failure.most_retries > 0 && failure.error.kind == Kind::Other {
                failure.error.kind = Kind::Passing;
            }
            if faults >= failure.most_retries.min(retries) {
                return Err(failure);
            }
            // A busy server is waited for until the deadline. It uses up no retry.
            faults += u32::from(!failure.is_busy);

            if self.settings.fallback_model.is_some() {
                // Three quarters of the time are kept for the other model.
                left = (left / 4).saturating_sub(started.elapsed());
            }
            let wait = match failure.retry_after {
                Some(asked) if !asked.is_zero() || waits < retries => asked,
                _ => http::backoff(waits),
            };
            let message = &mut failure.error.message;
            if wait >= left {
                let seconds = wait.as_secs().max(1);
                *message += &format!("; waiting {seconds} s to retry would pass the timeout");
                return Err(failure);
            }
            let seconds = wait.as_secs_f64();
            meter.note(&format!("{message}; retrying in {seconds:.1} s"));
            std::thread::sleep(wait);
            waits += 1;
        }
    }

    /// `None` after `stall_timeout` of silence. The request has its own thread, which is left behind.
    fn attempt(
        &self,
        payload: &str,
        meter: &Meter,
        stall_timeout: Option<Duration>,
    ) -> Result<Option<Result<Received, Failure>>> {
        let left = meter.time_left()?;
        let started = Instant::now();
        // The thread sends `None` whenever bytes arrive, and then the outcome.
        let (sender, news) = channel();
        let (transport, own_payload) = (self.clone(), payload.to_owned());
        let spawned = std::thread::Builder::new().spawn(move || {
            // Sending fails once nobody listens, and that closes the connection.
            let on_bytes = || {
                sender
                    .send(None)
                    .or(Err(ErrorKind::ConnectionAborted.into()))
            };
            let received = transport.send(own_payload, left, on_bytes);
            drop(sender.send(Some(received)));
        });
        spawned.context("cannot start a request")?;
        meter.count_request();

        loop {
            let left = meter.time_left().unwrap_or_default();
            match news.recv_timeout(stall_timeout.unwrap_or(left).min(left)) {
                Ok(None) => {}
                Ok(Some(received)) => {
                    meter.trace(|| self.trace_line(payload, &received, started))?;
                    return Ok(Some(received));
                }
                Err(_) => {
                    let dropped = Err(Error::new("dropped before its answer came").into());
                    meter.trace(|| self.trace_line(payload, &dropped, started))?;
                    return meter.time_left().map(|_| None);
                }
            }
        }
    }

    fn send(
        &self,
        payload: String,
        timeout: Duration,
        on_bytes: impl Fn() -> std::io::Result<()>,
    ) -> Result<Received, Failure> {
        let request = self.client.post(self.url.clone()).timeout(timeout);
        let request = request.headers(self.headers.clone()).body(payload);
        let response = request.send().map_err(|cause| self.unreachable(&cause))?;
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let limit = self.settings.max_reply_bytes;
        let body = http::watch_body(response, limit, on_bytes).map_err(|_| Failure::cut_short())?;
        let body = body.ok_or_else(|| {
            let limit = crate::text::size(limit);
            Error::new(format!("the model's reply is larger than {limit}"))
                .hint("Check --base-url, or raise `max_reply_bytes`.")
        })?;
        Ok(Received {
            status,
            headers,
            body: self.secrets.mask(body),
        })
    }

    fn unreachable(&self, cause: &reqwest::Error) -> Failure {
        let reason = http::root_cause(cause);
        let error = Error::new(format!("cannot reach {}: {reason}", http::shown(&self.url)));
        let hint = "Check that the server is running, and check --base-url and the network.";
        if reason.to_lowercase().contains("certificate") {
            let hint = "For a company's own authority, set `ca_file`.";
            error.hint(hint).kind(Kind::Final).into()
        } else if cause.is_connect() {
            Failure::doubtful(error.hint(hint).kind(Kind::Final))
        } else {
            Failure::transient(error.hint(hint))
        }
    }

    fn trace_line(
        &self,
        payload: &str,
        outcome: &Result<Received, Failure>,
        start: Instant,
    ) -> Value {
        // Masked once more after decoding, because JSON can spell a key in more than one way.
        let as_json = |text: String| {
            serde_json::from_str::<Value>(&text)
                .and_then(|json| serde_json::from_str(&self.secrets.mask(json.to_string())))
                .unwrap_or(Value::String(text))
        };
        let received = outcome.as_ref().ok();
        json!({
            "url": http::shown(&self.url),
            "seconds": start.elapsed().as_secs_f64(),
            "request": as_json(self.secrets.mask(payload.to_owned())),
            "status": received.map(|received| received.status),
            "response": received.map(|received| as_json(received.body.clone())),
            "error": outcome.as_ref().err().map(|failure| &failure.error.message),
        })
    }
}

struct Received {
    status: u16,
    headers: HeaderMap,
    body: String,
}

impl Received {
    fn into_body(self) -> Result<String, Failure> {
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
