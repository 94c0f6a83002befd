//! The calls of a conversation that wait for the application: for approval, or for an answer.

use serde_json::Value;
use toolwright_schema::text::quote;

use super::conversation::Conversation;
use crate::{
    error::{Error, ErrorKind},
    message::{Outcome, Pending, Status, ToolCall, Turn},
    registry::approval::unknown_call,
};

impl Conversation {
    /// The calls that wait for approval.
    pub fn pending(&self) -> Vec<Pending> {
        self.last_calls().iter().filter_map(|call| call.status.pending().cloned()).collect()
    }

    /// Approves a pending call. That covers this one call, as it was shown, once.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn approve(&mut self, key: impl AsRef<str>) -> Result<(), Error> {
        self.turn_with_pending(key.as_ref())?.approve(key)
    }

    /// Approves a pending call on other arguments: see [`Turn::approve_edited`].
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn approve_edited(&mut self, key: impl AsRef<str>, arguments: Value) -> Result<(), Error> {
        self.turn_with_pending(key.as_ref())?.approve_edited(key, arguments)
    }

    /// Denies a pending call. The model is told the reason.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no pending call has this key.
    pub fn deny(&mut self, key: impl AsRef<str>, reason: impl Into<String>) -> Result<(), Error> {
        self.turn_with_pending(key.as_ref())?.deny(key, reason)
    }

    /// The calls that wait for their [answer](crate::Tool::answered_later).
    pub fn suspended(&self) -> Vec<Pending> {
        self.last_calls().iter().filter_map(|call| call.status.suspended().cloned()).collect()
    }

    /// Gives a suspended call its result: text, an [`Output`](crate::Output) or a
    /// [`ToolError`](crate::ToolError). At the next [`resume`](crate::Agent::resume) it goes through
    /// the hooks and the size limit, as any result does.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no suspended call has this key.
    pub fn answer(
        &mut self,
        key: impl AsRef<str>,
        answer: impl Into<Outcome>,
    ) -> Result<(), Error> {
        let key = key.as_ref();
        let is_it = |call: &ToolCall| call.key == key && call.status.suspended().is_some();
        if !self.last_calls().iter().any(is_it) {
            let message = format!("no call with the key {} waits for an answer", quote(key));
            return Err(Error::new(ErrorKind::UnknownCall, message));
        }
        self.set_answer(key, answer.into());
        Ok(())
    }

    pub(super) fn set_answer(&mut self, key: &str, answer: Outcome) {
        let mut calls = self.last_turn_mut().into_iter().flat_map(|turn| &mut turn.calls);
        if let Some(call) = calls.find(|call| call.key == key) {
            call.status = Status::Answered(answer.into_answer());
            self.raise_revision();
        }
    }

    /// A prompt would close the calls that wait, and let an answer past the hooks.
    pub(super) fn check_nothing_waits(&self) -> Result<(), Error> {
        let is_unfinished =
            |call: &ToolCall| matches!(call.status, Status::Suspended(_) | Status::Answered(_));
        if !self.pending().is_empty() {
            let message = "calls wait for approval; approve or deny each, then `resume`";
            Err(Error::new(ErrorKind::ApprovalPending, message))
        } else if self.last_calls().iter().any(is_unfinished) {
            let message = "calls were suspended; answer any that still waits, then `resume`";
            Err(Error::new(ErrorKind::AnswerPending, message))
        } else {
            Ok(())
        }
    }

    fn turn_with_pending(&mut self, key: &str) -> Result<&mut Turn, Error> {
        let is_it = |call: &ToolCall| call.key == key && call.status.pending().is_some();
        if !self.last_calls().iter().any(is_it) {
            return Err(unknown_call(key));
        }
        self.raise_revision();
        self.last_turn_mut().ok_or_else(|| unknown_call(key))
    }
}
