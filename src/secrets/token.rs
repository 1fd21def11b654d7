//! Tokens that a prefix announces, such as a vendor's.

use std::collections::HashMap;
use std::ops::Range;

use super::cursor::{Cursor, REACH};
use super::secret::{Proof, Secret};
use super::value::{looks_random, reads_as_words};

const LONGEST: usize = 4096;

/// The prefix, then at least `least` letters, digits or `also` characters.
pub struct Shape {
    pub kind: &'static str,
    pub least: usize,
    pub also: &'static str,
    pub proof: Proof,
}

/// For each kind of token, where its last very long body ends. A prefix inside one is not read
/// again, or a line of prefixes would take seconds.
pub type LongRuns = HashMap<&'static str, usize>;

impl Shape {
    pub fn read(
        &self,
        text: &str,
        prefix: Range<usize>,
        long_runs: &mut LongRuns,
    ) -> Option<Secret> {
        let starts_word = match text.as_bytes()[..prefix.start] {
            [.., b'\\', b'n' | b't'] | [.., b'%', _, _] | [] => true,
            [.., before] => !before.is_ascii_alphanumeric() && before != b'+',
        };
        let was_read = |end: &usize| prefix.end + REACH < *end;
        if !starts_word || long_runs.get(self.kind).is_some_and(was_read) {
            return None;
        }
        let also = self.also.as_bytes();
        let body = Cursor::new(text, prefix.end)
            .take_up_to(LONGEST, |it| {
                it.is_ascii_alphanumeric() || also.contains(&it)
            })
            .trim_end_matches('.');
        if body.len() > REACH {
            long_runs.insert(self.kind, prefix.end + body.len());
        }
        if body.len() < self.least {
            return None;
        }
        let (start, fits) = match &text[prefix.clone()] {
            "AKIA" | "ASIA" => (
                prefix.start,
                body.len() == self.least && !body.contains(char::is_lowercase),
            ),
            "AIza" => (prefix.start, body.len() <= self.least + 4),
            "eyJ" => (prefix.start, body.matches('.').count() >= 2),
            "SG." => (prefix.start, body.matches('.').count() == 1),
            "Bearer " | "Basic " => (prefix.end, looks_random(body)),
            _ => (prefix.start, !is_name(body)),
        };
        fits.then_some(Secret {
            span: start..prefix.end + body.len(),
            kind: self.kind,
            proof: self.proof,
        })
    }
}

/// One random token in a hundred reads as words, but it has more capitals than a name.
fn is_name(body: &str) -> bool {
    let capitals = body.bytes().filter(u8::is_ascii_uppercase).count();
    let mixes_case = capitals * 4 > body.len() && body.contains(char::is_lowercase);
    reads_as_words(body) && !mixes_case
}
