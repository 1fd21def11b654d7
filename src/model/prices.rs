//! Dollars per million tokens.

use serde::Deserialize;

use super::tokens::Tokens;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    input: f64,
    output: f64,
    cache_read: Option<f64>,
    cache_write: Option<f64>,
    #[serde(skip)]
    long_context: Option<LongContext>,
}

/// A request with more input than `above_tokens` costs these multiples.
#[derive(Clone, Copy, Debug)]
pub struct LongContext {
    pub above_tokens: u64,
    pub input_factor: f64,
    pub output_factor: f64,
}

impl Price {
    pub(super) const FREE: Self = Self::new(0.0, 0.0);

    pub(super) const fn new(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            cache_read: None,
            cache_write: None,
            long_context: None,
        }
    }

    /// Writing to the cache costs a quarter more than plain input.
    pub(super) fn with_cache(mut self, cache_read: f64) -> Self {
        self.cache_read = Some(cache_read);
        self.cache_write = Some(self.input * 1.25);
        self
    }

    pub(super) fn with_long_context(mut self, long_context: LongContext) -> Self {
        self.long_context = Some(long_context);
        self
    }

    pub fn is_valid(&self) -> bool {
        let rates = [
            Some(self.input),
            Some(self.output),
            self.cache_read,
            self.cache_write,
        ];
        rates
            .into_iter()
            .flatten()
            .all(|rate| rate.is_finite() && rate >= 0.0)
    }

    pub fn of_input(&self, tokens: usize) -> f64 {
        self.cost(&Tokens {
            input: tokens as u64,
            ..Tokens::default()
        })
    }

    pub(super) fn cost(&self, tokens: &Tokens) -> f64 {
        let fresh = tokens
            .input
            .saturating_sub(tokens.cache_read)
            .saturating_sub(tokens.cache_write);
        let mut input = fresh as f64 * self.input
            + tokens.cache_read as f64 * self.cache_read.unwrap_or(self.input)
            + tokens.cache_write as f64 * self.cache_write.unwrap_or(self.input);
        let mut output = tokens.output as f64 * self.output;
        if let Some(long) = self.long_context
            && tokens.input > long.above_tokens
        {
            input *= long.input_factor;
            output *= long.output_factor;
        }
        (input + output) / 1e6
    }
}
