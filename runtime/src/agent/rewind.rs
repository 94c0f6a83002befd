//! Takes a conversation back to an earlier message, to regenerate an answer or to edit a prompt.

use super::{conversation::Conversation, limits::has_run, message::Message, state::CutEffect};
use crate::{
    error::Error,
    message::{ToolCall, Turn},
};

impl Conversation {
    /// Keeps the first `keep` messages, and removes the others. To regenerate an answer, keep its
    /// prompt and [`resume`](crate::Agent::resume). To edit a prompt, keep the messages before it and
    /// [`run`](crate::Agent::run) the new one.
    ///
    /// It gives the removed calls that [may have had an effect](ToolCall::may_have_had_effect).
    /// Nothing undoes those, and no call runs again by itself. But the model no longer knows of them,
    /// and may make them anew. They still count toward the limits on calls.
    ///
    /// The usage stays, and the revision goes on. A summary of a removed message is dropped.
    ///
    /// ```
    /// use toolwright::{Conversation, Message, Turn};
    ///
    /// let history = [Message::User("Hi!".into()), Message::Assistant(Turn::saying("Hello."))];
    /// let mut conversation = Conversation::from_messages(history);
    /// assert!(conversation.rewind(1)?.is_empty());
    /// assert_eq!(conversation.messages().len(), 1);
    /// # Ok::<(), toolwright::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`ErrorKind::Config`](crate::ErrorKind::Config) if there are fewer messages than `keep`, or only
    /// the [recent ones](Self::from_recent_parts) were loaded.
    pub fn rewind(&mut self, keep: usize) -> Result<Vec<ToolCall>, Error> {
        let count = self.messages().len();
        if self.skipped.messages > 0 {
            return Err(Error::config("only a conversation that was loaded whole can be rewound"));
        }
        let Some(removed) = self.messages().get(keep..) else {
            return Err(Error::config(format!(
                "cannot keep {keep} messages, since there are {count}"
            )));
        };
        let calls = removed.iter().filter_map(Message::turn).flat_map(Turn::calls);
        let effects = Vec::from_iter(calls.filter(|call| call.may_have_had_effect()).cloned());
        if keep == count {
            return Ok(effects);
        }
        let state = self.edit();
        state.messages.truncate(keep);
        state.cut_effects.iter_mut().for_each(|earlier| earlier.after = earlier.after.min(keep));
        state.cut_effects.extend(effects.iter().map(|call| {
            let inner = call.outcome().into_iter().flat_map(|it| &it.inner_arguments);
            let arguments = inner.chain([&call.arguments]).cloned().collect();
            CutEffect { after: keep, tool: call.tool_name().to_owned(), arguments }
        }));
        state.summary_draft = None;
        // The last message that stays is sent in full, since the model answers that.
        if state.summary.take_if(|summary| summary.replaces >= keep).is_some() {
            state.prefixes = Default::default();
        }
        state.summary.iter_mut().for_each(|summary| summary.made_at = summary.made_at.min(keep));
        // Routing chose by the first prompt.
        state.offered.take_if(|_| keep == 0);
        Ok(effects)
    }
}

/// With the feature `agent-core`.
impl ToolCall {
    /// Whether the tool has started, and is not [read-only](crate::Tool::read_only). It may have
    /// failed half way, so an error counts too.
    pub fn may_have_had_effect(&self) -> bool {
        !self.is_read_only && has_run(self)
    }
}
