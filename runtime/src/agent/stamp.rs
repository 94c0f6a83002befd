//! Tells a copy of a deleted conversation from the new one that has its id and revision.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Debug, Default)]
pub(super) struct Stamp(Arc<Mutex<Option<String>>>);

impl Stamp {
    /// For the copy that a save hook gets, so that its stamp reaches the run's conversation.
    pub fn shared(&self) -> Self {
        Self(self.0.clone())
    }

    pub fn lock(&self) -> MutexGuard<'_, Option<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Stamp {
    fn clone(&self) -> Self {
        Self(Arc::new(Mutex::new(self.lock().clone())))
    }
}
