//! The saved form in parts, for a store that reads and writes only some of the messages.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{
    conversation::{Conversation, cannot_open, to_json},
    history::History,
    limits::{calls_that_ran, failures_since_prompt},
    message::Message,
    state::Skipped,
};
use crate::{error::Error, message::saved::with_version};

impl Skipped {
    fn and(&self, next: &[Message]) -> Self {
        let mut calls = self.calls.clone();
        for call in calls_that_ran(next) {
            let count = calls.entry(call.tool_name().to_owned()).or_default();
            *count = count.saturating_add(1);
        }
        Self {
            messages: self.messages + next.len(),
            turns: self.turns + next.iter().filter_map(Message::turn).count(),
            calls,
            failures: failures_since_prompt(&self.failures, next),
        }
    }

    fn in_header(header: &str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            #[serde(default)]
            skippable: Skipped,
        }
        serde_json::from_str(header).map(|header: Header| header.skippable)
    }
}

impl Conversation {
    /// What a store has [stamped](Self::set_stamp) on this copy.
    pub fn stamp(&self) -> Option<String> {
        self.stamp.lock().clone()
    }

    /// For a store: notes which stored conversation this is a copy of, at a load or a save. The
    /// revision cannot say that, since it starts again when a deleted id is reused.
    ///
    /// A stamp that a [save hook](crate::Agent::on_save) sets reaches the run's conversation. Clones
    /// keep the stamp, and the saved form does not have it.
    pub fn set_stamp(&self, stamp: impl Into<String>) {
        *self.stamp.lock() = Some(stamp.into());
    }

    /// The saved form as JSON in parts, for a store that writes only what changed: a header, and
    /// each message. [`from_parts`](Self::from_parts) opens them in any later release.
    pub fn to_parts(&self) -> (String, Vec<String>) {
        #[derive(Serialize)]
        struct Header<S> {
            #[serde(flatten)]
            saved: S,
            #[serde(skip_serializing_if = "Option::is_none")]
            skippable: Option<Skipped>,
        }
        let mut state = self.state().clone();
        state.messages = History::default();
        state.summary.iter_mut().for_each(|summary| summary.unskip(self.skipped.messages));
        // The last message says what the run does next, even if it is compacted.
        let compacted = self.summarised_count().min(self.messages().len().saturating_sub(1));
        let skippable = self.skipped.and(&self.messages()[..compacted]);
        let skippable = (skippable.messages > 0).then_some(skippable);
        let header = to_json(&Header { saved: with_version(&state), skippable });
        (header, self.messages().iter().map(to_json).collect())
    }

    /// Opens what [`to_parts`](Self::to_parts) gave.
    ///
    /// # Errors
    /// Those of [`from_json`](Self::from_json).
    pub fn from_parts(
        header: &str,
        messages: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        join(header, messages, Skipped::default()).map_err(cannot_open)
    }

    /// How many of the first messages under this [header](Self::to_parts) a run does not need, since
    /// they are compacted.
    ///
    /// # Errors
    /// [`ErrorKind::Load`](crate::ErrorKind::Load) if the header is damaged.
    pub fn skippable_parts(header: &str) -> Result<usize, Error> {
        Skipped::in_header(header).map(|skipped| skipped.messages).map_err(cannot_open)
    }

    /// Like [`from_parts`](Self::from_parts), given only the messages after the
    /// [skippable](Self::skippable_parts) ones. A run goes on with it as with the whole, under the
    /// same limits.
    ///
    /// Save it with [`to_parts`](Self::to_parts) alone. That gives the header of the whole, and the
    /// messages from the same position on.
    ///
    /// # Errors
    /// Those of [`from_json`](Self::from_json).
    pub fn from_recent_parts(
        header: &str,
        messages: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Self, Error> {
        let skipped = Skipped::in_header(header);
        skipped.and_then(|skipped| join(header, messages, skipped)).map_err(cannot_open)
    }
}

fn join(
    header: &str,
    messages: impl IntoIterator<Item = impl AsRef<str>>,
    skipped: Skipped,
) -> serde_json::Result<Conversation> {
    let mut saved: Map<String, Value> = serde_json::from_str(header)?;
    let messages = messages.into_iter().map(|it| serde_json::from_str::<Value>(it.as_ref()));
    saved.insert("messages".into(), messages.collect::<Result<_, _>>()?);
    Conversation::open(Value::Object(saved), skipped)
}
