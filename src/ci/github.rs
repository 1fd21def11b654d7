//! GitHub and GitHub Enterprise Server.

use reqwest::Method;
use serde_json::{Value, json};

use super::api::MOST_PAGES;
use super::interface::{Account, Comment, Forge, NewThread, Request, Thread};
use super::pulls::{Pull, allows_writing, read_comment};
use crate::config::Settings;
use crate::error::{Error, Kind, Result};
use crate::system::environment::env_text;
use crate::text;
use crate::text::loose;

const LIST_THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { id isResolved comments(first: 1) { nodes { id } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";
const RESOLVE_THREAD: &str = "mutation($thread: ID!) {
  resolveReviewThread(input: {threadId: $thread}) { thread { id } }
}";

pub struct GitHub {
    pull: Pull,
    /// Relative to the REST API's root.
    graphql_path: &'static str,
}

impl GitHub {
    pub fn new(number: u64, settings: &Settings) -> Result<Self> {
        let root = env_text("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into());
        let is_enterprise_server = root.trim_end_matches('/').ends_with("/api/v3");
        Ok(Self {
            pull: Pull::new(&root, number, settings)?,
            graphql_path: if is_enterprise_server {
                "../graphql"
            } else {
                "graphql"
            },
        })
    }

    fn graphql(&self, query: &str, variables: Value) -> Result<Value> {
        let body = json!({"query": query, "variables": variables});
        let api = &self.pull.api;
        let mut answer = api
            .call(Method::POST, self.graphql_path, Some(body))?
            .ok()?;
        // A refusal comes with HTTP 200.
        let Some(refusal) = answer["errors"].get(0) else {
            return Ok(answer.get_mut("data").map(Value::take).unwrap_or_default());
        };
        let said = loose::as_text(&refusal["message"]);
        let error = Error::new(format!("GitHub answered: {}", text::shorten(&said, 200)));
        Err(error.kind(if refusal["type"] == "FORBIDDEN" {
            Kind::NoAccess
        } else {
            Kind::Other
        }))
    }

    /// Only GraphQL knows of threads, and of which are resolved.
    fn review_threads(&self) -> Result<Vec<Value>> {
        let pull = &self.pull;
        let mut threads = Vec::new();
        let mut after = Value::Null;
        for _ in 0..MOST_PAGES {
            let variables = json!({
                "owner": pull.owner,
                "name": pull.name,
                "number": pull.number,
                "after": after,
            });
            let data = self.graphql(LIST_THREADS, variables)?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let Some(nodes) = page["nodes"].as_array() else {
                return Err(Error::new("GitHub's answer holds no list of threads"));
            };
            threads.extend_from_slice(nodes);
            if page["pageInfo"]["hasNextPage"] != true {
                break;
            }
            after = page["pageInfo"]["endCursor"].clone();
        }
        Ok(threads)
    }
}

impl Forge for GitHub {
    fn request(&self) -> Result<Request> {
        self.pull.request()
    }

    fn own_name(&self) -> Result<String> {
        self.pull.own_name("github-actions[bot]")
    }

    fn comments(&self) -> Result<Vec<Comment>> {
        self.pull.comments()
    }

    fn can_write(&self, account: &Account) -> Result<bool> {
        let answer = self.pull.api.get(&self.pull.permission_path(account))?;
        if answer.status == 404 {
            return Ok(false);
        }
        Ok(allows_writing(&answer.ok()?["permission"]))
    }

    fn write_summary(&self, id: Option<u64>, body: &str) -> Result<Option<String>> {
        self.pull.write_comment(id, body)
    }

    fn threads(&self) -> Result<Vec<Thread>> {
        let path = self.pull.in_pull("comments?per_page=100");
        let mut items = self.pull.api.all_pages(&path)?;
        items.retain(|item| item["in_reply_to_id"].is_null());
        let thread = |item: &Value| Thread {
            first: read_comment(item),
            key: loose::as_text(&item["node_id"]),
            is_known_resolved: false,
        };
        Ok(items.iter().map(thread).collect())
    }

    fn start_threads(&self, head: &str, threads: &[NewThread]) -> Result<()> {
        let comment = |it: &NewThread| json!({"path": it.path, "line": it.line, "side": "RIGHT", "body": it.body});
        self.pull
            .add_review(head, threads.iter().map(comment).collect())
    }

    fn reword(&self, thread: &Thread, body: &str) -> Result<()> {
        let pull = &self.pull;
        let path = pull.in_repository(&format!("pulls/comments/{}", thread.first.id));
        let body = json!({"body": body});
        pull.api.call(Method::PATCH, &path, Some(body))?.ok()?;
        Ok(())
    }

    fn resolve(&self, threads: &[&Thread]) -> Result<()> {
        for listed in self.review_threads()? {
            let first_comment = &listed["comments"]["nodes"][0]["id"];
            let is_meant = threads.iter().any(|thread| *first_comment == thread.key);
            if is_meant && listed["isResolved"] != true {
                match self.graphql(RESOLVE_THREAD, json!({"thread": listed["id"]})) {
                    // It needs `contents: write`, which the workflow does not ask for.
                    Err(error) if error.kind == Kind::NoAccess => break,
                    answer => answer?,
                };
            }
        }
        Ok(())
    }
}
