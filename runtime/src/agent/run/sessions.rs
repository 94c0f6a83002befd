//! What a run keeps of its calls' session in this process. None of it is saved.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use crate::{
    agent::settings::Agent,
    error::Error,
    registry::{Session, SlotPool},
};

#[derive(Default)]
pub(in crate::agent) struct Sessions {
    /// The session of the last turn, and the agent that made it. The tools can change between turns.
    current: Mutex<Option<(Agent, Session)>>,
    /// All turns share these slots, since blocking code can outlive its turn.
    slots: SlotPool,
}

impl Sessions {
    /// The kept session if `agent` or a plain clone of it made that one, or else a new session.
    pub fn get_or_make(
        &self,
        agent: &Agent,
        make: impl FnOnce() -> Result<Session, Error>,
    ) -> Result<Session, Error> {
        let mut current = self.current.lock().unwrap_or_else(PoisonError::into_inner);
        // Each builder method copies one of these two, since the kept agent shares them.
        let is_same = |maker: &Agent| {
            Arc::ptr_eq(&maker.settings, &agent.settings)
                && Arc::ptr_eq(&maker.registry.scope, &agent.registry.scope)
        };
        if let Some((_, session)) = current.as_ref().filter(|(maker, _)| is_same(maker)) {
            return Ok(session.clone());
        }
        let session = make()?.sharing_slots(&self.slots);
        *current = Some((agent.clone(), session.clone()));
        Ok(session)
    }

    pub fn forget_session(&mut self) {
        self.current = Mutex::default();
    }
}

/// A clone is a run of its own.
impl Clone for Sessions {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl fmt::Debug for Sessions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
