//! The refs of a push: from git's lines, or from the variables of pre-commit and prek.

use crate::error::{Error, Result};
use crate::git::{PushedRef, Repo};
use crate::system::environment::env_text;

pub fn pushed_refs(repo: &Repo, input: &str) -> Result<Vec<PushedRef>> {
    let refs: Vec<_> = input
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(parse_line)
        .collect::<Result<_>>()?;
    if refs.is_empty() {
        return refs_from_pre_commit(repo);
    }
    for pushed in &refs {
        let id = &pushed.local_id;
        let is_deletion = id.bytes().all(|digit| digit == b'0');
        if !is_deletion && !repo.has_object(id) {
            let message = format!("the pushed object {id} is not in this repository");
            return Err(Error::new(message).hint("Check it with `git fsck`."));
        }
    }
    Ok(refs)
}

/// pre-commit and prek read git's lines themselves, and name one ref in variables.
fn refs_from_pre_commit(repo: &Repo) -> Result<Vec<PushedRef>> {
    let to_ref = env_text("PRE_COMMIT_TO_REF");
    let Some(local_ref) = env_text("PRE_COMMIT_LOCAL_BRANCH").or(to_ref.clone()) else {
        return Ok(Vec::new());
    };
    let commit = repo.resolve(to_ref.as_ref().unwrap_or(&local_ref))?;
    Ok(vec![PushedRef {
        local_id: commit.to_string(),
        remote_ref: env_text("PRE_COMMIT_REMOTE_BRANCH").unwrap_or_else(|| local_ref.clone()),
        remote_id: env_text("PRE_COMMIT_FROM_REF").unwrap_or_default(),
        local_ref,
    }])
}

/// From the right, because the local ref may hold spaces.
fn parse_line(line: &str) -> Result<PushedRef> {
    let is_id =
        |word: &str| word.len() >= 40 && word.bytes().all(|digit| digit.is_ascii_hexdigit());
    match line.trim().rsplitn(4, ' ').collect::<Vec<_>>()[..] {
        [remote_id, remote_ref, local_id, local_ref] if is_id(local_id) && is_id(remote_id) => {
            Ok(PushedRef {
                local_ref: local_ref.into(),
                local_id: local_id.into(),
                remote_ref: remote_ref.into(),
                remote_id: remote_id.into(),
            })
        }
        _ => Err(Error::new(format!(
            "`{}` is not a line from git's pre-push hook",
            crate::text::shorten(line, 80)
        ))
        .hint("To review by hand, run `diff-review` with no subcommand.")),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::testing::seeded(128))]

        #[test]
        fn a_local_ref_may_hold_anything(local in "[!-~]([ -~]{0,20}[!-~])?", id in "[0-9a-f]{40}") {
            let parsed = super::parse_line(&format!("{local} {id} refs/heads/x {}\r", "0".repeat(40))).unwrap();
            prop_assert_eq!((parsed.local_ref, parsed.local_id), (local, id));
        }
    }
}
