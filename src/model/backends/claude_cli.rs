//! `claude-cli`: the `claude` program, under the user's own login.

use crate::model::backend::{Backend, Detection, Route};
use crate::model::claude_cli::{ClaudeCli, describe_destination, find_claude};

pub static CLAUDE_CLI: Backend = Backend {
    name: "claude-cli",
    aliases: &[],
    usual_model: |_| Ok("sonnet".to_owned()),
    context_tokens: 200_000,
    output_tokens: 32_000,
    // The program reports what each run cost.
    price: |_| None,
    route: Route::Program {
        destination: describe_destination,
    },
    detection: Some(Detection {
        order: 3,
        allows_address: false,
        is_used_unasked: true,
        evidence: || find_claude().map(|_| "`claude` is on the PATH".to_owned()),
    }),
    is_always_addressed: false,
    is_open_to_definitions: true,
    connect: |target, meter| Ok(Box::new(ClaudeCli::find(&target, meter)?)),
};
