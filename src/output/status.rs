//! The output of `status`.

use serde_json::{Value, json};

use super::json::{finding, pretty};
use super::markdown::markdown;

use super::page::Look;
use super::text::text;
use super::words::{ASK_A_PERSON, Audience, dollars};
use crate::config::Format;
use crate::domain::ChangeMark;
use crate::gate::{Action, HumanDecision};
use crate::review::{Report, Status};
use crate::state::Day;
use crate::text::{count, inert_line, without_log_commands, wrapped};

/// Where the repository's background reviews stand.
pub struct AheadStatus {
    pub day: Day,
    pub is_running: bool,
    /// Those that went out in advise mode, and have not been reviewed yet.
    pub unreviewed_pushes: usize,
    pub is_over_budget: bool,
}

struct StatusPage<'a> {
    status: &'a Status,
    now: Option<&'a ChangeMark>,
    ahead: &'a AheadStatus,
    audience: Audience,
}

/// `now` is the branch's present change, if it has one that can be found.
pub fn status(
    status: &Status,
    now: Option<&ChangeMark>,
    ahead: &AheadStatus,
    format: Format,
    look: Look,
) -> String {
    let audience = look.audience();
    let view = StatusPage {
        status,
        now,
        ahead,
        audience,
    };
    if format == Format::Json {
        return pretty(&view.json());
    }
    let mut page = String::new();
    for line in view.lines() {
        let line = inert_line(&line);
        page += &match look.width {
            Some(width) => wrapped(&line, width, 2),
            None => line,
        };
        page.push('\n');
    }
    if let Some(report) = view.hand_off() {
        page.push('\n');
        if audience == Audience::Person && format != Format::Markdown {
            page += &text(&report, look);
        } else {
            page += &markdown(&report, audience);
        }
        if audience == Audience::Agent {
            page += &format!("\n{ASK_A_PERSON}\n");
        }
    }
    without_log_commands(&page)
}

impl StatusPage<'_> {
    fn is_current(&self, change: &ChangeMark) -> bool {
        self.now.is_some_and(|now| now.is_same_change(change))
    }

    fn last(&self) -> Option<&Report> {
        self.status.last.as_ref().ok()?.as_ref()
    }

    fn sign_off(&self) -> Option<&HumanDecision> {
        self.status.case.sign_off_for(self.now?)
    }

    /// Those that were made on this branch, or on its work under another name.
    fn decisions(&self) -> impl Iterator<Item = &HumanDecision> {
        let Status { case, work, .. } = self.status;
        let all = case.decisions.iter();
        all.filter(|it| it.branch == work.branch || work.shares(&it.marks))
    }

    fn hand_off(&self) -> Option<Report> {
        let review = self.status.case.hand_off()?;
        Some(Report {
            label: self.status.work.branch.clone(),
            changed_since_hand_off: !self.is_current(&review.change),
            ..Report::default().handed_off_by(review)
        })
    }

    fn json(&self) -> Value {
        let case = &self.status.case;
        let last = self.last().map(|last| {
            json!({
                "verdict": last.verdict,
                "head": last.head,
                "is_current": self.is_current(&last.change),
            })
        });
        json!({
            "schema": 1,
            "branch": self.status.work.branch,
            "round": case.rounds.len(),
            "handed_off": case.hand_off().is_some(),
            "signed_off": self.sign_off().is_some(),
            "last_review": last,
            "outstanding": case.outstanding.iter().map(finding).collect::<Value>(),
            "findings": self.status.lesser.iter().map(finding).collect::<Value>(),
            "criteria": self.status.criteria,
            "decisions": self.decisions().map(decision).collect::<Value>(),
            "hand_off_page": self.hand_off().map(|report| markdown(&report, self.audience)),
            "ahead": {
                "running": self.ahead.is_running,
                "unreviewed_pushes": self.ahead.unreviewed_pushes,
                "reviews": self.ahead.day.reviews,
                "spent_usd": self.ahead.day.spent_usd,
                "is_over_budget": self.ahead.is_over_budget,
                "failure": self.ahead.day.failure,
            },
        })
    }

    fn last_review(&self) -> String {
        let Some(last) = self.last() else {
            return "none".to_owned();
        };
        if self.is_current(&last.change) {
            format!("{}, of the present change", last.verdict.word())
        } else {
            format!("{}, of an earlier change", last.verdict.word())
        }
    }

    fn lines(&self) -> Vec<String> {
        let case = &self.status.case;
        let mut lines = vec![
            format!("Branch: {}", self.status.work.branch),
            format!("Rounds spent: {} of 2", case.rounds.len()),
            format!("Last review: {}", self.last_review()),
        ];
        if let Some(sign_off) = self.sign_off() {
            lines.push(format!(
                "The present change is signed off {}",
                sign_off.byline()
            ));
        }
        // The hand-off page shows them itself.
        if case.hand_off().is_none() {
            for it in case.outstanding.iter().chain(&self.status.lesser) {
                let place = format!("{}:{}", it.file, it.line);
                let severity = it.severity.word();
                lines.push(format!(
                    "Open: [{severity}] {place} {} (id {})",
                    it.title, it.id
                ));
            }
        }
        for text in &self.status.criteria {
            lines.push(format!("Criterion: {text}"));
        }
        for decision in self.decisions() {
            lines.push(format!("Decision: {}", decision.summary()));
        }
        if let Some(place) = &self.status.damage {
            lines.push(format!(
                "An earlier state was damaged; it is kept as {place}"
            ));
        }
        lines.extend(self.ahead.lines());
        lines
    }
}

impl AheadStatus {
    fn lines(&self) -> Vec<String> {
        let day = &self.day;
        let mut lines = Vec::new();
        if self.is_running {
            lines.push("A background review is waiting or under way.".to_owned());
        }
        if self.unreviewed_pushes > 0 {
            lines.push(format!(
                "Pushes not reviewed yet: {}",
                self.unreviewed_pushes
            ));
        }
        if day.reviews > 0 {
            let mut line = format!("Ahead today: {}", count(day.reviews as usize, "review"));
            if day.spent_usd > 0.0 {
                line += &format!(", {}", dollars(day.spent_usd));
            }
            lines.push(line);
        }
        if self.is_over_budget {
            lines.push("Reviewing ahead has stopped for today: `ahead_budget` is used up.".into());
        }
        if let Some(failure) = &day.failure {
            lines.push(format!("The last background review failed: {failure}"));
        }
        lines
    }
}

fn decision(decision: &HumanDecision) -> Value {
    let action = match &decision.action {
        Action::SignOff { .. } => "signoff",
        Action::Reset => "reset",
        Action::DismissFinding(_) | Action::DismissCriterion(_) => "dismiss",
        Action::Undo(_) => "undo",
    };
    json!({
        "action": action,
        "target": decision.action.target(),
        "who": decision.who,
        "when": decision.when,
        "reason": decision.why,
        "head": decision.change.head,
        "change": decision.change.id,
    })
}
