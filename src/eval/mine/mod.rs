//! Builds cases from history: a commit that a later one fixed is buggy, and the lines that
//! the fix changed are its label.

mod edit;
mod messages;

use std::collections::{BTreeSet, HashSet};

use super::cases::{Case, Label};
use crate::config::Settings;
use crate::domain::extend_distinct;
use crate::error::Result;
use crate::git::{Blamed, Repo, Sign};
use crate::progress::{Event, Progress};
use crate::system::parallel;
use edit::{CodeLine, Edit, FileEdit, Reader};
use messages::{Fix, Messages};

const LARGEST_FIX: usize = 50;
/// How far back to blame from a fix that names no commit, in seconds. Blame is slow on a large history.
const BLAME_WINDOW: i64 = 730 * 24 * 3600;
/// Fixes traced side by side. The same on every machine, so that the cases are too.
const BATCH: usize = 16;
/// Bounds the work on a history whose fixes seldom give a case.
const FIXES_PER_CASE: usize = 50;
const CANDIDATES_PER_CLEAN_CASE: usize = 20;

struct Bug {
    case: Case,
    patch_id: String,
}

/// At most `most` buggy cases, and as many clean ones, taking turns.
pub fn mine(
    repo: &Repo,
    settings: &Settings,
    most: usize,
    progress: &dyn Progress,
) -> Result<Vec<Case>> {
    repo.resolve("HEAD")?;
    let reader = Reader { repo, settings };
    let log = repo.log()?;
    let messages = Messages::new(&log)?;
    let bugs = bugs(&reader, &messages, most, progress);
    let clean = clean_cases(&reader, &messages, &bugs, bugs.len().max(10).min(most));

    let mut ranked: Vec<_> = bugs.into_iter().map(|bug| bug.case).enumerate().collect();
    ranked.extend(clean.into_iter().enumerate());
    ranked.sort_by_key(|(position, _)| *position);
    Ok(ranked.into_iter().map(|(_, case)| case).collect())
}

fn case(commit: &str, labels: Vec<Label>, fixed_by: Vec<String>) -> Case {
    Case {
        id: commit[..10].to_owned(),
        commit: commit.to_owned(),
        labels,
        fixed_by,
    }
}

/// One case for each patch, however often it was committed or fixed.
fn bugs(reader: &Reader, messages: &Messages, most: usize, progress: &dyn Progress) -> Vec<Bug> {
    let fixes = messages.fixes();
    let allowed = fixes.len().min(most.saturating_mul(FIXES_PER_CASE));
    let mut cases = Vec::<Bug>::new();
    progress.report(Event::Planned(most.min(allowed)));
    progress.report(Event::Activity("tracing fixes"));
    for batch in fixes[..allowed].chunks(BATCH) {
        let traced = parallel::map(batch, parallel::cores_for(BATCH), |fix| {
            trace(reader, messages, fix)
        });
        for bug in traced.into_iter().flatten() {
            let has_room = cases.len() < most;
            let known = cases.iter_mut().find(|it| it.patch_id == bug.patch_id);
            match known.map(|known| &mut known.case) {
                Some(known) if known.commit == bug.case.commit => {
                    extend_distinct(&mut known.labels, bug.case.labels);
                    extend_distinct(&mut known.fixed_by, bug.case.fixed_by);
                }
                Some(_same_patch) => {}
                None if has_room => {
                    cases.push(bug);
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
fn trace(reader: &Reader, messages: &Messages, fix: &Fix) -> Option<Bug> {
    let edit = reader.small_edit(&fix.commit.id)?;
    if edit.size > LARGEST_FIX {
        return None;
    }
    let blamed = blame(reader, fix, &edit)?;
    let commit = &blamed.first()?.commit;
    if blamed.iter().any(|line| line.commit != *commit) || messages.is_chore(commit) {
        return None;
    }

    let origin = reader.small_edit(commit)?;
    let written = origin.written_lines();
    let labels = blamed.iter().map(|it| Label::new(&it.path, it.line));
    let labels: Vec<_> = labels.filter(|label| written.contains(label)).collect();

    // With no `Fixes:` line to vouch for the commit, the fault may be in a line that it only moved.
    let is_in_doubt = fix.named.is_none() && labels.len() < blamed.len();
    if labels.is_empty() || is_in_doubt {
        return None;
    }
    Some(Bug {
        patch_id: origin.patch_id(),
        case: case(commit, labels, vec![fix.commit.id.clone()]),
    })
}

/// The touched lines that came from the named commit. If none is named: all of them, or `None`.
fn blame(reader: &Reader, fix: &Fix, edit: &Edit) -> Option<Vec<Blamed>> {
    let parent = format!("{}^", fix.commit.id);
    let limit = match fix.named {
        Some(named) => format!("^{named}^"),
        None => format!("--since=@{} +0000", (fix.commit.time - BLAME_WINDOW).max(0)),
    };
    let mut removed = edit.files.iter().flat_map(|it| it.lines(Sign::Removed));
    let only_adds = removed.next().is_none();

    let mut blamed = Vec::new();
    for file in &edit.files {
        let hunks = file.hunks.iter();
        let lines: Vec<_> = hunks.flat_map(|it| touched_lines(it, only_adds)).collect();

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
    let is_added = |at: usize| lines.get(at).is_some_and(|line| line.sign == Sign::Added);

    let is_touched = |at: usize| match lines[at].sign {
        Sign::Context => only_adds && (at > 0 && is_added(at - 1) || is_added(at + 1)),
        sign => sign == Sign::Removed,
    };
    let has_word = |at: usize| lines[at].tokens.concat().contains(char::is_alphanumeric);
    (0..lines.len())
        .filter(|at| is_touched(*at) && has_word(*at))
        .map(|at| lines[at].old)
        .collect()
}

/// Recent commits whose code still stands as they left it. No fix can have changed that code, so
/// they are clean however few of the fixes were traced.
fn clean_cases(reader: &Reader, messages: &Messages, bugs: &[Bug], wanted: usize) -> Vec<Case> {
    let candidates = wanted.saturating_mul(CANDIDATES_PER_CLEAN_CASE);
    // The order of the hashes is a shuffle that is the same on every run.
    let shuffled: BTreeSet<_> = messages.unsuspected().take(candidates).collect();
    let mut patches: HashSet<_> = bugs.iter().map(|bug| bug.patch_id.clone()).collect();
    let mut is_clean = |edit: Edit| {
        !edit.written_lines().is_empty()
            && edit.files.iter().all(|file| still_stands(reader, file))
            && patches.insert(edit.patch_id())
    };
    shuffled
        .into_iter()
        .filter(|commit| reader.small_edit(commit).is_some_and(&mut is_clean))
        .take(wanted)
        .map(|commit| case(commit, Vec::new(), Vec::new()))
        .collect()
}

/// Whether `HEAD` has each hunk whole, with the line before and the line after its changes.
fn still_stands(reader: &Reader, file: &FileEdit) -> bool {
    let text_now = reader.repo.text_at("HEAD", &file.path);
    let now = lines_between_ends(&text_now);
    let then = lines_between_ends(&file.text);
    file.hunks.iter().all(|hunk| {
        let changed = || hunk.iter().filter(|line| line.sign != Sign::Context);
        let before = changed().map(|line| line.new.saturating_sub(1)).min();
        // A removed line already has the number of the line after it.
        let after = changed()
            .map(|line| line.new + u32::from(line.sign == Sign::Added))
            .max();
        let span = before.unwrap_or(0) as usize..=after.unwrap_or(0) as usize;
        then.get(span)
            .filter(|block| !block.is_empty())
            .is_some_and(|block| now.windows(block.len()).any(|lines| lines == block))
    })
}

/// The two ends count as lines, so that an addition there shows, and so that line 1 is at index 1.
fn lines_between_ends(text: &str) -> Vec<Option<&str>> {
    let mut lines = vec![None];
    lines.extend(text.lines().map(Some));
    lines.push(None);
    lines
}
