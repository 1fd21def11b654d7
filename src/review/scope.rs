//! What a review answers for: its change, your commits in it, and the cases that they belong to.

use std::collections::HashSet;
use std::sync::OnceLock;

use super::request::Request;
use super::view::View;
use crate::domain::{Finding, Mark, Severity, Side};
use crate::error::Result;
use crate::gate::{State, Work};
use crate::git::{Commits, Repo};
use crate::review::grounding;

pub struct Scope<'a> {
    pub view: View<'a>,
    pub commits: Commits<'a>,
    pub work: Work,
    /// Known blockers in code from before the range's start, which the pushed ref lacks.
    pub arriving: Vec<Finding>,
    /// By their ids.
    added_secrets: OnceLock<HashSet<String>>,
    repo: &'a Repo,
    /// In CI a case goes by the pull request, whatever becomes of its commits.
    goes_by_name: bool,
}

impl<'a> Scope<'a> {
    pub fn of(request: &Request<'a>, state: &State) -> Result<Self> {
        let repo = request.repo;
        let open = state.blockers.iter().map(|it| &it.finding);
        let blockers: Vec<_> = open.chain(&state.cleared).collect();
        let is_quoted = |path: &str| {
            let mut quotes = blockers.iter().flat_map(|it| &it.evidence);
            quotes.any(|quote| quote.file == path)
        };
        // Blocked code whose file is gone may be in any other.
        let head = request.range.new_side(repo);
        let mut open = state.blockers.iter();
        let has_moved = open.any(|it| matches!(head.entry(&it.finding.file), Ok(None)));
        let mut scope = Self {
            view: View::of(request, &|path| has_moved || is_quoted(path))?,
            commits: Commits::new(repo, request.range.own_commits(repo)?),
            work: Work::named(request.branch_name()),
            arriving: Vec::new(),
            added_secrets: OnceLock::new(),
            repo,
            goes_by_name: !request.trigger.has_journal(),
        };
        scope.arriving = arriving(request, &scope.view, &blockers)?;
        scope.work = scope.work_in(state);
        Ok(scope)
    }

    /// A case counts while the range holds one of its commits, or the code of one of its blockers.
    pub fn work_in(&self, state: &State) -> Work {
        let mut work = Work::named(&self.work.branch);
        let held = state.marks().filter(|mark| self.holds_commit(mark));
        work.marks.extend(held.cloned());
        for blocker in &self.arriving {
            work.marks.extend(blocker.origin.marks.iter().cloned());
        }
        for blocker in &state.blockers {
            let marks = &blocker.finding.origin.marks;
            if work.shares(marks) || self.writes_code_of(&blocker.finding) {
                work.marks.extend(marks.iter().cloned());
            }
        }
        work
    }

    /// Whether one of your commits is the marked one, or a rewritten form of it.
    pub fn holds_commit(&self, mark: &Mark) -> bool {
        let Some((id, file)) = mark.commit() else {
            return false;
        };
        let commit = self.repo.known_commit(id);
        commit.is_some_and(|commit| self.commits.has_form_of(commit, file))
    }

    /// Whether the change makes the very code that `finding` quotes.
    pub fn writes_code_of(&self, finding: &Finding) -> bool {
        if !finding.is_secret {
            return self.view.code.changes_code_of(finding);
        }
        let ids = self.added_secrets.get_or_init(|| {
            let secrets = grounding::added_secrets(&self.view.code, Severity::Blocker);
            secrets.into_iter().map(|secret| secret.id).collect()
        });
        ids.contains(&finding.id)
    }

    /// The newest commit, which stands for the work as a whole.
    pub fn tip(&self) -> Mark {
        match self.commits.ids.first() {
            Some(tip) if !self.goes_by_name => Mark::of_commit(tip, None),
            _ => Mark::of_name(&self.work.branch),
        }
    }

    /// The newest commit that changes a file which `finding` quotes.
    pub fn writer_of(&self, finding: &Finding) -> Result<Mark> {
        for quote in &finding.evidence {
            if !self.goes_by_name
                && let Some(commit) = self.commits.newest_to_change(&quote.file)?
            {
                return Ok(Mark::of_commit(commit, Some(&quote.file)));
            }
        }
        Ok(self.tip())
    }
}

/// A force push that drops a fix brings such code, and so does a push of other people's commits.
fn arriving(request: &Request, view: &View, blockers: &[&Finding]) -> Result<Vec<Finding>> {
    let Some(pushed) = &request.range.pushed else {
        return Ok(Vec::new());
    };
    let is_inherited = |blocker: &&Finding| {
        let is_there = |side| view.code.has_code_of(blocker, side);
        !blocker.is_secret && is_there(Side::New) && is_there(Side::Old)
    };
    let mut found: Vec<Finding> = blockers
        .iter()
        .copied()
        .filter(is_inherited)
        .cloned()
        .collect();
    for tip in pushed.old_tip.into_iter().chain(request.range.rules) {
        if !found.is_empty() {
            let code = View::code_at(request, tip)?;
            found.retain(|blocker| !code.has_code_of(blocker, Side::New));
        }
    }
    Ok(found)
}
