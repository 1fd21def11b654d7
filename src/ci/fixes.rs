//! Which findings are known to be fixed. One that a review merely does not repeat is not.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::domain::{Evidence, Finding};
use crate::review::Report;
use crate::review::grounding::Grounder;

#[derive(Default, Serialize, Deserialize)]
pub struct Fixes {
    /// The ids of the findings that were fixed and have not come back.
    pub fixed: BTreeSet<String>,
    /// By id, the line of each other finding. The gate itself follows only open blockers.
    watched: BTreeMap<String, Evidence>,
}

/// The ids that a finding's thread may be under.
pub fn ids_of(finding: &Finding) -> [&str; 2] {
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
