//! Takes the bytes of a response as they arrive.

use std::fmt;

use super::{
    format::Format,
    reading::{Reading, utf8},
    shared::{failure, reader::Framing},
};
use crate::{
    error::{Error, ErrorKind},
    message::{Event, Turn},
};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();
/// How much of a body that is neither JSON nor events is kept, to show in the error.
const SAMPLE_BYTES: usize = 2000;
const MAX_RESPONSE_BYTES: usize = 64 << 20;

/// Builds a [`Turn`] from the bytes of a streamed response, for use with any HTTP client.
///
/// Any split of the bytes gives the same turn. A response that is not streamed works too.
///
/// ```
/// use toolwright::{Assembler, Event, Format};
///
/// let chunks = [r#"data: {"choices": [{"delta": {"content": "H"#, r#"i"}, "finish_reason": "stop"}]}"#, "\n\n"];
/// let mut assembler = Assembler::new(Format::Chat);
/// for chunk in chunks {
///     for event in assembler.feed(chunk.as_bytes())? {
///         if let Event::Text(text) = event {
///             print!("{text}");
///         }
///     }
/// }
/// assert_eq!(assembler.finish()?.text(), "Hi");
/// # Ok::<(), toolwright::Error>(())
/// ```
pub struct Assembler {
    pub(crate) reading: Reading,
    pub(crate) framing: Box<dyn Framing>,
    /// All of a JSON body, or the start of any other.
    kept: Vec<u8>,
    pub(crate) is_json: Option<bool>,
    received: usize,
    max_event_bytes: usize,
    max_response_bytes: usize,
    failure: Option<Error>,
}

impl Assembler {
    /// An assembler for one response.
    pub fn new(format: Format) -> Self {
        Self {
            reading: Reading::new(format, Some(Vec::new())),
            framing: (format.spec().framing)(),
            kept: Vec::new(),
            is_json: None,
            received: 0,
            max_event_bytes: 16 << 20,
            max_response_bytes: MAX_RESPONSE_BYTES,
            failure: None,
        }
    }

    /// Refuses a longer event. The default is 16 MiB.
    #[must_use]
    pub fn max_event_bytes(self, bytes: usize) -> Self {
        Self { max_event_bytes: bytes, ..self }
    }

    /// Refuses a longer response. The default is 64 MiB.
    #[must_use]
    pub fn max_response_bytes(self, bytes: usize) -> Self {
        Self { max_response_bytes: bytes, ..self }
    }

    /// Reads a whole body. A JSON document is read where it is, without a copy.
    pub(super) fn read(format: Format, body: &str) -> Result<Turn, Error> {
        let mut reading = Reading::new(format, None);
        let json = body.trim_start_matches('\u{feff}').trim_ascii_start();
        if json.starts_with('{') && body.len() <= MAX_RESPONSE_BYTES {
            reading.whole(json)?;
            return reading.finish();
        }
        let mut assembler = Self { reading, ..Self::new(format) };
        assembler.feed(body.as_bytes())?;
        assembler.finish()
    }

    /// Takes the next bytes, and gives the events that they complete.
    ///
    /// # Errors
    /// If the stream carries an error, cannot be read or passes a limit. Every later call gives the
    /// same error.
    pub fn feed(&mut self, bytes: &[u8]) -> Result<Vec<Event>, Error> {
        if self.failure.is_none() && !self.is_complete() {
            self.failure = self.take(bytes).err();
        }
        self.failure.clone().map_or_else(|| Ok(self.take_events()), Err)
    }

    /// Whether the stream's last event has come, so that there is no need to read on.
    pub(crate) fn is_complete(&self) -> bool {
        self.reading.draft.closed
    }

    /// The turn, once the body has ended.
    ///
    /// # Errors
    /// Those of [`Turn::read`], and [`ErrorKind::Incomplete`] if the stream broke off.
    pub fn finish(mut self) -> Result<Turn, Error> {
        self.end()
    }

    /// Like [`finish`](Self::finish), with the events that only the end of the body gives: every
    /// event of a response that was not streamed, and any [warning](Event::Warning).
    ///
    /// # Errors
    /// Those of [`finish`](Self::finish).
    pub fn finish_with_events(mut self) -> Result<(Turn, Vec<Event>), Error> {
        Ok((self.end()?, self.take_events()))
    }

    fn take_events(&mut self) -> Vec<Event> {
        self.reading.draft.events.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn take(&mut self, bytes: &[u8]) -> Result<(), Error> {
        // What fits is read first, so that the verdict does not depend on how bytes are split.
        let room = self.max_response_bytes.saturating_sub(self.received);
        let (fitting, excess) = bytes.split_at(room.min(bytes.len()));
        self.received += fitting.len();
        let taken = self.route(fitting);
        if self.is_complete() {
            return Ok(());
        }
        let limit = self.max_response_bytes;
        taken?;
        excess.first().map_or(Ok(()), |_| {
            let message = format!("the response is over the limit of {limit} bytes");
            Err(Error::new(ErrorKind::TooLarge, message))
        })
    }

    fn route(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        if self.is_json.is_none() {
            let is_filler =
                |byte: &u8| byte.is_ascii_whitespace() || BYTE_ORDER_MARK.contains(byte);
            bytes = &bytes[bytes.iter().take_while(|byte| is_filler(byte)).count()..];
            self.is_json = bytes.first().map(|byte| matches!(byte, b'{' | b'['));
        }
        if self.is_json == Some(true) {
            self.kept.extend_from_slice(bytes);
            return Ok(());
        }
        self.kept.extend(bytes.iter().take(SAMPLE_BYTES.saturating_sub(self.kept.len())));
        self.framing.feed(bytes, self.max_event_bytes, &mut |data| self.reading.event(data))
    }

    fn end(&mut self) -> Result<Turn, Error> {
        self.failure.take().map_or(Ok(()), Err)?;
        let reading = &mut self.reading;
        if self.is_json == Some(true) {
            reading.whole(utf8(&self.kept)?)?;
        } else {
            match self.framing.finish(&mut |data| reading.event(data)) {
                // What follows the last event is not read, whichever piece it came in.
                Err(_) if reading.draft.closed => {}
                // Half an event after the finish reason can only be usage or the end marker.
                Err(error)
                    if error.kind() == ErrorKind::Incomplete
                        && reading.draft.ending.is_some()
                        && !self.framing.is_checksummed() => {}
                finished => finished?,
            }
            if !reading.has_events && !self.framing.can_begin_with(&self.kept) {
                return Err(failure::unexpected(reading.draft.turn.format, &self.kept));
            }
        }
        reading.finish()
    }
}

impl fmt::Debug for Assembler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Assembler").field("received", &self.received).finish_non_exhaustive()
    }
}
