use serde::{Deserialize, Serialize};

/// Why a run stopped. After anything but `Done`, [`resume`](crate::Agent::resume) goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stop {
    /// The model answered.
    Done,
    /// Calls are [pending](crate::Conversation::pending).
    NeedsApproval,
    /// [`Agent::max_steps`](crate::Agent::max_steps) was reached.
    StepLimit,
    /// A call was over [`max_calls`](crate::Agent::max_calls) or
    /// [`max_calls_of`](crate::Agent::max_calls_of), and did not run.
    CallLimit,
    /// [`Agent::max_total_tokens`](crate::Agent::max_total_tokens) was reached.
    TokenLimit,
    /// [`Agent::max_repeated_failures`](crate::Agent::max_repeated_failures) was reached.
    RepeatedFailure,
    /// The run was [cancelled](crate::Agent::cancel_on).
    Cancelled,
    /// Calls are [suspended](crate::Conversation::suspended), and none is pending.
    NeedsAnswer,
}
