//! An HTTP client that keeps credentials where they were meant to go.

use std::io::Read;
use std::path::Path;
use std::time::{Duration, SystemTime};

use reqwest::blocking::{Client, ClientBuilder, Response};
use reqwest::header::HeaderMap;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Url};

use crate::error::{Error, Result};
use crate::secrets;
use crate::system::files;

pub fn parse_url(written: &str) -> Result<Url> {
    if let Some(url) = parse_with_default_scheme(written)
        && matches!(url.scheme(), "http" | "https")
        && url.has_host()
    {
        return Ok(url);
    }
    let shown = secrets::mask(written);
    Err(Error::new(format!("`{shown}` is not an HTTP address"))
        .hint("Write it as https://HOST/PATH."))
}

fn parse_with_default_scheme(written: &str) -> Option<Url> {
    if written.contains("://") {
        return Url::parse(written).ok();
    }
    // Plain HTTP is assumed only where it cannot leave the machine.
    let plain = Url::parse(&format!("http://{written}")).ok()?;
    if is_loopback(&plain) {
        return Some(plain);
    }
    Url::parse(&format!("https://{written}")).ok()
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let address = host.parse::<std::net::IpAddr>();
    host == "localhost" || address.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// Without the user, password and query, which may be secret.
pub fn shown(url: &Url) -> String {
    url.origin().ascii_serialization() + url.path().trim_end_matches('/')
}

/// Follows redirects only within the origin.
pub fn client(url: &Url, ca_file: Option<&Path>) -> Result<Client> {
    let origin = url.origin();
    let policy = Policy::custom(move |attempt| {
        if attempt.url().origin() == origin && attempt.previous().len() < 5 {
            attempt.follow()
        } else {
            attempt.stop()
        }
    });
    let mut builder = builder(url, ca_file)?.redirect(policy);
    if url.scheme() == "http" && is_loopback(url) {
        // Loading the system's certificates takes longer than all the rest of a small review.
        builder = builder.tls_certs_only([]);
    }
    build(builder)
}

pub fn builder(url: &Url, ca_file: Option<&Path>) -> Result<ClientBuilder> {
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds in seconds with only a C compiler"
    )]
    let provider = rustls::crypto::ring::default_provider();
    // Fails only when it is installed already.
    drop(provider.install_default());
    let mut builder = Client::builder()
        .user_agent(concat!("diff-review/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(15));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if let Some(path) = ca_file {
        builder = builder.tls_certs_merge(read_certificates(path)?);
    }
    Ok(builder)
}

fn read_certificates(path: &Path) -> Result<Vec<Certificate>> {
    let pem = files::read_text(path, 4 << 20)?;
    let certificates = Certificate::from_pem_bundle(pem.as_bytes()).unwrap_or_default();
    if certificates.is_empty() {
        let error = Error::new(format!("{} holds no certificate", path.display()));
        return Err(error.hint("`ca_file` needs a PEM file."));
    }
    Ok(certificates)
}

pub fn build(builder: ClientBuilder) -> Result<Client> {
    builder
        .build()
        .map_err(|cause| Error::new(format!("cannot set up HTTP: {}", root_cause(&cause))))
}

/// The innermost cause says what happened; the outer ones repeat the address, which may hold a secret.
pub fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let innermost = std::iter::successors(Some(error), |error| error.source()).last();
    let text = innermost.map(ToString::to_string).unwrap_or_default();
    text.split(" for url").next().unwrap_or_default().to_owned()
}

/// `None` when the body is longer than `limit`.
pub fn read_body(response: Response, limit: usize) -> std::io::Result<Option<String>> {
    watch_body(response, limit, || Ok(()))
}

/// Like `read_body`, and calls `on_bytes` at the start and whenever more has come.
pub fn watch_body(
    mut response: Response,
    limit: usize,
    on_bytes: impl Fn() -> std::io::Result<()>,
) -> std::io::Result<Option<String>> {
    if response.content_length().unwrap_or(0) > limit as u64 {
        return Ok(None);
    }
    let mut bytes = Vec::new();
    let mut chunk = [0; 16 << 10];
    loop {
        on_bytes()?;
        let length = response.read(&mut chunk)?;
        if length == 0 {
            break;
        }
        bytes.extend_from_slice(&chunk[..length]);
        if bytes.len() > limit {
            return Ok(None);
        }
    }
    let text = String::from_utf8_lossy(&bytes);
    Ok(Some(text.trim_start_matches('\u{feff}').to_owned()))
}

pub fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}

/// The wait that `Retry-After` asks for, in seconds or as a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = header(headers, "retry-after")?.trim();
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = httpdate::parse_http_date(value).ok()?;
    Some(date.duration_since(SystemTime::now()).unwrap_or_default())
}

/// Doubles from half a second to sixteen. The jitter keeps parallel requests from returning together.
pub fn backoff(attempt: u32) -> Duration {
    Duration::from_millis(500 << attempt.min(5)).mul_f64(1.0 - fastrand::f64() / 2.0)
}
