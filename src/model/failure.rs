//! Reads a failed request or an unfinished reply: what went wrong, what to do, and whether to retry.

use std::sync::LazyLock;
use std::time::Duration;

use regex::RegexSet;
use serde_json::Value;

use crate::error::{Error, Kind};
use crate::secrets;
use crate::text::{self, fold, loose};

pub const SEND_LESS: &str = "Lower `batch_tokens`, or use a model with a larger context.";
pub const TRY_LATER: &str = "Run again later, or choose another model with --model.";
const KEY_REFUSED: &str =
    "The API key was refused: check it. `diff-review doctor` shows where it comes from.";
const ADD_CREDIT: &str = "Add credit, or raise the account's spend limit.";

const SPEND_CAP: &str = "spend_limit|spend limit|insufficient_quota|credit_balance|credit balance|\
    usage_limit_exceeded|usage limits|billing_error";
const NO_TOOLS: &str = "does not support tools|tools are not supported|support tool use|\
    requires --jinja|enable-auto-tool-choice|function calling is not|tool calling is not|\
    `tool calling` is not|tools is not supported|support function calling|support tool calling";

/// The ways in which servers say that a request does not fit the model. Few give a code.
static OVERFLOW: LazyLock<RegexSet> = LazyLock::new(|| {
    let patterns = [
        // Something that we sent is too much.
        r"\b(context[ _](length|size|window|limit)|prompt|inputs?|conversation)[ _'`][^.\x22]{0,60}(exceed|too long|too large|overflow)",
        // It is more than the model takes.
        r"(exceed|(longer|greater|larger) than|too (long|large) for)[^.\x22]{0,60}(context|token limit|maximum model length)",
        // The limit is named.
        r"max(imum)? (context|prompt|input) (length|size)|context (window|length of only)",
        r"request_too_large|input token count|reduce the length of the messages|`inputs` (tokens|must have less)",
    ];
    RegexSet::new(patterns).unwrap_or_default()
});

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

impl Failure {
    pub fn transient(error: Error) -> Self {
        Self {
            most_retries: u32::MAX,
            ..error.into()
        }
    }

    /// Retried only twice, since it is more often a wrong address than a passing fault.
    pub fn doubtful(error: Error) -> Self {
        Self {
            most_retries: 2,
            ..error.into()
        }
    }

    pub fn cut_short() -> Self {
        let error = Error::new("the reply was cut off before its end");
        Self::transient(error.hint("Check the connection and run again."))
    }

    pub fn not_a_reply(body: &str) -> Self {
        let said = explanation(body);
        let message = format!("the server's answer is not a model's reply: {said}");
        let hint = "Check --base-url and the provider in --model; a proxy or login page may be in the way.";
        Self::doubtful(Error::new(message).hint(hint))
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
        let error = Error::new(format!("{what}: {}", explanation(body)));
        let (kind, hint) = match status {
            401 => (Kind::NoAccess, KEY_REFUSED),
            _ if status == 402 || mentions(&lower, SPEND_CAP) => (Kind::Final, ADD_CREDIT),
            403 => (Kind::Final, "Check that the API key may use this model."),
            _ if is_overflow(status, &lower) => (Kind::Overflow, SEND_LESS),
            _ if mentions(&lower, NO_TOOLS) => {
                (Kind::NoNativeTools, "Use a model that has tool calls.")
            }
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
                let is_busy = matches!(status, 429 | 529) || mentions(&lower, "overloaded");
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

/// Whether `said` holds one of `phrases`, which are separated by `|`.
pub fn mentions(said: &str, phrases: &str) -> bool {
    phrases.split('|').any(|phrase| said.contains(phrase))
}

/// `said` is the body of the error, in lower case.
fn is_overflow(status: u16, said: &str) -> bool {
    let other_limits = "deadline|rate limit|per minute|quota";
    match status {
        413 => true,
        // One request that is larger than a minute's allowance never gets through.
        429 => said.contains("request too large"),
        _ => OVERFLOW.is_match(said) && !mentions(said, other_limits),
    }
}

fn rejection_hint(said: &str) -> &'static str {
    if mentions(said, "anthropic-workspace-id") {
        "This key needs a workspace: set ANTHROPIC_CUSTOM_HEADERS to `anthropic-workspace-id: ID`, or add that to `headers`."
    } else if mentions(said, "api key|api_key") {
        KEY_REFUSED
    } else if mentions(said, "valid model|unknown model|model_not_found") {
        "Check the model's name."
    } else if mentions(said, "effort|think value") {
        "This model does not take that `effort`: change it, or leave it unset."
    } else if mentions(said, "max_tokens|max_completion_tokens|max_output_tokens") {
        "Set `max_output_tokens` to what this model allows."
    } else {
        "The server rejected the request itself; `--trace FILE` records what was sent."
    }
}

/// The HTTP status that an error object stands for: its code if that is one, or else by its name.
fn implied_status(error: &Value) -> u16 {
    let code = loose::as_text(&error["code"]);
    if let Ok(status @ 400..600) = code.parse() {
        return status;
    }
    let name = format!("{} {code}", loose::as_text(&error["type"]));
    let statuses = [
        ("authentication", 401),
        ("invalid_api_key", 401),
        ("permission", 403),
        ("not_found", 404),
        ("rate_limit", 429),
        ("invalid", 400),
    ];
    let found = statuses.iter().find(|(word, _)| name.contains(word));
    found.map_or(500, |(_, status)| *status)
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
        None if body.trim_start().starts_with('<') => "an HTML page",
        None => body.trim(),
    };
    let start = text::shorten(said, 2000);
    let masked = secrets::mask(&start);
    let line = text::inert_line(&masked);
    text::shorten(&line, 300).into_owned()
}

/// Fails unless the model finished its turn. A whole answer that gives no reason has finished.
/// Gateways pass on other vendors' reasons, so every protocol accepts them all.
pub fn check_ending(reason: Option<&str>) -> Result<(), Failure> {
    let reason = reason.unwrap_or_default();
    // Gemini adds a detail, as in `function_call_filter: MALFORMED_FUNCTION_CALL`.
    let word = reason.split(':').next().unwrap_or_default();
    match fold(word).as_str() {
        "" | "stop" | "endturn" | "stopsequence" | "pauseturn" | "eos" | "eostoken"
        | "complete" | "completed" | "tooluse" | "toolcall" | "toolcalls" | "functioncall" => {
            Ok(())
        }
        "length" | "maxtokens" | "maxoutputtokens" => Err(truncated()),
        "modelcontextwindowexceeded" | "modellength" => Err(context_full()),
        "schemaenforcementfailed"
        | "functioncallfilter"
        | "malformedfunctioncall"
        | "malformedtooluse" => {
            let hint = "The server could not form the model's reply. Run again.";
            Err(Failure::transient(stopped(reason).hint(hint)))
        }
        "error" | "networkerror" | "abort" | "insufficientsystemresource" => {
            let hint = "The server broke off the reply. Run again later.";
            Err(Failure::transient(stopped(reason).hint(hint)))
        }
        "refusal" | "contentfilter" | "safety" | "guardrailintervened" => Err(refused(reason)),
        _ => {
            let hint = "diff-review does not know this reason; `--trace FILE` records the reply.";
            Err(stopped(reason).hint(hint).into())
        }
    }
}

pub fn truncated() -> Failure {
    Error::new("the model's reply was truncated at its output limit")
        .hint("Raise `max_output_tokens`.")
        .into()
}

pub fn context_full() -> Failure {
    Error::new("the model's context filled up while it wrote")
        .hint("Lower `batch_tokens`, or give the model a larger context.")
        .kind(Kind::Overflow)
        .into()
}

pub fn refused(why: &str) -> Failure {
    stopped(why)
        .hint(
            "The model or its vendor's filter declined, as it may for ordinary security code. \
            Set `fallback_model`, or choose another model with --model.",
        )
        .kind(Kind::Refused)
        .into()
}

fn stopped(reason: &str) -> Error {
    let reason = explanation(reason);
    Error::new(format!("the model stopped without finishing ({reason})"))
}

#[cfg(test)]
#[path = "failure_tests.rs"]
mod tests;
