//! Our own findings: credentials that the change adds.

use super::grounder::Grounder;
use crate::domain::{Evidence, Finding, HISTORY_SCAN, Severity, Side};
use crate::git::PassingLeak;
use crate::secrets::Leak;
use crate::text::digest;

const MOST_QUOTED: usize = 50;
const SECRET_BREAKS: &str = "Anyone who can read the repository can use it. Take it out of the \
    commits that hold it, since a later commit that deletes it leaves it in the history; if it \
    was ever shared, revoke it.";

fn secret(path: &str, leak: &Leak, severity: Severity) -> Finding {
    let withheld = Evidence {
        file: path.to_owned(),
        line: leak.line,
        end_line: leak.line,
        quote: format!("[masked {}]", leak.kind),
        side: Side::New,
        copies: 1,
        neighbours: Vec::new(),
    };
    Finding {
        // Masked lines look alike, so the id also tells one secret from the next.
        id: digest::short([path, &leak.fingerprint]),
        severity,
        file: path.to_owned(),
        line: leak.line,
        title: format!("The change adds a secret ({})", leak.kind),
        breaks: SECRET_BREAKS.into(),
        trigger: "Pushing this branch.".into(),
        evidence: vec![withheld],
        line_in_quote: 0,
        reviewers: vec!["secret-scan".into()],
        also: Vec::new(),
        unconfirmed: None,
        is_secret: true,
        ..Finding::default()
    }
}

pub fn added_secrets(grounder: &Grounder, severity: Severity) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut ids = std::collections::HashSet::new();
    for file in &grounder.workspace.change.files {
        for leak in &file.leaks {
            let mut found = secret(&file.path, leak, severity);
            // Quoting takes a pass over the file, and a flood of secrets needs no quotes.
            if findings.len() < MOST_QUOTED
                && let Ok(source) = grounder.open(&file.path, Side::New)
            {
                found.evidence = vec![source.evidence_at_line(leak.line)];
            }
            if ids.insert(found.id.clone()) {
                findings.push(found);
            }
        }
    }
    findings
}

pub fn passing_secret(
    PassingLeak { commit, path, leak }: &PassingLeak,
    severity: Severity,
) -> Finding {
    Finding {
        title: format!(
            "Commit {:.10} adds a secret ({}) that a later one only hides",
            commit.to_string(),
            leak.kind
        ),
        reviewers: vec![HISTORY_SCAN.into()],
        ..secret(path, leak, severity)
    }
}
