//! What a job on GitLab CI, or on the Actions of GitHub, Gitea or Forgejo, is about.

use std::path::Path;

use serde_json::Value;

use crate::config::{Settings, Sources};
use crate::error::{Context, Error, Result};
use crate::gate::Trigger;
use crate::git::{Range, RangeSpec, Repo};
use crate::inputs::criteria;
use crate::progress::Progress;
use crate::review::Request;
use crate::system::environment::env_text;
use crate::system::files;
use crate::text::loose;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Host {
    #[default]
    GitHub,
    GitLab,
    /// Or Forgejo.
    Gitea,
}

#[derive(Clone, Default)]
pub struct Ci {
    pub(super) host: Host,
    /// The number of the pull or merge request.
    pub(super) number: Option<u64>,
    pub(super) base: Option<String>,
    /// The real head, never the merge commit that the job may have checked out.
    pub(super) head: Option<String>,
    pub(super) description: Option<String>,
    pub(super) is_description_cut: bool,
    pub(super) is_from_fork: bool,
    is_from_dependabot: bool,
    pub(super) is_merge_queue: bool,
    /// The branch of a GitLab branch pipeline, whose variables say nothing of its merge request.
    pub(super) branch: Option<String>,
    /// The commit that an event names as the base may be older than this branch's tip.
    pub(super) target_branch: Option<String>,
}

impl Ci {
    pub fn detect() -> Result<Option<Self>> {
        // Some runners set only GitHub's variables. GitHub's own API is never at `/api/v1`.
        let api = env_text("GITHUB_API_URL").unwrap_or_default();
        let is_gitea = is_on("GITEA_ACTIONS")
            || is_on("FORGEJO_ACTIONS")
            || (is_on("GITHUB_ACTIONS") && api.trim_end_matches('/').ends_with("/api/v1"));
        if is_gitea {
            Self::on_actions(Host::Gitea).map(Some)
        } else if is_on("GITHUB_ACTIONS") {
            Self::on_actions(Host::GitHub).map(Some)
        } else {
            Ok(is_on("GITLAB_CI").then(Self::on_gitlab))
        }
    }

    /// Gitea and Forgejo give a job GitHub's variables and events.
    fn on_actions(host: Host) -> Result<Self> {
        let event = github_event()?;
        let at = |pointer: &str| Some(event.pointer(pointer)?.as_str()?.to_owned());
        let pull = &event["pull_request"];
        let is_comment_on_pull = event["issue"]["pull_request"].is_object();
        let commented_on = event["issue"]["number"]
            .as_u64()
            .filter(|_| is_comment_on_pull);
        let is_on_default = at("/repository/default_branch")
            .is_some_and(|name| at("/ref") == Some(format!("refs/heads/{name}")));
        Ok(Self {
            host,
            number: pull["number"]
                .as_u64()
                .or(commented_on)
                .or_else(pull_number_in_ref),
            base: at("/pull_request/base/sha")
                .or(at("/merge_group/base_sha"))
                .or(at("/before").filter(|id| is_on_default && is_commit(id))),
            head: at("/pull_request/head/sha").or(at("/merge_group/head_sha")),
            description: pull.is_object().then(|| loose::as_text(&pull["body"])),
            is_from_fork: pull["head"]["repo"]["full_name"] != pull["base"]["repo"]["full_name"],
            target_branch: at("/pull_request/base/ref"),
            is_from_dependabot: pull["user"]["login"] == "dependabot[bot]",
            is_merge_queue: event["merge_group"].is_object(),
            ..Self::default()
        })
    }

    fn on_gitlab() -> Self {
        let of_request = |name: &str| env_text(&format!("CI_MERGE_REQUEST_{name}"));
        let number = of_request("IID").and_then(|number| number.parse().ok());
        let branch = env_text("CI_COMMIT_BRANCH");
        let is_on_default = branch.is_some() && branch == env_text("CI_DEFAULT_BRANCH");
        let old_tip = env_text("CI_COMMIT_BEFORE_SHA").filter(|id| is_on_default && is_commit(id));
        let projects = of_request("SOURCE_PROJECT_ID").zip(of_request("PROJECT_ID"));

        let mut description = of_request("DESCRIPTION").unwrap_or_default();
        let is_description_cut = is_on("CI_MERGE_REQUEST_DESCRIPTION_IS_TRUNCATED");
        if is_description_cut {
            // Half a criterion would be checked as if it were whole.
            description.truncate(description.rfind('\n').unwrap_or(0));
        }
        Self {
            host: Host::GitLab,
            number,
            base: of_request("DIFF_BASE_SHA").or(old_tip),
            head: number.and(of_request("SOURCE_BRANCH_SHA").or(env_text("CI_COMMIT_SHA"))),
            description: number.and(Some(description)),
            is_description_cut,
            is_from_fork: projects.is_some_and(|(source, target)| source != target),
            branch,
            target_branch: of_request("TARGET_BRANCH_NAME"),
            ..Self::default()
        }
    }

    /// Makes a branch pipeline's job review its commit as a change to `target`.
    pub(super) fn aim_at(&mut self, target: &str) {
        self.base = Some(format!("refs/remotes/origin/{target}"));
        self.head = env_text("CI_COMMIT_SHA");
        self.target_branch = Some(target.to_owned());
    }

    /// The name that a pull or merge request's rounds are kept under. No branch can have it.
    pub(super) fn state_name(&self) -> Option<String> {
        let noun = match self.host {
            Host::GitHub | Host::Gitea => "pull",
            Host::GitLab => "merge",
        };
        self.number.map(|number| format!("{noun} request {number}"))
    }

    /// The review that this CI job asks for. Flags win over the event.
    pub fn request<'a>(
        &self,
        repo: &'a Repo,
        sources: &mut Sources,
        progress: &'a dyn Progress,
    ) -> Result<Request<'a>> {
        let range = self.range(repo, &sources.settings()?)?;
        let mut request = Request::new(repo, Trigger::Ci, range, sources, progress)?;
        request.no_key_hint = self.no_key_hint();
        if let Some(description) = &self.description {
            let found = criteria::from_description(description, &mut request.warnings);
            request.given_criteria.extend(found);
        }
        if self.is_description_cut {
            let warning = "GitLab cut the description short, so criteria may be missing; \
                `diff-review post` reads all of it";
            request.warnings.push(warning.into());
        }
        Ok(request)
    }

    fn range(&self, repo: &Repo, settings: &Settings) -> Result<Range> {
        let asked = &settings.range;
        let base_setting = settings.base_setting(repo);
        if asked.range.is_some() || asked.uncommitted.is_some() {
            return repo.range(asked, &base_setting);
        }
        let users_base = asked.base.clone().or(base_setting.of_user.clone());
        let spec = RangeSpec {
            base: users_base.or(self.present_base(repo)),
            head: asked.head.clone().or(self.head.clone()),
            ..RangeSpec::default()
        };
        if let (Some(name), None) = (self.state_name(), &spec.head) {
            let error = Error::new(format!("the event does not say what the head of {name} is"));
            return Err(error.hint("Give --base and --head, or use `diff-review post`."));
        }

        let range = repo.range(&spec, &base_setting);
        let mut range = range.map_err(|error| self.with_checkout_fix(repo, error))?;
        if let Some(name) = self.state_name() {
            range.branch = Some(name);
            range.own = true;
            // A full commit id is shortened for display.
            if repo.known_commit(&range.base_name).is_some() {
                range.base_name = range.base_name.chars().take(10).collect();
            }
        }
        Ok(range)
    }

    /// The base branch's tip, unless the checkout has an older one than the event.
    fn present_base(&self, repo: &Repo) -> Option<String> {
        let branch = self.target_branch.as_ref();
        let branch = branch.map(|name| format!("refs/remotes/origin/{name}"));
        match [&branch, &self.base].map(|it| repo.resolve(it.as_ref()?).ok()) {
            [Some(tip), Some(named)] if repo.is_ancestor(named, tip) => branch,
            _ => self.base.clone(),
        }
    }

    /// Why this job may have no model key, and what to do.
    fn no_key_hint(&self) -> Option<String> {
        if self.is_from_dependabot {
            let hint = "Dependabot's jobs get only Dependabot's secrets. Add the model key there \
                too: Settings, Secrets and variables, Dependabot.";
            return Some(hint.to_owned());
        }
        let head = self.head.as_deref().unwrap_or("COMMIT");
        self.is_from_fork.then_some(format!(
            "This change comes from a fork, whose jobs get no secrets and so no model key. \
             A maintainer can review it locally, and then comment \
             `/diff-review signoff {head} REASON`."
        ))
    }

    fn with_checkout_fix(&self, repo: &Repo, error: Error) -> Error {
        if repo.is_shallow() {
            let fix = match self.host {
                Host::GitHub | Host::Gitea => "Set `fetch-depth: 0` on actions/checkout.",
                Host::GitLab => "Set the job's variable `GIT_DEPTH: 0`.",
            };
            return error.during("the checkout is shallow").hint(fix);
        }
        match self.number.filter(|_| self.host != Host::GitLab) {
            Some(pull) => error.hint(format!(
                "Run `git fetch origin refs/pull/{pull}/head` first."
            )),
            None => error,
        }
    }
}

fn is_on(variable: &str) -> bool {
    env_text(variable).as_deref() == Some("true")
}

/// A new branch's old tip is all zeros.
fn is_commit(id: &str) -> bool {
    id.contains(|digit| digit != '0')
}

/// `Null` when the job has no event.
fn github_event() -> Result<Value> {
    let Some(path) = env_text("GITHUB_EVENT_PATH") else {
        return Ok(Value::Null);
    };
    let text = files::read_text(Path::new(&path), 32 << 20)?;
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(&text).context("cannot read GitHub's event")
}

fn pull_number_in_ref() -> Option<u64> {
    let reference = env_text("GITHUB_REF")?;
    let number = reference.strip_prefix("refs/pull/")?.split('/').next()?;
    number.parse().ok()
}
