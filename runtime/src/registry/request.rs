//! What goes into a session and what comes out. All of it serialises, so a call can run elsewhere.

use std::{
    fmt,
    sync::{Arc, Mutex, PoisonError},
};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::decode::DecodedCall;
use crate::{
    formats::Format,
    message::{Decision, Outcome, Pending, Reason, Status, ToolCall, UsageByModel, key::Key},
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
    pub(crate) skip_decoding: bool,
    pub(crate) reached_limits: Vec<ReachedLimit>,
    pub(crate) is_repeatable: bool,
    pub(crate) attempt: u32,
    /// Whether the caller can wait for a result that comes later.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) can_pause: bool,
    /// The call has passed a review, which had the sources for its grounding.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_reviewed: bool,
    /// Its turn has other calls, which it may wait for.
    #[serde(skip)]
    pub(crate) has_company: bool,
    #[serde(skip)]
    pub(crate) decoded: DecodedCache,
}

/// A limit on the number of calls, which one more call would pass.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ReachedLimit {
    /// `None` for a limit on all tools together.
    pub tool: Option<String>,
    pub reason: String,
}

impl ReachedLimit {
    pub fn covers(&self, tool: &str) -> bool {
        self.tool.as_ref().is_none_or(|name| name == tool)
    }
}

impl CallRequest {
    /// A call of the tool `name` with a new random key. `arguments` is JSON text, in the format that
    /// defined the tool.
    pub fn new(format: Format, name: impl Into<String>, arguments: impl Into<String>) -> Self {
        Self {
            format,
            call: ToolCall::new(name.into(), arguments.into()),
            refusal: None,
            skip_decoding: false,
            reached_limits: Vec::new(),
            is_repeatable: false,
            attempt: 0,
            can_pause: false,
            is_reviewed: false,
            has_company: false,
            decoded: DecodedCache::default(),
        }
    }

    /// Replaces the key, which the tool reads as [`Call::key`](crate::Call::key).
    #[must_use]
    pub fn with_key(mut self, key: impl Into<String>) -> Self {
        self.call.key = key.into().as_str().into();
        self.decoded = DecodedCache::default();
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

    /// Approves the call as its [review](Review::pending) showed it. If `shown` has another key, or
    /// the call reads differently when it is executed, it does not run.
    pub fn approve(&mut self, shown: &Pending) {
        self.decide(Status::Pending(Box::new(shown.clone())), Decision::Approve);
    }

    /// Denies the call. Executing it then gives the denial, with this reason, and runs the hooks.
    pub fn deny(&mut self, reason: impl Into<String>) {
        self.decide(Status::New, Decision::Deny(reason.into()));
    }

    /// Keeps a review's refusal, its grounding or its callback's approval in the request. Do this before you send
    /// the request to another session, or that one asks the callback again.
    pub fn apply_review(&mut self, review: &Review) {
        self.is_reviewed = review.key == self.call.key
            && matches!(review.verdict, Verdict::Ready | Verdict::ApprovedByCallback(_));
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

    /// Replaces any earlier decision. `question` is the status that the decision answers.
    fn decide(&mut self, question: Status, decision: Decision) {
        if matches!(self.call.status, Status::New | Status::Pending(_) | Status::Approved(_)) {
            (self.call.status, self.call.edited_arguments) = (question, None);
            // Such a status takes any approval or denial.
            _ = self.call.decide(decision);
        }
        // A clone of this request must not find the call approved.
        let kept = self.decoded.replace(None).filter(|(_, call)| call.edited_arguments.is_none());
        self.decoded = DecodedCache(Arc::new(Mutex::new(kept)));
    }

    pub(crate) fn borrowed(&self) -> RequestRef<'_> {
        RequestRef {
            refusal: self.refusal.clone().map(Box::new),
            skip_decoding: self.skip_decoding,
            reached_limits: &self.reached_limits,
            can_pause: self.can_pause,
            is_reviewed: self.is_reviewed,
            has_company: self.has_company,
            decoded: Some(&self.decoded),
            ..RequestRef::of(self.format, &self.call)
        }
    }
}

/// A [`CallRequest`] that borrows its call, so that long arguments are not copied.
pub(crate) struct RequestRef<'a> {
    pub format: Format,
    pub name: &'a str,
    pub arguments: &'a str,
    /// The call in its turn. [`Registry::call`](crate::Registry::call) has none.
    pub saved: Option<&'a ToolCall>,
    pub status: &'a Status,
    pub refusal: Option<Box<Outcome>>,
    pub skip_decoding: bool,
    pub reached_limits: &'a [ReachedLimit],
    pub can_pause: bool,
    pub is_reviewed: bool,
    pub has_company: bool,
    /// The approval callback is not asked yet, since nothing would keep its answer.
    pub skips_callback: bool,
    pub decoded: Option<&'a DecodedCache>,
}

impl<'a> RequestRef<'a> {
    pub(super) fn new(format: Format, name: &'a str, arguments: &'a str) -> Self {
        Self {
            format,
            name,
            arguments,
            saved: None,
            status: &Status::New,
            refusal: None,
            skip_decoding: false,
            reached_limits: &[],
            can_pause: false,
            is_reviewed: false,
            has_company: false,
            skips_callback: false,
            decoded: None,
        }
    }

    pub(super) fn of(format: Format, call: &'a ToolCall) -> Self {
        let unsaved = Self::new(format, &call.name, &call.arguments);
        Self { saved: Some(call), status: &call.status, ..unsaved }
    }

    pub fn id(&self) -> Option<&'a str> {
        self.saved.map(ToolCall::id)
    }

    pub(super) fn edited_arguments(&self) -> Option<&'a Value> {
        self.saved?.edited_arguments()
    }

    pub fn keep_decoded(&self, session: usize, call: Box<DecodedCall>) {
        if let Some(cache) = self.decoded {
            cache.replace(Some((session, call)));
        }
    }

    /// The call that the session with this number decoded, if it is still kept.
    pub(super) fn take_decoded(&self, session: usize) -> Option<Box<DecodedCall>> {
        let (decoded_by, call) = self.decoded?.replace(None)?;
        (decoded_by == session).then_some(call)
    }
}

/// Keeps a decoded call from its review to its execution. Clones share it.
#[derive(Clone, Default)]
pub(crate) struct DecodedCache(Arc<Mutex<Option<Cached>>>);

/// The number of the session that decoded a call, and the call.
type Cached = (usize, Box<DecodedCall>);

impl DecodedCache {
    fn replace(&self, new: Option<Cached>) -> Option<Cached> {
        std::mem::replace(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner), new)
    }
}

impl fmt::Debug for DecodedCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

/// What [`Session::review`](crate::Session::review) found: the call can run, needs approval, or is
/// refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Review {
    pub(crate) key: Key,
    /// The tool that the name reached, if the model wrote another name.
    pub(crate) tool: Option<String>,
    pub(crate) is_exclusive: bool,
    pub(crate) is_read_only: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) is_answered_later: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) edited_arguments: Option<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) vouched: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) reasons: Vec<Reason>,
    pub(crate) skip_decoding: bool,
    pub(crate) verdict: Verdict,
    /// As [`ToolCall::is_plain_json`].
    #[serde(skip)]
    pub(crate) is_plain_json: bool,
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
    pub(crate) key: Key,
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
}
