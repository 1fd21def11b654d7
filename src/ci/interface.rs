//! What is needed from a forge, and the data that it gives.

use crate::error::Result;

#[derive(Clone)]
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
pub struct Request {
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
    fn request(&self) -> Result<Request>;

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
    pub fn read(item: &serde_json::Value, author: Account) -> Self {
        let time = |name: &str| humantime::parse_rfc3339_weak(item[name].as_str()?.get(..19)?).ok();
        let delay = time("updated_at")
            .zip(time("created_at"))
            .and_then(|(updated, created)| updated.duration_since(created).ok());
        Self {
            id: item["id"].as_u64().unwrap_or(0),
            body: crate::text::loose::as_text(&item["body"]),
            author,
            was_edited: delay.is_some_and(|delay| delay.as_secs() > 2),
        }
    }
}
