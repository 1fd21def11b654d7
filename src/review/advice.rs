//! What to do about a failure, where that depends on why the review ran.

use super::request::Request;
use crate::error::{Error, Kind};
use crate::gate::Trigger;

pub fn advise(request: &Request, error: Error) -> Error {
    let is_push = request.trigger == Trigger::Push;
    match error.kind {
        Kind::TimedOut if is_push => error.hint(
            "Finished parts are kept. Run `diff-review`, which has more time; \
             a new push after it is instant.",
        ),
        Kind::Deferred => Error::new("the review goes on in the background")
            .hint("`diff-review show` prints it.")
            .kind(Kind::Deferred),
        Kind::DiffTooLarge if is_push && request.range.base.is_none() => error.hint(
            "This first push holds the whole project, which is past `max_diff_bytes`. \
             To push it unreviewed: DIFF_REVIEW_SKIP=1 git push",
        ),
        Kind::NoAccess if let Some(hint) = &request.no_key_hint => error.hint(hint),
        _ => error,
    }
}
