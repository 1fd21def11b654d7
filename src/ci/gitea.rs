//! Gitea and Forgejo.

use reqwest::Method;
use serde_json::{Value, json};

use super::api::required;
use super::interface::{Account, Comment, Forge, NewThread, Request, Thread};
use super::pulls::{Pull, allows_writing, read_comment};
use crate::config::Settings;
use crate::error::{Error, Result};

pub struct Gitea {
    pull: Pull,
}

fn writes_code(team: &Value) -> bool {
    allows_writing(&team["units_map"]["repo.code"])
}

impl Gitea {
    pub fn new(number: u64, settings: &Settings) -> Result<Self> {
        let root = required("GITHUB_API_URL")?;
        Ok(Self {
            pull: Pull::new(&root, number, settings)?,
        })
    }

    /// `Null` for what this token may not see.
    fn get_if_allowed(&self, path: &str) -> Result<Value> {
        let answer = self.pull.api.get(path)?;
        if answer.is_hidden() {
            return Ok(Value::Null);
        }
        answer.ok()
    }

    /// Everyone who may write is an assignee, and so are members of some teams that may not.
    fn is_assignee(&self, account: &Account) -> Result<bool> {
        let path = self.pull.in_repository("assignees");
        let assignees = self.pull.api.all_pages(&path)?;
        Ok(assignees.iter().any(|user| user["login"] == account.name))
    }

    fn teams(&self) -> Result<Vec<Value>> {
        const NOT_AN_ORGANISATION: u16 = 405;
        let path = self.pull.in_repository("teams");
        if self.pull.api.get(&path)?.status == NOT_AN_ORGANISATION {
            return Ok(Vec::new());
        }
        self.pull.api.all_pages(&path)
    }

    /// Anyone may ask who owns an organisation, but only a team's members see who else is in it.
    fn is_seen_in_writing_team(&self, account: &Account, teams: &[Value]) -> Result<bool> {
        let name = &account.name;
        let in_organisation = format!("users/{name}/orgs/{}/permissions", self.pull.owner);
        if self.get_if_allowed(&in_organisation)?["is_owner"] == true {
            return Ok(true);
        }
        for team in teams.iter().filter(|team| writes_code(team)) {
            let member = self.get_if_allowed(&format!("teams/{}/members/{name}", team["id"]))?;
            if member["login"] == *name {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

impl Forge for Gitea {
    fn request(&self) -> Result<Request> {
        self.pull.request()
    }

    fn own_name(&self) -> Result<String> {
        self.pull.own_name("gitea-actions")
    }

    fn comments(&self) -> Result<Vec<Comment>> {
        self.pull.comments()
    }

    fn can_write(&self, account: &Account) -> Result<bool> {
        // Only an admin may ask this, and the answer leaves out what a team allows.
        let direct = self.get_if_allowed(&self.pull.permission_path(account))?;
        if allows_writing(&direct["permission"]) {
            return Ok(true);
        }
        if !self.is_assignee(account)? {
            return Ok(false);
        }
        let teams = self.teams()?;
        if teams.iter().all(writes_code) || self.is_seen_in_writing_team(account, &teams)? {
            return Ok(true);
        }
        let message = "they may be only in a team that cannot write code";
        Err(Error::new(message).hint(
            "To tell, the token's account must be in their team, \
             or an admin of the repository if they are a collaborator.",
        ))
    }

    fn write_summary(&self, id: Option<u64>, body: &str) -> Result<Option<String>> {
        self.pull.write_comment(id, body)
    }

    fn threads(&self) -> Result<Vec<Thread>> {
        let pull = &self.pull;
        let mut threads = Vec::new();
        for review in pull
            .api
            .all_pages(&pull.in_pull("reviews?limit=50&page=1"))?
        {
            // Nobody else sees a pending review, which a request that failed halfway leaves.
            if review["state"] == "PENDING" || review["comments_count"] == 0 {
                continue;
            }
            let path = pull.in_pull(&format!("reviews/{}/comments", review["id"]));
            for item in pull.api.all_pages(&path)? {
                threads.push(Thread {
                    first: read_comment(&item),
                    key: item["id"].to_string(),
                    is_known_resolved: item["resolver"].is_object(),
                });
            }
        }
        Ok(threads)
    }

    fn start_threads(&self, head: &str, threads: &[NewThread]) -> Result<()> {
        let comment =
            |it: &NewThread| json!({"path": it.path, "new_position": it.line, "body": it.body});
        self.pull
            .add_review(head, threads.iter().map(comment).collect())
    }

    fn reword(&self, thread: &Thread, body: &str) -> Result<()> {
        self.pull.write_comment(Some(thread.first.id), body)?;
        Ok(())
    }

    fn resolve(&self, threads: &[&Thread]) -> Result<()> {
        for thread in threads {
            let path = format!("pulls/comments/{}/resolve", thread.key);
            let path = self.pull.in_repository(&path);
            let answer = self.pull.api.call(Method::POST, &path, None)?;
            // Gitea 1.25 has no such call, and nobody can act on a warning about that.
            if matches!(answer.status, 404 | 405) {
                break;
            }
            answer.ok()?;
        }
        Ok(())
    }
}
