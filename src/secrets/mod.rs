//! Finds secrets in text and masks them without moving a line.
//!
//! A secret is found in one of three ways: by its shape (`shaped`), by the name that it is given
//! to (`named`), or by looking random or like a password (`guessed`).

#[cfg(test)]
mod corpus;
mod guessed;
mod leak;
#[cfg(test)]
mod leak_tests;
mod named;
mod reader;
mod secret;
mod secret_file;
mod shaped;
#[cfg(test)]
mod tests;
mod value;

use std::borrow::Cow;

use crate::text::digest;
use secret::Secret;

pub use leak::{HeldSecrets, Leak, added_leaks};
pub use named::LINES_TO_NAME;
pub use secret_file::is_secret_file;
pub use shaped::needs_whole_file;

/// A mask gives the length, and equal values get equal masks, so that the code can still be reviewed.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets = shaped::find(text);
    secrets.extend(named::find(text));
    secrets.extend(guessed::passwords(text));
    secrets.extend(guessed::random_values(text));
    if secrets.is_empty() {
        return text.into();
    }

    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for Secret { span, kind, .. } in secret::merged(secrets) {
        let value = &text[span.clone()];
        // A short value could be guessed from its digest, so it gets only a digit or two of that.
        let tag = &digest::of([value])[..(value.len() / 10).clamp(1, 4)];
        masked += &text[copied..span.start];
        masked += &format!("[masked {kind}: {} chars #{tag}]", value.chars().count());
        copied = span.end;
    }
    masked.push_str(&text[copied..]);
    masked.into()
}

/// Each mask as `[masked KIND]`, which is how stored quotes and ids have it.
pub fn with_plain_masks(text: &str) -> Cow<'_, str> {
    if !text.contains(" chars #") {
        return text.into();
    }
    let mut pieces = text.split("[masked ");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (inside, rest) = piece.split_at(piece.find(']').unwrap_or(piece.len()));
        let kind = inside.split(':').next().unwrap_or_default();
        plain += &format!("[masked {kind}{rest}");
    }
    plain.into()
}

/// If not, a file holds `text` after masking only if it did before.
pub fn could_be_part_of_mask(text: &str) -> bool {
    let is_of_mask = |word: &str| {
        let mut known = shaped::kinds().chain(["masked secret password private key chars"]);
        word.bytes().all(|byte| byte.is_ascii_hexdigit()) || known.any(|it| it.contains(word))
    };
    text.contains(['[', ']']) || text.split([' ', ':', '#']).all(is_of_mask)
}
