//! Gives the calls of a response their keys, in its events and in its turn alike.

use std::{
    collections::HashMap,
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

use crate::message::{Event, Status, ToolCall, Turn, key::random_key};

/// The key of each call that has had an event, by the call's position.
///
/// A backend's own keys are never used, since it may replay a stored turn.
#[derive(Default)]
pub(super) struct CallKeys(Mutex<HashMap<usize, String>>);

impl CallKeys {
    pub fn add_to_event(&self, event: &Event) -> Event {
        let mut event = event.clone();
        match &mut event {
            Event::CallStarted { index, key, .. } | Event::CallArguments { index, key, .. } => {
                key.clone_from(self.lock().entry(*index).or_insert_with(random_key));
            }
            Event::Retry { .. } => self.lock().clear(),
            _ => {}
        }
        event
    }

    /// Makes each call anew, so that it brings no approval or result with it. A denial stays.
    pub fn add_to_turn(&self, turn: &mut Turn) {
        let mut keys = self.lock();
        for (index, call) in turn.calls.iter_mut().enumerate() {
            let mut new = ToolCall::new(mem::take(&mut call.name), mem::take(&mut call.arguments));
            if let Some(key) = keys.remove(&index) {
                new.key = key.as_str().into();
            }
            new.id = if call.id == call.key.portable_id() {
                new.key.portable_id()
            } else {
                mem::take(&mut call.id)
            };
            if matches!(call.status, Status::Denied(_)) {
                new.status = call.status.clone();
            }
            *call = new;
        }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<usize, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
