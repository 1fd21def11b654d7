//! Commit messages, old files and blame. None of it reaches a model.

use git2::Oid;

use super::command;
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
        let arguments = [
            "log",
            "--no-merges",
            "--min-parents=1",
            "--no-show-signature",
            "-z",
            "--format=%H %ct %B",
            "HEAD",
            "--",
        ];
        let log = command::output(&mut self.git().command(&arguments))?;
        let parse = |record: &str| {
            let mut fields = record.splitn(3, ' ');
            Some(LoggedCommit {
                id: fields.next()?.to_owned(),
                time: fields.next()?.parse().ok()?,
                message: fields.next()?.to_owned(),
            })
        };
        Ok(String::from_utf8_lossy(&log)
            .split('\0')
            .filter_map(parse)
            .collect())
    }

    pub fn message(&self, commit: Oid) -> Result<String> {
        Ok(self.read(|repo| {
            Ok(String::from_utf8_lossy(repo.find_commit(commit)?.message_bytes()).into_owned())
        })?)
    }

    /// Empty where `commit` has no such file. Secrets are not masked.
    pub fn text_at(&self, commit: &str, path: &str) -> String {
        let object = format!("{commit}:{path}");
        let mut cat_file = self.git().command(&["cat-file", "blob", &object]);
        let bytes = command::output(&mut cat_file).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Blames `lines` of `path` in `commit`. A line older than `limit`, a revision such as `^ID` or an
    /// option such as `--since=DATE`, is left out.
    pub fn blame(&self, commit: &str, path: &str, lines: &[u32], limit: &str) -> Vec<Blamed> {
        let ranges: Vec<_> = lines
            .iter()
            .map(|line| format!("-L{line},{line}"))
            .collect();
        let mut arguments = vec![
            "-c",
            "core.quotePath=false",
            "blame",
            "-w",
            "--no-ignore-revs-file",
            "--root",
            "--line-porcelain",
            limit,
            commit,
        ];
        arguments.extend(ranges.iter().map(String::as_str).chain(["--", path]));
        let report = command::output(&mut self.git().command(&arguments)).unwrap_or_default();
        let report = String::from_utf8_lossy(&report);
        let mut blamed = Vec::new();
        let mut header = Vec::new();
        for line in report.lines() {
            if line.starts_with('\t') {
                blamed.extend(origin(&header));
                header.clear();
            } else {
                header.push(line);
            }
        }
        blamed
    }
}

fn origin(header: &[&str]) -> Option<Blamed> {
    if header.contains(&"boundary") {
        return None;
    }
    let mut first = header.first()?.split(' ');
    let path = header
        .iter()
        .find_map(|line| line.strip_prefix("filename "))?;
    Some(Blamed {
        commit: first.next()?.to_owned(),
        line: first.next()?.parse().ok()?,
        path: path.to_owned(),
    })
}
