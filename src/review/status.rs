//! Where the present work stands with the gate, for `status`, `show` and a person's decisions.

use std::time::SystemTime;

use super::last_report;
use super::recall::recall;
use super::report::Report;
use super::request::Request;
use super::scope::Scope;
use super::shared::Shared;
use super::stored::{self, Stored};
use crate::domain::{ChangeMark, Finding, Mark, Severity, extend_distinct};
use crate::error::{Error, Result};
use crate::gate::{Action, CaseState, Earlier, Event, HumanDecision, State, Work};
use crate::git::Repo;
use crate::review::grounding::{self, tidy};
use crate::state::{DETACHED, Store};

pub struct Status {
    pub work: Work,
    /// Its `outstanding` blockers are those that are open at the present commit.
    pub history: CaseState,
    pub criteria: Vec<String>,
    /// The last report with the verdict that it has now. `show` prints it, and `status` sums it up.
    pub last: Result<Option<Report>>,
    /// The findings of that report that do not block, and whose code stands.
    pub lesser: Vec<Finding>,
    /// Where unreadable state is kept.
    pub damage: Option<String>,
    /// The open blockers of all branches.
    all_blockers: Vec<Finding>,
    /// What a sign-off would accept.
    present_blockers: Vec<Finding>,
    tip: Mark,
}

impl Status {
    pub fn of(request: &Request) -> Result<Self> {
        let stored = stored::peek(request)?;
        let scope = Scope::of(request, &stored.state)?;
        let mut work = scope.work.clone();
        let decided = stored.state.decisions.iter().flat_map(|it| &it.marks);
        work.marks
            .extend(decided.filter(|it| scope.holds_commit(it)).cloned());
        let shared = Shared::read(request)?.on_base;
        let mut status = Self::new(request.repo, &request.store(), work, stored, &shared);

        let code = &scope.view.code;
        let earlier = recall(&scope, &status.history, &shared, true);
        status.tip = scope.tip();
        status
            .lesser
            .retain(|it| it.is_secret || code.relocate(it).is_some());
        status.settle_blockers(&earlier);
        let secrets = grounding::added_secrets(code, Severity::Blocker);
        status.present_blockers.extend(secrets);
        Ok(status)
    }

    /// For a branch that has no base to compare with.
    pub fn without_range(repo: &Repo, store: &Store) -> Result<Self> {
        let branch = repo.current_branch();
        let stored = Stored {
            state: store.peek_state()?,
            criteria: store.criteria().peek(branch.as_deref(), None)?.criteria,
        };
        let work = Work::named(branch.as_deref().unwrap_or(DETACHED));
        Ok(Self::new(repo, store, work, stored, &[]))
    }

    fn new(
        repo: &Repo,
        store: &Store,
        mut work: Work,
        stored: Stored,
        shared: &[HumanDecision],
    ) -> Self {
        let Stored { state, criteria } = stored;
        add_unpushed(&mut work, repo, &state);
        let history = state.history_for(&work);
        let last = last_report::find(repo, store).map(|saved| match saved {
            Some(saved) => Some(saved.under_decisions(&history, shared)),
            // CI and format version 1 keep no report but the one in the state.
            None => history
                .last
                .as_ref()
                .map(|review| Report::of_record(review).under_decisions(&history, shared.iter())),
        });
        let findings = last.iter().flatten().flat_map(|report| &report.findings);
        let lesser = findings.filter(|it| !it.blocking && !it.has_blocked());
        Self {
            lesser: lesser.cloned().collect(),
            last,
            history,
            criteria,
            all_blockers: state.blockers.into_iter().map(|it| it.finding).collect(),
            damage: state.damage,
            present_blockers: Vec::new(),
            tip: Mark::of_name(&work.branch),
            work,
        }
    }

    /// Adds the cleared blockers whose code is back, and takes out those that a decision covers here.
    fn settle_blockers(&mut self, earlier: &Earlier) {
        let open = &mut self.history.outstanding;
        self.present_blockers = open.clone();
        for blocker in &earlier.blockers {
            let id = &blocker.recorded.id;
            open.retain(|it| it.id != *id);
            self.present_blockers.retain(|it| it.id != *id);
            let is_covered = |finding| earlier.dismissals.iter().any(|it| it.covers(finding));
            if blocker.is_refuted || blocker.standing.as_ref().is_some_and(is_covered) {
                continue;
            }
            // One whose code has changed stays open until a review has seen the change.
            open.push(blocker.recorded.clone());
            if blocker.standing.is_some() || blocker.recorded.is_secret {
                self.present_blockers.push(blocker.recorded.clone());
            }
        }
    }

    /// The action that drops what a report calls `id`, here or on any other branch.
    pub fn dismissal_of(&self, id: &str) -> Result<Action> {
        let mut known = self.history.clone();
        known.outstanding.extend_from_slice(&self.all_blockers);
        extend_distinct(&mut known.outstanding, self.lesser.clone());
        find_dismissal(&known, id)
    }

    /// The action that takes back the dismissal of what a report called `id`.
    pub fn undoing_of(&self, id: &str) -> Result<Action> {
        self.history.undoing_of(id).ok_or_else(|| {
            Error::new(format!("no single dismissal has the id `{id}`"))
                .hint("`diff-review status` lists the decisions of this branch.")
        })
    }

    /// Records the decisions as one step, and returns them as recorded.
    pub fn decide(
        &self,
        request: &Request,
        mut decisions: Vec<HumanDecision>,
    ) -> Result<Vec<HumanDecision>> {
        // A name may be used again for other work.
        let of_commits = self.work.marks.iter().filter(|it| it.commit().is_some());
        let mut marks: Vec<_> = of_commits.cloned().collect();
        extend_distinct(&mut marks, [self.tip.clone()]);
        for decision in &mut decisions {
            decision.branch = self.work.branch.clone();
            decision.marks = marks.clone();
            if matches!(decision.action, Action::SignOff { .. }) {
                decision.accepted = self.present_blockers.clone();
            }
        }
        let events: Vec<_> = decisions.iter().cloned().map(Event::Decided).collect();
        stored::lock(request)?.record(&self.work, &events)?;
        Ok(decisions)
    }
}

/// The hook compares with the remote, so it can stop commits that the local base already has.
fn add_unpushed(work: &mut Work, repo: &Repo, state: &State) {
    let Ok(head) = repo.resolve("HEAD") else {
        return;
    };
    for mark in state.marks() {
        if !work.marks.contains(mark)
            && let Some(commit) = mark.commit().and_then(|(id, _)| repo.known_commit(id))
            && repo.is_ancestor(commit, head)
            && !repo.is_shared(commit)
        {
            work.marks.insert(mark.clone());
        }
    }
}

pub fn decided_now(action: Action, who: &str, why: &str, change: ChangeMark) -> HumanDecision {
    HumanDecision {
        action,
        who: who.to_owned(),
        when: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
        why: tidy(why),
        change,
        ..HumanDecision::default()
    }
}

/// The action that drops the finding or criterion whose id starts with `id`.
pub fn find_dismissal(history: &CaseState, id: &str) -> Result<Action> {
    history.dismissal_of(id).map_err(|unknown| {
        let hint = match unknown.candidates() {
            [] => "Run a review first.".to_owned(),
            ids => format!("Choose from {}.", ids.join(", ")),
        };
        Error::new(unknown.to_string())
            .hint(hint)
            .caused_by(unknown)
    })
}
