//! Tells which secrets an edit adds that are reason to stop a push.

use std::collections::HashSet;

use super::paths::is_secret_file;
use super::secret::{self, Proof, Secret};
use super::{fingerprint, harmless, key_block, rules, secret_file};
use crate::text::digest;

/// A vendor token or private key that a change adds, or a password in a file such as `.env`.
#[derive(Clone, Debug)]
pub struct Leak {
    pub line: u32,
    pub kind: &'static str,
    /// Tells one secret from another without holding it.
    pub fingerprint: String,
    /// The digest of the value, or of each line of a key.
    parts: Vec<String>,
}

/// The secrets of some files, as digests.
#[derive(Default)]
pub struct HeldSecrets(HashSet<String>);

impl HeldSecrets {
    pub fn add_file(&mut self, path: &str, text: &str) {
        let mut found = rules::find(text);
        if is_secret_file(path) {
            found.extend(secret_file::passwords(path, text, &found));
        }
        self.0
            .extend(found.into_iter().map(|it| digest::of([&text[it.span]])));
    }

    pub fn contains(&self, leak: &Leak) -> bool {
        leak.parts.iter().all(|part| self.0.contains(part))
    }
}

/// The leaks in `new` that `old` did not hold. A key's many lines count once.
pub fn added_leaks(path: &str, old: &str, new: &str) -> Vec<Leak> {
    let found = rules::find(new);
    let mut added = leaked(path, new, &found);
    if !added.is_empty() {
        let mut held = HeldSecrets::default();
        held.add_file(path, old);
        added.retain(|it| !held.0.contains(&digest::of([&new[it.span.clone()]])));
    }
    if added.is_empty() {
        return Vec::new();
    }
    let naming_spans = fingerprint::spans(new, &found);
    let mut leaks: Vec<Leak> = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    let mut key_goes_on_until = 0;
    for Secret { span, kind, proof } in added {
        line += new[counted..span.start].matches('\n').count() as u32;
        counted = span.start;
        let covering = naming_spans.partition_point(|it| it.end <= span.start);
        let naming = match naming_spans.get(covering) {
            Some(wider) if proof == Proof::Certain => &new[wider.clone()],
            _ => &new[span.clone()],
        };
        let part = digest::of([&new[span]]);
        let is_key = kind == key_block::KIND;
        match leaks.last_mut() {
            Some(key) if is_key && line <= key_goes_on_until => {
                key.fingerprint = digest::short([&key.fingerprint, naming]);
                key.parts.push(part);
            }
            _ => leaks.push(Leak {
                line,
                kind,
                fingerprint: digest::short([naming]),
                parts: vec![part],
            }),
        }
        key_goes_on_until = if is_key { line + 1 } else { 0 };
    }
    leaks
}

/// In order and without overlaps.
fn leaked(path: &str, text: &str, found: &[Secret]) -> Vec<Secret> {
    let mut certain = found.to_vec();
    certain.retain(|it| it.proof == Proof::Certain);
    let mut leaked = secret::merged(certain);
    let mut passwords = Vec::new();
    if is_secret_file(path) {
        passwords = secret_file::passwords(path, text, found);
        // A token is judged by its own rules, whatever name it is given to.
        passwords.retain(|password| {
            let next = leaked.partition_point(|it| it.span.end <= password.span.start);
            leaked
                .get(next)
                .is_none_or(|it| it.span.start >= password.span.end)
        });
    }
    // One line of a real key can be predictable, so keys count if any line is not.
    let is_key = |it: &Secret| it.kind == key_block::KIND;
    let is_random_line = |it: &Secret| {
        it.span.len() >= key_block::SHORTEST_FULL_LINE
            && !super::random::is_predictable(&text[it.span.clone()])
    };
    let has_real_key = leaked.iter().any(|it| is_key(it) && is_random_line(it));
    leaked.retain(|it| {
        if is_key(it) {
            return has_real_key;
        }
        !harmless::is_made_up(&text[it.span.clone()])
            && !harmless::is_firebase_key(text, &it.span)
            && !harmless::is_in_signed_address(text, &it.span)
    });
    leaked.append(&mut passwords);
    secret::merged(leaked)
}
