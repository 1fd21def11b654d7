//! Inline threads: one for each finding on a line of the diff, closed when that finding is fixed.

use std::collections::BTreeSet;

use super::fixes::ids_of;
use super::interface::{Forge, NewThread, Thread};
use crate::domain::Finding;
use crate::error::Result;
use crate::git::{ChangeSet, Sign};
use crate::output;

/// GitHub treats larger reviews as abuse.
const MOST_NEW_THREADS: usize = 30;
const OPEN_MARKER: &str = "<!-- diff-review finding ";
const FIXED_MARKER: &str = "<!-- diff-review fixed at ";

pub struct Threads<'a> {
    pub forge: &'a dyn Forge,
    pub own_name: &'a str,
    pub head: &'a str,
}

/// The word after `marker`, if the thread starts with that.
fn marked<'t>(thread: &'t Thread, marker: &str) -> Option<&'t str> {
    let (word, _) = thread.first.body.strip_prefix(marker)?.split_once(" -->")?;
    Some(word)
}

/// `None` for a line outside the diff, which a forge would refuse.
fn thread_for(finding: &Finding, change: &ChangeSet) -> Option<NewThread> {
    let file = change.file(&finding.file)?;
    if file.path != finding.file {
        return None;
    }
    let mut lines = file.lines();
    let line = lines.find(|line| line.sign != Sign::Removed && line.new == finding.line)?;
    let text = output::finding_markdown(finding);
    Some(NewThread {
        path: file.path.clone(),
        old_path: file.old_path.clone().unwrap_or_else(|| file.path.clone()),
        line: line.new,
        old_line: (line.sign != Sign::Added).then_some(line.old),
        body: format!("{OPEN_MARKER}{} -->\n{text}", finding.first_id()),
    })
}

impl Threads<'_> {
    /// Returns warnings. No failure here changes the verdict.
    pub fn update(
        &self,
        findings: &[Finding],
        fixed: &BTreeSet<String>,
        change: &ChangeSet,
    ) -> Vec<String> {
        if findings.is_empty() && fixed.is_empty() {
            return Vec::new();
        }
        let mut ours = match self.forge.threads() {
            Ok(threads) => threads,
            Err(error) => return vec![format!("the inline comments were not updated: {error}")],
        };
        // Anyone can write a marker.
        ours.retain(|thread| thread.first.author.name == self.own_name);
        let mut warnings = Vec::new();
        if let Err(error) = self.start(findings, change, &ours) {
            warnings.push(format!(
                "some findings are only in the summary comment: {error}"
            ));
        }
        if let Err(error) = self.close(fixed, &ours) {
            warnings.push(format!(
                "the thread of a fixed finding was not resolved: {error}"
            ));
        }
        warnings
    }

    /// A closed thread does not count, so a finding that comes back gets a new one at its new place.
    fn start(&self, findings: &[Finding], change: &ChangeSet, ours: &[Thread]) -> Result<()> {
        let open: BTreeSet<_> = ours
            .iter()
            .filter_map(|thread| marked(thread, OPEN_MARKER))
            .collect();
        let new: Vec<_> = findings
            .iter()
            .filter(|finding| !ids_of(finding).iter().any(|id| open.contains(id)))
            .filter_map(|finding| thread_for(finding, change))
            .take(MOST_NEW_THREADS)
            .collect();
        if new.is_empty() {
            return Ok(());
        }
        self.forge.start_threads(self.head, &new)
    }

    /// Rewords first, since a resolved thread that still passed for open would hide a finding
    /// that comes back.
    fn close(&self, fixed: &BTreeSet<String>, ours: &[Thread]) -> Result<()> {
        let mut to_resolve = Vec::new();
        let mut reworded = Ok(());
        for thread in ours {
            if marked(thread, OPEN_MARKER).is_some_and(|id| fixed.contains(id)) {
                match self.forge.reword(thread, &self.as_fixed(thread)) {
                    Ok(()) => to_resolve.push(thread),
                    Err(error) => reworded = Err(error),
                }
            } else if marked(thread, FIXED_MARKER) == Some(self.head) {
                // A repeated job tries again. Later ones leave it, as a person may have reopened it.
                to_resolve.push(thread);
            }
        }
        to_resolve.retain(|thread| !thread.is_known_resolved);
        if !to_resolve.is_empty() {
            self.forge.resolve(&to_resolve)?;
        }
        reworded
    }

    fn as_fixed(&self, thread: &Thread) -> String {
        let head = self.head;
        let (_, finding) = thread.first.body.split_once('\n').unwrap_or_default();
        format!(
            "{FIXED_MARKER}{head} -->\n**Fixed** as of {head}.\n\n\
             <details><summary>The finding</summary>\n\n{finding}\n\n</details>"
        )
    }
}
