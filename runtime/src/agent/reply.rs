use crate::message::{ModelUsage, Usage};

/// How a run ended.
#[derive(Clone, Debug)]
pub struct Reply<T = ()> {
    pub(super) stop: Stop,
    pub(super) text: Option<String>,
    pub(super) value: Option<T>,
    pub(super) usage: Usage,
    pub(super) usage_by_model: Vec<ModelUsage>,
    pub(super) steps: usize,
}

/// Why a run stopped. After anything but `Done`, [`resume`](crate::Agent::resume) goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
}

impl<T> Reply<T> {
    /// Why the run stopped.
    pub fn stop(&self) -> Stop {
        self.stop
    }

    /// The text of the final answer, if the run is [done](Stop::Done).
    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    /// The answer of [`run_for`](crate::Agent::run_for), if the run is [done](Stop::Done).
    pub fn value(&self) -> Option<&T> {
        self.value.as_ref()
    }

    /// Takes the [value](Self::value).
    pub fn into_value(self) -> Option<T> {
        self.value
    }

    /// The tokens of this run, with those of its sub-agents.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    /// [`usage`](Self::usage) for each model, so that the run can be priced.
    pub fn usage_by_model(&self) -> Vec<ModelUsage> {
        self.usage_by_model.clone()
    }

    /// How many times this run asked the model.
    pub fn steps(&self) -> usize {
        self.steps
    }
}
