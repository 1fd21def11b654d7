//! A forge's REST API: the token, paging and rate limits.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use reqwest::{Method, Url};
use serde_json::Value;

use crate::config::Settings;
use crate::error::{Context, Error, Result};
use crate::system::environment::env_text;
use crate::system::http;
use crate::text;
use crate::text::loose;

const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
pub const MOST_PAGES: usize = 200;

pub struct Api {
    client: Client,
    root: Url,
    token: String,
}

pub struct Answer {
    pub status: u16,
    pub body: Value,
    next_page: Option<Url>,
    /// The length of the whole list, which Gitea may give in place of a link to the next page.
    total: Option<usize>,
    asked: String,
}

/// A response that has been read to its end.
struct Reply {
    status: u16,
    headers: HeaderMap,
    text: String,
}

pub fn required(variable: &str) -> Result<String> {
    env_text(variable).ok_or_else(|| {
        Error::new(format!("{variable} is not set"))
            .hint("Run `post` in a pull or merge request's job.")
    })
}

impl Api {
    pub fn new(root: &str, token_variables: &[&str], settings: &Settings) -> Result<Self> {
        let Some(token) = token_variables.iter().find_map(|name| env_text(name)) else {
            let hint = format!(
                "Set {}. A job without one, as a fork's may be, can run plain `diff-review`.",
                token_variables.join(" or ")
            );
            return Err(Error::new("there is no token to read and write comments with").hint(hint));
        };
        let root = http::parse_url(&format!("{}/", root.trim_end_matches('/')))?;
        Ok(Self {
            client: http::client(&root, settings.models.ca_file.as_deref())?,
            root,
            token,
        })
    }

    pub fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Answer> {
        self.call_url(&method, &self.address(path)?, body.as_ref())
    }

    fn address(&self, path: &str) -> Result<Url> {
        self.root.join(path).context("cannot address the forge")
    }

    pub fn get(&self, path: &str) -> Result<Answer> {
        self.call(Method::GET, path, None)
    }

    pub fn all_pages(&self, path: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let mut url = self.address(path)?;
        for number in 1..=MOST_PAGES {
            let mut answer = self.call_url(&Method::GET, &url, None)?;
            let (next, total) = (answer.next_page.take(), answer.total);
            let Value::Array(page) = answer.ok()? else {
                let message = format!("the forge's answer to {path} is not a list");
                return Err(Error::new(message).hint("Check its API address."));
            };
            // A total may count items that this token is not shown.
            let is_past_the_end = page.is_empty();
            items.extend(page);
            if let Some(next) = next {
                // Only the path is taken over, so that the token never goes to another host.
                url.set_path(next.path());
                url.set_query(next.query());
            } else if !is_past_the_end && total.is_some_and(|total| items.len() < total) {
                url = with_page_number(&url, number + 1);
            } else {
                return Ok(items);
            }
        }
        Err(Error::new(format!(
            "{path} has more than {MOST_PAGES} pages"
        )))
    }

    fn call_url(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Answer> {
        let asked = format!("{method} {}", url.path());
        let mut attempt = 0;
        let reply = loop {
            let received = self.send(method, url, body);
            match retry_delay(method, &received, attempt) {
                Some(wait) if attempt < RETRIES && wait <= LONGEST_WAIT => std::thread::sleep(wait),
                _ => break received?,
            }
            attempt += 1;
        };
        if reply.rate_limit().is_some() {
            return Err(Error::new(format!("the forge's rate limit stops {asked}"))
                .hint("Run the job again later."));
        }
        let mut text = reply.text;
        if reply.status >= 300 {
            text = text.replace(&self.token, "[masked token]");
        }
        Ok(Answer {
            status: reply.status,
            body: serde_json::from_str(&text).unwrap_or_default(),
            next_page: next_page(&reply.headers),
            total: http::header(&reply.headers, "x-total-count").and_then(|it| it.parse().ok()),
            asked,
        })
    }

    /// Makes one attempt.
    fn send(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Reply> {
        let mut request = self
            .client
            .request(method.clone(), url.clone())
            .bearer_auth(&self.token)
            .header("accept", "application/vnd.github+json, application/json")
            .timeout(Duration::from_secs(60));
        if let Some(body) = body {
            request = request
                .header("content-type", "application/json")
                .body(body.to_string());
        }
        let failed = format!("cannot reach {}", http::shown(&self.root));
        let response = request.send().map_err(|cause| {
            Error::new(format!("{failed}: {}", http::root_cause(&cause))).caused_by(cause)
        })?;
        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let text = http::read_body(response, 64 << 20).context(failed)?;
        Ok(Reply {
            status,
            headers,
            text: text.unwrap_or_default(),
        })
    }
}

/// How long to wait before another attempt, if one may help.
fn retry_delay(method: &Method, received: &Result<Reply>, attempt: u32) -> Option<Duration> {
    if let Ok(reply) = received
        && reply.status < 500
    {
        return reply.rate_limit();
    }
    // A POST that failed halfway may have been carried out, and must not be made twice.
    if *method == Method::POST {
        return None;
    }
    Some(http::backoff(attempt))
}

impl Answer {
    /// The token may not see it. Forges often deny that such a thing exists.
    pub fn is_hidden(&self) -> bool {
        matches!(self.status, 403 | 404)
    }

    pub fn ok(self) -> Result<Value> {
        if (200..300).contains(&self.status) {
            return Ok(self.body);
        }
        let said = loose::text(&self.body, &["message", "error"]).unwrap_or_default();
        let error = Error::new(format!(
            "the forge answered HTTP {} to {}: {}",
            self.status,
            self.asked,
            text::shorten(&said, 200)
        ));
        match self.status {
            401 => Err(error.hint("Check the token.")),
            403 => Err(error.hint(
                "The token is read-only, as a fork's is, or lacks \
                 `pull-requests: write` (GitHub), the `api` scope (GitLab), \
                 or `write:issue` and `write:repository` (Gitea).",
            )),
            _ => Err(error),
        }
    }
}

impl Reply {
    /// How long to wait, if a rate limit refused the request.
    fn rate_limit(&self) -> Option<Duration> {
        const USUAL_WAIT: Duration = Duration::from_secs(60);
        if !matches!(self.status, 403 | 429) {
            return None;
        }
        if let Some(wait) = http::retry_after(&self.headers) {
            return Some(wait);
        }
        // GitHub's secondary limit may come with no header at all.
        if self.text.contains("secondary rate limit") {
            return Some(USUAL_WAIT);
        }
        let remaining = http::header(&self.headers, "x-ratelimit-remaining");
        if self.status == 429 || remaining == Some("0") {
            return Some(until_reset(&self.headers).unwrap_or(USUAL_WAIT));
        }
        None
    }
}

fn until_reset(headers: &HeaderMap) -> Option<Duration> {
    let reset = http::header(headers, "x-ratelimit-reset")?.parse().ok()?;
    let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
    Some(Duration::from_secs(reset).saturating_sub(now))
}

fn with_page_number(url: &Url, number: usize) -> Url {
    let mut numbered = url.clone();
    numbered
        .query_pairs_mut()
        .clear()
        .extend_pairs(url.query_pairs().filter(|(name, _)| name != "page"))
        .append_pair("page", &number.to_string());
    numbered
}

fn next_page(headers: &HeaderMap) -> Option<Url> {
    let link = http::header(headers, "link")?
        .split(',')
        .find(|link| link.contains("rel=\"next\""))?;
    let (_, rest) = link.split_once('<')?;
    let (address, _) = rest.split_once('>')?;
    Url::parse(address).ok()
}
