//! The names and bodies of a conversation's rows. Every later release must read these.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

/// Raise it, with a new fixture, for any change that an older release would misread.
pub(crate) const VERSION: u64 = 2;

/// The prefix of all that a save must know.
pub(crate) const STATE: &str = "state/";
/// A [`Head`].
pub(crate) const HEAD: &str = "state/head";
/// With a call's key, its [`Claim`].
pub(crate) const CLAIM: &str = "state/claim/";
/// With a call's key, a `CallResult` that is not yet in its message.
pub(crate) const RESULT: &str = "state/result/";
/// With a holder, a [`Claim`] on the slots of blocking code that runs on after its timeout.
pub(crate) const OVERRUN: &str = "state/overrun/";
/// With a position, a `Message`.
pub(crate) const MESSAGE: &str = "message/";
/// An `Input` that no worker has yet added to the conversation.
pub(crate) const PROMPT: &str = "prompt";
/// The prefix of the rows that only say yes by being there.
pub(crate) const MARK: &str = "mark/";
/// Present while calls wait for approval or for an answer.
pub(crate) const WAITING: &str = "mark/waiting";
/// Present while a job needs workers.
pub(crate) const ACTIVE: &str = "mark/active";
/// Present while an active job is cancelled, so that its calls need not read the head.
pub(crate) const CANCELLED: &str = "mark/cancelled";

/// Names sort as their positions do.
pub(crate) fn message_name(position: usize) -> String {
    format!("{MESSAGE}{position:010}")
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Head {
    pub version: u64,
    /// Random. It tells this conversation from a deleted one with the same id and revision.
    pub incarnation: String,
    pub revision: u64,
    pub messages: usize,
    /// The conversation without its messages.
    pub conversation: Box<RawValue>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub job: Option<JobState>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct JobState {
    pub phase: Phase,
    /// The run without its conversation, once a worker has begun it.
    pub run: Option<Box<RawValue>>,
    pub is_cancelled: bool,
    /// How often each unfinished call has lost its worker.
    pub losses: BTreeMap<String, u32>,
}

/// A `Stop` and an `ErrorKind` stay JSON here, so that a new one does not make the head unreadable.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    #[default]
    Active,
    Stopped(Value),
    Failed {
        kind: Value,
        message: String,
    },
}

/// The right to run one call.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Claim {
    /// Random, also while the call is only offered, so that no two claims look alike.
    pub holder: String,
    /// When the lease ends, by the database's clock. `None` until a worker takes the call.
    pub until: Option<i64>,
    /// The lease has ended, and its holder did not renew it while the database worked.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_abandoned: bool,
    /// Until a worker takes the call. Version 1 has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offer: Option<Offer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overrun: Option<Overrun>,
}

/// All that a worker needs to run one call.
#[derive(Serialize, Deserialize)]
pub(crate) struct Offer {
    pub incarnation: String,
    /// A `Run` with only this call.
    pub run: Box<RawValue>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Overrun {
    pub slots: usize,
    /// Each call that starts beside it changes this, so that two cannot both take the last slot.
    pub nonce: String,
}

pub(crate) fn claim_name(key: &str) -> String {
    format!("{CLAIM}{key}")
}

pub(crate) fn result_name(key: &str) -> String {
    format!("{RESULT}{key}")
}
