//! Reads a failed request: what went wrong, what to do, and whether to try again.

use std::time::Duration;

use serde_json::Value;

use super::overflow;
use crate::error::{Error, Kind};
use crate::secrets;
use crate::text;
use crate::text::has_any;
use crate::text::loose;

pub struct Failure {
    pub error: Error,
    /// How often this kind is worth repeating; the `retries` setting may allow fewer.
    pub most_retries: u32,
    pub retry_after: Option<Duration>,
    /// A rate limit or an overload, which passes if one waits.
    pub is_busy: bool,
    /// The server's words in lower case, if it rejected the form of the request.
    pub rejection: Option<String>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            most_retries: 0,
            retry_after: None,
            is_busy: false,
            rejection: None,
        }
    }
}

pub const SEND_LESS: &str = "Lower `batch_tokens`, or use a model with a larger context.";
pub const TRY_LATER: &str = "Run again later, or choose another model with --model.";
const KEY_REFUSED: &str =
    "The API key was refused: check it. `diff-review doctor` shows where it comes from.";

const SPEND_CAP: &[&str] = &[
    "spend_limit",
    "spend limit",
    "insufficient_quota",
    "credit_balance",
    "credit balance",
    "usage_limit_exceeded",
    "usage limits",
    "billing_error",
];
const NO_TOOLS: &[&str] = &[
    "does not support tools",
    "tools are not supported",
    "support tool use",
    "requires --jinja",
    "enable-auto-tool-choice",
    "function calling is not",
    "tool calling is not",
    "`tool calling` is not",
    "tools is not supported",
    "support function calling",
    "support tool calling",
];
/// What a rejected request is said to be about, and the hint for that.
const REJECTIONS: &[(&[&str], &str)] = &[
    (
        &["anthropic-workspace-id"],
        "This key needs a workspace: set ANTHROPIC_CUSTOM_HEADERS to `anthropic-workspace-id: ID`, or add that to `headers`.",
    ),
    (&["api key", "api_key"], KEY_REFUSED),
    (
        &[
            "invalid model",
            "valid model",
            "unknown model",
            "model_not_found",
        ],
        "Check the model's name.",
    ),
    (
        &["effort", "think value"],
        "This model does not take that `effort`: change it, or leave it unset.",
    ),
    (
        &["max_tokens", "max_completion_tokens", "max_output_tokens"],
        "Set `max_output_tokens` to what this model allows.",
    ),
];

impl Failure {
    pub fn transient(error: Error) -> Self {
        Self {
            most_retries: u32::MAX,
            ..error.into()
        }
    }

    /// More often a wrong address than a passing fault.
    pub fn doubtful(error: Error) -> Self {
        Self {
            most_retries: 2,
            ..error.into()
        }
    }

    pub fn cut_short() -> Self {
        Self::transient(
            Error::new("the reply was cut off before its end")
                .hint("Check the connection and run again."),
        )
    }

    /// An error object that came with HTTP 200, in the body or in a stream.
    pub fn embedded(body: &Value) -> Self {
        let status = implied_status(body.get("error").unwrap_or(body));
        Self::classify(status, "the server reported an error", &body.to_string())
    }

    pub fn of_status(status: u16, body: &str) -> Self {
        Self::classify(status, &format!("the server answered HTTP {status}"), body)
    }

    fn classify(status: u16, what: &str, body: &str) -> Self {
        let lower = body.to_lowercase();
        let mentions = |phrases: &[&str]| has_any(&lower, phrases);
        let error = Error::new(format!("{what}: {}", explanation(body)));
        let (kind, hint) = match status {
            401 => (Kind::NoAccess, KEY_REFUSED),
            _ if status == 402 || mentions(SPEND_CAP) => (
                Kind::Final,
                "Add credit, or raise the account's spend limit.",
            ),
            403 => (Kind::Final, "Check that the API key may use this model."),
            _ if overflow::is_reported(status, &lower) => (Kind::Overflow, SEND_LESS),
            _ if mentions(NO_TOOLS) => (Kind::NoNativeTools, "Use a model that has tool calls."),
            404 => (Kind::Final, "Check the model's name and --base-url."),
            405 | 415 => (
                Kind::Final,
                "Check --base-url, and that --model names the provider that this server speaks.",
            ),
            300..=399 => (
                Kind::Final,
                "A redirect to another host is never followed; give that address as --base-url.",
            ),
            408 | 409 | 429 | 500.. => {
                let is_busy = matches!(status, 429 | 529) || mentions(&["overloaded"]);
                return Self {
                    is_busy,
                    ..Self::transient(error.hint(TRY_LATER))
                };
            }
            _ => {
                let mut failure = Self::from(error.hint(rejection_hint(&lower)));
                failure.rejection = Some(lower);
                return failure;
            }
        };
        error.hint(hint).kind(kind).into()
    }
}

fn rejection_hint(said: &str) -> &'static str {
    for (words, hint) in REJECTIONS {
        if has_any(said, words) {
            return hint;
        }
    }
    "The server rejected the request itself; `--trace FILE` records what was sent."
}

/// The HTTP status that an error object stands for: its code if that is one, or else by its name.
fn implied_status(error: &Value) -> u16 {
    let code = loose::as_text(&error["code"]);
    if let Ok(status @ 400..600) = code.parse() {
        return status;
    }
    let name = format!("{} {code}", loose::as_text(&error["type"]));
    if name.contains("authentication") || name.contains("invalid_api_key") {
        401
    } else if name.contains("permission") {
        403
    } else if name.contains("not_found") {
        404
    } else if name.contains("rate_limit") {
        429
    } else if name.contains("invalid") {
        400
    } else {
        500
    }
}

pub fn is_html(body: &str) -> bool {
    body.trim_start().starts_with('<')
}

/// The server's own words, short and on one line.
pub fn explanation(body: &str) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let root = json.get(0).unwrap_or(&json);
    // OpenRouter says only "Provider returned error", and passes the provider's answer on.
    if let Some(passed_on) = root["error"]["metadata"]["raw"].as_str() {
        return explanation(passed_on);
    }
    let places = [
        &root["error"]["message"],
        &root["error"],
        &root["message"],
        &root["detail"],
    ];
    let said = match places.into_iter().find_map(Value::as_str) {
        Some(message) => message,
        None if body.trim().is_empty() => "no explanation",
        None if is_html(body) => "an HTML page",
        None => body.trim(),
    };
    let start = text::shorten(said, 2000);
    let masked = secrets::mask(&start);
    let line = text::inert_line(&masked);
    text::shorten(&line, 300).into_owned()
}

pub fn not_the_protocol(body: &str) -> Failure {
    let said = explanation(body);
    let error = Error::new(format!(
        "the server's answer is not a model's reply: {said}"
    ));
    let hint =
        "Check --base-url and the provider in --model; a proxy or login page may be in the way.";
    Failure::doubtful(error.hint(hint))
}
