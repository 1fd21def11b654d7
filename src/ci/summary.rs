//! The state that outlives a job, kept in the last line of the summary comment.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use flate2::Compression;
use flate2::read::{ZlibDecoder, ZlibEncoder};
use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::Sha256;

use super::threads::Fixes;
use crate::domain::{ChangeMark, Finding};
use crate::error::{Context, Error, Result};
use crate::gate::{Case, LastReview, Review, State};
use crate::output::cut_markdown;
use crate::state::Branch;

pub const SUMMARY_MARKER: &str = "<!-- diff-review summary -->";
const STATE_START: &str = "<!-- diff-review state ";
const VERSION: u32 = 3;
/// GitHub's limit is 65,536 characters.
const LONGEST_COMMENT: usize = 65_000;
const LONGEST_STATE: usize = 45_000;

#[derive(Default, Serialize, Deserialize)]
pub struct CommentState {
    #[serde(rename = "state")]
    pub branch: Branch,
    /// The stored results that replay the last review.
    pub results: BTreeMap<String, Value>,
    /// The change that the comment is about, and so the one that a person's command is about.
    pub shown: Option<ChangeMark>,
    /// By a comment's id, the commit that was shown when its command had to be put off.
    #[serde(default)]
    pub put_off: BTreeMap<String, String>,
    #[serde(default)]
    pub fixes: Fixes,
}

/// Anyone with write access can edit our comment; with a secret, they cannot edit the state in it.
pub struct Seal<'a> {
    pub secret: Option<&'a str>,
    /// Keeps one request's state from being copied to another.
    pub request: &'a str,
}

impl Seal<'_> {
    fn sign(&self, encoded: &str) -> Option<String> {
        let mut mac = Hmac::<Sha256>::new_from_slice(self.secret?.as_bytes()).ok()?;
        mac.update(format!("{}\n{encoded}", self.request).as_bytes());
        Some(BASE64_STANDARD.encode(mac.finalize().into_bytes()))
    }
}

impl CommentState {
    /// `None` when it is damaged, or not what we wrote.
    pub fn read(comment: &str, seal: &Seal) -> Result<Option<Self>> {
        let line = comment.trim_end().lines().last();
        let line = line.and_then(|line| line.strip_prefix(STATE_START)?.strip_suffix(" -->"));
        let words: Vec<_> = line.unwrap_or_default().split(' ').collect();
        if words[0].parse().ok() > Some(VERSION) {
            let error = Error::new("the summary comment was written by a newer diff-review");
            return Err(error.hint("Upgrade diff-review; the comment is left as it is."));
        }
        let [_, encoded, signature] = words[..] else {
            return Ok(None);
        };
        if seal.sign(encoded).is_some_and(|own| own != signature) {
            return Ok(None);
        }
        let packed = BASE64_STANDARD.decode(encoded).unwrap_or_default();
        let json = ZlibDecoder::new(packed.as_slice()).take(16 << 20);
        Ok(serde_json::from_reader(BufReader::new(json)).ok())
    }

    fn encode(&self, seal: &Seal) -> Result<String> {
        let json = serde_json::to_vec(self).context("cannot encode the state")?;
        let mut packed = Vec::new();
        ZlibEncoder::new(json.as_slice(), Compression::best())
            .read_to_end(&mut packed)
            .context("cannot encode the state")?;
        let encoded = BASE64_STANDARD.encode(packed);
        let signature = seal.sign(&encoded).unwrap_or_else(|| "unsigned".into());
        Ok(format!("{STATE_START}{VERSION} {encoded} {signature} -->"))
    }

    /// Gives up the replay, then scripts, then the record of fixes, then prose, then all but ten
    /// blockers. The rounds and the decisions always stay.
    fn encode_to_fit(mut self, seal: &Seal) -> Result<String> {
        let savings: [fn(&mut Self); 7] = [
            |_| {},
            |it| it.results.clear(),
            |it| drop_reproductions(&mut it.branch.state),
            |it| it.fixes = Fixes::default(),
            |it| shorten(&mut it.branch.state, 160, usize::MAX),
            |it| shorten(&mut it.branch.state, 20, usize::MAX),
            |it| shorten(&mut it.branch.state, 20, 10),
        ];
        for save in savings {
            save(&mut self);
            let encoded = self.encode(seal)?;
            if encoded.len() <= LONGEST_STATE {
                return Ok(encoded);
            }
        }
        Err(Error::new("the review's state does not fit a comment")
            .hint("Keep it with --state-dir."))
    }

    /// `ending` is never cut.
    pub fn into_comment(self, page: &str, ending: &str, seal: &Seal) -> Result<String> {
        let state = self.encode_to_fit(seal)?;
        let room = LONGEST_COMMENT.saturating_sub(state.len() + ending.len());
        let page = cut_markdown(page, room);
        Ok(format!("{SUMMARY_MARKER}\n{page}{ending}\n{state}"))
    }
}

fn reviews<'s>(
    cases: &'s mut [Case],
    last: &'s mut [LastReview],
) -> impl Iterator<Item = &'s mut Review> {
    let rounds = cases.iter_mut().flat_map(|case| &mut case.rounds);
    rounds.chain(last.iter_mut().map(|last| &mut last.review))
}

/// Keeps at most `most` findings in each list, and returns them all.
fn findings(state: &mut State, most: usize) -> Vec<&mut Finding> {
    let mut lists = vec![&mut state.cleared];
    lists.extend(state.decisions.iter_mut().map(|it| &mut it.accepted));
    for review in reviews(&mut state.cases, &mut state.last_reviews) {
        lists.extend([&mut review.findings, &mut review.fixed]);
    }
    state.blockers.truncate(most);
    let mut all = Vec::from_iter(state.blockers.iter_mut().map(|it| &mut it.finding));
    for list in lists {
        list.truncate(most);
        all.extend(list);
    }
    all
}

fn drop_reproductions(state: &mut State) {
    for finding in findings(state, usize::MAX) {
        finding.reproduction = None;
    }
}

/// Keeps at most so many characters of prose, and so many findings in each list.
fn shorten(state: &mut State, most_characters: usize, most_findings: usize) {
    state.refutations.clear();
    state.cleared.clear();
    for review in reviews(&mut state.cases, &mut state.last_reviews) {
        review.files.clear();
        review.findings.retain(|finding| finding.blocking);
    }
    for finding in findings(state, most_findings) {
        finding.challenge_reason = None;
        finding.also.clear();
        finding.evidence.truncate(2);
        for prose in [&mut finding.breaks, &mut finding.trigger] {
            *prose = crate::text::shorten(prose, most_characters).into_owned();
        }
    }
}
