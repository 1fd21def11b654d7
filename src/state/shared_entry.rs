//! One entry of the shared dismissals. Its field names are released: never change one.

use serde::Serialize;
use serde_json::Value;

use crate::domain::{ChangeMark, Evidence, Finding, Severity, Side};
use crate::gate::{Action, HumanDecision};
use crate::secrets;
use crate::text;
use crate::text::loose;

#[derive(PartialEq, Serialize)]
pub struct Entry {
    id: String,
    file: String,
    line: u32,
    severity: Severity,
    title: String,
    reason: String,
    who: String,
    when: String,
    #[serde(skip_serializing_if = "is_default")]
    commit: String,
    /// A secret is known by its id alone, and has no quotes.
    #[serde(skip_serializing_if = "is_default")]
    secret: bool,
    #[serde(skip_serializing_if = "is_default")]
    spared: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    line_in_quote: u32,
    #[serde(skip_serializing_if = "is_default")]
    quotes: Vec<Quote>,
}

#[derive(PartialEq, Serialize)]
struct Quote {
    file: String,
    line: u32,
    #[serde(skip_serializing_if = "is_default")]
    side: Side,
    copies: usize,
    #[serde(skip_serializing_if = "is_default")]
    neighbours: Vec<String>,
    text: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Entry {
    /// `None` unless the decision dismisses a finding.
    pub fn of(decision: &HumanDecision) -> Option<Self> {
        let Action::DismissFinding(finding) = &decision.action else {
            return None;
        };
        let mut quotes = Vec::new();
        if !finding.is_secret {
            quotes.extend(finding.evidence.iter().map(Quote::of));
        }
        let prose = |text: &str| secrets::mask(text).trim_end().to_owned();
        Some(Self {
            id: finding.id.clone(),
            file: finding.file.clone(),
            line: finding.line,
            severity: finding.severity,
            title: prose(&finding.title),
            reason: prose(&decision.why),
            who: prose(&decision.who),
            when: decision.when.clone(),
            commit: decision.change.head.clone(),
            secret: finding.is_secret,
            spared: decision.spared.clone(),
            line_in_quote: finding.line_in_quote,
            quotes,
        })
    }

    /// The error follows "entry 3" in a message.
    pub fn read(item: &Value) -> Result<Self, String> {
        let optional = |name| loose::text(item, &[name]).unwrap_or_default();
        // `loose` matches a name of two letters only as it is spelled.
        let id = loose::text(item, &["id", "Id", "ID"]).ok_or("has no `id`")?;
        let file = loose::text(item, &["file"]).ok_or("has no `file`")?;
        let line = loose::number(item, &["line"]).unwrap_or(1);
        let secret = loose::is_on(item, &["secret"]);
        let mut quotes = Vec::new();
        for quote in loose::list(item, &["quotes"]) {
            quotes.push(Quote::read(&quote, &file, line)?);
        }
        if quotes.is_empty() && !secret {
            return Err("has no `quotes`".into());
        }
        // An entry without a severity covers every one.
        let severity = match text::fold(&optional("severity")).as_str() {
            "" | "blocker" => Severity::Blocker,
            "shouldfix" => Severity::ShouldFix,
            "nit" => Severity::Nit,
            _ => return Err("has a `severity` that is not blocker, should-fix or nit".into()),
        };
        let spared = loose::list(item, &["spared"]);
        Ok(Self {
            id: id.to_lowercase(),
            file,
            line,
            severity,
            title: optional("title"),
            reason: optional("reason"),
            who: optional("who"),
            when: optional("when"),
            commit: optional("commit"),
            secret,
            spared: spared.iter().map(loose::as_text).collect(),
            line_in_quote: loose::number(item, &["line_in_quote"]).unwrap_or(0),
            quotes,
        })
    }

    /// An id outlives a change to the lines around its own, which ends a dismissal that quotes them.
    pub fn is_same_dismissal(&self, other: &Self) -> bool {
        self.id == other.id && self.severity == other.severity && self.anchor() == other.anchor()
    }

    fn anchor(&self) -> Option<(&str, usize)> {
        let quote = self.quotes.first()?;
        Some((&quote.text, quote.copies))
    }

    pub fn into_decision(mut self) -> HumanDecision {
        // A finding always has evidence.
        if self.quotes.is_empty() {
            self.quotes.push(Quote {
                file: self.file.clone(),
                line: self.line,
                side: Side::New,
                copies: 1,
                neighbours: Vec::new(),
                text: "[masked]".into(),
            });
        }
        let finding = Finding {
            unconfirmed: None,
            id: self.id,
            severity: self.severity,
            file: self.file,
            line: self.line,
            title: self.title,
            breaks: String::new(),
            trigger: String::new(),
            evidence: self.quotes.into_iter().map(Quote::into_evidence).collect(),
            line_in_quote: self.line_in_quote,
            reviewers: Vec::new(),
            also: Vec::new(),
            is_secret: self.secret,
            ..Finding::default()
        };
        HumanDecision {
            action: Action::DismissFinding(Box::new(finding)),
            who: self.who,
            when: self.when,
            why: self.reason,
            change: ChangeMark::of_head(&self.commit),
            spared: self.spared,
            ..HumanDecision::default()
        }
    }
}

impl Quote {
    /// `evidence` comes from masked text.
    fn of(evidence: &Evidence) -> Self {
        Self {
            file: evidence.file.clone(),
            line: evidence.line,
            side: evidence.side,
            copies: evidence.copies.max(1),
            neighbours: evidence.neighbours.clone(),
            text: evidence.quote.trim_end().to_owned(),
        }
    }

    /// `file` and `line` are the entry's, for a quote that names none.
    fn read(item: &Value, file: &str, line: u32) -> Result<Self, String> {
        let text = loose::text(item, &["text"]).ok_or("has a quote without `text`")?;
        let side = loose::text(item, &["side"]).unwrap_or_default();
        let side = match text::fold(&side).as_str() {
            "" | "new" => Side::New,
            "old" => Side::Old,
            _ => return Err("has a `side` that is neither new nor old".into()),
        };
        Ok(Self {
            file: loose::text(item, &["file"]).unwrap_or_else(|| file.to_owned()),
            line: loose::number(item, &["line"]).unwrap_or(line).max(1),
            side,
            copies: loose::number(item, &["copies"]).unwrap_or(1).max(1) as usize,
            neighbours: loose::list(item, &["neighbours"])
                .iter()
                .map(loose::as_text)
                .collect(),
            text: text.trim_end().to_owned(),
        })
    }

    fn into_evidence(self) -> Evidence {
        let further_lines = self.text.matches('\n').count() as u32;
        Evidence {
            file: self.file,
            line: self.line,
            end_line: self.line.saturating_add(further_lines),
            quote: self.text,
            side: self.side,
            copies: self.copies,
            neighbours: self.neighbours,
        }
    }
}
