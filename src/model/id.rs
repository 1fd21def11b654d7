//! The name of a model: its provider, and its name there.

use std::fmt;

use super::backend::Backend;

#[derive(Clone, PartialEq, Eq)]
pub struct ModelId {
    pub(super) backend: &'static Backend,
    pub(super) name: String,
}

impl ModelId {
    pub(super) fn new(backend: &'static Backend, name: &str) -> Self {
        let name = backend.expand_alias(name).unwrap_or(name);
        Self {
            backend,
            name: name.to_owned(),
        }
    }
}

impl fmt::Display for ModelId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.backend.name, self.name)
    }
}
