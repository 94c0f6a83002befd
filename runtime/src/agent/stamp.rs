//! Tells a copy of a deleted conversation from the new one that has its id and revision.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::conversation::Conversation;

#[derive(Debug, Default)]
pub(super) struct Stamp(Arc<Mutex<Option<String>>>);

impl Stamp {
    /// For the copy that a save hook gets, so that its stamp reaches the run's conversation.
    pub fn shared(&self) -> Self {
        Self(self.0.clone())
    }

    fn lock(&self) -> MutexGuard<'_, Option<String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Clone for Stamp {
    fn clone(&self) -> Self {
        Self(Arc::new(Mutex::new(self.lock().clone())))
    }
}

impl Conversation {
    /// What a store has [stamped](Self::set_stamp) on this copy.
    pub fn stamp(&self) -> Option<String> {
        self.stamp.lock().clone()
    }

    /// For a store: notes which stored conversation this is a copy of, at a load or a save. The
    /// revision cannot say that, since it starts again when a deleted id is reused.
    ///
    /// A stamp that a [save hook](crate::Agent::on_save) sets reaches the run's conversation. Clones
    /// keep the stamp, and the saved form does not have it.
    pub fn set_stamp(&self, stamp: impl Into<String>) {
        *self.stamp.lock() = Some(stamp.into());
    }
}
