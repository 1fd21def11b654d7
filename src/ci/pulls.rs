//! The part of GitHub's REST API that Gitea has too.

use reqwest::Method;
use serde_json::{Value, json};

use super::api::{Api, required};
use super::interface::{Account, Comment, Request};
use crate::config::Settings;
use crate::error::Result;
use crate::text::loose;

pub struct Pull {
    pub api: Api,
    pub owner: String,
    pub name: String,
    pub number: u64,
}

pub fn read_comment(item: &Value) -> Comment {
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

pub fn allows_writing(permission: &Value) -> bool {
    matches!(
        permission.as_str(),
        Some("owner" | "admin" | "maintain" | "write")
    )
}

impl Pull {
    pub fn new(root: &str, number: u64, settings: &Settings) -> Result<Self> {
        let api = Api::new(root, &["GITHUB_TOKEN", "GH_TOKEN"], settings)?;
        let repository = required("GITHUB_REPOSITORY")?;
        let (owner, name) = repository.split_once('/').unwrap_or((&repository, ""));
        Ok(Self {
            api,
            owner: owner.to_owned(),
            name: name.to_owned(),
            number,
        })
    }

    pub fn in_repository(&self, path: &str) -> String {
        format!("repos/{}/{}/{path}", self.owner, self.name)
    }

    pub fn in_pull(&self, path: &str) -> String {
        self.in_repository(&format!("pulls/{}/{path}", self.number))
    }

    pub fn request(&self) -> Result<Request> {
        let path = self.in_repository(&format!("pulls/{}", self.number));
        let pull = self.api.get(&path)?.ok()?;
        Ok(Request {
            base: loose::as_text(&pull["base"]["sha"]),
            base_branch: loose::text(&pull["base"], &["ref"]),
            head: loose::as_text(&pull["head"]["sha"]),
            description: loose::as_text(&pull["body"]),
            author: loose::as_text(&pull["user"]["login"]),
            is_from_fork: pull["head"]["repo"]["full_name"] != pull["base"]["repo"]["full_name"],
        })
    }

    /// `usual` stands in for a token that may not ask who it is.
    pub fn own_name(&self, usual: &str) -> Result<String> {
        let answer = self.api.get("user")?;
        if answer.is_hidden() {
            return Ok(usual.to_owned());
        }
        Ok(loose::as_text(&answer.ok()?["login"]))
    }

    pub fn comments(&self) -> Result<Vec<Comment>> {
        let path = self.in_repository(&format!("issues/{}/comments?per_page=100", self.number));
        let items = self.api.all_pages(&path)?;
        Ok(items.iter().map(read_comment).collect())
    }

    pub fn permission_path(&self, account: &Account) -> String {
        self.in_repository(&format!("collaborators/{}/permission", account.name))
    }

    pub fn write_comment(&self, id: Option<u64>, body: &str) -> Result<Option<String>> {
        let (method, path) = match id {
            Some(id) => (Method::PATCH, format!("issues/comments/{id}")),
            None => (Method::POST, format!("issues/{}/comments", self.number)),
        };
        let path = self.in_repository(&path);
        let answer = self.api.call(method, &path, Some(json!({"body": body})))?;
        let comment = answer.ok()?;
        Ok(comment["user"]["login"].as_str().map(String::from))
    }

    /// One review for all the comments, so that people get one notification.
    pub fn add_review(&self, head: &str, comments: Vec<Value>) -> Result<()> {
        let review = json!({
            "commit_id": head,
            "event": "COMMENT",
            "body": "The summary comment has the verdict and every finding.",
            "comments": comments,
        });
        let path = self.in_pull("reviews");
        self.api.call(Method::POST, &path, Some(review))?.ok()?;
        Ok(())
    }
}
