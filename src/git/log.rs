//! What `eval` builds its cases from: messages, old files and blame, or a made-up repository.
//! None of the history reaches a model.

use std::path::Path;

use git2::{Oid, Repository, Signature, Time};

use super::database::output;
use super::refs::lossy;
use super::repo::Repo;
use crate::error::Result;

pub struct LoggedCommit {
    pub id: String,
    pub time: i64,
    pub message: String,
}

/// Where a line came from.
pub struct Blamed {
    pub commit: String,
    pub path: String,
    pub line: u32,
}

impl Repo {
    /// The commits behind `HEAD` that have one parent, newest first.
    pub fn log(&self) -> Result<Vec<LoggedCommit>> {
        let mut git = self.database.git(&["log", "--no-show-signature", "-z"]);
        git.args(["--no-merges", "--min-parents=1", "--format=%H %ct %B"]);
        let log = lossy(&output(git.args(["HEAD", "--"]))?);

        let parse = |record: &str| {
            let mut fields = record.splitn(3, ' ');
            Some(LoggedCommit {
                id: fields.next()?.to_owned(),
                time: fields.next()?.parse().ok()?,
                message: fields.next()?.to_owned(),
            })
        };
        Ok(log.split('\0').filter_map(parse).collect())
    }

    pub fn message(&self, commit: Oid) -> Result<String> {
        self.read_commit(commit, |it| lossy(it.message_bytes()))
    }

    /// Empty where `commit` has no such file. Secrets are not masked.
    pub fn text_at(&self, commit: &str, path: &str) -> String {
        let object = format!("{commit}:{path}");
        let mut git = self.database.git(&["cat-file", "blob", &object]);
        lossy(&output(&mut git).unwrap_or_default())
    }

    /// Blames `lines` of `path` in `commit`. A line older than `limit`, a revision such as `^ID` or an
    /// option such as `--since=DATE`, is left out.
    pub fn blame(&self, commit: &str, path: &str, lines: &[u32], limit: &str) -> Vec<Blamed> {
        let mut git = self.database.git(&["-c", "core.quotePath=false", "blame"]);
        git.args(["-w", "--no-ignore-revs-file", "--root", "--line-porcelain"]);
        git.args(lines.iter().map(|line| format!("-L{line},{line}")));
        let report = lossy(&output(git.args([limit, commit, "--", path])).unwrap_or_default());

        // Each record is some headers, and then the line itself after a tab.
        let report = Vec::from_iter(report.lines());
        let records = report.split(|line| line.starts_with('\t'));
        records.filter_map(parse_blame).collect()
    }

    pub fn create_bare(folder: &Path) -> Result<Self> {
        Repository::init_bare(folder)?;
        Self::open_at(folder)
    }

    /// Makes a commit on no branch. The files are all in the root.
    pub fn commit_files(
        &self,
        parent: Option<Oid>,
        files: &[(&str, String)],
        message: &str,
    ) -> Result<Oid> {
        self.database.read(|repo| {
            let mut tree = repo.treebuilder(None)?;
            for (name, text) in files {
                tree.insert(name, repo.blob(text.as_bytes())?, 0o100_644)?;
            }
            let tree = repo.find_tree(tree.write()?)?;
            let author = Signature::new("diff-review", "diff-review", &Time::new(0, 0))?;
            let parent = parent.map(|id| repo.find_commit(id)).transpose()?;
            let parents = Vec::from_iter(&parent);
            Ok(repo.commit(None, &author, &author, message, &tree, &parents)?)
        })
    }
}

fn parse_blame(headers: &[&str]) -> Option<Blamed> {
    if headers.contains(&"boundary") {
        return None;
    }
    let mut first = headers.first()?.split(' ');
    let path = headers.iter().find_map(|it| it.strip_prefix("filename "))?;
    Some(Blamed {
        commit: first.next()?.to_owned(),
        line: first.next()?.parse().ok()?,
        path: path.to_owned(),
    })
}
