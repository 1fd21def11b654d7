//! A finding as a model wrote it, before anything in it is checked.

use serde_json::Value;

use crate::domain::{DiscardCause, Discarded, Severity, Side};
use crate::secrets;
use crate::text::loose;
use crate::text::{self, fold};

const FILE: &[&str] = &["file", "file_path", "path", "filename"];
const LINE: &[&str] = &["line", "line_number", "start_line", "lines"];
const QUOTE: &[&str] = &["quote", "code", "snippet", "text"];
const OLD_SIDE: &[&str] = &["old", "left", "before", "removed", "deleted", "base"];
/// What models write in a field that they could have left out.
const NOTHING: &[&str] = &["", "none", "na", "null", "nothing", "false", "no"];
const MOST_QUOTES: usize = 12;

pub struct Quote {
    pub file: String,
    pub line: Option<u32>,
    pub text: String,
    pub side: Side,
}

pub struct Claim {
    pub severity: Severity,
    pub file: String,
    pub line: Option<u32>,
    pub title: String,
    pub breaks: String,
    pub trigger: String,
    pub unconfirmed: Option<String>,
    pub quotes: Vec<Quote>,
}

impl Claim {
    pub fn read(value: &Value) -> Self {
        let prose = |names: &[&str]| loose::text(value, names).map(|text| tidy(&text));
        let (file, line) = place(value);
        let breaks = prose(&["breaks", "description", "message", "impact"]).unwrap_or_default();
        let title = prose(&["title", "summary"])
            .or_else(|| value.as_str().map(tidy))
            .unwrap_or_else(|| breaks.clone());
        Self {
            // A word that names no level is neither trusted to block nor hidden among the nits.
            severity: severity_in(value).unwrap_or(Severity::ShouldFix),
            quotes: quotes_in(value, &file, line),
            title: if title.is_empty() {
                "Untitled finding".into()
            } else {
                text::shorten(&title, 200).into()
            },
            trigger: prose(&["trigger", "input", "when"]).unwrap_or_default(),
            unconfirmed: prose(&["unconfirmed"]).filter(|step| !NOTHING.contains(&&*fold(step))),
            breaks,
            file,
            line,
        }
    }

    pub fn discarded(self, reviewer: &str, reason: String) -> Discarded {
        Discarded {
            title: self.title,
            reason,
            cause: DiscardCause::Ungrounded,
            id: None,
            file: Some(tidy(&self.file)).filter(|file| !file.is_empty()),
            line: self.line,
            reviewers: vec![reviewer.to_owned()],
        }
    }
}

/// A model's prose as we keep it: masked, and short enough to read.
pub fn tidy(prose: &str) -> String {
    text::shorten(secrets::mask(prose).trim(), 2000).into_owned()
}

/// The `evidence` of a finding or verdict. A quote that names no place has the given one.
pub fn quotes_in(value: &Value, file: &str, line: Option<u32>) -> Vec<Quote> {
    let mut items = loose::list(value, &["evidence", "quotes"]);
    if items.is_empty() {
        items.push(value.clone());
    }
    items
        .iter()
        .filter_map(|item| read_quote(item, file, line))
        .take(MOST_QUOTES)
        .collect()
}

fn read_quote(item: &Value, claim_file: &str, claim_line: Option<u32>) -> Option<Quote> {
    let text = match item.as_str() {
        Some(text) => text.to_owned(),
        None => loose::text(item, QUOTE)?,
    };
    let (mut file, mut line) = place(item);
    if file.is_empty() {
        file = claim_file.to_owned();
    }
    if file == claim_file {
        line = line.or(claim_line);
    }
    let side = match loose::text(item, &["side"]) {
        Some(word) if OLD_SIDE.contains(&fold(&word).as_str()) => Side::Old,
        _ => Side::New,
    };
    Some(Quote {
        file,
        line,
        text,
        side,
    })
}

/// Also reads `"file": "src/a.py:12"`.
fn place(value: &Value) -> (String, Option<u32>) {
    let file = loose::text(value, FILE).unwrap_or_default();
    let line = loose::number(value, LINE);
    if let Some((path, lines)) = file.rsplit_once(':')
        && let Some(first) = lines.split('-').next()
        && let Ok(first) = first.parse()
    {
        return (path.to_owned(), line.or(Some(first)));
    }
    (file, line)
}

/// Of a finding or a verdict.
pub fn severity_in(value: &Value) -> Option<Severity> {
    let word = loose::text(value, &["severity", "level"])?;
    let severity = match fold(&word).as_str() {
        "blocker" | "blocking" | "block" | "critical" | "high" | "error" | "mustfix" | "p0" => {
            Severity::Blocker
        }
        "nit" | "nitpick" | "low" | "minor" | "info" | "trivial" | "suggestion" => Severity::Nit,
        "shouldfix" | "medium" | "warning" => Severity::ShouldFix,
        _ => return None,
    };
    Some(severity)
}
