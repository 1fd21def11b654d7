//! The push that a branch is heading for, and whether git is in the middle of something.

use super::base::BaseSetting;
use super::push::Push;
use super::pushed_ref::PushedRef;
use super::range::Range;
use super::remote::Remote;
use super::repo::Repo;
use crate::error::Result;

const REBASE_FOLDERS: [&str; 2] = ["rebase-merge", "rebase-apply"];

impl Repo {
    /// What the hook would be given by a plain `git push` now. `None` without a remote or a branch.
    pub fn upcoming_push(&self, branch: &str, base_setting: &BaseSetting) -> Result<Option<Range>> {
        let (Some(head), Some(remote)) = (self.branch_tip(branch), self.push_remote(branch)) else {
            return Ok(None);
        };
        let old_tip = self.tip(&format!("refs/remotes/{}/{branch}", remote.name));
        let pushed = PushedRef {
            local_ref: format!("refs/heads/{branch}"),
            local_id: head.to_string(),
            remote_ref: format!("refs/heads/{branch}"),
            remote_id: old_tip.map(|id| id.to_string()).unwrap_or_default(),
        };
        let push = Push::read(self, &remote, &[(&pushed, head)])?;
        Ok(Some(push.range((&pushed, head), base_setting)?))
    }

    fn push_remote(&self, branch: &str) -> Option<Remote> {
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

    /// Whether this worktree is in a rebase, a `git am` or a bisect.
    pub fn is_mid_operation(&self) -> bool {
        let mut signs = REBASE_FOLDERS.iter().chain(&["BISECT_LOG"]);
        signs.any(|name| self.git_dir.join(name).exists())
    }

    /// The branch that is checked out, or that a rebase is about to return to.
    pub fn branch_at_work(&self) -> Option<String> {
        let being_rebased = |folder: &str| {
            let path = self.git_dir.join(folder).join("head-name");
            let name = std::fs::read_to_string(path).ok()?;
            Some(name.trim_end().strip_prefix("refs/heads/")?.to_owned())
        };
        self.current_branch()
            .or_else(|| REBASE_FOLDERS.into_iter().find_map(being_rebased))
    }
}
