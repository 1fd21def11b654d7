//! The remote that a push goes to, and what its default branch holds.

use super::base::{Base, PRIMARY_REMOTES, USUAL_DEFAULTS};
use super::command::output;
use super::repo::Repo;
use crate::error::{Error, Result};
use crate::secrets;

pub struct Remote {
    /// A name, or the address again when the push names no remote.
    pub name: String,
    pub url: String,
}

impl Remote {
    pub fn is_over_ssh(&self) -> bool {
        match self.url.split_once("://") {
            Some((scheme, _)) => scheme.contains("ssh"),
            // `host:path`, but neither a folder nor `C:\repo`.
            None => self
                .url
                .split_once(':')
                .is_some_and(|(host, _)| host.len() > 1 && !host.contains('/')),
        }
    }
}

/// The default branch of the remote that is pushed to.
pub(super) enum RemoteDefault {
    Known {
        branch: String,
        copy: Base,
    },
    /// The remote has one, at a commit that this clone lacks.
    NotFetched,
    /// The remote has none yet.
    Absent,
}

impl Repo {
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
            Some(RemoteDefault::Known { branch, copy })
        })
    }

    /// With nothing fetched, only the remote can tell whether it is empty.
    fn ask_for_default(&self, remote: &Remote) -> Result<RemoteDefault> {
        let mut command = self
            .git()
            .command(&["ls-remote", "--", &remote.url, "HEAD"]);
        command.args(USUAL_DEFAULTS.map(|name| format!("refs/heads/{name}")));
        let listing = output(&mut command).map_err(|error| {
            let cause = secrets::mask(&error.message);
            Error::new(format!("cannot ask the remote what it has: {cause}"))
                .hint("Check that `git ls-remote` reaches it, or run `git fetch`, and push again.")
        })?;
        if listing.is_empty() {
            return Ok(RemoteDefault::Absent);
        }
        let listing = String::from_utf8_lossy(&listing);
        let known = listing.lines().find_map(|line| {
            let (id, name) = line.split_once('\t')?;
            let branch = name.trim_start_matches("refs/heads/").to_owned();
            let copy = Base {
                name: branch.clone(),
                tip: self.known_commit(id)?,
            };
            Some(RemoteDefault::Known { branch, copy })
        });
        Ok(known.unwrap_or(RemoteDefault::NotFetched))
    }
}
