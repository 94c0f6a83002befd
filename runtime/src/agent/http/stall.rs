//! Ends a stream that is alive and makes no progress, such as one of pings or empty deltas.

use std::time::Duration;

use tokio::time::Instant;

use crate::{
    error::{Error, ErrorKind},
    formats::{Format, assembler::Assembler},
    message::Event,
};

/// A model that hides its reasoning sends only pings while it thinks. So a stream may go this many
/// times longer without progress than without a byte.
const IDLE_LIMITS_OF_THINKING: u32 = 6;

pub(super) struct StallClock {
    idle: Duration,
    last_progress: Instant,
    parts: usize,
}

impl StallClock {
    pub fn start(idle: Duration) -> Self {
        Self { idle, last_progress: Instant::now(), parts: 0 }
    }

    /// Takes the events that the assembler gave for the latest bytes.
    pub fn check(&mut self, events: &[Event], assembler: &Assembler) -> Result<(), Error> {
        let parts_before = std::mem::replace(&mut self.parts, assembler.reading.draft.silent_parts);
        if self.parts > parts_before || events.iter().any(has_content) {
            self.last_progress = Instant::now();
        }
        let may_think = !assembler.lacks_only_usage();
        let limit = self.idle.saturating_mul(if may_think { IDLE_LIMITS_OF_THINKING } else { 1 });
        if self.last_progress.elapsed() <= limit {
            return Ok(());
        }
        let message = format!("the provider's stream made no progress in {limit:?}");
        Err(Error::new(ErrorKind::Timeout, message))
    }
}

fn has_content(event: &Event) -> bool {
    match event {
        Event::Text(text)
        | Event::Reasoning(text)
        | Event::CallArguments { fragment: text, .. } => !text.trim().is_empty(),
        _ => true,
    }
}

impl Assembler {
    /// Whether the turn is whole but for its token counts. Only Chat sends those after its stop reason.
    pub(super) fn lacks_only_usage(&self) -> bool {
        let draft = &self.reading.draft;
        draft.turn.format == Format::Chat && draft.ending.is_some()
    }
}
