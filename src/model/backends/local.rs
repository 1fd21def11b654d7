//! `local`: a llama.cpp server that we start, and speak to as `chat` does.

use super::chat;
use crate::model::backend::{Backend, Detection, Route};
use crate::model::local::{Local, find_server, usual_model};
use crate::model::prices::Price;

pub static LOCAL: Backend = Backend {
    name: "local",
    aliases: &[],
    usual_model: |_| Ok(usual_model().to_owned()),
    context_tokens: 32_768,
    output_tokens: 8192,
    price: |_| Some(Price::FREE),
    route: Route::Program {
        destination: || Ok("a llama-server started on this machine".to_owned()),
    },
    detection: Some(Detection {
        order: 5,
        allows_address: false,
        is_used_unasked: true,
        evidence: || find_server().map(|_| "`llama-server` is installed".to_owned()),
    }),
    is_always_addressed: false,
    // A local model's name is a download or a path, which is not a repository's to choose.
    is_open_to_definitions: false,
    connect: |target, meter| Ok(Box::new(Local::start(&target, &chat::ENDPOINT, meter)?)),
};
