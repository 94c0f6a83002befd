//! One response while it is read: a JSON document, or the events of a stream.

use super::{
    format::Format,
    shared::{
        draft::Draft,
        failure,
        parse::parse,
        payload::{Payload, invalid},
        reader::Reader,
        surrogates::SurrogateJoiner,
    },
};
use crate::{
    error::{Error, ErrorKind},
    message::{Event, Turn},
};

pub(crate) struct Reading {
    reader: Box<dyn Reader>,
    pub draft: Draft,
    pub has_events: bool,
    surrogates: SurrogateJoiner,
}

impl Reading {
    /// `events` is `None` where nobody listens.
    pub fn new(format: Format, events: Option<Vec<Event>>) -> Self {
        let (reader, draft) = ((format.spec().reader)(), Draft::new(format, events));
        Self { reader, draft, has_events: false, surrogates: SurrogateJoiner::default() }
    }

    pub fn whole(&mut self, json: &str) -> Result<(), Error> {
        self.reader.whole(self.parse(json)?, &mut self.draft)?;
        if self.draft.ending.is_none() {
            return Err(failure::unexpected(self.draft.turn.format, json.as_bytes()));
        }
        Ok(())
    }

    pub fn event(&mut self, data: &[u8]) -> Result<(), Error> {
        self.has_events = true;
        if data == b"[DONE]" && !self.draft.closed {
            self.reader.end_marker(&mut self.draft);
            self.draft.closed = true;
        }
        if self.draft.closed || b"[DONE]".starts_with(data) {
            return Ok(());
        }
        let json = self.surrogates.join(utf8(data)?)?;
        self.reader.event(self.parse(&json)?, &mut self.draft)
    }

    pub fn finish(&mut self) -> Result<Turn, Error> {
        self.reader.end(&mut self.draft)?;
        let turn = self.draft.finish()?;
        self.surrogates.finish().map(|()| turn)
    }

    fn parse<'a>(&self, json: &'a str) -> Result<Payload<'a>, Error> {
        let payload = parse(json, self.draft.turn.format.spec().argument_paths)
            .map_err(|error| if error.is_eof() { cut() } else { invalid(error) })?;
        failure::check_carried(&payload).map(|()| payload)
    }
}

fn cut() -> Error {
    Error::new(ErrorKind::Incomplete, "the response ended in the middle of its JSON")
}

pub(super) fn utf8(bytes: &[u8]) -> Result<&str, Error> {
    str::from_utf8(bytes)
        .map_err(|error| if error.error_len().is_some() { invalid(error) } else { cut() })
}
