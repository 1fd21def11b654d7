//! What every forge offers, and the REST client that reaches one: token, paging and rate limits.

use std::time::{Duration, UNIX_EPOCH};

use reqwest::blocking::Client;
use reqwest::header::HeaderMap;
use reqwest::{Method, Url};
use serde_json::Value;

use crate::config::Settings;
use crate::error::{Context, Error, Result};
use crate::system::environment::env_text;
use crate::system::http;
use crate::text::{self, loose};

const RETRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(120);
pub const MOST_PAGES: usize = 200;

pub struct Account {
    pub name: String,
    pub id: u64,
    pub is_bot: bool,
}

pub struct Comment {
    pub id: u64,
    pub body: String,
    pub author: Account,
    pub was_edited: bool,
}

/// A pull or merge request as it is now.
pub struct PullRequest {
    pub base: String,
    pub base_branch: Option<String>,
    pub head: String,
    pub description: String,
    pub author: String,
    pub is_from_fork: bool,
}

/// A conversation about a line of the diff.
pub struct Thread {
    pub first: Comment,
    /// What the forge needs in order to resolve it.
    pub key: String,
    /// GitHub's list does not say.
    pub is_known_resolved: bool,
}

pub struct NewThread {
    pub path: String,
    pub old_path: String,
    pub line: u32,
    /// Only for a line that the change leaves as it is.
    pub old_line: Option<u32>,
    pub body: String,
}

pub trait Forge {
    fn request(&self) -> Result<PullRequest>;

    /// The account that the token writes as.
    fn own_name(&self) -> Result<String>;

    /// Oldest first.
    fn comments(&self) -> Result<Vec<Comment>>;

    /// An error means that it is not known.
    fn can_write(&self, account: &Account) -> Result<bool>;

    /// Replaces the comment `id`, or adds one. Returns its author's name, if the forge says.
    fn write_summary(&self, id: Option<u64>, body: &str) -> Result<Option<String>>;

    fn threads(&self) -> Result<Vec<Thread>>;

    fn start_threads(&self, head: &str, threads: &[NewThread]) -> Result<()>;

    /// Replaces the text of the thread's first comment.
    fn reword(&self, thread: &Thread, body: &str) -> Result<()>;

    fn resolve(&self, threads: &[&Thread]) -> Result<()>;
}

impl Comment {
    /// Every forge uses these field names.
    pub fn read(item: &Value, author: Account) -> Self {
        let time = |name: &str| humantime::parse_rfc3339_weak(item[name].as_str()?.get(..19)?).ok();
        let times = time("created_at").zip(time("updated_at"));
        Self {
            id: item["id"].as_u64().unwrap_or(0),
            body: loose::as_text(&item["body"]),
            author,
            was_edited: times.is_some_and(|(made, last)| last > made + Duration::from_secs(2)),
        }
    }
}

pub fn required(variable: &str) -> Result<String> {
    env_text(variable).ok_or_else(|| {
        Error::new(format!("{variable} is not set"))
            .hint("Run `post` in a pull or merge request's job.")
    })
}

pub struct Api {
    client: Client,
    root: Url,
    token: String,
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

    pub fn get(&self, path: &str) -> Result<Value> {
        self.call(Method::GET, path, None)?.ok()
    }

    /// `Null` if the forge answers with one of `statuses`.
    pub fn get_unless(&self, path: &str, statuses: &[u16]) -> Result<Value> {
        match self.call(Method::GET, path, None)? {
            answer if statuses.contains(&answer.status) => Ok(Value::Null),
            answer => answer.ok(),
        }
    }

    pub fn write(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        self.call(method, path, Some(&body))?.ok()
    }

    pub fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        let url = self.root.join(path).context("cannot address the forge")?;
        self.call_url(&method, &url, body)
    }

    pub fn all_pages(&self, path: &str) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        let mut url = self.root.join(path).context("cannot address the forge")?;
        for number in 1..=MOST_PAGES {
            let answer = self.call_url(&Method::GET, &url, None)?;
            let Value::Array(page) = answer.ok()? else {
                let message = format!("the forge's answer to {path} is not a list");
                return Err(Error::new(message).hint("Check its API address."));
            };
            // Gitea may give a total in place of a link. It may count items that are not shown.
            let total = http::header(&answer.headers, "x-total-count");
            let total = total.and_then(|it| it.parse().ok()).unwrap_or(0);
            let has_more = !page.is_empty() && items.len() + page.len() < total;
            items.extend(page);

            if let Some(next) = answer.next_page() {
                // Only the path is taken over, so that the token never goes to another host.
                url.set_path(next.path());
                url.set_query(next.query());
            } else if has_more {
                url = with_page_number(&url, number + 1);
            } else {
                return Ok(items);
            }
        }
        let message = format!("{path} has more than {MOST_PAGES} pages");
        Err(Error::new(message))
    }

    fn call_url(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Answer> {
        for attempt in 0..RETRIES {
            let answer = self.send(method, url, body);
            let wait = match &answer {
                Ok(answer) if answer.status < 500 => answer.rate_limit(),
                // A POST that failed halfway may have been carried out, and must not be made twice.
                _ if method == Method::POST => None,
                _ => Some(http::backoff(attempt)),
            };
            match wait {
                Some(wait) if wait <= LONGEST_WAIT => std::thread::sleep(wait),
                _ => return answer?.unless_rate_limited(),
            }
        }
        self.send(method, url, body)?.unless_rate_limited()
    }

    /// Makes one attempt.
    fn send(&self, method: &Method, url: &Url, body: Option<&Value>) -> Result<Answer> {
        let mut request = self
            .client
            .request(method.clone(), url.clone())
            .bearer_auth(&self.token)
            .header("accept", "application/vnd.github+json, application/json")
            .timeout(Duration::from_secs(60));
        if let Some(body) = body {
            request = request.header("content-type", "application/json");
            request = request.body(body.to_string());
        }
        let failed = format!("cannot reach {}", http::shown(&self.root));
        let response = request.send().map_err(|cause| {
            Error::new(format!("{failed}: {}", http::root_cause(&cause))).caused_by(cause)
        })?;

        let status = response.status().as_u16();
        let headers = response.headers().clone();
        let text = http::read_body(response, 64 << 20).context(failed)?;
        let mut text = text.unwrap_or_default();
        if status >= 300 {
            text = text.replace(&self.token, "[masked token]");
        }
        let asked = format!("{method} {}", url.path());
        Ok(Answer {
            asked,
            status,
            headers,
            text,
        })
    }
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

pub struct Answer {
    /// The method and the path, for messages.
    asked: String,
    pub status: u16,
    headers: HeaderMap,
    text: String,
}

impl Answer {
    /// The body of a success.
    pub fn ok(&self) -> Result<Value> {
        let Self { asked, status, .. } = self;
        let body = serde_json::from_str(&self.text).unwrap_or_default();
        if (200..300).contains(status) {
            return Ok(body);
        }
        let said = loose::text(&body, &["message", "error"]).unwrap_or_default();
        let said = text::shorten(&said, 200);
        let error = Error::new(format!(
            "the forge answered HTTP {status} to {asked}: {said}"
        ));
        match status {
            401 => Err(error.hint("Check the token.")),
            403 => Err(error.hint(
                "The token is read-only, as a fork's is, or lacks \
                 `pull-requests: write` (GitHub), the `api` scope (GitLab), \
                 or `write:issue` and `write:repository` (Gitea).",
            )),
            _ => Err(error),
        }
    }

    fn unless_rate_limited(self) -> Result<Self> {
        if self.rate_limit().is_none() {
            return Ok(self);
        }
        let message = format!("the forge's rate limit stops {}", self.asked);
        Err(Error::new(message).hint("Run the job again later."))
    }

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
        let number = |name| http::header(&self.headers, name)?.parse::<u64>().ok();
        let now = UNIX_EPOCH.elapsed().unwrap_or_default();
        let until = |reset| Duration::from_secs(reset).saturating_sub(now);
        let is_used_up = self.status == 429 || number("x-ratelimit-remaining") == Some(0);
        is_used_up.then(|| number("x-ratelimit-reset").map_or(USUAL_WAIT, until))
    }

    fn next_page(&self) -> Option<Url> {
        let mut links = http::header(&self.headers, "link")?.split(',');
        let link = links.find(|link| link.contains("rel=\"next\""))?;
        Url::parse(link.split(['<', '>']).nth(1)?).ok()
    }
}
