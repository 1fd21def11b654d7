//! Values with a credential's shape that are no reason to stop a push. They are still masked.

use std::ops::Range;

use super::cursor::Cursor;
use super::name;
use super::random::is_predictable;
use crate::text::has_any;

const PLACEHOLDERS: &[&str] = &[
    "example",
    "xxxxxx",
    "000000000000",
    "placeholder",
    "redacted",
    "your_",
    "your-",
    "changeme",
    "notreal",
    "notareal",
];
/// So short that, in mixed case, a real token could hold one by chance.
const SHORT_PLACEHOLDERS: &[&str] = &["FAKE", "fake", "Fake", "DUMMY", "dummy", "Dummy"];
/// Only Firebase's settings for a client have these beside the key.
const FIREBASE_FIELDS: &[&str] = &[
    "firebaseconfig",
    "firebaseoptions",
    "firebaseapp.com",
    "authdomain",
    "messagingsenderid",
    "gcm_sender_id",
];
const SIZE_OF_SETTINGS: usize = 400;

/// Whether a person typed it: it says so, or most of it repeats or counts up.
pub fn is_made_up(token: &str) -> bool {
    has_any(&token.to_ascii_lowercase(), PLACEHOLDERS)
        || has_any(token, SHORT_PLACEHOLDERS)
        || is_predictable(token)
}

/// Firebase has every client carry its key. A key for any other Google service looks the same.
pub fn is_firebase_key(text: &str, key: &Range<usize>) -> bool {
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
    .concat();
    name == "apikey" && has_any(&object.to_ascii_lowercase(), FIREBASE_FIELDS)
}

/// The last name in `text`, in lower case and letters only. A property list's tags are not names.
fn name_before(text: &str) -> String {
    let names = text.rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut names = names.filter(|name| !matches!(*name, "" | "key" | "string"));
    name::words(names.next().unwrap_or_default()).concat()
}

/// A presigned address names the key that signed it, and holds nothing to sign with.
pub fn is_in_signed_address(text: &str, key: &Range<usize>) -> bool {
    ["Credential=", "AWSAccessKeyId="]
        .iter()
        .any(|name| text[..key.start].ends_with(name))
}
