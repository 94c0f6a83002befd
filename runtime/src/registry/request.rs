//! What goes into a session and what comes out. All of it serialises, so a call can run elsewhere.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::prepared::PreparedCall;
use crate::{
    formats::Format,
    message::{Event, Outcome, OutcomeKind, Pending, Status, ToolCall, Usage, UsageByModel},
};

/// One call for a [`Session`](crate::Session), with its approval if it has one.
///
/// Whoever can write its JSON can approve the call, so accept it only from your own hosts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallRequest {
    pub(crate) format: Format,
    pub(crate) call: ToolCall,
    /// The result to give in place of running the tool.
    pub(crate) refusal: Option<Outcome>,
    /// The call is refused whatever its arguments are, and they are not worth reading.
    pub(super) skip_decoding: bool,
    pub(crate) reached_limits: Vec<ReachedLimit>,
    pub(super) is_repeatable: bool,
    pub(super) attempt: u32,
    /// Whether the caller can wait for a result that comes later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) can_pause: bool,
    #[serde(skip)]
    pub(super) decoded: DecodedCall,
}

/// A limit on the number of calls, which one more call would pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReachedLimit {
    /// `None` for a limit on all tools together.
    pub tool: Option<String>,
    pub reason: String,
}

impl CallRequest {
    /// A call of the tool `name` with a new random key. `arguments` is JSON text, in the format that
    /// defined the tool.
    pub fn new(format: Format, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self::of(format, ToolCall::new(name.into(), arguments.into()), DecodedCall::default())
    }

    pub(super) fn of(format: Format, call: ToolCall, decoded: DecodedCall) -> Self {
        Self {
            format,
            call,
            refusal: None,
            skip_decoding: false,
            reached_limits: Vec::new(),
            is_repeatable: false,
            attempt: 0,
            can_pause: false,
            decoded,
        }
    }

    /// Replaces the key, which the tool reads as [`Call::key`](crate::Call::key).
    #[must_use]
    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.call.key = key.into();
        self.decoded = DecodedCall::default();
        self
    }

    /// The key, by which the call's review and result are matched to it.
    pub fn key(&self) -> &str {
        &self.call.key
    }

    /// The call as the model made it.
    pub fn call(&self) -> &ToolCall {
        &self.call
    }

    /// The format of the arguments.
    pub fn format(&self) -> Format {
        self.format
    }

    /// Whether a run has found that executing this twice does no harm: the call is refused, or is
    /// read-only and uses no approval. Save the run before you execute any other call.
    pub fn is_repeatable(&self) -> bool {
        self.is_repeatable
    }

    /// Approves the call as its [review](Review::pending) showed it. If `shown` has another key, or
    /// the call reads differently when it is executed, it does not run.
    pub fn approve(&mut self, shown: &Pending) {
        self.decide(Status::Approved(Some(Box::new(shown.clone()))));
    }

    /// Denies the call. Executing it then gives the denial, with this reason, and runs the hooks.
    pub fn deny(&mut self, reason: impl Into<String>) {
        self.decide(Status::Denied(reason.into()));
    }

    /// Keeps a review's refusal, or its callback's approval, in the request. Do this before you send
    /// the request to another session, or that one asks the callback again.
    pub fn apply_review(&mut self, review: &Review) {
        match &review.verdict {
            Verdict::ApprovedByCallback(shown) => {
                self.approve(shown);
                self.call.edited_arguments.clone_from(&review.edited_arguments);
            }
            Verdict::Refused(refusal) | Verdict::OverCallLimit(refusal) => {
                self.refusal = Some(refusal.clone())
            }
            Verdict::Ready | Verdict::NeedsApproval(_) | Verdict::NeedsAnswer => {}
        }
    }

    fn decide(&mut self, status: Status) {
        if matches!(self.call.status, Status::New | Status::Pending(_) | Status::Approved(_)) {
            self.call.status = status;
            self.call.edited_arguments = None;
        }
        // A clone of this request must not find the call approved.
        let unshared =
            self.decoded.replace(None).filter(|(_, call)| call.edited_arguments.is_none());
        self.decoded = DecodedCall(Arc::new(Mutex::new(unshared)));
    }
}

/// Keeps a call from its review to its execution.
#[derive(Clone, Default)]
pub(super) struct DecodedCall(Arc<Mutex<Option<Decoded>>>);

/// The number of the session that decoded a call, and the call.
type Decoded = (usize, Box<PreparedCall>);

impl DecodedCall {
    pub fn replace(&self, new: Option<Decoded>) -> Option<Decoded> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), new)
    }
}

impl fmt::Debug for DecodedCall {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// What [`Session::review`](crate::Session::review) found: the call can run, needs approval, or is
/// refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Review {
    pub(super) key: String,
    /// The tool that the name reached.
    pub(super) tool: Option<String>,
    pub(super) is_exclusive: bool,
    pub(super) is_read_only: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) is_answered_later: bool,
    /// A field of older reviews, which is read and dropped.
    #[serde(default, rename = "three_states", skip_serializing)]
    pub(super) _retired: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) edited_arguments: Option<Value>,
    pub(super) skip_decoding: bool,
    pub(crate) verdict: Verdict,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Ready,
    ApprovedByCallback(Pending),
    NeedsApproval(Pending),
    /// The call was suspended in an earlier run.
    NeedsAnswer,
    Refused(Outcome),
    OverCallLimit(Outcome),
}

impl Review {
    /// The key of the call.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// What to show an approver, if the call needs approval and no callback could answer.
    pub fn pending(&self) -> Option<&Pending> {
        match &self.verdict {
            Verdict::NeedsApproval(pending) => Some(pending),
            _ => None,
        }
    }

    /// Why the tool will not run. Execute the call all the same, so that hooks see the refusal.
    pub fn refusal(&self) -> Option<&Outcome> {
        match &self.verdict {
            Verdict::Refused(refusal) | Verdict::OverCallLimit(refusal) => Some(refusal),
            _ => None,
        }
    }

    /// Whether the call must [run alone](crate::Tool::exclusive).
    pub fn is_exclusive(&self) -> bool {
        self.is_exclusive
    }
}

/// What [`Session::execute`](crate::Session::execute) gave for one call.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CallResult {
    pub(super) key: String,
    pub(crate) outcome: Outcome,
    #[serde(default, skip_serializing_if = "UsageByModel::is_empty")]
    pub(crate) usage: UsageByModel,
    /// The message of a fatal error, which an outcome does not serialise.
    pub(crate) fatal_cause: Option<String>,
    /// The call has no result yet, and this is shown to whoever gives it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) suspended: Option<Box<Pending>>,
}

impl CallResult {
    /// The key of the call.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// How the call ended.
    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    /// Takes the [outcome](Self::outcome).
    pub fn into_outcome(self) -> Outcome {
        self.outcome
    }

    /// The tokens that a sub-agent used for the call.
    pub fn usage(&self) -> Usage {
        self.usage.total()
    }
}

impl Event {
    /// The result that a [`CallFinished`](Self::CallFinished) or a
    /// [`CallNeedsAnswer`](Self::CallNeedsAnswer) reports, without a sub-agent's usage. A store can
    /// keep it for a run whose save has failed.
    pub fn call_result(&self) -> Option<CallResult> {
        let (outcome, suspended) = match self {
            Self::CallFinished { call, .. } => (call.outcome()?.clone(), None),
            Self::CallNeedsAnswer(shown) => {
                let text = shown.preview().unwrap_or("(no output)");
                (Outcome::new(OutcomeKind::Suspended, text), Some(shown.clone()))
            }
            _ => return None,
        };
        let (key, usage) = (self.call_key()?.to_owned(), UsageByModel::default());
        Some(CallResult { key, outcome, usage, fatal_cause: None, suspended })
    }
}
