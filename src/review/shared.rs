//! The team's file of dismissals. It counts as the base has it; the branch can only ask.

use super::recall::dismissals_in;
use super::request::Request;
use super::scope::Scope;
use super::stored::{self, Stored};
use crate::domain::Finding;
use crate::error::Result;
use crate::gate::{Event, HumanDecision};
use crate::git::Snapshot;
use crate::state::read_shared;

#[derive(Default)]
pub struct Shared {
    pub on_base: Vec<HumanDecision>,
    on_branch: Vec<HumanDecision>,
    pub warnings: Vec<String>,
}

impl Shared {
    pub fn read(request: &Request) -> Result<Self> {
        let base = Snapshot::of_commit(request.repo, request.range.rules)?;
        let branch = request.range.new_side(request.repo);
        let mut shared = Self::default();
        shared.on_base = shared.entries(request, &base, "the base");
        if shared.warnings.is_empty() {
            shared.on_branch = shared.entries(request, &branch, "this branch");
        }
        Ok(shared)
    }

    fn entries(&mut self, request: &Request, files: &Snapshot, whose: &str) -> Vec<HumanDecision> {
        read_shared(files, request.settings.max_file_bytes).unwrap_or_else(|error| {
            let warning = format!("the dismissals of {whose} are ignored: {}", error.message);
            self.warnings.push(warning);
            Vec::new()
        })
    }

    /// Closes the open blockers that the team has dismissed, which may end a hand-off.
    pub fn close_blockers(
        &self,
        request: &Request,
        scope: &mut Scope,
        stored: &mut Stored,
    ) -> Result<()> {
        let dismissed: Vec<_> = self
            .on_base
            .iter()
            .flat_map(HumanDecision::findings)
            .collect();
        let mut open = stored.state.history_for(&scope.work).outstanding;
        open.retain(|blocker| dismissed.iter().any(|it| it.stands_for(blocker)));
        if open.is_empty() {
            return Ok(());
        }
        let events: Vec<_> = open.into_iter().map(Event::DismissedOnBase).collect();
        stored::lock(request)?.record(&scope.work, &events)?;
        *stored = stored::read(request)?;
        scope.work = scope.work_in(&stored.state);
        Ok(())
    }

    /// Shows an entry that only the branch has beside its finding.
    pub fn note_requests(&self, scope: &Scope, findings: &mut [Finding]) {
        for decision in &self.on_branch {
            for request in dismissals_in(&scope.view.code, decision) {
                for finding in findings.iter_mut() {
                    if request.dismissed.coincides_with(finding) {
                        finding.dismissal_request = Some(decision.byline());
                    }
                }
            }
        }
    }
}
