//! A call of a tool, and its status.

use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{
    key::Key,
    outcome::Outcome,
    pending::{Pending, Reason},
};

/// A call as the model made it, and how far it has come.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolCall {
    pub(crate) key: Key,
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) arguments: String,
    pub(crate) status: Status,
    /// The tool that the call reached, where that differs from `name`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    /// What an approver put in place of `arguments`, as natural JSON.
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "even_null")]
    pub(crate) edited_arguments: Option<Value>,
    /// The values that an approver was asked about or wrote. They are the user's word from then on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) vouched: Vec<String>,
    /// Why its review asked for approval. It is `None` before the review, and in an older release's data.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) asked_for: Option<Vec<Reason>>,
    /// Its review refused it, so a denial came from a guard and not from a hook.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) failed_review: bool,
    /// Its review found a tool without effects.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_read_only: bool,
    /// The decoder has found `arguments` to be a JSON object that can be sent back as it is.
    #[serde(skip)]
    pub(crate) is_plain_json: bool,
}

/// An edit of `null` must be refused, and not read as a plain approval.
fn even_null<'de, D: Deserializer<'de>>(saved: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(saved).map(Some)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    New,
    Pending(Box<Pending>),
    /// Holds what the approver was shown, unless the call was approved as the model wrote it.
    Approved(Option<Box<Pending>>),
    Denied(String),
    Started,
    /// The tool has run, and the result comes from the application.
    Suspended(Box<Pending>),
    /// Holds the application's answer, which has yet to pass the hooks.
    Answered(Outcome),
    Done(Outcome),
}

impl Status {
    pub fn pending(&self) -> Option<&Pending> {
        if let Self::Pending(pending) = self { Some(pending) } else { None }
    }

    /// What an approver is or was shown.
    pub fn shown(&self) -> Option<&Pending> {
        match self {
            Self::Pending(shown) | Self::Approved(Some(shown)) => Some(shown),
            _ => None,
        }
    }

    pub fn suspended(&self) -> Option<&Pending> {
        if let Self::Suspended(call) = self { Some(call) } else { None }
    }

    /// Whether the call waits for the application: for approval or for an answer.
    pub fn is_waiting(&self) -> bool {
        matches!(self, Self::Pending(_) | Self::Suspended(_))
    }

    /// Whether the tool has run, or may have, and the call has no result yet.
    pub fn has_started(&self) -> bool {
        matches!(self, Self::Started | Self::Suspended(_) | Self::Answered(_))
    }
}

impl ToolCall {
    /// A call that no provider has given an id.
    pub(crate) fn new(name: String, arguments: String) -> Self {
        let call = Self::with_id(String::new(), name, arguments);
        Self { id: call.key.portable_id(), ..call }
    }

    pub(crate) fn with_id(id: String, name: String, arguments: String) -> Self {
        let (key, status) = (Key::default(), Status::New);
        let (tool, edited_arguments, vouched) = (None, None, Vec::new());
        Self {
            key,
            id,
            name,
            arguments,
            status,
            tool,
            edited_arguments,
            vouched,
            asked_for: None,
            failed_review: false,
            is_read_only: false,
            is_plain_json: false,
        }
    }

    /// A random key that no other call has. It survives saving, unlike a position, and is never
    /// reused, unlike a provider's id.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The provider's id for the call, or one made for it where that was missing or repeated.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The tool's name, as the model wrote it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of the tool that the call reached, after a repair or through routing. Until the
    /// call is run, this is [`name`](Self::name).
    pub fn tool_name(&self) -> &str {
        self.tool.as_deref().unwrap_or(&self.name)
    }

    /// The arguments, as the model wrote them.
    pub fn arguments(&self) -> &str {
        &self.arguments
    }

    /// The arguments that an approver put in place of the model's, as natural JSON.
    pub fn edited_arguments(&self) -> Option<&Value> {
        self.edited_arguments.as_ref()
    }

    /// The result, once the call has one.
    pub fn outcome(&self) -> Option<&Outcome> {
        match &self.status {
            Status::Done(outcome) => Some(outcome),
            _ => None,
        }
    }

    /// Whether the tool was started and has not reported: it is running, or was lost in a crash.
    pub fn is_started(&self) -> bool {
        matches!(self.status, Status::Started)
    }

    pub(crate) fn finish(&mut self, outcome: Outcome) {
        self.status = Status::Done(outcome);
    }

    /// What the model is told if nothing more happens to this call.
    pub(crate) fn result(&self) -> Cow<'_, Outcome> {
        Cow::Owned(match &self.status {
            Status::Done(outcome) => return Cow::Borrowed(outcome),
            Status::Started | Status::Suspended(_) => {
                Outcome::interrupted().noting_edit(self.edited_arguments())
            }
            Status::Answered(answer) => answer.clone().noting_edit(self.edited_arguments()),
            Status::Denied(reason) => Outcome::denied(reason),
            Status::New | Status::Pending(_) | Status::Approved(_) => {
                Outcome::not_run("the run ended first")
            }
        })
    }
}
