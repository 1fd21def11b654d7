//! `codex-cli`: the `codex` program, under the user's own ChatGPT login.

use crate::model::backend::{Backend, Detection, Route};
use crate::model::codex_cli::{CodexCli, describe_destination, find_codex};

pub static CODEX_CLI: Backend = Backend {
    name: "codex-cli",
    aliases: &[],
    usual_model: |_| Ok("gpt-6.2-sol".to_owned()),
    context_tokens: 200_000,
    output_tokens: 32_000,
    // A subscription has no price for a token.
    price: |_| None,
    route: Route::Program {
        destination: describe_destination,
    },
    detection: Some(Detection {
        order: 6,
        allows_address: true,
        // Having installed `codex` is not yet a wish to send it every push.
        is_used_unasked: false,
        evidence: || {
            find_codex()?;
            Some("`codex` is on the PATH, and is used only when you name it".to_owned())
        },
    }),
    is_always_addressed: false,
    is_open_to_definitions: true,
    connect: |target, meter| Ok(Box::new(CodexCli::find(&target, meter)?)),
};
