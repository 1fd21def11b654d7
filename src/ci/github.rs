//! GitHub's API, which Gitea and Forgejo share but for permissions and threads.

use reqwest::Method;
use serde_json::{Value, json};

use super::forge::{
    Account, Api, Comment, Forge, MOST_PAGES, NewThread, PullRequest, Thread, required,
};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::system::environment::env_text;
use crate::text::{self, loose};

/// The statuses for what the token may not see. Forges often deny that such a thing exists.
const HIDDEN: &[u16] = &[403, 404];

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
    api: Api,
    /// Or Forgejo.
    is_gitea: bool,
    is_enterprise_server: bool,
    owner: String,
    name: String,
    number: u64,
}

impl Forge for GitHub {
    fn request(&self) -> Result<PullRequest> {
        let pull = self.api.get(&self.in_pull(""))?;
        Ok(PullRequest {
            base: loose::as_text(&pull["base"]["sha"]),
            base_branch: loose::text(&pull["base"], &["ref"]),
            head: loose::as_text(&pull["head"]["sha"]),
            description: loose::as_text(&pull["body"]),
            author: loose::as_text(&pull["user"]["login"]),
            is_from_fork: pull["head"]["repo"]["full_name"] != pull["base"]["repo"]["full_name"],
        })
    }

    fn own_name(&self) -> Result<String> {
        let user = self.api.get_unless("user", HIDDEN)?;
        // A job's own token may not ask who it is.
        Ok(match user["login"].as_str() {
            Some(name) => name.to_owned(),
            None if self.is_gitea => "gitea-actions".to_owned(),
            None => "github-actions[bot]".to_owned(),
        })
    }

    fn comments(&self) -> Result<Vec<Comment>> {
        let path = self.in_repo(&format!("issues/{}/comments?per_page=100", self.number));
        let items = self.api.all_pages(&path)?;
        Ok(items.iter().map(read_comment).collect())
    }

    fn can_write(&self, account: &Account) -> Result<bool> {
        // On Gitea only an admin may ask this, and the answer leaves out what a team allows.
        let path = self.in_repo(&format!("collaborators/{}/permission", account.name));
        let unknown = if self.is_gitea { HIDDEN } else { &[404] };
        if allows_writing(&self.api.get_unless(&path, unknown)?["permission"]) {
            return Ok(true);
        }
        Ok(self.is_gitea && self.can_write_on_gitea(&account.name)?)
    }

    fn write_summary(&self, id: Option<u64>, body: &str) -> Result<Option<String>> {
        let (method, path) = match id {
            Some(id) => (Method::PATCH, format!("issues/comments/{id}")),
            None => (Method::POST, format!("issues/{}/comments", self.number)),
        };
        let path = self.in_repo(&path);
        let comment = self.api.write(method, &path, json!({"body": body}))?;
        Ok(comment["user"]["login"].as_str().map(String::from))
    }

    fn threads(&self) -> Result<Vec<Thread>> {
        let comments = if self.is_gitea {
            self.review_comments_on_gitea()?
        } else {
            let path = self.in_pull("/comments?per_page=100");
            self.api.all_pages(&path)?
        };
        let first_comments = comments.iter().filter(|it| it["in_reply_to_id"].is_null());
        let thread = |item: &Value| Thread {
            first: read_comment(item),
            key: loose::as_text(&item["node_id"]),
            is_known_resolved: item["resolver"].is_object(),
        };
        Ok(first_comments.map(thread).collect())
    }

    /// One review for all of them, so that people get one notification.
    fn start_threads(&self, head: &str, threads: &[NewThread]) -> Result<()> {
        let comments = threads.iter().map(|it| {
            if self.is_gitea {
                json!({"path": it.path, "new_position": it.line, "body": it.body})
            } else {
                json!({"path": it.path, "line": it.line, "side": "RIGHT", "body": it.body})
            }
        });
        let review = json!({
            "commit_id": head,
            "event": "COMMENT",
            "body": "The summary comment has the verdict and every finding.",
            "comments": comments.collect::<Vec<_>>(),
        });
        let path = self.in_pull("/reviews");
        self.api.write(Method::POST, &path, review).map(drop)
    }

    fn reword(&self, thread: &Thread, body: &str) -> Result<()> {
        let kind = if self.is_gitea { "issues" } else { "pulls" };
        let path = self.in_repo(&format!("{kind}/comments/{}", thread.first.id));
        let body = json!({"body": body});
        self.api.write(Method::PATCH, &path, body).map(drop)
    }

    fn resolve(&self, threads: &[&Thread]) -> Result<()> {
        if !self.is_gitea {
            return self.resolve_on_github(threads);
        }
        for thread in threads {
            let path = self.in_repo(&format!("pulls/comments/{}/resolve", thread.first.id));
            let answer = self.api.call(Method::POST, &path, None)?;
            // Gitea 1.25 has no such call, and nobody can act on a warning about that.
            if matches!(answer.status, 404 | 405) {
                break;
            }
            answer.ok()?;
        }
        Ok(())
    }
}

impl GitHub {
    pub fn new(number: u64, is_gitea: bool, settings: &Settings) -> Result<Self> {
        let root = if is_gitea {
            required("GITHUB_API_URL")?
        } else {
            env_text("GITHUB_API_URL").unwrap_or_else(|| "https://api.github.com".into())
        };
        let api = Api::new(&root, &["GITHUB_TOKEN", "GH_TOKEN"], settings)?;
        let repository = required("GITHUB_REPOSITORY")?;
        let (owner, name) = repository.split_once('/').unwrap_or((&repository, ""));
        Ok(Self {
            api,
            is_gitea,
            is_enterprise_server: root.trim_end_matches('/').ends_with("/api/v3"),
            owner: owner.to_owned(),
            name: name.to_owned(),
            number,
        })
    }

    fn in_repo(&self, path: &str) -> String {
        format!("repos/{}/{}/{path}", self.owner, self.name)
    }

    fn in_pull(&self, path: &str) -> String {
        self.in_repo(&format!("pulls/{}{path}", self.number))
    }

    /// Only GraphQL knows of threads, and of which are resolved.
    fn resolve_on_github(&self, threads: &[&Thread]) -> Result<()> {
        let mut variables =
            json!({"owner": self.owner, "name": self.name, "number": self.number, "after": null});
        for _ in 0..MOST_PAGES {
            let data = graphql_data(self.graphql(LIST_THREADS, &variables)?)?;
            let page = &data["repository"]["pullRequest"]["reviewThreads"];
            let Some(listed_threads) = page["nodes"].as_array() else {
                return Err(Error::new("GitHub's answer holds no list of threads"));
            };
            for listed in listed_threads {
                let first_comment = &listed["comments"]["nodes"][0]["id"];
                let is_meant = threads.iter().any(|thread| *first_comment == thread.key);
                if is_meant && listed["isResolved"] != true {
                    let answer = self.graphql(RESOLVE_THREAD, &json!({"thread": listed["id"]}))?;
                    // It needs `contents: write`, which the workflow does not ask for.
                    if answer["errors"][0]["type"] == "FORBIDDEN" {
                        return Ok(());
                    }
                    graphql_data(answer)?;
                }
            }
            if page["pageInfo"]["hasNextPage"] != true {
                break;
            }
            variables["after"] = page["pageInfo"]["endCursor"].clone();
        }
        Ok(())
    }

    fn graphql(&self, query: &str, variables: &Value) -> Result<Value> {
        let up = if self.is_enterprise_server { "../" } else { "" };
        let body = json!({"query": query, "variables": variables});
        self.api.write(Method::POST, &format!("{up}graphql"), body)
    }

    /// Works it out from the repository's assignees and teams.
    fn can_write_on_gitea(&self, name: &str) -> Result<bool> {
        // Everyone who may write is an assignee, and so are members of some teams that may not.
        let assignees = self.api.all_pages(&self.in_repo("assignees"))?;
        if !assignees.iter().any(|user| user["login"] == name) {
            return Ok(false);
        }
        const NOT_AN_ORGANISATION: u16 = 405;
        let path = self.in_repo("teams");
        if self.api.call(Method::GET, &path, None)?.status == NOT_AN_ORGANISATION {
            return Ok(true);
        }
        let teams = self.api.all_pages(&path)?;
        let writes_code = |team: &Value| allows_writing(&team["units_map"]["repo.code"]);
        if teams.iter().all(writes_code) {
            return Ok(true);
        }

        // Anyone may ask who owns an organisation, but only a team's members see who else is in it.
        let path = format!("users/{name}/orgs/{}/permissions", self.owner);
        if self.api.get_unless(&path, HIDDEN)?["is_owner"] == true {
            return Ok(true);
        }
        for team in teams.iter().filter(|team| writes_code(team)) {
            let path = format!("teams/{}/members/{name}", team["id"]);
            if self.api.get_unless(&path, HIDDEN)?["login"] == name {
                return Ok(true);
            }
        }
        let message = "they may be only in a team that cannot write code";
        Err(Error::new(message).hint(
            "To tell, the token's account must be in their team, \
             or an admin of the repository if they are a collaborator.",
        ))
    }

    fn review_comments_on_gitea(&self) -> Result<Vec<Value>> {
        let mut comments = Vec::new();
        let reviews = self.in_pull("/reviews?limit=50&page=1");
        for review in self.api.all_pages(&reviews)? {
            // Nobody else sees a pending review, which a request that failed halfway leaves.
            if review["state"] != "PENDING" && review["comments_count"] != 0 {
                let path = self.in_pull(&format!("/reviews/{}/comments", review["id"]));
                comments.extend(self.api.all_pages(&path)?);
            }
        }
        Ok(comments)
    }
}

/// GraphQL's refusals come with HTTP 200.
fn graphql_data(answer: Value) -> Result<Value> {
    let Some(refusal) = answer["errors"].get(0) else {
        return Ok(answer["data"].clone());
    };
    let said = loose::as_text(&refusal["message"]);
    let message = format!("GitHub answered: {}", text::shorten(&said, 200));
    Err(Error::new(message))
}

fn read_comment(item: &Value) -> Comment {
    let user = &item["user"];
    // Gitea gives its Actions account a negative id.
    let is_built_in = user["id"].as_i64().is_some_and(|id| id < 0);
    let author = Account {
        name: loose::as_text(&user["login"]),
        id: 0,
        is_bot: user["type"] == "Bot" || is_built_in,
    };
    Comment::read(item, author)
}

fn allows_writing(permission: &Value) -> bool {
    let level = permission.as_str().unwrap_or_default();
    ["owner", "admin", "maintain", "write"].contains(&level)
}
