//! Inline threads: one for each finding on a line of the diff, closed when that finding is fixed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::forge::{Forge, NewThread, Thread};
use crate::domain::{Evidence, Finding};
use crate::error::Result;
use crate::git::{ChangeSet, Sign};
use crate::output;
use crate::review::Report;
use crate::review::grounding::Grounder;

/// GitHub treats larger reviews as abuse.
const MOST_NEW_THREADS: usize = 30;
const OPEN_MARKER: &str = "<!-- diff-review finding ";
const FIXED_MARKER: &str = "<!-- diff-review fixed at ";

pub struct Threads<'a> {
    pub forge: &'a dyn Forge,
    pub own_name: &'a str,
    pub head: &'a str,
    pub change: &'a ChangeSet,
}

impl Threads<'_> {
    /// Returns warnings. No failure here changes the verdict.
    pub fn update(&self, findings: &[Finding], fixed: &BTreeSet<String>) -> Vec<String> {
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
        if let Err(error) = self.start(findings, &ours) {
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
    fn start(&self, findings: &[Finding], ours: &[Thread]) -> Result<()> {
        let open = BTreeSet::from_iter(ours.iter().filter_map(|it| marked(it, OPEN_MARKER)));
        let new: Vec<_> = findings
            .iter()
            .filter(|finding| !ids_of(finding).iter().any(|id| open.contains(id)))
            .filter_map(|finding| thread_for(finding, self.change))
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

/// The word after `marker`, if the thread starts with that.
fn marked<'t>(thread: &'t Thread, marker: &str) -> Option<&'t str> {
    let (word, _) = thread.first.body.strip_prefix(marker)?.split_once(" -->")?;
    Some(word)
}

/// `None` for a line outside the diff, which a forge would refuse.
fn thread_for(finding: &Finding, change: &ChangeSet) -> Option<NewThread> {
    let file = change.file(&finding.file);
    let file = file.filter(|file| file.path == finding.file)?;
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

/// Which findings are known to be fixed. One that a review merely does not repeat is not.
#[derive(Default, Serialize, Deserialize)]
pub struct Fixes {
    /// The ids of the findings that were fixed and have not come back.
    pub fixed: BTreeSet<String>,
    /// By id, the line of each other finding. The gate itself follows only open blockers.
    watched: BTreeMap<String, Evidence>,
}

/// The ids that a finding's thread may be under.
fn ids_of(finding: &Finding) -> [&str; 2] {
    [finding.first_id(), &finding.id]
}

impl Fixes {
    /// Only for a complete review of the whole of `code`.
    pub fn note_fixed(&mut self, report: &Report, code: &Grounder) {
        for finding in &report.fixed {
            self.fixed.extend(ids_of(finding).map(String::from));
        }
        for (id, line) in &self.watched {
            let mut unread = report.files.iter().filter(|file| !file.is_reviewed);
            let was_read = unread.all(|file| file.path != line.file);
            if was_read && code.find_again(line).is_none() {
                self.fixed.insert(id.clone());
            }
        }
        self.watched.retain(|id, _| !self.fixed.contains(id));
    }

    /// These findings are there, whatever was thought of them before.
    pub fn note_open(&mut self, findings: &[Finding], code: &Grounder) {
        for finding in findings {
            for id in ids_of(finding) {
                self.fixed.remove(id);
                self.watched.remove(id);
            }
            // A line that cannot be found even now would seem to be gone at the next look.
            let line = own_line(finding).filter(|line| code.find_again(line).is_some());
            if let Some(line) = line {
                self.watched.insert(finding.first_id().to_owned(), line);
            }
        }
    }
}

/// An edit elsewhere in a long quote does not show that the finding is fixed.
fn own_line(finding: &Finding) -> Option<Evidence> {
    let quoted = finding.evidence.first()?;
    let text = quoted.quote.lines().nth(finding.line_in_quote as usize)?;
    let line = quoted.line.saturating_add(finding.line_in_quote);
    Some(Evidence {
        quote: text.to_owned(),
        line,
        end_line: line,
        // While any copy stands, it may be the one that was meant.
        copies: 1,
        ..quoted.clone()
    })
}
