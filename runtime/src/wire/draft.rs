//! A turn while it arrives, and the verdict on it when it ends.

use std::collections::HashSet;

use super::payload::{invalid, is_storable};
use crate::{Error, ErrorKind, Event, Format, ToolCall, Turn};

pub(super) struct Draft {
    pub turn: Turn,
    /// `None` where nobody listens.
    pub events: Option<Vec<Event>>,
    pub ending: Option<Ending>,
    /// The stream's last event has come.
    pub closed: bool,
    /// For each call, whether its start has been reported.
    announced: Vec<bool>,
}

pub(super) enum Ending {
    Normal,
    Failed(Error),
}

impl Ending {
    /// `reason` is the provider's own word, which becomes the error's code.
    pub fn failed(kind: ErrorKind, reason: &str, detail: &str) -> Self {
        let what = match kind {
            ErrorKind::CutOff => "the model's output was cut off",
            ErrorKind::Refused => "the model refused",
            ErrorKind::Filtered => "a content filter stopped the answer",
            ErrorKind::MalformedCall => "the model made no valid call",
            _ => "the provider did not complete the response",
        };
        let colon = if detail.is_empty() { "" } else { ": " };
        let mut error = Error::new(kind, format!("{what} ({reason}){colon}{detail}"));
        error.0.code = Some(reason.to_owned());
        Self::Failed(error)
    }
}

impl Draft {
    pub fn new(format: Format) -> Self {
        let (turn, events) = (Turn::new(format), Some(Vec::new()));
        Self { turn, events, ending: None, closed: false, announced: Vec::new() }
    }

    fn emit(&mut self, event: impl FnOnce(&Turn) -> Event) {
        if let Some(events) = &mut self.events {
            events.push(event(&self.turn));
        }
    }

    /// A failure stands, whatever follows it.
    pub fn end(&mut self, ending: Ending) {
        if !matches!(self.ending, Some(Ending::Failed(_))) {
            self.ending = Some(ending);
        }
    }

    pub fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.turn.text.push_str(text);
            self.emit(|_| Event::Text(text.to_owned()));
        }
    }

    /// Begins a call, and gives its position.
    pub fn open_call(&mut self, id: &str, name: &str) -> usize {
        let call = ToolCall::new(name.to_owned(), String::new());
        self.turn.calls.push(ToolCall { id: id.to_owned(), ..call });
        self.announced.push(false);
        self.turn.calls.len() - 1
    }

    pub fn add_arguments(&mut self, index: usize, fragment: &str) {
        self.turn.calls[index].arguments.push_str(fragment);
        if self.announced[index] && !fragment.is_empty() {
            self.emit(|_| Event::CallArguments { index, fragment: fragment.to_owned() });
        } else if !fragment.is_empty() && !self.turn.calls[index].name.is_empty() {
            self.announce(index);
        }
    }

    /// Reports a call's start. A name can come late or in pieces, so this waits for arguments.
    pub fn announce(&mut self, index: usize) {
        if std::mem::replace(&mut self.announced[index], true) {
            return;
        }
        self.emit(|turn| Event::CallStarted { index, name: turn.calls[index].name.clone() });
        if !self.turn.calls[index].arguments.is_empty() {
            let fragment = |turn: &Turn| turn.calls[index].arguments.clone();
            self.emit(|turn| Event::CallArguments { index, fragment: fragment(turn) });
        }
    }

    pub fn finish(&mut self) -> Result<Turn, Error> {
        let ending = self.ending.take().ok_or_else(|| {
            Error::new(ErrorKind::Incomplete, "the response ended before it was complete")
        })?;
        (0..self.turn.calls.len()).for_each(|index| self.announce(index));
        let fresh = Turn::new(self.turn.format);
        let mut turn = std::mem::replace(&mut self.turn, fresh);
        let mut ids = HashSet::new();
        for call in &mut turn.calls {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = call.portable_id();
            }
        }
        match ending {
            Ending::Normal if turn.native.iter().all(is_storable) => Ok(turn),
            Ending::Normal => Err(invalid("a block is nested too deeply")),
            Ending::Failed(mut error) => {
                for call in &mut turn.calls {
                    let outcome = crate::Outcome::not_run("the response did not end normally");
                    call.status = crate::message::Status::Done(outcome);
                }
                error.0.turn = Some(Turn { native: Vec::new(), ..turn });
                Err(error)
            }
        }
    }
}
