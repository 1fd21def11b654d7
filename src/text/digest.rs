//! Stable hashes. They name stored state, so their inputs are part of its format.

use sha2::{Digest as _, Sha256};

#[derive(Clone, Default)]
pub struct Digest(Sha256);

impl Digest {
    /// Adds a length-prefixed field, so that no two lists of fields hash alike.
    pub fn add(&mut self, field: impl AsRef<[u8]>) -> &mut Self {
        let field = field.as_ref();
        self.0.update((field.len() as u64).to_le_bytes());
        self.0.update(field);
        self
    }

    /// 32 hexadecimal digits.
    pub fn finish(&self) -> String {
        let mut first = [0; 16];
        first.copy_from_slice(&self.0.clone().finalize()[..16]);
        format!("{:032x}", u128::from_be_bytes(first))
    }
}

pub fn of<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> String {
    let mut digest = Digest::default();
    for field in fields {
        digest.add(field);
    }
    digest.finish()
}

/// 8 digits, for ids that people type.
pub fn short<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> String {
    of(fields)[..8].to_owned()
}

/// For passwords between our own processes.
pub fn random() -> crate::error::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|_| crate::error::Error::new("the system gives no random numbers"))?;
    Ok(of([bytes]))
}
