//! What performing a step gave.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::compaction::draft::SummaryDraft;
use crate::{
    error::{Details, Error, ErrorKind},
    message::{SharedError, Turn, UsageByModel},
    registry::{CallRequest, CallResult, Review},
};

/// What [`Agent::perform`](crate::Agent::perform) gave for one step. Hand it to
/// [`Run::record`](crate::Run::record).
///
/// It serialises, so one host can perform a step and another can record it. Whoever can write its
/// JSON can approve a call, so accept it only from your own hosts. An error keeps everything but its
/// [source](std::error::Error::source).
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Report(pub(super) Box<Performed>);

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Performed {
    Route(Vec<String>),
    Ask {
        request_id: u64,
        answer: Result<Turn, SavedError>,
        /// The agent can summarise a history that did not fit.
        can_compact: bool,
    },
    Compact {
        /// The revision of the conversation that was summarised.
        revision: u64,
        /// `None` if the run was cancelled.
        outcome: Option<SummaryOutcome>,
        cost: UsageByModel,
    },
    Review(Review),
    Call(CallResult),
    /// Nothing was done.
    Failed {
        error: SavedError,
        /// The revision of the run.
        revision: u64,
        /// The call that had started, if the step was to run one.
        call: Option<Box<CallRequest>>,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum SummaryOutcome {
    Finished { text: String, keep: usize },
    Unfinished(SummaryDraft),
    NoPartFits(SavedError),
    Failed(SavedError),
}

impl Report {
    /// What was found, if the step was a [`Step::Review`](crate::Step::Review).
    pub fn review(&self) -> Option<&Review> {
        if let Performed::Review(review) = &*self.0 { Some(review) } else { None }
    }
}

impl Performed {
    pub fn into_report(self) -> Report {
        Report(Box::new(self))
    }
}

/// For a call that was executed in the run's [session](crate::Agent::session).
impl From<CallResult> for Report {
    fn from(result: CallResult) -> Self {
        Performed::Call(result).into_report()
    }
}

/// An error that serialises. Its serde form is part of a saved run.
#[derive(Clone, Debug)]
pub(super) struct SavedError(pub Error);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Details")]
struct SavedDetails {
    kind: ErrorKind,
    message: String,
    status: Option<u16>,
    code: Option<String>,
    request_id: Option<String>,
    retry_after: Option<Duration>,
    turn: Option<Turn>,
    wasted: UsageByModel,
    // These are not scrubbed, or belong with one that is not, so they stay in this process.
    #[serde(skip)]
    original_message: Option<(String, usize)>,
    #[serde(skip)]
    failed_generation: Option<String>,
    #[serde(skip)]
    source: Option<SharedError>,
    #[serde(skip)]
    headline: Option<String>,
}

impl Serialize for SavedError {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedDetails::serialize(&self.0.0, serializer)
    }
}

impl<'de> Deserialize<'de> for SavedError {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        SavedDetails::deserialize(deserializer).map(|details| Self(Error(Box::new(details))))
    }
}
