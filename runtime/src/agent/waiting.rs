//! The calls of a conversation that wait for the application: for approval, or for an answer.

use serde_json::Value;

use super::{
    conversation::Conversation,
    message::{Input, Message},
    requests::files::check_documents,
};
use crate::{
    error::{Error, ErrorKind},
    message::{Decision, Outcome, Pending, Status, ToolCall, Turn},
};

impl Conversation {
    /// The calls that wait for approval.
    pub fn pending(&self) -> Vec<Pending> {
        self.last_calls().iter().filter_map(|call| call.status.pending().cloned()).collect()
    }

    /// The calls that wait for their [answer](crate::Tool::answered_later).
    pub fn suspended(&self) -> Vec<Pending> {
        self.last_calls().iter().filter_map(|call| call.status.suspended().cloned()).collect()
    }

    /// Decides about a [pending](Self::pending) or [suspended](Self::suspended) call. The next
    /// [`resume`](crate::Agent::resume) acts on the decision.
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no call with this key waits for such a decision, and
    /// [`ErrorKind::AlreadyAnswered`] for an answer to a call that has its answer or its result.
    pub fn decide(&mut self, key: impl AsRef<str>, decision: Decision) -> Result<(), Error> {
        let key = key.as_ref();
        let is_it = |call: &ToolCall| call.key() == key && call.status.is_waiting();
        self.decide_at(self.last_calls().iter().position(is_it), key, decision)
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

    /// Short for [`decide`](Self::decide) with [`Decision::Answer`]. The answer is text, an
    /// [`Output`](crate::Output) or a [`ToolError`](crate::ToolError).
    pub fn answer(
        &mut self,
        key: impl AsRef<str>,
        answer: impl Into<Outcome>,
    ) -> Result<(), Error> {
        self.decide(key, Decision::Answer(answer.into()))
    }

    /// Decides about the call at this position of the last turn, if one was found for `key`.
    pub(super) fn decide_at(
        &mut self,
        index: Option<usize>,
        key: &str,
        decision: Decision,
    ) -> Result<(), Error> {
        if index.is_none() && matches!(decision, Decision::Answer(_)) {
            let turns = self.messages().iter().rev().filter_map(Message::turn);
            let call = turns.flat_map(Turn::calls).find(|call| call.key() == key);
            call.map_or(Ok(()), ToolCall::check_unanswered)?;
        }
        match index.and_then(|index| self.last_turn_mut()?.calls.get_mut(index)) {
            Some(call) => call.decide(decision)?,
            None => return Err(decision.unknown_call(key)),
        }
        self.raise_revision();
        Ok(())
    }

    /// Checks that this prompt can come next, as every run does. A store or a queue can refuse it
    /// here, where no agent is at hand.
    ///
    /// # Errors
    /// [`ErrorKind::ApprovalPending`] or [`ErrorKind::AnswerPending`] while calls wait, and
    /// [`ErrorKind::Config`] for a blank prompt or a document that no model can be sent.
    pub fn check_prompt(&self, prompt: &Input) -> Result<(), Error> {
        self.check_nothing_waits(prompt)?;
        if prompt.text().trim().is_empty() && !prompt.has_attachments() {
            return Err(Error::config("the prompt is blank"));
        }
        check_documents(prompt, None)
    }

    /// Adds a prompt that has been [checked](Self::check_prompt).
    pub(super) fn add_prompt(&mut self, mut prompt: Input) {
        for call in self.pending().iter().filter(|_| prompt.denies_pending) {
            // A pending call takes any denial.
            _ = self.deny(call.key(), "The user sent a new message in place of an approval.");
        }
        prompt.denies_pending = false;
        self.push(Message::User(prompt));
    }

    /// A prompt would close the calls that wait, and let an answer past the hooks.
    fn check_nothing_waits(&self, prompt: &Input) -> Result<(), Error> {
        let is_unfinished =
            |call: &ToolCall| matches!(call.status, Status::Suspended(_) | Status::Answered(_));
        if !prompt.denies_pending && !self.pending().is_empty() {
            let message = "calls wait for approval; approve or deny each and `resume`, or use `Input::denying_pending`";
            Err(Error::new(ErrorKind::ApprovalPending, message))
        } else if self.last_calls().iter().any(is_unfinished) {
            let message = "calls were suspended; answer any that still waits, then `resume`";
            Err(Error::new(ErrorKind::AnswerPending, message))
        } else {
            Ok(())
        }
    }
}
