//! Makes findings: of a model's claim, once its quotes are found in the files, and of a secret.

use std::collections::HashSet;

use serde_json::Value;

use super::comments::{code_only, is_document};
use super::grounder::Grounder;
use super::source::squash;
use crate::domain::{
    DiscardCause, Discarded, Evidence, Finding, HISTORY_SCAN, Severity, Side, extend_distinct,
};
use crate::error::Result;
use crate::git::PassingLeak;
use crate::secrets::{self, Leak};
use crate::text::{self, digest, fold, loose};

const FILE: &[&str] = &["file", "file_path", "path", "filename"];
const LINE: &[&str] = &["line", "line_number", "start_line", "lines"];
const QUOTE: &[&str] = &["quote", "code", "snippet", "text"];
const OLD_SIDE: &[&str] = &["old", "left", "before", "removed", "deleted", "base"];
/// What models write in a field that they could have left out.
const NOTHING: &[&str] = &["", "none", "na", "null", "nothing", "false", "no"];
const MOST_QUOTES: usize = 12;
/// Quoting takes a pass over the file, and a flood of secrets needs no quotes.
const MOST_QUOTED_SECRETS: usize = 50;
const SECRET_BREAKS: &str = "Anyone who can read the repository can use it. Take it out of the \
    commits that hold it, since a later commit that deletes it leaves it in the history; if it \
    was ever shared, revoke it.";

pub struct Quote {
    pub file: String,
    pub line: Option<u32>,
    pub text: String,
    pub side: Side,
}

/// A finding as a model wrote it, before anything in it is checked.
pub struct Claim {
    /// It has no id, line or evidence yet.
    finding: Finding,
    line: Option<u32>,
    quotes: Vec<Quote>,
}

impl Claim {
    pub fn read(value: &Value, reviewer: &str) -> Self {
        let prose = |names: &[&str]| loose::text(value, names).map(|text| tidy(&text));
        let (file, line) = place(value);
        let breaks = prose(&["breaks", "description", "message", "impact"]);
        let title = prose(&["title", "summary"]).or(breaks.clone());
        let title = title.or(value.as_str().map(tidy));
        let title = text::shorten(title.as_deref().unwrap_or("Untitled finding"), 200);
        Self {
            quotes: quotes_in(value, &file, line),
            line,
            finding: Finding {
                // A word that names no level is neither trusted to block nor hidden among the nits.
                severity: severity_in(value).unwrap_or(Severity::ShouldFix),
                file,
                title: title.into(),
                breaks: breaks.unwrap_or_default(),
                trigger: prose(&["trigger", "input", "when"]).unwrap_or_default(),
                unconfirmed: prose(&["unconfirmed"]).filter(|it| !NOTHING.contains(&&*fold(it))),
                reviewers: vec![reviewer.to_owned()],
                ..Finding::default()
            },
        }
    }

    pub fn discarded(self, reason: String) -> Discarded {
        Discarded {
            id: None,
            file: Some(tidy(&self.finding.file)).filter(|file| !file.is_empty()),
            line: self.line,
            ..Discarded::finding(self.finding, DiscardCause::Ungrounded, reason)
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
    let quotes = items.iter().filter_map(|item| read_quote(item, file, line));
    quotes.take(MOST_QUOTES).collect()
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

/// A quote that was found, and the line at which the model said that it starts.
type Verified = (Evidence, Option<u32>);

impl Grounder<'_> {
    /// Keeps only the verified quotes. The error says why the claim has no ground.
    pub fn ground(&self, claim: &Claim) -> Result<Finding, String> {
        if claim.quotes.is_empty() {
            return Err("it quotes no code".into());
        }
        let mut verified = Vec::new();
        let mut problems = Vec::new();
        for quote in &claim.quotes {
            match self.verify(quote) {
                Ok(evidence) => verified.push((evidence, quote.line)),
                Err(problem) => problems.push(problem),
            }
        }
        if !verified.iter().any(|(quote, _)| self.is_in_change(quote)) {
            if problems.is_empty() {
                return Err("none of its quotes is from a changed file".into());
            }
            return Err(problems.join("; "));
        }
        let line_in_quote = self.put_own_line_first(claim, &mut verified).unwrap_or(0);
        let mut evidence = Vec::new();
        extend_distinct(&mut evidence, verified.into_iter().map(|(quote, _)| quote));
        let finding = self.with_evidence(&claim.finding, evidence, line_in_quote);
        Ok(finding.ok_or("its file cannot be read")?)
    }

    /// Moves the quote that holds the claim's line to the front, and returns that line's offset.
    fn put_own_line_first(&self, claim: &Claim, verified: &mut Vec<Verified>) -> Option<u32> {
        let open = |side| self.open(&claim.finding.file, side).ok();
        let own_file = open(Side::New).or_else(|| open(Side::Old))?;
        let own_change = self.workspace.change.file(&own_file.path);
        let is_own = |path: &str| {
            path == own_file.path || own_change.is_some_and(|file| file.source_path() == path)
        };
        // Which of a quote's lines is meant, by the model's numbering or else by the real one.
        let offset_in = |(quote, stated): &Verified| {
            let starts = stated.iter().chain([&quote.line]);
            let mut offsets = starts.filter_map(|start| claim.line?.checked_sub(*start));
            offsets.find(|offset| *offset <= quote.end_line - quote.line)
        };
        let own = (0..verified.len()).filter(|at| is_own(&verified[*at].0.file));
        let best = own.min_by_key(|at| {
            let (quote, stated) = &verified[*at];
            let start = stated.unwrap_or(quote.line);
            let distance = claim.line.map(|line| line.abs_diff(start));
            let misses_line = offset_in(&verified[*at]).is_none();
            (misses_line, distance, quote.side == Side::Old)
        });
        if let Some(position) = best {
            verified[..=position].rotate_right(1);
            return offset_in(&verified[0]);
        }

        // The claim may name a caller that the change breaks, in an unchanged file, with no quote.
        let line = claim.line.filter(|_| own_change.is_none())?;
        if own_file.line(line)?.contains(char::is_alphanumeric) {
            let mut evidence = own_file.evidence_at(line, line);
            evidence.side = Side::New;
            verified.insert(0, (evidence, None));
        }
        None
    }

    /// The error tells the model what is wrong with the quote.
    pub fn verify(&self, quote: &Quote) -> Result<Evidence, String> {
        let located = self.locate(quote, quote.side);
        match (located, quote.side) {
            // Code that the change leaves alone is new-side code, whatever the model called it.
            (Ok(old), Side::Old) if !self.is_removed(&old) => {
                Ok(self.locate(quote, Side::New).unwrap_or(old))
            }
            (Err(problem), Side::New) if self.locate(quote, Side::Old).is_ok() => Err(format!(
                "{problem}; it is code that the change removes, which needs \"side\": \"old\""
            )),
            (located, _) => located,
        }
    }

    fn locate(&self, quote: &Quote, side: Side) -> Result<Evidence, String> {
        let file = self.open(&quote.file, side)?;
        let found = file.locate(&quote.text, quote.line).map_err(|problem| {
            let shown = text::shorten(&text::inert_line(&tidy(&quote.text)), 80).into_owned();
            let path = text::quote_path(&file.path);
            format!("the quote `{shown}` from {path} {problem}")
        })?;
        Ok(file.evidence_at(found.first, found.last))
    }

    /// Whether the model quoted anything but comments, docstrings or a document.
    pub fn is_code(&self, evidence: &Evidence, quote: &Quote) -> bool {
        let Ok(file) = self.open(&evidence.file, evidence.side) else {
            return false;
        };
        let code = code_only(&file.path, &file.text);
        let up_to_end = code.lines().take(evidence.end_line as usize);
        let quoted = up_to_end.skip(evidence.line as usize - 1);
        let lines: Vec<_> = quoted.map(squash).collect();
        let written = squash(&quote.text);
        let is_quoted =
            |line: &String| line.contains(char::is_alphanumeric) && written.contains(line.as_str());
        let quotes_code = lines.iter().any(is_quoted) || lines.concat().contains(&written);
        quotes_code && !is_document(&file.path)
    }
}

/// The credentials that the change adds, as blockers.
pub fn added_secrets(grounder: &Grounder) -> Vec<Finding> {
    let mut findings = Vec::new();
    let mut ids = HashSet::new();
    for file in &grounder.workspace.change.files {
        for leak in &file.leaks {
            let mut found = secret(&file.path, leak);
            if findings.len() < MOST_QUOTED_SECRETS
                && let Ok(source) = grounder.open(&file.path, Side::New)
            {
                found.evidence = vec![source.evidence_at(leak.line, leak.line)];
            }
            if ids.insert(found.id.clone()) {
                findings.push(found);
            }
        }
    }
    findings
}

pub fn passing_secret(PassingLeak { commit, path, leak }: &PassingLeak) -> Finding {
    let (commit, kind) = (commit.to_string(), &leak.kind);
    Finding {
        title: format!("Commit {commit:.10} adds a secret ({kind}) that a later one only hides"),
        reviewers: vec![HISTORY_SCAN.into()],
        ..secret(path, leak)
    }
}

fn secret(path: &str, leak: &Leak) -> Finding {
    let withheld = Evidence {
        file: path.to_owned(),
        line: leak.line,
        end_line: leak.line,
        quote: format!("[masked {}]", leak.kind),
        side: Side::New,
        copies: 1,
        neighbours: Vec::new(),
    };
    Finding {
        // Masked lines look alike, so the id also tells one secret from the next.
        id: digest::short([path, &leak.fingerprint]),
        severity: Severity::Blocker,
        file: path.to_owned(),
        line: leak.line,
        title: format!("The change adds a secret ({})", leak.kind),
        breaks: SECRET_BREAKS.into(),
        trigger: "Pushing this branch.".into(),
        evidence: vec![withheld],

        reviewers: vec!["secret-scan".into()],

        is_secret: true,
        ..Finding::default()
    }
}
