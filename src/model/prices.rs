//! Tokens, and what they cost.

use serde::Deserialize;
use serde_json::Value;

/// The tokens of one request. `input` includes the cached ones.
#[derive(Clone, Copy, Default)]
pub struct Tokens {
    pub input: u64,
    pub cache_read: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Tokens {
    /// Reads Anthropic's `usage`, whose input count leaves out the cached tokens.
    pub fn of_anthropic(usage: &Value) -> Self {
        let cache_read = count(&usage["cache_read_input_tokens"]);
        let cache_write = count(&usage["cache_creation_input_tokens"]);
        let cached = cache_read.saturating_add(cache_write);
        Self {
            input: count(&usage["input_tokens"]).saturating_add(cached),
            cache_read,
            cache_write,
            output: count(&usage["output_tokens"]),
        }
    }

    /// Applies `operation` to each pair of counts.
    pub fn combine(self, other: Self, operation: fn(u64, u64) -> u64) -> Self {
        Self {
            input: operation(self.input, other.input),
            cache_read: operation(self.cache_read, other.cache_read),
            cache_write: operation(self.cache_write, other.cache_write),
            output: operation(self.output, other.output),
        }
    }
}

/// A count in a server's answer, or zero if it is missing or malformed.
pub fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

/// An estimate. Code has short tokens, so it errs towards too many.
pub fn tokens_in(bytes: usize) -> usize {
    bytes * 2 / 5
}

pub fn bytes_in(tokens: usize) -> usize {
    tokens.saturating_mul(5) / 2
}

/// Dollars per million tokens.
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
struct LongContext {
    above_tokens: u64,
    input_factor: f64,
    output_factor: f64,
}

impl Price {
    pub(super) fn of_anthropic(model: &str) -> Option<Self> {
        Some(match model {
            "claude-opus-5-6" => Self::new(4.0, 20.0).with_cache(0.2),
            "claude-sonnet-5-6" => Self::new(2.0, 10.0).with_cache(0.1),
            "claude-fable-5-2" => Self::new(8.0, 40.0).with_cache(0.2),
            "claude-haiku-5-5" => Self::new(0.1, 0.5)
                .with_cache(0.01)
                .dearer_above(100_000, 5.0, 5.0),
            _ => return None,
        })
    }

    pub(super) fn of_openai(model: &str) -> Option<Self> {
        Some(match model {
            "gpt-6.2-sol" => Self::new(2.0, 10.0)
                .with_cache(0.1)
                .dearer_above(272_000, 2.0, 1.5),
            "gpt-6.1-terra" => Self::new(1.0, 5.0),
            "gpt-6-luna" => Self::new(0.1, 0.5),
            _ => return None,
        })
    }

    pub(super) fn new(input: f64, output: f64) -> Self {
        Self {
            input,
            output,
            ..Self::default()
        }
    }

    /// Writing to the cache costs a quarter more than plain input.
    fn with_cache(mut self, cache_read: f64) -> Self {
        self.cache_read = Some(cache_read);
        self.cache_write = Some(self.input * 1.25);
        self
    }

    fn dearer_above(mut self, above_tokens: u64, input_factor: f64, output_factor: f64) -> Self {
        self.long_context = Some(LongContext {
            above_tokens,
            input_factor,
            output_factor,
        });
        self
    }

    pub fn is_valid(&self) -> bool {
        let cache_rates = self.cache_read.into_iter().chain(self.cache_write);
        let mut rates = cache_rates.chain([self.input, self.output]);
        rates.all(|rate| rate.is_finite() && rate >= 0.0)
    }

    pub fn of_input(&self, tokens: usize) -> f64 {
        self.cost(&Tokens {
            input: tokens as u64,
            ..Tokens::default()
        })
    }

    pub(super) fn cost(&self, tokens: &Tokens) -> f64 {
        let cached = tokens.cache_read.saturating_add(tokens.cache_write);
        let fresh = tokens.input.saturating_sub(cached);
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
