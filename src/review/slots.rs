//! The one limit on how many model contexts of a review talk at a time.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::system::parallel::lock;

pub struct Slots {
    free: Mutex<usize>,
    freed: Condvar,
}

/// Free again when dropped. Its holder must wait for nothing but the model and its tools.
pub struct Slot<'a>(&'a Slots);

impl Slots {
    pub fn new(free: usize) -> Self {
        Self {
            free: Mutex::new(free),
            freed: Condvar::new(),
        }
    }

    pub fn take(&self) -> Slot<'_> {
        let waited = self.freed.wait_while(lock(&self.free), |free| *free == 0);
        *waited.unwrap_or_else(PoisonError::into_inner) -= 1;
        Slot(self)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += 1;
        self.0.freed.notify_one();
    }
}
