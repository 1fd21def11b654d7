//! Counts of tokens, and how they relate to bytes.

/// Of one request. `input` includes the cached tokens.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

/// Code has short tokens, so this errs towards too many.
pub fn tokens_in(bytes: usize) -> usize {
    bytes * 2 / 5
}

pub fn bytes_in(tokens: usize) -> usize {
    tokens.saturating_mul(5) / 2
}
