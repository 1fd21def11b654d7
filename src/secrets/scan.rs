//! Masks the secrets in a text.

use std::borrow::Cow;

use super::secret::{self, Secret};
use super::{key_block, random, rules};
use crate::text::digest;

/// How far above a value its name may be.
pub const LINES_TO_NAME: usize = 5;

/// A mask gives the length, and equal values get equal masks, so that the code can still be reviewed.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut secrets = rules::find(text);
    secrets.extend(random::find(text).into_iter().map(Secret::guessed));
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

/// Whether any line here may be part of a private key, which no line tells by itself.
pub fn needs_whole_file(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), key_block::MARKER.as_bytes()).is_some()
}
