use serde::{Deserialize, Serialize};

/// Why a run stopped. After anything but `Done`, `Agent::resume` goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model answered.
    Done,
    /// Calls are pending.
    NeedsApproval,
    /// `Agent::max_steps` was reached.
    StepLimit,
    /// A call was over `max_calls` or
    /// `max_calls_of`, and did not run.
    CallLimit,
    /// `Agent::max_total_tokens` was reached.
    TokenLimit,
    /// `Agent::max_repeated_failures` was reached.
    RepeatedFailure,
    /// The run was cancelled.
    Cancelled,
    /// Calls are suspended, and none is pending.
    NeedsAnswer,
}
