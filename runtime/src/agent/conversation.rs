//! A history as plain data, and its saved form.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};
use serde_json::Value;

use super::{
    message::Message,
    prefixes::drop_bound_blocks,
    stamp::Stamp,
    state::{Skipped, State},
};
use crate::{
    error::{Error, ErrorKind},
    message::{
        ModelUsage, Outcome, OutcomeKind, Status, ToolCall, Trust, Turn, Usage,
        saved::{check_version, with_version},
    },
};

const CLEARED: &str = "[This result was cleared to save space.]";

/// A history, with how far each call has come. It holds no key, instructions or state.
///
/// Save it as JSON with serde, and it [resumes](crate::Agent::resume) in another process and in any
/// later release. A clone is a branch: go on with several, and keep one. Branches share the keys of
/// the calls made before they parted.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    state: State,
    /// The revision that the application's store holds, as far as this process knows.
    pub(super) stored: u64,
    pub(super) stamp: Stamp,
    /// The first messages, where a store has not loaded them.
    pub(super) skipped: Skipped,
}

impl Conversation {
    /// An empty conversation.
    pub fn new() -> Self {
        Self::default()
    }

    /// A conversation with this history. A call in it without a result is reported as not run,
    /// unless it is in the last message: [`resume`](crate::Agent::resume) runs those.
    ///
    /// It is a new conversation. Its revision starts afresh, so a store will not take it in place of
    /// another. Its usage is zero, it has no summary, routing chooses again, and limits on calls count
    /// only the calls in `messages`. To shorten a conversation, [`compact`](Self::compact) it.
    ///
    /// ```
    /// use toolwright::{Conversation, Message, Turn};
    ///
    /// let history = [Message::User("Hi!".into()), Message::Assistant(Turn::saying("Hello."))];
    /// assert_eq!(Conversation::from_messages(history).messages()[1].text(), "Hello.");
    /// ```
    pub fn from_messages(messages: impl IntoIterator<Item = Message>) -> Self {
        let mut conversation = Self::new();
        messages.into_iter().for_each(|message| conversation.push(message));
        conversation
    }

    /// Opens the JSON that serde wrote, also after an editor gave it a byte order mark.
    ///
    /// # Errors
    /// [`ErrorKind::Load`] if it is damaged, is no conversation, or has a newer format version.
    pub fn from_json(json: impl AsRef<str>) -> Result<Self, Error> {
        serde_json::from_str(json.as_ref().trim_start_matches('\u{feff}')).map_err(cannot_open)
    }

    /// The history, oldest first.
    pub fn messages(&self) -> &[Message] {
        &self.state.messages
    }

    /// The tokens of all its runs, with those of their sub-agents.
    pub fn usage(&self) -> Usage {
        self.state.usage
    }

    /// [`usage`](Self::usage) for each model, so that the conversation can be priced. Tokens that
    /// an older release counted are in an entry without names.
    pub fn usage_by_model(&self) -> Vec<ModelUsage> {
        self.state.usage_by_model.adding_up_to(self.usage())
    }

    /// A number that grows with every change, for a [compare-and-swap](crate::Agent::on_save).
    pub fn revision(&self) -> u64 {
        self.state.revision
    }

    /// Replaces all but the last `keep` successful results with a short notice, to save tokens.
    ///
    /// This changes the history, so the provider's cache misses once.
    pub fn clear_results(&mut self, keep: usize) {
        let state = self.edit();
        let turns = state.messages.all_mut().iter_mut().rev().filter_map(turn_mut);
        let calls = turns.flat_map(|turn| turn.calls.iter_mut().rev());
        let succeeded = calls.filter(|call| call.outcome().is_some_and(|done| !done.is_error()));
        for call in succeeded.skip(keep) {
            let mut cleared =
                Outcome::new(OutcomeKind::Success, CLEARED).noting_edit(call.edited_arguments());
            let is_large =
                |done: &Outcome| done.text().len() > cleared.text().len() || done.has_attachments();
            if let Some(result) = call.outcome().filter(|done| is_large(done)) {
                (cleared.trust, cleared.inner_arguments) =
                    (Trust::Void, result.inner_arguments.clone());
                call.status = Status::Done(cleared.with_data(result.data()));
                state.prefixes = Default::default();
            }
        }
    }

    pub(super) fn state(&self) -> &State {
        &self.state
    }

    /// Frees what only made the saves of a run cheap.
    pub(super) fn after_run(mut self) -> Self {
        self.state.messages.drop_spares();
        self
    }

    pub(super) fn raise_revision(&mut self) {
        self.state.revision = self.state.revision.saturating_add(1);
    }

    pub(super) fn edit(&mut self) -> &mut State {
        self.raise_revision();
        &mut self.state
    }

    pub(super) fn edit_in_same_revision(&mut self) -> &mut State {
        &mut self.state
    }

    pub(super) fn last_turn(&self) -> Option<&Turn> {
        self.messages().last()?.turn()
    }

    /// The revision stays: raise it if the turn changes.
    pub(super) fn last_turn_mut(&mut self) -> Option<&mut Turn> {
        turn_mut(self.state.messages.last_mut()?)
    }

    pub(super) fn last_calls(&self) -> &[ToolCall] {
        self.last_turn().map_or(&[], Turn::calls)
    }

    pub(super) fn has_open_calls(&self) -> bool {
        self.last_calls().iter().any(|call| call.outcome().is_none())
    }

    /// Adds a message, after giving every earlier call its result.
    pub(super) fn push(&mut self, message: Message) {
        for call in self.last_turn_mut().into_iter().flat_map(|turn| &mut turn.calls) {
            if call.outcome().is_none() {
                call.finish(call.result().into_owned());
            }
        }
        let state = self.edit();
        if message.turn().is_none() {
            state.refusals.expire_at_prompt();
        }
        state.messages.push(message);
    }

    /// Takes the backend's notes off a turn that is about to be added, and remembers them.
    pub(super) fn remember_request(&mut self, turn: &mut Turn) {
        let Some(notes) = turn.request_notes.take() else { return };
        let is_new = |prefix: &String| self.state.prefixes.differ(turn.format, prefix);
        if let Some(prefix) = notes.prefix.clone().filter(is_new) {
            let state = self.edit();
            drop_bound_blocks(state.messages.all_mut(), turn.format);
            state.prefixes.set(turn.format, prefix);
        }
        // The turn that is about to be added raises the revision.
        if let Some(origin) = turn.origin.clone() {
            self.state.refusals.remember(origin, *notes);
        }
    }
}

pub(super) fn turn_mut(message: &mut Message) -> Option<&mut Turn> {
    if let Message::Assistant(turn) = message { Some(turn) } else { None }
}

/// The saved types have only strings for keys, so this cannot fail.
pub(super) fn to_json(saved: &impl Serialize) -> String {
    serde_json::to_string(saved).unwrap_or_default()
}

pub(super) fn cannot_open(cause: serde_json::Error) -> Error {
    Error::new(ErrorKind::Load, format!("cannot open the conversation: {cause}"))
}

impl Serialize for Conversation {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        with_version(&self.state).serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Conversation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::open(Value::deserialize(deserializer)?, Skipped::default()).map_err(D::Error::custom)
    }
}

impl Conversation {
    pub(super) fn open(saved: Value, skipped: Skipped) -> serde_json::Result<Self> {
        check_version("conversation", &saved)?;
        let mut state: State = serde_json::from_value(saved).map_err(|cause| {
            serde_json::Error::custom(format!("the saved conversation is damaged: {cause}"))
        })?;
        if let Some(summary) = &mut state.summary
            && !(summary.skip(skipped.messages) && summary.fits(&state.messages))
        {
            return Err(serde_json::Error::custom(
                "the saved conversation is damaged: its summary does not fit its messages",
            ));
        }
        Ok(Self { stored: state.revision, state, stamp: Stamp::default(), skipped })
    }
}
