//! What the application decides about a run. The run goes on under the same limits.

use serde_json::Value;

use super::Run;
use crate::{error::Error, message::Outcome, registry::schedule::Effect};

impl Run {
    /// [`Conversation::approve`](crate::Conversation::approve) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`](crate::ErrorKind::UnknownCall) if no pending call has this key.
    pub fn approve(&mut self, key: impl AsRef<str>) -> Result<(), Error> {
        self.conversation.approve(&key)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::approve_edited`](crate::Conversation::approve_edited) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`](crate::ErrorKind::UnknownCall) if no pending call has this key.
    pub fn approve_edited(&mut self, key: impl AsRef<str>, arguments: Value) -> Result<(), Error> {
        self.conversation.approve_edited(&key, arguments)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::deny`](crate::Conversation::deny) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`](crate::ErrorKind::UnknownCall) if no pending call has this key.
    pub fn deny(&mut self, key: impl AsRef<str>, reason: impl Into<String>) -> Result<(), Error> {
        self.conversation.deny(&key, reason)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::answer`](crate::Conversation::answer) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`](crate::ErrorKind::UnknownCall) if no suspended call has this key.
    pub fn answer(
        &mut self,
        key: impl AsRef<str>,
        answer: impl Into<Outcome>,
    ) -> Result<(), Error> {
        self.conversation.answer(&key, answer)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// Lets no further request or call start. Once the running calls have their results, the run
    /// stops with [`Stop::Cancelled`](crate::Stop::Cancelled).
    pub fn cancel(&mut self) {
        if !std::mem::replace(&mut self.progress.is_cancelled, true) {
            self.count_change(Effect::ChangedSchedule);
        }
    }

    fn review_again(&mut self, key: &str) {
        if let Some(turn) = self.conversation.last_turn() {
            self.progress.schedule.review_again(turn, key);
        }
        self.count_change(Effect::ChangedSchedule);
    }
}
