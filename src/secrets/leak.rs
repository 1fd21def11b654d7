//! Tells which secrets an edit adds that are reason to stop a push.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::reader::Cursor;
use super::secret::{self, Proof, Secret};
use super::secret_file::{self, is_secret_file};
use super::shaped::{self, PRIVATE_KEY, SHORTEST_KEY_LINE};
use super::value::{is_made_up, is_predictable, looks_random, words};
use super::{guessed, named};
use crate::text::{digest, has_any};

/// Only Firebase's settings for a client have these beside the key.
const FIREBASE_FIELDS: &str = "firebaseconfig firebaseoptions firebaseapp.com authdomain \
    messagingsenderid gcm_sender_id";
const SIZE_OF_SETTINGS: usize = 400;
const LONGEST_VALUE: usize = 4096;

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
        let mut found = shaped::find(text);
        found.extend(named::find(text));
        found.extend(guessed::passwords(text));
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
    let mut found = shaped::find(new);
    if is_secret_file(path) {
        found.extend(named::find(new));
    }
    let mut added = leaked(path, new, &found);
    if !added.is_empty() {
        let mut held = HeldSecrets::default();
        held.add_file(path, old);
        added.retain(|it| !held.0.contains(&digest::of([&new[it.span.clone()]])));
    }
    if added.is_empty() {
        return Vec::new();
    }

    let fingerprinted = fingerprint_spans(new, &found);
    let mut leaks: Vec<Leak> = Vec::new();
    let mut line = 1;
    let mut counted = 0;
    let mut key_goes_on_until = 0;
    for Secret { span, kind, proof } in added {
        line += new[counted..span.start].matches('\n').count() as u32;
        counted = span.start;
        let covering = fingerprinted.partition_point(|it| it.end <= span.start);
        let source = match fingerprinted.get(covering) {
            Some(wider) if proof == Proof::Certain => &new[wider.clone()],
            _ => &new[span.clone()],
        };
        let part = digest::of([&new[span]]);
        let is_key = kind == PRIVATE_KEY;
        match leaks.last_mut() {
            Some(key) if is_key && line <= key_goes_on_until => {
                key.fingerprint = digest::short([&key.fingerprint, source]);
                key.parts.push(part);
            }
            _ => leaks.push(Leak {
                line,
                kind,
                fingerprint: digest::short([source]),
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
    let is_key = |it: &Secret| it.kind == PRIVATE_KEY;
    let is_random_line =
        |it: &Secret| it.span.len() >= SHORTEST_KEY_LINE && !is_predictable(&text[it.span.clone()]);
    let has_real_key = leaked.iter().any(|it| is_key(it) && is_random_line(it));
    leaked.retain(|it| {
        if is_key(it) {
            return has_real_key;
        }
        !is_made_up(&text[it.span.clone()])
            && !is_firebase_key(text, &it.span)
            && !is_in_signed_address(text, &it.span)
    });
    leaked.append(&mut passwords);
    secret::merged(leaked)
}

/// Firebase has every client carry its key. A key for any other Google service looks the same.
fn is_firebase_key(text: &str, key: &Range<usize>) -> bool {
    if !text[key.clone()].starts_with("AIza") {
        return false;
    }
    let start = text.ceil_char_boundary(key.start.saturating_sub(SIZE_OF_SETTINGS));
    let end = text.floor_char_boundary(key.end + SIZE_OF_SETTINGS);
    let before = &text[start..key.start];
    let name = name_before(before);
    if name == "currentkey" || name.contains("firebase") && name.ends_with("apikey") {
        return true;
    }
    // The object that holds the key, from the start of the line that opens it.
    let opening = before.rfind(['{', '(', '}', ')']).unwrap_or(0);
    let heading = Cursor::new(before, opening).line_before();
    let rest = text[key.end..end]
        .split(['}', ')'])
        .next()
        .unwrap_or_default();
    let is_inside = !before[opening..].starts_with(['}', ')']);
    let object = [
        if is_inside { heading } else { "" },
        &before[opening..],
        rest,
    ]
    .concat()
    .to_ascii_lowercase();
    name == "apikey" && FIREBASE_FIELDS.split(' ').any(|it| object.contains(it))
}

/// The last name in `text`, in lower case and letters only. A property list's tags are not names.
fn name_before(text: &str) -> String {
    let names = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut names = names.filter(|name| !matches!(*name, "" | "key" | "string"));
    words(names.next().unwrap_or_default()).concat()
}

/// A presigned address names the key that signed it, and holds nothing to sign with.
fn is_in_signed_address(text: &str, key: &Range<usize>) -> bool {
    ["Credential=", "AWSAccessKeyId="]
        .iter()
        .any(|name| text[..key.start].ends_with(name))
}

/// Built only for a change that adds a token.
#[expect(clippy::expect_used, reason = "a constant, which the tests build")]
static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?i:passw|_pass|_pwd|secret|token|credential|(?:_|-|api|access|account)key)[\w-]*";
    let sign = r"(?:(?::[A-Za-z: &']*|string )= |:=|=>|={1,3}|:)";
    let pattern = format!(r#"(?-u){name}["'\] \t]*{sign}[ \t]*"#);
    Regex::new(&pattern).expect("a valid pattern")
});

/// The text that each leak's fingerprint is made from, in order: its token, with whatever else is
/// in the same plainly assigned value or URL password.
///
/// Stored dismissals hold ids made from it, so this must not change with the rules for masking.
fn fingerprint_spans(text: &str, found: &[Secret]) -> Vec<Range<usize>> {
    let mut secrets = found.to_vec();
    secrets.retain(|secret| secret.proof < Proof::Named);
    let values = ASSIGNMENT
        .find_iter(text)
        .filter_map(|it| assigned_value(it.as_str(), Cursor::new(text, it.end())));
    secrets.extend(values.map(Secret::named));
    secret::merged(secrets)
        .into_iter()
        .map(|it| it.span)
        .collect()
}

fn assigned_value(name_and_sign: &str, mut cursor: Cursor) -> Option<Range<usize>> {
    if let [b'b' | b'r' | b'u', b'"' | b'\'', ..] = cursor.rest() {
        cursor.at += 1;
    }
    let quote = cursor.peek().filter(|byte| b"\"'`".contains(byte));
    cursor.at += usize::from(quote.is_some());
    let value = cursor.take_up_to(LONGEST_VALUE, |byte| match quote {
        Some(quote) => byte != quote && byte.is_ascii_graphic(),
        None => byte.is_ascii_alphanumeric() || b"+/=_-!@#.".contains(&byte),
    });
    let after = cursor.peek();
    let is_whole = if quote.is_some() {
        after == quote
    } else {
        let is_plain_token = !value.contains('_') && looks_random(value);
        let could_be_code = (value.contains('.') || after == Some(b';')) && !is_plain_token;
        after.is_none_or(|byte| b" \t\r\n&\"';".contains(&byte)) && !could_be_code
    };
    let is_other = value.starts_with(['$', '%', '<', '[', '*'])
        || has_any(value, &["{", "://"])
        || value.starts_with(['/', '.', '~']) && (value.contains('.') || !looks_random(value));
    let name = name_and_sign
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c))
        .next()?;
    let name = name.to_ascii_lowercase();
    let is_password = ["password", "passwd", "_pass", "_pwd"]
        .iter()
        .any(|it| name.ends_with(it))
        && value.contains(|c: char| c.is_ascii_digit() || "!@#".contains(c))
        && (quote.is_some() || !value.contains('_'));
    (is_whole && !is_other && (is_password || looks_random(value)))
        .then(|| cursor.at - value.len()..cursor.at)
}
