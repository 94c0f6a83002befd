//! Does for any backend what the HTTP backend does by itself: events, and the origin of a turn.

use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use super::{
    backend::{Backend, BoxedBackend, EventSink},
    cost::turn_of,
    request::{CustomAttempt, ModelRequest, WrittenBody},
};
use crate::{
    error::Error,
    message::{Event, Turn, turn::RequestNotes},
};

#[derive(Clone)]
pub(in crate::agent) struct CustomBackend(Arc<dyn BoxedBackend>);

impl CustomBackend {
    pub fn new(backend: impl Backend) -> Self {
        Self(Arc::new(backend))
    }

    pub fn provider(&self) -> &str {
        self.0.boxed_provider()
    }

    pub async fn ask(&self, mut request: ModelRequest, events: &EventSink) -> Result<Turn, Error> {
        request.custom = Arc::new(CustomAttempt {
            provider: self.provider().to_owned(),
            last_body: Mutex::default(),
        });
        let streamed = Arc::<Streamed>::default();
        let mut answer =
            self.0.boxed_ask(&request, &watching(events.clone(), streamed.clone())).await;
        let last_body =
            request.custom.last_body.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(turn) = turn_of(&mut answer) {
            turn.provider.get_or_insert_with(|| self.provider().to_owned());
            if let Some(WrittenBody { origin, model, prefix }) =
                last_body.filter(|_| turn.origin.is_none())
            {
                turn.origin = Some(origin);
                turn.model.get_or_insert(model);
                turn.request_notes =
                    Some(Box::new(RequestNotes { prefix, ..RequestNotes::default() }));
            }
        }
        let turn = answer?;
        if !streamed.text.load(SeqCst) {
            emit_text(&turn, events);
        }
        if !streamed.calls.load(SeqCst) {
            emit_calls(&turn, events);
        }
        Ok(turn)
    }
}

/// What the listeners have seen of the current response.
#[derive(Default)]
struct Streamed {
    text: AtomicBool,
    calls: AtomicBool,
}

/// Passes events on, and notes them in `streamed`.
fn watching(events: EventSink, streamed: Arc<Streamed>) -> EventSink {
    EventSink::new(move |event| {
        match event {
            Event::Text(_) => streamed.text.store(true, SeqCst),
            Event::CallStarted { .. } => streamed.calls.store(true, SeqCst),
            Event::Retry { .. } => {
                streamed.text.store(false, SeqCst);
                streamed.calls.store(false, SeqCst);
            }
            _ => {}
        }
        events.emit(event);
    })
}

#[cfg(feature = "agent")]
pub(in crate::agent) fn emit_whole(turn: &Turn, events: &EventSink) {
    emit_text(turn, events);
    emit_calls(turn, events);
}

fn emit_text(turn: &Turn, events: &EventSink) {
    if !turn.text.is_empty() {
        events.emit(&Event::Text(turn.text.clone()));
    }
}

fn emit_calls(turn: &Turn, events: &EventSink) {
    for (index, call) in turn.calls.iter().enumerate() {
        events.emit(&call.started_event(index, turn.format));
        events.emit(&call.arguments_event(index, &call.arguments));
    }
}
