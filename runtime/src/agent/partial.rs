//! Adds the decoded arguments to the events of a response's calls.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
};

use super::toolset::Toolset;
use crate::{
    message::{Event, ToolCall, Turn},
    registry::ArgumentReader,
};

pub(super) struct ArgumentReaders {
    tools: Toolset,
    /// By the call's position.
    readers: Mutex<HashMap<usize, ArgumentReader>>,
}

impl ArgumentReaders {
    pub fn new(tools: Toolset) -> Self {
        Self { tools, readers: Mutex::default() }
    }

    pub fn add_to_event(&self, event: &mut Event) {
        match event {
            // A call past the limit is refused, whatever its arguments are.
            Event::CallStarted { index, name, format: Some(format), .. }
                if *index < self.tools.listed.limits.calls_per_turn =>
            {
                self.lock().insert(*index, self.tools.argument_reader(*format, name));
            }
            Event::CallArguments { index, fragment, changes, .. } => {
                *changes =
                    self.lock().get_mut(index).map(|it| it.push(fragment)).unwrap_or_default();
            }
            Event::Retry { .. } => self.lock().clear(),
            _ => {}
        }
    }

    /// For each valid call of the complete response: its last changes, and its whole arguments.
    pub fn last_events(&self, turn: &Turn) -> Vec<Event> {
        let mut events = Vec::new();
        let calls = turn.calls.iter().take(self.tools.listed.limits.calls_per_turn);
        for (index, ToolCall { key, name, arguments, .. }) in calls.enumerate() {
            let mut reader = self
                .lock()
                .remove(&index)
                .unwrap_or_else(|| self.tools.argument_reader(turn.format, name));
            // Some servers end a stream with other text than its fragments had.
            reader.text.clone_from(arguments);
            let Some((changes, arguments)) = reader.finish() else { continue };
            let (key, fragment) = (key.to_string(), String::new());
            if !changes.is_empty() {
                events.push(Event::CallArguments { index, key: key.clone(), fragment, changes });
            }
            events.push(Event::CallDecoded { index, key, arguments });
        }
        events
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<usize, ArgumentReader>> {
        self.readers.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
