//! What a review answers for: its change, your commits in it, and the cases that they belong to.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};

use super::grounding::{self, Grounder};
use super::request::{Request, hex};
use crate::domain::{FileStatus, Finding, Lookup, Mark, Side};
use crate::error::{Error, Kind, Result};
use crate::gate::{State, Work};
use crate::git::{ChangeSet, Commits, FileChange, Oid};
use crate::tools::sandbox::Runner;
use crate::tools::{self, Deadline, Workspace};

pub struct Scope<'a> {
    pub request: &'a Request<'a>,
    /// Both sides of the change, for the tools and for checks of quotes.
    pub code: Grounder<'a>,
    pub start_tree: String,
    /// The ids of the trees on both sides.
    pub trees: String,
    /// By path, the digest of each file's patch.
    pub patches: BTreeMap<String, String>,
    /// Why no model can review it. The secret scan and earlier blockers still count.
    pub failure: Option<Error>,
    pub commits: Commits<'a>,
    pub work: Work,
    /// Known blockers in code from before the range's start, which the pushed ref lacks.
    pub arriving: Vec<Finding>,
    /// The ids of the secrets that the change adds.
    secret_ids: OnceLock<HashSet<String>>,
}

impl<'a> Scope<'a> {
    pub fn of(request: &'a Request, state: &State) -> Result<Self> {
        let Request { repo, range, .. } = request;
        let open = state.blockers.iter().map(|it| &it.finding);
        let blockers: Vec<_> = open.chain(&state.cleared).collect();

        let mut failure = None;
        let change = match request.change() {
            Err(error) if error.kind == Kind::DiffTooLarge => {
                failure = Some(error);
                Arc::new(outline(request, state, &blockers)?)
            }
            built => built?,
        };
        let files = change.files.iter();
        let patches = files.map(|it| (it.path.clone(), it.digest.clone()));
        let mut workspace = Workspace::new(repo, range, change.clone())?;
        match Runner::new(&request.settings.commands, repo) {
            Ok(runner) => workspace = workspace.with_runner(runner),
            Err(error) => failure = Some(error),
        }

        let code = Grounder::new(workspace);
        let mut scope = Self {
            request,
            arriving: arriving(request, &code, blockers)?,
            code,
            start_tree: hex(range.old_side(repo)?.tree),
            trees: request.trees()?,
            patches: patches.collect(),
            failure,
            commits: Commits::new(repo, range.own_commits(repo)?),
            work: Work::named(request.branch_name()),
            secret_ids: OnceLock::new(),
        };
        scope.work = scope.work_in(state);
        Ok(scope)
    }

    pub fn change(&self) -> &ChangeSet {
        &self.code.workspace.change
    }

    pub fn has_reviewable_files(&self) -> bool {
        self.change().reviewable().next().is_some()
    }

    /// Whether each of these earlier tool calls would give the same answer now.
    pub fn all_hold(&self, lookups: &[Lookup]) -> bool {
        let holds = |lookup| tools::still_holds(&self.code.workspace, lookup, self.deadline());
        lookups.iter().all(holds)
    }

    /// An earlier tool call, made again on the present code.
    pub fn refreshed(&self, lookup: &Lookup) -> Option<Lookup> {
        tools::refreshed(&self.code.workspace, lookup, self.deadline())
    }

    fn deadline(&self) -> Deadline {
        Deadline::new(self.request.started, self.request.timeout())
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
        let commit = self.request.repo.known_commit(id);
        commit.is_some_and(|commit| self.commits.has_form_of(commit, file))
    }

    /// Whether the change writes the very code that `finding` quotes.
    pub fn writes_code_of(&self, finding: &Finding) -> bool {
        if !finding.is_secret {
            let quotes = self.code.relocate(finding).map(|it| it.evidence);
            let mut quotes = quotes.iter().flatten();
            return quotes.any(|quote| self.code.is_on_changed_line(quote));
        }
        let ids = self.secret_ids.get_or_init(|| {
            let secrets = grounding::added_secrets(&self.code);
            secrets.into_iter().map(|secret| secret.id).collect()
        });
        ids.contains(&finding.id)
    }

    /// The newest commit. In CI a case goes by the pull request's name, whatever its commits are.
    pub fn tip(&self) -> Mark {
        match self.commits.ids.first() {
            Some(tip) if self.request.trigger.has_journal() => Mark::of_commit(tip, None),
            _ => Mark::of_name(&self.work.branch),
        }
    }

    /// The newest commit that changes a file which `finding` quotes.
    pub fn writer_of(&self, finding: &Finding) -> Result<Mark> {
        for quote in &finding.evidence {
            if self.request.trigger.has_journal()
                && let Some(commit) = self.commits.newest_to_change(&quote.file)?
            {
                return Ok(Mark::of_commit(commit, Some(&quote.file)));
            }
        }
        Ok(self.tip())
    }

    /// Every file as skipped: for its own reason, or else for this one.
    pub fn unread_files(&self, reason: &str) -> Vec<FileStatus> {
        let status = |file: &FileChange| FileStatus {
            path: file.path.clone(),
            is_reviewed: false,
            reason: Some(file.skip.map_or(reason.to_owned(), |it| it.to_string())),
            left_out: None,
        };
        self.change().files.iter().map(status).collect()
    }
}

/// Of a diff that is too large, only the files that may hold a known blocker get their lines.
fn outline(request: &Request, state: &State, blockers: &[&Finding]) -> Result<ChangeSet> {
    let Request { repo, range, .. } = request;
    // Blocked code whose file is gone may be in any other.
    let head = range.new_side(repo);
    let mut open = state.blockers.iter();
    let has_moved = open.any(|it| matches!(head.entry(&it.finding.file), Ok(None)));
    let is_wanted = |path: &str| {
        let mut quotes = blockers.iter().flat_map(|it| &it.evidence);
        has_moved || quotes.any(|quote| quote.file == path)
    };
    ChangeSet::outline(repo, range, &request.change_rules(), &is_wanted)
}

/// A force push that drops a fix brings such blockers, and so does a push of others' commits.
fn arriving(request: &Request, code: &Grounder, mut found: Vec<&Finding>) -> Result<Vec<Finding>> {
    let Some(pushed) = &request.range.pushed else {
        return Ok(Vec::new());
    };
    found.retain(|it| {
        !it.is_secret && code.has_code_of(it, Side::New) && code.has_code_of(it, Side::Old)
    });
    for tip in pushed.old_tip.into_iter().chain(request.range.rules) {
        if !found.is_empty() {
            let code = code_at(request, tip)?;
            found.retain(|blocker| !code.has_code_of(blocker, Side::New));
        }
    }
    Ok(found.into_iter().cloned().collect())
}

/// The files of another commit, for checks of quotes.
pub fn code_at<'a>(request: &Request<'a>, commit: Oid) -> Result<Grounder<'a>> {
    let mut range = request.range.clone();
    range.head_tree = request.repo.tree_of(commit)?;
    Workspace::new(request.repo, &range, Arc::default()).map(Grounder::new)
}
