//! GitHub, GitLab, Gitea and Forgejo: what a CI job is about, and the comments on its pull or
//! merge request.

mod api;
mod commands;
mod fixes;
mod gitea;
mod github;
mod gitlab;
mod interface;
mod job;
mod ledger;
mod post;
mod pulls;
mod threads;

pub use job::Ci;
pub use post::post;
