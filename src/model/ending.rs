//! Why a reply ended. Gateways pass on other vendors' reasons, so every protocol reads them all.

use super::failure::{self, Failure};
use crate::error::{Error, Kind};
use crate::text::fold;

/// Fails unless the model finished its turn. A whole answer that gives no reason has finished.
pub fn check(reason: Option<&str>) -> Result<(), Failure> {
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
    let reason = failure::explanation(reason);
    Error::new(format!("the model stopped without finishing ({reason})"))
}
