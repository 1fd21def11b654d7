//! One reviewer context's work, and how it is cut up when it is too large.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::batch::Batch;
use super::dialogue::Opening;
use super::plan::{Plan, Reviewer};
use super::{prompt, protocol};
use crate::model::Limits;

const MOST_HALVINGS: u32 = 10;
/// A diff too small to cut is tried this often with shorter tool results.
const MOST_SHORTENINGS: u32 = 2;
const SMALLEST_FILE_LIST: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
pub enum Duty {
    Both,
    Faults,
    Criteria,
}

#[derive(Clone)]
pub struct Task {
    batch: Batch,
    pub duty: Duty,
    budget: usize,
    overflows: u32,
    /// The files of this task and of the others of its review.
    sent: Arc<BTreeSet<String>>,
}

impl Task {
    /// The tasks that cover `diff`. With an empty one, only the criteria are left to judge.
    pub fn all(plan: &Plan, reviewer: &Reviewer, diff: Batch, limits: Limits) -> Vec<Self> {
        let budget = plan.diff_budget(&reviewer.definition, limits);
        let mut whole = Self {
            sent: Arc::new(diff.paths().cloned().collect()),
            batch: diff,
            duty: Duty::Both,
            budget,
            overflows: 0,
        };
        if whole.batch.parts.is_empty() {
            whole.batch = Batch::of(plan.scope.view.change().reviewable()).excerpt(budget, &[]);
            whole.duty = Duty::Criteria;
            return vec![whole];
        }
        if whole.batch.bytes() <= budget {
            return vec![whole];
        }
        whole.divided(plan, whole.batch.clone().split(budget))
    }

    /// With several batches the criteria get a context of their own, which judges the whole change.
    fn divided(&self, plan: &Plan, batches: Vec<Batch>) -> Vec<Self> {
        let with = |batch, duty| Self {
            batch,
            duty,
            budget: self.budget,
            overflows: self.overflows,
            sent: self.sent.clone(),
        };
        if batches.len() == 1 {
            return batches
                .into_iter()
                .map(|batch| with(batch, self.duty))
                .collect();
        }
        let mut tasks: Vec<_> = batches
            .into_iter()
            .map(|batch| with(batch, Duty::Faults))
            .collect();
        if self.duty == Duty::Both && !plan.criteria.is_empty() {
            tasks.push(with(self.batch.excerpt(self.budget, &[]), Duty::Criteria));
        }
        tasks
    }

    /// What to try after this task overflowed the model's context.
    pub fn smaller(&self, plan: &Plan) -> Option<Vec<Self>> {
        let mut next = self.clone();
        next.budget = self.batch.bytes() / 2;
        next.overflows += 1;
        let halves = self.batch.halves();
        let most = if halves.is_some() {
            MOST_HALVINGS
        } else {
            MOST_SHORTENINGS
        };
        if next.overflows > most {
            return None;
        }
        if self.duty == Duty::Criteria {
            next.batch = self.batch.excerpt(next.budget, &[]);
            return Some(vec![next]);
        }
        match halves {
            Some(halves) => Some(next.divided(plan, halves)),
            None => Some(vec![next]),
        }
    }

    /// The files that go unread if this task fails.
    pub fn paths(&self) -> Vec<String> {
        if self.duty == Duty::Criteria {
            return Vec::new();
        }
        self.batch.paths().cloned().collect()
    }

    pub fn opening<'a>(&self, plan: &'a Plan, reviewer: &'a Reviewer) -> Opening<'a> {
        let lead = match self.duty {
            Duty::Both => protocol::CRITERIA_TO_JUDGE,
            Duty::Faults => protocol::CRITERIA_AS_BACKGROUND,
            Duty::Criteria => protocol::CRITERIA_ALONE,
        };
        let others = match self.duty {
            Duty::Criteria => protocol::UNSHOWN_FILES,
            Duty::Both | Duty::Faults => protocol::OTHERS_FILES,
        };
        let list_budget = (self.budget / 4).max(SMALLEST_FILE_LIST) >> self.overflows;
        let mut message = prompt::diff(
            plan.scope.view.change(),
            &self.batch,
            &|path| self.sent.contains(path),
            others,
            list_budget,
        );
        message += &prompt::criteria(&plan.criteria, lead);
        if let Some(messages) = &plan.request.experiment.author_messages {
            message += "\nThe author's commit messages:\n";
            message += &prompt::framed("messages", messages);
        }
        Opening {
            reviewer,

            protocol: protocol::for_review(),
            submit: protocol::submit_review(!plan.criteria.is_empty()),
            messages: vec![message],
            overflows: self.overflows,
        }
    }
}
