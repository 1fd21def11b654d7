//! Settings, resolved once from flags, the environment, the repository file and the user file.

mod keys;
mod settings;
mod sources;
mod values;

pub use keys::KEYS;
pub use settings::{Presentation, Settings};
pub use sources::{Origin, REPOSITORY_FILE, Sources};
pub use values::{Color, Format, HookMode, HookScope, Parsed, choice, count};
