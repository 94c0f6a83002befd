//! What the application decides about a run. The run goes on under the same limits.

use serde_json::Value;

use super::Run;
use crate::{
    error::Error,
    message::{Decision, Outcome},
    registry::schedule::Effect,
};

impl Run {
    /// Decides about a call that waits, as [`Conversation::decide`](crate::Conversation::decide)
    /// does.
    ///
    /// An answer can come while the call's function still runs. It then stands even if the function
    /// fails, unless that failure is fatal.
    ///
    /// # Errors
    /// Those of [`Conversation::decide`](crate::Conversation::decide).
    pub fn decide(&mut self, key: impl AsRef<str>, decision: Decision) -> Result<(), Error> {
        let key = key.as_ref();
        let schedule = &mut self.progress.schedule;
        let mut calls = self.conversation.last_calls().iter().enumerate();
        let waiting = calls.position(|(index, call)| {
            let awaits_answer = call.is_started() && schedule.is_answered_later(index);
            call.key() == key && (call.status.is_waiting() || awaits_answer)
        });
        self.conversation.decide_at(waiting, key, decision)?;
        if let Some(turn) = self.conversation.last_turn() {
            schedule.review_again(turn, key);
        }
        // The tools may have changed while the call waited.
        self.sessions.forget_session();
        self.count_change(Effect::ChangedSchedule);
        Ok(())
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Approve`].
    pub fn approve(&mut self, key: impl AsRef<str>) -> Result<(), Error> {
        self.decide(key, Decision::Approve)
    }

    /// Short for [`decide`](Self::decide) with [`Decision::ApproveEdited`].
    pub fn approve_edited(&mut self, key: impl AsRef<str>, arguments: Value) -> Result<(), Error> {
        self.decide(key, Decision::ApproveEdited(arguments))
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Deny`].
    pub fn deny(&mut self, key: impl AsRef<str>, reason: impl Into<String>) -> Result<(), Error> {
        self.decide(key, Decision::Deny(reason.into()))
    }

    /// Short for [`decide`](Self::decide) with [`Decision::Answer`].
    pub fn answer(
        &mut self,
        key: impl AsRef<str>,
        answer: impl Into<Outcome>,
    ) -> Result<(), Error> {
        self.decide(key, Decision::Answer(answer.into()))
    }

    /// Lets no further request or call start. Once the running calls have their results, the run
    /// stops with [`Stop::Cancelled`](crate::Stop::Cancelled).
    pub fn cancel(&mut self) {
        if !std::mem::replace(&mut self.progress.is_cancelled, true) {
            self.count_change(Effect::ChangedSchedule);
        }
    }
}
