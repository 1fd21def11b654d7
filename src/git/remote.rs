//! Where a push goes: the remote, its default branch, and the refs that git names to the hook.

use super::base::{Base, PRIMARY_REMOTES, USUAL_DEFAULTS};
use super::database::output;
use super::repo::Repo;
use crate::error::{Error, Result};
use crate::secrets;

/// One ref of a push, as git describes it to the hook.
#[derive(Debug, PartialEq)]
pub struct PushedRef {
    pub local_ref: String,
    pub local_id: String,
    pub remote_ref: String,
    pub remote_id: String,
}

impl PushedRef {
    pub fn remote_branch(&self) -> Option<&str> {
        self.remote_ref.strip_prefix("refs/heads/")
    }

    pub fn is_tag(&self) -> bool {
        self.remote_ref.starts_with("refs/tags/")
    }

    /// The branch whose criteria and base this ref uses. `current` is the one that is checked out.
    pub fn branch<'a>(&'a self, current: Option<&'a str>) -> Option<&'a str> {
        let local = match self.local_ref.as_str() {
            "HEAD" | "@" => current,
            name => name.strip_prefix("refs/heads/"),
        };
        local.or(self.remote_branch())
    }
}

pub struct Remote {
    /// A name, or the address again when the push names no remote.
    pub name: String,
    pub url: String,
}

impl Remote {
    pub fn is_over_ssh(&self) -> bool {
        match (self.url.split_once("://"), self.url.split_once(':')) {
            (Some((scheme, _)), _) => scheme.contains("ssh"),
            // `host:path`, but neither a folder nor `C:\repo`.
            (None, Some((host, _))) => host.len() > 1 && !host.contains('/'),
            (None, None) => false,
        }
    }
}

/// The default branch of the remote that is pushed to.
pub enum RemoteDefault {
    /// Holds the branch's name on the remote, and this clone's copy of it.
    Known(String, Base),
    /// The remote has one, at a commit that this clone lacks.
    NotFetched,
    /// The remote has none yet.
    Absent,
}

impl Repo {
    /// The remote that a plain `git push` of `branch` goes to.
    pub(super) fn push_remote(&self, branch: &str) -> Option<Remote> {
        let remotes = self.remotes();
        let settings = [
            format!("branch.{branch}.pushRemote"),
            "remote.pushDefault".to_owned(),
            format!("branch.{branch}.remote"),
        ];
        let mut names = Vec::from_iter(settings.iter().filter_map(|key| self.setting(key)));
        names.push("origin".to_owned());
        names.extend_from_slice(&remotes);
        let name = names.into_iter().find(|name| remotes.contains(name))?;
        Some(Remote {
            url: name.clone(),
            name,
        })
    }

    /// An address or a new remote has no copy here, so the primary remote's stands in.
    pub(super) fn remote_default(&self, remote: &Remote) -> Result<RemoteDefault> {
        let mut primary = self.remotes();
        let is_primary = |name: &String| PRIMARY_REMOTES.contains(&name.as_str());
        if primary.iter().any(is_primary) {
            primary.retain(is_primary);
        }
        let mut names = std::iter::once(&remote.name).chain(&primary);
        match names.find_map(|name| self.copy_of_default(name)) {
            Some(default) => Ok(default),
            None => self.ask_for_default(remote),
        }
    }

    fn copy_of_default(&self, remote: &str) -> Option<RemoteDefault> {
        let announced = self.announced_default(remote);
        let mut names = Vec::from_iter(announced.or_else(|| self.default_branch()));
        names.extend(USUAL_DEFAULTS.map(String::from));
        names.into_iter().find_map(|branch| {
            let copy = self.tracking_copy(remote, &branch)?;
            Some(RemoteDefault::Known(branch, copy))
        })
    }

    /// With nothing fetched, only the remote can tell whether it is empty.
    fn ask_for_default(&self, remote: &Remote) -> Result<RemoteDefault> {
        let mut git = self.database.git(&["ls-remote", "--", &remote.url, "HEAD"]);
        git.args(USUAL_DEFAULTS.map(|name| format!("refs/heads/{name}")));
        let listing = output(&mut git).map_err(|error| {
            let cause = secrets::mask(&error.message);
            Error::new(format!("cannot ask the remote what it has: {cause}"))
                .hint("Check that `git ls-remote` reaches it, or run `git fetch`, and push again.")
        })?;
        if listing.is_empty() {
            return Ok(RemoteDefault::Absent);
        }
        let known = String::from_utf8_lossy(&listing).lines().find_map(|line| {
            let (id, name) = line.split_once('\t')?;
            let name = name.trim_start_matches("refs/heads/").to_owned();
            let tip = self.known_commit(id)?;
            Some(RemoteDefault::Known(name.clone(), Base { name, tip }))
        });
        Ok(known.unwrap_or(RemoteDefault::NotFetched))
    }
}
