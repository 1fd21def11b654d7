//! `local`: a llama.cpp server that we start, and stop again.

mod hub;
mod server;
mod weights;

pub use server::{Local, find_server};
pub use weights::usual_model;
