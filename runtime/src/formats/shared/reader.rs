//! What a format implements to have its responses read.

use super::{draft::Draft, payload::Payload};
use crate::error::Error;

/// Takes the data of one event.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&[u8]) -> Result<(), Error>;

/// Splits the bytes of a stream into events.
pub(crate) trait Framing: Send + Sync {
    /// Hands on each event that `bytes` completes. An event over `limit` bytes is an error.
    fn feed(&mut self, bytes: &[u8], limit: usize, sink: Sink<'_>) -> Result<(), Error>;

    /// Hands on what is left when the stream has ended.
    fn finish(&mut self, sink: Sink<'_>) -> Result<(), Error>;

    /// Whether a stream can begin with these bytes.
    fn can_begin_with(&self, start: &[u8]) -> bool;

    /// Whether each event proves itself whole, so that a partial one is always an error.
    fn is_checksummed(&self) -> bool {
        false
    }
}

/// Reads one response of a format into a draft.
pub(crate) trait Reader: Send + Sync {
    /// Reads a response that came in one piece.
    fn whole(&mut self, body: Payload<'_>, draft: &mut Draft) -> Result<(), Error>;

    /// Reads one event of a stream.
    fn event(&mut self, event: Payload<'_>, draft: &mut Draft) -> Result<(), Error>;

    /// Reads `[DONE]`. Gateways also send it after a stream of another format broke off.
    fn end_marker(&mut self, _: &mut Draft) {}

    /// Completes the draft when nothing more will come.
    fn end(&mut self, _: &mut Draft) -> Result<(), Error> {
        Ok(())
    }
}
