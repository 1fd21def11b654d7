//! Follows fixes back to the commits that wrote the faulty lines.

use super::edit::{CodeLine, Edit, Reader};
use super::messages::{Fix, Messages};
use crate::domain::extend_distinct;
use crate::eval::case::{Case, Label};
use crate::git::{Blamed, Sign};
use crate::progress::{Event, Progress};
use crate::system::parallel;

const LARGEST_FIX: usize = 50;
/// How far back to blame from a fix that names no commit, in seconds. Blame is slow on a large history.
const BLAME_WINDOW: i64 = 730 * 24 * 3600;
/// Fixes traced side by side. The same on every machine, so that the cases are too.
const BATCH: usize = 16;
/// Bounds the work on a history whose fixes seldom give a case.
const FIXES_PER_CASE: usize = 50;

pub struct Found {
    pub case: Case,
    pub patch_id: String,
}

/// One case for each patch, however often it was committed or fixed.
pub fn cases(
    reader: &Reader,
    messages: &Messages,
    most: usize,
    progress: &dyn Progress,
) -> Vec<Found> {
    let fixes = messages.fixes();
    let allowed = fixes.len().min(most.saturating_mul(FIXES_PER_CASE));
    let mut cases = Vec::<Found>::new();
    progress.report(Event::Planned(most.min(allowed)));
    progress.report(Event::Activity("tracing fixes"));
    for batch in fixes[..allowed].chunks(BATCH) {
        let traced = parallel::map(batch, parallel::cores_for(BATCH), |fix| {
            trace(reader, messages, fix)
        });
        for found in traced.into_iter().flatten() {
            let known = cases
                .iter()
                .position(|known| known.patch_id == found.patch_id);
            let has_room = cases.len() < most;
            match known.map(|position| &mut cases[position].case) {
                Some(known) if known.commit == found.case.commit => {
                    extend_distinct(&mut known.labels, found.case.labels);
                    extend_distinct(&mut known.fixed_by, found.case.fixed_by);
                }
                Some(_same_patch) => {}
                None if has_room => {
                    cases.push(found);
                    progress.report(Event::StepDone);
                }
                None => {}
            }
        }
        if cases.len() == most {
            return cases;
        }
    }
    if allowed < fixes.len() {
        let all = fixes.len();
        let note = format!("stopped after {allowed} of {all} fixes; a higher --limit traces more");
        progress.report(Event::Note(&note));
    }
    cases
}

/// `None` unless the fix is small, and its lines were written by one small commit that is no chore.
fn trace(reader: &Reader, messages: &Messages, fix: &Fix) -> Option<Found> {
    let mend = reader.small_edit(&fix.commit.id)?;
    if mend.size > LARGEST_FIX {
        return None;
    }
    let blamed = blame(reader, fix, &mend)?;
    let commit = &blamed.first()?.commit;
    if blamed.iter().any(|line| line.commit != *commit) || messages.is_chore(commit) {
        return None;
    }
    let origin = reader.small_edit(commit)?;
    let written = origin.written_lines();
    let labels: Vec<_> = blamed
        .iter()
        .map(|line| Label {
            file: line.path.clone(),
            line: line.line,
        })
        .filter(|label| written.contains(label))
        .collect();
    // With no `Fixes:` line to vouch for the commit, the fault may be in a line that it only moved.
    let is_in_doubt = fix.named.is_none() && labels.len() < blamed.len();
    if labels.is_empty() || is_in_doubt {
        return None;
    }
    Some(Found {
        patch_id: origin.patch_id(),
        case: Case {
            id: commit[..10].to_owned(),
            commit: commit.clone(),
            labels,
            fixed_by: vec![fix.commit.id.clone()],
        },
    })
}

/// The touched lines that came from the named commit. If none is named: all of them, or `None`.
fn blame(reader: &Reader, fix: &Fix, mend: &Edit) -> Option<Vec<Blamed>> {
    let parent = format!("{}^", fix.commit.id);
    let limit = match fix.named {
        Some(named) => format!("^{named}^"),
        None => format!("--since=@{} +0000", (fix.commit.time - BLAME_WINDOW).max(0)),
    };
    let only_adds = mend
        .files
        .iter()
        .all(|file| file.lines(Sign::Removed).next().is_none());
    let mut blamed = Vec::new();
    for file in &mend.files {
        let lines: Vec<_> = file
            .hunks
            .iter()
            .flat_map(|hunk| touched_lines(hunk, only_adds))
            .collect();
        if lines.is_empty() {
            continue;
        }
        let origins = reader.repo.blame(&parent, &file.old_path, &lines, &limit);
        if fix.named.is_none() && origins.len() < lines.len() {
            return None;
        }
        blamed.extend(origins);
    }
    if let Some(named) = fix.named {
        blamed.retain(|line| line.commit == named);
    }
    Some(blamed)
}

/// The old lines that a fix changes or, where it only adds, those on either side.
fn touched_lines(lines: &[CodeLine], only_adds: bool) -> Vec<u32> {
    let is_added = |at: Option<usize>| {
        at.and_then(|at| lines.get(at))
            .is_some_and(|line| line.sign == Sign::Added)
    };
    let is_touched = |at: usize| match lines[at].sign {
        Sign::Context => only_adds && (is_added(at.checked_sub(1)) || is_added(Some(at + 1))),
        sign => sign == Sign::Removed,
    };
    let has_word = |at: usize| lines[at].tokens.concat().contains(char::is_alphanumeric);
    (0..lines.len())
        .filter(|at| is_touched(*at) && has_word(*at))
        .map(|at| lines[at].old)
        .collect()
}
