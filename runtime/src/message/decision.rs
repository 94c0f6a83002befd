//! What an application decides about a call that waits.

use serde_json::Value;
use toolwright_schema::{same_value, text::quote};

use super::{
    call::{Status, ToolCall},
    outcome::Outcome,
    turn::Turn,
};
use crate::error::{Error, ErrorKind};

/// What an application decides about a call that waits for approval or for its answer.
///
/// Give it to [`Turn::decide`], or to the `decide` of whatever else holds the call. An
/// [approval callback](crate::Registry::on_approval) returns one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Decision {
    /// Run this one call, as it was shown, once.
    Approve,
    /// Do not run it, and tell the model this reason.
    Deny(String),
    /// Run it once, on these arguments in place of all the model's. They are natural JSON, as in
    /// [`Pending::arguments`](crate::Pending::arguments).
    ///
    /// They go through the same checks and preview as the model's. If they fail, the call needs
    /// approval again, with the [reason](crate::Pending::edit_error); a callback's call is denied.
    /// The history keeps both sets of arguments, and the result tells the model which ran.
    ApproveEdited(Value),
    /// The result of a call that is [answered later](crate::Tool::answered_later). It goes through
    /// the hooks and the size limit, as any result does. It cannot stand in for an approval.
    Answer(Outcome),
}

impl Decision {
    /// The error for a key under which no call waits for this decision.
    pub(crate) fn unknown_call(&self, key: &str) -> Error {
        let awaited = if matches!(self, Self::Answer(_)) { "an answer" } else { "approval" };
        let message = format!("no call with the key {} waits for {awaited}", quote(key));
        Error::new(ErrorKind::UnknownCall, message)
    }
}

impl ToolCall {
    /// Applies a decision, or changes nothing and says why. Every `decide` ends here.
    ///
    /// A started call takes an answer, so the caller must know that its tool is answered later.
    pub(crate) fn decide(&mut self, decision: Decision) -> Result<(), Error> {
        if matches!(decision, Decision::Answer(_)) {
            self.check_unanswered()?;
        }
        let is_undecided = matches!(self.status, Status::New | Status::Pending(_));
        let takes_answer = matches!(self.status, Status::Started | Status::Suspended(_));
        let question = self.status.pending().cloned().map(Box::new);
        self.status = match decision {
            Decision::Approve if is_undecided => Status::Approved(question),
            Decision::ApproveEdited(arguments) if is_undecided => {
                let is_unchanged =
                    question.as_ref().is_some_and(|asked| same_value(&asked.arguments, &arguments));
                self.edited_arguments = (!is_unchanged).then_some(arguments);
                Status::Approved(question)
            }
            Decision::Deny(reason) if is_undecided => Status::Denied(reason),
            Decision::Answer(answer) if takes_answer => Status::Answered(answer.into_answer()),
            _ => return Err(decision.unknown_call(&self.key)),
        };
        Ok(())
    }

    /// A second answer has an error of its own, so that a webhook that is sent twice can ignore it.
    pub(crate) fn check_unanswered(&self) -> Result<(), Error> {
        if matches!(self.status, Status::Answered(_) | Status::Done(_)) {
            let message = format!("the call {} already has its result", quote(&self.key));
            return Err(Error::new(ErrorKind::AlreadyAnswered, message));
        }
        Ok(())
    }
}

impl Turn {
    /// Decides about the call with this [key](ToolCall::key).
    ///
    /// # Errors
    /// [`ErrorKind::UnknownCall`] if no call with the key waits for approval, and for any
    /// [`Decision::Answer`], which only a conversation or a run takes.
    pub fn decide(&mut self, key: impl AsRef<str>, decision: Decision) -> Result<(), Error> {
        let key = key.as_ref();
        // Only a run takes an answer, since that must pass the hooks.
        let takes_it = !matches!(decision, Decision::Answer(_));
        match self.calls.iter_mut().find(|call| takes_it && call.key() == key) {
            Some(call) => call.decide(decision),
            None => Err(decision.unknown_call(key)),
        }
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
}
