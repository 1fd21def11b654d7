//! GitLab, hosted or not.

use reqwest::Method;
use serde_json::{Value, json};

use super::forge::{Account, Api, Comment, Forge, NewThread, PullRequest, Thread, required};
use crate::config::Settings;
use crate::error::{Error, Result};
use crate::text::loose;

const DEVELOPER: u64 = 30;

pub struct GitLab {
    api: Api,
    project: String,
    request: String,
}

/// An open merge request, as the project's list shows it.
pub struct OpenRequest {
    pub number: u64,
    pub target_branch: String,
}

/// The API, and the project's path in it.
fn connect(settings: &Settings) -> Result<(Api, String)> {
    // The job's own token cannot write notes.
    let api = Api::new(&required("CI_API_V4_URL")?, &["GITLAB_TOKEN"], settings)?;
    let id = required("CI_MERGE_REQUEST_PROJECT_ID").or_else(|_| required("CI_PROJECT_ID"))?;
    Ok((api, format!("projects/{id}")))
}

/// The open merge requests from this project's `branch`, oldest first.
pub fn requests_from(branch: &str, settings: &Settings) -> Result<Vec<OpenRequest>> {
    let (api, project) = connect(settings)?;
    let branch: String = url::form_urlencoded::byte_serialize(branch.as_bytes()).collect();
    let query = format!("state=opened&source_branch={branch}&sort=asc&per_page=100");
    let mut found = Vec::new();
    for item in api.all_pages(&format!("{project}/merge_requests?{query}"))? {
        // A fork may have a branch of the same name.
        if item["source_project_id"] == item["target_project_id"]
            && let Some(number) = item["iid"].as_u64()
        {
            found.push(OpenRequest {
                number,
                target_branch: loose::as_text(&item["target_branch"]),
            });
        }
    }
    Ok(found)
}

impl GitLab {
    pub fn new(number: u64, settings: &Settings) -> Result<Self> {
        let (api, project) = connect(settings)?;
        Ok(Self {
            api,
            request: format!("{project}/merge_requests/{number}"),
            project,
        })
    }

    /// `path` is within the merge request.
    fn write(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        let path = format!("{}/{path}", self.request);
        self.api.write(method, &path, body)
    }
}

fn position(thread: &NewThread, commits: &Value) -> Value {
    let mut position = json!({
        "position_type": "text",
        "base_sha": commits["base_sha"],
        "start_sha": commits["start_sha"],
        "head_sha": commits["head_sha"],
        "old_path": thread.old_path,
        "new_path": thread.path,
        "new_line": thread.line,
    });
    if let Some(old_line) = thread.old_line {
        position["old_line"] = old_line.into();
    }
    position
}

fn account(user: &Value) -> Account {
    let name = loose::as_text(&user["username"]);
    // The account behind a project's or a group's access token.
    let is_token =
        (name.starts_with("project_") || name.starts_with("group_")) && name.contains("_bot");
    Account {
        name,
        id: user["id"].as_u64().unwrap_or(0),
        is_bot: user["bot"] == true || is_token,
    }
}

fn read_note(note: &Value) -> Comment {
    Comment {
        // Even a reaction changes a note's time here, so it cannot show an edit.
        was_edited: false,
        ..Comment::read(note, account(&note["author"]))
    }
}

impl Forge for GitLab {
    fn request(&self) -> Result<PullRequest> {
        let request = self.api.get(&self.request)?;
        Ok(PullRequest {
            base: loose::as_text(&request["diff_refs"]["base_sha"]),
            base_branch: loose::text(&request, &["target_branch"]),
            head: loose::as_text(&request["sha"]),
            description: loose::as_text(&request["description"]),
            author: account(&request["author"]).name,
            is_from_fork: request["source_project_id"] != request["target_project_id"],
        })
    }

    fn own_name(&self) -> Result<String> {
        Ok(account(&self.api.get("user")?).name)
    }

    fn comments(&self) -> Result<Vec<Comment>> {
        let path = format!("{}/notes?per_page=100&sort=asc", self.request);
        let mut notes = self.api.all_pages(&path)?;
        notes.retain(|note| note["system"] != true);
        Ok(notes.iter().map(read_note).collect())
    }

    fn can_write(&self, account: &Account) -> Result<bool> {
        let path = format!("{}/members/all/{}", self.project, account.id);
        let member = self.api.get_unless(&path, &[404])?;
        Ok(member["access_level"].as_u64() >= Some(DEVELOPER))
    }

    fn write_summary(&self, id: Option<u64>, body: &str) -> Result<Option<String>> {
        let (method, path) = match id {
            Some(id) => (Method::PUT, format!("notes/{id}")),
            None => (Method::POST, "notes".to_owned()),
        };
        let note = self.write(method, &path, json!({"body": body}))?;
        Ok(note["author"]["username"].as_str().map(String::from))
    }

    fn threads(&self) -> Result<Vec<Thread>> {
        let path = format!("{}/discussions?per_page=100", self.request);
        let mut threads = Vec::new();
        for discussion in self.api.all_pages(&path)? {
            let first = &discussion["notes"][0];
            if first["resolvable"] == true {
                threads.push(Thread {
                    first: read_note(first),
                    key: loose::as_text(&discussion["id"]),
                    is_known_resolved: first["resolved"] == true,
                });
            }
        }
        Ok(threads)
    }

    fn start_threads(&self, head: &str, threads: &[NewThread]) -> Result<()> {
        let request = self.api.get(&self.request)?;
        let commits = &request["diff_refs"];
        if commits["head_sha"] != head {
            return Err(Error::new("the merge request's diff is of another commit"));
        }
        // A line that GitLab's own diff lacks must not cost the others their threads.
        let mut outcome = Ok(());
        for thread in threads {
            let body = json!({"body": thread.body, "position": position(thread, commits)});
            if let Err(error) = self.write(Method::POST, "discussions", body) {
                outcome = Err(error);
            }
        }
        outcome
    }

    fn reword(&self, thread: &Thread, body: &str) -> Result<()> {
        let path = format!("discussions/{}/notes/{}", thread.key, thread.first.id);
        self.write(Method::PUT, &path, json!({"body": body}))?;
        Ok(())
    }

    fn resolve(&self, threads: &[&Thread]) -> Result<()> {
        for thread in threads {
            let path = format!("discussions/{}", thread.key);
            self.write(Method::PUT, &path, json!({"resolved": true}))?;
        }
        Ok(())
    }
}
