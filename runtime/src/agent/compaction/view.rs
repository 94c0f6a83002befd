//! What is sent of a compacted conversation.

use std::{iter::once, sync::Arc};

use crate::{
    agent::{
        conversation::{Conversation, turn_mut},
        message::Message,
        requests::api_of,
        state::Summary,
    },
    error::Error,
};

impl Conversation {
    /// From now on, requests send `summary` in place of all but the last `keep` messages.
    ///
    /// The [history](Self::messages) stays whole, so the revision, the usage and the limits on calls
    /// go on. A message holds its calls together with their results, and one whose calls are
    /// unfinished is always kept. The provider's cache misses once, and Anthropic's thinking, which is
    /// bound to what came before it, is dropped.
    ///
    /// `summary` replaces any [earlier one](Self::summary), so it should cover that too.
    ///
    /// # Errors
    /// [`ErrorKind::Config`](crate::ErrorKind::Config) for a blank summary.
    pub fn compact(&mut self, summary: impl Into<String>, keep: usize) -> Result<(), Error> {
        let text = summary.into();
        if text.trim().is_empty() {
            return Err(Error::config("the summary is blank"));
        }
        let keep = keep.max(usize::from(self.has_open_calls()));
        let made_at = self.messages().len();
        let state = self.edit();
        state.summary = Some(Summary { text, replaces: made_at.saturating_sub(keep), made_at });
        state.summary_draft = None;
        state.prefixes = Default::default();
        Ok(())
    }

    /// The summary of the last [compaction](Self::compact).
    pub fn summary(&self) -> Option<&str> {
        self.state().summary.as_ref().map(|summary| &*summary.text)
    }

    /// The messages that are sent in full: those after the [summary](Self::summary), or else all.
    pub fn recent_messages(&self) -> &[Message] {
        &self.messages()[self.summarised_count()..]
    }

    pub(in crate::agent) fn summarised_count(&self) -> usize {
        self.state().summary.as_ref().map_or(0, |summary| summary.replaces)
    }

    pub(super) fn messages_since_compaction(&self) -> &[Message] {
        &self.messages()[self.state().summary.as_ref().map_or(0, |summary| summary.made_at)..]
    }

    pub(in crate::agent) fn history_to_send(&self) -> Arc<Vec<Message>> {
        let Some(summary) = self.summary() else { return self.state().messages.share() };
        let summary = Message::User(introduced(summary).into());
        let mut history =
            Vec::from_iter(once(summary).chain(self.recent_messages().iter().cloned()));
        let made_before_summary = history.len() - self.messages_since_compaction().len();
        for turn in history[..made_before_summary].iter_mut().filter_map(turn_mut) {
            if let Ok(api) = api_of(turn.format) {
                (api.drop_bound_thinking)(&mut turn.native);
            }
        }
        Arc::new(history)
    }
}

pub(super) fn introduced(summary: &str) -> String {
    format!("[A summary of the conversation so far]\n{summary}")
}
