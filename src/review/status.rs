//! Where the present branch stands with the gate, for `status`, `show` and a person's decisions.

use std::time::SystemTime;

use super::earlier::{SharedDismissals, recall};
use super::grounding::{self, tidy};
use super::report::Report;
use super::request::Request;
use super::scope::Scope;
use super::stored::{self, SavedReport, Stored};
use crate::domain::{ChangeMark, Finding, Mark, Verdict, extend_distinct};
use crate::error::{Error, Result};
use crate::gate::{self, Action, CaseState, Earlier, Event, HumanDecision, State, Work};
use crate::git::Repo;
use crate::state::{DETACHED, Store};

pub struct Status {
    pub work: Work,
    /// Its `outstanding` blockers are those that are open at the present commit.
    pub case: CaseState,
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
        let held = decided.filter(|mark| scope.holds_commit(mark));
        work.marks.extend(held.cloned());
        let shared = SharedDismissals::read(request)?.on_base;
        let mut status = Self::new(request.repo, &request.store(), work, stored, &shared);

        status.tip = scope.tip();
        let stands = |it: &Finding| it.is_secret || scope.code.relocate(it).is_some();
        status.lesser.retain(stands);
        status.settle_blockers(&recall(&scope, &status.case, &shared, true));
        let secrets = grounding::added_secrets(&scope.code);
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
        let case = state.case_for(&work);
        let last = stored::last_report(repo, store).map(|it| report_now(it, &case, shared));
        let findings = last.iter().flatten().flat_map(|report| &report.findings);
        let lesser = findings.filter(|it| !it.blocking && !it.has_blocked());
        Self {
            lesser: lesser.cloned().collect(),
            last,
            case,
            criteria,
            all_blockers: state.blockers.into_iter().map(|it| it.finding).collect(),
            damage: state.damage,
            present_blockers: Vec::new(),
            tip: Mark::of_name(&work.branch),
            work,
        }
    }

    /// Adds the cleared blockers whose code is back, and takes out those that a decision covers.
    fn settle_blockers(&mut self, earlier: &Earlier) {
        let open = &mut self.case.outstanding;
        self.present_blockers = open.clone();
        for blocker in &earlier.blockers {
            let id = &blocker.recorded.id;
            open.retain(|it| it.id != *id);
            self.present_blockers.retain(|it| it.id != *id);
            let is_covered = |finding| earlier.dismissals.iter().any(|it| it.covers(finding));
            if blocker.is_refuted || blocker.present.as_ref().is_some_and(is_covered) {
                continue;
            }
            // One whose code has changed stays open until a review has seen the change.
            open.push(blocker.recorded.clone());
            if blocker.present.is_some() || blocker.recorded.is_secret {
                self.present_blockers.push(blocker.recorded.clone());
            }
        }
    }

    /// The action that drops what a report calls `id`, here or on any other branch.
    pub fn dismissal_of(&self, id: &str) -> Result<Action> {
        let mut known = self.case.clone();
        known.outstanding.extend_from_slice(&self.all_blockers);
        extend_distinct(&mut known.outstanding, self.lesser.clone());
        find_dismissal(&known, id)
    }

    /// The action that takes back the one dismissal whose id starts with `written`.
    pub fn undoing_of(&self, written: &str) -> Result<Action> {
        let id = written.trim().to_lowercase();
        let criteria = self.case.last.iter().flat_map(|it| &it.criteria);
        let named = Vec::from_iter(criteria.filter(|it| it.id.to_lowercase() == id));
        let actions = self.case.decisions.iter().map(|it| &it.action);
        let mut meant = actions.filter(|action| match action {
            Action::DismissFinding(finding) => !id.is_empty() && finding.id.starts_with(&id),
            Action::DismissCriterion(text) => named.iter().any(|it| it.text == *text),
            _ => false,
        });
        if let Some(newest) = meant.next_back()
            && meant.all(|other| other.dismisses_same_as(newest))
        {
            return Ok(Action::Undo(Box::new(newest.clone())));
        }
        let error = Error::new(format!("no single dismissal has the id `{written}`"));
        Err(error.hint("`diff-review status` lists the decisions of this branch."))
    }

    /// Records the decisions as one step, and returns them as recorded.
    pub fn decide(
        &self,
        request: &Request,
        mut decisions: Vec<HumanDecision>,
    ) -> Result<Vec<HumanDecision>> {
        // A branch's name may be used again, so a decision is tied to commits.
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

/// The last report, with the verdict that it has after the decisions made since.
fn report_now(
    saved: Option<SavedReport>,
    case: &CaseState,
    shared: &[HumanDecision],
) -> Option<Report> {
    let mut report = Report::default();
    let mut later = Vec::new();
    if let Some(saved) = saved {
        // The review itself has weighed the earlier decisions.
        later.extend(case.decisions.iter().filter(|it| it.when >= saved.started));
        report = saved.into_report();
    } else {
        // CI and format version 1 keep no report but the one in the state.
        let review = case.last.as_ref()?;
        report.take_outcome_of(review);
        report.head = Some(review.change.head.clone());
    }
    // The change is not in that report, nor in one of format version 2.
    if let Some(last) = &case.last
        && report.change.head.is_empty()
        && report.head.as_ref() == Some(&last.change.head)
    {
        report.change = last.change.clone();
    }

    for decision in later.into_iter().chain(shared) {
        gate::apply_later_decision(&mut report.claims, decision);
    }
    if let Some(sign_off) = case.sign_off_for(&report.change) {
        report.verdict = Verdict::SignedOff;
        report.sign_off = Some(sign_off.clone());
        for finding in &mut report.findings {
            finding.blocking = false;
        }
    } else if report.verdict >= Verdict::Commented {
        // The milder verdicts have no finding that a decision could change.
        report.has_failure = report.error.is_some() || report.verdict == Verdict::NotReviewed;
        report.has_reviewable_files = true;
        let is_handed_off = report.verdict == Verdict::HandedOff && case.hand_off().is_some();
        let verdict = gate::verdict(&report.claims, is_handed_off);
        if verdict != report.verdict {
            report.verdict = verdict;
            report.round = case.rounds.len();
        }
    }
    Some(report)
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
pub fn find_dismissal(case: &CaseState, id: &str) -> Result<Action> {
    let id = id.trim().trim_matches(['[', ']', '`', '#']).to_lowercase();
    let mut findings = Vec::new();
    for review in case.hand_off().into_iter().chain(&case.last) {
        if let Some(criterion) = review.criteria.iter().find(|it| it.id.to_lowercase() == id) {
            return Ok(Action::DismissCriterion(criterion.text.clone()));
        }
        findings.extend(&review.findings);
    }
    findings.extend(&case.outstanding);

    let mut meant = findings.clone();
    meant.retain(|it| !id.is_empty() && (it.id.starts_with(&id) || it.first_id().starts_with(&id)));
    let Some(&first) = meant.first() else {
        let message = format!("the last review has no finding or criterion `{id}`");
        return Err(unknown_id(message, &findings));
    };
    let is_exact = first.id == id || first.first_id() == id;
    if !is_exact && meant.iter().any(|it| it.id != first.id) {
        let message = format!("several findings have an id that starts with `{id}`");
        return Err(unknown_id(message, &meant));
    }
    // A decision is kept for good, and a script is large.
    let mut dismissed = first.clone();
    dismissed.reproduction = None;
    Ok(Action::DismissFinding(Box::new(dismissed)))
}

fn unknown_id(message: String, candidates: &[&Finding]) -> Error {
    let mut ids = Vec::new();
    extend_distinct(&mut ids, candidates.iter().map(|it| it.id.as_str()));
    if ids.is_empty() {
        return Error::new(message).hint("Run a review first.");
    }
    Error::new(message).hint(format!("Choose from {}.", ids.join(", ")))
}
