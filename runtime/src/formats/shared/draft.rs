//! A turn while it arrives, and the verdict on it when it ends.

use std::{borrow::Cow, collections::BTreeSet};

use toolwright_schema::text::clip;

use super::{
    blocks::is_storable,
    payload::{invalid, is_json},
    unparsed,
};
use crate::{
    error::{Error, ErrorKind},
    formats::format::Format,
    message::{Event, Outcome, ToolCall, Turn},
};

pub(crate) const STRAY_FRAGMENT: &str = "the response has a piece of a call that fits no call";

pub(crate) struct Draft {
    pub turn: Turn,
    /// `None` where nobody listens.
    pub events: Option<Vec<Event>>,
    pub ending: Option<Ending>,
    /// The stream's last event has come.
    pub closed: bool,
    /// The response has arguments in a place that belongs to no call.
    pub has_unplaced_arguments: bool,
    /// How many blocks and hidden pieces have arrived. They show progress that gives no event, such
    /// as hidden reasoning or a provider's own search.
    pub silent_parts: usize,
    /// One for each call.
    progress: Vec<CallProgress>,
    announced_up_to: usize,
}

#[derive(Default)]
struct CallProgress {
    announced: bool,
    /// The call came without arguments, and was given `{}`.
    assumed_arguments: bool,
    /// Where the latest piece of the arguments begins.
    last_piece: usize,
    /// Some piece was the one before it and more.
    has_extension: bool,
    /// Some piece did not begin with the one before it.
    has_new_text: bool,
}

pub(crate) enum Ending {
    Normal,
    /// The provider's reason is missing, or is not one that we know.
    Unknown(String),
    Failed(Error),
}

impl Ending {
    pub fn failed(kind: ErrorKind, reason: &str, detail: &str) -> Self {
        Self::Failed(stopped(kind, reason, detail))
    }
}

/// `reason` is the provider's own word, which becomes the error's code.
fn stopped(kind: ErrorKind, reason: &str, detail: &str) -> Error {
    let what = match kind {
        ErrorKind::CutOff => "the model's output was cut off",
        ErrorKind::Refused => "the model refused",
        ErrorKind::Filtered => "a content filter stopped the answer",
        ErrorKind::MalformedCall => "the model made no valid call",
        _ => "the provider did not complete the response",
    };
    let reason = clip(reason, 200);
    let colon = if detail.is_empty() { "" } else { ": " };
    let mut error = Error::new(kind, format!("{what} ({reason}){colon}{detail}"));
    error.0.code = Some(reason.into_owned());
    error
}

impl Draft {
    pub fn new(format: Format, events: Option<Vec<Event>>) -> Self {
        Self {
            turn: Turn::empty(format),
            events,
            ending: None,
            closed: false,
            has_unplaced_arguments: false,
            silent_parts: 0,
            progress: Vec::new(),
            announced_up_to: 0,
        }
    }

    fn emit(&mut self, event: impl FnOnce(&Turn) -> Event) {
        if let Some(events) = &mut self.events {
            events.push(event(&self.turn));
        }
    }

    /// A failure stands, whatever follows it. An unknown reason does not replace a known one.
    pub fn end(&mut self, ending: Ending) {
        match (&self.ending, &ending) {
            (Some(Ending::Failed(_)), _) | (Some(Ending::Normal), Ending::Unknown(_)) => {}
            _ => self.ending = Some(ending),
        }
    }

    pub fn has_failed(&self) -> bool {
        matches!(self.ending, Some(Ending::Failed(_)))
    }

    /// Fails for a reason of our own.
    pub fn fail(&mut self, kind: ErrorKind, message: &str) {
        self.end(Ending::Failed(Error::new(kind, message)));
    }

    /// For a stop reason that announces a call.
    pub fn expect_call(&mut self, reason: &str) {
        if self.turn.calls.is_empty() {
            let detail = "the response announces a call and holds none";
            self.end(Ending::failed(ErrorKind::MalformedCall, reason, detail));
        }
    }

    /// Keeps the first id and the first model that the response names.
    pub fn identify(&mut self, id: &str, model: &str) {
        if self.turn.response_id.is_empty() {
            self.turn.response_id = clip(id, 200).into_owned();
        }
        if self.turn.model.is_none() && !model.is_empty() {
            self.turn.model = Some(clip(model, 200).into_owned());
        }
    }

    pub fn note_stop_reason(&mut self, reason: &str) {
        if !reason.is_empty() {
            self.turn.stop_reason = clip(reason, 200).into_owned();
        }
    }

    pub fn add_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.turn.text.push_str(text);
            self.emit(|_| Event::Text(text.to_owned()));
        }
    }

    /// Shows reasoning to the listeners. The turn has it only in the provider's own blocks.
    pub fn show_reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            self.emit(|_| Event::Reasoning(text.to_owned()));
        }
    }

    pub fn count_hidden(&mut self, piece: &str) {
        self.silent_parts += usize::from(!piece.trim().is_empty());
    }

    /// Makes room for this many more calls.
    pub fn reserve_calls(&mut self, count: usize) {
        self.turn.calls.reserve(count);
        self.progress.reserve(count);
    }

    /// Begins a call, and gives its position.
    pub fn open_call(&mut self, id: &str, name: &str) -> usize {
        self.turn.calls.push(ToolCall::with_id(id.to_owned(), name.to_owned(), String::new()));
        self.progress.push(CallProgress::default());
        self.turn.calls.len() - 1
    }

    pub fn add_arguments<'a>(&mut self, index: usize, fragment: impl Into<Cow<'a, str>>) {
        let fragment = fragment.into();
        if fragment.is_empty() {
            return;
        }
        let (call, progress) = (&mut self.turn.calls[index], &mut self.progress[index]);
        let previous = &call.arguments[progress.last_piece..];
        match fragment.strip_prefix(previous) {
            Some(added) => progress.has_extension |= !previous.is_empty() && !added.is_empty(),
            None => progress.has_new_text = true,
        }
        progress.last_piece = call.arguments.len();
        if let Some(events) = self.events.as_mut().filter(|_| progress.announced) {
            events.push(call.arguments_event(index, &fragment));
        }
        // Whole arguments can be long, and are not copied.
        match call.arguments.is_empty() {
            true => call.arguments = fragment.into_owned(),
            false => call.arguments.push_str(&fragment),
        }
        if !call.name.is_empty() {
            self.announce(index);
        }
    }

    /// Adds a call's whole arguments, or `{}` if the response has none.
    pub fn add_object(&mut self, index: usize, arguments: Option<&str>) {
        self.progress[index].assumed_arguments = arguments.is_none();
        self.add_arguments(index, arguments.unwrap_or("{}"));
    }

    /// Replaces whatever was streamed.
    pub fn set_arguments(&mut self, index: usize, arguments: String) {
        if self.turn.calls[index].arguments.is_empty() {
            return self.add_arguments(index, arguments);
        }
        self.turn.calls[index].arguments = arguments;
        let announced = self.progress[index].announced;
        self.progress[index] = CallProgress { announced, ..CallProgress::default() };
    }

    /// Reports a call's start. A name can come late or in pieces, so this waits for arguments.
    pub fn announce(&mut self, index: usize) {
        if std::mem::replace(&mut self.progress[index].announced, true) {
            return;
        }
        self.emit(|turn| turn.calls[index].started_event(index, turn.format));
        if !self.turn.calls[index].arguments.is_empty() {
            self.emit(|turn| {
                turn.calls[index].arguments_event(index, &turn.calls[index].arguments)
            });
        }
    }

    pub fn announce_all(&mut self) {
        for index in self.announced_up_to..self.turn.calls.len() {
            self.announce(index);
        }
        self.announced_up_to = self.turn.calls.len();
    }

    pub fn finish(&mut self) -> Result<Turn, Error> {
        let ending = self.ending.take().ok_or_else(|| {
            Error::new(ErrorKind::Incomplete, "the response ended before it was complete")
        })?;
        self.announce_all();
        self.drop_repeated_pieces();
        let failure = match ending {
            Ending::Normal | Ending::Unknown(_) if self.may_have_lost_arguments() => {
                Some(Error::new(ErrorKind::InvalidResponse, STRAY_FRAGMENT))
            }
            Ending::Normal => None,
            Ending::Unknown(reason) => self.doubt(&reason),
            Ending::Failed(error) => Some(error),
        };
        if self.turn.calls.is_empty() && unparsed::holds_call(&self.turn.text) {
            tracing::warn!("{}", unparsed::WARNING);
            self.emit(|_| Event::Warning { message: unparsed::WARNING.to_owned() });
        }
        let fresh = Turn::empty(self.turn.format);
        let mut turn = std::mem::replace(&mut self.turn, fresh);
        let (mut ids, has_several) = (BTreeSet::new(), turn.calls.len() > 1);
        for ToolCall { id, key, .. } in &mut turn.calls {
            if id.is_empty() || ids.contains(id.as_str()) {
                *id = key.portable_id();
            }
            ids.extend(has_several.then_some(id.as_str()));
        }
        match failure {
            None if turn.native.iter().all(is_storable) => Ok(turn),
            None => Err(invalid("a block is nested too deeply")),
            Some(mut error) => {
                for call in &mut turn.calls {
                    call.finish(Outcome::not_run("the response did not end normally"));
                }
                error.0.turn = Some(Turn { native: Vec::new(), ..turn });
                Err(error)
            }
        }
    }

    /// Some servers send all the arguments so far in each piece. The last piece is then the whole.
    fn drop_repeated_pieces(&mut self) {
        for (call, progress) in self.turn.calls.iter_mut().zip(&self.progress) {
            if progress.has_extension && !progress.has_new_text && !is_json(&call.arguments) {
                call.arguments.drain(..progress.last_piece);
            }
        }
    }

    fn lacks_arguments(&self, index: usize) -> bool {
        self.progress[index].assumed_arguments
            || matches!(self.turn.calls[index].arguments.trim(), "" | "null")
    }

    /// Whether a call has no arguments while the response holds some that could be its own.
    fn may_have_lost_arguments(&self) -> bool {
        let calls = &self.turn.calls;
        let has_unplaced =
            self.has_unplaced_arguments || calls.iter().any(|call| call.name.is_empty());
        let is_continued_by_next = |index: usize| {
            let Some(next) = calls.get(index + 1) else { return false };
            let call = &calls[index];
            // Gemini sends each call whole, and often without an id.
            let is_whole = self.progress[index].assumed_arguments && call.id.is_empty();
            next.name == call.name
                && next.id == call.id
                && !is_whole
                && !self.lacks_arguments(index + 1)
        };
        let mut lacking = (0..calls.len()).filter(|index| self.lacks_arguments(*index));
        lacking.any(|index| {
            has_unplaced && !calls[index].name.is_empty() || is_continued_by_next(index)
        })
    }

    /// Without a known good stop, blank arguments or a blank turn may be a response that broke off.
    fn doubt(&self, reason: &str) -> Option<Error> {
        let Turn { calls, text, .. } = &self.turn;
        let detail = if (0..calls.len()).any(|index| self.lacks_arguments(index)) {
            "a call has no arguments"
        } else if calls.is_empty() && text.trim().is_empty() {
            "it has no text and no call"
        } else {
            return None;
        };
        let reason = if reason.is_empty() { "no_stop_reason" } else { reason };
        Some(stopped(ErrorKind::Incomplete, reason, detail))
    }
}
