//! What the application decides about a run. The run goes on under the same limits.

use serde_json::Value;
use toolwright_schema::text::quote;

use super::Run;
use crate::{
    error::{Error, ErrorKind},
    message::{Message, Outcome, Status, Turn},
    registry::schedule::Effect,
};

impl Run {
    /// [`Conversation::approve`](crate::Conversation::approve) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn approve(&mut self, key: impl AsRef<str>) -> Result<(), Error> {
        self.conversation.approve(&key)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::approve_edited`](crate::Conversation::approve_edited) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn approve_edited(&mut self, key: impl AsRef<str>, arguments: Value) -> Result<(), Error> {
        self.conversation.approve_edited(&key, arguments)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::deny`](crate::Conversation::deny) within the run.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn deny(&mut self, key: impl AsRef<str>, reason: impl Into<String>) -> Result<(), Error> {
        self.conversation.deny(&key, reason)?;
        self.review_again(key.as_ref());
        Ok(())
    }

    /// [`Conversation::answer`](crate::Conversation::answer) within the run. The answer can come
    /// while the call's function still runs. It then stands even if the function fails, unless that
    /// failure is fatal.
    ///
    /// # Errors
    /// [`ErrorKind::AlreadyAnswered`] if the call has its answer or its result, and
    /// [`ErrorKind::UnknownCall`] if no call with this key takes an answer.
    pub fn answer(
        &mut self,
        key: impl AsRef<str>,
        answer: impl Into<Outcome>,
    ) -> Result<(), Error> {
        let key = key.as_ref();
        let turns = self.conversation.messages().iter().rev().filter_map(Message::turn);
        let mut calls = turns.map(Turn::calls).flat_map(|calls| calls.iter().enumerate());
        match calls.find(|(_, call)| call.key == key).map(|(index, call)| (index, &call.status)) {
            Some((_, Status::Answered(_) | Status::Done(_))) => {
                let message = format!("the call {} already has its result", quote(key));
                return Err(Error::new(ErrorKind::AlreadyAnswered, message));
            }
            Some((index, Status::Started)) if self.progress.schedule.is_answered_later(index) => {
                self.conversation.set_answer(key, answer.into());
            }
            _ => self.conversation.answer(key, answer)?,
        }
        self.review_again(key);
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
