//! The line that tells of a blocker before the push does. It runs in every commit, so it is quick.

use crate::domain::{Finding, Mark, Side};
use crate::error::Result;
use crate::git::{Oid, Repo, Snapshot};
use crate::secrets;
use crate::state::Store;
use crate::text;

const LARGEST_FILE: usize = 4 << 20;

/// `None` when the branch has no open blocker whose code is still there.
pub fn waiting_blockers(repo: &Repo, store: &Store, branch: &str) -> Result<Option<String>> {
    let state = store.readable_state()?;
    let Some(head) = repo.branch_tip(branch) else {
        return Ok(None);
    };
    let last = state.last_reviews.iter().find(|it| it.branch == branch);
    let last_findings = last.map_or(&[][..], |it| &it.review.findings);
    let mut waiting = Vec::new();
    for finding in state.blockers.iter().map(|it| &it.finding) {
        // The last review knows the work through an amend or a rebase.
        let is_here = last_findings.iter().any(|it| it.id == finding.id)
            || is_in_history(finding, repo, head);
        if is_here && still_stands(finding, &Snapshot::of_commit(repo, Some(head))?) {
            waiting.push(finding);
        }
    }
    let Some(first) = waiting.first() else {
        return Ok(None);
    };
    let lead = match waiting.len() {
        1 => "a blocker is waiting".to_owned(),
        count => format!("{count} blockers are waiting"),
    };
    let place = format!("{}:{}", text::quote_path(&first.file), first.line);
    let id = &first.id;
    Ok(Some(format!(
        "{lead} at {place}; see `diff-review show {id}`"
    )))
}

fn is_in_history(finding: &Finding, repo: &Repo, head: Oid) -> bool {
    let ids = finding.origin.marks.iter().filter_map(Mark::commit);
    let mut commits = ids.filter_map(|(id, _)| repo.known_commit(id));
    commits.any(|commit| repo.is_ancestor(commit, head))
}

/// A commit that edits the quoted lines may be the fix, which only a review can tell.
fn still_stands(finding: &Finding, files: &Snapshot) -> bool {
    let mut quotes = finding.evidence.iter().filter(|it| it.side == Side::New);
    quotes.all(|quote| {
        let Ok(Some(content)) = files.settings_text(&quote.file, LARGEST_FILE) else {
            return false;
        };
        let content = secrets::mask(&content);
        let mut lines = quote.quote.lines();
        lines.all(|line| content.contains(line.trim()))
    })
}
