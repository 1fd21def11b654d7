//! The only part that talks: flags in, text and an exit code out.

mod console;
mod criteria;
mod decide;
mod dispatch;
mod doctor;
mod eval;
mod flags;
mod help;
mod hooks;
mod init;
mod inspect;
mod install;
mod live;
mod mcp;
mod parse;
mod request;
mod review;
mod review_flags;

pub use dispatch::run;
