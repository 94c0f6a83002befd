//! The events that a stream's reader has not taken yet.

use std::{
    collections::VecDeque,
    sync::{Mutex, MutexGuard, PoisonError},
    task::{Context, Poll},
};

use futures_util::task::AtomicWaker;

use crate::message::Event;

/// From this length on, an event is joined to an earlier one where it can be.
const JOIN_FROM: usize = 64;
/// From this length on, the run sends no request.
const PAUSE_FROM: usize = 256;
/// Joined output that is twice as long loses all but this much of its end.
const KEPT_OUTPUT_BYTES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Queue {
    state: Mutex<State>,
    reader: AtomicWaker,
    writer: AtomicWaker,
}

#[derive(Default)]
struct State {
    /// Each with the number of bytes that its output has lost at its start.
    events: VecDeque<(Event, usize)>,
    has_ended: bool,
    is_unread: bool,
}

impl Queue {
    pub fn push(&self, event: Event) {
        let mut state = self.lock();
        if state.has_ended || state.is_unread {
            return;
        }
        let is_joined = state.events.len() >= JOIN_FROM
            && is_piece(&event)
            && state
                .events
                .iter_mut()
                .rev()
                .find_map(|(earlier, lost)| join(earlier, lost, &event))
                == Some(true);
        if !is_joined {
            state.events.push_back((event, 0));
        }
        drop(state);
        self.reader.wake();
    }

    pub fn end(&self) {
        self.lock().has_ended = true;
        self.reader.wake();
    }

    pub fn stop_reading(&self) {
        *self.lock() = State { is_unread: true, ..State::default() };
        self.writer.wake();
    }

    pub fn poll_next(&self, context: &Context<'_>) -> Poll<Option<Event>> {
        self.reader.register(context.waker());
        let mut state = self.lock();
        let (event, has_ended) = (state.events.pop_front(), state.has_ended);
        drop(state);
        if event.is_none() && !has_ended {
            return Poll::Pending;
        }
        self.writer.wake();
        Poll::Ready(event.map(|(mut event, lost)| {
            if lost > 0 {
                mark_loss(&mut event, lost);
            }
            event
        }))
    }

    pub fn poll_room(&self, context: &Context<'_>) -> Poll<()> {
        self.writer.register(context.waker());
        if self.lock().events.len() < PAUSE_FROM { Poll::Ready(()) } else { Poll::Pending }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether one response or one call can have any number of such events.
fn is_piece(event: &Event) -> bool {
    match event {
        Event::SubAgent { event, .. } => is_piece(event),
        Event::Text(_)
        | Event::Reasoning(_)
        | Event::CallArguments { .. }
        | Event::CallOutput { .. }
        | Event::CallProgress { .. } => true,
        _ => false,
    }
}

/// `Some(true)` if `earlier` has taken `new` in, `Some(false)` if `new` must stay behind it, and
/// `None` if the two have nothing to do with each other.
fn join(earlier: &mut Event, lost: &mut usize, new: &Event) -> Option<bool> {
    let is_same_call = new.call_key().is_some() && earlier.call_key() == new.call_key();
    match (earlier, new) {
        (Event::Text(so_far), Event::Text(more))
        | (Event::Reasoning(so_far), Event::Reasoning(more)) => so_far.push_str(more),
        (
            Event::CallArguments { fragment: so_far, changes: earlier, .. },
            Event::CallArguments { fragment, changes, .. },
        ) if is_same_call => {
            so_far.push_str(fragment);
            changes.iter().for_each(|change| change.clone().add_to(earlier));
        }
        (Event::CallOutput { text: so_far, .. }, Event::CallOutput { text, .. })
            if is_same_call =>
        {
            so_far.push_str(text);
            if so_far.len() > 2 * KEPT_OUTPUT_BYTES {
                let start = so_far.floor_char_boundary(so_far.len() - KEPT_OUTPUT_BYTES);
                (*so_far, *lost) = (so_far[start..].to_owned(), *lost + start);
            }
        }
        // A tool can write both in turns, and their order does not matter.
        (Event::CallOutput { .. }, Event::CallProgress { .. })
        | (Event::CallProgress { .. }, Event::CallOutput { .. }) => return None,
        (Event::CallProgress { progress: latest, .. }, Event::CallProgress { progress, .. })
            if is_same_call =>
        {
            latest.clone_from(progress)
        }
        (Event::SubAgent { event: earlier, .. }, Event::SubAgent { event, .. }) if is_same_call => {
            return join(earlier, lost, event);
        }
        // Each of these ends a response.
        (Event::Usage(_) | Event::Retry { .. }, _) => return Some(false),
        _ => return is_same_call.then_some(false),
    }
    Some(true)
}

fn mark_loss(event: &mut Event, bytes: usize) {
    match event {
        Event::SubAgent { event, .. } => mark_loss(event, bytes),
        Event::CallOutput { text, .. } => {
            text.insert_str(0, &format!("\n[{bytes} bytes of output are left out.]\n"));
        }
        _ => {}
    }
}
