//! Text as files hold it and as people read it.

mod decode;
pub mod digest;
mod inert;
pub mod loose;
pub mod schema;
mod words;

pub use decode::{decode, decode_owned, is_binary};
pub use inert::{inert, inert_json, inert_line, quote_path, without_log_commands};
pub use words::{count, file_name, fold, has_any, is_among, shorten, size, wrapped};
